package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/checkpoint/blobs"
	"belay/engine/internal/project/files"
)

// maxSingleSyncs is how many files are synced one by one. For more, one sync of everything is faster.
const maxSingleSyncs = 100

// writing carries out a list of changes. It first writes every new file under another name, so that a full
// disk or a damaged copy is noticed before anything has changed. The rest is renames and removals.
type writing struct {
	contents *blobs.Store
	seq      int64 // of the undo, which names the files that wait
	writes   []*write
	byPath   map[string]*write
	// continueOnError goes on past a failure, as a rollback must.
	continueOnError bool
}

type write struct {
	change
	seen    diskEntry // what was there when it was planned
	waiting string    // the new file, before its rename
}

func (w *writing) add(c change, seen diskEntry) {
	if w.byPath == nil {
		w.byPath = map[string]*write{}
	}
	one := &write{change: c, seen: seen}
	w.writes = append(w.writes, one)
	w.byPath[c.path] = one
}

func (w *writing) paths() (all []string) {
	for _, one := range w.writes {
		all = append(all, one.path)
	}
	return all
}

// resume returns the writing of those changes that have not taken place, and whose path nobody has changed since.
func (s *Store) resume(seq int64, changes []change) (*writing, error) {
	contents, err := s.contents()
	if err != nil {
		return nil, err
	}
	w := &writing{contents: contents, seq: seq}
	for _, c := range changes {
		if c.before.same(c.after) {
			continue
		}
		now, err := readPath(c.path, max(c.before.size, c.after.size, MaxFile), hashOnly)
		if err != nil || now.as(c.after).same(c.after) {
			continue
		}
		onlyRemoved := !now.exists() && c.before.kind != c.after.kind
		folderLacksMode := now.kind == folder && c.after.kind == folder
		halfway := onlyRemoved || folderLacksMode || (c.inPlace && s.isHalfWritten(c))
		if now.as(c.before).sameContent(c.before) || halfway {
			c.before = now.as(c.before)
			w.add(c, now)
		}
	}
	return w, nil
}

func (one *write) needsContent() bool {
	return one.after.hasContent() && !one.after.sameContent(one.before)
}

func (one *write) isInPlace() bool {
	return one.inPlace && one.before.kind == file && one.after.kind == file && one.after.size <= files.MaxText
}

func (w *writing) apply(ctx context.Context) (failure error) {
	defer w.removeWaiting()
	// Each stage takes folders before their content, unless it is marked as going upwards.
	for i, stage := range []struct {
		upwards bool
		act     func(*write) error
	}{
		{false, w.openFolder}, {false, w.prepare}, {false, w.removeFile}, {false, w.makeFolder}, {false, w.move},
		{true, w.removeFolder}, {false, w.putInPlace}, {true, w.setMode},
	} {
		writes := slices.All(w.writes)
		if stage.upwards {
			writes = slices.Backward(w.writes)
		}
		for _, one := range writes {
			if i <= 1 && ctx.Err() != nil { // after that it is quicker to finish
				return ctx.Err()
			}
			if err := stage.act(one); err != nil {
				failure = explain(one.path, err)
			}
			if failure != nil && !w.continueOnError {
				return failure
			}
		}
		if i == 1 && len(w.writes) > maxSingleSyncs {
			syncDiskOf(w.writes[0].path)
		}
	}
	return failure
}

func explain(path string, err error) error {
	switch {
	case fault.CodeOf(err) != fault.Failed:
		return err
	case errors.Is(err, unix.EEXIST), errors.Is(err, unix.ENOTEMPTY), isGone(err):
		return changedMeanwhile(path)
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		return fmt.Errorf("%s: %s; free some space and call again", files.Quoted(path), reasonOf(err))
	}
	return fmt.Errorf("%s: %s", files.Quoted(path), reasonOf(err))
}

// chmod follows no link.
func chmod(path string, mode uint16) error {
	return inFolder(path, func(dir int, name string) error { return chmodAt(dir, name, uint32(mode)) })
}

// openFolder lets the owner write a folder that a command has made read-only.
func (w *writing) openFolder(one *write) error {
	if one.before.kind != folder || one.before.mode&0o700 == 0o700 {
		return nil
	}
	return chmod(one.path, one.before.mode|0o700)
}

// waitingPrefix starts the names of an undo's new files.
func waitingPrefix(seq int64) string { return fmt.Sprintf(".belay-undo-%d-", seq) }

// prepare writes a new file or link in the nearest folder above its place that is there now and stays.
func (w *writing) prepare(one *write) error {
	if !one.needsContent() || one.isInPlace() {
		return nil
	}
	dir := filepath.Dir(one.path)
	for above := w.byPath[dir]; above != nil && above.before.kind != above.after.kind; above = w.byPath[dir] {
		dir = filepath.Dir(dir)
	}
	place := blobs.Sum([]byte(one.path))
	waiting := filepath.Join(dir, fmt.Sprintf("%s%x", waitingPrefix(w.seq), place[:8]))
	err := inFolder(waiting, func(dir int, name string) error {
		if one.after.kind == file {
			return w.prepareFile(one, dir, name)
		}
		target, err := w.contents.Bytes(one.after.hash)
		if err != nil {
			return err
		}
		return unix.Symlinkat(string(target), dir, name)
	})
	if err == nil {
		one.waiting = waiting
	}
	return err
}

func (w *writing) prepareFile(one *write, dir int, name string) (err error) {
	next, err := openAt(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, next.Close()); err != nil {
			_ = unix.Unlinkat(dir, name, 0)
		}
	}()
	if err := w.contents.Copy(next, one.after.hash); err != nil {
		return err
	}
	if one.before.kind == file {
		_ = inFolder(one.path, func(dir int, name string) error {
			old, err := openAt(dir, name, unix.O_RDONLY)
			if err == nil {
				files.Inherit(next, old)
				_ = old.Close()
			}
			return err
		})
	}
	if err := unix.Fchmod(int(next.Fd()), uint32(one.after.mode)); err != nil || len(w.writes) > maxSingleSyncs {
		return err
	}
	return unix.Fsync(int(next.Fd()))
}

func (w *writing) removeWaiting() {
	for _, one := range w.writes {
		if one.waiting != "" {
			_ = inFolder(one.waiting, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) })
		}
	}
}

// unchanged fails if the owner has saved the file since the plan looked at it. The change time is no
// use here: the undo's own work on another hard link moves it.
func (one *write) unchanged(dir int, name string) error {
	stat, err := statAt(dir, name)
	if err == nil && unkept(&stat).hash != unkept(&one.seen.stat).hash {
		return changedMeanwhile(one.path)
	}
	return err
}

func (w *writing) removeFile(one *write) error {
	if !one.before.hasContent() || one.after.hasContent() {
		return nil
	}
	return inFolder(one.path, func(dir int, name string) error {
		if err := one.unchanged(dir, name); err != nil {
			return err
		}
		return unix.Unlinkat(dir, name, 0)
	})
}

func (w *writing) makeFolder(one *write) error {
	if one.after.kind != folder || one.before.kind == folder {
		return nil
	}
	return inFolder(one.path, func(dir int, name string) error { return unix.Mkdirat(dir, name, 0o700) })
}

func (w *writing) move(to *write) error {
	if !to.after.isUnkept() {
		return nil
	}
	at := slices.IndexFunc(w.writes, func(from *write) bool { return from.before.sameContent(to.after) })
	if at < 0 {
		return unix.ENOENT
	}
	return rename(w.writes[at].path, to.path, files.RenameNew)
}

func rename(from, to string, how func(int, string, int, string) error) error {
	return inFolder(from, func(fromDir int, fromName string) error {
		return inFolder(to, func(toDir int, toName string) error { return how(fromDir, fromName, toDir, toName) })
	})
}

func (w *writing) removeFolder(one *write) error {
	if one.before.kind != folder || one.after.kind == folder {
		return nil
	}
	return inFolder(one.path, func(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) })
}

func (w *writing) putInPlace(one *write) error {
	if one.needsContent() && one.isInPlace() {
		data, err := w.contents.Bytes(one.after.hash)
		if err != nil {
			return err
		}
		return files.Write(files.At(one.path), files.Content{Data: data})
	}
	if one.waiting == "" {
		return nil
	}
	err := rename(one.waiting, one.path, func(fromDir int, from string, dir int, name string) error {
		if !one.before.hasContent() {
			return files.RenameNew(fromDir, from, dir, name)
		}
		if err := one.unchanged(dir, name); err != nil {
			return err
		}
		return unix.Renameat(fromDir, from, dir, name)
	})
	if err == nil {
		one.waiting = ""
	}
	return err
}

func (w *writing) setMode(one *write) error {
	onlyMode := one.after.kind == file && (one.after.sameContent(one.before) || one.isInPlace())
	if one.after.kind == folder || onlyMode && one.after.mode != one.before.mode {
		return chmod(one.path, one.after.mode)
	}
	return nil
}
