import { useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Fold } from "../components/layout";
import { Code, counted } from "../components/Text";
import type { Grant, Request } from "../host/types";
import { approve, Card, Scope, Source, TextDetails } from "./Card";
import type { Copies } from "./deck";
import { GrantForm, missingChoice, trimmed } from "./GrantForm";

// What the owner has filled in, by request, so that it survives paging to another card.
const forms = new Map<string, Grant>();

/** Drops the forms of requests that no longer wait. */
export function forgetForms(waiting: Request[]) {
  for (const id of forms.keys()) {
    if (!waiting.some((request) => request.id === id)) forms.delete(id);
  }
}

export function PairingCard({ copies }: { copies: Copies }) {
  const [request] = copies;
  const {
    id,
    details = [],
    commands = [],
    permissions = [],
    suggested = { workspaceIds: [], permissions: [] },
  } = request;
  const [grant, setGrant] = useState<Grant>(forms.get(id) ?? suggested);
  function change(changed: Grant) {
    forms.set(id, changed);
    setGrant(changed);
  }
  const missing = missingChoice(grant);
  const answers = (
    <>
      <Button disabled={missing !== undefined} onClick={() => approve(copies, "session", trimmed(grant))}>
        Approve
      </Button>
      {request.choices.includes("remember") && (
        <Button disabled={missing !== undefined} onClick={() => approve(copies, "remember", trimmed(grant))}>
          Remember
        </Button>
      )}
    </>
  );
  return (
    <Card copies={copies} answers={answers} problem={missing}>
      <TextDetails details={details} />
      <GrantForm offered={permissions} grant={grant} onChange={change} />
      <Fold title={`The ${counted(commands.length, "command")} it may start`}>
        <Code label="Commands">{commands.join(", ")}</Code>
      </Fold>
      <Fold title="Details">
        <Source request={request} />
      </Fold>
      <Scope answer="Remember" covers={request.remembers} />
    </Card>
  );
}
