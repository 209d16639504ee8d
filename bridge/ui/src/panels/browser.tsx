import type { Params } from "../host/methods";
import "../styles/browser.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Gesture, type PageDialog, usePageFrames } from "../browser/frames";
import { Screen } from "../browser/Screen";
import { Control } from "../components/Control";
import { Button, Input } from "../components/controls";
import { Banner, Pending, Toolbar } from "../components/layout";
import { Text } from "../components/Text";
import { attempt } from "../components/Toasts";
import { call, sentence } from "../host/connection";
import { openPanel } from "../workbench/front";
import type { PanelProps } from "../workbench/panel";

export default function BrowserPanel({ panel, active }: PanelProps) {
  const pageId = panel.ref;
  const { frame, error } = usePageFrames(pageId, active);
  const queue = useRef<Gesture[]>([]);
  const go = (to: Omit<Params<"browser.go">, "pageId">) => call("browser.go", { pageId, ...to });

  const owned = panel.holder === "owner";
  const newTab = owned && frame?.newTab;
  useEffect(() => {
    if (newTab) void attempt(() => openPanel(call("browser.openTab", { pageId })));
  }, [newTab, pageId]);

  // Calls run side by side in the engine, so gestures wait here to stay in order.
  async function send(gesture: Gesture) {
    const waiting = queue.current;
    const last = waiting.at(-1);
    if (waiting.length > 1 && last?.wheel && gesture.wheel) last.wheel.pixels += gesture.wheel.pixels;
    else if (waiting.length > 1 && last?.click?.clicks === 0 && gesture.click?.clicks === 0) last.click = gesture.click;
    else if (waiting.push(gesture) === 1) {
      for (; waiting.length > 0; waiting.shift()) await attempt(() => call("browser.input", { pageId, ...waiting[0] }));
    }
  }

  return (
    <>
      <Toolbar>
        <Button kind="plain" icon="back" label="Back" onClick={() => go({ move: "back" })} />
        <Button kind="plain" icon="forward" label="Forward" onClick={() => go({ move: "forward" })} />
        <Button kind="plain" icon="reload" label="Reload" onClick={() => go({ move: "reload" })} />
        <Address url={frame?.url ?? ""} go={(url) => go({ url })} />
        <Control panel={panel} />
      </Toolbar>
      {frame?.problem && (
        <Banner>
          <Text>{sentence(frame.problem)}</Text>
        </Banner>
      )}
      {frame?.dialog && <Question key={frame.cursor} dialog={frame.dialog} owned={owned} send={send} />}
      {!frame && <Pending error={error} />}
      {frame?.png && (
        <div class="page-stage">
          <Screen frame={frame} owned={owned} send={send} />
        </div>
      )}
    </>
  );
}

function Address({ url, go }: { url: string; go(url: string): Promise<unknown> }) {
  const [typed, setTyped] = useState(url);
  useEffect(() => setTyped(url), [url]);
  return (
    <form
      class="page-address"
      onSubmit={(event) => {
        event.preventDefault();
        void attempt(() => go(typed.trim()));
      }}
    >
      <Input label="Address" value={typed} onInput={setTyped} />
    </form>
  );
}

/** Says whose words these are, so that a page cannot pretend to be Belay. */
function Question({ dialog, owned, send }: { dialog: PageDialog; owned: boolean; send(gesture: Gesture): void }) {
  const [text, setText] = useState(dialog.default ?? "");
  const form = useRef<HTMLFormElement>(null);
  // An owner who is typing in the page goes on typing in its prompt. The keyboard is taken from nowhere else.
  useEffect(() => {
    const panel = form.current?.closest("[role=tabpanel]");
    if (!owned || !panel?.querySelector(".page-screen textarea:focus")) return;
    const field = form.current?.querySelector("input");
    field?.focus();
    field?.select();
  }, []);
  const answers = (
    <form
      ref={form}
      class="page-answer"
      onSubmit={(event) => {
        event.preventDefault();
        send({ answer: true, text });
      }}
    >
      {dialog.type === "prompt" && <Input label="Answer" value={text} onInput={setText} />}
      {dialog.type !== "alert" && <Button onClick={() => send({ answer: false })}>Cancel</Button>}
      <Button>OK</Button>
    </form>
  );
  return (
    <Banner tone="accent" action={answers}>
      The page says: <Text>{dialog.text}</Text>
    </Banner>
  );
}
