package checkpoint

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
)

// ErrHalfDone is in the error of an undo that failed, and could not put everything back as it had been.
var ErrHalfDone = errors.New("some files have been taken back and some have not")

// Undo takes changes back, all or none, and records that as by's step so that it can be taken back too.
// check sees the plan once nothing else in Belay can change its paths, and can refuse it.
func (s *Store) Undo(ctx context.Context, request Request, by Author, check func(*Plan) error) (*Plan, error) {
	locks, err := s.lockForUndo(ctx, request.Selection)
	if err != nil {
		return nil, err
	}
	defer locks.unlock()
	p := s.newPlan(request)
	defer p.closed.close()
	if err := p.decide(ctx); err != nil {
		return nil, err
	}
	if err := check(p); err != nil {
		return nil, err
	}
	if err := p.Check(); err != nil {
		return nil, err
	}
	s.storing.RLock()
	defer s.storing.RUnlock()
	st, w, err := p.record(by)
	if err != nil || st == nil {
		return p, err
	}
	p.closed.close()
	failure := w.apply(ctx)
	if failure != nil && s.rollBack(st) {
		failure = fault.CodeOf(failure).Errorf("nothing was undone: %v", failure)
	} else if failure != nil {
		failure = errors.Join(failure, ErrHalfDone)
	}
	_ = s.finishUndo(st) // if it stays pending, the next start does this
	for _, t := range locks.trees {
		t.update(w.paths(), true)
	}
	return p, failure
}

// undoLocks are what an undo holds.
type undoLocks struct {
	trees   []*tree
	release []func()
}

func (l *undoLocks) unlock() {
	for _, release := range slices.Backward(l.release) {
		release()
	}
}

// lockForUndo keeps Belay's tools and checkpoints out of the selection's workspaces.
func (s *Store) lockForUndo(ctx context.Context, sel Selection) (*undoLocks, error) {
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	c, err := s.choose(sel)
	if err != nil {
		return nil, err
	}
	claimed := slices.Clone(c.roots)
	covered := func(path string) bool {
		return paths.InsideAny(claimed, path)
	}
	for _, h := range c.histories(false) {
		if !covered(h.path) {
			claimed = append(claimed, h.path)
		}
	}
	unlock, err := files.Lock(ctx, claimed...)
	if err != nil {
		return nil, err
	}
	s.rewriting.Lock()
	l := &undoLocks{release: []func(){unlock, s.rewriting.Unlock}}
	for _, t := range s.openTrees() {
		if !covered(t.root) && !slices.ContainsFunc(claimed, t.holds) {
			continue
		}
		if err := t.lock(ctx); err != nil {
			l.unlock()
			return nil, err
		}
		l.trees = append(l.trees, t)
		l.release = append(l.release, t.unlock)
		if t.ready.Load() {
			_ = t.checkpoint(ctx, false, nil) // only so that the undo is not taken for the work of others
		}
	}
	return l, nil
}

// record keeps all that the plan replaces, and stores the undo as a pending step. All of it is synced.
func (p *Plan) record(by Author) (*step, *writing, error) {
	s := p.store
	contents, err := s.contents()
	if err != nil {
		return nil, nil, cannotRecord(err)
	}
	w := &writing{contents: contents}
	var changes []change
	for _, it := range p.items {
		c := change{path: it.path, reverses: it.reverses, inTrash: it.inTrash()}
		if it.writes() {
			c.before, c.after = it.from, it.to
			wasReplaced := slices.ContainsFunc(it.changes, func(c change) bool { return !c.inPlace })
			c.inPlace = hasOtherNames(&it.now.stat) && len(it.changes) > 0 && !wasReplaced
			lacksCopy := it.from.kind == unkeptFile || it.from.hasContent() && !contents.Has(it.from.hash)
			if lacksCopy && !it.moves {
				if err := p.keep(it, contents.Put); err != nil {
					return nil, nil, cannotRecord(err)
				}
				c.before = it.from
			}
			w.add(c, it.now)
		}
		if it.writes() || len(it.reverses) > 0 {
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 {
		return nil, nil, nil
	}
	by.Root = p.steps[0].root
	st := newStep(kindUndo, by, changes)
	st.pending = true
	st.unlisted = len(w.writes) == 0
	if err := s.record(st); err != nil {
		return nil, nil, cannotRecord(err)
	}
	if err := s.sync(); err != nil {
		st.changes = nil
		_ = s.record(st) // if it stays, the next start carries out the undo that was asked for
		return nil, nil, cannotRecord(err)
	}
	w.seq = st.seq
	return st, w, nil
}

// keep stores what a path holds now, even if a command has made it unreadable.
func (p *Plan) keep(it *item, put reader) error {
	limit := max(sizeLimit(it.path), maxReplaced)
	now, err := readPath(it.path, limit, put)
	if err == nil && now.kind == unkeptFile && chmod(it.path, now.mode|unix.S_IRUSR) == nil {
		mode := now.mode
		now, err = readPath(it.path, limit, put)
		if err := chmod(it.path, mode); err != nil {
			return err
		}
		again, _ := readPath(it.path, 0, hashOnly)
		now.mode, now.stat = mode, again.stat
	}
	switch {
	case err != nil:
		return err
	case unkept(&now.stat) != unkept(&it.now.stat), it.from.hasContent() && !now.sameContent(it.from):
		return changedMeanwhile(it.path)
	case !now.hasContent():
		return &os.PathError{Op: "read", Path: it.path, Err: os.ErrPermission}
	}
	it.now, it.from = now, now.state
	return nil
}

func changedMeanwhile(path string) error {
	return fault.RevisionConflict.Errorf("%s changed during the undo; call again", files.Quoted(path))
}

// rollBack puts back what a failed undo has written. It leaves in st the changes that it could not take back.
func (s *Store) rollBack(st *step) (whole bool) {
	reversed := make([]change, 0, len(st.changes))
	for _, c := range st.changes {
		c.before, c.after = c.after, c.before
		reversed = append(reversed, c)
	}
	if w, err := s.resume(st.seq, reversed); err == nil {
		w.continueOnError = true
		_ = w.apply(context.Background()) // what is left is found below
	}
	st.changes = slices.DeleteFunc(st.changes, func(c change) bool { return !isApplied(c) })
	return len(st.changes) == 0
}

// isApplied reports whether a path holds what a change gives it.
func isApplied(c change) bool {
	if c.before.same(c.after) {
		return false
	}
	now, err := readPath(c.path, max(c.after.size, MaxFile), hashOnly)
	return err == nil && now.as(c.after).same(c.after)
}

// finishUndo stores an undo as ended, and marks the changes that it took back.
func (s *Store) finishUndo(st *step) error {
	marked := map[int64]*step{}
	at := map[int64]map[string]*change{}
	// To take back an undo brings back what that one took back.
	var mark func(seq int64, path string, undone bool) error
	mark = func(seq int64, path string, undone bool) error {
		if at[seq] == nil {
			steps, err := s.steps("seq = ? AND NOT pruned", seq)
			if err != nil {
				return err
			}
			at[seq] = map[string]*change{}
			for _, earlier := range steps {
				for i, c := range earlier.changes {
					marked[seq] = earlier
					at[seq][c.path] = &earlier.changes[i]
				}
			}
		}
		c := at[seq][path]
		if c == nil {
			return nil
		}
		c.undone = undone
		for _, earlier := range c.reverses {
			if err := mark(earlier, path, !undone); err != nil {
				return err
			}
		}
		return nil
	}
	for _, c := range st.changes {
		for _, seq := range c.reverses {
			if err := mark(seq, c.path, true); err != nil {
				return err
			}
		}
	}
	st.pending, st.folderID, marked[st.seq] = false, folderID(st.root), st
	defer s.recorded()
	return s.transact(func(tx *sql.Tx) error {
		for _, each := range marked {
			if err := each.save(tx); err != nil {
				return err
			}
		}
		return nil
	})
}
