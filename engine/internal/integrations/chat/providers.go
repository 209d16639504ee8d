package chat

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/secret"
	"belay/engine/internal/base/store"
	"belay/engine/internal/integrations/chat/exchange"
	"belay/engine/internal/policy"
)

const (
	providersDocument = "chat.providers"
	maxProviders      = 20
	maxModels         = 50
	maxName           = 40
	maxModelName      = 120
	maxEndpoint       = 500
	maxTokens         = 1_000_000
	ollamaPort        = "11434"
)

// Provider is where models are asked.
type Provider struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Format    string   `json:"format" enum:"anthropic,responses,openai,ollama"`
	Endpoint  string   `json:"endpoint"`
	Models    []string `json:"models"`
	MaxTokens int      `json:"maxTokens"`                          // of one answer; 0 for the default
	Level     string   `json:"level" enum:",observe,develop,full"` // of its models' sessions; "" gives them no tools
	Profile   string   `json:"profile"`
	HasKey    bool     `json:"hasKey"`

	AnthropicWorkspace string `json:"anthropicWorkspace,omitempty"` // for a key that belongs to no workspace
}

// bestFormat replaces Chat Completions for the two servers that it does not work with. OpenAI's current models
// refuse tools in it, and Ollama drops what does not fit a small context. The endpoint, and so the key, stays.
func (p Provider) bestFormat() string {
	address, err := url.Parse(p.Endpoint)
	switch {
	case err != nil || p.Format != exchange.OpenAI:
		return p.Format
	case strings.HasSuffix("."+strings.ToLower(address.Hostname()), ".api.openai.com"):
		return exchange.Responses
	case address.Port() == ollamaPort && address.Path == "/v1":
		return exchange.Ollama
	}
	return p.Format
}

// keyName ties a key to its endpoint, so that no order of changes, and no crash between them, sends it to another.
func (p Provider) keyName() string {
	return fmt.Sprintf("chat/%s/%x", p.ID, sha256.Sum256([]byte(p.Endpoint)))
}

// Providers is the owner's providers, with their keys.
type Providers struct {
	db      *sql.DB
	secrets *secret.Store
	saving  sync.Mutex // a locked keyring keeps only other changes waiting

	mu   sync.Mutex
	list []Provider // replaced, never changed in place
}

// OpenProviders loads the providers.
func OpenProviders(db *sql.DB, secrets *secret.Store) (*Providers, error) {
	p := &Providers{db: db, secrets: secrets, list: []Provider{}}
	err := store.Load(db, providersDocument, &p.list)
	for i, provider := range p.list {
		p.list[i].Format = provider.bestFormat()
	}
	return p, err
}

// All returns the providers, oldest first.
func (ps *Providers) All() []Provider {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.list
}

// Get returns a provider.
func (ps *Providers) Get(id string) (Provider, error) {
	for _, p := range ps.All() {
		if p.ID == id {
			return p, nil
		}
	}
	return Provider{}, fault.TargetNotFound.Errorf("there is no such provider; it may have been removed")
}

// Save adds a provider, or replaces the one with its ID. A nil key keeps the stored one, unless the endpoint
// has changed; an empty key removes it.
func (ps *Providers) Save(p Provider, key *string) (Provider, error) {
	ps.saving.Lock()
	defer ps.saving.Unlock()
	p, err := p.checked()
	if err != nil {
		return p, err
	}
	list, old := slices.Clone(ps.All()), Provider{}
	if p.ID != "" {
		old, err = ps.Get(p.ID)
		if err != nil {
			return p, err
		}
	} else {
		if len(list) >= maxProviders {
			return p, fmt.Errorf("there are %d providers; remove one first", maxProviders)
		}
		p.ID = store.NewID("pv")
	}
	if slices.ContainsFunc(list, func(q Provider) bool { return q.ID != p.ID && strings.EqualFold(q.Name, p.Name) }) {
		return p, fmt.Errorf("there is a provider named %s already", p.Name)
	}
	p.HasKey = key == nil && old.HasKey && old.Endpoint == p.Endpoint
	if key != nil && strings.TrimSpace(*key) != "" {
		if err := ps.setKey(p, strings.TrimSpace(*key)); err != nil {
			return p, err
		}
		p.HasKey = true
	}
	if at := slices.IndexFunc(list, func(q Provider) bool { return q.ID == p.ID }); at >= 0 {
		list[at] = p
	} else {
		list = append(list, p)
	}
	if err := ps.replace(list); err != nil {
		return p, err
	}
	keepsKey := p.HasKey && old.Endpoint == p.Endpoint
	if !old.HasKey || keepsKey {
		return p, nil
	}
	return p, ps.secrets.Set(old.keyName(), "")
}

// Remove removes a provider and its key.
func (ps *Providers) Remove(id string) error {
	ps.saving.Lock()
	defer ps.saving.Unlock()
	p, err := ps.Get(id)
	if err == nil && p.HasKey {
		err = ps.secrets.Set(p.keyName(), "")
	}
	if err != nil {
		return err
	}
	return ps.replace(slices.DeleteFunc(slices.Clone(ps.All()), func(q Provider) bool { return q.ID == id }))
}

func (ps *Providers) replace(list []Provider) error {
	if err := store.Save(ps.db, providersDocument, list); err != nil {
		return err
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.list = list
	return nil
}

func (ps *Providers) setKey(p Provider, key string) error {
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the key holds a space or a character that no key has; copy it again")
	}
	address, _ := url.Parse(p.Endpoint) // it has been checked
	ip, _ := netip.ParseAddr(address.Hostname())
	isLocal := address.Hostname() == "localhost" || ip.IsLoopback()
	if address.Scheme != "https" && !isLocal {
		return errors.New("a key goes only to an https endpoint, or to one on this machine")
	}
	return ps.secrets.Set(p.keyName(), key)
}

func (ps *Providers) key(p Provider) (string, error) {
	if !p.HasKey {
		return "", nil
	}
	key, err := ps.secrets.Get(p.keyName())
	if err == nil && key == "" {
		err = fmt.Errorf("the key for %s is gone; enter it again under Settings, Chat", p.Name)
	}
	return key, err
}

func (p Provider) checked() (Provider, error) {
	p.Name = strings.TrimSpace(p.Name)
	p.Endpoint = strings.TrimRight(strings.TrimSpace(p.Endpoint), "/")
	var models []string
	for _, model := range p.Models[:min(len(p.Models), 10*maxModels)] {
		model = strings.TrimSpace(model)
		if model != "" && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	p.Models = models
	p.Format = p.bestFormat()
	p.AnthropicWorkspace = strings.TrimSpace(p.AnthropicWorkspace)
	address, err := url.Parse(p.Endpoint)
	switch {
	case !oneLine(p.Name, maxName):
		return p, fmt.Errorf("the name must be one line of 1 to %d bytes", maxName)
	case !slices.Contains(exchange.Formats, p.Format):
		return p, errors.New("the format must be anthropic, responses, openai or ollama")
	case p.AnthropicWorkspace != "" && !oneLine(p.AnthropicWorkspace, maxModelName):
		return p, fmt.Errorf("the Anthropic workspace ID must be one line of at most %d bytes", maxModelName)
	case err != nil, address.Scheme != "https" && address.Scheme != "http", address.Hostname() == "",
		!oneLine(p.Endpoint, maxEndpoint):
		return p, errors.New("the endpoint must be an address that starts with https:// or http://")
	case address.User != nil, strings.ContainsAny(p.Endpoint, "?#"):
		return p, errors.New("the endpoint must hold no user, query or fragment; a key goes in its own field")
	case len(models) == 0, len(models) > maxModels,
		slices.ContainsFunc(models, func(m string) bool { return !oneLine(m, maxModelName) }):
		return p, fmt.Errorf("name 1 to %d models, each in at most %d bytes", maxModels, maxModelName)
	case p.MaxTokens < 0, p.MaxTokens > maxTokens:
		return p, fmt.Errorf("the limit on an answer must be at most %d tokens, or 0 for the default", maxTokens)
	case p.Level != "" && !slices.Contains(policy.Levels, policy.Level(p.Level)):
		return p, errors.New("the level must be observe, develop or full, or empty for no tools")
	}
	return p, nil
}

func oneLine(text string, limit int) bool {
	return text != "" && len(text) <= limit && !strings.ContainsFunc(text, unicode.IsControl)
}
