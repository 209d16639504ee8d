package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/engine/internal/project/files"
)

// maxEditTime is how long after its start a change can still be an interrupted edit's own.
const maxEditTime = 10 * time.Second

// recoverSteps finishes the edits and undos that were running when the last engine died.
func (s *Store) recoverSteps() error {
	pending, err := s.steps("pending")
	for _, st := range slices.Backward(pending) {
		st.heading.Interrupted = true
		if st.kind == kindUndo {
			err = errors.Join(err, s.recoverUndo(st))
		} else {
			err = errors.Join(err, s.recoverEdit(st))
		}
	}
	return err
}

// recoverUndo finishes an undo, so that it is whole. A file that has changed since the crash stays.
func (s *Store) recoverUndo(st *step) error {
	listed := map[string]bool{}
	for _, c := range st.changes {
		for dir := filepath.Dir(c.path); !listed[dir]; dir = filepath.Dir(dir) {
			listed[dir] = true
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if strings.HasPrefix(entry.Name(), waitingPrefix(st.seq)) {
					_ = files.Remove(files.At(filepath.Join(dir, entry.Name())))
				}
			}
		}
	}
	w, err := s.resume(st.seq, st.changes)
	if err != nil {
		return err
	}
	if err := w.apply(context.Background()); err != nil {
		s.rollBack(st)
	} else {
		st.changes = slices.DeleteFunc(st.changes, func(c change) bool {
			return !c.before.same(c.after) && !isApplied(c)
		})
	}
	return s.finishUndo(st)
}

func (s *Store) recoverEdit(st *step) error {
	contents, err := s.contents()
	if err != nil {
		return err
	}
	var made []change
	var written []string
	for _, c := range st.changes {
		written = append(written, c.path)
		if s.isHalfWritten(c) {
			if next, err := contents.Bytes(c.after.hash); err == nil {
				_ = files.Write(files.At(c.path), files.Content{Data: next}) // the old content stays in the store
			}
		}
		now, err := readPath(c.path, MaxFile, contents.Put)
		isUnknown := c.after == state{kind: unkeptFile}
		switch {
		case err != nil:
		case now.as(c.before).sameContent(c.before):
			continue
		case now.as(c.after).sameContent(c.after):
			c.after = now.as(c.after)
		case isUnknown && now.stat.Ctim.Nano() < time.UnixMilli(st.time).Add(maxEditTime).UnixNano():
			c.after = now.state
		}
		made = append(made, c) // otherwise the path holds later work, which an undo then leaves alone
	}
	files.RemoveTemporaryFiles(written...)
	st.changes, st.pending = made, false
	return s.record(st)
}

// isHalfWritten reports whether a file is what a write in place leaves when it is cut short.
func (s *Store) isHalfWritten(c change) bool {
	if c.before.kind != file || c.after.kind != file {
		return false
	}
	now, errNow := files.Load(files.At(c.path), MaxFile)
	old, errOld := s.content(c.before.hash)
	next, errNext := s.content(c.after.hash)
	return errors.Join(errNow, errOld, errNext) == nil && files.IsHalfWritten(now, old, next)
}
