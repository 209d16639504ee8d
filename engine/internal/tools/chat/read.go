package chat

import (
	"context"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/tool"
)

func reading(summary string, act func(context.Context) (tool.Result, error)) *tool.Plan {
	return &tool.Plan{
		Effect: policy.Effect{Classes: []policy.Class{policy.Read}}, Summary: summary,
		Act: func(ctx context.Context, _ *tool.Run) (tool.Result, error) { return act(ctx) },
	}
}

func (t *tools) describe(v chat.Conversation) tool.Fields {
	fields := tool.Fields{
		"conversationId": v.ID, "title": v.Title, "model": v.Model, "messages": v.Length, "usage": v.Usage,
		"draftRevision": v.Revision,
	}
	if provider, err := t.chats.Providers.Get(v.Provider); err == nil {
		fields["provider"] = provider.Name
	}
	if v.TurnID != "" {
		fields["turnId"] = v.TurnID
	}
	return fields
}

func (t *tools) list(_ context.Context, call *tool.Call, _ struct{}) (*tool.Plan, error) {
	return reading("list its conversations", func(context.Context) (tool.Result, error) {
		all, err := t.chats.List()
		conversations := []tool.Fields{}
		providers := []tool.Fields{}
		for _, h := range all {
			if shares(call, h.ID) {
				conversations = append(conversations, tool.Fields{"id": h.ID, "title": h.Title, "model": h.Model})
			}
		}
		for _, p := range t.chats.Providers.All() {
			providers = append(providers, tool.Fields{"name": p.Name, "models": p.Models})
		}
		return tool.Result{Fields: tool.Fields{"conversations": conversations, "providers": providers}}, err
	}), nil
}

// forAgents returns messages without secrets, and without what their calls said and got: the model may
// have had rights that the reader lacks. Text is redacted before it is cut into pages, which could split a secret.
func forAgents(messages []chat.Message) []chat.Message {
	for i := range messages {
		m := &messages[i]
		m.Text, _ = redact.Text(m.Text)
		m.Problem, _ = redact.Text(m.Problem)
		for j, call := range m.Calls {
			m.Calls[j] = chat.Call{Tool: call.Tool, Failed: call.Failed}
		}
	}
	return messages
}

type readIn struct {
	conversationIn
	Offset *int `json:"offset,omitempty" help:"In bytes; 0 for the start"`
}

func (t *tools) read(_ context.Context, call *tool.Call, in readIn) (*tool.Plan, error) {
	v, err := t.shared(call, in.ConversationID)
	return reading("read "+nameForOwner(v), func(context.Context) (tool.Result, error) {
		v, messages, err := t.chats.Read(v.ID, 0)
		if err != nil {
			return tool.Result{}, err
		}
		text := chat.Transcript(forAgents(messages))
		result := tool.Result{Fields: t.describe(v), Body: clip.Tail(text, clip.Body)}
		offset := len(text) - len(result.Body)
		if in.Offset != nil {
			var next int
			offset = min(max(*in.Offset, 0), len(text))
			result.Body, next = clip.Page(text, offset)
			if next > 0 {
				result.Fields["nextOffset"] = next
			}
		}
		if len(result.Body) < len(text) {
			result.Fields["truncated"] = true
			result.Fields["offset"] = offset
			result.Fields["size"] = len(text)
		}
		return result, nil
	}), err
}

type exportIn struct {
	conversationIn
	Format string `json:"format,omitempty" enum:"markdown,json"`
}

func (t *tools) export(_ context.Context, call *tool.Call, in exportIn) (*tool.Plan, error) {
	v, err := t.shared(call, in.ConversationID)
	return reading("export "+nameForOwner(v), func(ctx context.Context) (tool.Result, error) {
		v, messages, err := t.chats.Read(v.ID, 0)
		if err != nil {
			return tool.Result{}, err
		}
		file, err := chat.Export(v, forAgents(messages), in.Format)
		if err != nil {
			return tool.Result{}, err
		}
		source := artifact.Source{
			Session: call.Session.ID, Life: call.Session.Life, Name: file.Name, MediaType: file.MediaType,
		}
		a, err := t.Artifacts.Put(ctx, source, strings.NewReader(file.Text))
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Fields: a.Fields()}, nil
	}), err
}
