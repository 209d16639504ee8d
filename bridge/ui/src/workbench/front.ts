// Which panel is in front, and which has the keyboard. An agent can bring a panel to the front only while the
// owner's keyboard is in none, and a panel takes the keyboard only when the owner has asked for it.
import { useLayoutEffect, useRef } from "preact/hooks";
import { Cell, useCell } from "../host/cell";
import { call } from "../host/connection";
import { route, show } from "../host/route";
import { inBar } from "../host/transport";
import type { Layout, Panel, Project, Space } from "../host/types";

interface Place {
  workspaceId?: string;
  panelId?: string;
}

export interface Front {
  project: Project;
  space: Space;
  panel?: Panel;
}

/** What the owner has asked to see, until the layout has it. */
const chosen = new Cell<Place | undefined>(undefined);

/** The panel that the owner has asked for, until it has taken the keyboard. */
const wanted = new Cell<string | undefined>(undefined);

// How many of the owner's calls are running that change the front.
let opening = 0;

export function choose(place: Place) {
  chosen.set(place);
}

export function requestKeyboardFocus(panelId: string | undefined) {
  wanted.set(panelId);
}

/** Shows the panel or workspace that one of the owner's calls returns. A panel gets the keyboard. */
export async function openPanel(opened: Promise<Place>, { keyboard = true } = {}) {
  opening++;
  try {
    const place = await opened;
    choose(place);
    requestKeyboardFocus(keyboard ? place.panelId : undefined);
    const { view, section } = route.value;
    // In the Mac app the workbench is another window, which learns the owner's choice from its address.
    if (view !== "workbench" || section)
      await show("workbench", inBar && view !== "workbench" ? place.panelId : undefined);
  } finally {
    opening--;
  }
}

export function focusPanel({ id: panelId }: Panel, options?: { keyboard: boolean }) {
  return openPanel(
    call("panel.focus", { panelId }).then(() => ({ panelId })),
    options,
  );
}

export function selectWorkspace(workspaceId: string) {
  return openPanel(call("workspace.select", { workspaceId }).then(() => ({ workspaceId })));
}

/** Calls focus once the owner has asked for this panel and it is ready. No panel takes the keyboard otherwise. */
export function useKeyboard(panel: Panel, ready: boolean, focus: () => void) {
  const asked = useCell(wanted) === panel.id;
  useLayoutEffect(() => {
    if (!asked || !ready) return;
    // A dialog that is closing hands the keyboard back to where it was, which must come first.
    const timer = setTimeout(() => {
      requestKeyboardFocus(undefined);
      focus();
    });
    return () => clearTimeout(timer);
  }, [asked, ready]);
}

/** Whether the owner's next key would go somewhere: to a field, a dialog, or a control that they have tabbed to. */
export function keyboardInUse(within = "body"): boolean {
  const focused = document.activeElement;
  if (document.querySelector("dialog[open]")) return true;
  if (!focused || focused === document.body || !focused.closest(within)) return false;
  return !focused.matches("button") || focused.matches(":focus-visible");
}

function locate(layout: Layout, { workspaceId, panelId }: Place): Front | undefined {
  for (const project of layout.projects) {
    for (const space of project.workspaces) {
      const panel = space.panels.find(({ id }) => id === (panelId ?? space.focus));
      if (panelId ? panel : space.id === workspaceId) return { project, space, panel };
    }
  }
  return undefined;
}

const placeOf = (front?: Front): Place => ({ workspaceId: front?.space.id, panelId: front?.panel?.id });

const same = (one: Place, other: Place) => one.workspaceId === other.workspaceId && one.panelId === other.panelId;

/** The front, and the panels that an agent has opened behind it and the owner has not looked at. */
export function useFront(layout: Layout): { front?: Front; behind: ReadonlySet<string> } {
  const memory = useRef({ shown: {} as Place, engines: {} as Place, behind: new Set<string>() }).current;
  const asked = useCell(chosen);
  const engines = locate(layout, { workspaceId: layout.selected || layout.projects[0]?.workspaces[0]?.id });
  const moved = !same(placeOf(engines), memory.engines);
  const owners = asked && locate(layout, asked);
  const before = locate(layout, memory.shown);
  const kept = moved && !owners && before?.panel !== undefined && keyboardInUse(".panel, [role=tablist]");
  const front = owners ?? (moved && !kept ? engines : (before ?? engines));

  if (kept && engines?.panel) memory.behind.add(engines.panel.id);
  if (front?.panel) memory.behind.delete(front.panel.id);
  [memory.shown, memory.engines] = [placeOf(front), placeOf(engines)];
  useLayoutEffect(() => {
    if (owners) chosen.set(undefined);
    else if (moved && !kept && opening === 0 && wanted.value !== front?.panel?.id && !asked)
      requestKeyboardFocus(undefined);
    // The engine is told what is really in front. Only one page has the focus, so two never disagree.
    if (kept && front?.panel && front.panel !== engines?.panel && opening === 0 && document.hasFocus()) {
      call("panel.focus", { panelId: front.panel.id }).catch(() => {}); // the page is right even if this fails
    }
  });
  return { front, behind: memory.behind };
}
