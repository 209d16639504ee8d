import { describe } from "./describe.js";
import { isForeignFrame, lineage, Refusal, shorten } from "./dom.js";
import { MAX_ELEMENTS, outline } from "./outline.js";
import { byRef, connectedElement, refOf } from "./refs.js";

/** @typedef {import("./outline.js").Line} Line */

const LINES_BEFORE = 10;
const MAX_INDENT = 12;
const encoder = new TextEncoder();

/** @param {Line} line */
function lineText({ element, role, name, text }) {
  return (role === "text" ? role : describe(element, role, name)) + (text && `: ${text}`);
}

/**
 * @param {Line[]} lines
 * @param {string} find
 */
export function matching(lines, find) {
  const wanted = find.toLowerCase();
  return lines.filter((line) => lineText(line).toLowerCase().includes(wanted));
}

/**
 * The frames of other origins among the lines. Only the engine can look into them.
 * @param {Line[]} lines
 */
export function foreignFrames(lines) {
  return lines
    .filter(({ element, role }) => role !== "text" && isForeignFrame(element))
    .map(({ element }) => ({ ref: refOf(element), address: shorten(Reflect.get(element, "src"), 2000) }));
}

/**
 * @param {Line[]} lines
 * @param {number} from
 * @param {number} budget in bytes
 */
function render(lines, from, budget) {
  const shown = [];
  let left = budget;
  for (const line of lines.slice(from)) {
    const loose = line.role === "text" && line.element.localName === "body";
    const text = `${" ".repeat(Math.min(line.depth, MAX_INDENT))}${loose ? "" : `[${refOf(line.element)}] `}${lineText(line)}`;
    left -= encoder.encode(text).length + 1;
    if (left < 0 && shown.length > 0) break;
    shown.push(text);
  }
  return shown;
}

/**
 * Where to start on a page too long to show whole: at an open dialog, else by what was acted on, else by
 * what is in view.
 * @param {Line[]} lines
 * @param {HTMLElement | undefined} near
 */
function pointOfInterest(lines, near) {
  const dialog = lines.findLastIndex(
    ({ role, element }) => /dialog$/.test(role) && element.matches(":modal, [aria-modal=true]"),
  );
  if (dialog >= 0) return dialog;
  let at = near ? lines.findIndex(({ element }) => element === near || [...lineage(element)].includes(near)) : -1;
  if (at < 0 && scrollY > 0) {
    const sticks = (/** @type {Element} */ element) => /fixed|sticky/.test(getComputedStyle(element).position);
    at = lines.findIndex(
      ({ element }) => element.getBoundingClientRect().top >= 0 && ![...lineage(element)].some(sticks),
    );
  }
  return Math.max(0, at - LINES_BEFORE);
}

/**
 * @param {object} query
 * @param {number} query.budget in bytes
 * @param {string} [query.ref] shows only this element
 * @param {string} [query.find] shows only the lines that hold this text
 * @param {number} [query.line] starts here, counting from 1
 * @param {string} [query.near] the ref that was acted on
 */
export function snapshot({ budget, ref, find, line, near }) {
  const whole = outline(ref ? byRef(ref) : undefined);
  const lines = find ? matching(whole.lines, find).map((found) => ({ ...found, depth: 0 })) : whole.lines;
  if (line && line > Math.max(1, lines.length))
    throw new Refusal("INVALID_ARGUMENT", `line is past the end; there are ${lines.length} lines`);
  let from = line ? line - 1 : 0;
  let shown = render(lines, from, budget);
  if (shown.length < lines.length && !line && !find && !ref) {
    from = pointOfInterest(lines, near ? connectedElement(near) : undefined);
    if (from > 0) shown = render(lines, from, budget);
  }
  const cut = shown.length < lines.length;
  const frames = foreignFrames(find ? whole.lines : lines.slice(from, from + shown.length));
  if (cut)
    shown.push(
      `… lines ${from + 1}-${from + shown.length} of ${lines.length}; belay_browser_snapshot shows others by line, find or ref`,
    );
  if (whole.partial) shown.push(`… only the first ${MAX_ELEMENTS} elements were read; narrow it by ref`);
  return { text: shown.join("\n"), lines: lines.length, truncated: cut || whole.partial, frames };
}
