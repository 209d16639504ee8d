import { useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Group, Row } from "../components/layout";
import { attempt } from "../components/Toasts";
import { call } from "../host/connection";
import { usePreferences } from "../host/query";
import { inBar } from "../host/transport";
import type { KeyAction } from "../keys";
import { bindingOf, spellBinding } from "../keys";
import { prefer } from "../settings/preferences";

const actions: [KeyAction, string][] = [
  ["save", "Save the file"],
  ["openFile", "Open a file"],
  ["newTerminal", "New terminal"],
  ["closePanel", "Close the panel"],
  ["nextPanel", "Next panel"],
  ["previousPanel", "Previous panel"],
  ["settings", "Settings"],
];

export default function Keys() {
  const keys = usePreferences()?.keys;
  if (!keys) return null;
  const bind = (action: KeyAction, binding: string) => {
    const taken = actions.find(([other]) => other !== action && spellBinding(keys[other]) === spellBinding(binding));
    if (taken) throw new Error(`${spellBinding(binding)} is the binding of “${taken[1]}”. Change that one first.`);
    return prefer({ keys: { [action]: binding } });
  };
  const reset = (
    <Button kind="link" onClick={() => call("settings.resetKeys")}>
      Reset to defaults
    </Button>
  );
  const note = `Choose a binding, then press the new keys.${inBar ? "" : " Where a browser keeps a binding for its tabs, use Alt instead."}`;
  return (
    <Group title="Shortcuts" note={note} action={reset}>
      {actions.map(([action, title]) => (
        <Row key={action} title={title}>
          <Recorder title={title} binding={keys[action]} onChange={(binding) => bind(action, binding)} />
        </Row>
      ))}
    </Group>
  );
}

function Recorder({
  title,
  binding,
  onChange,
}: {
  title: string;
  binding: string;
  onChange: (binding: string) => unknown;
}) {
  const [recording, setRecording] = useState(false);
  function pressed(event: KeyboardEvent) {
    const chord = event.metaKey || event.ctrlKey || event.altKey || /^F\d+$/.test(event.key);
    if (event.key === "Escape") setRecording(false);
    if (!recording || !chord || ["Meta", "Control", "Alt", "Shift"].includes(event.key)) return;
    event.preventDefault();
    setRecording(false);
    void attempt(() => onChange(bindingOf(event)));
  }
  return (
    <button
      type="button"
      class={recording ? "button binding recording" : "button binding"}
      aria-label={`${title}: ${recording ? "press the new keys" : spellBinding(binding)}`}
      onClick={({ currentTarget }) => {
        currentTarget.focus(); // WebKit does not focus a button that is clicked
        setRecording(!recording);
      }}
      onBlur={() => setRecording(false)}
      onKeyDown={pressed}
    >
      {recording ? "Press keys…" : spellBinding(binding)}
    </button>
  );
}
