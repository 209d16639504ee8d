// What a session gets: for a pairing, and for changing a live session.
import { useState } from "preact/hooks";
import { Button, Checkbox, Input, Segmented } from "../components/controls";
import { Banner, Field, Fold } from "../components/layout";
import { useTilde } from "../components/Place";
import { useEngineState, useQuery } from "../host/query";
import type { Grant } from "../host/types";
import { change } from "../security/scope";
import { containedWork, permissions as permissionNames, permissionNeeds } from "../words";
import { openProject } from "../workbench/opening";

const reading = ["workspace", "files.read", "git.read"];

const presets = [
  { name: "Read only", permissions: reading, contained: false },
  {
    name: "Coding",
    permissions: [...reading, "files.write", "exec", "terminal", "git.write", "browser"],
    contained: true,
  },
  { name: "Everything", permissions: Object.keys(permissionNames), contained: true },
];

function toggled(list: string[] = [], item: string, on: boolean): string[] {
  return on ? [...list, item] : list.filter((other) => other !== item);
}

function has(grant: Grant, family: string): boolean {
  return grant.permissions?.some((name) => name === family || name.startsWith(`${family}.`)) ?? false;
}

/** Only what the form shows: the fields of a permission that is off are dropped. */
export function trimmed(grant: Grant): Grant {
  return {
    workspaceIds: grant.workspaceIds,
    permissions: grant.permissions,
    contained: grant.contained,
    ...(has(grant, "terminal") && { shell: grant.shell }),
    ...(has(grant, "browser") && { origins: grant.origins }),
    ...(has(grant, "android") && { devices: grant.devices, packages: grant.packages }),
    ...(has(grant, "chat") && { conversations: grant.conversations }),
  };
}

/** What the owner has yet to choose before the grant is useful. */
export function missingChoice({ workspaceIds = [], permissions = [] }: Grant): string | undefined {
  if (workspaceIds.length === 0) return "Choose at least one workspace.";
  return permissions.length === 0 ? "Choose at least one permission." : undefined;
}

/** What the chosen permissions cannot do, because others that are offered are missing. */
function limitsOf(granted: string[], offered: string[]): string[] {
  return permissionNeeds
    .filter(({ of, needs }) => of.some((name) => granted.includes(name)) && offered.includes(needs))
    .filter(({ needs }) => !granted.includes(needs))
    .map(({ needs, without }) => `Without “${permissionNames[needs]}”, ${without}.`);
}

function needsOf(name: string, offered: string[]): string | undefined {
  const needed = permissionNeeds.filter(({ of, needs }) => of.includes(name) && offered.includes(needs));
  if (needed.length === 0) return undefined;
  return `Needs ${needed.map(({ needs, to }) => `“${permissionNames[needs]}” to ${to}`).join(", ")}`;
}

interface GrantProps {
  grant: Grant;
  onChange: (grant: Grant) => void;
}

export function GrantForm({ offered, grant, onChange }: GrantProps & { offered: string[] }) {
  const set = (part: Partial<Grant>) => onChange({ ...grant, ...part });
  const granted = offered.filter((name) => grant.permissions?.includes(name));
  const within = (preset?: { permissions: string[] }) => offered.filter((name) => preset?.permissions.includes(name));
  const preset = presets.find((candidate) => within(candidate).join() === granted.join());
  const limits = limitsOf(granted, offered);
  const defaultShell = useEngineState()?.defaultShell;
  function permit(permissions: string[], contained = grant.contained) {
    // A terminal does not work without a shell, so the two come together.
    const gainsTerminal = permissions.includes("terminal") && !granted.includes("terminal");
    set({ permissions, contained, shell: gainsTerminal ? grant.shell || defaultShell : grant.shell });
  }
  function choosePreset(name: string) {
    const chosen = presets.find((candidate) => candidate.name === name);
    permit(within(chosen), chosen?.contained);
  }
  return (
    <>
      {offered.includes("files.write") && <ContainedWork grant={grant} onChange={onChange} />}
      <Workspaces grant={grant} onChange={onChange} />
      <Field title="Permissions">
        <Segmented
          label="Permissions"
          value={preset?.name ?? ""}
          options={presets.map(({ name }) => [name, name])}
          onChange={choosePreset}
        />
        <Fold title={`${preset ? "" : "Custom: "}${granted.length} of ${offered.length} permissions`}>
          <div class="permissions">
            {offered.map((name) => (
              <Checkbox
                key={name}
                label={permissionNames[name] ?? name}
                hint={needsOf(name, offered)}
                on={granted.includes(name)}
                onChange={(on) => permit(toggled(granted, name, on))}
              />
            ))}
          </div>
        </Fold>
        {limits.length > 0 && <Banner>{limits.join(" ")}</Banner>}
      </Field>
      {has(grant, "terminal") && <Shell grant={grant} onChange={onChange} />}
      {has(grant, "browser") && (
        <WordList
          title="Browser origins"
          hint="Others ask when the agent first needs them."
          example="http://localhost:3000"
          words={grant.origins}
          onChange={(origins) => set({ origins })}
        />
      )}
      {has(grant, "android") && (
        <>
          <Devices grant={grant} onChange={onChange} />
          <WordList
            title="Android packages"
            example="com.example.app"
            words={grant.packages}
            onChange={(packages) => set({ packages })}
          />
        </>
      )}
      {has(grant, "chat") && <Conversations grant={grant} onChange={onChange} />}
    </>
  );
}

/** It is offered only where there is a sandbox and a checkpoint. */
function ContainedWork({ grant, onChange }: GrantProps) {
  const workspaces = useEngineState()?.workspaces ?? [];
  const chosen = workspaces.filter(({ id }) => grant.workspaceIds?.includes(id));
  if (!(chosen.length > 0 ? chosen : workspaces).some(({ containable }) => containable)) return null;
  const leftOut = chosen.filter(({ containable }) => !containable).map(({ name }) => name);
  return (
    <div class="contained">
      <Checkbox
        label="Contained work"
        hint={leftOut.length > 0 ? `${containedWork} Not in ${leftOut.join(", ")}.` : containedWork}
        on={grant.contained ?? false}
        onChange={(contained) => onChange({ ...grant, contained })}
      />
    </div>
  );
}

function Workspaces({ grant, onChange }: GrantProps) {
  const workspaces = useEngineState()?.workspaces ?? [];
  const tilde = useTilde();
  return (
    <Choices
      title="Workspaces"
      none="No project is open."
      items={workspaces.map(({ id, name, path }) => ({ id, name, hint: tilde(path) }))}
      chosen={grant.workspaceIds}
      onChange={(workspaceIds) => onChange({ ...grant, workspaceIds })}
      action={
        <Button kind="link" onClick={openProject}>
          Open a project…
        </Button>
      }
    />
  );
}

const shells = [
  ["", "None"],
  ["bash", "Bash"],
  ["zsh", "Zsh"],
] as const;

function Shell({ grant, onChange }: GrantProps) {
  const switchedOff = useEngineState()?.shell === false && (
    <>
      Terminals are switched off.{" "}
      <Button kind="link" onClick={() => change("switch.set", { name: "shell", on: true })}>
        Switch them on…
      </Button>
    </>
  );
  return (
    <Field title="Terminal shell" hint={grant.shell && switchedOff}>
      <Segmented
        label="Terminal shell"
        value={grant.shell ?? ""}
        options={shells}
        onChange={(shell) => onChange({ ...grant, shell })}
      />
    </Field>
  );
}

function Devices({ grant, onChange }: GrantProps) {
  const { data } = useQuery("android.devices", {}, ["android"]);
  return (
    <Choices
      title="Android devices"
      none="No device was found."
      items={data?.devices ?? []}
      chosen={grant.devices}
      onChange={(devices) => onChange({ ...grant, devices })}
    />
  );
}

function Conversations({ grant, onChange }: GrantProps) {
  const { data } = useQuery("chat.list", {}, ["chat"]);
  return (
    <Choices
      title="Conversations"
      none="There are none to share."
      items={(data?.conversations ?? []).map(({ id, title }) => ({ id, name: title }))}
      chosen={grant.conversations}
      onChange={(conversations) => onChange({ ...grant, conversations })}
    />
  );
}

interface ChoicesProps {
  title: string;
  none: string;
  items: { id: string; name: string; hint?: string }[];
  chosen?: string[];
  onChange: (chosen: string[]) => void;
  action?: preact.ComponentChildren;
}

function Choices({ title, none, items, chosen = [], onChange, action }: ChoicesProps) {
  // A suggestion may name what is not listed now, and nothing may be granted unseen.
  const unlisted = chosen.filter((id) => !items.some((item) => item.id === id));
  const all: ChoicesProps["items"] = [...items, ...unlisted.map((id) => ({ id, name: id === "*" ? "Any" : id }))];
  return (
    <Field
      title={title}
      hint={
        all.length === 0 && (
          <>
            {none} {action}
          </>
        )
      }
    >
      {all.length > 0 && (
        <div class="choices">
          {all.map(({ id, name, hint }) => (
            <Checkbox
              key={id}
              label={name}
              hint={hint}
              on={chosen.includes(id)}
              onChange={(on) => onChange(toggled(chosen, id, on))}
            />
          ))}
        </div>
      )}
    </Field>
  );
}

function WordList({
  title,
  hint,
  example,
  words = [],
  onChange,
}: {
  title: string;
  hint?: string;
  example: string;
  words?: string[];
  onChange: (words: string[]) => void;
}) {
  const [text, setText] = useState(words.join(" "));
  function typed(value: string) {
    setText(value);
    onChange(value.split(/[\s,]+/).filter(Boolean));
  }
  return (
    <Field title={title} hint={hint}>
      <Input label={title} value={text} onInput={typed} placeholder={`None. For example ${example}`} />
    </Field>
  );
}
