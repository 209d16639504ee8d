package treewatch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// IN_CLOSE_WRITE is the only sign of a write through mmap.
	events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_MOVE |
		unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	// pause lets events gather, so that a busy program does not keep the engine busy too.
	pause = 10 * time.Millisecond

	zfsMagic = 0x2fc12fc1
)

// localSystems are the file systems that only this kernel writes, so that inotify sees every change.
var localSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.OVERLAYFS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, zfsMagic,
}

// maxWatches leaves half of the user's watches to their editor.
var maxWatches = sync.OnceValue(func() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(limit, 8192) / 2
})

// system is an inotify instance. The kernel queues an event within the call that causes it, so an empty
// queue means that every finished change has been seen.
type system struct {
	file         *os.File // nil unless it is watching
	fd           int
	buffer       []byte
	top          unix.Stat_t // of the root, when watching began
	byWatch      map[int32]*folder
	byPath       map[string]*folder
	unwatched    map[string]bool // folders that cannot be watched, and so count as changed at every Drain
	outOfWatches bool            // there are more folders than watches
	listening    sync.WaitGroup
}

type folder struct {
	watch    int32
	path     string
	children map[string]bool // paths
}

// catchUp reports all that has happened until now.
func (t *tree) catchUp() {
	s := &t.system
	if s.file != nil {
		t.readEvents()
	}
	// No event says that a folder above the root was renamed.
	var top unix.Stat_t
	err := unix.Lstat(t.root, &top)
	if s.file == nil || err != nil || top.Dev != s.top.Dev || top.Ino != s.top.Ino || s.byPath[""] == nil {
		t.release()
		if err == nil && !s.outOfWatches {
			t.start(top)
		}
		return
	}
	retry := s.unwatched
	s.unwatched = map[string]bool{}
	t.watchAgain(retry)
}

func (t *tree) start(top unix.Stat_t) {
	s := &t.system
	if !isLocal(t.root) {
		return
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "inotify")
	s.file = file
	s.fd = fd
	s.top = top
	s.buffer = make([]byte, 32<<10)
	s.byWatch = map[int32]*folder{}
	s.byPath = map[string]*folder{}
	s.unwatched = map[string]bool{}
	s.listening.Go(func() { t.listen(file) })
	t.watchAgain(map[string]bool{"": true})
}

// listen empties the kernel's queue before it overflows, until file is closed.
func (t *tree) listen(file *os.File) {
	conn, err := file.SyscallConn()
	for err == nil {
		err = conn.Read(func(fd uintptr) bool {
			queued, err := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
			return err != nil || queued > 0
		})
		t.mu.Lock()
		if t.system.file == file {
			t.readEvents()
		}
		t.mu.Unlock()
		if err == nil {
			time.Sleep(pause)
		}
	}
}

// release gives the watches back.
func (t *tree) release() {
	s := &t.system
	if file := s.file; file != nil {
		s.listening.Go(func() { _ = file.Close() }) // the kernel takes milliseconds over it
	}
	s.file = nil
	s.buffer = nil
	s.byWatch = nil
	s.byPath = nil
	s.unwatched = nil
	t.report("", anythingBelow)
}

func (t *tree) stop() {
	t.mu.Lock()
	t.release()
	t.mu.Unlock()
	t.system.listening.Wait()
}

// readEvents reads what is queued now, and no more, so that a program that never pauses cannot hold it up.
func (t *tree) readEvents() {
	s := &t.system
	queued, _ := unix.IoctlGetInt(s.fd, unix.TIOCINQ)
	if queued == 0 {
		return
	}
	moved := map[string]bool{} // folders that came or went
	for queued > 0 {
		n, err := unix.Read(s.fd, s.buffer)
		if err != nil {
			moved[""] = true
			break
		}
		queued -= n
		for rest := s.buffer[:n]; len(rest) > 0; {
			watch := int32(binary.NativeEndian.Uint32(rest))
			mask := binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			t.handleEvent(watch, mask, string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")), moved)
			rest = rest[end:]
		}
	}
	t.watchAgain(moved)
	t.wakeReaders()
}

func (t *tree) handleEvent(watch int32, mask uint32, name string, moved map[string]bool) {
	in := t.system.byWatch[watch]
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0:
		moved[""] = true
	case in == nil:
	case mask&unix.IN_IGNORED != 0, name == "" && in.path == "":
		moved[in.path] = true
	case name == "":
	case mask&unix.IN_ISDIR != 0: // a new mode counts too: it can close all that is below, or open it
		moved[path.Join(in.path, name)] = true
	case mask&unix.IN_CREATE != 0:
		t.report(path.Join(in.path, name), made)
	case mask&unix.IN_DELETE != 0:
		t.report(path.Join(in.path, name), deleted)
	case mask&unix.IN_MOVE != 0:
		t.report(path.Join(in.path, name), 0)
	default:
		t.report(path.Join(in.path, name), written)
	}
}

// watchAgain makes the watches at and below some folders match the disk. What happens there meanwhile
// is not lost, since readers are told to look at all of it afterwards.
func (t *tree) watchAgain(folders map[string]bool) {
	if len(folders) == 0 {
		return
	}
	s := &t.system
	changes := []Change{{}}
	if !folders[""] {
		whole := make(map[string]eventKinds, len(folders))
		for rel := range folders {
			whole[rel] = anythingBelow
		}
		changes = outermost(whole)
	}
	var old []int32
	for _, c := range changes {
		old = s.forget(c.Path, old)
	}
	for _, c := range changes {
		t.watch(c.Path)
		t.report(c.Path, anythingBelow)
	}
	if s.outOfWatches {
		t.release()
		return
	}
	for _, watch := range old {
		if s.byWatch[watch] == nil {
			_, _ = unix.InotifyRmWatch(s.fd, uint32(watch)) // a folder that was deleted has lost it already
		}
	}
}

// forget drops a folder and those below it from the maps, and adds their watches to a list.
func (s *system) forget(rel string, watches []int32) []int32 {
	f := s.byPath[rel]
	if f == nil {
		return watches
	}
	for child := range f.children {
		watches = s.forget(child, watches)
	}
	if parent := s.byPath[parentOf(rel)]; parent != nil {
		delete(parent.children, rel)
	}
	delete(s.byPath, rel)
	if s.byWatch[f.watch] == f {
		delete(s.byWatch, f.watch)
	}
	return append(watches, f.watch)
}

func parentOf(rel string) string { return rel[:max(strings.LastIndexByte(rel, '/'), 0)] }

// watch watches a folder before it lists it, so that a folder made in between is seen one way or the other.
func (t *tree) watch(rel string) {
	s, full := &t.system, filepath.Join(t.root, rel)
	parent := s.byPath[parentOf(rel)]
	if s.outOfWatches || parent == nil && rel != "" {
		return
	}
	watch, err := unix.InotifyAddWatch(s.fd, full, events)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return
	case errors.Is(err, unix.ENOSPC), len(s.byWatch) >= maxWatches():
		s.outOfWatches = true
		return
	case err != nil, !isLocal(full):
		s.unwatched[rel] = true
		return
	}
	if other := s.byWatch[int32(watch)]; other != nil { // it is being moved, or is mounted twice
		s.unwatched[other.path] = true
	}
	f := &folder{watch: int32(watch), path: rel}
	s.byWatch[f.watch], s.byPath[rel] = f, f
	if parent != nil {
		if parent.children == nil {
			parent.children = map[string]bool{}
		}
		parent.children[rel] = true
	}
	for _, name := range subfolders(full) {
		t.watch(path.Join(rel, name))
	}
}

func subfolders(full string) (names []string) {
	dir, err := os.OpenFile(full, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil // it has just changed, and an event says so
	}
	defer func() { _ = dir.Close() }()
	entries, _ := dir.ReadDir(-1)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func isLocal(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && slices.Contains(localSystems, uint32(stat.Type))
}

func (t *tree) wakeReaders() {
	for _, r := range t.readers {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}
