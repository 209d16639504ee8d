import { useRef, useState } from "preact/hooks";
import { Button, Form, Input } from "../components/controls";
import { closeDialog } from "../components/Dialog";
import { Icon } from "../components/Icon";
import { Text } from "../components/Text";
import { call } from "../host/connection";
import { useQuery } from "../host/query";
import { isPicture } from "./fileKinds";
import { openPanel } from "./front";

interface Entry {
  /** Its path from the folder that is listed. */
  name: string;
  folder?: boolean;
}

const maxShown = 200;

/** The entries of a folder whose names hold some text, then the files with such names in its subfolders. */
function useMatches(workspaceId: string, folder: string, wanted: string) {
  const path = folder || ".";
  const listed = useQuery("files.browse", { workspaceId, path }, []);
  const found = useQuery("files.find", { workspaceId, path, name: wanted }, []);
  // While the engine searches, what it found for the last letters stays, so the list does not flicker.
  const latest = useRef({ path, paths: [] as string[] });
  if (found.data || latest.current.path !== path) latest.current = { path, paths: found.data?.paths ?? [] };

  const nameOf = (entry: Entry) => entry.name.slice(entry.name.lastIndexOf("/") + 1).toLowerCase();
  function rank(name: string) {
    const hidden = name.startsWith(".") ? 1 : 0;
    if (name === wanted) return hidden;
    if (name.startsWith(wanted)) return 2 + hidden;
    return 4 + hidden;
  }
  const deeper = wanted ? latest.current.paths.filter((name) => name.includes("/")).map((name) => ({ name })) : [];
  const matches: Entry[] = [...(listed.data?.entries ?? []), ...deeper]
    .filter((entry) => nameOf(entry).includes(wanted))
    .sort((a, b) => rank(nameOf(a)) - rank(nameOf(b)));
  return {
    entries: matches.slice(0, maxShown),
    more: matches.length > maxShown || (wanted !== "" && found.data?.more === true),
    searched: listed.data !== undefined && (found.data ?? found.error) !== undefined,
    error: listed.error,
  };
}

/** One path field over a list: what follows the last slash is looked for below the folder before it. */
export function FilePicker({ workspaceId }: { workspaceId: string }) {
  const [typed, setTyped] = useState("");
  const [at, setAt] = useState(0);
  const clicked = useRef<Entry | undefined>(undefined);
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  const { entries, more, searched, error } = useMatches(workspaceId, folder, typed.slice(folder.length).toLowerCase());

  function type(path: string) {
    setTyped(path);
    setAt(0);
  }
  async function choose() {
    const entry = clicked.current ?? entries[at];
    clicked.current = undefined;
    if (entry?.folder) return type(`${folder}${entry.name}/`);
    const path = entry ? folder + entry.name : typed;
    await openPanel(call("editor.open", { workspaceId, path, preview: isPicture(path) }));
    closeDialog();
  }
  function onArrowKey(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || entries.length === 0) return;
    event.preventDefault();
    setAt((at + step + entries.length) % entries.length);
  }
  return (
    <Form label="Open a file" onSubmit={choose}>
      <search class="stack" onKeyDown={onArrowKey}>
        <Input label="Path" value={typed} onInput={type} placeholder="Type a name, or choose below" />
        <div class="box picker" role="listbox" aria-label="Files">
          {entries.map((entry, index) => (
            <button
              key={entry.name}
              type="button"
              role="option"
              class="sidebar-item"
              tabIndex={-1}
              aria-selected={index === at}
              ref={index === at ? (element) => element?.scrollIntoView({ block: "nearest" }) : undefined}
              onMouseDown={(event) => event.preventDefault()}
              onClick={({ currentTarget }) => {
                clicked.current = entry;
                currentTarget.form?.requestSubmit();
              }}
            >
              <Icon name={entry.folder ? "folder" : "editor"} />
              <span class="clip">
                <Text>{entry.name}</Text>
              </span>
            </button>
          ))}
          {(error || searched) && entries.length === 0 && (
            <p class="hint">
              <Text>{error ?? "No file has that name. Folders that Git ignores are not searched."}</Text>
            </p>
          )}
          {more && <p class="hint">Type more of the name to see the rest.</p>}
        </div>
      </search>
      <div class="actions">
        <Button
          icon="back"
          disabled={!folder}
          label="Enclosing folder"
          onClick={() => type(folder.replace(/[^/]*\/$/, ""))}
        />
        <span class="grow" />
        <Button onClick={closeDialog}>Cancel</Button>
        <Button kind="primary">Open</Button>
      </div>
    </Form>
  );
}
