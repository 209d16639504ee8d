import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, iconFor } from "../components/Icon";
import { Badge } from "../components/layout";
import { Menu, type MenuItem } from "../components/Menu";
import { escapeInvisible, Text } from "../components/Text";
import { attempt } from "../components/Toasts";
import { call } from "../host/connection";
import { useQuery } from "../host/query";
import type { Panel, Project, Space } from "../host/types";
import { close } from "./closing";
import { focusPanel } from "./front";
import { tabSuffix } from "./tabNames";

export const closePanel = (panel: Panel) => close("panel.close", panel.title, { panelId: panel.id }, [panel]);

const move = (panelId: string, workspaceId: string, index: number) =>
  call("panel.move", { panelId, workspaceId, index });

export function Tabs({
  project,
  space,
  front,
  behind,
  additions,
}: {
  project: Project;
  space: Space;
  front: Panel;
  /** The panels that an agent has opened behind the one that the owner is using. */
  behind: ReadonlySet<string>;
  additions: MenuItem[];
}) {
  const panels = space.panels;
  const at = panels.indexOf(front);
  const list = useRef<HTMLDivElement>(null);
  const dragged = useRef("");
  const unsaved = useQuery("panel.unsaved", {}, ["editor", "layout"]).data?.panelIds ?? [];
  const [overflowing, setOverflowing] = useState(false);
  useLayoutEffect(() => {
    const strip = list.current;
    if (!strip) return;
    // Tabs change their widths as others come and go, so the one in front is brought back into view each time.
    const reveal = () => {
      strip.querySelector(".front")?.scrollIntoView({ block: "nearest", inline: "nearest" });
      setOverflowing(strip.scrollWidth > strip.clientWidth);
    };
    reveal();
    const observer = new ResizeObserver(() => requestAnimationFrame(reveal));
    for (const part of [strip, ...strip.children]) observer.observe(part);
    return () => observer.disconnect();
  }, [front.id, at, panels.length]);
  useLayoutEffect(() => {
    if (list.current?.querySelector(":focus-visible")) list.current.querySelector<HTMLElement>(".front > *")?.focus();
  }, [front.id]);
  const nameOf = (panel: Panel) => escapeInvisible([panel.title, tabSuffix(panel, panels)].filter(Boolean).join(" · "));

  function onArrowKey(event: KeyboardEvent) {
    const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    const panel = to === undefined ? undefined : panels.at(to % panels.length);
    if (panel) void attempt(() => focusPanel(panel, { keyboard: false }));
  }
  const arrangements = [
    ...(at > 0 ? [{ title: "Move left", act: () => move(front.id, space.id, at - 1) }] : []),
    ...(at < panels.length - 1 ? [{ title: "Move right", act: () => move(front.id, space.id, at + 1) }] : []),
    ...project.workspaces
      .filter(({ id }) => id !== space.id)
      .map((other) => ({
        title: `Move to ${escapeInvisible(other.name)}`,
        act: () => move(front.id, other.id, other.panels.length),
      })),
    { title: "Close panel", act: () => closePanel(front) },
  ];
  return (
    <div class="tabs">
      <div ref={list} role="tablist" aria-label="Panels" onKeyDown={onArrowKey}>
        {panels.map((panel, index) => (
          <div key={panel.id} class={panel === front ? "tab front" : "tab"}>
            <button
              type="button"
              role="tab"
              aria-selected={panel === front}
              tabIndex={panel === front ? 0 : -1}
              title={nameOf(panel)}
              draggable
              onClick={() => attempt(() => focusPanel(panel))}
              onDragStart={(event) => {
                dragged.current = panel.id;
                event.dataTransfer?.setData("application/x-belay-panel", panel.id);
              }}
              onDragEnd={() => {
                dragged.current = "";
              }}
              onDragOver={(event) => dragged.current && event.preventDefault()}
              onDrop={() => attempt(() => move(dragged.current, space.id, index))}
            >
              <Icon name={iconFor(panel.kind)} />
              <span class="clip">
                <Text>{panel.title}</Text>
              </span>
              {tabSuffix(panel, panels) && (
                <span class="clip tab-place">
                  <Text>{tabSuffix(panel, panels)}</Text>
                </span>
              )}
              {unsaved.includes(panel.id) && (
                <span class="dot caution" role="img" aria-label="Unsaved" title="Unsaved" />
              )}
              {behind.has(panel.id) && <Badge tone="accent">New</Badge>}
            </button>
            <button
              type="button"
              class="tab-close"
              tabIndex={-1}
              aria-label={`Close ${nameOf(panel)}`}
              onClick={() => attempt(() => closePanel(panel))}
            >
              <Icon name="close" />
            </button>
          </div>
        ))}
      </div>
      {overflowing && (
        <Menu
          label="All panels"
          icon="down"
          items={panels.map((panel) => ({ title: nameOf(panel), act: () => focusPanel(panel) }))}
        />
      )}
      <Menu label="New panel" icon="plus" items={additions} />
      <span class="grow" />
      <Menu label="Arrange this panel" items={arrangements} />
    </div>
  );
}
