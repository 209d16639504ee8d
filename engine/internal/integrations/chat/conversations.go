// Package chat keeps the owner's conversations with models, and runs their turns.
package chat

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
	"belay/engine/internal/integrations/chat/exchange"
)

// Limits on what is kept.
const (
	MaxConversations = 1000
	MaxMessage       = 128 << 10 // bytes, also of a draft
	MaxHistory       = 8 << 20   // bytes of one conversation
	maxTitle         = 120
	// Untitled is a conversation's title until its first message gives it one.
	Untitled = "New chat"
)

// Conversation is all of a conversation but its messages.
type Conversation struct {
	ID       string         `json:"id"`
	Title    string         `json:"title"`
	Provider string         `json:"providerId"`
	Model    string         `json:"model"`
	Updated  int64          `json:"updated"` // Unix milliseconds
	Length   int            `json:"length"`  // messages
	Usage    exchange.Usage `json:"usage"`
	Draft    string         `json:"draft"`
	Revision int            `json:"draftRevision"`
	TurnID   string         `json:"turnId,omitempty"` // of the turn under way

	size int
}

// Heading is a conversation in a list.
type Heading struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Model   string `json:"model"`
	Updated int64  `json:"updated"`
}

// Chats is all the conversations.
type Chats struct {
	Providers *Providers

	db      *sql.DB
	changed func(id string, listed bool)
	running sync.WaitGroup

	mu    sync.Mutex       // held over every change, and over a turn's answer
	turns map[string]*Turn // by conversation
}

// Open returns the conversations in db. changed is told of each change, and whether it shows in a Heading;
// it must not call back.
func Open(db *sql.DB, providers *Providers, changed func(id string, listed bool)) *Chats {
	return &Chats{Providers: providers, db: db, changed: changed, turns: map[string]*Turn{}}
}

// Wait waits for the turns, once their contexts have ended.
func (c *Chats) Wait() { c.running.Wait() }

// NotFound is the error for a conversation that does not exist, or is not the caller's to see.
func NotFound(id string) error {
	return fault.TargetNotFound.Errorf(
		"there is no conversation %q; belay_chat_list shows those shared with this session", clip.Line(id, 40))
}

// List returns the conversations, the latest first.
func (c *Chats) List() ([]Heading, error) {
	return store.Collect(context.Background(), c.db, func(h *Heading) []any {
		return []any{&h.ID, &h.Title, &h.Model, &h.Updated}
	},
		"SELECT id, title, model, updated FROM conversations ORDER BY updated DESC, rowid DESC")
}

// Get returns a conversation.
func (c *Chats) Get(id string) (Conversation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.get(id)
}

func (c *Chats) get(id string) (Conversation, error) {
	found, err := store.Collect(context.Background(), c.db, func(v *Conversation) []any {
		return []any{
			&v.ID, &v.Title, &v.Provider, &v.Model, &v.Updated, &v.Draft, &v.Revision, &v.Length, &v.Usage.Input,
			&v.Usage.Output, &v.size,
		}
	}, `SELECT id, title, provider, model, updated, draft, revision,
			count(place), coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(octet_length(message)), 0)
		FROM conversations LEFT JOIN messages ON conversation = id WHERE id = ? GROUP BY id`, id)
	if err != nil {
		return Conversation{}, err
	} else if len(found) == 0 {
		return Conversation{}, NotFound(id)
	}
	if t := c.turns[id]; t != nil {
		found[0].TurnID = t.ID
	}
	return found[0], nil
}

// Choose returns the provider, given by id or name, that offers a model. Either may be left empty; the
// result is then what was used last, or else the first.
func (c *Chats) Choose(provider, model string) (Provider, string, error) {
	type choice struct{ provider, model string }
	choices, err := store.Collect(context.Background(), c.db, func(v *choice) []any {
		return []any{&v.provider, &v.model}
	},
		"SELECT provider, model FROM conversations ORDER BY updated DESC, rowid DESC LIMIT 1")
	if err != nil {
		return Provider{}, "", err
	}
	all := c.Providers.All()
	if len(all) == 0 {
		return Provider{}, "", fault.Unsupported.Errorf(
			"no provider is set up; the owner adds one under Settings, Chat")
	}
	for _, p := range all {
		for _, m := range p.Models {
			choices = append(choices, choice{p.ID, m})
		}
	}
	for _, v := range choices {
		p, err := c.Providers.Get(v.provider)
		if err != nil {
			continue
		}
		providerFits := provider == "" || provider == p.ID || strings.EqualFold(provider, p.Name)
		modelFits := model == "" || model == v.model
		if providerFits && modelFits && slices.Contains(p.Models, v.model) {
			return p, v.model, nil
		}
	}
	return Provider{}, "", fault.InvalidArgument.Errorf(
		"no such provider and model are set up; belay_chat_list shows those that are")
}

// Create starts a conversation. Its provider and model may be empty until it has a message to send.
func (c *Chats) Create(title, provider, model string) (Conversation, error) {
	title, err := CheckTitle(title)
	if err != nil {
		return Conversation{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var count int
	if err := c.db.QueryRow("SELECT count(*) FROM conversations").Scan(&count); err != nil {
		return Conversation{}, err
	} else if count >= MaxConversations {
		return Conversation{}, fault.LimitExceeded.Errorf(
			"there are %d conversations; the owner can delete some under Settings, Chat", count)
	}
	v := Conversation{
		ID: store.NewID("ch"), Title: title, Provider: provider, Model: model, Updated: time.Now().UnixMilli(),
	}
	_, err = c.db.Exec("INSERT INTO conversations VALUES (?, ?, ?, ?, ?, 0, '')",
		v.ID, v.Title, v.Provider, v.Model, v.Updated)
	c.changed(v.ID, true)
	return v, err
}

// CheckTitle returns a title as it would be kept.
func CheckTitle(title string) (string, error) {
	title = strings.TrimSpace(title)
	if title == "" {
		return Untitled, nil
	} else if !oneLine(title, maxTitle) {
		return "", fault.InvalidArgument.Errorf("title must be one line of at most %d bytes", maxTitle)
	}
	return title, nil
}

func (c *Chats) edit(id string, change func(*Conversation) error) (Conversation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, err := c.get(id)
	if err != nil {
		return before, err
	}
	v := before
	if err := change(&v); err != nil {
		return before, err
	}
	defer c.changed(id, v.Title != before.Title || v.Model != before.Model)
	return v, v.save(c.db)
}

type executor interface {
	Exec(query string, args ...any) (sql.Result, error)
}

func (v Conversation) save(db executor) error {
	_, err := db.Exec("UPDATE conversations SET (title, provider, model, updated, revision, draft) = (?, ?, ?, ?, ?, "+
		"?) WHERE id = ?",
		v.Title, v.Provider, v.Model, v.Updated, v.Revision, v.Draft, v.ID)
	return err
}

// Rename changes a conversation's title.
func (c *Chats) Rename(id, title string) (Conversation, error) {
	return c.edit(id, func(v *Conversation) (err error) {
		v.Title, err = CheckTitle(title)
		return err
	})
}

// SetModel changes who answers from the next turn on. A default, which may arrive late, never replaces a choice.
func (c *Chats) SetModel(id string, provider Provider, model string, isDefault bool) (Conversation, error) {
	return c.edit(id, func(v *Conversation) error {
		if isDefault && v.Provider != "" {
			return nil
		}
		v.Provider, v.Model = provider.ID, model
		return v.checkIdle()
	})
}

// SetDraft replaces the draft, if it is at the expected revision or that is nil.
func (c *Chats) SetDraft(id, text string, expected *int) (Conversation, error) {
	return c.edit(id, func(v *Conversation) error {
		if err := v.CheckDraft(text, expected); err != nil || text == v.Draft {
			return err
		}
		v.Draft = text
		v.Revision++
		return nil
	})
}

// CheckDraft says why text cannot be a message, or that the draft is not at the expected revision.
func (v Conversation) CheckDraft(text string, expected *int) error {
	if len(text) > MaxMessage {
		return fault.LimitExceeded.Errorf("the text has %d bytes; a message has at most %d", len(text), MaxMessage)
	}
	if expected != nil && *expected != v.Revision {
		return fault.RevisionConflict.Errorf(
			"the draft is at revision %d, not %d; read it again with belay_chat_draft", v.Revision, *expected)
	}
	return nil
}

func (v Conversation) checkIdle() error {
	if v.TurnID != "" {
		return fault.TargetBusy.Errorf("the model is still answering (turn %s); wait for it or stop it", v.TurnID)
	}
	return nil
}

// Delete removes a conversation with its messages.
func (c *Chats) Delete(id string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, err := c.get(id)
	if err == nil {
		err = v.checkIdle()
	}
	if err == nil {
		_, err = c.db.Exec("DELETE FROM conversations WHERE id = ?", id)
		c.changed(id, true)
	}
	return err
}

// DeleteIfBlank removes a conversation in which nobody has written anything. A failure leaves it there.
func (c *Chats) DeleteIfBlank(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.db.Exec(`DELETE FROM conversations WHERE (id, title, draft) = (?, ?, '')
		AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation = id)`, id, Untitled)
	c.changed(id, true)
}
