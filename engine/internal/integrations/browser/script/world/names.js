// Accessible names: the steps of the W3C's computation that pages rely on, in its order.
import { as, childrenOf, collapseSpaces, isElement, styleOf } from "./dom.js";
import { LEAF_TAGS, NAMED_BY_CONTENT, NEVER_SHOWN } from "./roles.js";

/**
 * @param {HTMLElement} element
 * @param {string} role
 */
export function nameOf(element, role) {
  const sources = [
    labelledBy,
    ownName,
    labels,
    () => (NAMED_BY_CONTENT.has(role) ? content(element) : ""),
    () => element.getAttribute("title") || element.getAttribute("placeholder") || "",
  ];
  for (const source of sources) {
    const name = collapseSpaces(source(element));
    if (name) return name;
  }
  return "";
}

/** @param {HTMLElement} element */
function labelledBy(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const named = (element.getAttribute("aria-labelledby")?.split(/\s+/) ?? []).map((id) => root.getElementById(id));
  return named.map((label) => (label ? ownName(label) || content(label) : "")).join(" ");
}

/** @param {HTMLElement} element */
function ownName(element) {
  const name = element.getAttribute("aria-label")?.trim() || element.getAttribute("alt");
  if (name) return name;
  const input = as(element, "input");
  if (input?.type === "submit") return input.value || "Submit";
  if (input?.type === "reset") return input.value || "Reset";
  if (input?.type === "button") return input.value;
  return element.localName === "svg" ? (element.querySelector(":scope > title")?.textContent ?? "") : "";
}

/** @param {HTMLElement} element */
function labels(element) {
  const titled = element.localName === "fieldset" || element.localName === "table";
  const found = titled
    ? element.querySelectorAll(":scope > legend, :scope > caption")
    : /** @type {HTMLInputElement} */ (element).labels;
  return Array.from(found ?? [], (label) => (label.localName === "input" ? "" : content(label))).join(" ");
}

/**
 * @param {Element} element
 * @returns {string} its text, without the values of the fields in it
 */
function content(element) {
  if (LEAF_TAGS.has(element.localName)) return "";
  let text = "";
  for (const child of childrenOf(element)) {
    if (child.nodeType === Node.TEXT_NODE) text += child.nodeValue;
    if (!isElement(child) || NEVER_SHOWN.has(child.localName) || child.getAttribute("aria-hidden") === "true") continue;
    const style = styleOf(child);
    if (style.display === "none" || style.visibility === "hidden") continue;
    const own = ownName(child);
    const gap = own || child.localName === "br" || !isInline(style) ? " " : "";
    text += gap + (own || content(child)) + gap;
  }
  return text;
}

/**
 * @param {CSSStyleDeclaration} style
 * @returns {boolean} whether the element's text runs on with its neighbours'
 */
export function isInline(style) {
  return style.display === "inline" || style.display === "contents";
}
