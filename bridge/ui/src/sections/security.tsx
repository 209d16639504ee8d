import { useLayoutEffect, useState } from "preact/hooks";
import { Button, Segmented, Select, Switch } from "../components/controls";
import { confirmFirst } from "../components/Dialog";
import { Group, Pending, Row } from "../components/layout";
import { Place, useTilde } from "../components/Place";
import { escapeInvisible, Text } from "../components/Text";
import { useEngineState, useLayout, useQuery } from "../host/query";
import type { Mode } from "../host/types";
import { Warnings } from "../popover/warnings";
import { ClassRows } from "../security/ClassRows";
import { Destinations } from "../security/Destinations";
import { Paths } from "../security/Paths";
import { Grants, RuleLists } from "../security/RuleLists";
import { change, type Scope } from "../security/scope";
import { Profiles, Tools } from "../security/Tools";
import { TryCall } from "../security/TryCall";

const everywhere = "";

export default function Security() {
  const workspaces = useEngineState()?.workspaces ?? [];
  const [chosen, choose] = useState<string | undefined>(undefined);
  // It starts on the workbench's workspace, and does not follow it: an agent can select another.
  const selected = useLayout()?.selected;
  useLayoutEffect(() => choose((before) => before ?? (selected || undefined)), [selected]);
  const workspace = chosen === everywhere ? undefined : (workspaces.find(({ id }) => id === chosen) ?? workspaces[0]);
  const workspaceId = workspace?.id;
  const { data: page, error } = useQuery("rules.page", { workspaceId }, ["rules", "state"]);
  return (
    <>
      <Warnings />
      <Group>
        <Row title="Rules for" hint={workspace && <Place>{workspace.path}</Place>}>
          <Select
            label="Rules for"
            value={workspaceId ?? everywhere}
            onChange={choose}
            options={[
              ...workspaces.map(({ id, name }) => [id, escapeInvisible(name)] as const),
              [everywhere, "All folders"],
            ]}
          />
        </Row>
        {page && (
          <p role="status">
            <Text>{page.summary}</Text>
          </p>
        )}
      </Group>
      {page ? <Rules key={workspaceId} page={page} workspaceId={workspaceId} /> : <Pending error={error} />}
    </>
  );
}

function Rules(scope: Scope) {
  const { page, workspaceId } = scope;
  return (
    <>
      {workspaceId && <FolderSettings {...scope} />}
      <ClassRows {...scope} />
      <Group title="Shell and Python" note="These two hold for all folders, and are off until you turn them on.">
        <Row title="Terminals" hint="Agents that you grant a shell can type commands in it.">
          <Switch
            label="Terminals"
            on={page.switches.shell ?? false}
            onChange={(on) => change("switch.set", { name: "shell", on })}
          />
        </Row>
        <Row title="Python" hint="Agents can run source that they write.">
          <Switch
            label="Python"
            on={page.switches.python ?? false}
            onChange={(on) => change("switch.set", { name: "python", on })}
          />
        </Row>
      </Group>
      <Destinations {...scope} />
      <Paths {...scope} />
      <RuleLists {...scope} />
      <Grants {...scope} />
      <Tools {...scope} />
      <Profiles {...scope} />
      <TryCall {...scope} />
      <Resets {...scope} />
    </>
  );
}

const modes = [
  ["ask", "Always ask"],
  ["smart", "Smart"],
  ["auto", "Auto"],
] as const;

const modeHints: Record<Mode, string> = {
  ask: "Even reading asks.",
  smart: "Reading runs. The rest asks, unless you have allowed it.",
  auto: "All that is not blocked runs, while it stays in the sandbox.",
};

function FolderSettings({ page, workspaceId }: Scope) {
  return (
    <Group title="This folder">
      <Row
        title="Mode"
        hint={page.yolo ? "YOLO is on, so the mode does not apply and nothing asks." : modeHints[page.mode]}
      >
        <Segmented
          label="Mode"
          value={page.mode}
          options={modes}
          onChange={(mode) => change("mode.set", { workspaceId, mode })}
        />
      </Row>
      <Row title="Sandbox" hint="Commands write only here, and cannot see your secrets, your other files or Belay.">
        <Switch label="Sandbox" on={page.sandbox} onChange={(on) => change("sandbox.set", { workspaceId, on })} />
      </Row>
      <Row title="Network in the sandbox" hint="Commands reach the destinations that you allow. A new one asks.">
        <Switch
          label="Network in the sandbox"
          on={page.network}
          disabled={!page.sandbox}
          onChange={(on) => change("network.set", { workspaceId, on })}
        />
      </Row>
      <Row title="Open network" hint="For programs that know no proxy. Nothing then asks, is blocked or is logged.">
        <Switch
          label="Open network"
          on={page.networkOpen}
          disabled={!page.sandbox || !page.network}
          onChange={(on) => change("network.open", { workspaceId, on })}
        />
      </Row>
    </Group>
  );
}

function Resets({ page, workspaceId }: Scope) {
  const tilde = useTilde();
  const resetFolder = () =>
    confirmFirst(
      {
        title: "Reset this folder?",
        text:
          `Every rule of ${tilde(page.folder)} is deleted: its blocks, allowances, remembered commands and ` +
          "pairings, program allowances, allowed paths and network destinations. Its session grants end. The mode " +
          "becomes Smart, and the sandbox and its network go back to their defaults. Rules for all folders stay.",
        verb: "Reset",
      },
      () => change("reset.workspace", { workspaceId }),
    );
  const resetAll = () =>
    confirmFirst(
      {
        title: "Reset everything?",
        text:
          "Every rule in every folder is deleted: blocks, allowances, sensitive patterns, remembered commands " +
          "and pairings, program allowances, allowed paths, network destinations and programs added to levels. " +
          "So are your profiles, except those that an agent uses. All session grants end. Modes, YOLO, the " +
          "sandbox, its network and every switch go back to their defaults. Registrations and the activity log stay.",
        verb: "Reset",
      },
      () => change("reset.all"),
    );
  return (
    <div class="actions end">
      {workspaceId && (
        <Button kind="danger" onClick={resetFolder}>
          Reset this folder…
        </Button>
      )}
      <Button kind="danger" onClick={resetAll}>
        Reset everything…
      </Button>
    </div>
  );
}
