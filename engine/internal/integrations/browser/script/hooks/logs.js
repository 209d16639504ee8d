import { LOGGED } from "../signals.js";
import { wrap } from "./wrap.js";

const MAX_TEXT = 4000;
const MAX_PER_SECOND = 1000;
const stringify = JSON.stringify;
let second = 0;
let logged = 0;

/**
 * @param {string} level
 * @param {() => string} text is not called for an entry that is dropped
 */
export function log(level, text) {
  const now = Math.floor(performance.now() / 1000);
  if (now !== second) [second, logged] = [now, 0];
  logged++;
  // Many ordinary messages must not hide the error that follows it.
  const limit = level === "log" ? MAX_PER_SECOND : 2 * MAX_PER_SECOND;
  if (logged > limit + 1) {
    if (level === "log") logged--;
    return;
  }
  const entry =
    logged > limit
      ? { level: "warn", text: "the page logs too fast; entries were dropped" }
      : { level, text: text().slice(0, MAX_TEXT) };
  dispatchEvent(new CustomEvent(LOGGED, { detail: stringify(entry) }));
}

/** @param {unknown} value */
export function show(value) {
  try {
    if (value instanceof Error) {
      // V8 starts a stack with the message, and JavaScriptCore does not.
      const frames = (value.stack ?? "").split("\n").filter((line) => !line.includes("belay-hooks"));
      const stack = frames.join("\n");
      return stack.includes(value.message) && stack.startsWith(value.name) ? stack : `${value}\n${stack}`.trimEnd();
    }
    if (value instanceof Element) return `<${value.localName}>`;
    return typeof value === "object" ? stringify(value, showNested) : String(value);
  } catch {
    return Object.prototype.toString.call(value); // it is cyclic, or a getter threw
  }
}

/**
 * @param {string} _key
 * @param {unknown} value
 */
function showNested(_key, value) {
  if (value instanceof Map || value instanceof Set) return [...value];
  return value instanceof Error || typeof value === "bigint" ? String(value) : value;
}

/** @param {unknown[]} args of a console method, whose first may hold %s and similar marks */
function format([first, ...rest]) {
  const head = show(first).replace(/%[sdifoOc]/g, (mark) => {
    if (typeof first !== "string" || rest.length === 0) return mark;
    const value = rest.shift();
    return mark === "%c" ? "" : show(value);
  });
  return [head, ...rest.map(show)].join(" ");
}

export function captureLogs() {
  // Nobody reads the real console, and too much output there would block the connection to the engine.
  for (const name of ["log", "info", "debug", "dir", "table", "trace", "warn", "error"]) {
    const level = name === "warn" || name === "error" ? name : "log";
    wrap(console, name, (_, args) => log(level, () => format(args)));
  }
  wrap(console, "assert", (_, [holds, ...args]) => {
    if (!holds) log("error", () => format(["Assertion failed:", ...args]));
  });
  addEventListener("unhandledrejection", (event) => log("rejection", () => show(event.reason)));
  addEventListener("error", logError, true);
}

/** @param {Event} event */
function logError(event) {
  if (event instanceof ErrorEvent) {
    log("exception", () => {
      const text = event.error == null ? event.message : show(event.error);
      return text.includes(event.filename) ? text : `${text}\n    at ${event.filename}:${event.lineno}:${event.colno}`;
    });
  } else if (event.target instanceof Element) {
    const address = Reflect.get(event.target, "src") || Reflect.get(event.target, "href");
    if (address) log("request", () => `GET ${address} failed`);
  }
}
