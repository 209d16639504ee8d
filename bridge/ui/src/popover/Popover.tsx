import "../styles/popover.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../components/controls";
import { Icon } from "../components/Icon";
import { Banner, Group } from "../components/layout";
import { SteadyRows } from "../components/SteadyRows";
import { counted } from "../components/Text";
import { attempt } from "../components/Toasts";
import { useCell } from "../host/cell";
import { call } from "../host/connection";
import { useEngineState, useQuery } from "../host/query";
import { route, show } from "../host/route";
import { inBar } from "../host/transport";
import type { State } from "../host/types";
import { showReview } from "../review/address";
import { CheckpointStates } from "../review/Progress";
import { ActivityRow } from "./ActivityRow";
import { OfferNotifications } from "./Announcer";
import { Requests } from "./Requests";
import { Sessions } from "./Sessions";
import { Warnings } from "./warnings";

const maxHeight = 680;
const dialogSpacing = 72; // a dialog's padding and margins

/** The popover alone. In the Mac app it asks for the height that its content needs. */
export function PopoverWindow() {
  const frame = useRef<HTMLElement>(null);
  const ready = useEngineState() !== undefined;
  useLayoutEffect(() => {
    const parts = [...(frame.current?.querySelectorAll(".popover-head, .popover-body, .popover-foot") ?? [])];
    if (!inBar || !ready) return;
    const sheet = document.querySelector("dialog > .sheet");
    const observer = new ResizeObserver(() => {
      const content = parts.reduce((sum, part) => sum + part.getBoundingClientRect().height, 0);
      const height = Math.ceil(Math.max(content, (sheet?.getBoundingClientRect().height ?? 0) + dialogSpacing));
      void attempt(() => call("host.resize", { height: Math.min(height, maxHeight) }));
    });
    for (const part of sheet ? [...parts, sheet] : parts) observer.observe(part);
    return () => observer.disconnect();
  }, [ready]);
  return (
    <main ref={frame} class="popover-window">
      <Popover />
    </main>
  );
}

export function Popover() {
  const state = useEngineState();
  const alone = useCell(route).view === "popover";
  if (!state) return null;
  return (
    <div class="popover">
      <Head state={state} />
      <div class="scroll">
        <div class="popover-body">
          <Warnings />
          <Requests />
          {needsFirstRunAnswer(state) && <FirstRun />}
          <CheckpointStates />
          <Sessions />
          <Recent />
          <OfferNotifications />
        </div>
      </div>
      <footer class="popover-foot">
        <Button kind="plain" icon="checkpoints" onClick={() => showReview()}>
          Review changes
        </Button>
        {alone && (
          <>
            <Button kind="plain" icon="workbench" onClick={() => show("workbench")}>
              Workbench
            </Button>
            <Button kind="plain" icon="settings" onClick={() => show("settings")}>
              Settings
            </Button>
          </>
        )}
      </footer>
    </div>
  );
}

function Head({ state }: { state: State }) {
  const sessions = state.sessions?.length ?? 0;
  return (
    <header class="popover-head">
      <span class="logo">
        <Icon name="belay" />
      </span>
      <div class="grow">
        <h1>Belay</h1>
        <div class="hint server-state" role="status">
          <span class={state.running ? "dot good" : "dot"} />
          {!state.running && "Off: agents cannot connect"}
          {state.running && (sessions === 0 ? "Ready for agents" : `Serving ${counted(sessions, "session")}`)}
          {state.running && state.sandbox === "none" && ", with no sandbox"}
        </div>
      </div>
      <Button onClick={() => call("server.set", { running: !state.running })}>
        {state.running ? "Turn off" : "Start"}
      </Button>
    </header>
  );
}

/** Whether to ask the first-run question. Whoever has started the server by hand does not need it. */
export const needsFirstRunAnswer = (state: State) => state.autoStart === undefined && !state.running;

function FirstRun() {
  return (
    <section class="box" aria-label="Welcome">
      <div class="stack">
        <h2>Start the server when Belay opens?</h2>
        <p class="secondary">Agents can then ask to connect. None gets in until you approve it.</p>
        <div class="actions end">
          <Button onClick={() => call("server.set", { autoStart: false })}>Keep disabled</Button>
          <Button kind="primary" onClick={() => call("server.set", { autoStart: true, running: true })}>
            Enable automatic start
          </Button>
        </div>
      </div>
    </section>
  );
}

function Recent() {
  const { data, error } = useQuery("activity.list", { limit: 5, notable: true }, ["activity", "changes"]);
  if (error) return <Banner>{error}</Banner>;
  const calls = data?.entries ?? [];
  if (calls.length === 0) return null;
  return (
    <Group
      title="Recent activity"
      action={
        <Button kind="link" onClick={() => show("settings", "activity")}>
          Show all
        </Button>
      }
    >
      <SteadyRows rows={calls} keyOf={({ seq = 0 }) => seq} latest>
        {(entry) => <ActivityRow entry={entry} />}
      </SteadyRows>
    </Group>
  );
}
