import { useRef, useState } from "preact/hooks";
import { Button, Checkbox, Form, Input, linesOf, Segmented, Select } from "../components/controls";
import { confirmFirst } from "../components/Dialog";
import { Badge, Field, Fold, Group, Row } from "../components/layout";
import { useTilde } from "../components/Place";
import { SteadyRows } from "../components/SteadyRows";
import { Code, escapeInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import { tell } from "../components/Toasts";
import { call } from "../host/connection";
import { useQuery } from "../host/query";
import type { Level, Registration } from "../host/types";
import { levelOptions, levels, profileInWords } from "../words";

export function Registrations() {
  const { data, error, refresh } = useQuery("registration.list", {}, ["state", "registrations"]);
  const [adding, setAdding] = useState(false);
  const [created, setCreated] = useState<Registration | undefined>(undefined);
  const registrations = data?.registrations ?? [];
  const profiles = useQuery("rules.page", {}, ["rules"]).data?.profiles;
  const lacksProfile = ({ profile }: Registration) => profiles?.every(({ name }) => name !== profile);
  const tilde = useTilde();
  function done(registration?: Registration) {
    setAdding(false);
    setCreated(registration);
    return refresh();
  }
  const revoke = ({ id, label }: Registration) =>
    confirmFirst(
      { title: `Revoke ${label}?`, text: "Its sessions end, and its token never works again.", verb: "Revoke" },
      async () => {
        await call("registration.revoke", { id });
        await done();
      },
    );
  const none = (
    <Row
      title="No agent is registered"
      hint={error ?? "A registration lets an agent ask to pair. It grants nothing by itself."}
    />
  );
  return (
    <Group
      title="Registrations"
      action={
        <Button kind="link" onClick={() => setAdding(true)}>
          Connect an agent…
        </Button>
      }
    >
      {adding && <NewRegistration onDone={done} />}
      {created && !adding && <Configuration registration={created} onDone={() => done()} />}
      <SteadyRows rows={registrations} keyOf={({ id }) => id} none={!adding && none}>
        {(registration) => (
          <Row
            title={
              <>
                <Text>{registration.label}</Text> <Badge>{levels[registration.level].title}</Badge>{" "}
                {registration.automation && <Badge>Scripts</Badge>}{" "}
                {lacksProfile(registration) && <Badge tone="bad">Its profile no longer exists</Badge>}
              </>
            }
            hint={
              <>
                <Text>
                  {[profileInWords(registration.profile), ...(registration.roots ?? []).map(tilde)].join(" · ")}
                </Text>{" "}
                · added <Time at={registration.created} />
              </>
            }
          >
            <Button label={`Revoke ${escapeInvisible(registration.label)}`} onClick={() => revoke(registration)}>
              Revoke…
            </Button>
          </Row>
        )}
      </SteadyRows>
    </Group>
  );
}

function NewRegistration({ onDone }: { onDone: (created?: Registration) => unknown }) {
  const profiles = useQuery("rules.page", {}, ["rules"]).data?.profiles ?? [];
  const [label, setLabel] = useState("");
  const [level, setLevel] = useState<Level>("develop");
  const [profile, setProfile] = useState("coding");
  const [roots, setRoots] = useState("");
  const [automation, setAutomation] = useState(false);
  const create = async () =>
    onDone(await call("registration.create", { label, level, profile, automation, roots: linesOf(roots) }));
  return (
    <Form label="Connect an agent" onSubmit={create}>
      <div class="fields">
        <Field title="Name">
          <Input
            label="Name"
            value={label}
            onInput={setLabel}
            placeholder="As it should appear on cards"
            required
            focused
          />
        </Field>
        <Field title="Tools">
          <Select
            label="Tools"
            value={profile}
            onChange={setProfile}
            options={profiles.map(({ name, tools = [] }) => [name, `${escapeInvisible(name)} (${tools.length})`])}
          />
        </Field>
      </div>
      <Field title="Level" hint={levels[level].means}>
        <Segmented label="Level" value={level} options={levelOptions} onChange={setLevel} />
      </Field>
      <Fold title="More options">
        <Field title="Folders that it may reach besides its workspaces" hint="One full path a line.">
          <Input label="Other folders" value={roots} onInput={setRoots} rows={2} mono />
        </Field>
        <Checkbox
          label="For scripts"
          hint="Its pairing lasts until Belay quits."
          on={automation}
          onChange={setAutomation}
        />
      </Fold>
      <div class="actions end">
        <Button onClick={() => onDone()}>Cancel</Button>
        <Button kind="primary">Register</Button>
      </div>
    </Form>
  );
}

function Configuration({
  registration: { label, command, args },
  onDone,
}: {
  registration: Registration;
  onDone: () => unknown;
}) {
  const text = JSON.stringify({ mcpServers: { belay: { command, args } } }, null, 2);
  const shown = useRef<HTMLDivElement>(null);
  return (
    <div class="stack">
      <p>
        Put this into the MCP configuration of <Text>{label}</Text>.{" "}
        <span class="secondary">The last argument is its token; keep it out of repositories.</span>
      </p>
      <div ref={shown}>
        <Code label="Configuration">{text}</Code>
      </div>
      <div class="actions end">
        <Button onClick={() => copy(shown.current)}>Copy</Button>
        <Button onClick={onDone}>Done</Button>
      </div>
    </div>
  );
}

// navigator.clipboard exists only in a secure context, which a page under an app's own scheme may not be.
function copy(element: Element | null) {
  if (element) getSelection()?.selectAllChildren(element);
  tell(document.execCommand("copy") ? "Copied." : "It is selected; copy it with the keyboard.");
}
