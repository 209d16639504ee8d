import { useState } from "preact/hooks";
import { Button, Checkbox, Form, Input, linesOf, Segmented, Select } from "../components/controls";
import { closeDialog, openDialog } from "../components/Dialog";
import { Field, Fold } from "../components/layout";
import { escapeInvisible } from "../components/Text";
import { call } from "../host/connection";
import { useQuery } from "../host/query";
import type { ChatProvider as Provider } from "../host/types";
import { levelOptions, levels } from "../words";

const services = {
  Anthropic: { name: "Anthropic", format: "anthropic", endpoint: "https://api.anthropic.com" },
  OpenAI: { name: "OpenAI", format: "responses", endpoint: "https://api.openai.com/v1" },
  Gemini: { name: "Gemini", format: "openai", endpoint: "https://generativelanguage.googleapis.com/v1beta/openai" },
  OpenRouter: { name: "OpenRouter", format: "openai", endpoint: "https://openrouter.ai/api/v1" },
  Ollama: { name: "Ollama", format: "ollama", endpoint: "http://localhost:11434" },
  Other: { name: "", format: "openai", endpoint: "" },
} as const;

type Service = keyof typeof services;

const formats = [
  ["anthropic", "Anthropic"],
  ["responses", "OpenAI Responses"],
  ["openai", "OpenAI-compatible"],
  ["ollama", "Ollama"],
] as const;

const blankProvider: Provider = {
  ...services.Anthropic,
  id: "",
  models: [],
  maxTokens: 0,
  level: "develop",
  profile: "all",
  hasKey: false,
};

export function addProvider() {
  openDialog("Add a provider", <ProviderForm saved={blankProvider} />);
}

export function changeProvider(provider: Provider) {
  openDialog(`Change ${provider.name}`, <ProviderForm saved={provider} />);
}

function ProviderForm({ saved }: { saved: Provider }) {
  const profiles = useQuery("rules.page", {}, ["rules"]).data?.profiles ?? [];
  const [provider, setProvider] = useState(saved);
  const [service, setService] = useState<Service>("Anthropic");
  const [models, setModels] = useState(saved.models.join("\n"));
  const [limit, setLimit] = useState(saved.maxTokens ? String(saved.maxTokens) : "");
  const [key, setKey] = useState("");
  const [forget, setForget] = useState(false);
  const change = (changes: Partial<Provider>) => setProvider((before) => ({ ...before, ...changes }));
  const moved = saved.hasKey && provider.endpoint.trim().replace(/\/+$/, "") !== saved.endpoint;

  function choose(chosen: Service) {
    setService(chosen);
    // Models on your own machine have small contexts, and each request describes every tool.
    change({ ...services[chosen], profile: chosen === "Ollama" ? "coding" : "all", anthropicWorkspace: "" });
    setKey("");
  }
  async function save() {
    if (!/^\d{0,9}$/.test(limit.trim())) throw new Error("The limit on an answer must be a whole number of tokens.");
    const { hasKey: _, ...fields } = provider;
    await call("chat.provider.save", {
      ...fields,
      models: linesOf(models),
      maxTokens: Number(limit),
      key: key.trim() || (forget ? "" : undefined),
    });
    closeDialog();
  }
  return (
    <Form label="Provider" onSubmit={save}>
      <div class="fields">
        {!saved.id && (
          <Field title="Service">
            <Select
              label="Service"
              value={service}
              onChange={choose}
              options={(Object.keys(services) as Service[]).map((name) => [name, name])}
            />
          </Field>
        )}
        <Field title="Name">
          <Input label="Name" value={provider.name} onInput={(name) => change({ name })} required />
        </Field>
      </div>
      <Field title="Endpoint">
        <Input label="Endpoint" value={provider.endpoint} onInput={(endpoint) => change({ endpoint })} mono required />
      </Field>
      <Field title="API key" hint={moved && "The saved key belongs to the old endpoint, and will be deleted."}>
        <Input
          label="API key"
          type="password"
          value={key}
          onInput={setKey}
          placeholder={saved.hasKey && !moved ? "Leave empty to keep the saved key" : "A local server may need none"}
        />
      </Field>
      <Field title="Models" hint="One a line, as the provider’s API names them.">
        <Input label="Models" value={models} onInput={setModels} rows={2} mono required />
      </Field>
      <Field
        title="Tools"
        hint={provider.level ? `${levels[provider.level].means} Each chat pairs first.` : "The models only talk."}
      >
        <Segmented<Provider["level"]>
          label="Tools"
          value={provider.level}
          options={[["", "None"], ...levelOptions]}
          onChange={(level) => change({ level })}
        />
      </Field>
      <Fold title="More options">
        <div class="fields">
          <Field title="Format">
            <Select
              label="Format"
              value={provider.format}
              options={formats}
              onChange={(format) => change({ format })}
            />
          </Field>
          <Field title="Tool profile">
            <Select
              label="Tool profile"
              value={provider.profile}
              onChange={(profile) => change({ profile })}
              options={profiles.map(({ name, tools = [] }) => [name, `${escapeInvisible(name)} (${tools.length})`])}
            />
          </Field>
          <Field title="Most tokens in an answer">
            <Input label="Most tokens in an answer" value={limit} onInput={setLimit} placeholder="Default" />
          </Field>
        </div>
        {provider.format === "anthropic" && (
          <Field title="Anthropic workspace ID" hint="Only for a key that belongs to no workspace.">
            <Input
              label="Anthropic workspace ID"
              value={provider.anthropicWorkspace ?? ""}
              onInput={(anthropicWorkspace) => change({ anthropicWorkspace })}
              placeholder="wrkspc_…"
              mono
            />
          </Field>
        )}
        {saved.hasKey && <Checkbox label="Delete the saved key" on={forget} onChange={setForget} />}
      </Fold>
      <div class="actions end">
        <Button onClick={closeDialog}>Cancel</Button>
        <Button kind="primary">Save</Button>
      </div>
    </Form>
  );
}
