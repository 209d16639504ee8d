import { useEffect, useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Diff, DiffSize } from "../components/Diff";
import { Badge, Banner, Fact, Field, Fold } from "../components/layout";
import { Place } from "../components/Place";
import { Code, Text } from "../components/Text";
import { call, messageOf, sentence } from "../host/connection";
import type { Answer } from "../host/query";
import type { Choice, Request } from "../host/types";
import { classes, containedWork, shortName } from "../words";
import { approve, Card, Scope, Source, TextDetails } from "./Card";
import type { Copies } from "./deck";

const choiceNames: Record<Choice, string> = {
  deny: "Deny",
  once: "Once",
  session: "For this session",
  remember: "Remember",
};

const onceNames: Record<string, string> = { call: "Once", network: "This command" };

/** When much waits, the state leaves out the diffs and details of later requests. They are then fetched here. */
function useFullRequest(listed: Request): { request: Request; whole: boolean; error?: string } {
  const [fetched, setFetched] = useState<Answer<Request>>({});
  const { id, evidenceLeftOut } = listed;
  useEffect(() => {
    if (!evidenceLeftOut) return;
    call("request.get", { id }).then(
      (data) => setFetched({ data }),
      (error) => setFetched({ error: messageOf(error) }),
    );
  }, [id, evidenceLeftOut]);
  const request = fetched.data ?? listed;
  return { request, whole: !request.evidenceLeftOut, error: fetched.error };
}

/** A call, a command's connection, or something that the command line asks for. No answer is the default. */
export function CallCard({ copies }: { copies: Copies }) {
  const { request, whole, error } = useFullRequest(copies[0]);
  // The diff or the command is what gets approved, so it needs no click.
  const { details = [] } = request;
  const fromAgent = ["call", "network", "run"].includes(request.kind);
  const routine = fromAgent ? details.filter(({ label }) => ["Folder", "Paths", "Program"].includes(label)) : [];
  const isolation = details.find(({ label }) => label === "Isolation");
  const evidence = details.filter((detail) => !routine.includes(detail) && detail !== isolation);
  const statements = request.kind === "run" ? evidence.filter(({ label }) => label !== "Runs") : [];
  const approvals = request.choices.filter((choice) => choice !== "deny");
  const answers = (
    <>
      {approvals.map((choice) => (
        <Button key={choice} disabled={!whole} onClick={() => approve(copies, choice)}>
          {choice === "once" ? (onceNames[request.kind] ?? "Allow") : choiceNames[choice]}
        </Button>
      ))}
      {request.offersContained && (
        <Button disabled={!whole} onClick={() => approve(copies, "session", { contained: true })}>
          Allow contained work
        </Button>
      )}
    </>
  );
  return (
    <Card copies={copies} answers={answers} problem={whole ? undefined : (error ?? "Loading what it would do…")}>
      {request.destination && (
        <Banner tone="caution">
          <strong>The connection is waiting.</strong> <Text>{`${sentence(request.reason ?? "")}.`}</Text>
        </Banner>
      )}
      {request.classes && !request.destination && (
        <div class="actions classes">
          {request.classes.map((name) => (
            <Badge key={name} tone={classes[name]?.tone}>
              {classes[name]?.title ?? name}
            </Badge>
          ))}
          {request.diff && <DiffSize patch={request.diff} />}
        </div>
      )}
      {request.destructive && (
        <Banner tone="caution">
          <strong>Destructive.</strong> <Place>{request.destructive}</Place>
        </Banner>
      )}
      {request.unisolated && (
        <Banner tone="bad">
          <strong>Not isolated.</strong> It runs outside the sandbox and can reach all that you can.
        </Banner>
      )}
      {request.diff && <Diff patch={request.diff} />}
      <Evidence details={evidence.filter((detail) => !statements.includes(detail))} />
      <TextDetails details={statements} />
      {isolation && !request.unisolated && (
        <p class="hint">
          <Text>{isolation.text}</Text>
        </p>
      )}
      {fromAgent && (
        <Fold title="Details">
          <Evidence details={routine} />
          <Fact title="Isolation" text={request.unisolated ? isolation?.text : undefined} />
          <Fact title="Why it asks" text={request.tool && request.reason && sentence(request.reason)} />
          <Fact title="Tool" text={request.tool && shortName(request.tool)} />
          <Source request={request} />
        </Fold>
      )}
      <Scope answer={choiceNames.session} covers={request.grants} />
      <Scope answer={choiceNames.remember} covers={request.remembers} />
      {request.offersContained && <Scope answer="Contained work" covers={containedWork} />}
    </Card>
  );
}

function Evidence({ details }: { details: Request["details"] }) {
  return details?.map(({ label, text }, at) => (
    <Field key={at} title={label}>
      <Code label={label}>{text}</Code>
    </Field>
  ));
}
