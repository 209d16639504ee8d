// The engine's side of a page. It runs in an isolated world, which the page's scripts cannot see or alter.
import { as, lineage, Refusal } from "./dom.js";
import { drag } from "./drag.js";
import { fill } from "./fill.js";
import { insert, press } from "./keyboard.js";
import { locate, mustBeEnabled, through } from "./locate.js";
import { closePicker, describePicker, followPickers, pickingField, pickValue, takePickingField } from "./pickers.js";
import { point, targetAt } from "./pointer.js";
import { byRef, connectedElement, countRefs, setFrameRef } from "./refs.js";
import { startReporting } from "./report.js";
import { scroll, scrollerOf } from "./scroll.js";
import { beginAction, drawn, settle } from "./settle.js";
import { snapshot } from "./snapshot.js";
import { download, followSaving, giveFiles, mustClickToUpload, upload } from "./transfer.js";
import { waitFor } from "./wait.js";

/** @type {HTMLElement | undefined} the element that the engine last aimed at */
let aimed;
let aimedRef = "";

/** What the engine can ask for, by name. */
const steps = {
  where: () => ({}),
  /** @param {Parameters<typeof snapshot>[0] & {limits?: Parameters<typeof settle>[0]}} query */
  async look({ limits, ...query }) {
    const unsettled = limits !== undefined && !(await settle(limits));
    return { ...snapshot(query), unsettled };
  },
  /** @param {{ref: string, hover?: boolean, still?: boolean}} target */
  async aim({ ref, hover, still }) {
    const element = byRef(ref);
    if (!hover) mustBeEnabled(element);
    const at = await locate(element, still);
    aimed = element;
    aimedRef = ref;
    closePicker();
    beginAction();
    return at;
  },
  /** @param {{ref: string, at: import("./locate.js").Point, still?: boolean}} frame */
  through: ({ ref, at, still }) => through(byRef(ref), at, still),
  /** @param {{ref: string, text: string}} entry */
  fill({ ref, text }) {
    beginAction();
    return fill(byRef(ref), text);
  },
  /** @param {{ref?: string}} target */
  async focus({ ref }) {
    beginAction();
    if (!ref) return;
    const element = byRef(ref);
    mustBeEnabled(element);
    await locate(element);
    element.focus();
  },
  /** @param {{ref?: string, direction?: string, pixels?: number}} move */
  async scroll({ ref, direction, pixels }) {
    beginAction();
    const position = scroll(ref ? byRef(ref) : undefined, direction, pixels);
    await drawn(); // scroll events and intersection observers run with the next frame
    return position;
  },
  /** @param {{x: number, y: number, pixels: number}} turn */
  wheel: (turn) => scrollerOf(targetAt(turn).element, false).scrollBy({ top: turn.pixels, behavior: "instant" }),
  /** @param {import("./wait.js").Condition & {ms: number, msWithFrames: number}} condition */
  wait: ({ ms, msWithFrames, ...condition }) => waitFor(condition, ms, msWithFrames),
  /** @param {{ref: string}} target */
  mustClickToUpload: ({ ref }) => !(byRef(ref) === aimed && pickingField()) && mustClickToUpload(byRef(ref)),
  resized() {
    beginAction();
    return drawn(); // resize events and observers run with the next frame
  },
  picker: describePicker,
  /** @param {{value?: string, files?: Parameters<typeof upload>[1]}} choice */
  pick: ({ value, files }) =>
    files ? giveFiles(/** @type {HTMLInputElement} */ (takePickingField()), files) : pickValue(value ?? ""),
  /** @param {{ref: string, files: Parameters<typeof upload>[1]}} choice */
  upload({ ref, files }) {
    beginAction();
    // A menu's item is often gone once it has been clicked.
    const element = aimed && ref === aimedRef ? aimed : byRef(ref);
    return upload(element, files, element === aimed);
  },
  /** @param {{ref: string}} target */
  link({ ref }) {
    const element = byRef(ref);
    const link = [...lineage(element)].map((at) => as(at, "a")).find(Boolean);
    const leads = link && !/^(#|javascript:|$)/.test(link.getAttribute("href") ?? "");
    return leads ? { url: link.href, name: link.download } : { url: as(element, "img")?.currentSrc };
  },
  /** @param {{url: string, limit: number}} file */
  download: ({ url, limit }) => download(url, limit),
  point,
  drag,
  press,
  insert,
};

/** @param {string} request */
async function call(request) {
  /** @type {{step: keyof typeof steps, args: never, refs: number, origin?: string, frame?: string}} */
  const { step, args, refs, origin, frame } = JSON.parse(request);
  countRefs(refs);
  if (frame) setFrameRef(frame);
  let outcome;
  try {
    if (origin && origin !== location.origin)
      throw new Refusal("STALE_SNAPSHOT", "the page has moved to another origin; look at it again");
    outcome = { value: await steps[step](args) };
  } catch (error) {
    outcome = {
      code: error instanceof Refusal ? error.code : "FAILED",
      message: error instanceof Error ? error.message : String(error),
    };
  }
  return JSON.stringify({ ...outcome, url: location.href, title: document.title.slice(0, 200), refs: countRefs(0) });
}

Reflect.set(globalThis, "belay", call);
Reflect.set(globalThis, "belayElement", connectedElement);
startReporting();
followPickers();
followSaving();
