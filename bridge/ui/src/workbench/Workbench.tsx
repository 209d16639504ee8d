import "../styles/workbench.css";
import { panels } from "belay:slots";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../components/controls";
import { Empty } from "../components/layout";
import { Slot } from "../components/Slot";
import { escapeInvisible } from "../components/Text";
import { call } from "../host/connection";
import { useLayout } from "../host/query";
import type { Layout, Panel } from "../host/types";
import { useKeys } from "../keys";
import { reviewIn } from "../review/address";
import { Review } from "../review/Review";
import { choose, type Front, focusPanel, openPanel, useFront } from "./front";
import { openFile, openProject } from "./opening";
import { Projects } from "./Projects";
import type { PanelProps } from "./panel";
import { closePanel, Tabs } from "./Tabs";

interface WorkbenchProps {
  hidden: boolean;
  /** From the address: the review, or the panel that the owner chose in another window. */
  section?: string;
}

export function Workbench(props: WorkbenchProps) {
  const layout = useLayout();
  return layout ? <OpenProjects layout={layout} {...props} /> : <div class="view" hidden={props.hidden} />;
}

function OpenProjects({ layout, hidden, section }: WorkbenchProps & { layout: Layout }) {
  const { front, behind } = useFront(layout);
  const review = reviewIn(section);
  const covered = hidden || review !== undefined;
  useLayoutEffect(() => {
    if (section && !reviewIn(section)) choose({ panelId: section });
  }, [section]);
  return (
    <div class="view" hidden={hidden}>
      <Projects projects={layout.projects} selected={front?.space.id} reviewing={review !== undefined} />
      <main class="bench">
        {review && <Review key={section} folder={front?.project.path} sessionId={review.sessionId} />}
        {!review && (front ? <Workspace front={front} behind={behind} hidden={hidden} /> : <NoProject />)}
        <Frames layout={layout} front={covered ? undefined : front?.panel} />
      </main>
    </div>
  );
}

function NoProject() {
  const open = (
    <Button kind="primary" onClick={openProject}>
      Open a project…
    </Button>
  );
  return (
    <Empty icon="folder" title="No project is open" action={open}>
      Agents work only in the folders that you open here and grant to them.
    </Empty>
  );
}

function Workspace({ front, behind, hidden }: { front: Front; behind: ReadonlySet<string>; hidden: boolean }) {
  const { project, space, panel } = front;
  const { id: workspaceId, panels: all } = space;
  const newTerminal = () => openPanel(call("terminal.open", { workspaceId }));
  const step = (by: number) => () => panel && focusPanel(all.at((all.indexOf(panel) + by) % all.length) ?? panel);
  useKeys(
    {
      newTerminal,
      openFile: () => openFile(workspaceId),
      closePanel: () => panel && closePanel(panel),
      nextPanel: step(1),
      previousPanel: step(-1),
    },
    !hidden,
  );
  const additions = [
    { title: "New terminal", act: newTerminal },
    { title: "Open a file…", act: () => openFile(workspaceId) },
    { title: "New chat", act: () => openPanel(call("chat.open", { workspaceId })) },
    { title: "Show changes", act: () => openPanel(call("git.open", { workspaceId })) },
    { title: "Show staged changes", act: () => openPanel(call("git.open", { workspaceId, staged: true })) },
    { title: "Show the last commit", act: () => openPanel(call("git.open", { workspaceId, commit: "HEAD" })) },
  ];
  if (panel) return <Tabs project={project} space={space} front={panel} behind={behind} additions={additions} />;
  const buttons = additions.slice(0, 4).map(({ title, act }) => (
    <Button key={title} onClick={act}>
      {title}
    </Button>
  ));
  return (
    <Empty icon="workbench" title="Nothing is open here" action={buttons}>
      The terminals, files and diffs that agents open appear here, for you to watch or take over.
    </Empty>
  );
}

// These keep their scrollback, selection and undo history behind another panel or workspace.
const keptMounted = ["terminal", "editor"];

/** The panels of all workspaces that are drawn. Their order is fixed, since a moved element loses the keyboard. */
function Frames({ layout, front }: { layout: Layout; front?: Panel }) {
  const spaces = layout.projects.flatMap(({ workspaces }) => workspaces);
  const open = new Map(
    spaces.flatMap(({ id, panels }) => panels.map((panel) => [panel.id, { panel, workspaceId: id }] as const)),
  );
  const drawn = useRef(new Set<string>()).current;
  for (const id of drawn) {
    if (id !== front?.id && !keptMounted.includes(open.get(id)?.panel.kind ?? "")) drawn.delete(id);
  }
  if (front) drawn.add(front.id);
  return [...drawn].map((id) => {
    const placed = open.get(id);
    return placed && <Frame key={id} {...placed} active={id === front?.id} />;
  });
}

// The engine is told this often, in milliseconds, that the owner is still typing in a panel.
const typingInterval = 5000;

function Frame(props: PanelProps) {
  const { panel, active } = props;
  const load = panels.get(panel.kind);
  const told = useRef(-Infinity);
  function typing() {
    if (performance.now() - told.current < typingInterval) return;
    told.current = performance.now();
    call("panel.typing", { panelId: panel.id }).catch(() => {}); // the typing itself reports a lost connection
  }
  return (
    <section
      class="panel"
      role="tabpanel"
      aria-label={escapeInvisible(panel.title)}
      hidden={!active}
      onKeyDownCapture={typing}
    >
      {load ? (
        <Slot key={panel.ref} load={load} props={props} />
      ) : (
        <Empty icon="warning" title={`This build cannot show a ${panel.kind} panel`} />
      )}
    </section>
  );
}
