import "../styles/editor.css";
import { Compartment } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Segmented } from "../components/controls";
import { confirmFirst } from "../components/Dialog";
import { Badge, Banner, Toolbar } from "../components/layout";
import { escapeInvisible, Text } from "../components/Text";
import { SharedBuffer } from "../editor/buffer";
import { baseExtensions, preferred, review } from "../editor/extensions";
import { languageOf } from "../editor/languages";
import { useCell } from "../host/cell";
import { call, messageOf, onChanged } from "../host/connection";
import { usePreferences } from "../host/query";
import { useKeys } from "../keys";
import { dark } from "../theme";
import { FilePath } from "../workbench/FilePath";
import { hasPreview } from "../workbench/fileKinds";
import { openPanel, useKeyboard } from "../workbench/front";
import type { PanelProps } from "../workbench/panel";

const appearance = new Compartment();
const marks = new Compartment();

const modes = [
  ["text", "Text"],
  ["changes", "Changes"],
] as const;

export default function EditorPanel({ panel, workspaceId, active }: PanelProps) {
  const path = panel.ref;
  const element = useRef<HTMLDivElement>(null);
  const [buffer] = useState(() => new SharedBuffer(path));
  const [view, setView] = useState<EditorView | undefined>(undefined);
  const [mode, setMode] = useState<"text" | "changes">("text");
  const { dirty = false, conflict = false, diskText } = useCell(buffer.known) ?? {};
  const problem = useCell(buffer.problem);
  const preferences = usePreferences()?.editor;
  const isDark = useCell(dark);
  const compared = dirty && mode === "changes" ? diskText : undefined;

  useEffect(() => {
    const loaded = Promise.all([buffer.load(), languageOf(path)]).then(([doc, language]) => {
      const extensions = [
        baseExtensions(`Text of ${escapeInvisible(path)}`),
        language,
        buffer.extension,
        appearance.of([]),
        marks.of([]),
      ];
      const created = new EditorView({ doc, extensions, parent: element.current ?? undefined });
      buffer.attach(created);
      setView(created);
      return created;
    });
    const settled = loaded.catch((error) => buffer.problem.set(messageOf(error)));
    return () => void settled.then((created) => created?.destroy());
  }, [buffer, path]);
  useEffect(() => {
    if (!view) return;
    if (active) buffer.sync();
    // With no topics, it runs only when a lost connection is back.
    return onChanged(active ? ["editor"] : [], buffer.sync);
  }, [buffer, view, active]);
  useLayoutEffect(
    () => view?.dispatch({ effects: appearance.reconfigure(preferred(preferences, isDark)) }),
    [view, preferences, isDark],
  );
  useLayoutEffect(() => {
    // The comparison keeps its first original unless it is taken away in between.
    view?.dispatch({ effects: marks.reconfigure([]) });
    if (compared !== undefined) view?.dispatch({ effects: marks.reconfigure(review(compared)) });
  }, [view, compared]);
  useKeyboard(panel, active && view !== undefined, () => view?.focus());
  useKeys({ save: () => buffer.save() }, active);

  const revert = () =>
    confirmFirst(
      {
        title: `Discard the unsaved changes to ${panel.title}?`,
        text: "The text goes back to what is on disk.",
        verb: "Discard",
      },
      () => buffer.revert(),
    );
  const overwrite = () =>
    confirmFirst(
      {
        title: `Replace ${panel.title} on disk?`,
        text: "The changes made on disk are replaced by this text.",
        verb: "Replace",
      },
      () => buffer.save(true),
    );
  return (
    <>
      <Toolbar>
        <FilePath path={path} workspaceId={workspaceId} />
        {dirty && <Badge tone="caution">Unsaved</Badge>}
        {dirty && diskText !== undefined && <Segmented label="Show" value={mode} options={modes} onChange={setMode} />}
        {hasPreview(path) && (
          <Button onClick={() => openPanel(call("editor.open", { workspaceId, path, preview: true }))}>Preview</Button>
        )}
        <Button disabled={!dirty} onClick={revert}>
          Revert…
        </Button>
        <Button disabled={!dirty || conflict} onClick={() => buffer.save()}>
          Save
        </Button>
      </Toolbar>
      {conflict && (
        <Banner
          action={
            <>
              <Button onClick={revert}>Use the disk’s…</Button>
              <Button onClick={overwrite}>Keep this text…</Button>
            </>
          }
        >
          The file has changed on disk since this text was opened.
        </Banner>
      )}
      {problem && (
        <Banner tone="bad">
          <Text>{problem}</Text>
        </Banner>
      )}
      <div class="editor" ref={element} />
    </>
  );
}
