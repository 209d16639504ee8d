package inside

import (
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// action is what a call does to a file, whichever of the system's calls was used for it.
type action int

const (
	openFile action = iota
	makeFolder
	makeNode
	makeSymlink
	makeHardLink
	rename
)

// name is a path as a program wrote it, and the descriptor of the folder that it starts from.
type name struct {
	folder  int
	written string
}

// change is a call that makes or writes a file. It is a copy, so the caller can no longer alter it.
type change struct {
	action       action
	to, from     name
	linkText     string
	flags        int
	mode, device int
	limits       uint64 // openat2's RESOLVE flags
}

// callsWithFolder take a folder's descriptor before each path.
var callsWithFolder = []callKind{
	callOpenat, callOpenat2, callMkdirat, callMknodat, callSymlinkat, callLinkat, callRenameat, callRenameat2,
}

// argumentReader reads a call's arguments in order, and keeps an error for the end.
type argumentReader struct {
	call       *call
	withFolder bool
	next       int
	errno      unix.Errno
}

func (r *argumentReader) integer() int {
	r.next++
	return r.call.integer(r.next - 1)
}

func (r *argumentReader) text() string {
	text, errno := r.call.text(r.next)
	r.next++
	if errno != 0 {
		r.errno = errno
	}
	return text
}

func (r *argumentReader) name() name {
	if r.withFolder {
		return name{folder: r.integer(), written: r.text()}
	}
	return name{folder: unix.AT_FDCWD, written: r.text()}
}

func (c *call) change(kind callKind) (ch change, errno unix.Errno) {
	r := &argumentReader{call: c, withFolder: slices.Contains(callsWithFolder, kind)}
	switch kind {
	case callOpen, callOpenat:
		ch = change{action: openFile, to: r.name(), flags: r.integer(), mode: r.integer()}
	case callCreat:
		ch = change{action: openFile, to: r.name(), mode: r.integer()}
		ch.flags = unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC
	case callOpenat2:
		how := c.read(c.arguments[2], make([]byte, unix.SizeofOpenHow))
		if len(how) < unix.SizeofOpenHow {
			return ch, unix.EFAULT
		}
		field := func(i int) uint64 { return binary.NativeEndian.Uint64(how[8*i:]) }
		ch = change{action: openFile, to: r.name(), flags: int(field(0)), mode: int(field(1)), limits: field(2)}
	case callMkdir, callMkdirat:
		ch = change{action: makeFolder, to: r.name(), mode: r.integer()}
	case callMknod, callMknodat:
		ch = change{action: makeNode, to: r.name(), mode: r.integer(), device: r.integer()}
	case callSymlink, callSymlinkat:
		ch = change{action: makeSymlink, linkText: r.text(), to: r.name()}
	case callLink:
		ch = change{action: makeHardLink, from: r.name(), to: r.name()}
	case callLinkat:
		ch = change{action: makeHardLink, from: r.name(), to: r.name(), flags: r.integer()}
		if ch.flags&unix.AT_EMPTY_PATH != 0 && ch.from.written == "" {
			ch.from.written = fmt.Sprint("/proc/self/fd/", ch.from.folder)
			ch.flags |= unix.AT_SYMLINK_FOLLOW
		}
	case callRename, callRenameat:
		ch = change{action: rename, from: r.name(), to: r.name()}
	case callRenameat2:
		ch = change{action: rename, from: r.name(), to: r.name(), flags: r.integer()}
	}
	return ch, r.errno
}

func (ch *change) has(flags int) bool { return ch.flags&flags == flags }

// writesNothing reports whether the call only reads, or only takes a handle.
func (ch *change) writesNothing() bool {
	return ch.action == openFile && (ch.flags&writeFlags == 0 || ch.has(unix.O_PATH))
}

// followsTarget reports whether a link in the target's last place is followed.
func (ch *change) followsTarget() bool {
	return ch.action == openFile && !ch.has(unix.O_NOFOLLOW) && !ch.has(unix.O_CREAT|unix.O_EXCL)
}

// needsFreeName reports whether a call other than an open fails if its target exists. mv and ln rely on that error to
// learn that they were given a folder.
func (ch *change) needsFreeName() bool {
	return ch.action != openFile && (ch.action != rename || ch.has(unix.RENAME_NOREPLACE))
}

func (ch *change) hasSource() bool { return ch.action == makeHardLink || ch.action == rename }

func (ch *change) followsSource() bool {
	return ch.action == makeHardLink && ch.has(unix.AT_SYMLINK_FOLLOW)
}

func (ch *change) exchanges() bool { return ch.action == rename && ch.has(unix.RENAME_EXCHANGE) }

// bringsFolder reports whether other files can come with the target: it can be a folder, or a link to one.
func (ch *change) bringsFolder() bool { return ch.hasSource() || ch.action == makeSymlink }
