package checkpoint

import (
	"context"
	"database/sql"
	"maps"
	"path"
	"slices"
	"time"

	"belay/engine/internal/base/treewatch"
)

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
	if !u.isChange() {
		return false
	}
	name := path.Base(u.rel)
	folderHasNewMode := u.kind == unkeptFolder && u.old.mode != u.mode
	return name == ".gitignore" || name == "exclude" || isGitIndex(u.rel) || folderHasNewMode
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
	watcherIsEnough := complete && !t.stale
	if watcherIsEnough && len(t.running) > 0 {
		watcherIsEnough = !slices.ContainsFunc(changes, hidesWrite)
	}
	if watcherIsEnough {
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
		sc.ignoreRulesChanged = reconsider
		sc.counted = true
		sc.updates = make([]update, 0, added)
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
		if err := t.save(entries, recorded); err != nil {
			return err
		}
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

// save stores new entries of the index, and their steps, in one transaction.
func (t *tree) save(entries []entry, steps []*step) error {
	var parts int
	err := t.store.transact(func(tx *sql.Tx) (err error) {
		for _, st := range steps {
			if err := st.save(tx); err != nil {
				return err
			}
		}
		parts, err = saveEntries(tx, t.root, t.index.parts, entries)
		return err
	})
	if err != nil {
		return err
	}
	t.index.parts = parts
	t.index.rows += len(entries)
	return nil
}
