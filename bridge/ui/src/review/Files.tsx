// The files that a selection changed, each with its diff.
import { useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Diff, DiffSize } from "../components/Diff";
import { Icon } from "../components/Icon";
import { Badge, type Tone } from "../components/layout";
import { SteadyRows } from "../components/SteadyRows";
import { counted, escapeInvisible, Text } from "../components/Text";
import { useQuery } from "../host/query";
import { takeBack } from "./takeBack";
import type { ChangedFile, Selection } from "./types";

// Each open file costs the engine a diff whenever the project changes, so a long list starts folded.
const openAtFirst = 8;
const shownAtOnce = 200;

const changes: Record<string, [string, Tone]> = {
  added: ["New", "good"],
  modified: ["Changed", "accent"],
  deleted: ["Deleted", "bad"],
};

interface FilesProps {
  selection: Selection;
  files: ChangedFile[];
  /** The word on each file's button, or nothing if the files cannot be taken back. */
  verb?: "Take back" | "Redo";
}

export function Files({ selection, files, verb }: FilesProps) {
  const [limit, setLimit] = useState(shownAtOnce);
  const open = new Set(files.slice(0, openAtFirst).map(({ path }) => path));
  return (
    <div class="changed-files">
      <SteadyRows rows={files.slice(0, limit)} keyOf={({ path }) => path}>
        {(file) => <File selection={selection} file={file} verb={verb} openAtFirst={open.has(file.path)} />}
      </SteadyRows>
      {files.length > limit && (
        <Button kind="link" onClick={() => setLimit(limit + shownAtOnce)}>
          Show more ({counted(files.length - limit, "file")} left)
        </Button>
      )}
    </div>
  );
}

function File({
  selection,
  file,
  verb,
  openAtFirst,
}: Omit<FilesProps, "files"> & { file: ChangedFile; openAtFirst: boolean }) {
  const { path, change } = file;
  const [open, setOpen] = useState(openAtFirst);
  const [word, tone] = changes[change] ?? [change, "accent"];
  const nameAt = path.lastIndexOf("/") + 1;
  const undo = () => takeBack(`${verb} the change to ${path}?`, { ...selection, paths: [path] }, verb === "Redo");
  return (
    <article class="changed-file" aria-label={escapeInvisible(path)}>
      <header>
        <button
          type="button"
          class="fold-title grow"
          aria-label={escapeInvisible(path)}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Icon name="forward" />
          <Badge tone={tone}>{word}</Badge>
          <span class="grow">
            <Text>{path.slice(0, nameAt)}</Text>
            <strong>
              <Text>{path.slice(nameAt)}</Text>
            </strong>
          </span>
        </button>
        {open && <Size selection={selection} path={path} />}
        {verb && <Button kind="plain" icon="undo" label={`${verb} ${escapeInvisible(path)}`} onClick={undo} />}
      </header>
      {open && <Patch selection={selection} path={path} />}
    </article>
  );
}

interface PatchProps {
  selection: Selection;
  path: string;
}

const usePatch = ({ selection, path }: PatchProps) => useQuery("changes.diff", { ...selection, path }, ["changes"]);

const hasLines = (patch: string) => /^@@ /m.test(patch);

/** What lines cannot show, as for a picture or a file's mode, the engine says in lines that start with a backslash. */
const remarksIn = (patch: string) => [...patch.matchAll(/^\\ (.*)$/gm)].map(([, remark]) => `${remark}.`).join(" ");

function Size(props: PatchProps) {
  const patch = usePatch(props).data?.patch ?? "";
  return hasLines(patch) ? <DiffSize patch={patch} /> : null;
}

function Patch(props: PatchProps) {
  const { data, error } = usePatch(props);
  if (data && !error && hasLines(data.patch)) return <Diff patch={data.patch} oneFile />;
  return (
    <p class={error ? "problem" : "hint"}>
      <Text>{error ?? (data ? remarksIn(data.patch) || "It has no lines to show." : "Loading…")}</Text>
    </p>
  );
}
