// What every request's card has: who asks, the sentence, the time left, and answers that become active after a moment.
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { Button, Input } from "../components/controls";
import { noticeTime } from "../components/guard";
import { Badge, Banner, Fact } from "../components/layout";
import { Place, useTilde } from "../components/Place";
import { escapeInvisible, Text } from "../components/Text";
import { Countdown } from "../components/Time";
import { attempt, confirming } from "../components/Toasts";
import { call, sentence } from "../host/connection";
import { useEngineState } from "../host/query";
import type { Choice, Grant, Process, Request } from "../host/types";
import { levels, sessionName } from "../words";
import type { Copies } from "./deck";

/** Set for a card that no longer waits: how it ended, whether others wait, and how to go on. */
export const Ending = createContext<{ how: string; more: boolean; moveOn(): void } | undefined>(undefined);

const endings: Record<string, [string, string]> = {
  withdrawn: ["This request was withdrawn.", "The agent left or was stopped, or a rule now refuses it."],
  expired: ["This request expired.", "It got no answer in time, so it was refused."],
  void: ["Nothing was done.", "A file or rule changed while this request waited. The agent can ask again."],
};

/** Becomes true a moment after the card appears or the page comes to the front, so a stray click answers nothing. */
function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => {
    const rearm = () => {
      clearTimeout(timer.current);
      setArmed(false);
      if (!document.hidden) timer.current = setTimeout(() => setArmed(true), noticeTime);
    };
    rearm();
    document.addEventListener("visibilitychange", rearm);
    return () => {
      clearTimeout(timer.current);
      document.removeEventListener("visibilitychange", rearm);
    };
  }, []);
  return armed;
}

/** Approves the oldest copy. After a grant, the engine itself lets through the others that it covers. */
export async function approve([{ id, kind }]: Copies, choice: Choice, grant?: Partial<Grant>) {
  const answered = call("request.answer", { ...grant, id, choice });
  await (choice === "remember" || kind === "access" ? confirming(answered) : answered);
}

/** A denial applies to the copies too. One that has been withdrawn meanwhile is no failure. */
async function deny([first, ...others]: Copies, reason = "") {
  const refuse = ({ id }: Request) => call("request.answer", { id, choice: "deny", reason });
  await refuse(first);
  await Promise.allSettled(others.map(refuse));
}

/** What an answer covers beyond the request itself. */
export function Scope({ answer, covers }: { answer: string; covers?: string }) {
  if (!covers) return null;
  return (
    <p class="hint scope">
      <strong>{answer}:</strong> <Place>{covers}</Place>
    </p>
  );
}

/** Details that are words and not code, a line each. */
export function TextDetails({ details = [] }: { details: Request["details"] }) {
  if (details.length === 0) return null;
  return (
    <div class="field">
      {details.map(({ label, text }, at) => (
        <p key={at} class="hint">
          <strong>{label}:</strong> <Text>{text}</Text>
        </p>
      ))}
    </div>
  );
}

/** The processes that lead to a relay, or only the nearest few. */
export function Chain({ chain = [], nearest }: { chain?: Process[]; nearest?: number }) {
  const names = chain.slice(0, nearest).map(({ name }) => name);
  if (names.length < chain.length) names.push("…");
  return (
    <span title="The processes that the system reports, from the outermost">
      <Text>{names.toReversed().join(" › ")}</Text>
    </span>
  );
}

/** For a card's Details: where the request comes from. */
export function Source({ request: { id, chain } }: { request: Request }) {
  const processes = chain?.map(({ name, pid }) => `${name} (${pid})`);
  return (
    <>
      <Fact title="Processes" text={processes?.toReversed().join(" › ")} />
      <Fact title="Request number, as the agent was told it" text={id} />
    </>
  );
}

interface CardProps {
  copies: Copies;
  /** The buttons beside Deny. */
  answers: ComponentChildren;
  /** Why the request cannot be approved yet. */
  problem?: string;
  children: ComponentChildren;
}

export function Card({ copies, answers, problem, children }: CardProps) {
  const [request] = copies;
  const ending = useContext(Ending);
  const armed = useArmed();
  const tilde = useTilde();
  const [reason, setReason] = useState<string>();
  const workspace = useEngineState()?.workspaces?.find(({ id }) => id === request.workspaceId);
  function denyAtReturn(event: Event) {
    event.preventDefault();
    void attempt(() => deny(copies, reason));
  }
  return (
    <article
      class={ending ? "card ended" : "card"}
      data-request={request.id}
      aria-label={request.kind === "pairing" ? "Pairing request" : "Approval request"}
    >
      <header>
        <div class="actions">
          <strong>
            <Text>{sessionName(request) || "Belay"}</Text>
          </strong>
          {request.level && <Badge>{levels[request.level].title}</Badge>}
          {workspace && (
            <span class="hint" title={escapeInvisible(workspace.path)}>
              in <Text>{workspace.name}</Text>
            </span>
          )}
          {copies.length > 1 && <Badge tone="accent">{`Asked ${copies.length} times`}</Badge>}
          {!ending && (
            <span class="hint expiry">
              Expires in <Countdown to={request.expires} />
            </span>
          )}
        </div>
        <div class="hint origin">
          <Chain chain={request.chain} nearest={["call", "network", "run"].includes(request.kind) ? 3 : undefined} />
        </div>
      </header>
      <p class="summary">
        <Text>{sentence(request.kind === "run" ? tilde(request.summary) : request.summary)}</Text>
      </p>
      <fieldset class="stack" role="presentation" disabled={ending !== undefined}>
        {children}
      </fieldset>
      <footer>
        {ending && <Ended {...ending} />}
        {!ending && problem && <p class="hint">{problem}</p>}
        {!ending && reason !== undefined && (
          <form onSubmit={denyAtReturn}>
            <Input
              label="Reason"
              placeholder="What should the agent do instead? Return denies."
              value={reason}
              onInput={setReason}
              focused
            />
          </form>
        )}
        {!ending && (
          <fieldset class="answers" aria-label="Answer" disabled={!armed}>
            <Button kind="danger" onClick={() => deny(copies, reason)}>
              Deny
            </Button>
            {answers}
          </fieldset>
        )}
        {!ending && reason === undefined && request.sessionId && (
          <Button kind="link" onClick={() => setReason("")}>
            Deny with a reason…
          </Button>
        )}
      </footer>
    </article>
  );
}

function Ended({ how, more, moveOn }: { how: string; more: boolean; moveOn(): void }) {
  const [title, why] = endings[how] ?? ["This request has ended.", ""];
  return (
    <Banner action={<Button onClick={moveOn}>{more ? "Show the next request" : "Close"}</Button>}>
      <strong>{title}</strong> {why}
    </Banner>
  );
}
