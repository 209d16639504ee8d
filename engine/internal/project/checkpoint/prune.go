package checkpoint

import (
	"context"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
)

const (
	settingsName = "checkpoints"
	day          = 24 * time.Hour
	minBudget    = 1 << 20
	maxAgeDays   = 3650
	// maxSteps bounds the database, and the memory for the table of copies, where steps are many and small.
	maxSteps = 100_000
	// recordsPerCount is how many records are written between two looks at the number of steps.
	recordsPerCount = maxSteps / 4
	stepsPerQuery   = 2_000
	// headingExtraAge is how much longer than its copies a step is named as pruned.
	headingExtraAge = 180 * day
)

// Settings say how much is kept. Past either limit, the oldest steps are pruned.
type Settings struct {
	BudgetBytes int64 `json:"budgetBytes"`
	MaxAgeDays  int   `json:"maxAgeDays"`
}

var defaults = Settings{BudgetBytes: 10 << 30, MaxAgeDays: 30}

func (s Settings) oldest() int64 {
	return time.Now().Add(-time.Duration(s.MaxAgeDays) * day).UnixMilli()
}

// Settings returns the limits.
func (s *Store) Settings() Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings
}

// SetSettings stores new limits, and prunes what is past them.
func (s *Store) SetSettings(ctx context.Context, next Settings) error {
	if next.BudgetBytes < minBudget {
		return fault.InvalidArgument.Errorf("the budget must be at least %d bytes (1 MiB)", minBudget)
	}
	if next.MaxAgeDays < 1 || next.MaxAgeDays > maxAgeDays {
		return fault.InvalidArgument.Errorf("the age must be from 1 to %d days", maxAgeDays)
	}
	if err := store.Save(s.DB, settingsName, next); err != nil {
		return err
	}
	s.mu.Lock()
	s.settings = next
	for _, t := range s.trees {
		t.problem = nil // the next command finds out
	}
	s.mu.Unlock()
	return s.prune(ctx)
}

// Used returns how many bytes the copies take.
func (s *Store) Used() (total int64) {
	entries, _ := os.ReadDir(s.folder("packs"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".pack" {
			total += info.Size()
		}
	}
	return total
}

// pruneByAge prunes in the background if anything is too old, and looks again some hours later.
func (s *Store) pruneByAge() {
	s.inBackground(func() {
		s.pruneOldSteps()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.life.Err() == nil {
			s.pruneTimer = time.AfterFunc(day/4, s.pruneByAge)
		}
	})
}

// pruneOldSteps prunes if steps are too old or too many.
func (s *Store) pruneOldSteps() {
	var due bool
	err := s.DB.QueryRow(`SELECT EXISTS (SELECT 1 FROM checkpoint_steps WHERE NOT pruned AND
		(time < ?1 OR seq <= (SELECT max(seq) FROM checkpoint_steps) - ?2))
		OR EXISTS (SELECT 1 FROM checkpoint_index GROUP BY root HAVING max(time) < ?1)`,
		s.Settings().oldest(), maxSteps).Scan(&due)
	if err == nil && due {
		s.pruneAndLog()
	}
}

// pruneBySize prunes if the copies are over the budget.
func (s *Store) pruneBySize() {
	if !s.opened.Load() {
		return
	}
	contents, _ := s.contents()
	size := contents.Size()
	s.mu.Lock()
	due := size > max(s.settings.BudgetBytes, s.pruneAbove)
	if due {
		s.pruneAbove = math.MaxInt64 // one at a time
	}
	s.mu.Unlock()
	if due {
		s.pruneAndLog()
	}
}

func (s *Store) pruneAndLog() {
	if err := s.prune(s.life); err != nil && s.life.Err() == nil {
		slog.Warn("old checkpoints could not be pruned", "error", err)
	}
}

// prune forgets what is past the limits, and removes the copies that nothing names any more.
func (s *Store) prune(ctx context.Context) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	contents, err := s.contents()
	if err != nil {
		return err
	}
	defer func() {
		size := contents.Size()
		s.mu.Lock()
		s.pruneAbove = size + s.settings.BudgetBytes/20 // what could not be freed must not start it again at once
		s.mu.Unlock()
		s.Changed()
	}()
	// From a moment when nobody is storing, each copy is either named in the database or tracked.
	for !s.storing.TryLock() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	live := contents.Track()
	s.storing.Unlock()
	defer live.Close()
	if err := s.markLive(ctx, live); err != nil {
		return err
	}
	if err := s.sync(); err != nil { // no step may outlive its copies
		return err
	}
	return live.Sweep(ctx)
}
