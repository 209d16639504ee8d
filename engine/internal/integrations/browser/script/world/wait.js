import { collapseSpaces } from "./dom.js";
import { outline } from "./outline.js";
import { pause } from "./settle.js";
import { matching } from "./snapshot.js";

/** @typedef {{text?: string, element?: string, url?: string, gone?: boolean}} Condition */

/** @param {Condition} condition with nothing to look for, that the page has loaded */
function isMet({ text, element, url, gone = false }) {
  if (!text && !element && !url) return document.readyState === "complete";
  if (document.readyState === "loading" && gone) return false;
  const lines = text || element ? outline().lines : [];
  const words = lines.map((line) => `${line.name} ${line.text}`).join(" ");
  const found = [
    text && collapseSpaces(words).toLowerCase().includes(collapseSpaces(text).toLowerCase()),
    element &&
      matching(
        lines.filter(({ role }) => role !== "text"),
        element,
      ).length > 0,
    url && location.href.includes(url),
  ];
  return !found.includes(gone);
}

/**
 * Looks again and again, since no one observer sees into shadow roots, frames and styles.
 * @param {Condition} condition
 * @param {number} ms
 */
export async function waitFor(condition, ms) {
  const deadline = performance.now() + ms;
  for (;;) {
    const began = performance.now();
    if (isMet(condition)) return true;
    const now = performance.now();
    if (now >= deadline) return false;
    await pause(Math.min(deadline - now, Math.max(25, 4 * (now - began)))); // a big page is left most of its time
  }
}
