import { as, isFrame } from "./dom.js";

/** @param {string} list */
const setOf = (list) => new Set(list.split(" "));

/** @param {Record<string, string>} tagsByRole */
const rolesByTag = (tagsByRole) =>
  new Map(Object.entries(tagsByRole).flatMap(([role, tags]) => tags.split(" ").map((tag) => [tag, role])));

const TAG_ROLES = rolesByTag({
  article: "article",
  banner: "header",
  button: "button summary",
  canvas: "canvas",
  cell: "td",
  columnheader: "th",
  complementary: "aside",
  contentinfo: "footer",
  dialog: "dialog",
  form: "form",
  group: "fieldset details",
  heading: "h1 h2 h3 h4 h5 h6",
  img: "img",
  list: "ul ol menu",
  listitem: "li",
  main: "main",
  media: "audio video",
  meter: "meter",
  navigation: "nav",
  progressbar: "progress",
  row: "tr",
  status: "output",
  table: "table",
  textbox: "textarea",
});

const INPUT_ROLES = rolesByTag({
  button: "button submit reset image",
  checkbox: "checkbox",
  file: "file",
  radio: "radio",
  searchbox: "search",
  slider: "range",
  spinbutton: "number",
});

/** Roles whose name is their text. */
export const NAMED_BY_CONTENT = setOf(
  "button checkbox clickable heading link menuitem menuitemcheckbox menuitemradio option radio switch tab tooltip treeitem",
);
export const CELLS = setOf("cell columnheader gridcell rowheader");
/** Elements whose children are not shown as such. */
export const LEAF_TAGS = setOf("audio canvas input meter progress select textarea video");
export const NEVER_SHOWN = setOf("desc noscript script style template title");
const MEANINGLESS = setOf("generic none paragraph presentation rowgroup");

/**
 * @param {HTMLElement} element
 * @returns {string} its ARIA role, or "" if it only lays out its content
 */
export function roleOf(element) {
  const declared = element.getAttribute("role")?.trim().split(/\s/)[0]?.toLowerCase() ?? "";
  if (/^[a-z-]{1,30}$/.test(declared)) return MEANINGLESS.has(declared) ? "" : declared;
  const input = as(element, "input");
  if (input) return INPUT_ROLES.get(input.type) ?? "textbox";
  const select = as(element, "select");
  if (select) return select.multiple || select.size > 1 ? "listbox" : "combobox";
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textbox";
  if (isFrame(element)) return "iframe";
  switch (element.localName) {
    case "a":
      return element.hasAttribute("href") ? "link" : "";
    case "img":
      return element.getAttribute("alt") === "" ? "" : "img";
    case "svg":
      return element.hasAttribute("aria-label") || element.querySelector(":scope > title") ? "img" : "";
    case "section":
      return element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby") ? "region" : "";
    case "header":
    case "footer":
      if (element.closest("article, aside, main, nav, section")) return "";
  }
  return TAG_ROLES.get(element.localName) ?? "";
}
