// Short messages about what the owner has just done.
import { Cell, useCell } from "../host/cell";
import { call, messageOf } from "../host/connection";
import { inBar } from "../host/transport";
import { Icon } from "./Icon";
import { Text } from "./Text";

const icons = { done: "check", failed: "warning", waiting: "security", offer: "agents" } as const;

interface Action {
  title: string;
  act: () => unknown;
}

interface Toast {
  text: string;
  kind: keyof typeof icons;
  action?: Action;
}

const toasts = new Cell<Toast[]>([]);

function dismiss(toast: Toast) {
  toasts.set(toasts.value.filter((other) => other !== toast));
}

// A toast that went while the owner aimed at it would leave the click to what is under it.
function dismissLater(toast: Toast, delay: number) {
  setTimeout(() => (document.querySelector(".toast:hover") ? dismissLater(toast, 1_000) : dismiss(toast)), delay);
}

function add(toast: Toast) {
  // Only the latest toast of a kind keeps its button, so there is never a choice of two called Redo.
  const replaced = ({ text, kind, action }: Toast) =>
    text === toast.text || (kind === toast.kind && action && toast.action);
  toasts.set([...toasts.value.filter((other) => !replaced(other)).slice(-2), toast]);
  dismissLater(toast, toast.kind === "failed" || toast.action ? 12_000 : 4_000);
}

export function tell(text: string, action?: Action) {
  add({ text, kind: "done", action });
}

export function warn(text: string) {
  add({ text, kind: "failed" });
}

/** For what an agent would like to show the owner, who is busy. */
export function offer(text: string, action: Action) {
  add({ text, kind: "offer", action });
}

/** A failure is about the last thing that the owner did, so it goes once they do another. */
export function dismissFailures() {
  toasts.set(toasts.value.filter(({ kind }) => kind !== "failed"));
}

let confirmable = 0;

/** Withdraws the change that this page has waiting for its confirmation, if there is one. */
export async function withdrawChange() {
  if (confirmable > 0) await attempt(() => call("confirm.cancel"));
}

/**
 * For a call that may wait for confirm. Closing the sheet that made the call withdraws its change.
 * A browser shows nothing of the confirmation, so there the owner is told where to look.
 */
export async function confirming<Result>(pending: Promise<Result>): Promise<Result> {
  const cancel = () => withdrawChange();
  confirmable++;
  const sheet = document.querySelector("dialog[open]");
  sheet?.addEventListener("close", cancel);
  const toast: Toast = {
    text: "Confirm this in the system’s dialog, or in the terminal that runs Belay.",
    kind: "waiting",
    action: { title: "Withdraw", act: cancel },
  };
  const timer = inBar ? undefined : setTimeout(() => toasts.set([...toasts.value, toast]), 600);
  try {
    return await pending;
  } finally {
    confirmable--;
    sheet?.removeEventListener("close", cancel);
    clearTimeout(timer);
    dismiss(toast);
  }
}

/** Runs an action, and shows its failure to the owner. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    warn(messageOf(error));
  }
}

export function Toasts() {
  function take(toast: Toast, { act }: Action) {
    dismiss(toast);
    void attempt(act);
  }
  return (
    <div class="toasts" aria-live="polite">
      {useCell(toasts).map((toast) => (
        <div key={toast.text} class={`toast ${toast.kind}`}>
          <Icon name={icons[toast.kind]} />
          <Text>{toast.text}</Text>
          {toast.action && (
            <button type="button" class="button" onClick={() => toast.action && take(toast, toast.action)}>
              {toast.action.title}
            </button>
          )}
          <button type="button" class="button plain icon-only" aria-label="Dismiss" onClick={() => dismiss(toast)}>
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
}
