package sandbox

import (
	"sync"

	"belay/engine/internal/base/environ"
)

// Owner is the login environment that commands get.
type Owner struct {
	Environ  func() []string
	LookPath func(name string) (string, error)
}

// Sandboxes describes one engine's sandboxes.
type Sandboxes struct {
	home     string
	owner    Owner
	goProxy  func() string
	userHome func() string

	mu       sync.Mutex
	prepared map[cache]bool
	copies   map[string]setupCopy // by their paths
}

// New returns the Sandboxes of the engine whose home is given.
func New(home string, owner Owner) *Sandboxes {
	s := &Sandboxes{home: home, owner: owner, prepared: map[cache]bool{}, copies: map[string]setupCopy{}}
	s.goProxy = sync.OnceValue(s.askGo)
	s.userHome = sync.OnceValue(s.findUserHome)
	return s
}

func (s *Sandboxes) getenv(name string) string { return environ.Get(s.owner.Environ(), name) }
