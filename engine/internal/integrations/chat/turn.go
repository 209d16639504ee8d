package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/integrations/chat/exchange"
)

const (
	// MaxAnswers is how many answers one turn can ask for.
	MaxAnswers = 50
	// MaxResult is how many bytes of a tool's result the model gets.
	MaxResult = 64 << 10
	// Each request repeats the pictures of its turn. Providers take 20 to 32 MB, after base64 has added a third.
	maxPictureBytes = 12 << 20
	maxPictures     = 100
	// saveInterval is the most of an answer that a crash loses.
	saveInterval = time.Second
	// A shorter key is a placeholder for a local server, and may be an ordinary word.
	shortestKey = 16
)

// ErrStopped is how a turn ends that somebody stopped.
var ErrStopped = errors.New("the turn was stopped")

// TurnSetup is what the model is told and can do.
type TurnSetup struct {
	System string
	Tools  []exchange.Tool
	Call   func(ctx context.Context, name, arguments string) exchange.Result
	// OnEnd is called after the last call, and before another turn can begin.
	OnEnd func()
}

// Turn is one message, and the model's answers and tool calls until it is done.
type Turn struct {
	ID       string
	Outgoing Outgoing
	Stop     context.CancelCauseFunc
	Done     chan struct{} // closed once the turn has ended and is saved

	chats   *Chats
	ctx     context.Context
	history []exchange.Message
	first   int // the place of its first answer

	pictures, pictureBytes int // in its tool results so far

	// Written by Run alone, under the lock of chats.
	place  int
	answer Message
}

// Turn returns the turn under way in a conversation, or nil.
func (c *Chats) Turn(id string) *Turn {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.turns[id]
}

// StopAll stops the turns that a provider is answering.
func (c *Chats) StopAll(providerID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.turns {
		if t.Outgoing.Provider.ID == providerID {
			t.Stop(ErrStopped)
		}
	}
}

// Answers returns what the model has answered so far.
func (t *Turn) Answers() ([]Message, error) {
	t.chats.mu.Lock()
	defer t.chats.mu.Unlock()
	messages, err := t.chats.messages(t.Outgoing.Conversation.ID, t.first)
	return messages[:min(len(messages), t.place-t.first+1)], err
}

// Run runs the turn to its end. However it ends, the answers so far are kept.
func (t *Turn) Run(setup TurnSetup) (err error) {
	defer func() {
		setup.OnEnd()
		err = t.finish(err)
	}()
	p, v := t.Outgoing.Provider, t.Outgoing.Conversation
	key, err := t.chats.Providers.key(p)
	if err != nil {
		return err
	}
	for {
		end, err := t.receiveAnswer(exchange.Request{
			Format: p.Format, Endpoint: p.Endpoint, Key: key, Model: v.Model, MaxTokens: p.MaxTokens,
			System: setup.System, Tools: setup.Tools, Messages: t.history, AnthropicWorkspace: p.AnthropicWorkspace,
		})
		if err != nil || len(end.Calls) == 0 {
			return err
		}
		if err := t.call(setup, end); err != nil {
			return err
		}
		if err := t.next(); err != nil {
			return err
		}
	}
}

// write changes the answer, and saves it if keep is set.
func (t *Turn) write(keep bool, change func(*Message)) error {
	c, id := t.chats, t.Outgoing.Conversation.ID
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&t.answer)
	c.changed(id, false)
	if keep {
		return t.answer.save(c.db, id, t.place)
	}
	return nil
}

// receiveAnswer receives one answer and saves it.
func (t *Turn) receiveAnswer(request exchange.Request) (exchange.End, error) {
	redactKey := func(text string) string {
		if len(request.Key) < shortestKey {
			return text
		}
		return strings.ReplaceAll(text, request.Key, redact.Mark)
	}
	var text strings.Builder
	saved := time.Now()
	end, err := fetchAnswer(t.ctx, request, func(more string) {
		from := max(0, text.Len()-len(request.Key))
		text.WriteString(more)
		if tail := text.String()[from:]; redactKey(tail) != tail {
			clean := redactKey(text.String())
			text.Reset()
			text.WriteString(clean)
		}
		keep := time.Since(saved) >= saveInterval
		if keep {
			saved = time.Now()
		}
		_ = t.write(keep, func(m *Message) { m.Text = text.String() }) // the answer's end saves it again
	})
	saving := t.write(true, func(m *Message) {
		m.Usage = end.Usage
		if end.Reasoning != "" {
			m.reasoning = reasoning{Text: redactKey(end.Reasoning), Endpoint: request.Endpoint}
		}
		for i := range end.Calls {
			call := &end.Calls[i]
			call.ID = cmp.Or(call.ID, callID(t.place, i))
			call.Name = toolName(redactKey(call.Name))
			call.Arguments = redactKey(call.Arguments)
			m.Calls = append(m.Calls, Call{Tool: call.Name, Arguments: call.Arguments})
		}
	})
	if err == nil && t.answer.blank() {
		err = errors.New("the model's answer was empty")
		if t.place > t.first {
			err = errors.New("the model said nothing after its tool calls; send a message to let it go on")
		}
	}
	return end, cmp.Or(err, saving)
}

// toolName makes a name that the model invented one that providers accept in a history.
func toolName(name string) string {
	return cmp.Or(clip.Head(strings.Map(func(r rune) rune {
		isDigit := r >= '0' && r <= '9'
		isLetter := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z')
		if r == '-' || isDigit || isLetter {
			return r
		}
		return '_'
	}, name), 64), "_")
}

// call makes an answer's tool calls, one after another.
func (t *Turn) call(setup TurnSetup, end exchange.End) error {
	for i := range end.Calls {
		if t.ctx.Err() != nil {
			break
		}
		call := &end.Calls[i]
		call.Result = setup.Call(t.ctx, call.Name, call.Arguments)
		if call.Result.Image != nil {
			t.pictures++
			t.pictureBytes += len(call.Result.Image)
		}
		if head, cut := clip.Lines(call.Result.Text, MaxResult); cut {
			call.Result.Text = fmt.Sprintf("%s\n[%d more bytes are left out; ask for less at a time]",
				head, len(call.Result.Text)-len(head))
		}
		if err := t.write(true, func(m *Message) {
			m.Calls[i].Result, m.Calls[i].Failed = call.Result.Text, call.Result.Failed
		}); err != nil {
			return err
		}
	}
	t.history = append(t.history, exchange.Message{
		FromModel: true, Text: strings.TrimSpace(t.answer.Text), Calls: end.Calls, Native: end.Native,
		Reasoning: t.answer.reasoning.Text,
	})
	return t.ctx.Err()
}

// next closes an answer whose calls have been made, and opens the one after it.
func (t *Turn) next() error {
	c, id := t.chats, t.Outgoing.Conversation.ID
	c.mu.Lock()
	defer c.mu.Unlock()
	v, err := c.get(id)
	switch {
	case err != nil:
		return err
	case v.size > MaxHistory:
		return errConversationFull
	case t.place-t.first+1 >= MaxAnswers:
		return fault.LimitExceeded.Errorf("the model has used tools %d times in a row; send a message to let it go on",
			MaxAnswers)
	case t.pictures > maxPictures || t.pictureBytes > maxPictureBytes:
		// Leaving out the older ones would make the signed thinking after them invalid. A new turn has none.
		return fault.LimitExceeded.Errorf(
			"this turn has more pictures than providers take in one request; send a message to let the model go on")
	}
	t.answer.State = ""
	if err := t.answer.save(c.db, id, t.place); err != nil {
		return err
	}
	t.place++
	t.answer = Message{Role: Assistant, Author: v.Model, Time: time.Now().UnixMilli(), State: Writing}
	c.changed(id, false)
	return t.answer.save(c.db, id, t.place)
}

// finish records how the turn ended. A draft that got no whole answer comes back, unless there is a new one.
func (t *Turn) finish(err error) error {
	c, outgoing := t.chats, t.Outgoing
	c.mu.Lock()
	defer c.running.Done()
	defer close(t.Done)
	defer c.mu.Unlock()
	t.answer.State = ""
	if err != nil && t.ctx.Err() != nil {
		err = context.Cause(t.ctx)
		t.answer.State = Stopped
	} else if err != nil {
		t.answer.State = Failed
		t.answer.Problem = err.Error()
	}
	t.Stop(nil)
	delete(c.turns, outgoing.Conversation.ID)
	defer c.changed(outgoing.Conversation.ID, true)
	saving := t.answer.save(c.db, outgoing.Conversation.ID, t.place)
	v, reading := c.get(outgoing.Conversation.ID)
	if reading != nil {
		return cmp.Or(err, reading)
	}
	stoppedAtOnce := t.answer.State == Stopped && t.place == t.first && t.answer.blank()
	unanswered := t.answer.State == Failed || stoppedAtOnce
	v.Updated = time.Now().UnixMilli()
	if unanswered && outgoing.FromDraft && v.Draft == "" {
		v.Draft = outgoing.Text
		v.Revision++
	}
	return cmp.Or(err, saving, v.save(c.db))
}
