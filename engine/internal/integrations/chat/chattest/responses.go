package chattest

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

const encryptedReasoning = "sealed-reasoning"

// responsesStream is a reasoning model behind OpenAI's Responses API.
type responsesStream struct {
	w    http.ResponseWriter
	said string // of a message that is not done yet
}

func (s *responsesStream) begin() {
	event(s.w, "response.created", object{"response": object{"status": "in_progress", "error": nil}})
	s.done(object{"type": "reasoning", "id": "rs_1", "summary": []any{}, "encrypted_content": encryptedReasoning})
}

func (s *responsesStream) done(item object) {
	event(s.w, "response.output_item.done", object{"item": item})
}

func (s *responsesStream) text(text string) {
	s.said += text
	event(s.w, "response.output_text.delta", object{"delta": text})
}

func (s *responsesStream) closeMessage() {
	if s.said != "" {
		content := []object{{"type": "output_text", "text": s.said, "annotations": []any{}}}
		s.done(object{"type": "message", "id": "msg_1", "role": "assistant", "content": content})
		s.said = ""
	}
}

func (s *responsesStream) call(_ int, id, name, arguments string) {
	s.closeMessage()
	event(s.w, "response.function_call_arguments.delta", object{"item_id": "fc_" + id, "delta": arguments})
	s.done(object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": name, "arguments": arguments})
}

func (s *responsesStream) end(cut, _ bool) {
	s.closeMessage()
	name := "response.completed"
	response := object{"usage": object{"input_tokens": 100, "output_tokens": 20}}
	if cut {
		name = "response.incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	event(s.w, name, object{"response": response})
}

func (s *responsesStream) fail(message string) {
	failure := object{"code": "server_error", "message": message}
	event(s.w, "response.failed", object{"response": object{"status": "failed", "error": failure}})
}

// responsesMessages returns a request's items as messages. Like OpenAI, it refuses a reasoning model's call that
// comes back without its reasoning. It also refuses a request that OpenAI would store.
func responsesMessages(body []byte) (messages []message, err error) {
	var sent struct {
		Store *bool
		Tools []struct{ Strict *bool }
		Input []struct {
			Type, ID, Role, Name, Arguments string
			Content, Output                 json.RawMessage
			CallID                          string `json:"call_id"`
			Encrypted                       string `json:"encrypted_content"`
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil || sent.Store == nil || *sent.Store {
		return nil, errors.Join(err, errors.New("store is not false"))
	}
	for _, t := range sent.Tools {
		if t.Strict == nil || *t.Strict {
			return nil, errors.New("a tool is strict, which makes all its arguments required")
		}
	}
	reasoned := false
	for _, item := range sent.Input {
		switch item.Type {
		case "reasoning":
			reasoned = item.Encrypted == encryptedReasoning
		case "function_call":
			if strings.HasPrefix(item.ID, "fc_") && !reasoned {
				return nil, errors.New("a call was provided without its required reasoning item")
			}
			if len(messages) == 0 || messages[len(messages)-1].Role != "assistant" {
				messages = append(messages, message{Role: "assistant"})
			}
			arguments, _ := json.Marshal(item.Arguments) // a string
			last := &messages[len(messages)-1]
			call := toolCall{item.CallID, function{Name: item.Name, Arguments: arguments}}
			last.ToolCalls = append(last.ToolCalls, call)
		case "function_call_output":
			reasoned = false
			messages = append(messages, message{Role: "tool", CallID: item.CallID, Content: item.Output})
		default:
			messages = append(messages, message{Role: item.Role, Content: item.Content})
		}
	}
	return messages, nil
}
