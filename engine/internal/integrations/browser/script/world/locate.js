// Finding a point at which a person's click would reach an element.
import { mention } from "./describe.js";
import { as, isDisabled, isRendered, lineage, Refusal, styleOf, windowOf } from "./dom.js";
import { refOf } from "./refs.js";
import { drawn, pause } from "./settle.js";

/** @typedef {{x: number, y: number}} Point */

const MAX_ANIMATION_MS = 1000;
/** Places to try in an element's box, as shares of its width and height. */
const PROBE_POINTS = [
  { x: 0.5, y: 0.5 },
  { x: 0.1, y: 0.5 },
  { x: 0.9, y: 0.5 },
  { x: 0.5, y: 0.1 },
  { x: 0.5, y: 0.9 },
];

/**
 * @param {Document | ShadowRoot} root
 * @param {Point} point
 * @returns {HTMLElement | null}
 */
export function elementAt(root, point) {
  const element = /** @type {HTMLElement | null} */ (root.elementFromPoint(point.x, point.y));
  return (element?.shadowRoot && element.shadowRoot !== root && elementAt(element.shadowRoot, point)) || element;
}

/**
 * @param {Element} frame
 * @returns {Point} where its content starts, in its parent's viewport
 */
export function originOf(frame) {
  const box = frame.getBoundingClientRect();
  const style = styleOf(frame);
  return {
    x: box.left + frame.clientLeft + Number.parseFloat(style.paddingLeft),
    y: box.top + frame.clientTop + Number.parseFloat(style.paddingTop),
  };
}

/**
 * @param {Element} element
 * @param {Point} point in the element's own viewport
 * @returns {{point?: Point, cover?: HTMLElement | null}} the point in the top viewport, or what is in the way
 */
function reach(element, point) {
  const hit = elementAt(element.ownerDocument, point);
  // Text that is slotted straight into a component's button is hit as the component itself.
  const slotted = hit?.shadowRoot?.contains(element) && element.querySelector("slot");
  if (!slotted && ![...lineage(hit)].some((at) => at === element || as(at, "label")?.control === element))
    return { cover: hit };
  const frame = windowOf(element).frameElement;
  if (!frame) return { point };
  const origin = originOf(frame);
  return reach(frame, { x: point.x + origin.x, y: point.y + origin.y });
}

/** @param {HTMLElement} element */
function probe(element) {
  let cover;
  for (const box of element.getClientRects()) {
    for (const spot of PROBE_POINTS) {
      const found = reach(element, { x: box.left + box.width * spot.x, y: box.top + box.height * spot.y });
      if (found.point) return found;
      cover ??= found.cover;
    }
  }
  return { cover };
}

/**
 * Waits out the transitions that could move an element or uncover it.
 * @param {Animation[]} animations
 */
async function finished(animations) {
  const running = animations.filter(
    (a) => a.playState === "running" && Number.isFinite(a.effect?.getComputedTiming().endTime),
  );
  if (running.length > 0)
    await Promise.race([pause(MAX_ANIMATION_MS), Promise.allSettled(running.map((a) => a.finished))]);
}

/** @param {HTMLElement} element */
export function mustBeEnabled(element) {
  if (isDisabled(element))
    throw new Refusal("TARGET_BUSY", `${mention(element)} is disabled; do what enables it first`);
}

const tooFarApart = () =>
  new Refusal("TARGET_BUSY", "the two elements are not in view together; scroll, or make the page larger");

/**
 * Turns a point in a frame of another origin into one in this document, scrolling if needed.
 * @param {HTMLElement} frame
 * @param {Point} at
 * @param {boolean} [still] forbids scrolling
 */
export async function through(frame, at, still) {
  const inParent = () => ({ x: originOf(frame).x + at.x, y: originOf(frame).y + at.y });
  if (!reach(frame, inParent()).point) {
    if (still) throw tooFarApart();
    frame.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    if (!reach(frame, inParent()).point) windowOf(frame).scrollBy(0, inParent().y - innerHeight / 2);
  }
  await drawn(); // the browser sends a click to a frame by where it last drew it
  const { point, cover } = reach(frame, inParent());
  if (!point) throw unreachableError(frame, cover);
  return point;
}

/**
 * @param {HTMLElement} element
 * @param {HTMLElement | null | undefined} cover
 */
function unreachableError(element, cover) {
  const why = cover
    ? `is covered by [${refOf(cover)}] ${mention(cover)}; close or dismiss that first`
    : "is outside the window";
  return new Refusal("TARGET_BUSY", `${mention(element)} ${why}`);
}

/**
 * Scrolls an element into view if needed.
 * @param {HTMLElement} element
 * @param {boolean} [still] forbids scrolling
 * @returns {Promise<Point>}
 */
export async function locate(element, still) {
  await finished([...lineage(element)].slice(1).flatMap((ancestor) => ancestor.getAnimations()));
  const faces = [element, .../** @type {HTMLLabelElement[]} */ (Array.from(as(element, "input")?.labels ?? []))].filter(
    isRendered,
  );
  if (faces.length === 0)
    throw new Refusal("TARGET_BUSY", `${mention(element)} is not visible; open what holds it first`);
  let cover;
  for (const face of faces) {
    let found = probe(face);
    if (!found.point && still && !found.cover) throw tooFarApart();
    if (!found.point && !still) {
      face.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      await finished(face.ownerDocument.getAnimations());
      found = probe(face);
    }
    if (found.point) return found.point;
    cover ??= found.cover;
  }
  throw unreachableError(element, cover);
}
