import { useEffect, useState } from "preact/hooks";
import { Button, Form, Segmented, Select } from "../components/controls";
import { closeDialog, confirmFirst, openDialog } from "../components/Dialog";
import { Badge, Field, Fold, Group, Row, type Tone } from "../components/layout";
import { useTilde } from "../components/Place";
import { counted, escapeInvisible, Text } from "../components/Text";
import { tell } from "../components/Toasts";
import { call, sentence } from "../host/connection";
import type { Result } from "../host/methods";
import { useQuery } from "../host/query";
import { levelOptions, levels, profileInWords } from "../words";

type Client = Result<"clients.add">;

type Listed = Result<"clients.status">;

const states: Partial<Record<Client["state"], { title: string; tone: Tone }>> = {
  ready: { title: "Ready", tone: "good" },
  borrowed: { title: "Uses another’s entry", tone: "caution" },
  missing: { title: "Entry missing", tone: "caution" },
  outdated: { title: "Outdated", tone: "caution" },
  off: { title: "Switched off", tone: "caution" },
  revoked: { title: "Revoked", tone: "caution" },
  blocked: { title: "Needs you", tone: "bad" },
};

export default function Clients() {
  const { data, error, refresh } = useQuery("clients.status", {}, ["clients", "registrations"]);
  // Other programs write these files too.
  useEffect(() => {
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [refresh]);
  if (!data && !error) return null;
  const all = data?.clients ?? [];
  const present = all.filter(({ program, state }) => program || state !== "absent");
  const others = all.filter((client) => !present.includes(client));
  const eligible = all.filter((client) => client.eligible);
  return (
    <Group
      title="Agent CLIs"
      note="Only Belay’s own entry in a config is changed, and the file is backed up first."
      action={
        eligible.length > 0 && (
          <Button kind="link" onClick={() => openDialog("Set up all eligible clients", <Setup clients={eligible} />)}>
            Set up all eligible clients…
          </Button>
        )
      }
    >
      {present.length === 0 && (
        <Row title="No agent CLI was found" hint={error ?? "Belay looks on the PATH of your login shell."} />
      )}
      {present.map((client) => (
        <ClientRow key={client.id} client={client} />
      ))}
      {others.length > 0 && (
        <Fold title={`Not installed (${others.length})`}>
          <div class="box">
            {others.map((client) => (
              <ClientRow key={client.id} client={client} />
            ))}
          </div>
        </Fold>
      )}
    </Group>
  );
}

function ClientRow({ client }: { client: Client }) {
  const { id, name, state, problem, config, level, profile, repairable } = client;
  const badge = states[state];
  const add = () => openDialog(`Add Belay to ${name}`, <Setup clients={[client]} only={client} />);
  const change = () => openDialog(`Change Belay in ${name}`, <Setup clients={[client]} only={client} />);
  const repair = async () => report(await call("clients.repair", { client: id }));
  const remove = () =>
    confirmFirst(
      {
        title: `Remove Belay from ${name}?`,
        text:
          state === "borrowed"
            ? `Belay is switched off in its config. That takes effect when you restart ${name}.`
            : `Its entry is taken out, and its sessions end.${pastedNote(client)}`,
        verb: "Remove",
      },
      () => call("clients.remove", { client: id }),
    );
  const place = useTilde()(config ?? "");
  const summary = state === "ready" ? `${levels[level].title} · ${profileInWords(profile)} · ${place}` : place;
  return (
    <Row
      title={
        <>
          {name} {badge && <Badge tone={badge.tone}>{badge.title}</Badge>}
        </>
      }
      hint={<Text>{problem ? sentence(problem) : summary}</Text>}
    >
      {(state === "absent" || state === "revoked" || state === "borrowed") && (
        <Button label={`Add Belay to ${name}`} onClick={add}>
          Add Belay…
        </Button>
      )}
      {state === "ready" && (
        <Button label={`Change Belay in ${name}`} onClick={change}>
          Change…
        </Button>
      )}
      {repairable && (
        <Button label={`Repair ${name}`} onClick={repair}>
          Repair
        </Button>
      )}
      {state !== "absent" && state !== "blocked" && (
        <Button label={`Remove Belay from ${name}`} onClick={remove}>
          Remove…
        </Button>
      )}
    </Row>
  );
}

function pastedNote({ pasted }: Client) {
  return pasted ? " The token that you pasted may be used elsewhere too, so it stays under Registrations." : "";
}

/** Throws if any client is left with a problem. */
function report({ clients = [] }: Listed) {
  const done = clients.filter(({ problem }) => !problem).map(({ name }) => name);
  if (done.length > 0) tell(`Belay is set up. Restart ${done.join(", ")} to use it.`);
  const problems = clients.filter(({ problem }) => problem).map(({ name, problem }) => `${name}: ${problem}.`);
  if (problems.length > 0) throw new Error(problems.join(" "));
}

/** Asks for the level and profile of `only`, or without it, of every eligible client. */
function Setup({ clients, only }: { clients: Client[]; only?: Client }) {
  const profiles = useQuery("rules.page", {}, ["rules"]).data?.profiles ?? [];
  const [level, setLevel] = useState(only?.level ?? "develop");
  const [profile, setProfile] = useState(only?.profile ?? "");
  const options = profiles.map(({ name, tools = [] }) => [name, `${escapeInvisible(name)} (${tools.length})`] as const);
  const capped = clients
    .filter(({ toolCap }) => toolCap)
    .map(({ name, toolCap }) => `${name} takes at most ${toolCap} tools.`);
  async function submit() {
    const params = { level, profile };
    report(
      only
        ? { clients: [await call("clients.add", { client: only.id, ...params })] }
        : await call("clients.setup", params),
    );
    closeDialog();
  }
  const verb = only?.state === "ready" ? "Change" : "Add";
  return (
    <Form label="Level and tools" onSubmit={submit}>
      <p class="secondary">
        <Text>
          {only ? `Belay writes its entry into ${only.config}.` : `${clients.map(({ name }) => name).join(", ")}.`}
        </Text>
        {only && verb === "Change" && ` A new level or profile ends its sessions.${pastedNote(only)}`}
      </p>
      <Field title="Level" hint={levels[level].means}>
        <Segmented label="Level" value={level} options={levelOptions} onChange={setLevel} />
      </Field>
      <Field title="Tools" hint={capped.join(" ")}>
        <Select
          label="Tools"
          value={profile}
          onChange={setProfile}
          options={only ? options : [["", "What suits each"], ...options]}
        />
      </Field>
      <div class="actions end">
        <Button onClick={closeDialog}>Cancel</Button>
        <Button kind="primary">{only ? verb : `Set up ${counted(clients.length, "client")}`}</Button>
      </div>
    </Form>
  );
}
