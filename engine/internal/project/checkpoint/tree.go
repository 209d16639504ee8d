package checkpoint

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/treewatch"
	"belay/engine/internal/base/worktree"
)

// keepOpen is how long a workspace's index and watcher stay after its last session, for scripts that
// connect for each call.
const keepOpen = 5 * time.Minute

// tree is a workspace whose checkpoints are being taken.
type tree struct {
	store *Store
	root  string

	// Guarded by store.mu.
	users      int
	idle       *time.Timer
	problem    error // why the last checkpoint failed
	retryAt    time.Time
	unrecorded []Author // of steps whose changes the last checkpoint failed to record
	background []*Step  // steps whose program may still run, though no call waits for it

	ready    atomic.Bool // the first checkpoint has been taken
	progress atomic.Pointer[progress]

	// turn locks the fields below. It is a channel, so that a wait for a first checkpoint can be cancelled.
	turn               chan struct{}
	index              *index
	watcher            *treewatch.Reader
	marker             *marker
	running            []*Step         // oldest first
	scanned            time.Time       // when the last scan began
	linked             map[string]bool // files with several hard links, which can change with no event
	gitOutside         string          // Git's folder, if it is not in the workspace
	stale              bool            // the next scan must be a walk
	ignoreRulesChanged bool            // see scan
	used               bool            // a command has run here since the tree had no user
}

// use returns a workspace's tree, which stays open until it is released.
func (s *Store) use(root string) *tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.trees[root]
	if t == nil {
		t = &tree{store: s, root: root, turn: make(chan struct{}, 1)}
		s.trees[root] = t
	}
	if t.idle != nil {
		t.idle.Stop()
	}
	t.users++
	return t
}

func (t *tree) release() {
	s := t.store
	s.mu.Lock()
	defer s.mu.Unlock()
	t.users--
	if t.users == 0 {
		t.idle = time.AfterFunc(keepOpen, func() { s.inBackground(t.closeIfIdle) })
	}
}

func (t *tree) lock(ctx context.Context) error {
	select {
	case t.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *tree) mustLock() { t.turn <- struct{}{} }
func (t *tree) unlock()   { <-t.turn }

func (t *tree) closeIfIdle() {
	t.mustLock()
	defer t.unlock()
	if t.isIdle() {
		t.unload()
	}
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if t.users == 0 && t.index == nil && t.store.trees[t.root] == t {
		delete(t.store.trees, t.root)
	}
}

func (t *tree) isIdle() bool {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	return t.users == 0
}

func (t *tree) close() {
	t.mustLock()
	defer t.unlock()
	t.catchUp(context.Background()) // with what programs that were left running did last
	t.unload()
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if t.idle != nil {
		t.idle.Stop()
	}
}

// load reads the stored index, and records what happened after it if the last engine was killed.
func (t *tree) load() error {
	if t.index != nil {
		return nil
	}
	s := t.store
	contents, err := s.contents()
	if err != nil {
		return err
	}
	s.followRename(t.root)
	ix, err := s.loadIndex(t.root)
	if err != nil {
		return err
	}
	ix.top.each("", func(_ string, n *node) {
		if n.hasContent() && !contents.Has(n.hash) {
			n.stamp = 0 // a power cut lost the copy
		}
	})
	t.index = ix
	t.stale = true
	t.ignoreRulesChanged = true
	t.linked = map[string]bool{}
	if git := worktree.GitFolder(t.root); git != "" && !paths.Inside(t.root, git) {
		t.gitOutside = git
	}
	if err = t.recover(); err == nil {
		t.marker, err = createMarker(s.markerPath(t.root), t.root)
	}
	if err != nil {
		t.index = nil
	}
	return err
}

func (t *tree) unload() {
	if t.index == nil {
		return
	}
	t.ready.Store(false)
	if t.watcher != nil {
		t.watcher.Close()
	}
	// A step that is still listed could not be recorded. Its marker stays, for the next load.
	t.marker.close(len(t.running) == 0 && t.store.sync() == nil)
	t.index = nil
	t.watcher = nil
	t.marker = nil
	t.running = nil
	t.linked = nil
	t.used = false
}

// update brings the index up to date at some absolute paths alone. If theirs is set, the difference is the
// caller's own work, which it records itself.
func (t *tree) update(changed []string, theirs bool) {
	var below []treewatch.Change
	for _, path := range changed {
		if rel, inside := paths.Below(t.root, path); inside && rel != "" {
			below = append(below, treewatch.Change{Path: rel, Below: true})
		}
	}
	if t.index == nil || t.index.parts == 0 || len(below) == 0 {
		return
	}
	sc := t.newScan(context.Background(), false)
	sc.since = time.Time{}
	sc.some(below)
	err := t.commit(sc, func() []*step {
		if theirs {
			return nil
		}
		return t.assignToSteps(sc.updates, nil)
	})
	t.stale = t.stale || err != nil || sc.partial
}

// updateTrees is update for each open workspace that holds one of the paths.
func (s *Store) updateTrees(changed []string, theirs bool) {
	for _, t := range s.openTrees() {
		if t.ready.Load() && slices.ContainsFunc(changed, t.holds) {
			t.mustLock()
			t.update(changed, theirs)
			t.unlock()
		}
	}
}

func (t *tree) holds(path string) bool { return paths.Inside(t.root, path) }

func (t *tree) absolute(rel string) string { return filepath.Join(t.root, rel) }
