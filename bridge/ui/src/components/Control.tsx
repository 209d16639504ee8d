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
  return <Holder owned={owned} agent={agent?.label} onToggle={toggle} />;
}

interface HolderProps {
  owned: boolean;
  agent: string | undefined;
  onToggle: () => Promise<unknown>;
}

/** Says who has control: the owner, the agent with this label, or nobody. Its button takes over or hands back. */
export function Holder({ owned, agent, onToggle }: HolderProps) {
  let colour = "";
  if (owned) colour = "accent";
  else if (agent !== undefined) colour = "good";
  return (
    <>
      <span class={`dot ${colour}`} />
      <span class="grow clip" role="status">
        {owned ? "You have control" : <Text>{`${agent ?? "Nobody"} has control`}</Text>}
      </span>
      <Button onClick={onToggle}>{owned ? "Hand back" : "Take over"}</Button>
    </>
  );
}
