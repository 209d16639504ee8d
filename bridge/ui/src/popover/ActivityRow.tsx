import { Button } from "../components/controls";
import type { Tone } from "../components/layout";
import { useTilde } from "../components/Place";
import { escapeInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import { capitalised, sentence } from "../host/connection";
import type { Entry, Outcome } from "../host/types";
import { takeBackCall } from "../review/takeBack";
import { sessionName, shortName } from "../words";

const outcomes: Record<Outcome, [string, Tone]> = {
  done: ["Done", "good"],
  approved: ["Approved", "good"],
  waiting: ["Waiting", "accent"],
  running: ["Running", "accent"],
  undone: ["Undone", "accent"],
  failed: ["Failed", "caution"],
  cancelled: ["Cancelled", "caution"],
  unknown: ["Outcome unknown", "caution"],
  expired: ["Expired", "caution"],
  void: ["Void", "caution"],
  refused: ["Refused", "bad"],
  blocked: ["Blocked", "bad"],
  denied: ["Denied", "bad"],
};

/** One entry of the log. In full, its sentences wrap, and its tool and its project's whole path are shown. */
export function ActivityRow({ entry, full = false }: { entry: Entry; full?: boolean }) {
  const { operationId, project, reason, repeats = 0, time = "" } = entry;
  const tilde = useTilde();
  const tool = shortName(entry.tool ?? "");
  const [outcome, tone] = entry.outcome ? outcomes[entry.outcome] : ["", "good"];
  const summary = tilde(entry.summary || `use ${tool}`).replace(/^[a-z]+:? /, capitalised);
  const facts = [
    sessionName(entry),
    outcome,
    repeats > 0 && `${repeats + 1} times`,
    project && (full ? tilde(project) : project.split("/").at(-1)),
    full && entry.tool?.startsWith("belay_") && tool,
  ];
  const why = reason && `${sentence(tilde(reason))}.`;
  return (
    <div class="row entry">
      <span class={`dot ${tone}`} />
      <div class="grow">
        <div class={full ? "" : "clip"} title={full ? undefined : escapeInvisible(summary)}>
          <Text>{summary}</Text>
        </div>
        {why && (
          <div class={full ? "hint" : "hint clip"} title={full ? undefined : escapeInvisible(why)}>
            <Text>{why}</Text>
          </div>
        )}
        <div class={full ? "hint" : "hint clip"}>
          <Time at={time} /> · <Text>{facts.filter(Boolean).join(" · ")}</Text>
        </div>
      </div>
      {entry.undoable && operationId && (
        <Button label={`Undo: ${escapeInvisible(summary)}`} onClick={() => takeBackCall(operationId)}>
          Undo
        </Button>
      )}
    </div>
  );
}
