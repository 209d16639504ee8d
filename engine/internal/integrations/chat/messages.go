package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belay/engine/internal/base/store"
	"belay/engine/internal/integrations/chat/exchange"
)

// The roles of a message.
const (
	User      = "user"
	Assistant = "assistant"
)

// The states of an answer that is not whole.
const (
	Writing = "writing"
	Stopped = "stopped"
	Failed  = "failed"
)

// Message is what the owner or an agent sent, or one answer of the model with its tool calls.
type Message struct {
	Role string `json:"role" enum:"user,assistant"`
	// Author is the model, or the agent that sent the message. It is empty for the owner.
	Author  string         `json:"author,omitempty"`
	Time    int64          `json:"time"` // Unix milliseconds
	Text    string         `json:"text"`
	Calls   []Call         `json:"calls,omitempty"`
	Usage   exchange.Usage `json:"usage,omitzero"`
	State   string         `json:"state,omitempty" enum:"writing,stopped,failed"`
	Problem string         `json:"problem,omitempty"`

	reasoning reasoning
}

// reasoning is what a model thought before an answer. It is shown to nobody, and goes back only to that model
// at the endpoint that it came from.
type reasoning struct {
	Text     string `json:"text"`
	Endpoint string `json:"endpoint"`
}

// storedMessage is a message in the database.
type storedMessage struct {
	*Message
	Reasoning reasoning `json:"reasoning,omitzero"`
}

// Call is a tool call. It has no Result until it has ended.
type Call struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
	Failed    bool   `json:"failed,omitempty"`
}

func (m Message) blank() bool { return strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 }

func (m Message) save(db executor, conversation string, place int) error {
	text, _ := json.Marshal(storedMessage{&m, m.reasoning}) // strings and numbers
	_, err := db.Exec("INSERT OR REPLACE INTO messages VALUES (?, ?, ?, ?, ?)",
		conversation, place, m.Usage.Input, m.Usage.Output, string(text))
	return err
}

// Read returns a conversation with its messages from a place on. A later change alters no message before
// the last two.
func (c *Chats) Read(id string, from int) (Conversation, []Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, err := c.get(id)
	if err != nil {
		return v, nil, err
	}
	messages, err := c.messages(id, max(from, 0))
	return v, messages, err
}

func (c *Chats) messages(id string, from int) ([]Message, error) {
	rows, err := store.Collect(context.Background(), c.db, func(text *[]byte) []any { return []any{text} },
		"SELECT message FROM messages WHERE conversation = ? AND place >= ? ORDER BY place", id, from)
	if err != nil {
		return nil, err
	}
	messages := make([]Message, len(rows))
	turn := c.turns[id]
	for i, row := range rows {
		m := &messages[i]
		if turn != nil && turn.place == from+i {
			*m = turn.answer
			m.Calls = slices.Clone(m.Calls)
			continue
		}
		stored := storedMessage{Message: m}
		if err := json.Unmarshal(row, &stored); err != nil {
			return nil, err
		}
		m.reasoning = stored.Reasoning
		if m.State == Writing {
			m.State, m.Problem = Failed, "Belay ended before this answer did"
		}
	}
	return messages, nil
}

// historyForModel returns earlier turns as a model is told them. It leaves out a message that got no answer, and
// gives calls ids that every provider accepts, since the provider may have changed.
func historyForModel(messages []Message, p Provider, model string) (history []exchange.Message) {
	for place, m := range messages {
		if m.Role == User {
			if place+1 == len(messages) || !messages[place+1].blank() {
				history = append(history, m.forModel())
			}
			continue
		}
		if p.Level == "" {
			m.Calls = nil
		}
		if m.blank() {
			continue
		}
		answer := exchange.Message{FromModel: true, Text: strings.TrimSpace(m.Text)}
		if m.Author == model && m.reasoning.Endpoint == p.Endpoint {
			answer.Reasoning = m.reasoning.Text
		}
		for i, call := range m.Calls {
			answer.Calls = append(answer.Calls, exchange.Call{
				ID: callID(place, i), Name: call.Tool, Arguments: call.Arguments, Result: exchange.Result{
					Text:   cmp.Or(call.Result, "The turn ended before this call had a result."),
					Failed: call.Failed || call.Result == "",
				},
			})
		}
		history = append(history, answer)
	}
	return history
}

func (m Message) forModel() exchange.Message {
	if m.Author == "" {
		return exchange.Message{Text: m.Text}
	}
	return exchange.Message{Text: fmt.Sprintf("[From the agent %q, not from the owner]\n%s", m.Author, m.Text)}
}

// callID has nine letters and digits, as the strictest provider demands.
func callID(place, i int) string { return fmt.Sprintf("c%06d%02d", place, i) }
