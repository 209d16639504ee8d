package chat

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"belay/engine/hostproto"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/chat"
)

func (t *tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[area.None, headingList]{
			Name:        "chat.list",
			Description: "Lists the conversations, the latest first. The topic `chat` says that one has changed.",
			Serve:       t.listForOwner,
			Unlogged:    true,
		},
		area.Method[openParams, opened]{
			Name:        "chat.open",
			Description: "Shows a conversation in a panel, or starts a new one.",
			Serve:       t.openForOwner,
			Unlogged:    true,
		},
		area.Method[getParams, thread]{
			Name:        "chat.get",
			Description: "A conversation with its messages. Only the last two messages ever change.",
			Serve:       t.getForOwner,
			Unlogged:    true,
		},
		area.Method[draftParams, savedDraft]{
			Name:        "chat.draft",
			Description: "Saves the text that has not been sent yet.",
			Serve:       t.draftForOwner,
			Unlogged:    true,
		},
		area.Method[sendParams, sentMessage]{
			Name:        "chat.send",
			Description: "Sends a message, and returns without waiting for the answer.",
			Serve:       t.sendForOwner,
			Log:         func(_ sendParams, out sentMessage) string { return "sent a message to " + out.receiver },
		},
		area.Method[byConversation, area.None]{
			Name:        "chat.stop",
			Description: "Stops the answer that is being written.",
			Serve:       t.stopForOwner,
			Unlogged:    true,
		},
		area.Method[byConversation, area.None]{
			Name:        "chat.delete",
			Description: "Deletes a conversation.",
			Serve:       t.deleteForOwner,
			Log:         func(byConversation, area.None) string { return "deleted a conversation" },
		},
		area.Method[renameParams, area.None]{
			Name:        "chat.rename",
			Description: "Changes a conversation's title.",
			Serve:       t.renameForOwner,
			Unlogged:    true,
		},
		area.Method[modelParams, area.None]{
			Name: "chat.model",
			Description: "Sets a conversation's model. Without `providerId` and `model`, it only gives a model to " +
				"a conversation that has none.",
			Serve:    t.chooseModel,
			Unlogged: true,
		},
		area.Method[exportParams, exported]{
			Name:        "chat.export",
			Description: "Writes a conversation to a file in Downloads.",
			Serve:       t.exportForOwner,
			Unlogged:    true,
		},
		area.Method[area.None, providerList]{
			Name:        "chat.providers",
			Description: "Lists the providers, without their keys.",
			Serve:       t.listProviders,
			Unlogged:    true,
		},
		area.Method[providerParams, chat.Provider]{
			Name:        "chat.provider.save",
			Description: "Adds a provider, or changes the one with this `id`.",
			Serve:       t.saveProvider,
			Log: func(_ providerParams, out chat.Provider) string {
				return fmt.Sprintf("set up the provider %s at %s", out.Name, out.Endpoint)
			},
		},
		area.Method[byProvider, removedProvider]{
			Name:        "chat.provider.remove",
			Description: "Removes a provider and its key.",
			Serve:       t.removeProvider,
			Log: func(_ byProvider, out removedProvider) string {
				return "removed the provider " + out.name
			},
		},
	}
}

type byConversation struct {
	ID string `json:"conversationId"`
}

type headingList struct {
	Conversations []chat.Heading `json:"conversations"`
}

func (t *tools) listForOwner(context.Context, area.None) (headingList, error) {
	all, err := t.chats.List()
	return headingList{all}, err
}

type draftParams struct {
	byConversation
	Text string `json:"text"`
}

type savedDraft struct {
	Revision int `json:"draftRevision"`
}

func (t *tools) draftForOwner(_ context.Context, in draftParams) (savedDraft, error) {
	v, err := t.chats.SetDraft(in.ID, in.Text, nil)
	return savedDraft{v.Revision}, err
}

func (t *tools) stopForOwner(ctx context.Context, in byConversation) (area.None, error) {
	if turn := t.chats.Turn(in.ID); turn != nil {
		stopAndWait(ctx, turn)
	}
	return area.None{}, nil
}

type renameParams struct {
	byConversation
	Title string `json:"title"`
}

func (t *tools) renameForOwner(_ context.Context, in renameParams) (area.None, error) {
	v, err := t.chats.Rename(in.ID, in.Title)
	if err == nil {
		t.updatePanelTitles(v)
	}
	return area.None{}, err
}

type modelParams struct {
	byConversation
	ProviderID string `json:"providerId,omitempty"`
	Model      string `json:"model,omitempty"`
}

func (t *tools) chooseModel(_ context.Context, in modelParams) (area.None, error) {
	provider, model, err := t.chats.Choose(in.ProviderID, in.Model)
	if err == nil {
		_, err = t.chats.SetModel(in.ID, provider, model, in.ProviderID == "" && in.Model == "")
	}
	return area.None{}, err
}

type openParams struct {
	WorkspaceID string `json:"workspaceId"`
	ID          string `json:"conversationId,omitempty"`
}

type opened struct {
	ID      string `json:"conversationId"`
	PanelID string `json:"panelId"`
}

func (t *tools) openForOwner(_ context.Context, in openParams) (_ opened, err error) {
	var v chat.Conversation
	var panel hostproto.Panel
	if in.ID == "" {
		provider, model, _ := t.chats.Choose("", "") // with none set up, the panel says so
		v, panel, err = t.start(in.WorkspaceID, "", provider.ID, model)
	} else {
		v, err = t.chats.Get(in.ID)
		if err == nil {
			panel, err = t.show(in.WorkspaceID, v)
		}
	}
	return opened{v.ID, panel.ID}, err
}

type getParams struct {
	byConversation
	From int `json:"from,omitempty" help:"how many messages to leave out at the start"`
}

type thread struct {
	Conversation chat.Conversation `json:"conversation"`
	Messages     []chat.Message    `json:"messages"`
	SessionIDs   []string          `json:"sessionIds" help:"the sessions in which its model calls tools"`
}

func (t *tools) getForOwner(_ context.Context, in getParams) (thread, error) {
	v, messages, err := t.chats.Read(in.ID, in.From)
	sessions := []string{}
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.sessions[in.ID]; s != nil {
		sessions = append(sessions, s.ID)
	}
	if delegate := t.delegates[v.TurnID]; delegate != nil {
		sessions = append(sessions, delegate.ID)
	}
	return thread{v, messages, sessions}, err
}

type sendParams struct {
	draftParams
	WorkspaceID string `json:"workspaceId"`
}

type sentMessage struct {
	TurnID   string `json:"turnId"`
	Revision int    `json:"draftRevision"`
	receiver string
}

// sendForOwner makes the text the draft first, so that it is kept whatever goes wrong.
func (t *tools) sendForOwner(_ context.Context, in sendParams) (sentMessage, error) {
	v, err := t.chats.SetDraft(in.ID, in.Text, nil)
	if err != nil {
		return sentMessage{}, err
	}
	outgoing, err := t.chats.Prepare(v.ID, nil, &v.Revision)
	if err != nil {
		return sentMessage{}, err
	}
	turn, runTurn, err := t.begin(t.Life, outgoing, in.WorkspaceID, nil)
	if err != nil {
		return sentMessage{}, err
	}
	go func() { _ = runTurn() }() // the conversation shows how it ended
	receiver := outgoing.Conversation.Model + " at " + outgoing.Provider.Name
	return sentMessage{turn.ID, turn.Outgoing.Conversation.Revision, receiver}, nil
}

type exportParams struct {
	byConversation
	Format string `json:"format,omitempty" enum:"markdown,json"`
}

type exported struct {
	Path string `json:"path"`
}

// exportForOwner writes the file itself, because the Mac app's windows download nothing.
func (t *tools) exportForOwner(_ context.Context, in exportParams) (exported, error) {
	if t.UserHome == "" {
		return exported{}, errors.New("there is no Downloads folder, since HOME is not set")
	}
	v, messages, err := t.chats.Read(in.ID, 0)
	if err != nil {
		return exported{}, err
	}
	file, err := chat.Export(v, messages, in.Format)
	if err != nil {
		return exported{}, err
	}
	path, err := file.SaveIn(filepath.Join(t.UserHome, "Downloads"))
	return exported{path}, err
}

func (t *tools) deleteForOwner(ctx context.Context, in byConversation) (area.None, error) {
	if turn := t.chats.Turn(in.ID); turn != nil {
		stopAndWait(ctx, turn)
	}
	if err := t.chats.Delete(in.ID); err != nil {
		return area.None{}, err
	}
	t.endConversation(in.ID)
	for _, p := range t.panels(in.ID) {
		t.Layout.DropPanel(p.ID)
	}
	return area.None{}, nil
}
