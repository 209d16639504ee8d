import { askLine } from "../components/Dialog";
import { Icon } from "../components/Icon";
import { Menu, type MenuItem } from "../components/Menu";
import { escapeInvisible, Text } from "../components/Text";
import { attempt } from "../components/Toasts";
import { call } from "../host/connection";
import { useEngineState } from "../host/query";
import { show } from "../host/route";
import type { Project, Space } from "../host/types";
import { showReview } from "../review/address";
import { close } from "./closing";
import { openPanel, selectWorkspace } from "./front";
import { openProject } from "./opening";

interface ProjectsProps {
  projects: Project[];
  selected?: string;
  /** The review is shown in place of the selected workspace. */
  reviewing: boolean;
}

export function Projects({ projects, selected, reviewing }: ProjectsProps) {
  const sessions = useEngineState()?.sessions ?? [];
  return (
    <nav class="sidebar" aria-label="Projects">
      <div class="scroll">
        <button type="button" class="sidebar-item" aria-current={reviewing} onClick={() => attempt(showReview)}>
          <Icon name="checkpoints" />
          Review changes
        </button>
        {projects.map((project) => (
          <section key={project.id} class="project" aria-label={escapeInvisible(project.name)}>
            <header>
              <h2 class="grow clip" title={escapeInvisible(project.path)}>
                <Text>{project.name}</Text>
              </h2>
              <Menu
                label={`Actions for ${escapeInvisible(project.name)}`}
                items={actions(
                  project,
                  project.workspaces.find(({ id }) => id === selected),
                )}
              />
            </header>
            {project.workspaces.map(({ id, name }) => (
              <button
                key={id}
                type="button"
                class="sidebar-item"
                aria-current={id === selected && !reviewing}
                onClick={() => attempt(() => selectWorkspace(id))}
              >
                <Icon name="folder" />
                <span class="grow clip">
                  <Text>{name}</Text>
                </span>
                {sessions.some((session) => session.workspaceIds?.includes(id)) && (
                  <span class="dot good" title="An agent has access" />
                )}
              </button>
            ))}
          </section>
        ))}
      </div>
      <footer>
        <button type="button" class="sidebar-item" onClick={() => attempt(openProject)}>
          <Icon name="plus" />
          Open a project…
        </button>
        <button type="button" class="sidebar-item" onClick={() => attempt(() => show("settings"))}>
          <Icon name="settings" />
          Settings
        </button>
      </footer>
    </nav>
  );
}

function actions(project: Project, selected?: Space): MenuItem[] {
  const space = selected ?? project.workspaces[0];
  if (!space) return [];
  const workspaceId = space.id;
  return [
    {
      title: "New workspace…",
      act: () =>
        askLine({ title: "New workspace", label: "Name", verb: "Create", placeholder: "Name" }, (name) =>
          openPanel(call("workspace.create", { workspaceId, name })),
        ),
    },
    {
      title: `Rename “${escapeInvisible(space.name)}”…`,
      act: () =>
        askLine({ title: "Rename workspace", label: "Name", verb: "Rename", value: space.name }, (name) =>
          call("workspace.rename", { workspaceId, name }),
        ),
    },
    ...(project.workspaces.length > 1
      ? [
          {
            title: `Close “${escapeInvisible(space.name)}”`,
            act: () => close("workspace.close", space.name, { workspaceId }, space.panels),
          },
        ]
      : []),
    {
      title: "Close project",
      act: () =>
        close(
          "project.close",
          project.name,
          { workspaceId },
          project.workspaces.flatMap(({ panels }) => panels),
        ),
    },
  ];
}
