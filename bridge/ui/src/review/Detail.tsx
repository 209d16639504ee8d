// What the chosen step, session or period changed, and the button that takes it back.
import type { ComponentChildren } from "preact";
import { Button, Segmented } from "../components/controls";
import { Banner, Pending } from "../components/layout";
import { counted, Text } from "../components/Text";
import { Time } from "../components/Time";
import { useQuery } from "../host/query";
import { Files } from "./Files";
import { NotKept } from "./Names";
import { SessionBadge, StepBadges } from "./Timeline";
import { takeBack } from "./takeBack";
import type { ChangedFile, Choice, Project, Selection, Step } from "./types";
import { byAgent, titleOf } from "./words";

interface Subject {
  selection: Selection;
  title: ComponentChildren;
  facts: ComponentChildren;
  /** What the button takes back, as in "this step". */
  noun: string;
}

function subjectOf(choice: Choice, project: Project, oldest: Step): Subject {
  if (choice.kind === "session") {
    const session = project.sessions.find(({ id }) => id === choice.sessionId);
    return {
      selection: { sessionId: choice.sessionId, project: project.path },
      title: <Text>{`All that ${session?.label ?? "the session"} changed`}</Text>,
      facts: session && (
        <>
          {counted(session.steps, "step")} from <Time at={session.start} /> <SessionBadge session={session} />
        </>
      ),
      noun: "this session",
    };
  }
  const step = choice.kind === "all" ? oldest : choice.step;
  if (choice.kind === "step") {
    return {
      selection: { operationId: step.operationId },
      title: <Text>{titleOf(step)}</Text>,
      facts: (
        <>
          {step.kind !== "between" && <Text>{`${byAgent(step) ? step.label : "You"} · `}</Text>}
          <Time at={step.time} /> <StepBadges step={step} />
        </>
      ),
      noun: "this step",
    };
  }
  return {
    selection: { project: project.path, since: step.operationId },
    title: (
      <>
        All changes since <Time at={step.time} />
      </>
    ),
    facts: <Text>{`From “${titleOf(step)}” until now. Changes made outside any step are left out.`}</Text>,
    noun: "all of this",
  };
}

function countByChange(files: ChangedFile[], more = 0): string {
  const count = (change: string, word: string) => {
    const number = files.filter((file) => file.change === change).length;
    return number > 0 && `${number.toLocaleString("en")} ${word}`;
  };
  const parts = [count("added", "new"), count("modified", "changed"), count("deleted", "deleted")];
  if (more > 0) parts.push(`${more.toLocaleString("en")} more not listed`);
  return `${counted(files.length + more, "file")}: ${parts.filter(Boolean).join(", ")}`;
}

const explanations: Record<string, string> = {
  between:
    "These files changed while no call was running: by you, or by a program that was left running. " +
    "Taking back a session or other steps leaves them alone.",
  removed:
    "A command made a file that other programs would run by themselves, so Belay took it out. " +
    "Taking this step back puts it in place again.",
};

const reaches = [
  ["step", "This step"],
  ["since", "This and all later steps"],
] as const;

interface DetailProps {
  choice: Choice;
  project: Project;
  /** The oldest step in the timeline. */
  oldest: Step;
  onChoose: (choice: Choice) => void;
}

export function Detail({ choice, project, oldest, onChoose }: DetailProps) {
  const { selection, title, facts, noun } = subjectOf(choice, project, oldest);
  const { data, error } = useQuery("changes.list", selection, ["changes"]);
  const { files = [], notKept, git, pruned = 0, more } = data ?? {};
  const step = choice.kind === "step" ? choice.step : undefined;
  const possible = (files.length > 0 || git === true) && step?.state !== "undone" && step?.state !== "pruned";
  const verb = step?.kind === "undo" ? "Redo" : "Take back";
  const action = verb === "Redo" ? "Redo what was taken back" : `Take back ${noun}`;
  return (
    <section class="review-detail scroll" aria-label="What changed" key={JSON.stringify(selection)}>
      <header>
        <h2>{title}</h2>
        <p class="hint">{facts}</p>
        <div class="actions">
          {"step" in choice && (
            <Segmented
              label="Show"
              value={choice.kind}
              options={reaches}
              onChange={(kind) => onChoose({ kind, step: choice.step })}
            />
          )}
          {possible && (
            <Button kind="primary" icon="undo" onClick={() => takeBack(`${action}?`, selection, verb === "Redo")}>
              {`${action}…`}
            </Button>
          )}
        </div>
      </header>
      <Pending error={error} />
      {step && explanations[step.kind] && <p class="secondary">{explanations[step.kind]}</p>}
      {step?.interrupted && (
        <Banner>Belay stopped during this step. This is what it found when it started again.</Banner>
      )}
      {pruned > 0 && (
        <Banner tone="bad">
          {step ? "This step" : counted(pruned, "step")} can no longer be taken back. The copies were deleted, because
          of their age or to stay within the disk budget.
        </Banner>
      )}
      <NotKept paths={notKept} />
      {git && <p class="secondary">Git’s own data changed too, such as commits, branches or staged changes.</p>}
      {files.length > 0 && <p class="tally">{countByChange(files, more)}</p>}
      {data && files.length === 0 && pruned === 0 && (
        <p class="secondary">
          {step
            ? "No file that Belay keeps was changed."
            : "No file is changed by these steps now. They were taken back, or cancel each other out."}
        </p>
      )}
      <Files selection={selection} files={files} verb={possible ? verb : undefined} />
    </section>
  );
}
