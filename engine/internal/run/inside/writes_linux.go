package inside

import (
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/run/glob"
)

// write sees a call that makes or writes a file. Only here can a command's files be told from the owner's.
//
// A caller can alter a name, or a link on its way, between this look at the call and the kernel's. So in a guarded
// place Landlock lets commands make and open for writing nothing at all, and this process carries the call out.
// A call that goes on to the kernel can then succeed only in a place that is not guarded.
func (s *server) write(v *view, c *call, kind callKind) answer {
	ch, errno := c.change(kind)
	switch {
	case errno != 0:
		return fail(errno)
	case ch.writesNothing(), ch.namesNoEntry():
		return proceed
	case ch.limits&unix.RESOLVE_IN_ROOT != 0:
		return fail(unix.ENOSYS) // programs then use openat
	}
	target, err := v.resolve(c, ch.to, ch.followsTarget())
	switch {
	case errors.Is(err, unix.ENAMETOOLONG):
		return fail(unix.ENAMETOOLONG)
	case err != nil, paths.Inside("/proc", target.path):
		return proceed // the kernel says what is wrong with it
	case target.exists && ch.needsFreeName():
		return fail(unix.EEXIST)
	}
	top, place := v.placeOf(target.path)
	if top == "/dev" || target.unnamed != "" && !place.guarded {
		return proceed
	}
	w := &write{change: ch, call: c, target: target}
	errno = v.refusal(target.path, ch.bringsFolder())
	onlyLooks := ch.action == openFile && !ch.has(unix.O_CREAT) && !target.exists // as Bun does for package.json
	if errno != 0 || place.access != Writable && !onlyLooks {
		s.commands.noteStopped(c, target.path)
	}
	switch {
	case errno != 0:
		return fail(errno)
	case place.access != Writable:
		return proceed
	case target.pathErr != nil:
		return result(target.pathErr)
	}
	if ch.hasSource() {
		w.source, err = v.resolve(c, ch.from, ch.followsSource())
		if err == nil {
			err = v.checkSource(w)
		}
		if err != nil {
			return result(err)
		}
	}
	by := s.commands.beginWrite(c)
	if by == nil {
		return fail(unix.EPERM) // it is about to be killed
	}
	defer s.commands.endWrite(by)
	if !place.guarded {
		s.commands.note(by, w)
		return proceed
	}
	return s.carryOut(v, by, w)
}

// write is a change whose names have been resolved.
type write struct {
	change
	call           *call
	target, source resolved
}

// namesNoEntry reports whether a call must fail, since one of its names is empty or stands for a folder on the way.
func (ch *change) namesNoEntry() bool {
	isNoEntry := func(n name) bool {
		last := filepath.Base(n.written)
		return last == "." || last == ".." || last == "/"
	}
	if ch.action == openFile && ch.has(unix.O_TMPFILE) {
		return ch.to.written == ""
	}
	badSource := ch.hasSource() && isNoEntry(ch.from)
	opensFolder := ch.action == openFile && strings.HasSuffix(ch.to.written, "/")
	return isNoEntry(ch.to) || badSource || opensFolder
}

// refusal returns why nothing may be written at a path, or 0. With asFolder, the same applies to what is below it.
func (v *view) refusal(path string, asFolder bool) unix.Errno {
	switch access, masked := v.maskOf(path); {
	case masked && access != Readable:
		return unix.EACCES
	case masked, v.refused.At(path).Matches() != 0 && !glob.IsGitLock(path), asFolder && v.isAboveLock(path):
		return unix.EROFS
	}
	return 0
}

// checkSource gives the errors that a mask's mount gives, also while the owner's save has dropped that mount.
func (v *view) checkSource(w *write) error {
	_, masked := v.maskOf(w.source.path)
	switch {
	case w.source.pathErr != nil:
		return w.source.pathErr
	case masked && w.action == rename:
		return unix.EBUSY
	case masked:
		return unix.EXDEV
	case w.exchanges() && v.refusal(w.source.path, true) != 0:
		return unix.EROFS
	}
	return nil
}
