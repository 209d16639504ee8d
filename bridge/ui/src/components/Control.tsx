import { call } from "../host/connection";
import { useEngineState } from "../host/query";
import type { Panel } from "../host/types";
import { requestKeyboardFocus } from "../workbench/front";
import { Button } from "./controls";
import { Text } from "./Text";

/** For a Toolbar: who has a panel's input, and the button that takes it over or hands it back. */
export function Control({ panel }: { panel: Panel }) {
  const agent = useEngineState()?.sessions?.find(({ id }) => id === (panel.holder || panel.sessionId));
  const owned = panel.holder === "owner";
  async function toggle() {
    await call("panel.control", { panelId: panel.id, take: !owned });
    requestKeyboardFocus(owned ? undefined : panel.id);
  }
  return (
    <>
      <span class={`dot ${owned ? "accent" : agent ? "good" : ""}`} />
      <span class="grow clip" role="status">
        {owned && "You have control"}
        {!owned && (agent ? <Text>{`${agent.label} has control`}</Text> : "Nobody has control")}
      </span>
      <Button onClick={toggle}>{owned ? "Hand back" : "Take over"}</Button>
    </>
  );
}
