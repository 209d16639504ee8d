package checkpoint

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/files"
)

// The methods in this file record a change of known paths. Their caller holds files.Lock.

// The most that one edit copies. More than that is written with no way back, or moved without a copy.
const (
	maxEditBytes = 256 << 20
	maxEditPaths = 50_000
)

// Fits reports whether what these paths hold can be kept, so that writing them is class change and not
// overwrite. It reads no content. A folder stands for itself, so name the files in it too.
func (s *Store) Fits(paths ...string) bool {
	var total int64
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			total += info.Size()
			if info.Size() > MaxFile || total > maxEditBytes {
				return false
			}
		}
	}
	return len(paths) <= maxEditPaths
}

// Class returns the class of a write to these paths.
func (s *Store) Class(paths ...string) policy.Class {
	if s.Fits(paths...) {
		return policy.Change
	}
	return policy.Overwrite
}

// Edit is a change that has been recorded and is being made.
type Edit struct {
	store *Store
	step  *step
	tops  []string // all its paths are at or below these
}

// beginEdit records the changes that prepare returns as pending. A command that runs meanwhile is not
// taken for their author.
func (s *Store) beginEdit(by Author, tops []string, prepare func(keep reader) ([]change, error)) (*Edit, error) {
	contents, err := s.contents()
	if err != nil {
		return nil, cannotRecord(err)
	}
	s.updateTrees(tops, false)
	s.storing.RLock()
	e := &Edit{store: s, tops: tops}
	changes, err := prepare(contents.Put)
	if err == nil {
		e.step = newStep(kindEdit, by, changes)
		e.step.pending = true
		err = s.record(e.step)
	}
	if err != nil {
		s.storing.RUnlock()
		return nil, cannotRecord(err)
	}
	e.claim()
	return e, nil
}

// claim keeps what happens at the edit's paths out of the steps of running commands, until release.
func (e *Edit) claim() {
	e.store.mu.Lock()
	defer e.store.mu.Unlock()
	e.store.edits = append(e.store.edits, e)
}

func (e *Edit) release() {
	s := e.store
	s.updateTrees(e.tops, true)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.edits = slices.DeleteFunc(s.edits, func(other *Edit) bool { return other == e })
}

func cannotRecord(err error) error {
	if fault.CodeOf(err) != fault.Failed {
		return err
	}
	return fault.Failed.Errorf(
		"nothing was changed, since it could not be recorded for undo: %v; if the disk is full, free some space", err)
}

// beingEdited returns a test for the paths that an edit is changing now.
func (s *Store) beingEdited() func(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	tops := map[string]bool{}
	for _, e := range s.edits {
		for _, top := range e.tops {
			tops[top] = true
		}
	}
	return func(path string) bool {
		if len(tops) > 0 && files.IsUnfinished(path) {
			return true
		}
		for ; len(tops) > 0 && path != "/"; path = filepath.Dir(path) {
			if tops[path] {
				return true
			}
		}
		return false
	}
}

// finish records how an edit ended.
func (e *Edit) finish(changes []change) {
	s := e.store
	e.step.changes, e.step.pending = changes, false
	_ = s.record(e.step) // if it stays pending, the next start looks at the files again
	s.storing.RUnlock()
	e.release()
}

// Begin keeps what paths hold now; they need not exist. After an error they must not be changed.
func (s *Store) Begin(by Author, paths ...string) (*Edit, error) {
	if !s.Fits(paths...) {
		return nil, fault.RevisionConflict.Errorf("the files have grown too large to keep for undo; call again")
	}
	all := withMissingFolders(paths...)
	return s.beginEdit(by, all, func(keep reader) ([]change, error) { return s.keepAll(all, keep) })
}

// withMissingFolders adds the folders that writing paths would make, and sorts each before its content.
func withMissingFolders(written ...string) []string {
	all := slices.Clone(written)
	for _, path := range written {
		all = append(all, files.MissingFolders(path)...)
	}
	slices.SortFunc(all, paths.Compare)
	return slices.Compact(all)
}

// keepAll returns a change for each path, whose outcome is still unknown. The copies are synced.
func (s *Store) keepAll(all []string, keep reader) (changes []change, err error) {
	for _, path := range all {
		before, err := readPath(path, MaxFile, keep)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{
			path: path, before: before.state, after: state{kind: unkeptFile}, inPlace: hasOtherNames(&before.stat),
		})
	}
	if !slices.ContainsFunc(changes, func(c change) bool { return c.before.hasContent() }) {
		return changes, nil
	}
	contents, _ := s.contents() // keep came from it
	return changes, contents.Sync()
}

func hasOtherNames(stat *unix.Stat_t) bool { return hasType(stat, unix.S_IFREG) && stat.Nlink > 1 }

// Done notes what the paths hold now, and forgets those that did not change.
func (e *Edit) Done() {
	contents, _ := e.store.contents() // the edit has opened it
	var changes []change
	for _, c := range e.step.changes {
		if now, err := readPath(c.path, MaxFile, contents.Put); err == nil {
			c.after = now.state
		}
		if !c.after.same(c.before) {
			changes = append(changes, c)
		}
	}
	e.finish(changes)
}

// ByOwner runs save, by which the owner writes a file through Belay. No running command is taken for its author.
func (s *Store) ByOwner(path string, save func() error) error {
	e := &Edit{store: s, tops: withMissingFolders(path)}
	s.updateTrees(e.tops, false)
	e.claim()
	defer e.release()
	return save()
}
