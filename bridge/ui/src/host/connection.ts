// The page's one connection to its host: calls out, notifications in.
import { Cell } from "./cell";
import type { Method, Params, Result } from "./methods";
import { openTransport } from "./transport";

interface Message {
  id?: number;
  method?: string;
  params?: { topics?: string[]; view?: string; section?: string };
  result?: unknown;
  error?: { message: string };
}

export type Status = { phase: "opening" | "open" | "lost" } | { phase: "refused"; why: string };

export const status = new Cell<Status>({ phase: "opening" });

/** The engine's latest request to show a view. */
export const shown = new Cell<{ view?: string; section?: string }>({});

const changes = new Cell<string[] | "everything">([]);
const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
let send: ((line: string) => void) | undefined;
let lastId = 0;

/** The params may be left out if none is required. */
export type Arguments<Name extends Method> =
  Record<string, never> extends Params<Name> ? [Params<Name>?] : [Params<Name>];

/** Calls a host method. A refusal rejects with an Error whose message is a sentence for the owner. */
export function call<Name extends Method>(method: Name, ...[params = {}]: Arguments<Name>): Promise<Result<Name>> {
  return new Promise((resolve, reject) => {
    if (!send) throw new Error("Belay is not connected.");
    const id = ++lastId;
    waiting.set(id, { resolve: (result) => resolve(result as Result<Name>), reject });
    send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
  });
}

/** Runs react when one of the topics changes, and after a lost connection. Returns the function that stops it. */
export function onChanged(topics: readonly string[], react: () => void): () => void {
  return changes.watch((changed) => {
    if (changed === "everything" || changed.some((topic) => topics.includes(topic))) react();
  });
}

export function connect() {
  openTransport({
    opened(sender) {
      send = sender;
      status.set({ phase: "open" });
      changes.set("everything");
    },
    received,
    lost() {
      send = undefined;
      if (status.value.phase === "open") status.set({ phase: "lost" });
      for (const { reject } of waiting.values()) reject(new Error("The connection to Belay was lost."));
      waiting.clear();
    },
    refused: (why) => status.set({ phase: "refused", why }),
  });
}

// A message's last clauses say what to do next. One that names a tool is meant for an agent.
const adviceForAgents = /; [^;]*\bbelay_[a-z_]+[^;]*/g;

// The owner never typed an id, so 'no panel "pn_…"' becomes "no such panel".
const unknownId = /\bno (\w+) "[a-z]{2}_[a-z0-9]+"/;

// The same for "op_… has no changes left to undo".
const leadingId = /^(the session |the time since )?(op|se)_[a-z0-9]+ has /;

const forOwner = (message: string) =>
  sentence(message.replace(adviceForAgents, "").replace(unknownId, "no such $1").replace(leadingId, "that has "));

function received(line: string) {
  // The types have no null: a value that Go sends as null is an absent one.
  const message: Message = JSON.parse(line, (_, value) => value ?? undefined);
  if (message.method === "changed") changes.set(message.params?.topics ?? "everything");
  else if (message.method === "show") shown.set({ ...message.params });
  else if (message.method === undefined && message.id !== undefined) {
    const caller = waiting.get(message.id);
    waiting.delete(message.id);
    if (message.error) caller?.reject(new Error(forOwner(message.error.message)));
    else caller?.resolve(message.result);
  }
}

/** Capitalises the engine's phrase, unless it starts with a name or a path. */
export function sentence(text: string): string {
  return opening.test(text) ? capitalised(text) : text;
}

const opening =
  /^(a|an|the|there|this|that|no|nothing|it|its|you|your|nobody|what|terminals|only|another|one|each|every|cannot|give|choose) /;

export const capitalised = (text: string) => text.replace(/^./, (first) => first.toUpperCase());

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
