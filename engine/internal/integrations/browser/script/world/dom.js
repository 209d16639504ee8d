// Walking the tree as it is rendered. Nothing here uses instanceof, which fails for a frame's nodes.

/** A failure that the agent is told of, with one of the tools' codes. */
export class Refusal extends Error {
  /**
   * @param {"INVALID_ARGUMENT" | "STALE_SNAPSHOT" | "TARGET_BUSY" | "LIMIT_EXCEEDED" | "FAILED"} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {Node} node
 * @returns {node is HTMLElement}
 */
export function isElement(node) {
  return node.nodeType === Node.ELEMENT_NODE;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} element
 * @param {Tag} tag
 * @returns {HTMLElementTagNameMap[Tag] | undefined} the element, if it has this tag
 */
export function as(element, tag) {
  return element.localName === tag ? /** @type {HTMLElementTagNameMap[Tag]} */ (element) : undefined;
}

/** @param {Element} element */
export function windowOf(element) {
  return element.ownerDocument.defaultView ?? window;
}

/** @param {Element} element */
export function styleOf(element) {
  return windowOf(element).getComputedStyle(element);
}

/**
 * @param {Element} element
 * @returns {Iterable<Node>} its children, through open shadow roots, slots and frames of the same origin
 */
export function childrenOf(element) {
  if (element.shadowRoot) return element.shadowRoot.childNodes;
  const assigned = as(element, "slot")?.assignedNodes();
  if (assigned?.length) return assigned;
  if (isFrame(element)) {
    const body = /** @type {HTMLIFrameElement} */ (element).contentDocument?.body;
    return body ? [body] : [];
  }
  if (as(element, "details")?.open === false) return element.querySelectorAll(":scope > summary");
  return element.childNodes;
}

/** @param {Element} element */
export function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}

/** @param {Element} element */
export function isForeignFrame(element) {
  if (!isFrame(element)) return false;
  const { contentDocument, src } = /** @type {HTMLIFrameElement} */ (element);
  // A frame that was kept from loading, or has yet to load, still has its first, empty document.
  const leadsElsewhere = src.startsWith("http") && !src.startsWith(`${location.origin}/`);
  return !contentDocument || (leadsElsewhere && contentDocument.URL === "about:blank");
}

/**
 * @param {Element | null} element
 * @returns {Generator<Element>} the element and its ancestors in its own document, through shadow roots
 */
export function* lineage(element) {
  for (let at = element; at; ) {
    yield at;
    at = at.assignedSlot ?? at.parentElement ?? /** @type {ShadowRoot | null} */ (at.parentNode)?.host ?? null;
  }
}

/** @param {Element} element */
export function isRendered(element) {
  return element.getClientRects().length > 0 && styleOf(element).visibility === "visible";
}

/** @param {Element} element */
export function isDisabled(element) {
  return element.matches(":disabled") || element.closest("[aria-disabled=true]") !== null;
}

/** @returns {HTMLElement} the element that has the keyboard */
export function focused() {
  let element = document.activeElement ?? document.documentElement;
  for (;;) {
    const inner = element.shadowRoot?.activeElement ?? as(element, "iframe")?.contentDocument?.activeElement;
    if (!inner) return /** @type {HTMLElement} */ (element);
    element = inner;
  }
}

/**
 * @param {Window} view
 * @returns {Generator<Window>} the window and the frames within it that have its origin
 */
export function* windows(view = window) {
  yield view;
  for (const frame of view.document.querySelectorAll("iframe")) {
    if (frame.contentDocument?.defaultView) yield* windows(frame.contentDocument.defaultView);
  }
}

/** @param {string} text */
export function collapseSpaces(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
