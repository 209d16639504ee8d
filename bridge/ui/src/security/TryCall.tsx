import { useState } from "preact/hooks";
import { Button, Form, Input, Select } from "../components/controls";
import { Banner, Field, Group } from "../components/layout";
import { useTilde } from "../components/Place";
import { escapeInvisible, Text } from "../components/Text";
import { messageOf, sentence } from "../host/connection";
import type { Params } from "../host/methods";
import { useEngineState, useQuery } from "../host/query";
import { levelOptions, sessionName } from "../words";
import type { Scope } from "./scope";

const examples: Record<string, string> = {
  files_read: '{"path": ".env"}',
  files_write: '{"path": "notes.md", "text": ""}',
  exec_run: '{"argv": ["make", "test"]}',
  terminal_run: '{"command": "make test"}',
  git_mutate: '{"action": "push"}',
  browser_open: '{"url": "http://localhost:3000"}',
};

function parsed(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Error(`The arguments must be one JSON object: ${messageOf(error)}`);
  }
}

export function TryCall({ page, workspaceId: shownWorkspace }: Scope) {
  const { sessions = [], workspaces = [] } = useEngineState() ?? {};
  const [form, setForm] = useState({ tool: "files_read", text: examples.files_read ?? "", caller: "", place: "" });
  const [trial, setTrial] = useState<Params<"rules.explain"> | undefined>(undefined);
  const { tool, text } = form;
  const session = sessions.find(({ id }) => id === form.caller);
  const level = levelOptions.find(([option]) => option === form.caller)?.[0] ?? "develop";
  const workspaceId = shownWorkspace ?? (workspaces.find(({ id }) => id === form.place) ?? workspaces[0])?.id;
  // A verdict is about the call that was tried, so it goes when the form says something else.
  const current = trial?.workspaceId === workspaceId && trial?.sessionId === session?.id;
  function edit(changes: Partial<typeof form>) {
    setForm({ ...form, ...changes });
    setTrial(undefined);
  }
  function submit() {
    const who = session ? { sessionId: session.id } : { level };
    setTrial({ workspaceId, tool, arguments: parsed(text), ...who });
  }
  const callers = [
    ...levelOptions.map(([level, title]) => [level, `Any agent at ${title}`] as const),
    ...sessions.map((live) => [live.id, escapeInvisible(sessionName(live))] as const),
  ];
  return (
    <Group title="Try a call" note="It is only judged. Nothing runs.">
      <Form label="Try a call" onSubmit={submit}>
        <div class="fields">
          <Field title="Tool">
            <Select
              label="Tool"
              value={tool}
              onChange={(tool) => edit({ tool, text: examples[tool] ?? "{}" })}
              options={page.tools.map(({ name }) => [name, name])}
            />
          </Field>
          <Field title="Called by">
            <Select
              label="Called by"
              value={session?.id ?? level}
              onChange={(caller) => edit({ caller })}
              options={callers}
            />
          </Field>
          {!shownWorkspace && workspaceId && (
            <Field title="In the folder">
              <Select
                label="In the folder"
                value={workspaceId}
                onChange={(place) => edit({ place })}
                options={workspaces.map(({ id, name }) => [id, escapeInvisible(name)])}
              />
            </Field>
          )}
        </div>
        <div class="actions">
          <Input label="Arguments" value={text} onInput={(text) => edit({ text })} mono />
          <Button>Try</Button>
        </div>
        {trial && current && <Verdict trial={trial} />}
      </Form>
    </Group>
  );
}

const verdicts = {
  run: ["It would run.", "good"],
  ask: ["It would ask.", "caution"],
  deny: ["It would be refused.", "bad"],
} as const;

/** Follows the rules, so that the effect of a change on this page shows at once. */
export function Verdict({ trial }: { trial: Params<"rules.explain"> }) {
  const { data, error } = useQuery("rules.explain", trial, ["rules"]);
  const tilde = useTilde();
  if (error || !data) {
    return (
      <p class="problem" role="alert">
        <Text>{error}</Text>
      </p>
    );
  }
  const [verdict, tone] = verdicts[data.decision];
  return (
    <Banner tone={tone}>
      <strong>{verdict}</strong> <Text>{sentence(tilde(data.ownerReason))}</Text>
    </Banner>
  );
}
