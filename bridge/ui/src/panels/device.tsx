import "../styles/android.css";
import { useRef } from "preact/hooks";
import { useFrames } from "../android/frames";
import { type Gesture, Touchscreen } from "../android/Touchscreen";
import { Holder } from "../components/Control";
import { Button } from "../components/controls";
import { Empty, Pending, Toolbar } from "../components/layout";
import { attempt } from "../components/Toasts";
import { call } from "../host/connection";
import { useEngineState, useLayout } from "../host/query";
import type { PanelProps } from "../workbench/panel";

const explanations: Record<string, string> = {
  stopped: "Start it to see its screen.",
  starting: "Its screen appears once it has booted.",
  unauthorized: "Unlock it and allow USB debugging from this computer.",
};

export default function DevicePanel({ panel, active }: PanelProps) {
  const id = panel.ref;
  const { frame, error, hurry } = useFrames(id, active);
  const queue = useRef<Gesture[]>([]);

  // A device takes a while over each command, so they go in order, and letters typed meanwhile go together.
  async function send(gesture: Gesture) {
    const waiting = queue.current;
    const last = waiting.at(-1);
    if (waiting.length > 1 && last?.text && gesture.text) last.text += gesture.text;
    else if (waiting.push(gesture) === 1) {
      for (let next = waiting[0]; next; waiting.shift(), next = waiting[0]) {
        const params = { id, ...next };
        await attempt(() => call("android.input", params));
        hurry();
      }
    }
  }
  return (
    <>
      <Toolbar>
        <DeviceControl id={id} />
      </Toolbar>
      {!frame && <Pending error={error} />}
      {frame && !frame.png && (
        <Empty
          icon="android"
          title={`This device is ${frame.state}`}
          action={frame.state === "stopped" && <Button onClick={() => call("android.start", { id })}>Start</Button>}
        >
          {explanations[frame.state] ?? "Wait for it, or connect it again."}
        </Empty>
      )}
      {frame?.png && (
        <>
          <Touchscreen frame={frame} send={send} />
          <div class="actions device-keys">
            {["Back", "Home", "Recents", "Wake"].map((name) => (
              <Button key={name} onClick={() => void send({ action: "key", key: name.toLowerCase() })}>
                {name}
              </Button>
            ))}
          </div>
        </>
      )}
    </>
  );
}

/** A device may be shown in several panels, and has one holder across them all. */
function DeviceControl({ id }: { id: string }) {
  const holders = (useLayout()?.projects ?? [])
    .flatMap(({ workspaces }) => workspaces ?? [])
    .flatMap(({ panels }) => panels ?? [])
    .filter(({ kind, ref }) => kind === "device" && ref === id)
    .map(({ holder }) => holder);
  const agent = useEngineState()?.sessions?.find((session) => holders.includes(session.id));
  const owned = !agent && holders.includes("owner");
  return <Holder owned={owned} agent={agent?.label} onToggle={() => call("android.control", { id, take: !owned })} />;
}
