// Tool switches, and the profiles that say which tools an agent is shown.
import { useState } from "preact/hooks";
import { Button, Checkbox, Input, Switch } from "../components/controls";
import { Badge, Field, Fold, Group, Row } from "../components/layout";
import { SteadyRows } from "../components/SteadyRows";
import { counted, escapeInvisible, Text } from "../components/Text";
import type { Profile, RulesPage, ToolSwitch } from "../host/types";
import { RuleForm } from "./forms";
import { change, type Scope } from "./scope";

/** A description is written for agents. Its first sentence says what the tool does; the rest is advice. */
const forOwner = (description: string) => description.replace(/[.;] .*/s, ".");

export function ToolRows({ tools, page }: { tools: ToolSwitch[]; page: RulesPage }) {
  return (
    <div class="box">
      {tools.map(({ name, description, on, behind }) => (
        <Row key={name} title={<Text mono>{name}</Text>} hint={forOwner(description)}>
          {behind && !page.switches[behind] && (
            <Badge>{behind === "shell" ? "Terminals are off" : "Python is off"}</Badge>
          )}
          <Switch label={name} on={on} onChange={(on) => change("switch.set", { name, on })} />
        </Row>
      ))}
    </div>
  );
}

export function Tools({ page }: Scope) {
  const { tools = [] } = page;
  const off = tools.filter(({ on }) => !on).length;
  const [wanted, setWanted] = useState("");
  const found = tools.filter(({ name, area, description }) =>
    `${name} ${area} ${description}`.toLowerCase().includes(wanted.trim().toLowerCase()),
  );
  return (
    <Group title="Tools">
      <Fold title={`All ${counted(tools.length, "tool")}${off > 0 ? `, ${off} switched off` : ""}`}>
        <Input type="search" label="Find a tool" placeholder="Find a tool" value={wanted} onInput={setWanted} />
        {found.length > 0 ? <ToolRows tools={found} page={page} /> : <p class="secondary">No tool matches.</p>}
      </Fold>
    </Group>
  );
}

export function Profiles({ page }: Scope) {
  const [editing, setEditing] = useState<Profile | undefined>(undefined);
  const add = (
    <Button kind="link" label="Add a profile" onClick={() => setEditing({ name: "", tools: [], builtin: false })}>
      Add…
    </Button>
  );
  return (
    <Group title="Agent profiles" action={add} note="A registration’s profile says which tools its agent is shown.">
      {editing && <ProfileForm key={editing.name} profile={editing} page={page} onDone={() => setEditing(undefined)} />}
      <SteadyRows rows={page.profiles} keyOf={({ name }) => name}>
        {(profile) => (
          <Row title={<Text>{profile.name}</Text>}>
            <span class="hint">{counted(profile.tools.length, "tool")}</span>
            {profile.builtin ? (
              <Badge>Built in</Badge>
            ) : (
              <>
                <Button label={`Edit ${escapeInvisible(profile.name)}`} onClick={() => setEditing(profile)}>
                  Edit
                </Button>
                <Button
                  label={`Remove ${escapeInvisible(profile.name)}`}
                  onClick={() => change("profile.remove", { name: profile.name })}
                >
                  Remove
                </Button>
              </>
            )}
          </Row>
        )}
      </SteadyRows>
    </Group>
  );
}

function ProfileForm({ profile, page, onDone }: { profile: Profile; page: RulesPage; onDone: () => void }) {
  const [name, setName] = useState(profile.name);
  const [chosen, setChosen] = useState(profile.tools);
  const adding = profile.name === "";
  const params = adding ? { name, tools: chosen } : { name: profile.name, newName: name, tools: chosen };
  return (
    <RuleForm verb="Save profile" op={adding ? "profile.add" : "profile.set"} params={params} onDone={onDone}>
      <Field title="Name">
        <Input label="Profile name" value={name} onInput={setName} required focused />
      </Field>
      <div class="tool-choices">
        {page.tools?.map((tool) => (
          <Checkbox
            key={tool.name}
            label={tool.name}
            on={chosen.includes(tool.name)}
            onChange={(on) => setChosen(on ? [...chosen, tool.name] : chosen.filter((other) => other !== tool.name))}
          />
        ))}
      </div>
    </RuleForm>
  );
}
