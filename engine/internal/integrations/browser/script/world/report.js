// What the script tells the engine by itself.
import { LOGGED } from "../signals.js";

/** @param {{kind: string} & Record<string, unknown>} message */
export function post(message) {
  const text = JSON.stringify(message);
  const handler = Reflect.get(globalThis, "webkit")?.messageHandlers?.belay;
  if (handler) handler.postMessage(text);
  else Reflect.get(globalThis, "belayPost")?.(text);
}

/**
 * An address such as mailto: makes no request that could be refused; it starts another program.
 * @param {Event} event
 * @param {string} url
 */
function keepInBrowser(event, url) {
  if (/^(https?|about|blob|data|javascript):/.test(url)) return;
  event.preventDefault();
  post({ kind: "refused", text: url.slice(0, 200) });
}

export function startReporting() {
  addEventListener(LOGGED, (event) => {
    const { detail } = /** @type {CustomEvent<unknown>} */ (event);
    if (typeof detail === "string" && detail.length < 30_000) post({ kind: "log", text: detail });
  });
  Reflect.get(globalThis, "navigation")?.addEventListener?.("navigate", (/** @type {Event} */ event) => {
    keepInBrowser(event, Reflect.get(event, "destination").url);
  });
  if (window !== top) return;
  for (const name of ["hashchange", "popstate"]) addEventListener(name, () => post({ kind: "moved" }));
}
