// A project's steps, newest first, under the sessions that made them.
import { Button } from "../components/controls";
import { Icon, type IconName } from "../components/Icon";
import { Badge } from "../components/layout";
import { SteadyRows } from "../components/SteadyRows";
import { counted, escapeInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import type { Choice, Session, Step } from "./types";
import { byAgent, titleOf } from "./words";

const icons: Record<string, IconName> = { command: "terminal", undo: "undo", between: "more", removed: "security" };

/** What has become of a step, where that is worth a word. */
export function StepBadges({ step: { state, notKept, interrupted } }: { step: Step }) {
  return (
    <>
      {state === "undone" && <Badge>Taken back</Badge>}
      {state === "partlyUndone" && <Badge>Partly taken back</Badge>}
      {state === "pruned" && <Badge tone="bad">No longer kept</Badge>}
      {state !== "pruned" && notKept?.length ? <Badge tone="bad">Not all kept</Badge> : null}
      {interrupted && <Badge tone="caution">Interrupted</Badge>}
    </>
  );
}

export function SessionBadge({ session }: { session?: Session }) {
  return session?.live ? <Badge tone="good">Live</Badge> : <Badge>Ended</Badge>;
}

/** A step, or the heading over a run of one session's steps. */
interface Line {
  step: Step;
  heading: boolean;
}

function linesOf(steps: Step[]): Line[] {
  let sessionId: string | undefined;
  return steps.flatMap((step) => {
    const opens = byAgent(step) && step.sessionId !== sessionId;
    if (opens) sessionId = step.sessionId;
    return [...(opens ? [{ step, heading: true }] : []), { step, heading: false }];
  });
}

interface TimelineProps {
  steps: Step[];
  sessions: Session[];
  choice: Choice;
  onChoose: (choice: Choice) => void;
  /** Loads older steps, if there are any. */
  onOlder?: () => unknown;
  /** Goes back to the newest steps, if they are not shown. */
  onNewest?: () => unknown;
}

export function Timeline({ steps, sessions, choice, onChoose, onOlder, onNewest }: TimelineProps) {
  const chosenStep = "step" in choice ? choice.step.operationId : undefined;
  const sinceAt = choice.kind === "since" ? steps.findIndex(({ operationId }) => operationId === chosenStep) : -1;
  const later = new Set(steps.slice(0, sinceAt + 1).map(({ operationId }) => operationId));
  const included = (step: Step) =>
    byAgent(step) &&
    (later.has(step.operationId) || (choice.kind === "session" && step.sessionId === choice.sessionId));
  const oldest = steps.at(-1);
  return (
    <nav class="timeline scroll" aria-label="Timeline">
      <button
        type="button"
        class="timeline-item"
        aria-current={choice.kind === "all"}
        onClick={() => onChoose({ kind: "all" })}
      >
        <span class="timeline-mark">
          <Icon name="diff" />
        </span>
        <span class="grow">
          <strong>All changes</strong>
          {oldest && (
            <span class="hint">
              Since <Time at={oldest.time} />
            </span>
          )}
        </span>
      </button>
      {onNewest && (
        <Button kind="link" onClick={onNewest}>
          Back to the newest steps
        </Button>
      )}
      <SteadyRows rows={linesOf(steps)} keyOf={({ step, heading }) => `${heading} ${step.operationId}`} latest>
        {({ step, heading }) =>
          heading ? (
            <SessionHeading
              step={step}
              session={sessions.find(({ id }) => id === step.sessionId)}
              current={choice.kind === "session" && choice.sessionId === step.sessionId}
              onChoose={onChoose}
            />
          ) : (
            <StepItem
              step={step}
              current={step.operationId === chosenStep}
              included={included(step)}
              onChoose={onChoose}
            />
          )
        }
      </SteadyRows>
      {onOlder && (
        <Button kind="link" onClick={onOlder}>
          Show older steps
        </Button>
      )}
    </nav>
  );
}

interface ItemProps {
  step: Step;
  current: boolean;
  onChoose: (choice: Choice) => void;
}

function SessionHeading({ step, session, current, onChoose }: ItemProps & { session?: Session }) {
  const { sessionId = "", label = "" } = step;
  return (
    <button
      type="button"
      class="timeline-item timeline-session"
      aria-label={`Session of ${escapeInvisible(label)}`}
      aria-current={current}
      onClick={() => onChoose({ kind: "session", sessionId })}
    >
      <span class="timeline-mark">
        <Icon name="agents" />
      </span>
      <span class="grow">
        <span class="timeline-name">
          <strong class="clip">
            <Text>{label}</Text>
          </strong>
          <SessionBadge session={session} />
        </span>
        {session && (
          <span class="hint">
            {counted(session.steps, "step")} from <Time at={session.start} />
          </span>
        )}
      </span>
    </button>
  );
}

function StepItem({ step, current, included, onChoose }: ItemProps & { included: boolean }) {
  const title = titleOf(step);
  const extent = [step.files > 0 && counted(step.files, "file"), step.git && "Git"].filter(Boolean).join(" and ");
  return (
    <button
      type="button"
      class={`timeline-item timeline-step ${step.state} ${included ? "included" : ""}`}
      aria-label={escapeInvisible(title)}
      aria-current={current}
      onClick={() => onChoose({ kind: "step", step })}
    >
      <span class="timeline-mark">
        <Icon name={icons[step.kind] ?? "editor"} />
      </span>
      <span class="grow">
        <span class="timeline-title">
          <Text>{title}</Text>
        </span>
        <span class="hint">
          <Time at={step.time} />
          {step.kind === "undo" && !byAgent(step) && " · by you"}
          {extent && ` · ${extent}`} <StepBadges step={step} />
        </span>
      </span>
    </button>
  );
}
