import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Badge, Banner, Field, Fold } from "../components/layout";
import { Markdown } from "../components/Markdown";
import { Code, markInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import { sentence } from "../host/connection";
import type { Result } from "../host/methods";
import { useEngineState } from "../host/query";
import type { ChatMessage as Message, ChatCall as ToolCall, ExchangeUsage as Usage } from "../host/types";
import { shortName } from "../words";
import { outcomeOf } from "./outcome";
import { isoTime, tokens } from "./words";

type Thread = Result<"chat.get">;

const shownAtFirst = 200;

// Parsing more than this at each piece of a stream would stall the page, and its cards.
const maxMarkdown = 100_000;

export function Messages({ thread: { messages, sessionIds } }: { thread: Thread }) {
  const [first, setFirst] = useState(Math.max(0, messages.length - shownAtFirst));
  const asking = useEngineState()?.requests?.some(({ sessionId = "" }) => sessionIds.includes(sessionId)) ?? false;
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  const asked = messages.findLastIndex(({ role, author }) => role === "user" && !author);
  useLayoutEffect(() => {
    atEnd.current = true;
  }, [asked]);
  useLayoutEffect(() => {
    if (atEnd.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  });
  return (
    <div
      ref={scroller}
      class="scroll"
      role="log"
      aria-label="Messages"
      aria-busy={messages.at(-1)?.state === "writing"}
      onScroll={({ currentTarget: box }) => {
        atEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
      }}
    >
      <div class="chat-column messages">
        {first > 0 && (
          <Button onClick={() => setFirst(Math.max(0, first - shownAtFirst))}>Show earlier messages</Button>
        )}
        {messages.slice(first).map((message, shown) => {
          const at = first + shown;
          if (message.role === "user") return <Question key={at} message={message} />;
          const opens = messages[at - 1]?.role === "user";
          return <Reply key={at} message={message} opens={opens} asking={asking} usage={turnUsage(messages, at)} />;
        })}
      </div>
    </div>
  );
}

/** The tokens of a turn, at the answer that completes it. */
function turnUsage(messages: Message[], end: number): Usage | undefined {
  if (messages[end]?.state || messages[end]?.calls) return undefined;
  const usage = { input: 0, output: 0 };
  for (let at = end; messages[at]?.role === "assistant"; at--) {
    usage.input += messages[at]?.usage?.input ?? 0;
    usage.output += messages[at]?.usage?.output ?? 0;
  }
  return usage.input > 0 ? usage : undefined;
}

function AuthorAndTime({ message: { author, time } }: { message: Message }) {
  return (
    <header class="hint">
      <strong>
        <Text>{author ?? "You"}</Text>
      </strong>
      <Time at={isoTime(time)} />
    </header>
  );
}

function Question({ message }: { message: Message }) {
  return (
    <article class={message.author ? "question from-agent" : "question"}>
      <AuthorAndTime message={message} />
      <p>{message.author ? markInvisible(message.text, "\n\t") : message.text}</p>
    </article>
  );
}

interface ReplyProps {
  message: Message;
  /** It is the first of its turn. */
  opens: boolean;
  /** One of the model's requests waits for the owner. */
  asking: boolean;
  usage?: Usage;
}

function Reply({ message, opens, asking, usage }: ReplyProps) {
  const { text, calls = [], state, problem } = message;
  const current = state === "writing" ? calls.findIndex(({ result }) => result === undefined) : -1;
  const progress = (at: number) => {
    if (state !== "writing") return "Not finished";
    if (at !== current) return "Queued";
    return asking ? "Waiting for you" : "Running";
  };
  return (
    <article class="reply">
      {opens && <AuthorAndTime message={message} />}
      {text && <MessageText text={text} />}
      {calls.map((made, at) => (
        <ToolCallRow key={at} made={made} progress={progress(at)} />
      ))}
      {problem && (
        <Banner tone="bad">
          <Text>{sentence(problem)}</Text>
        </Banner>
      )}
      {state === "writing" && current < 0 && <p class="hint">Answering…</p>}
      {state === "stopped" && <p class="hint">Stopped</p>}
      {usage && <p class="hint">{tokens(usage)}</p>}
    </article>
  );
}

/** Text that is too long or too deeply nested to draw as Markdown is shown as plain text. */
function MessageText({ text }: { text: string }) {
  const [failed] = useErrorBoundary();
  return failed || text.length > maxMarkdown ? <p class="verbatim">{text}</p> : <Markdown text={text} />;
}

function ToolCallRow({
  made: { tool, arguments: given = "", result, failed },
  progress,
}: {
  made: ToolCall;
  progress: string;
}) {
  const [outcome, tone] = outcomeOf(result ?? "", failed);
  const title = (
    <>
      <Text mono>{shortName(tool)}</Text>
      <span class="grow clip">
        <Text>{given.slice(0, 200).replace(/\s+/g, " ")}</Text>
      </span>
      {result === undefined && <Badge tone={progress === "Waiting for you" ? "caution" : undefined}>{progress}</Badge>}
      {result !== undefined && <Badge tone={tone}>{outcome}</Badge>}
    </>
  );
  return (
    <div class="called">
      <Fold title={title}>
        <Field title="Arguments">
          <Code label="Arguments">{given}</Code>
        </Field>
        {result !== undefined && (
          <Field title="Result">
            <Code label="Result">{result}</Code>
          </Field>
        )}
      </Fold>
    </div>
  );
}
