import { useEffect, useState } from "preact/hooks";
import { call, messageOf, onChanged } from "../host/connection";
import type { Result } from "../host/methods";
import type { Answer } from "../host/query";
import type { ChatMessage as Message } from "../host/types";

type Thread = Result<"chat.get">;

// The least time between two drawings of an answer that streams.
const redrawInterval = 50;

/** Keeps a conversation current. Only its last two messages can change, so no others are fetched again. */
export function useThread(conversationId: string): Answer<Thread> {
  const [answer, setAnswer] = useState<Answer<Thread>>({});
  useEffect(() => {
    let messages: Message[] = [];
    let stale = false;
    let fetching = false;
    async function refresh() {
      stale = true;
      if (fetching) return;
      fetching = true;
      while (stale) {
        stale = false;
        const from = Math.max(0, messages.length - 2);
        try {
          const thread = await call("chat.get", { conversationId, from });
          messages = [...messages.slice(0, from), ...thread.messages];
          setAnswer({ data: { ...thread, messages } });
        } catch (error) {
          setAnswer(({ data }) => ({ data, error: messageOf(error) }));
        }
        await new Promise((resume) => setTimeout(resume, redrawInterval));
      }
      fetching = false;
    }
    void refresh();
    return onChanged([`chat:${conversationId}`], refresh);
  }, [conversationId]);
  return answer;
}
