import { useLayoutEffect, useState } from "preact/hooks";
import { Button } from "./components/controls";
import { Dialog } from "./components/Dialog";
import { counted } from "./components/Text";
import { offer, Toasts } from "./components/Toasts";
import { Reconnecting, Refused } from "./Disconnected";
import { useCell } from "./host/cell";
import { shown, status } from "./host/connection";
import { useEngineState } from "./host/query";
import { route, show } from "./host/route";
import { inBar } from "./host/transport";
import { useKeys } from "./keys";
import { Announcer } from "./popover/Announcer";
import { endedInView } from "./popover/deck";
import { needsFirstRunAnswer, Popover, PopoverWindow } from "./popover/Popover";
import { Settings } from "./settings/Settings";
import { useTheme } from "./theme";
import { keyboardInUse } from "./workbench/front";
import { Workbench } from "./workbench/Workbench";

export function App() {
  const connection = useCell(status);
  useTheme();
  useKeys({ settings: () => show("settings") });
  useLayoutEffect(() => shown.watch(showRequestedView), []);
  return (
    <>
      {connection.phase === "refused" && <Refused why={connection.why} />}
      {(connection.phase === "open" || connection.phase === "lost") && <Views />}
      {connection.phase === "lost" && <Reconnecting />}
      <Dialog />
      <Toasts />
    </>
  );
}

/** An agent wants the owner to see a view. The page turns to it only if that takes the keyboard from nothing. */
function showRequestedView({ view, section }: { view?: string; section?: string }) {
  if (view !== "settings" && view !== "workbench") return;
  const turn = () => show(view, section);
  if (keyboardInUse()) offer(`An agent wants to show you the ${view}.`, { title: "Show", act: turn });
  else void turn();
}

function Views() {
  const { view, section } = useCell(route);
  return (
    <>
      {!inBar && <Announcer />}
      {view === "popover" ? (
        <PopoverWindow />
      ) : (
        <div class="shell">
          {view === "settings" && <Settings section={section} />}
          {/* In a browser it stays behind the settings, and keeps its terminals and editors. */}
          {(view === "workbench" || !inBar) && (
            <Workbench hidden={view !== "workbench"} section={view === "workbench" ? section : undefined} />
          )}
          {!inBar && <SidePanel />}
        </div>
      )}
    </>
  );
}

/** The popover's content beside the page. In a narrow window it is a drawer, which a new request opens. */
function SidePanel() {
  const state = useEngineState();
  const requests = state?.requests ?? [];
  const [open, setOpen] = useState(false);
  const demand = requests.at(-1)?.id ?? (state && needsFirstRunAnswer(state) ? "first run" : undefined);
  const ended = useCell(endedInView);
  // A card that has ended keeps the drawer open. Its cell is read here because the card sets it in this same drawing.
  useLayoutEffect(() => setOpen((was) => demand !== undefined || (was && endedInView.value)), [demand, ended]);
  function handleLabel() {
    if (open) return "Hide";
    if (requests.length > 0) return counted(requests.length, "request");
    return state?.yolo ? "YOLO is on" : "Agents";
  }
  return (
    <aside class={open ? "rail open" : "rail"} aria-label="Requests and sessions">
      <div class="rail-handle">
        <Button icon={open ? "forward" : "belay"} onClick={() => setOpen(!open)}>
          {handleLabel()}
        </Button>
      </div>
      <Popover />
    </aside>
  );
}
