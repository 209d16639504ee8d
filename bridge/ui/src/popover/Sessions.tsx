import { useState } from "preact/hooks";
import { Button, Form } from "../components/controls";
import { closeDialog, openDialog } from "../components/Dialog";
import { Badge, Fold, Group, Row } from "../components/layout";
import { SteadyRows } from "../components/SteadyRows";
import { Code, counted, escapeInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import { call } from "../host/connection";
import { useEngineState } from "../host/query";
import { show } from "../host/route";
import type { Grant, Session } from "../host/types";
import { showReview } from "../review/address";
import { takeBack } from "../review/takeBack";
import { levels, permissions, sessionName } from "../words";
import { Chain } from "./Card";
import { GrantForm, missingChoice, trimmed } from "./GrantForm";

/** The live sessions, for the popover and for the settings. */
export function Sessions({ inSettings = false }: { inSettings?: boolean }) {
  const { sessions = [], requests = [] } = useEngineState() ?? {};
  if (sessions.length === 0 && requests.length > 0 && !inSettings) return null;
  const stopAll = (
    <Button kind="link" onClick={() => call("sessions.stop")}>
      Stop all sessions
    </Button>
  );
  const none = (
    <Row title="No agent is connected" hint="An agent asks to pair at its first call.">
      {!inSettings && <Button onClick={() => show("settings", "agents")}>Connect…</Button>}
    </Row>
  );
  return (
    <Group title="Sessions" action={sessions.length > 0 && stopAll}>
      <SteadyRows rows={sessions} keyOf={({ id }) => id} none={none}>
        {(session) => <SessionRow session={session} />}
      </SteadyRows>
    </Group>
  );
}

function SessionRow({ session }: { session: Session }) {
  const workspaces = useEngineState()?.workspaces ?? [];
  const places = workspaces.filter(({ id }) => session.workspaceIds?.includes(id)).map(({ name }) => name);
  const label = escapeInvisible(sessionName(session));
  return (
    <Row
      title={
        <>
          <Text>{sessionName(session)}</Text> <Badge>{levels[session.level].title}</Badge>
        </>
      }
      hint={
        <>
          <Text>{places.join(", ") || "No workspace"}</Text> · since <Time at={session.since} />
        </>
      }
    >
      <Button kind="plain" icon="checkpoints" label={`What ${label} changed`} onClick={() => showReview(session.id)} />
      <Button
        kind="plain"
        icon="more"
        label={`Access of ${label}`}
        onClick={() => openDialog(`Access of ${sessionName(session)}`, <Access session={session} />)}
      />
      <Button label={`Stop ${label}`} onClick={() => call("sessions.stop", { id: session.id })}>
        Stop
      </Button>
    </Row>
  );
}

const observePermissions = ["workspace", "files.read", "exec", "git.read", "browser", "android", "chat", "settings"];

function Access({ session }: { session: Session }) {
  const [grant, setGrant] = useState<Grant>(session);
  const { commands = [] } = session;
  async function save() {
    const missing = missingChoice(grant);
    if (missing) throw new Error(`${missing} To take everything away, stop the session.`);
    await call("sessions.update", { ...trimmed(grant), id: session.id });
    closeDialog();
  }
  const undoAll = () => takeBack(`Take back all that ${session.label} changed?`, { sessionId: session.id });
  return (
    <Form label="Access" onSubmit={save}>
      <p class="hint">
        <Chain chain={session.chain} />
      </p>
      <GrantForm
        offered={session.level === "observe" ? observePermissions : Object.keys(permissions)}
        grant={grant}
        onChange={setGrant}
      />
      <Fold title={`The ${counted(commands.length, "command")} it may start`}>
        <Code label="Commands">{commands.join(", ")}</Code>
      </Fold>
      <div class="actions">
        <Button kind="link" onClick={undoAll}>
          Take back its changes…
        </Button>
        <span class="grow" />
        <Button onClick={closeDialog}>Cancel</Button>
        <Button kind="primary">Save</Button>
      </div>
    </Form>
  );
}
