package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
)

// A checkpoint that fails after more than slowAttempt is not tried again for retryFactor times as long as it took.
const (
	slowAttempt = 250 * time.Millisecond
	retryFactor = 50
)

// Step is a command that is running between two checkpoints. Its methods may be called concurrently.
type Step struct {
	tree    *tree
	by      Author
	started time.Time
	outside map[string]bool // paths that it may write and no checkpoint covers, and whether they existed

	// Guarded by the tree's turn.
	began      time.Time // when it started, or was last resumed
	stopped    time.Time // when it was last paused, or ended
	ended      bool
	unrecorded bool // it has stopped, but its changes could not be recorded yet
	changed    map[string]bool
	notKept    []string
}

// Report is what a command changed.
type Report struct {
	Changed int      // files, without Git's own
	NotKept []string // what it changed or removed and no undo brings back; relative, if in the workspace
	Err     error    // why its changes could not be recorded yet
}

// Prepare begins a workspace's first checkpoint in the background, so that no command has to wait for it.
// The workspace stays open until the session's life ends. A second call for the same session does nothing.
func (s *Store) Prepare(life context.Context, root, session string) {
	key := [2]string{root, session}
	if _, again := s.prepared.LoadOrStore(key, true); again {
		return
	}
	t := s.use(root)
	s.inBackground(func() {
		if t.lock(s.life) != nil {
			return
		}
		defer t.unlock()
		if !t.ready.Load() {
			_ = t.checkpointBeforeCommand(s.life) // Problem tells of it
		}
	})
	context.AfterFunc(life, func() {
		s.prepared.Delete(key)
		s.inBackground(func() {
			t.endBackground(session)
			t.release()
		})
	})
}

// endBackground records what a session's programs did last, now that they have ended with it.
func (t *tree) endBackground(session string) {
	s := t.store
	its := func(st *Step) bool { return st.by.Session == session && st.ended }
	t.mustLock()
	defer t.unlock()
	s.mu.Lock()
	hasPrograms := slices.ContainsFunc(t.background, its)
	isLast := t.users == 1
	s.mu.Unlock()
	needsCheckpoint := hasPrograms || (isLast && t.used)
	if t.ready.Load() && needsCheckpoint {
		_ = t.checkpoint(s.life, false, nil) // the next one sees the same changes
	}
	t.used = t.used && !isLast
	s.mu.Lock()
	t.background = slices.DeleteFunc(t.background, its)
	s.mu.Unlock()
}

// Problem says why a command in a workspace will have no checkpoint, or returns "" if none is known.
func (s *Store) Problem(root string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.trees[root]; t != nil && t.problem != nil {
		return t.problem.Error()
	}
	return ""
}

// Keeps reports whether a checkpoint of a workspace holds all that is at a path now.
func (s *Store) Keeps(root, path string) bool {
	if !paths.Inside(root, path) || s.Problem(root) != "" {
		return false
	}
	sc := &scan{ctx: s.life, root: root, index: &index{}, skipped: s.Skipped}
	rel := relative(root, path)
	for above := filepath.Dir(rel); above != "."; above = filepath.Dir(above) {
		if isRebuildable(above) && sc.ignored.Has(filepath.Join(root, above)) {
			return !files.Exists(path)
		}
	}
	sc.at(rel)
	return sc.err == nil && !slices.ContainsFunc(sc.updates, func(u update) bool { return u.isUnkept() && !u.unread })
}

// checkpointBeforeCommand returns once all that a command could destroy is synced to the disk.
func (t *tree) checkpointBeforeCommand(ctx context.Context) error {
	s := t.store
	s.mu.Lock()
	problem := t.problem
	recent := time.Now().Before(t.retryAt)
	s.mu.Unlock()
	if problem != nil && recent {
		return problem
	}
	began := time.Now()
	err := t.checkpoint(ctx, true, nil)
	if err == nil {
		err = s.sync()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("no checkpoint of this workspace can be taken: %w", err)
	}
	s.mu.Lock()
	t.problem, t.retryAt = err, time.Time{}
	if took := time.Since(began); took > slowAttempt {
		t.retryAt = time.Now().Add(retryFactor * took)
	}
	s.mu.Unlock()
	if err != nil || problem != nil {
		s.Changed()
	}
	return err
}

// Start takes a checkpoint of by.Root. What changes there until End is the step's work. outside names the
// paths beyond the workspace that the command may write. After an error it has no way back.
func (s *Store) Start(ctx context.Context, by Author, outside ...string) (*Step, error) {
	t := s.use(by.Root)
	if err := t.lock(ctx); err != nil {
		t.release()
		return nil, err
	}
	defer t.unlock()
	if err := t.checkpointBeforeCommand(ctx); err != nil {
		t.release()
		return nil, err
	}
	st := &Step{tree: t, by: by, started: time.Now(), outside: map[string]bool{}, changed: map[string]bool{}}
	for _, path := range outside {
		st.outside[path] = files.Exists(path)
	}
	st.open()
	return st, nil
}

// RecordUnkept records that a command ran with no checkpoint, so that no undo claims to be complete.
func (s *Store) RecordUnkept(by Author) error {
	return s.record(newStep(kindCommand, by, []change{unkeptChange(by.Root)}))
}

// unkeptChange is a change of something that was not kept.
func unkeptChange(path string) change {
	return change{path: path, before: state{kind: unkeptFolder}, after: state{kind: unkeptFolder}}
}

func (st *Step) open() {
	t := st.tree
	st.began = time.Now()
	st.unrecorded = false
	t.used = true
	t.running = append(slices.DeleteFunc(t.running, func(other *Step) bool { return other == st }), st)
	st.setBackground(false)
	t.mark()
}

// stop records the step's changes so far. If that fails, the next checkpoint that succeeds does it.
func (st *Step) stop() error {
	t := st.tree
	st.stopped = time.Now()
	var ending *Step
	if slices.Contains(t.running, st) {
		ending, st.unrecorded = st, true
	}
	return t.checkpoint(context.Background(), false, ending)
}

func (st *Step) setBackground(runsOn bool) {
	t := st.tree
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	// Of a session's steps that have ended, only the last one is needed.
	t.background = slices.DeleteFunc(t.background, func(other *Step) bool {
		isReplaced := runsOn && st.ended && other.ended && other.by.Session == st.by.Session
		return other == st || isReplaced
	})
	if runsOn {
		t.background = append(t.background, st)
	}
}

// Pause says that the call has returned and left its program running. The owner goes on working, so
// what changes from now on is recorded apart from the step.
func (st *Step) Pause() {
	t := st.tree
	t.mustLock()
	defer t.unlock()
	if !st.ended && slices.Contains(t.running, st) {
		_ = st.stop()
		st.setBackground(true)
		t.mark()
	}
}

// Resume says that a call waits for the program again.
func (st *Step) Resume() {
	t := st.tree
	t.mustLock()
	defer t.unlock()
	if !st.ended && !slices.Contains(t.running, st) && t.checkpoint(context.Background(), false, nil) == nil {
		st.open()
	}
}

// End takes the checkpoint after the command. It is called once.
func (st *Step) End() Report { return st.end(false) }

// EndWithProgramsRunning is End for a command that has left programs running, which end with its session.
func (st *Step) EndWithProgramsRunning() Report { return st.end(true) }

func (st *Step) end(runsOn bool) Report {
	t := st.tree
	defer t.release()
	t.mustLock()
	defer t.unlock()
	err := st.stop()
	st.ended = true
	st.setBackground(runsOn)
	t.mark()
	if changes := st.changesOutside(); len(changes) > 0 {
		outside := newStep(kindCommand, st.by, changes)
		err = errors.Join(err, t.store.record(outside))
		st.add([]*step{outside})
	}
	return Report{len(st.changed), st.notKept, err}
}

// changesOutside finds what the command changed beyond the workspace. That includes a commit, if the
// workspace is a linked worktree or only a part of its repository.
func (st *Step) changesOutside() (changes []change) {
	for path, existed := range st.outside {
		if existed != files.Exists(path) || changedAtOrBelow(path, st.started) {
			changes = append(changes, unkeptChange(path))
		}
	}
	if git := st.tree.gitOutside; git != "" && (changedAtOrBelow(filepath.Join(git, "HEAD"), st.started) ||
		changedAtOrBelow(filepath.Join(git, "logs", "HEAD"), st.started)) {
		changes = append(changes, unkeptChange(git))
	}
	return changes
}

// add counts those of some steps that are this one's.
func (st *Step) add(recorded []*step) {
	for _, r := range recorded {
		if r.id != st.by.Operation {
			continue
		}
		for _, c := range r.changes {
			if c.isFile() {
				st.changed[c.path] = true
			}
		}
		st.notKept = append(st.notKept, r.heading.NotKept...)
	}
	slices.Sort(st.notKept)
	st.notKept = slices.Compact(st.notKept)
}
