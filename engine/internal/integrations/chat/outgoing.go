package chat

import (
	"context"
	"database/sql"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/base/store"
)

// MaxTurns is how many conversations can be answered at once.
const MaxTurns = 8

// Outgoing is a message that is ready to be sent, with where it would go.
type Outgoing struct {
	Conversation Conversation
	Provider     Provider
	Text         string
	FromDraft    bool
	Author       string // the agent that sends it; "" for the owner
}

// Prepare checks that text can be sent, or the draft if text is nil. It changes nothing.
func (c *Chats) Prepare(id string, text *string, expected *int) (outgoing Outgoing, err error) {
	outgoing.Conversation, err = c.Get(id)
	if err != nil {
		return outgoing, err
	}
	v := outgoing.Conversation
	outgoing.Text = v.Draft
	outgoing.FromDraft = text == nil
	if text != nil {
		outgoing.Text = *text
	}
	if err := v.CheckDraft(outgoing.Text, expected); err != nil {
		return outgoing, err
	}
	outgoing.Provider, err = c.Providers.Get(v.Provider)
	switch {
	case strings.TrimSpace(outgoing.Text) == "":
		return outgoing, fault.InvalidArgument.Errorf("there is nothing to send; give text, or write the draft first")
	case err != nil, !slices.Contains(outgoing.Provider.Models, v.Model):
		return outgoing, fault.Unsupported.Errorf(
			"this conversation has no model that is set up; the owner picks one in its panel")
	case v.size+len(outgoing.Text) > MaxHistory:
		return outgoing, errConversationFull
	}
	if _, err := chatProgramPath(); err != nil {
		return outgoing, err
	}
	return outgoing, v.checkIdle()
}

var errConversationFull = fault.LimitExceeded.Errorf(
	"this conversation has reached %d bytes; start a new one", MaxHistory)

// Begin adds the message to its conversation, unless anything about it has changed since it was prepared.
// The caller must Run the turn.
func (c *Chats) Begin(ctx context.Context, outgoing Outgoing) (*Turn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, err := c.get(outgoing.Conversation.ID)
	if err != nil {
		return nil, err
	}
	if err := c.checkCanSend(v, outgoing); err != nil {
		return nil, err
	}
	history, err := c.messages(v.ID, 0)
	if err != nil {
		return nil, err
	}
	now := time.Now().UnixMilli()
	question := Message{Role: User, Author: outgoing.Author, Time: now, Text: outgoing.Text}
	history = withoutUnansweredTry(history, outgoing)
	v.Updated = now
	if v.Title == Untitled && len(history) == 0 {
		v.Title = titleOf(outgoing.Text)
	}
	if outgoing.FromDraft {
		v.Draft = ""
		v.Revision++
	}
	t := &Turn{
		ID: store.NewID("tn"), Outgoing: outgoing, Done: make(chan struct{}), chats: c, first: len(history) + 1,
		place:   len(history) + 1,
		history: append(historyForModel(history, outgoing.Provider, v.Model), question.forModel()),
		answer:  Message{Role: Assistant, Author: v.Model, Time: now, State: Writing},
	}
	if err := store.Transact(ctx, c.db, func(tx *sql.Tx) error {
		if err := question.save(tx, v.ID, len(history)); err != nil {
			return err
		}
		if err := t.answer.save(tx, v.ID, t.place); err != nil {
			return err
		}
		return v.save(tx)
	}); err != nil {
		return nil, err
	}
	t.Outgoing.Conversation = v
	t.ctx, t.Stop = context.WithCancelCause(ctx)
	c.turns[v.ID] = t
	c.running.Add(1)
	c.changed(v.ID, true)
	return t, nil
}

func titleOf(text string) string {
	text, _ = redact.Text(text) // the part of a secret that fits a title would no longer be recognised
	words := strings.FieldsFunc(clip.Line(strings.TrimSpace(text), 48), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	title, _ := CheckTitle(strings.Join(words, " ")) // one short line
	return title
}

// checkCanSend refuses a message whose conversation is busy, or has changed since the message was prepared.
// It needs c.mu.
func (c *Chats) checkCanSend(now Conversation, outgoing Outgoing) error {
	if err := now.checkIdle(); err != nil {
		return err
	}
	was := outgoing.Conversation
	provider, _ := c.Providers.Get(now.Provider) // one that is gone differs too
	modelChanged := !reflect.DeepEqual(provider, outgoing.Provider) || now.Model != was.Model
	draftChanged := outgoing.FromDraft && now.Revision != was.Revision
	if modelChanged || draftChanged || now.size != was.size {
		return fault.RevisionConflict.Errorf(
			"the conversation or its provider has just changed, so nothing was sent; look again")
	}
	if len(c.turns) >= MaxTurns {
		return fault.LimitExceeded.Errorf("%d conversations are being answered; wait for one", MaxTurns)
	}
	return nil
}

// withoutUnansweredTry drops the last question if it got no answer and is now sent again.
func withoutUnansweredTry(history []Message, outgoing Outgoing) []Message {
	n := len(history)
	if n < 2 || !history[n-1].blank() {
		return history
	}
	question := history[n-2]
	if question.Role == User && question.Text == outgoing.Text && question.Author == outgoing.Author {
		return history[:n-2]
	}
	return history
}
