package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/session"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/integrations/chat/exchange"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

type textIn struct {
	conversationIn
	Text             *string `json:"text,omitempty"`
	ExpectedRevision *int    `json:"expectedRevision,omitempty" help:"The draft's"`
}

func (t *tools) draft(_ context.Context, call *tool.Call, in textIn) (*tool.Plan, error) {
	v, err := t.shared(call, in.ConversationID)
	if err != nil {
		return nil, err
	}
	if in.Text == nil {
		return reading("read the draft of "+nameForOwner(v), func(context.Context) (tool.Result, error) {
			return tool.Result{Fields: tool.Fields{"draftRevision": v.Revision}, Body: v.Draft}, nil
		}), nil
	}
	if in.ExpectedRevision == nil && v.Draft != "" {
		return nil, fault.RevisionConflict.Errorf(
			"there is a draft already; read it by leaving text out, then give expectedRevision to replace it")
	}
	return &tool.Plan{
		Effect: policy.Effect{
			Classes: []policy.Class{policy.Change}, Scope: "writing the draft of the conversation " + v.ID,
		},
		Summary: "write the draft of " + nameForOwner(v),
		Evidence: tool.FixedEvidence(
			hostproto.Detail{Label: "Conversation", Text: v.Title}, hostproto.Detail{Label: "Text", Text: *in.Text},
			hostproto.Detail{Label: "Replaces", Text: v.Draft},
		),
		Act: func(context.Context, *tool.Run) (tool.Result, error) {
			v, err := t.chats.SetDraft(v.ID, *in.Text, &v.Revision)
			return tool.Result{Fields: tool.Fields{"draftRevision": v.Revision}}, err
		},
	}, v.CheckDraft(*in.Text, in.ExpectedRevision)
}

func (t *tools) send(_ context.Context, call *tool.Call, in textIn) (*tool.Plan, error) {
	if call.Session.Delegate {
		return nil, fault.ScopeDenied.Errorf("an agent started this turn, so it cannot start another")
	}
	if !shares(call, in.ConversationID) {
		return nil, chat.NotFound(in.ConversationID)
	}
	outgoing, err := t.chats.Prepare(in.ConversationID, in.Text, in.ExpectedRevision)
	if err != nil {
		return nil, err
	}
	outgoing.Author = call.Session.Label
	v, p := outgoing.Conversation, outgoing.Provider
	conversation := v.Title
	if v.Length > 0 {
		conversation += fmt.Sprintf("\nIts %d earlier messages are sent too.", v.Length)
	}
	details := []hostproto.Detail{
		{Label: "Provider", Text: p.Name + " at " + p.Endpoint}, {Label: "Model", Text: v.Model},
		{Label: "Text", Text: outgoing.Text}, {Label: "Conversation", Text: conversation},
	}
	if p.Level != "" {
		details = append(details, hostproto.Detail{
			Label: "Tools",
			Text:  "The model may use what both it and this agent are granted. What it reads goes to the provider.",
		})
	}
	return &tool.Plan{
		Effect: policy.Effect{
			Classes: []policy.Class{policy.External},
			Scope:   fmt.Sprintf("messages to %s at %s in the conversation %s", v.Model, p.Endpoint, v.ID),
		},
		Summary: fmt.Sprintf("send a message to %s at %s", v.Model, p.Name), Evidence: tool.FixedEvidence(details...),
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			return t.sendAndWait(ctx, call, run, outgoing)
		},
	}, nil
}

func (t *tools) sendAndWait(
	ctx context.Context, call *tool.Call, run *tool.Run, outgoing chat.Outgoing,
) (tool.Result, error) {
	agent, err := t.Sessions.Get(call.Session.ID)
	if err != nil {
		return tool.Result{}, session.ErrStopped
	}
	turn, runTurn, err := t.begin(ctx, outgoing, call.Workspace.ID, agent)
	if err != nil {
		return tool.Result{}, err
	}
	run.Effect(tool.Partial)
	run.SetProgress(func() tool.Result { return turnResult(call, turn) })
	err = runTurn()
	result := turnResult(call, turn)
	if errors.Is(err, chat.ErrStopped) {
		result.Fields["stopped"] = true
		err = nil
	}
	return result, err
}

// turnResult reports a turn as far as it has got, if the caller still holds its conversation.
func turnResult(call *tool.Call, turn *chat.Turn) tool.Result {
	fields := tool.Fields{"conversationId": turn.Outgoing.Conversation.ID, "turnId": turn.ID}
	answers, err := turn.Answers()
	if err != nil || !shares(call, turn.Outgoing.Conversation.ID) {
		return tool.Result{Fields: fields}
	}
	var texts []string
	var usage exchange.Usage
	calls := 0
	for _, m := range forAgents(answers) {
		if m.Text != "" {
			texts = append(texts, m.Text)
		}
		usage.Input += m.Usage.Input
		usage.Output += m.Usage.Output
		calls += len(m.Calls)
	}
	fields["usage"] = usage
	if calls > 0 {
		fields["toolCalls"] = calls
	}
	text := strings.Join(texts, "\n\n")
	if len(text) > clip.Body {
		fields["truncated"] = true
		fields["more"] = "this is the end of the answer; belay_chat_read has all of it"
	}
	return tool.Result{Fields: fields, Body: clip.Tail(text, clip.Body)}
}

type stopIn struct {
	conversationIn
	TurnID string `json:"turnId" help:"From chat_send or chat_read"`
}

func (t *tools) stop(_ context.Context, call *tool.Call, in stopIn) (*tool.Plan, error) {
	v, err := t.shared(call, in.ConversationID)
	if err != nil {
		return nil, err
	}
	turn := t.chats.Turn(v.ID)
	if turn == nil || turn.ID != in.TurnID {
		return nil, fault.TargetNotFound.Errorf(
			"that turn is not running; it may have ended, and belay_chat_read names the current one")
	}
	t.mu.Lock()
	own := t.starters[turn.ID] == call.Session.ID
	t.mu.Unlock()
	return &tool.Plan{
		Effect: policy.Effect{
			Classes: []policy.Class{policy.Change}, NeverAsks: own,
			Scope: "stopping answers in the conversation " + v.ID,
		},
		Summary:  "stop the answer in " + nameForOwner(v),
		Evidence: tool.FixedEvidence(hostproto.Detail{Label: "Conversation", Text: v.Title}),
		Act: func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			stopAndWait(ctx, turn)
			return turnResult(call, turn), nil
		},
	}, nil
}

// stopAndWait stops a turn, and waits for its end for as long as ctx lasts.
func stopAndWait(ctx context.Context, turn *chat.Turn) {
	turn.Stop(chat.ErrStopped)
	select {
	case <-turn.Done:
	case <-ctx.Done():
	}
}
