// Follows the work that an action or a load sets off, so that a reply waits for just that.
import { ACTING, IDLE } from "../signals.js";
import { wrap } from "./wrap.js";

/** Timers, frames and messages count as caused by an action for this long after it, or after its last request. */
const WAKE_MS = 500;
/** A longer timer hides a toast or logs the user out; a shorter one is a debounce or a transition. */
const MAX_TIMER_MS = 600;

/** @type {Set<unknown>} */
const pending = new Set();
let hasNewWork = false;
let trackUntil = 0;
/** The callback that ran last. One that at once schedules its like is a loop, which never settles. */
let lastRun = { kind: "", at: 0 };

function wake() {
  trackUntil = performance.now() + WAKE_MS;
}

/** Counts a request as pending until the returned function is called. */
export function beginRequest() {
  const token = {};
  pending.add(token);
  return () => {
    if (!pending.delete(token)) return;
    hasNewWork = true;
    wake();
  };
}

/**
 * @param {string} schedule
 * @param {string} cancel
 */
function followCallbacks(schedule, cancel) {
  wrap(window, schedule, (call, [callback, ...rest]) => {
    if (typeof callback !== "function") return call(callback, ...rest);
    const delay = Number(rest[0]) || 0;
    const kind = schedule + delay;
    const now = performance.now();
    const loops = lastRun.kind === kind && now - lastRun.at < 5;
    const id = call(
      /** @this {unknown} @param {unknown[]} args */
      function (...args) {
        if (pending.delete(schedule + id)) hasNewWork = true;
        lastRun = { kind, at: Number.POSITIVE_INFINITY };
        try {
          return callback.apply(this, args);
        } finally {
          lastRun.at = performance.now();
        }
      },
      ...rest,
    );
    if (!loops && now < trackUntil && delay <= MAX_TIMER_MS) pending.add(schedule + id);
    return id;
  });
  wrap(window, cancel, (call, [id]) => {
    pending.delete(schedule + id);
    return call(id);
  });
}

export function followWork() {
  wake();
  addEventListener("DOMContentLoaded", wake);
  followCallbacks("setTimeout", "clearTimeout");
  followCallbacks("requestAnimationFrame", "cancelAnimationFrame");
  wrap(window, "clearInterval", (call, [id]) => {
    pending.delete(`setTimeout${id}`); // the two kinds of timer share their ids
    return call(id);
  });
  // React renders in slices, with a message between them.
  wrap(MessagePort.prototype, "postMessage", (call, args) => {
    if (performance.now() < trackUntil) hasNewWork = true;
    return call(...args);
  });
  addEventListener(ACTING, () => {
    pending.clear();
    lastRun = { kind: "", at: 0 };
    wake();
  });
  addEventListener(IDLE, (event) => {
    if (hasNewWork || pending.size > 0) event.preventDefault();
    hasNewWork = false;
  });
}
