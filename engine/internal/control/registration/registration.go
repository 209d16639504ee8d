// Package registration keeps the list of agents that may ask for a pairing, and signs their tokens.
package registration

import (
	"crypto/ed25519"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/policy"
	"belay/profiles"
)

const (
	document         = "registrations"
	maxRegistrations = 1000
	maxLabel         = 80
	maxRoots         = 32
)

// List is the registrations of one engine.
type List struct {
	db     *sql.DB
	key    ed25519.PrivateKey
	socket string
	rules  func() *policy.CompiledRules

	mu      sync.Mutex
	records []record
}

type record struct {
	hostproto.Registration
	Tools      []string         `json:"tools,omitempty"`
	LastAnswer *hostproto.Grant `json:"lastAnswer,omitempty"`
}

// Open loads the registrations of the engine that signs with seed and listens at socket.
func Open(db *sql.DB, seed []byte, socket string, rules func() *policy.CompiledRules) (*List, error) {
	l := &List{db: db, key: ed25519.NewKeyFromSeed(seed), socket: socket, rules: rules}
	return l, store.Load(db, document, &l.records)
}

// Check fills in the defaults of a registration that is asked for, and says what is wrong with it.
func (l *List) Check(r hostproto.Registration) (hostproto.Registration, error) {
	r.Label = strings.TrimSpace(r.Label)
	if r.Label == "" || len(r.Label) > maxLabel || strings.ContainsFunc(r.Label, unicode.IsControl) {
		return r, fmt.Errorf("label must be one line of 1 to %d bytes", maxLabel)
	}
	if r.Level == "" {
		r.Level = string(policy.Develop)
	} else if !slices.Contains(policy.Levels, policy.Level(r.Level)) {
		return r, fmt.Errorf("level must be observe, develop or full, not %q", r.Level)
	}
	if r.Profile == "" {
		r.Profile = profiles.All
	} else if _, _, known := l.rules().ProfileTools(r.Profile); !known {
		return r, fmt.Errorf("there is no profile %q; use all, coding or one of your own", r.Profile)
	}
	if len(r.Roots) > maxRoots {
		return r, fmt.Errorf("roots holds more than %d folders", maxRoots)
	}
	r.Roots = slices.Clone(r.Roots)
	for i, root := range r.Roots {
		var err error
		if !strings.HasPrefix(root, "/") {
			return r, fmt.Errorf("roots must be absolute paths, and %q is not", root)
		}
		r.Roots[i], err = paths.Canonical(root)
		if err != nil {
			return r, fmt.Errorf("roots: %w", err)
		}
	}
	return r, nil
}

// Create registers an agent, and returns the registration with its Command and Args.
func (l *List) Create(asked hostproto.Registration) (hostproto.Registration, error) {
	checked, err := l.Check(asked)
	if err != nil {
		return checked, err
	}
	r := record{Registration: checked}
	r.ID = store.NewID("reg")
	r.Created = time.Now().UTC().Truncate(time.Second)
	r.Command = ""
	r.Args = nil
	if _, builtin := profiles.Agents()[r.Profile]; !builtin {
		r.Tools, _, _ = l.rules().ProfileTools(r.Profile)
	}
	err = l.change(func(records []record) ([]record, error) {
		if len(records) >= maxRegistrations {
			return nil, fmt.Errorf("there are %d registrations; revoke some first", maxRegistrations)
		}
		return append(records, r), nil
	})
	if err != nil {
		return checked, err
	}
	return l.withCommand(r)
}

func (l *List) withCommand(r record) (_ hostproto.Registration, err error) {
	token := discovery.Sign(l.key, discovery.Claims{
		ID: r.ID, Label: r.Label, Level: r.Level, Profile: r.Profile, Tools: r.Tools, Roots: r.Roots, Socket: l.socket,
	})
	r.Args = []string{"--mcp", "--discovery", token}
	r.Command, err = os.Executable()
	return r.Registration, err
}

func (l *List) change(edit func([]record) ([]record, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next, err := edit(slices.Clone(l.records))
	if err == nil {
		err = store.Save(l.db, document, next)
	}
	if err == nil {
		l.records = next
	}
	return err
}

func index(records []record, id string) (int, error) {
	at := slices.IndexFunc(records, func(r record) bool { return r.ID == id })
	if at < 0 {
		return 0, fmt.Errorf("there is no registration %q", id)
	}
	return at, nil
}

func (l *List) find(id string) (record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at, err := index(l.records, id)
	if err != nil {
		return record{}, err
	}
	return l.records[at], nil
}

// Get returns a registration with its Command and Args.
func (l *List) Get(id string) (hostproto.Registration, error) {
	r, err := l.find(id)
	if err != nil {
		return r.Registration, err
	}
	return l.withCommand(r)
}

// All returns the registrations without their tokens, oldest first.
func (l *List) All() []hostproto.Registration {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make([]hostproto.Registration, len(l.records))
	for i, r := range l.records {
		all[i] = r.Registration
	}
	return all
}

// Revoke makes a registration's token invalid. The caller ends its sessions.
func (l *List) Revoke(id string) error {
	return l.change(func(records []record) ([]record, error) {
		at, err := index(records, id)
		if err != nil {
			return nil, err
		}
		return slices.Delete(records, at, at+1), nil
	})
}

// Verify returns the registration of a token that this engine signed and has not revoked.
func (l *List) Verify(token string) (hostproto.Registration, error) {
	claims, err := discovery.Parse(token)
	if err != nil {
		return hostproto.Registration{}, err
	}
	r, err := l.find(claims.ID)
	if err != nil || !claims.Key.Equal(l.key.Public()) {
		return hostproto.Registration{}, fault.RegistrationInvalid.Errorf(
			"this agent's registration has been revoked; ask the owner to connect the agent again")
	}
	return r.Registration, nil
}

// Sign returns a token that belongs to no registration, for a socket that serves one session whatever the token says.
func (l *List) Sign(claims discovery.Claims) string { return discovery.Sign(l.key, claims) }

// Prove answers a relay's challenge.
func (l *List) Prove(challenge []byte) []byte { return discovery.Prove(l.key, challenge) }

// LastAnswer returns what the owner last granted a registration's session, or nil.
func (l *List) LastAnswer(id string) *hostproto.Grant {
	r, _ := l.find(id)
	return r.LastAnswer
}

// SaveAnswer keeps an answer to fill in the next pairing form. Losing it costs only that.
func (l *List) SaveAnswer(id string, grant hostproto.Grant) {
	_ = l.change(func(records []record) ([]record, error) {
		at, err := index(records, id)
		if err == nil {
			records[at].LastAnswer = &grant
		}
		return records, err
	})
}
