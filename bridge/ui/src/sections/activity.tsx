import { useState } from "preact/hooks";
import { Button, Input, Segmented, Select } from "../components/controls";
import { Banner, Empty, Group, Pending } from "../components/layout";
import { SteadyRows } from "../components/SteadyRows";
import { escapeInvisible, Text } from "../components/Text";
import { call } from "../host/connection";
import type { Params, Result } from "../host/methods";
import { useQuery } from "../host/query";
import type { LoggedSession } from "../host/types";
import { ActivityRow } from "../popover/ActivityRow";
import { sessionName } from "../words";

type Filter = Params<"activity.list">;

const pageSize = 100;

const kinds = {
  All: {},
  Ran: { outcomes: ["done", "approved", "running", "failed", "unknown", "undone"] },
  Asked: { decision: "ask" },
  Refused: { outcomes: ["refused", "blocked", "denied", "expired", "void"] },
} satisfies Record<string, Filter>;

type Kind = keyof typeof kinds;

const kindOptions = (Object.keys(kinds) as Kind[]).map((kind) => [kind, kind] as const);

function sessionOption(session: LoggedSession) {
  const when = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
  const since = new Date(session.since).toLocaleString(undefined, when);
  return [session.id, `${escapeInvisible(sessionName(session))}, ${since}${session.live ? "" : " (ended)"}`] as const;
}

export default function Activity() {
  const sessions = useQuery("activity.sessions", {}, ["activity", "state"]).data?.sessions ?? [];
  const tools = useQuery("rules.page", {}, []).data?.tools ?? [];
  const [search, setSearch] = useState("");
  const [kind, setKind] = useState<Kind>("All");
  const [tool, setTool] = useState("");
  const [chosenSession, setSession] = useState("");
  const [verified, setVerified] = useState<Result<"activity.verify"> | undefined>(undefined);
  // A session that is no longer offered must not go on filtering unseen.
  const sessionId = sessions.some(({ id }) => id === chosenSession) ? chosenSession : "";
  const filter: Filter = { ...kinds[kind], search, tool, sessionId };
  return (
    <>
      <search class="stack">
        <div class="actions filters">
          <Input type="search" label="Search the activity" placeholder="Search" value={search} onInput={setSearch} />
          <Segmented label="Decision" value={kind} options={kindOptions} onChange={setKind} />
        </div>
        <div class="actions filters">
          <Select
            label="Tool"
            value={tool}
            onChange={setTool}
            options={[
              ["", "Any tool"],
              ["network", "Network connections"],
              ...tools.map(({ name }) => [`belay_${name}`, name] as const),
            ]}
          />
          <Select
            label="Session"
            value={sessionId}
            onChange={setSession}
            options={[["", "Any session"], ...sessions.map(sessionOption)]}
          />
          <span class="grow" />
          <Button onClick={async () => setVerified(await call("activity.verify"))}>Verify the log</Button>
        </div>
      </search>
      {verified && (
        <Banner tone={verified.ok ? "good" : "bad"}>
          <Text>
            {verified.ok
              ? `The log is intact. Entries checked: ${verified.entries}.`
              : `The log was altered: ${verified.problem}`}
          </Text>
        </Banner>
      )}
      <Entries key={JSON.stringify(filter)} filter={filter} />
    </>
  );
}

function Entries({ filter }: { filter: Filter }) {
  // The last entry of each newer page.
  const [pageEnds, setPageEnds] = useState<number[]>([]);
  const query = { ...filter, limit: pageSize, before: pageEnds.at(-1) };
  const { data, error } = useQuery("activity.list", query, ["activity", "changes"]);
  if (!data) return <Pending error={error} />;
  const { entries } = data;
  if (entries.length === 0 && pageEnds.length === 0) {
    const filtered = Object.values(filter).some(Boolean);
    return (
      <Empty icon="activity" title={filtered ? "Nothing matches" : "No activity yet"}>
        {filtered ? "Try fewer filters." : "Every call that an agent makes is listed here, with what Belay decided."}
      </Empty>
    );
  }
  const pageEnd = entries[pageSize - 1]?.seq;
  return (
    <>
      <Group>
        <SteadyRows rows={entries} keyOf={({ seq = 0 }) => seq} latest>
          {(entry) => <ActivityRow entry={entry} full />}
        </SteadyRows>
      </Group>
      <div class="actions end">
        {pageEnds.length > 0 && <Button onClick={() => setPageEnds(pageEnds.slice(0, -1))}>Newer</Button>}
        {pageEnd !== undefined && <Button onClick={() => setPageEnds([...pageEnds, pageEnd])}>Older</Button>}
      </div>
    </>
  );
}
