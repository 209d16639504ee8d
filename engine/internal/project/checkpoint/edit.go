package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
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

// Writer returns the way to write a file whose plan had this class.
func (s *Store) Writer(by Author, class policy.Class) func(paths.Path, files.Content) error {
	return func(p paths.Path, content files.Content) error {
		if class != policy.Overwrite && !s.Fits(p.Real) {
			return fault.RevisionConflict.Errorf("%s has grown too large to keep for undo; call again", p.Rel)
		}
		return s.Write(by, p, content)
	}
}

// Write is files.Write.
func (s *Store) Write(by Author, p paths.Path, content files.Content) error {
	all := withMissingFolders(p.Real)
	e, err := s.beginEdit(by, all, func(keep reader) ([]change, error) {
		changes, err := s.keepAll(all, keep)
		if err != nil {
			return nil, err
		}
		for i := range changes {
			changes[i].after = state{kind: folder}
		}
		written := &changes[len(changes)-1]
		written.after = state{kind: file, mode: written.before.mode}
		written.after.hash, written.after.size, err = keep(bytes.NewReader(content.Data))
		return changes, err
	})
	if err != nil {
		return err
	}
	content.InPlace = s.sync // a write in place that is cut short is finished from the record
	err = files.Write(p, content)
	// The content is not read back: whatever the file holds by now besides it is somebody else's work.
	var made []change
	for _, c := range e.step.changes {
		now, _ := readPath(c.path, 0, hashOnly)
		if c.after.kind == folder && now.kind == folder || c.after.kind == file && err == nil {
			c.after.mode = now.mode
			made = append(made, c)
		}
	}
	e.finish(slices.DeleteFunc(made, func(c change) bool { return c.before.same(c.after) }))
	return err
}

// MakeFolder is files.MakeFolder.
func (s *Store) MakeFolder(by Author, p paths.Path) error {
	if files.Exists(p.Real) {
		return files.MakeFolder(p)
	}
	e, err := s.Begin(by, p.Real)
	if err != nil {
		return err
	}
	defer e.Done()
	return files.MakeFolder(p)
}

// snapshot keeps all that is at and below a path. It returns the changes that removing it would be.
func (s *Store) snapshot(path string) (changes []change, err error) {
	sc := &scan{ctx: context.Background(), root: filepath.Dir(path), index: &index{}, skipped: s.Skipped}
	sc.at(filepath.Base(path))
	if sc.err != nil {
		return nil, sc.err
	}
	if err := s.copyContents(sc, maxEditBytes, nil); err != nil {
		return nil, err
	}
	for _, u := range sc.updates {
		if u.exists() {
			changes = append(changes, change{path: filepath.Join(sc.root, u.rel), before: u.state})
		}
	}
	return changes, nil
}

// moving returns the changes that a rename is: everything goes from one place, and comes to the other.
func (s *Store) moving(from, to string, inTrash bool) ([]change, error) {
	changes, err := s.snapshot(from)
	for _, c := range changes {
		changes = append(changes, change{path: to + c.path[len(from):], after: c.before, inTrash: inTrash})
	}
	return changes, err
}

// Move is files.Move.
func (s *Store) Move(by Author, from, to paths.Path) error {
	missing := files.MissingFolders(to.Real)
	e, err := s.beginEdit(by, append([]string{from.Real, to.Real}, missing...), func(reader) ([]change, error) {
		return s.moving(from.Real, to.Real, false)
	})
	if err != nil {
		return err
	}
	var made []change
	err = files.Move(from, to)
	for _, path := range missing {
		if now, _ := readPath(path, 0, hashOnly); now.kind == folder {
			made = append(made, change{path: path, after: now.state})
		}
	}
	if err == nil {
		made = append(made, e.step.changes...)
	}
	e.finish(made)
	return err
}

// Trash is trash.Put. An undo takes the item out of the Trash, and works after the Trash was emptied too.
func (s *Store) Trash(by Author, trash files.Trash, p paths.Path) error {
	var e *Edit
	err := trash.Put(p, func(to string) (err error) {
		e, err = s.beginEdit(by, []string{p.Real}, func(keep reader) ([]change, error) {
			changes, err := s.moving(p.Real, to, true)
			return append(changes, trashNote(to, keep)...), err
		})
		return err
	})
	switch {
	case e != nil && err != nil:
		e.finish(nil)
	case e != nil:
		e.finish(e.step.changes)
	}
	return err
}

// trashNote returns the making of the note from which file managers restore an item, if it has one.
func trashNote(trashed string, keep reader) []change {
	path := files.TrashNote(trashed)
	if note, err := readPath(path, MaxFile, keep); err == nil && note.kind == file {
		return []change{{path: path, after: note.state, inTrash: true}}
	}
	return nil
}

// KeepRemoved keeps a file that a command made and may not leave, and calls remove whether or not that worked.
// The review lists the file, and only the owner can bring it back.
func (s *Store) KeepRemoved(root, session, path string, remove func() error) error {
	s.storing.RLock()
	defer s.storing.RUnlock()
	changes, err := s.snapshot(path)
	if err := cmp.Or(remove(), err); err != nil {
		return err
	}
	by := Author{Root: root, Session: session, Operation: store.NewID("op")}
	by.Summary = "Belay removed " + files.Quoted(relative(root, path)) +
		", which a command made: it would run by itself, or is blocked"
	return s.record(newStep(kindRemoved, by, changes))
}

// ByOwner runs save, by which the owner writes a file through Belay. No running command is taken for its author.
func (s *Store) ByOwner(path string, save func() error) error {
	e := &Edit{store: s, tops: withMissingFolders(path)}
	s.updateTrees(e.tops, false)
	e.claim()
	defer e.release()
	return save()
}
