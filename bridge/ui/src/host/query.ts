// Keeps the results of host methods current. Components that ask the same question share one call.
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { Cell, useCell } from "./cell";
import { type Arguments, call, messageOf, onChanged } from "./connection";
import type { Method, Params, Result } from "./methods";

/** Both are absent until the first answer. After a failure, data is the last good result. */
export interface Answer<Data> {
  data?: Data;
  error?: string;
}

const activityPace = 250;
const busyTopics = ["activity", "changes"];

const queries = new Map<string, Query>();

class Query {
  readonly answer = new Cell<Answer<unknown>>({});
  private users = 0;
  private unwatch?: () => void;
  private fetching?: Promise<void>;
  private stale = false;
  private fetched = -Infinity;

  constructor(
    private readonly key: string,
    private readonly ask: () => Promise<unknown>,
    private readonly topics: readonly string[],
  ) {}

  retain(): () => void {
    if (this.users++ === 0) {
      queries.set(this.key, this);
      this.unwatch = onChanged(this.topics, this.refresh);
      void this.refresh();
    }
    return () => {
      if (--this.users > 0) return;
      this.unwatch?.();
      queries.delete(this.key);
    };
  }

  // One call at a time, so that answers cannot pass each other; a change meanwhile means one more.
  readonly refresh = (): Promise<void> => {
    this.stale = true;
    this.fetching ??= this.fetch();
    return this.fetching;
  };

  private async fetch() {
    while (this.stale) {
      // A busy agent changes the activity without pause, and must not be slowed by the listing of it.
      const rest = this.topics.some((topic) => busyTopics.includes(topic))
        ? this.fetched + activityPace - performance.now()
        : 0;
      if (rest > 0) await new Promise((rested) => setTimeout(rested, rest));
      this.fetched = performance.now();
      this.stale = false;
      try {
        this.answer.set({ data: await this.ask() });
      } catch (error) {
        this.answer.set({ data: this.answer.value.data, error: messageOf(error) });
      }
    }
    this.fetching = undefined;
  }
}

/** Calls a method now, and again whenever the engine says that one of the topics has changed. */
export function useQuery<Name extends Method>(
  method: Name,
  params: Params<Name>,
  topics: readonly string[],
): Answer<Result<Name>> & { refresh(): Promise<void> } {
  const key = JSON.stringify([method, params, topics]);
  const query = useMemo(() => {
    const found = queries.get(key) ?? new Query(key, () => call(method, ...([params] as Arguments<Name>)), topics);
    queries.set(key, found);
    return found;
  }, [key]);
  useLayoutEffect(() => query.retain(), [query]);
  return { ...(useCell(query.answer) as Answer<Result<Name>>), refresh: query.refresh };
}

/**
 * For what changes with no notification from the engine: refreshes while the page shows, using a tenth of the time
 * at most.
 */
export function usePolling(refresh: () => Promise<void>, enabled: boolean) {
  useEffect(() => {
    if (!enabled) return;
    let timer: number | undefined = setTimeout(poll, 1500);
    async function poll() {
      const began = performance.now();
      if (!document.hidden) await refresh();
      if (timer !== undefined) timer = setTimeout(poll, Math.max(1500, 9 * (performance.now() - began)));
    }
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  }, [refresh, enabled]);
}

export const useEngineState = () => useQuery("state", {}, ["state", "rules", "layout"]).data;

export const useLayout = () => useQuery("layout.get", {}, ["layout"]).data;

export const usePreferences = () => useQuery("settings.get", {}, ["settings"]).data;
