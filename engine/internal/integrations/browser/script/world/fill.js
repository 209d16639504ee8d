import { isChecked, isPassword, listOptions, mention } from "./describe.js";
import { as, collapseSpaces, Refusal, windowOf } from "./dom.js";
import { locate, mustBeEnabled } from "./locate.js";
import { roleOf } from "./roles.js";

const TOGGLES = ["checkbox", "menuitemcheckbox", "menuitemradio", "radio", "switch"];
const FORMATS = new Map([
  ["color", "#rrggbb"],
  ["date", "YYYY-MM-DD"],
  ["datetime-local", "YYYY-MM-DDThh:mm"],
  ["month", "YYYY-MM"],
  ["number", "a number"],
  ["range", "a number on its scale"],
  ["time", "hh:mm"],
  ["week", "YYYY-Www"],
]);

/**
 * @param {HTMLElement} element
 * @param {string} why
 */
const cannotFill = (element, why) => new Refusal("INVALID_ARGUMENT", `${mention(element)} ${why}`);

/**
 * Gives a field a new value.
 * @param {HTMLElement} target
 * @param {string} text
 * @returns {Promise<import("./locate.js").Point | undefined>} where to click, if that is what it takes
 */
export async function fill(target, text) {
  const element = as(target, "label")?.control ?? target;
  const role = roleOf(element);
  const select = as(element, "select");
  const field = as(element, "input") ?? as(element, "textarea");
  if (role === "file") throw cannotFill(element, "takes a file; use belay_browser_upload");
  if (role === "button" || !(select || field || element.isContentEditable || TOGGLES.includes(role))) {
    throw cannotFill(element, "is not a field; use belay_browser_click, or the ref of a field");
  }
  mustBeEnabled(element);
  if (field?.readOnly) throw new Refusal("TARGET_BUSY", `${mention(element)} is read-only`);
  const point = await locate(element);
  if (TOGGLES.includes(role)) return mustToggle(element, role, text) ? point : undefined;
  if (select) choose(select, text);
  else if (field) type(field, text);
  else edit(element, text);
  return undefined;
}

/**
 * @param {HTMLElement} element
 * @param {string} role
 * @param {string} text
 */
function mustToggle(element, role, text) {
  const on = /^(true|on|yes|checked|1)$/i.test(text);
  if (!on && !/^(false|off|no|unchecked|0|)$/i.test(text)) throw cannotFill(element, 'takes "true" or "false"');
  if (!on && role === "radio" && isChecked(element))
    throw cannotFill(element, "is cleared only by choosing another of its group");
  return on !== isChecked(element);
}

/** @param {HTMLElement} element */
export function announce(element, input = new Event("input", { bubbles: true, composed: true })) {
  element.dispatchEvent(input);
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} text an option's label or value; one a line if the list takes several
 */
function choose(select, text) {
  const options = Array.from(select.options);
  const chosen = (select.multiple ? text.split("\n").filter(Boolean) : [text]).map((wanted) => {
    const option =
      options.find(({ label }) => collapseSpaces(label) === collapseSpaces(wanted)) ??
      options.find(({ value }) => value === wanted) ??
      options.find(({ label }) => label.toLowerCase() === wanted.toLowerCase());
    if (!option) throw cannotFill(select, `has no such option; it has ${listOptions(select)}`);
    if (option.matches(":disabled")) throw new Refusal("TARGET_BUSY", `that option of ${mention(select)} is disabled`);
    return option;
  });
  select.focus();
  for (const option of options) option.selected = chosen.includes(option);
  announce(select);
}

/**
 * React notices a change by a setter that it puts on the element. That exists in the page's world alone, so
 * a value set from here reaches React as typing does.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
function type(field, text) {
  if (field.maxLength >= 0 && text.length > field.maxLength)
    throw cannotFill(field, `takes at most ${field.maxLength} characters`);
  if (field.localName === "input" && /[\r\n]/.test(text))
    throw cannotFill(field, "takes one line; submit:true presses Enter");
  const format = FORMATS.get(field.type);
  if (format && text) {
    const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
    trial.value = text;
    const exact = field.type === "color" || field.type === "range";
    if (exact ? trial.value !== text.toLowerCase() : !trial.value) throw cannotFill(field, `takes ${format}`);
  }
  isPassword(field);
  field.focus();
  field.value = text;
  announce(field, new InputEvent("input", { bubbles: true, composed: true, inputType: "insertText", data: text }));
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function edit(element, text) {
  element.focus();
  windowOf(element).getSelection()?.selectAllChildren(element);
  // Editors keep their own model, and follow only what the browser's editing commands do.
  element.ownerDocument.execCommand(text ? "insertText" : "delete", false, text);
}
