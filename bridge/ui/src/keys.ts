// The owner's key bindings, written like "Mod-Shift-s". Mod is Command on a Mac and Control elsewhere.
import { useLayoutEffect, useRef } from "preact/hooks";
import { attempt } from "./components/Toasts";
import { usePreferences } from "./host/query";
import { inBar } from "./host/transport";
import type { SettingsKeys } from "./host/types";

export type KeyAction = keyof SettingsKeys;

export const onMac = navigator.platform.startsWith("Mac");

const modifiers = ["Mod", "Ctrl", "Meta", "Alt", "Shift"];

const punctuation: Record<string, string> = {
  BracketLeft: "[",
  BracketRight: "]",
  Comma: ",",
  Period: ".",
  Slash: "/",
  Backslash: "\\",
  Backquote: "`",
  Semicolon: ";",
  Quote: "'",
  Minus: "-",
  Equal: "=",
};

// Shift and Option change the character, so with them a key is named by its place.
function keyOf(event: KeyboardEvent): string {
  if (event.key === " ") return "Space";
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toLowerCase();
  const placed = punctuation[event.code] ?? /^(?:Key|Digit)(.)$/.exec(event.code)?.[1]?.toLowerCase();
  return placed && (event.shiftKey || event.altKey || event.key > "~") ? placed : event.key;
}

/** The binding that a key press stands for. */
export function bindingOf(event: KeyboardEvent): string {
  const [mod, ctrl, meta] = onMac ? [event.metaKey, event.ctrlKey, false] : [event.ctrlKey, false, event.metaKey];
  const held = [mod, ctrl, meta, event.altKey, event.shiftKey];
  return [...modifiers.filter((_, at) => held[at]), keyOf(event)].join("-");
}

function partsOf(binding: string): string[] {
  const parts = binding.split(/-(?!$)/);
  const key = parts.pop() ?? "";
  const held = parts
    .map((part) => (part === "Cmd" ? "Meta" : part))
    .map((part) => (part === (onMac ? "Meta" : "Ctrl") ? "Mod" : part));
  // A browser keeps Mod with T, W and N for its tabs and windows, so there Alt is used instead.
  const taken = !inBar && /^[twn]$/i.test(key) && held.includes("Mod") && !held.includes("Alt");
  const pressed = taken ? [...held.filter((part) => part !== "Mod"), "Alt"] : held;
  return [...modifiers.filter((modifier) => pressed.includes(modifier)), key.length === 1 ? key.toLowerCase() : key];
}

/** A binding as this system's menus would write it. */
export function spellBinding(binding: string): string {
  const signs: Record<string, string> = onMac ? { Mod: "⌘", Ctrl: "⌃", Alt: "⌥", Shift: "⇧" } : { Mod: "Ctrl" };
  return partsOf(binding)
    .map((part) => signs[part] ?? (part.length === 1 ? part.toUpperCase() : part.replace("Arrow", "")))
    .join(onMac ? "" : "+");
}

function reserved(event: KeyboardEvent): boolean {
  const target = event.target as Element;
  // Control with a letter belongs to the shell while a terminal has the focus.
  const forShell = event.ctrlKey && !event.shiftKey && !event.altKey && /^[a-z[\]\\]$/.test(event.key);
  return target.closest(forShell ? "dialog, .recording, .xterm" : "dialog, .recording") !== null;
}

/** Runs each handler when the owner presses its action's keys. */
export function useKeys(handlers: Partial<Record<KeyAction, () => unknown>>, enabled = true) {
  const keys = usePreferences()?.keys;
  const latest = useRef(handlers);
  latest.current = handlers;
  // A plain effect runs after the next paint, and would miss a key pressed before it.
  useLayoutEffect(() => {
    if (!keys || !enabled) return;
    const pressed = (event: KeyboardEvent) => {
      const binding = bindingOf(event);
      const action = (Object.keys(latest.current) as KeyAction[]).find(
        (name) => partsOf(keys[name]).join("-") === binding,
      );
      const handler = action && latest.current[action];
      if (!handler || reserved(event)) return;
      event.preventDefault();
      event.stopPropagation();
      void attempt(handler);
    };
    addEventListener("keydown", pressed, true);
    return () => removeEventListener("keydown", pressed, true);
  }, [keys, enabled]);
}
