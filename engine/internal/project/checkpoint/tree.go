package checkpoint

import (
	"context"
	"database/sql"
	"maps"
	"path"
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

	// turn is the lock of all below. It is a channel, so that a wait for a first checkpoint can be cancelled.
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
	t.index, t.stale, t.ignoreRulesChanged, t.linked = ix, true, true, map[string]bool{}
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
	t.index, t.watcher, t.marker, t.running, t.linked, t.used = nil, nil, nil, nil, nil, false
}

func (t *tree) newScan(ctx context.Context, strict bool) *scan {
	sc := &scan{ctx: ctx, root: t.root, index: t.index, skipped: t.store.Skipped, strict: strict}
	if len(t.running) > 0 {
		sc.since = t.scanned
	}
	return sc
}

// checkpoint brings the index up to date, and records the difference as the work of the running steps.
// ending, which may be nil, is the step for whose end it is taken.
func (t *tree) checkpoint(ctx context.Context, strict bool, ending *Step) error {
	if err := t.load(); err != nil {
		return err
	}
	if t.watcher == nil {
		t.watcher = treewatch.Open(t.root)
	}
	began := time.Now()
	sc, walked := t.find(ctx, strict)
	t.stale = true // until what the watcher gave has been recorded
	err := t.commit(sc, func() []*step { return t.assignToSteps(sc.updates, ending) })
	t.noteUnrecorded(err != nil && ctx.Err() == nil)
	if err != nil {
		return err
	}
	if walked {
		clear(t.linked)
	}
	for _, rel := range sc.linked {
		t.linked[rel] = true
	}
	t.stale, t.scanned = sc.partial, began
	notYetApplied := t.ignoreRulesChanged && !sc.ignoreRulesChanged
	t.ignoreRulesChanged = notYetApplied || sc.partial || slices.ContainsFunc(sc.updates, changesWhatIsKept)
	t.running = slices.DeleteFunc(t.running, func(st *Step) bool { return st.unrecorded })
	t.ready.Store(true)
	return nil
}

// noteUnrecorded says whether the changes of the running steps are missing from the record.
func (t *tree) noteUnrecorded(missing bool) {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	t.unrecorded = nil
	for _, st := range t.running {
		if missing {
			t.unrecorded = append(t.unrecorded, st.by)
		}
	}
}

// changesWhatIsKept reports whether a folder that is not kept may have to be, after this update.
func changesWhatIsKept(u update) bool {
	name := path.Base(u.rel)
	return u.isChange() && (name == ".gitignore" || name == "exclude" || isGitIndex(u.rel) ||
		u.kind == unkeptFolder && u.old.mode != u.mode)
}

// find scans what the watcher names, or else the whole workspace.
func (t *tree) find(ctx context.Context, strict bool) (sc *scan, walked bool) {
	changes, complete := t.watcher.Drain()
	reconsider := t.ignoreRulesChanged && strict
	// A file that came, was written and went may have been a second name of one that is still there.
	hidesWrite := func(c treewatch.Change) bool {
		n, _ := t.index.find(c.Path)
		return c.Transient && n.kind != unkeptFolder && gitFolderOf(c.Path) == ""
	}
	if complete && !t.stale && (len(t.running) == 0 || !slices.ContainsFunc(changes, hidesWrite)) {
		var also []treewatch.Change
		for rel := range maps.Keys(t.linked) {
			also = append(also, treewatch.Change{Path: rel, Below: true})
		}
		if reconsider {
			for rel := range t.index.unkeptFolders {
				also = append(also, treewatch.Change{Path: rel, Below: true})
			}
		}
		sc = t.newScan(ctx, strict)
		sc.ignoreRulesChanged = reconsider
		sc.some(append(also, changes...))
		if !sc.dropped && !slices.ContainsFunc(sc.linked, func(rel string) bool { return !t.linked[rel] }) {
			return sc, false
		}
		sc.closed.close()
	}
	sc = t.newScan(ctx, strict)
	sc.ignoreRulesChanged = reconsider
	sc.all()
	if added := sc.added; sc.dropped && sc.err == nil {
		sc.closed.close()
		sc = t.newScan(ctx, strict)
		sc.ignoreRulesChanged, sc.counted, sc.updates = reconsider, true, make([]update, 0, added)
		sc.all()
	}
	return sc, true
}

// commit copies what a scan found, and then stores the new entries and the steps in one transaction.
func (t *tree) commit(sc *scan, steps func() []*step) error {
	s, ix := t.store, t.index
	defer sc.closed.close()
	if sc.err != nil {
		return sc.err
	}
	s.storing.RLock()
	defer s.storing.RUnlock()
	err := s.copyContents(sc, s.Settings().BudgetBytes-ix.bytes, func(p *progress) {
		t.progress.Store(p)
		s.Changed()
	})
	if t.progress.Swap(nil) != nil {
		s.Changed()
	}
	if err != nil {
		return err
	}
	entries := make([]entry, 0, len(sc.updates))
	for _, u := range sc.updates {
		if !u.old.same(u.state) {
			entries = append(entries, u.entry)
		}
	}
	var recorded []*step
	if ix.parts > 0 {
		recorded = steps()
	}
	if len(entries) > 0 || len(recorded) > 0 || ix.parts == 0 {
		var parts int
		err := s.transact(func(tx *sql.Tx) (err error) {
			for _, st := range recorded {
				if err := st.save(tx); err != nil {
					return err
				}
			}
			parts, err = saveEntries(tx, t.root, ix.parts, entries)
			return err
		})
		if err != nil {
			return err
		}
		ix.parts, ix.rows = parts, ix.rows+len(entries)
	}
	for _, u := range sc.updates {
		ix.set(u.entry)
	}
	for _, running := range t.running {
		running.add(recorded)
	}
	s.compactIndex(t.root, ix)
	if len(entries)+len(recorded) > 0 {
		s.recorded()
	}
	return nil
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
