// Package rules keeps the owner's rules, and refuses to loosen them without the owner's confirmation.
package rules

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
)

// MaxRules is how many rules of all kinds can be stored.
const MaxRules = 20_000

// Options is what a Store is handed.
type Options struct {
	Dir      string
	Key      []byte
	FreshKey bool // the key was just made, so no rules file is expected
	Confirm  func(context.Context, hostproto.Confirmation) error
	Notice   func(string)
}

// Store holds the rules in force.
type Store struct {
	Options
	current atomic.Pointer[policy.CompiledRules]
	watcher *fsnotify.Watcher
	stopped chan struct{}
	dialog  chan struct{} // full while the host shows a confirmation

	mu        sync.Mutex // held while the files are written or checked, never during a confirmation
	serial    int64
	saved     []byte        // the file as it was last written
	waiting   *confirmation // the latest, which may have ended
	observers []func(before, after *policy.CompiledRules)
}

// Open loads the rules, and watches their file until Close.
func Open(options Options) (*Store, error) {
	s := &Store{Options: options, stopped: make(chan struct{}), dialog: make(chan struct{}, 1)}
	s.current.Store(policy.Compile(policy.Rules{}))
	if err := s.load(); err != nil {
		return nil, err
	}
	return s, s.watch()
}

// Current returns the rules in force.
func (s *Store) Current() *policy.CompiledRules { return s.current.Load() }

// Observe has observer called after every change, before the change returns.
func (s *Store) Observe(observer func(before, after *policy.CompiledRules)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observers = append(s.observers, observer)
}

// Change is one change to the rules.
type Change struct {
	// Edit changes a copy of the rules. It may be called twice.
	Edit func(*policy.Rules) error
	// Warning, if set, is confirmed even if nothing is loosened.
	Warning string
}

// Apply makes a change. Whatever it loosens, judged by the rules before and after, is confirmed first.
// Every change withdraws an earlier one that still waits for its confirmation.
func (s *Store) Apply(ctx context.Context, change Change) error {
	s.mu.Lock()
	unconfirmed, err := s.applyIfConfirmed(change, nil)
	if err == nil && unconfirmed == nil {
		s.replaceWaiting(nil)
	}
	s.mu.Unlock()
	if err != nil || unconfirmed == nil {
		return err
	}
	return s.confirmAndApply(ctx, change, unconfirmed)
}

// applyIfConfirmed makes the change if confirmed holds all that it loosens, and otherwise returns all that it loosens.
// It needs the store's lock.
func (s *Store) applyIfConfirmed(change Change, confirmed []string) ([]string, error) {
	before := s.Current()
	after := clone(&before.Rules)
	if err := change.Edit(&after); err != nil {
		return nil, err
	}
	if count(&after) > max(MaxRules, count(&before.Rules)) {
		//nolint:staticcheck // a name
		return nil, fmt.Errorf("Belay stores at most %d rules; remove some first", MaxRules)
	}
	lines := loosens(&before.Rules, &after)
	if change.Warning != "" {
		lines = append([]string{change.Warning}, lines...)
	}
	if slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(confirmed, line) }) {
		return lines, nil
	}
	if err := s.save(&after); err != nil {
		return nil, fmt.Errorf("nothing was changed, because the rules could not be saved: %w", err)
	}
	s.setCurrent(after)
	return nil, nil
}

func (s *Store) setCurrent(rules policy.Rules) {
	after := s.Current().Recompile(rules)
	before := s.current.Swap(after)
	for _, observer := range s.observers {
		observer(before, after)
	}
}
