package inside

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The functions of this file do what a command asked for. They follow no link, so they act on exactly the paths that
// were judged. They run on a thread in the view's mount namespace: only there are masks and pins kept from a rename.

const (
	// openFlags are those that openat2 takes. openat ignores all others.
	openFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_APPEND | unix.O_NONBLOCK |
		unix.O_SYNC | unix.O_DIRECT | unix.O_NOFOLLOW | unix.O_NOATIME | unix.O_TMPFILE
	// ownFlags keep this process from waiting for a file, and from taking it for its terminal.
	ownFlags = unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

	maxRetryPause = 20 * time.Millisecond
)

// carryOut does a write, and notes it if it has succeeded.
func (s *server) carryOut(v *view, by *command, w *write) answer {
	if w.action == makeFolder || w.action == makeNode || w.createsFile() {
		mask, err := strconv.ParseUint(w.call.status("Umask"), 8, 32)
		if err != nil {
			return fail(unix.ESRCH)
		}
		unix.Umask(int(mask)) // of this thread alone
	}
	if w.action != openFile {
		err := w.makeEntry()
		if err == nil {
			s.commands.note(by, w)
		}
		return result(err)
	}
	file, err := w.open()
	if !w.has(unix.O_NONBLOCK) && (errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EAGAIN)) {
		return s.openLater(v, by, w, err)
	}
	if err != nil {
		return result(err)
	}
	if w.target.unnamed == "" && !w.has(unix.O_TMPFILE) {
		w.target.path = pathNow(file, w.target.path)
		s.commands.note(by, w)
	}
	return v.handOver(w, file)
}

func (w *write) createsFile() bool {
	return w.action == openFile && (w.has(unix.O_CREAT) || w.has(unix.O_TMPFILE))
}

// pathNow returns the path of an open file. Another sandbox may have renamed a folder above it since it was opened.
func pathNow(file int, before string) string {
	path, err := os.Readlink(descriptorPath(file))
	if err != nil || strings.HasSuffix(path, deletedMark) {
		return before
	}
	return path
}

func (w *write) open() (int, error) {
	if err := w.checkLimits(); err != nil {
		return -1, err
	}
	if w.target.unnamed != "" {
		handle, err := w.target.handle()
		if err != nil {
			return -1, err
		}
		defer closeAll(handle)
		return w.reopen(handle)
	}
	how := unix.OpenHow{Flags: uint64(w.flags&openFlags | ownFlags), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if w.createsFile() {
		how.Mode = uint64(w.mode & 0o7777)
	}
	return unix.Openat2(unix.AT_FDCWD, w.target.path, &how)
}

func (w *write) reopen(handle int) (int, error) {
	return unix.Open(descriptorPath(handle), w.flags&openFlags&^(unix.O_CREAT|unix.O_NOFOLLOW)|ownFlags, 0)
}

// checkLimits has the kernel say whether the way to the target keeps to the limits that openat2 was given.
func (w *write) checkLimits() error {
	if w.limits == 0 {
		return nil
	}
	folder, err := w.call.openFolder(w.to.folder)
	if err != nil {
		return err
	}
	defer closeAll(folder)
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: w.limits | unix.RESOLVE_NO_MAGICLINKS}
	if !w.followsTarget() {
		how.Flags |= unix.O_NOFOLLOW
	}
	handle, err := unix.Openat2(folder, w.to.written, &how)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	closeAll(handle)
	return err
}

// handle returns a descriptor that only stands for the file.
func (r *resolved) handle() (int, error) {
	if r.unnamed == "" {
		return openPath(unix.AT_FDCWD, r.path)
	}
	handle, err := unix.Open(r.unnamed, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err == nil && !isUnnamed(descriptorPath(handle)) { // the caller has put another file under that number
		closeAll(handle)
		return -1, unix.ENOENT
	}
	return handle, err
}

// openLater waits in the caller's place, for a FIFO to get a reader or for a lease on a file to end.
func (s *server) openLater(v *view, by *command, w *write, why error) answer {
	handle, err := w.target.handle()
	if err != nil {
		return result(err)
	}
	var stat unix.Stat_t
	if errors.Is(why, unix.ENXIO) && (unix.Fstat(handle, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO) {
		closeAll(handle)
		return result(why)
	}
	go func() { // it ends with the call
		defer closeAll(handle)
		for pause := time.Millisecond; v.isWaiting(w.call); pause = min(2*pause, maxRetryPause) {
			time.Sleep(pause)
			file, err := w.reopen(handle)
			if err == nil {
				w.target.path = pathNow(file, w.target.path)
				s.commands.note(by, w)
				v.send(w.call, v.handOver(w, file))
				return
			}
			if !errors.Is(err, why) {
				v.send(w.call, result(err))
				return
			}
		}
	}()
	return answeredLater
}

// handOver gives the caller a file, and closes it here. That must come before the answer: a program cannot be started
// while any process has it open for writing.
func (v *view) handOver(w *write, file int) answer {
	defer closeAll(file)
	if _, err := unix.FcntlInt(uintptr(file), unix.F_SETFL, w.flags&openFlags); err != nil {
		return result(err)
	}
	return v.addDescriptor(w.call, file, w.flags&unix.O_CLOEXEC)
}

// entry is a name in an open folder.
type entry struct {
	folder int
	name   string
}

func openEntry(found *resolved, n name) (entry, error) {
	e := entry{name: filepath.Base(found.path)}
	if strings.HasSuffix(n.written, "/") {
		e.name += "/" // the kernel then demands a folder
	}
	var err error
	e.folder, err = openPath(unix.AT_FDCWD, filepath.Dir(found.path))
	return e, err
}

// update corrects a path after a call.
func (e entry) update(found *resolved) {
	found.path = filepath.Join(pathNow(e.folder, filepath.Dir(found.path)), e.name)
}

// makeEntry does any write but an open.
func (w *write) makeEntry() error {
	to, err := openEntry(&w.target, w.to)
	if err != nil {
		return err
	}
	defer closeAll(to.folder)
	defer to.update(&w.target)
	switch w.action {
	case makeFolder:
		return unix.Mkdirat(to.folder, to.name, uint32(w.mode))
	case makeNode:
		return unix.Mknodat(to.folder, to.name, uint32(w.mode), w.device)
	case makeSymlink:
		return unix.Symlinkat(w.linkText, to.folder, to.name)
	case makeHardLink:
		handle, err := w.source.handle()
		if err != nil {
			return err
		}
		defer closeAll(handle)
		return unix.Linkat(unix.AT_FDCWD, descriptorPath(handle), to.folder, to.name, unix.AT_SYMLINK_FOLLOW)
	}
	from, err := openEntry(&w.source, w.from)
	if err != nil {
		return err
	}
	defer closeAll(from.folder)
	defer from.update(&w.source)
	return unix.Renameat2(from.folder, from.name, to.folder, to.name, uint(w.flags))
}
