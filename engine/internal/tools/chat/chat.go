// Package chat declares the chat tools, and gives each conversation's model a session at the gate.
package chat

import (
	"slices"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/session"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/tool"
)

type tools struct {
	*area.Parts
	chats *chat.Chats

	mu        sync.Mutex
	sessions  map[string]*session.Session // the models', by conversation
	delegates map[string]*session.Session // by turn, of those under way that an agent started
	starters  map[string]string           // by turn, the id of that agent's session
}

// New returns the chat area.
func New(p *area.Parts) (area.Area, error) {
	providers, err := chat.OpenProviders(p.DB, p.Secrets)
	if err != nil {
		return area.Area{}, err
	}
	t := &tools{
		Parts:     p,
		sessions:  map[string]*session.Session{},
		delegates: map[string]*session.Session{},
		starters:  map[string]string{},
	}
	t.chats = chat.Open(p.DB, providers, func(id string, listed bool) {
		p.Host.Changed("chat:" + id)
		if listed {
			p.Host.Changed("chat")
		}
	})
	p.Layout.Handle(hostproto.PanelChat, workspace.Kind{Busy: t.busy, Closed: t.closed})
	reads := []policy.Class{policy.Read}
	changes := []policy.Class{policy.Read, policy.Change}
	return area.Area{Name: "Chat", Methods: t.methods(), Close: t.chats.Wait, Tools: []*tool.Tool{
		tool.New(tool.Spec{
			Name: "chat_list", Permission: policy.Chat, Classes: reads, ReadOnly: true,
			Description: "The conversations shared with this session, and the models that the owner has set up.",
		}, t.list),
		tool.New(tool.Spec{
			Name: "chat_read", Permission: policy.Chat, Classes: reads, ReadOnly: true,
			Description: "A shared conversation as Markdown: its end, or a page from offset.",
		}, t.read),
		tool.New(tool.Spec{
			Name: "chat_open", Permission: policy.Chat, Classes: []policy.Class{policy.Change},
			Description: "Show a shared conversation to the owner. With no conversationId, create one.",
		}, t.open),
		tool.New(tool.Spec{
			Name: "chat_export", Permission: policy.Chat, Classes: reads, ReadOnly: true,
			Description: "Keep a whole conversation as an artifact.",
		}, t.export),
		tool.New(tool.Spec{
			Name: "chat_draft", Permission: policy.Chat, Classes: changes,
			Description: "Read a conversation's unsent draft, or replace it with text. Sends nothing.",
		}, t.draft),
		tool.New(tool.Spec{
			Name: "chat_send", Permission: policy.ChatSend, Classes: []policy.Class{policy.External},
			Description: "Send text, or else the draft, to a conversation's model and get its answer. " +
				"Costs the owner money.",
		}, t.send),
		tool.New(tool.Spec{
			Name: "chat_stop", Permission: policy.ChatSend, Classes: []policy.Class{policy.Change},
			Description: "Stop one turn of a conversation. What was answered so far is kept.",
		}, t.stop),
	}}, nil
}

type conversationIn struct {
	ConversationID string `json:"conversationId"`
}

func shares(call *tool.Call, id string) bool {
	return slices.Contains(call.Session.Current().Conversations, id)
}

// shared returns a conversation that the caller holds. Any other looks as if it did not exist.
func (t *tools) shared(call *tool.Call, id string) (chat.Conversation, error) {
	if !shares(call, id) {
		return chat.Conversation{}, chat.NotFound(id)
	}
	return t.chats.Get(id)
}
