// The saved conversations, and what the owner can do with one.

import { useState } from "preact/hooks";
import { Button, Input } from "../components/controls";
import { askLine, closeDialog, confirmFirst, openDialog } from "../components/Dialog";
import { Row } from "../components/layout";
import { Menu, type MenuItem } from "../components/Menu";
import { escapeInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import { tell } from "../components/Toasts";
import { call } from "../host/connection";
import { useQuery } from "../host/query";
import type { ChatHeading as Heading } from "../host/types";
import { openPanel } from "../workbench/front";
import { isoTime } from "./words";

export function actionsOn({ id: conversationId, title }: Heading): MenuItem[] {
  const save = (format: "markdown" | "json") => async () => {
    const { path } = await call("chat.export", { conversationId, format });
    tell(`Saved as ${path}`);
  };
  const rename = () =>
    askLine({ title: "Rename the conversation", label: "Title", verb: "Rename", value: title }, (title) =>
      call("chat.rename", { conversationId, title }),
    );
  const remove = () =>
    confirmFirst(
      { title: `Delete ${title}?`, text: "Its messages and draft are deleted permanently.", verb: "Delete" },
      () => call("chat.delete", { conversationId }),
    );
  return [
    { title: "Rename…", act: rename },
    { title: "Export as Markdown", act: save("markdown") },
    { title: "Export as JSON", act: save("json") },
    { title: "Delete…", act: remove },
  ];
}

const maxShown = 30;

/** Rows for a box. Without onOpen they have their other actions only. */
export function History({ onOpen, managing }: { onOpen?: (conversationId: string) => unknown; managing?: boolean }) {
  const [wanted, setWanted] = useState("");
  const all = useQuery("chat.list", {}, ["chat"]).data?.conversations;
  if (!all) return null;
  const matches = all.filter(({ title }) => title.toLowerCase().includes(wanted.trim().toLowerCase()));
  return (
    <>
      {(all.length > 8 || wanted) && (
        <search class="row history-search">
          <Input type="search" label="Find by title" placeholder="Find by title" value={wanted} onInput={setWanted} />
        </search>
      )}
      {matches.slice(0, maxShown).map((heading) => (
        <Row
          key={heading.id}
          title={<Text>{heading.title}</Text>}
          hint={
            <>
              <Time at={isoTime(heading.updated)} /> {heading.model && <Text>{`· ${heading.model}`}</Text>}
            </>
          }
        >
          {onOpen && (
            <Button label={`Open ${escapeInvisible(heading.title)}`} onClick={() => onOpen(heading.id)}>
              Open
            </Button>
          )}
          {managing && <Menu label={`More for ${escapeInvisible(heading.title)}`} items={actionsOn(heading)} />}
        </Row>
      ))}
      {matches.length === 0 && <Row title={wanted ? "None has that title" : "None yet"} />}
      {matches.length > maxShown && (
        <Row title={`${matches.length - maxShown} older ones are not shown; search by title`} />
      )}
    </>
  );
}

export function openHistory(workspaceId: string) {
  async function open(conversationId: string) {
    await openPanel(call("chat.open", { workspaceId, conversationId }));
    closeDialog();
  }
  openDialog(
    "Conversations",
    <div class="stack">
      <div class="box history">
        <History onOpen={open} />
      </div>
      <div class="actions end">
        <Button onClick={closeDialog}>Close</Button>
      </div>
    </div>,
  );
}
