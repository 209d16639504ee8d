// The page as a flat list of what a person would perceive in it.
import { MAX_NAME } from "./describe.js";
import { as, childrenOf, collapseSpaces, isElement, isRendered, styleOf } from "./dom.js";
import { isInline, nameOf } from "./names.js";
import { CELLS, LEAF_TAGS, NAMED_BY_CONTENT, NEVER_SHOWN, roleOf } from "./roles.js";

export const MAX_ELEMENTS = 200_000;
const MAX_LINE = 1000;

/**
 * @typedef {object} Item an element with a role, or a run of text
 * @property {HTMLElement} element for text, the one that holds its first word
 * @property {string} role "text" for text
 * @property {string} name
 * @property {string} text
 * @property {Item[]} children
 */

/** @typedef {Item & {depth: number}} Line */

/** Gathers the children of one item, joining text that runs on. */
class ChildCollector {
  /** @type {Item[]} */
  items = [];
  #text = "";
  /** @type {HTMLElement | undefined} */
  #holder;

  /**
   * @param {string} text
   * @param {HTMLElement} holder
   */
  write(text, holder) {
    if (!this.#holder && text.trim()) this.#holder = holder;
    this.#text += text;
  }

  endLine() {
    // Long text is cut at spaces into lines, so that every part of it can be found and paged to.
    for (let rest = this.#holder ? collapseSpaces(this.#text) : ""; rest && this.#holder; ) {
      const space = rest.length > MAX_LINE ? rest.lastIndexOf(" ", MAX_LINE) : -1;
      const end = space > 0 ? space : MAX_LINE;
      this.items.push({ element: this.#holder, role: "text", name: "", text: rest.slice(0, end), children: [] });
      rest = rest.slice(end).trimStart();
    }
    this.#text = "";
    this.#holder = undefined;
    return this.items;
  }
}

class Walk {
  seen = 0;

  /**
   * @param {HTMLElement} element
   * @param {ChildCollector} into
   * @param {boolean} pointed whether its parent shows a hand cursor, which it then only inherits
   */
  visit(element, into, pointed) {
    if (++this.seen > MAX_ELEMENTS || NEVER_SHOWN.has(element.localName)) return;
    if (element.getAttribute("aria-hidden") === "true" || element.hasAttribute("inert")) return;
    const style = styleOf(element);
    const shown = style.display !== "none" && style.contentVisibility !== "hidden";
    if (!shown && !standsBehindButton(element)) return;
    const points = style.cursor === "pointer";
    const clickable = (points && !pointed) || element.hasAttribute("onclick");
    const plain = element.localName === "label" || element.localName === "body";
    const role = style.visibility === "visible" ? roleOf(element) || (clickable && !plain ? "clickable" : "") : "";
    const breaks = role !== "" || element.localName === "br" || !isInline(style);
    if (breaks) into.endLine();
    if (role) into.items.push(this.item(element, role, style));
    else this.visitChildren(element, into, style);
    if (breaks) into.endLine();
  }

  /**
   * @param {HTMLElement} element
   * @param {ChildCollector} into
   * @param {CSSStyleDeclaration} style
   */
  visitChildren(element, into, style) {
    const legible = style.visibility === "visible";
    const points = style.cursor === "pointer";
    for (const child of childrenOf(element)) {
      if (isElement(child)) this.visit(child, into, points);
      if (child.nodeType !== Node.TEXT_NODE || !legible) continue;
      const text = child.nodeValue ?? "";
      const lines = text.includes("\n") && style.whiteSpace.startsWith("pre") ? text.split("\n") : [text];
      for (const [index, line] of lines.entries()) {
        if (index > 0) into.endLine();
        into.write(line, element);
      }
    }
  }

  /**
   * @param {HTMLElement} element
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @returns {Item}
   */
  item(element, role, style) {
    const name = nameOf(element, role);
    const inside = new ChildCollector();
    if (!LEAF_TAGS.has(element.localName) && !(role === "textbox" && element.isContentEditable)) {
      this.visitChildren(element, inside, style);
    }
    let children = inside.endLine();
    if (NAMED_BY_CONTENT.has(role)) {
      const said = name.slice(0, MAX_NAME);
      children = children.filter(
        (child) => !(["text", "img"].includes(child.role) && said.includes(child.text || child.name)),
      );
    }
    return fold({ element, role, name, text: "", children: withoutLabels(children) });
  }
}

/**
 * A page that draws its own checkbox or upload button hides the real one, which is still the one to use.
 * @param {HTMLElement} element
 */
function standsBehindButton(element) {
  const input = as(element, "input");
  if (input?.type === "file") return true;
  return (input?.type === "checkbox" || input?.type === "radio") && Array.from(input.labels ?? []).some(isRendered);
}

/**
 * Drops text that only repeats the name of the field beside it.
 * @param {Item[]} items
 */
function withoutLabels(items) {
  return items.filter(
    ({ role, text }, at) =>
      role !== "text" ||
      text.length > MAX_NAME ||
      ![items[at - 1], items[at + 1]].some((field) => field?.name === text && LEAF_TAGS.has(field.element.localName)),
  );
}

/**
 * Puts plain content on its item's own line, and a plain row on one line.
 * @param {Item} item
 */
function fold(item) {
  if (item.role === "row") {
    const plain = item.children.every((cell) => CELLS.has(cell.role) && !cell.name && cell.children.length === 0);
    const text = plain ? item.children.map((cell) => cell.text).join(" | ") : "";
    if (plain && text.length <= MAX_LINE) return { ...item, text, children: [] };
  }
  const [only] = item.children;
  if (!only || item.children.length > 1) return item;
  if (only.role === "text") return { ...item, text: only.text, children: [] };
  const wraps = item.role === "cell" || item.role === "listitem";
  return wraps && !item.name ? only : item;
}

/** @param {HTMLElement | null} root a document that is being rewritten has none */
export function outline(root = document.body ?? document.documentElement) {
  const walk = new Walk();
  const top = new ChildCollector();
  if (root) walk.visit(root, top, false);
  /** @type {Line[]} */
  const lines = [];
  /** @type {(items: Item[], depth: number) => void} */
  const add = (items, depth) => {
    for (const item of items) {
      lines.push({ ...item, depth });
      add(item.children, depth + 1);
    }
  };
  add(withoutLabels(top.endLine()), 0);
  return { lines, partial: walk.seen > MAX_ELEMENTS };
}
