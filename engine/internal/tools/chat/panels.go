package chat

import (
	"context"
	"fmt"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

type openIn struct {
	ConversationID string `json:"conversationId,omitempty"`
	Title          string `json:"title,omitempty"`
	Provider       string `json:"provider,omitempty" help:"Default: the last used"`
	Model          string `json:"model,omitempty"`
}

func (t *tools) open(_ context.Context, call *tool.Call, in openIn) (*tool.Plan, error) {
	if in.ConversationID == "" {
		return t.create(call, in)
	}
	if in != (openIn{ConversationID: in.ConversationID}) {
		return nil, fault.InvalidArgument.Errorf(
			"title, provider and model are for a new conversation; leave them or conversationId out")
	}
	v, err := t.shared(call, in.ConversationID)
	return tool.WithoutAsking("show "+nameForOwner(v), func(context.Context, *tool.Run) (tool.Result, error) {
		panel, err := t.show(call.Workspace.ID, v)
		return t.opened(v, panel), err
	}), err
}

func (t *tools) create(call *tool.Call, in openIn) (*tool.Plan, error) {
	title, err := chat.CheckTitle(in.Title)
	if err != nil {
		return nil, err
	}
	provider, model, err := t.chats.Choose(in.Provider, in.Model)
	return &tool.Plan{
		Effect:   policy.Effect{Classes: []policy.Class{policy.Change}, Scope: "starting conversations"},
		Summary:  fmt.Sprintf("start a conversation with %s at %s", model, provider.Name),
		Evidence: tool.FixedEvidence(hostproto.Detail{Label: "Title", Text: title}),
		Act: func(context.Context, *tool.Run) (tool.Result, error) {
			v, panel, err := t.start(call.Workspace.ID, title, provider.ID, model)
			if err != nil {
				return tool.Result{}, err
			}
			t.Sessions.EditGrant(call.Session.ID, func(g *hostproto.Grant) {
				g.Conversations = append(g.Conversations, v.ID)
			})
			return t.opened(v, panel), nil
		},
	}, err
}

func (t *tools) opened(v chat.Conversation, panel hostproto.Panel) tool.Result {
	fields := t.describe(v)
	fields["panelId"] = panel.ID
	return tool.Result{Fields: fields}
}

// start creates a conversation and shows it, or does neither.
func (t *tools) start(
	workspaceID, title, provider, model string,
) (v chat.Conversation, panel hostproto.Panel, err error) {
	v, err = t.chats.Create(title, provider, model)
	if err != nil {
		return v, panel, err
	}
	panel, err = t.show(workspaceID, v)
	if err != nil {
		_ = t.chats.Delete(v.ID) // at worst an empty conversation stays
	}
	return v, panel, err
}

func (t *tools) show(workspaceID string, v chat.Conversation) (hostproto.Panel, error) {
	return t.Layout.AddPanel(workspaceID, hostproto.Panel{Kind: hostproto.PanelChat, Title: v.Title, Ref: v.ID}, true)
}

func (t *tools) panels(id string) (showing []hostproto.Panel) {
	for _, space := range t.Layout.Workspaces() {
		for _, p := range space.Panels {
			if p.Kind == hostproto.PanelChat && p.Ref == id {
				showing = append(showing, p)
			}
		}
	}
	return showing
}

func (t *tools) updatePanelTitles(v chat.Conversation) {
	for _, p := range t.panels(v.ID) {
		if p.Title != v.Title {
			t.Layout.UpdatePanel(p.ID, func(p *hostproto.Panel) { p.Title = v.Title })
		}
	}
}

func (t *tools) busy(p hostproto.Panel) string {
	if t.chats.Turn(p.Ref) != nil {
		return "is being answered"
	}
	return ""
}

// closed ends a conversation's work with its last panel.
func (t *tools) closed(p hostproto.Panel) {
	if len(t.panels(p.Ref)) == 0 {
		t.endConversation(p.Ref)
		t.chats.DeleteIfBlank(p.Ref)
	}
}

// nameForOwner names a conversation for the owner, who knows it by its title.
func nameForOwner(v chat.Conversation) string { return "the conversation “" + v.Title + "”" }
