// One element as a line of a snapshot.
import { as, collapseSpaces, focused, isDisabled, isForeignFrame, shorten } from "./dom.js";
import { nameOf } from "./names.js";
import { roleOf } from "./roles.js";

export const MAX_NAME = 150;
const MAX_VALUE = 500;
const MAX_OPTIONS = 25;

/** Fields once seen as passwords, which a "show password" button turns into plain ones. */
const passwords = new WeakSet();

/**
 * @param {string} text
 * @param {number} length
 */
const quote = (text, length = MAX_NAME) => JSON.stringify(shorten(text, length));

/** @param {Element} element */
export function isPassword(element) {
  const input = as(element, "input");
  if (input && (input.type === "password" || /password/.test(input.autocomplete))) passwords.add(input);
  return passwords.has(element);
}

/**
 * @param {HTMLElement} element
 * @param {string} role
 * @param {string} name
 */
export function describe(element, role, name) {
  return [role, name && quote(name), ...states(element, role), ...values(element, role)].filter(Boolean).join(" ");
}

/**
 * @param {HTMLElement} element
 * @returns {string} a few words that point it out in a message
 */
export function mention(element) {
  const role = roleOf(element);
  const name = nameOf(element, role || "clickable");
  const id = element.getAttribute("id");
  return `${role || element.localName + (id ? `#${shorten(id, 40)}` : "")} ${name && quote(name, 60)}`.trim();
}

/** @param {HTMLElement} element */
export function isChecked(element) {
  return as(element, "input")?.checked === true || element.getAttribute("aria-checked") === "true";
}

/**
 * @param {HTMLElement} element
 * @param {string} role
 */
function states(element, role) {
  /** @param {string} name */
  const aria = (name) => element.getAttribute(`aria-${name}`);
  const opens = element.localName === "summary" ? element.parentElement?.hasAttribute("open") : undefined;
  const holds = {
    checked: isChecked(element),
    mixed: as(element, "input")?.indeterminate || aria("checked") === "mixed",
    pressed: aria("pressed") === "true",
    selected: aria("selected") === "true",
    current: aria("current") && aria("current") !== "false",
    expanded: opens || aria("expanded") === "true",
    collapsed: opens === false || aria("expanded") === "false",
    disabled: isDisabled(element),
    readonly: element.hasAttribute("readonly") || aria("readonly") === "true",
    required: element.hasAttribute("required") || aria("required") === "true",
    invalid: aria("invalid") === "true",
    busy: aria("busy") === "true",
    focused: element === focused(),
  };
  const level = role === "heading" && (Number(aria("level")) || Number(element.localName[1]));
  return [level && `level=${level}`, ...Object.entries(holds).map(([state, on]) => on && state)];
}

/**
 * @param {HTMLElement} element
 * @param {string} role
 */
function values(element, role) {
  const select = as(element, "select");
  if (select) {
    const chosen = Array.from(select.selectedOptions, (option) => option.label).join(", ");
    return [`value=${quote(chosen)}`, `options=${listOptions(select)}`];
  }
  const link = as(element, "a");
  if (link && role === "link") return [`href=${quote(link.getAttribute("href") ?? "", 100)}`];
  if (isForeignFrame(element)) return [`src=${quote(Reflect.get(element, "src"), 300)}`];
  const field = as(element, "input") ?? as(element, "textarea");
  if (field && !["button", "checkbox", "radio"].includes(role)) return fieldValues(field);
  const gauge = as(element, "progress") ?? as(element, "meter");
  // biome-ignore lint/performance/useDomNodeTextContent: textContent would run the paragraphs together
  const edited = role === "textbox" && element.isContentEditable && collapseSpaces(element.innerText);
  const value =
    gauge?.value.toString() ??
    element.getAttribute("aria-valuetext") ??
    element.getAttribute("aria-valuenow") ??
    edited;
  return [value && `value=${quote(value, MAX_VALUE)}`];
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function fieldValues(field) {
  if (isPassword(field)) return ["password", field.value && "value=(hidden)"];
  const files = as(field, "input")?.files;
  const value = files ? Array.from(files, (file) => file.name).join(", ") : field.value;
  return [
    /date|time|month|week|color/.test(field.type) && `type=${field.type}`,
    value && `value=${quote(value, MAX_VALUE)}`,
    value && field.validationMessage && `error=${quote(field.validationMessage)}`,
  ];
}

/** @param {HTMLSelectElement} select */
export function listOptions(select) {
  const labels = Array.from(select.options)
    .slice(0, MAX_OPTIONS)
    .map((option) => shorten(option.label, 60));
  const more = select.options.length - labels.length;
  return JSON.stringify(labels) + (more > 0 ? ` and ${more} more` : "");
}
