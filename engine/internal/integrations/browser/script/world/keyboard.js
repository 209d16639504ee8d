// The keyboard, for a web view that has no way to send real input. A browser does nothing by itself for an
// event that a script made, so what it would have done is done here.
import { as, childrenOf, focused, isDisabled, isElement, isRendered, windowOf } from "./dom.js";
import { announce } from "./fill.js";
import { scrollerOf } from "./scroll.js";

/**
 * @typedef {object} Key
 * @property {string} key
 * @property {string} code
 * @property {number} keyCode
 * @property {string} [text] what it types
 * @property {string} [command] the editing command that it stands for
 * @property {boolean} [altKey]
 * @property {boolean} [ctrlKey]
 * @property {boolean} [metaKey]
 * @property {boolean} [shiftKey]
 */

/** @type {Record<string, [direction: string, granularity: string] | undefined>} */
const CARET_MOVES = {
  ArrowLeft: ["left", "character"],
  ArrowRight: ["right", "character"],
  ArrowUp: ["backward", "line"],
  ArrowDown: ["forward", "line"],
  Home: ["backward", "lineboundary"],
  End: ["forward", "lineboundary"],
};
/** @type {Record<string, number | undefined>} in heights of the box */
const SCROLLS = { ArrowUp: -0.05, ArrowDown: 0.05, PageUp: -0.9, PageDown: 0.9, " ": 0.9, Home: -1e4, End: 1e4 };
const PRESSED_BY_ENTER = "a[href], button, summary, input:is([type=button], [type=submit], [type=reset], [type=image])";
const PRESSED_BY_SPACE =
  "button, summary, input:is([type=button], [type=submit], [type=reset], [type=checkbox], [type=radio])";

/** @param {Key} key */
export function press(key) {
  const element = focused();
  /** @type {(type: string, more?: KeyboardEventInit) => boolean} */
  const send = (type, more) =>
    element.dispatchEvent(
      new KeyboardEvent(type, { ...key, which: key.keyCode, bubbles: true, cancelable: true, composed: true, ...more }),
    );
  if (send("keydown") && (!key.text || send("keypress", { charCode: key.text.charCodeAt(0) })))
    applyDefaultAction(element, key);
  send("keyup");
}

/** @param {string} text */
export function insert(text) {
  focused().ownerDocument.execCommand("insertText", false, text);
}

/**
 * @param {HTMLElement} element
 * @param {Key} key
 */
function applyDefaultAction(element, { key, text, command, shiftKey }) {
  const page = element.ownerDocument;
  const select = as(element, "select");
  const caret = CARET_MOVES[key];
  const heights = SCROLLS[key];
  if (command) page.execCommand(command);
  else if (key === "Tab") tab(element, shiftKey ? -1 : 1);
  else if (key === "Escape") closeModal(page);
  else if (key === "Enter" ? element.matches(PRESSED_BY_ENTER) : key === " " && element.matches(PRESSED_BY_SPACE))
    element.click();
  else if (key === "Enter" && element.localName === "input") submit(as(element, "input")?.form);
  else if (select && (key === "ArrowUp" || key === "ArrowDown")) step(select, key === "ArrowUp" ? -1 : 1);
  else if (element.matches(":read-write")) {
    if (key === "Enter")
      page.execCommand(element.isContentEditable && !shiftKey ? "insertParagraph" : "insertLineBreak");
    else if (key === "Backspace" || key === "Delete") page.execCommand(key === "Delete" ? "forwardDelete" : "delete");
    else if (caret)
      windowOf(element)
        .getSelection()
        ?.modify(shiftKey ? "extend" : "move", ...caret);
    else if (text) insert(text);
  } else if (heights) {
    const box = scrollerOf(element, false);
    box.scrollBy({ top: heights * box.clientHeight, behavior: "instant" });
  }
}

/** @param {HTMLFormElement | null | undefined} form */
function submit(form) {
  if (!form) return;
  const button = form.querySelector("button:not([type=button], [type=reset]), input[type=submit], input[type=image]");
  if (button) /** @type {HTMLElement} */ (button).click();
  else form.requestSubmit();
}

/** @param {Document} page */
function closeModal(page) {
  const dialog = Array.from(page.querySelectorAll("dialog")).findLast((open) => open.matches(":modal"));
  if (dialog?.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
}

/**
 * @param {HTMLSelectElement} select
 * @param {number} by
 */
function step(select, by) {
  if (!select.options[select.selectedIndex + by]) return;
  select.selectedIndex += by;
  announce(select);
}

/**
 * @param {Element} root
 * @returns {HTMLElement[]}
 */
function tabStops(root) {
  const stops = (/** @type {HTMLElement} */ at) =>
    (at.tabIndex >= 0 || at.contentEditable === "true") && isRendered(at) && !isDisabled(at);
  return [...childrenOf(root)]
    .filter(isElement)
    .flatMap((child) => [...(stops(child) ? [child] : []), ...tabStops(child)]);
}

/**
 * @param {HTMLElement} from
 * @param {number} by
 */
function tab(from, by) {
  const stops = tabStops(document.documentElement);
  const at = stops.indexOf(from);
  stops.at(at < 0 ? Math.min(by, 0) : (at + by) % stops.length)?.focus();
}
