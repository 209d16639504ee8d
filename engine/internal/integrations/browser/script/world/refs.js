import { Refusal } from "./dom.js";

/** @type {WeakMap<Element, string>} */
const refs = new WeakMap();
/** @type {Map<string, WeakRef<HTMLElement>>} */
const elements = new Map();
const collected = new FinalizationRegistry((/** @type {string} */ ref) => elements.delete(ref));
let lastRef = 0;
let framePrefix = "";

/** @param {string} ref in a frame of another origin, the frame's own, with which all refs in it start */
export function setFrameRef(ref) {
  framePrefix = ref;
}

/**
 * The engine carries the count from one document to the next, so that an old ref never names a new element.
 * @param {number} used
 */
export function countRefs(used) {
  lastRef = Math.max(lastRef, used);
  return lastRef;
}

/** @param {HTMLElement} element */
export function refOf(element) {
  let ref = refs.get(element);
  if (!ref) {
    ref = `${framePrefix}e${++lastRef}`;
    refs.set(element, ref);
    elements.set(ref, new WeakRef(element));
    collected.register(element, ref);
  }
  return ref;
}

/** @param {string} ref */
export function connectedElement(ref) {
  const element = elements.get(ref)?.deref();
  const shown = element?.isConnected && element.ownerDocument.defaultView?.document === element.ownerDocument;
  return shown ? element : undefined;
}

/** @param {string} ref */
export function byRef(ref) {
  const element = connectedElement(ref);
  if (!element)
    throw new Refusal("STALE_SNAPSHOT", `${ref} is not on the page now; belay_browser_snapshot gives the current refs`);
  return element;
}
