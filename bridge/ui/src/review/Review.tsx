// The review: for one project, a timeline of what was changed, the diffs, and ways to take it back.
import "../styles/review.css";
import { useRef, useState } from "preact/hooks";
import { Button, Select } from "../components/controls";
import { Empty, Pending } from "../components/layout";
import { useTilde } from "../components/Place";
import { escapeInvisible, Text } from "../components/Text";
import { useQuery } from "../host/query";
import { show } from "../host/route";
import { Detail } from "./Detail";
import { CheckpointState, useProjects } from "./Progress";
import { Timeline } from "./Timeline";
import type { Choice, Project } from "./types";
import { byAgent } from "./words";

interface ReviewProps {
  /** The folder of the workspace in front. */
  folder?: string;
  /** The session to start with. */
  sessionId?: string;
}

export function Review({ folder, sessionId }: ReviewProps) {
  const { data, error } = useProjects();
  const [chosen, choose] = useState<string | undefined>(undefined);
  const first = useRef<string | undefined>(undefined);
  const tilde = useTilde();
  if (!data) return <Pending error={error} />;
  const { projects } = data;
  const ofSession = projects.find(({ sessions }) => sessions.some(({ id, steps }) => id === sessionId && steps > 0));
  // The project stays the same when an agent brings another workspace to the front.
  first.current ??= (ofSession ?? projects.find(({ path }) => path === folder) ?? projects[0])?.path;
  const project = projects.find(({ path }) => path === (chosen ?? first.current));
  const nameOf = ({ name, path }: Project) =>
    escapeInvisible(projects.filter((other) => other.name === name).length > 1 ? tilde(path) : name);
  return (
    <div class="review">
      <header class="review-head">
        <h1>Review changes</h1>
        {project && projects.length > 1 && (
          <Select
            label="Project"
            value={project.path}
            options={projects.map((each) => [each.path, nameOf(each)])}
            onChange={choose}
          />
        )}
        <span class="grow clip hint">{project && <Text>{tilde(project.path)}</Text>}</span>
        <Button kind="plain" icon="settings" label="How much is kept" onClick={() => show("settings", "checkpoints")} />
      </header>
      {project && <CheckpointState project={project} />}
      {project ? <History key={project.path} project={project} sessionId={sessionId} /> : <NothingYet />}
    </div>
  );
}

function NothingYet() {
  return (
    <Empty icon="checkpoints" title="Nothing has been changed yet">
      Each edit and command of an agent appears here with what it changed. You can take back one file, one step or a
      whole session, also after the session has ended.
    </Empty>
  );
}

const stepsAtOnce = 100;
const maxSteps = 1000; // that the engine gives at once; past it the timeline turns a page

function History({ project, sessionId }: { project: Project; sessionId?: string }) {
  const [page, setPage] = useState<{ limit: number; before?: number }>({ limit: stepsAtOnce });
  const { data, error } = useQuery("changes.timeline", { project: project.path, ...page }, ["changes"]);
  // While older steps load, those that are there stay.
  const latest = useRef(data);
  latest.current = data ?? latest.current;
  const { steps = [], next } = latest.current ?? {};
  const [chosen, choose] = useState<Choice | undefined>(undefined);
  const opening = useRef<Choice | undefined>(undefined);
  const oldest = steps.at(-1);
  if (!latest.current) return <Pending error={error} />;
  if (!oldest) return <NothingYet />;

  // It opens on one session, and stays there when another makes a step.
  const asked = project.sessions.find(({ id }) => id === sessionId)?.id;
  const start = asked ?? steps.find(byAgent)?.sessionId;
  opening.current ??= start ? { kind: "session", sessionId: start } : { kind: "all" };
  let choice = chosen ?? opening.current;
  if ("step" in choice) {
    const { operationId } = choice.step;
    choice = { ...choice, step: steps.find((step) => step.operationId === operationId) ?? choice.step };
  }
  const older = () =>
    setPage(
      page.limit < maxSteps ? { ...page, limit: page.limit + stepsAtOnce } : { limit: stepsAtOnce, before: next },
    );
  return (
    <div class="review-panes">
      <Timeline
        steps={steps}
        sessions={project.sessions}
        choice={choice}
        onChoose={choose}
        onOlder={next ? older : undefined}
        onNewest={page.before ? () => setPage({ limit: stepsAtOnce }) : undefined}
      />
      <Detail choice={choice} project={project} oldest={oldest} onChoose={choose} />
    </div>
  );
}
