import { collapseSpaces } from "./dom.js";
import { outline } from "./outline.js";
import { pause } from "./settle.js";
import { foreignFrames, matching } from "./snapshot.js";

/** @typedef {{text?: string, element?: string, url?: string, gone?: boolean}} Condition */
/** @typedef {import("./outline.js").Line} Line */

/**
 * @param {Line[]} lines
 * @param {string} text
 */
function hasText(lines, text) {
  const words = lines.map((line) => `${line.name} ${line.text}`).join(" ");
  return collapseSpaces(words).toLowerCase().includes(collapseSpaces(text).toLowerCase());
}

/**
 * @param {Line[]} lines
 * @param {string} element
 */
function hasElement(lines, element) {
  const elements = lines.filter(({ role }) => role !== "text");
  return matching(elements, element).length > 0;
}

/**
 * The names of the condition's parts that this document does not meet.
 * @param {Condition} condition with nothing to look for, that the page has loaded
 * @param {Line[]} lines
 */
function unmetParts({ text, element, url, gone = false }, lines) {
  if (!text && !element && !url) return document.readyState === "complete" ? [] : ["load"];
  if (document.readyState === "loading" && gone) return ["load"];
  const unmet = [];
  if (text && hasText(lines, text) === gone) unmet.push("text");
  if (element && hasElement(lines, element) === gone) unmet.push("element");
  if (url && location.href.includes(url) === gone) unmet.push("url");
  return unmet;
}

/**
 * Looks again and again, since no one observer sees into shadow roots, frames and styles.
 * @param {Condition} condition
 * @param {number} ms
 * @param {number} msWithFrames the limit while there are frames that the engine has to look into
 */
export async function waitFor(condition, ms, msWithFrames) {
  const start = performance.now();
  for (;;) {
    const began = performance.now();
    const lines = condition.text || condition.element ? outline().lines : [];
    const unmet = unmetParts(condition, lines);
    const frames = foreignFrames(lines);
    const deadline = start + (frames.length > 0 ? msWithFrames : ms);
    const now = performance.now();
    if (unmet.length === 0 || now >= deadline) return { unmet, frames };
    await pause(Math.min(deadline - now, Math.max(25, 4 * (now - began)))); // a big page is left most of its time
  }
}
