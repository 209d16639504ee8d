package chat

import (
	"cmp"
	"context"
	"fmt"

	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/chat"
	"belay/profiles"
)

type providerList struct {
	Providers []chat.Provider `json:"providers"`
	InKeyring bool            `json:"inKeyring"`
}

func (t *tools) listProviders(context.Context, area.None) (providerList, error) {
	return providerList{t.chats.Providers.All(), t.Secrets.InKeyring()}, nil
}

type providerParams struct {
	ID        string   `json:"id,omitempty"`
	Name      string   `json:"name"`
	Format    string   `json:"format" enum:"anthropic,responses,openai,ollama"`
	Endpoint  string   `json:"endpoint"`
	Models    []string `json:"models"`
	MaxTokens int      `json:"maxTokens,omitempty"`
	Level     string   `json:"level,omitempty" help:"of its models' sessions; without it they get no tools"`
	Profile   string   `json:"profile,omitempty"`
	Key       *string  `json:"key" help:"without it the saved key stays; an empty one deletes it"`

	AnthropicWorkspace string `json:"anthropicWorkspace,omitempty" help:"for a key that belongs to no workspace"`
}

func (t *tools) saveProvider(_ context.Context, in providerParams) (chat.Provider, error) {
	in.Profile = cmp.Or(in.Profile, profiles.All)
	if _, _, known := t.Rules.Current().ProfileTools(in.Profile); !known {
		return chat.Provider{}, fmt.Errorf("there is no profile %q; use all, coding or one of your own", in.Profile)
	}
	old, _ := t.chats.Providers.Get(in.ID) // a new one has none
	p, err := t.chats.Providers.Save(chat.Provider{
		ID: in.ID, Name: in.Name, Format: in.Format, Endpoint: in.Endpoint, Models: in.Models,
		MaxTokens: in.MaxTokens, Level: in.Level, Profile: in.Profile, AnthropicWorkspace: in.AnthropicWorkspace,
	}, in.Key)
	if now, _ := t.chats.Providers.Get(in.ID); now.Endpoint != old.Endpoint || now.Level != old.Level ||
		now.Profile != old.Profile {
		t.endProviderSessions(in.ID)
	}
	t.Host.Changed("chat")
	return p, err
}

type byProvider struct {
	ProviderID string `json:"providerId"`
}

type removedProvider struct{ name string }

func (t *tools) removeProvider(_ context.Context, in byProvider) (removedProvider, error) {
	p, _ := t.chats.Providers.Get(in.ProviderID) // Remove reports one that is missing
	if err := t.chats.Providers.Remove(in.ProviderID); err != nil {
		return removedProvider{}, err
	}
	t.endProviderSessions(p.ID)
	t.Host.Changed("chat")
	return removedProvider{p.Name}, nil
}

// endProviderSessions ends the turns and sessions of a provider's models.
func (t *tools) endProviderSessions(providerID string) {
	t.chats.StopAll(providerID)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.sessions {
		if s.Registration.ID == providerID {
			s.End()
		}
	}
}
