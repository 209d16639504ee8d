package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/files"
)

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
		madeFolder := c.after.kind == folder && now.kind == folder
		wroteFile := c.after.kind == file && err == nil
		if madeFolder || wroteFile {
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

// trashNote returns the change that creates the note from which file managers restore an item, if it has one.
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
