import "../styles/chat.css";
import { useEffect } from "preact/hooks";
import { Composer } from "../chat/Composer";
import { actionsOn, openHistory } from "../chat/History";
import { Messages } from "../chat/Messages";
import { addProvider } from "../chat/ProviderForm";
import { useProviders } from "../chat/providers";
import { useThread } from "../chat/thread";
import { tokens } from "../chat/words";
import { Button, Select } from "../components/controls";
import { Empty, Pending, Toolbar } from "../components/layout";
import { Menu } from "../components/Menu";
import { escapeInvisible } from "../components/Text";
import { attempt } from "../components/Toasts";
import { call } from "../host/connection";
import { show } from "../host/route";
import type { ChatConversation as Conversation, ChatProvider as Provider } from "../host/types";
import type { PanelProps } from "../workbench/panel";

export default function ChatPanel(props: PanelProps) {
  const { panel, workspaceId } = props;
  const { data: thread, error } = useThread(panel.ref);
  const providers = useProviders().data?.providers;
  if (!thread || !providers) return <Pending error={error} />;
  const { conversation, messages } = thread;
  const items = [...actionsOn(conversation), { title: "Chat settings…", act: () => show("settings", "chat") }];
  return (
    <>
      <Toolbar>
        {providers.length > 0 && <ModelChoice conversation={conversation} providers={providers} />}
        <span class="grow clip hint">{conversation.usage.input > 0 && tokens(conversation.usage)}</span>
        <Button kind="plain" onClick={() => openHistory(workspaceId)}>
          History
        </Button>
        <Menu label="More for this chat" items={items} />
      </Toolbar>
      {messages.length > 0 ? <Messages thread={thread} /> : <Opening providers={providers} />}
      <Composer conversation={conversation} {...props} />
    </>
  );
}

function Opening({ providers }: { providers: Provider[] }) {
  if (providers.length > 0) {
    return (
      <Empty icon="chat" title="Ask about this project">
        A model with tools pairs and asks like any agent. What you write, and what it reads, goes to its provider.
      </Empty>
    );
  }
  const add = (
    <Button kind="primary" onClick={addProvider}>
      Add a provider…
    </Button>
  );
  return (
    <Empty icon="chat" title="No provider is set up" action={add}>
      Chat works with Anthropic, OpenAI, or any server that speaks either’s format.
    </Empty>
  );
}

function ModelChoice({ conversation, providers }: { conversation: Conversation; providers: Provider[] }) {
  const { id: conversationId, providerId, model } = conversation;
  // Only a conversation that never had a model is given one: its history must not go elsewhere without the owner's
  // choice.
  useEffect(() => {
    if (!providerId) void attempt(() => call("chat.model", { conversationId }));
  }, [conversationId, providerId]);
  const choices = providers.flatMap(({ id, name, models }) => models.map((model) => ({ id, name, model })));
  const chosen = choices.findIndex((choice) => choice.id === providerId && choice.model === model);
  const options = choices.map(({ name, model }, at): [string, string] => [
    `${at}`,
    escapeInvisible(`${name}: ${model}`),
  ]);
  function choose(at: string) {
    const choice = choices[Number(at)];
    return choice && call("chat.model", { conversationId, providerId: choice.id, model: choice.model });
  }
  return (
    <Select
      label="Model"
      value={`${chosen}`}
      options={chosen < 0 ? [["-1", "Choose a model"], ...options] : options}
      onChange={choose}
    />
  );
}
