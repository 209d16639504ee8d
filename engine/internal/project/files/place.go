// Package files reads, searches and changes files at paths that were resolved earlier. It follows no
// link, so one that was swapped in since leads nowhere.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

// At returns the Path of an absolute path that was real when it was noted down.
// Its folder is its root, so a write does not make that folder again.
func At(real string) paths.Path {
	return paths.Path{Written: real, Real: real, Root: filepath.Dir(real), Rel: filepath.Base(real)}
}

func parent(p paths.Path) paths.Path {
	return paths.Path{Real: filepath.Dir(p.Real), Root: p.Root, Rel: filepath.Dir(p.Rel)}
}

// openFolder opens a folder. os.Root keeps it inside root, but follows links that stay inside, and those
// may lead to what a rule protects.
func openFolder(root, rel string) (*os.File, error) {
	confined, err := os.OpenRoot(root + "/") // the slash keeps a FIFO from being opened
	if err != nil {
		return nil, err
	}
	defer confined.Close()
	folder, err := confined.OpenFile(rel, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		if _, fromSystem := errors.AsType[unix.Errno](err); !fromSystem {
			err = unix.ELOOP // a link led out of the root
		}
		return nil, err
	}
	if err := reachedDirectly(folder, filepath.Join(root, rel)); err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folder, nil
}

// place is a name in an open folder.
type place struct {
	folder *os.File
	fd     int
	name   string
}

func enter(p paths.Path) (place, error) {
	if p.Root == "" {
		return place{}, fault.PathDenied.Errorf("%s is outside the granted folders", p.Real)
	}
	folder, err := openFolder(p.Root, filepath.Dir(p.Rel))
	if err != nil {
		return place{}, explain(p, err)
	}
	return place{folder, int(folder.Fd()), filepath.Base(p.Rel)}, nil
}

func (at place) close() { _ = at.folder.Close() }

func (at place) stat() (stat unix.Stat_t, err error) {
	err = unix.Fstatat(at.fd, at.name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat, err
}

// openAt never waits for a FIFO's other end, nor follows a link.
func openAt(folder int, name string, flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(folder, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

var errSpecial = errors.New("not a regular file")

func regular(stat *unix.Stat_t) error {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return nil
	case unix.S_IFDIR:
		return unix.EISDIR
	case unix.S_IFLNK:
		return unix.ELOOP
	}
	return errSpecial
}

// open opens a regular file. It looks first, since even opening a device can have an effect.
func (at place) open(flags int) (*os.File, unix.Stat_t, error) {
	stat, err := at.stat()
	if err == nil {
		err = regular(&stat)
	}
	if err != nil {
		return nil, stat, err
	}
	fd, err := openAt(at.fd, at.name, flags, 0)
	if err != nil {
		return nil, stat, err
	}
	if err = unix.Fstat(fd, &stat); err == nil {
		err = regular(&stat)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, stat, err
	}
	return os.NewFile(uintptr(fd), at.name), stat, nil
}

// Open opens a regular file for reading.
func Open(p paths.Path) (*os.File, fs.FileInfo, error) {
	at, err := enter(p)
	if err != nil {
		return nil, nil, err
	}
	defer at.close()
	file, _, err := at.open(unix.O_RDONLY)
	if err != nil {
		return nil, nil, explain(p, err)
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, nil, explain(p, err)
	}
	return file, info, nil
}

// Load returns the content of a regular file of at most limit bytes.
func Load(p paths.Path, limit int64) ([]byte, error) {
	file, info, err := Open(p)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info.Size() > limit {
		return nil, fault.LimitExceeded.Errorf(
			"%s has %d bytes and the limit here is %d; read it in parts, or change it with a command",
			p.Rel, info.Size(), limit)
	}
	data := make([]byte, info.Size())
	n, err := file.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(p, err)
	}
	return data[:n], nil
}

// NotFound is the error for a file that is not there.
func NotFound(p paths.Path) error {
	if p.Root != "" && !Exists(p.Root) {
		return paths.FolderGone(p.Root)
	}
	return fault.TargetNotFound.Errorf("%s does not exist; belay_files_list shows what does", p.Rel)
}

// Taken is the error for a name that is in use.
func Taken(p paths.Path) error {
	return fault.RevisionConflict.Errorf("%s exists already; choose another name, or trash it first", p.Rel)
}

// Exists reports whether there is anything at an absolute path, even a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Identity returns a text that changes when what is at an absolute path is edited or replaced.
func Identity(path string) string {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat)
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim)
}

// Missing reports whether err says that there is no such file.
func Missing(err error) bool { return fault.CodeOf(err) == fault.TargetNotFound }

// explain gives a system error its code, and the next step.
func explain(p paths.Path, err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained || err == nil {
		return err
	}
	if name, kept := errors.AsType[keptBeside](err); kept {
		return fault.RevisionConflict.Errorf("another program saved %s twice while it was being written; "+
			"one save is in the file, and the other beside it as %s; tell the owner", p.Rel, string(name))
	}
	switch {
	case errors.Is(err, errSpecial):
		return fault.Unsupported.Errorf("%s is a pipe, socket or device, not a regular file", p.Rel)
	case errors.Is(err, errSavedMeanwhile):
		return fault.RevisionConflict.Errorf(
			"another program changed %s just now, so nothing was written; read it and call again", p.Rel)
	case errors.Is(err, errOpenElsewhere):
		return fault.RevisionConflict.Errorf("another program has %s open for writing, and its work would be lost, "+
			"so nothing was written; call again when it has finished", p.Rel)
	}
	number, _ := errors.AsType[unix.Errno](err)
	switch number {
	case unix.ENOENT:
		return NotFound(p)
	case unix.ENOTDIR:
		return fault.InvalidArgument.Errorf("%s: a part of this path that should be a folder is a file", p.Rel)
	case unix.EISDIR:
		return fault.InvalidArgument.Errorf("%s is a folder; name a file, or list it with belay_files_list", p.Rel)
	case unix.EEXIST, unix.ENOTEMPTY:
		return Taken(p)
	case unix.ELOOP:
		return fault.RevisionConflict.Errorf(
			"%s now leads through a link that was not there when it was checked; call again", p.Rel)
	case unix.ENAMETOOLONG:
		return fault.InvalidArgument.Errorf("%s: a name is too long for the file system; shorten it", p.Rel)
	case unix.EACCES, unix.EPERM, unix.EROFS:
		return fault.Failed.Errorf("%s: %v; its owner has to change the permissions first", p.Rel, number)
	case unix.ENOSPC, unix.EDQUOT, unix.EFBIG:
		return fault.Failed.Errorf("%s was left as it was: %v; free some space and call again", p.Rel, number)
	}
	return fault.Failed.Errorf("%s: %v", p.Rel, err)
}
