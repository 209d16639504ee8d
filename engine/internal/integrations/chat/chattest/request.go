package chattest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/engine/internal/integrations/chat/exchange"
)

// Request is what a Provider was asked, in the same terms for all formats.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	Key    string
	Tools  []string
	// Said is the conversation: "user: …", "assistant: …", "call: NAME ARGUMENTS", "result: …" and "picture".
	Said []string

	messages []message
	waiting  []string // the ids of calls that have no result yet
}

// Result returns the latest tool result.
func (r Request) Result() string {
	for _, line := range slices.Backward(r.Said) {
		if result, ok := strings.CutPrefix(line, "result: "); ok {
			return result
		}
	}
	return ""
}

type block struct {
	Type, Text, ID, Name string
	Input, Content       json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
}

type function struct {
	Name       string
	Arguments  json.RawMessage // a string that holds JSON, but in Ollama's format the JSON itself
	Parameters struct{ Type string }
}

type toolCall struct {
	ID       string
	Function function
}

type message struct {
	Role      string
	Content   json.RawMessage
	Images    [][]byte
	Reasoning *string    `json:"reasoning_content"`
	CallID    string     `json:"tool_call_id"`
	ToolCalls []toolCall `json:"tool_calls"`
}

var paths = map[string]string{
	exchange.Anthropic: "/v1/messages",
	exchange.Responses: "/v1/responses",
	exchange.OpenAI:    "/v1/chat/completions",
	exchange.Ollama:    "/api/chat",
}

// parse is as strict as providers are about empty messages, and about calls and results that do not match.
func parse(format string, r *http.Request, body []byte) (Request, error) {
	request := Request{
		Path: r.URL.Path, Header: r.Header, Body: string(body),
		Key: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
	}
	var sent struct {
		Stream bool
		Model  string
		Tools  []struct {
			Name       string
			Schema     struct{ Type string } `json:"input_schema"`
			Parameters struct{ Type string }
			Function   function
		}
		Messages []message
	}
	err := json.Unmarshal(body, &sent)
	if err == nil && format == exchange.Responses {
		sent.Messages, err = responsesMessages(body)
	}
	if err != nil || r.URL.Path != paths[format] || !sent.Stream || sent.Model == "" {
		return request, errors.Join(err, fmt.Errorf("%s %s asks for no stream from a model", r.Method, r.URL))
	}
	request.messages = sent.Messages
	var problems []error
	for _, t := range sent.Tools {
		request.Tools = append(request.Tools, t.Name+t.Function.Name)
		if t.Schema.Type+t.Parameters.Type+t.Function.Parameters.Type != "object" {
			problems = append(problems, errors.New("a tool has no schema"))
		}
	}
	for _, m := range sent.Messages {
		blocks := blocksOf(m.Content)
		switch m.Role {
		case "system":
			continue
		case "tool":
			blocks = []block{{Type: "tool_result", ToolUseID: m.CallID, Content: m.Content}}
		}
		for _, call := range m.ToolCalls {
			arguments := string(call.Function.Arguments)
			if format != exchange.Ollama {
				problems = append(problems, json.Unmarshal(call.Function.Arguments, &arguments))
			}
			blocks = append(blocks, block{
				Type: "tool_use", ID: call.ID, Name: call.Function.Name, Input: json.RawMessage(arguments),
			})
		}
		for range m.Images {
			blocks = append(blocks, block{Type: "image"})
		}
		if len(blocks) == 0 || len(request.waiting) > 0 && blocks[0].Type != "tool_result" {
			problems = append(problems, errors.New("a message is empty, or comes before a call's result"))
		}
		for _, b := range blocks {
			problems = append(problems, request.add(m.Role, b))
		}
	}
	if len(request.waiting) > 0 {
		problems = append(problems, errors.New("a call has no result"))
	}
	return request, errors.Join(problems...)
}

func blocksOf(content json.RawMessage) (blocks []block) {
	var text string
	if json.Unmarshal(content, &text) == nil && text != "" {
		return []block{{Type: "text", Text: text}}
	}
	_ = json.Unmarshal(content, &blocks) // anything else counts as empty
	return blocks
}

func (r *Request) add(role string, b block) error {
	switch b.Type {
	case "text", "input_text", "output_text":
		r.Said = append(r.Said, role+": "+b.Text)
		if strings.TrimSpace(b.Text) == "" {
			return errors.New("a text is blank")
		}
	case "image", "image_url", "input_image":
		r.Said = append(r.Said, "picture")
	case "tool_use":
		r.Said = append(r.Said, "call: "+b.Name+" "+string(b.Input))
		r.waiting = append(r.waiting, b.ID)
		if b.ID == "" || !json.Valid(b.Input) || b.Input[0] != '{' {
			return errors.New("a call has no id, or arguments that are no object")
		}
	case "tool_result":
		if len(r.waiting) == 0 || r.waiting[0] != b.ToolUseID {
			return errors.New("a result belongs to no call")
		}
		r.waiting = r.waiting[1:]
		for _, part := range blocksOf(b.Content) {
			if err := r.add("result", part); err != nil {
				return err
			}
		}
	}
	return nil
}
