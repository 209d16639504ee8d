package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"belay/engine/internal/project/checkpoint/blobs"
	"belay/engine/internal/project/files"
)

// kind is what a path holds. The numbers are stored.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	unkeptFile   // too large or unreadable, or a pipe, socket or device
	unkeptFolder // an ignored dependency or build folder, or an unreadable one
)

// state is what a path holds at one moment.
type state struct {
	size int64
	hash blobs.Hash // of a file's content or a link's target; for what is not kept, its identity
	mode uint16
	kind kind
}

func (s state) exists() bool     { return s.kind != absent }
func (s state) hasContent() bool { return s.kind == file || s.kind == link }
func (s state) isUnkept() bool   { return s.kind == unkeptFile || s.kind == unkeptFolder }
func (s state) isFolder() bool   { return s.kind == folder || s.kind == unkeptFolder }

// sameContent compares all but the mode.
func (s state) sameContent(other state) bool { return s.kind == other.kind && s.hash == other.hash }

func (s state) same(other state) bool { return s.sameContent(other) && s.mode == other.mode }

func hasType(stat *unix.Stat_t, format uint32) bool {
	return uint32(stat.Mode)&unix.S_IFMT == format //nolint:unconvert // it has 16 bits on a Mac
}

func modeOf(stat *unix.Stat_t) uint16 {
	return uint16(uint32(stat.Mode) & 0o7777) //nolint:unconvert // as above
}

func digest(numbers ...int64) blobs.Hash {
	data := make([]byte, 0, 48)
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return blobs.Sum(data)
}

// unkept describes something by an identity that a rename preserves and a write does not.
func unkept(stat *unix.Stat_t) state {
	s := state{stat.Size, digest(int64(stat.Ino), stat.Size, stat.Mtim.Nano()), modeOf(stat), unkeptFile}
	if hasType(stat, unix.S_IFDIR) {
		s.kind, s.size = unkeptFolder, 0
	}
	return s
}

// stampOf returns a number that differs after any change to a file. A writer can keep the size and the
// modification time, but not the change time.
func stampOf(stat *unix.Stat_t) uint64 {
	hash := digest(int64(stat.Ino), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), int64(stat.Mode))
	return binary.LittleEndian.Uint64(hash[:]) | 1
}

// clockTick is the most by which a file's times can lag behind the clock, on a disk that stores fractions.
const clockTick = 10 * time.Millisecond

// trustedStamp is stampOf, or 0 for a file so new that it could change again within the same tick.
func trustedStamp(stat *unix.Stat_t) uint64 {
	margin := 2 * clockTick
	if stat.Ctim.Nsec == 0 {
		margin = 2 * time.Second
	}
	if time.Since(time.Unix(0, stat.Ctim.Nano())).Abs() < margin {
		return 0
	}
	return stampOf(stat)
}

// isGone reports whether an error says that there is nothing at a path, or that a link is in the way.
func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// inFolder calls act with the open folder of an absolute path and its last name. It follows no link.
func inFolder(path string, act func(dir int, name string) error) error {
	dir, err := files.OpenFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return act(int(dir.Fd()), filepath.Base(path))
}

func statAt(dir int, name string) (stat unix.Stat_t, err error) {
	err = unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat, err
}

// openAt neither follows a link nor waits for a pipe.
func openAt(dir int, name string, flags int) (*os.File, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0o600)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

// diskEntry is a look at a path on the disk.
type diskEntry struct {
	state
	stat unix.Stat_t
}

// as returns the entry in the terms of an expected state: by its identity, if that is what was recorded.
func (s diskEntry) as(expected state) state {
	if s.exists() && expected.isUnkept() && unkept(&s.stat).hash == expected.hash {
		return unkept(&s.stat)
	}
	return s.state
}

// reader turns a content into its hash and size, and may store it too.
type reader func(io.Reader) (blobs.Hash, int64, error)

func hashOnly(r io.Reader) (blobs.Hash, int64, error) {
	counted := &io.LimitedReader{R: r, N: 1 << 62}
	hash, err := blobs.SumOf(counted)
	return hash, 1<<62 - counted.N, err
}

// readPath says what is at an absolute path. A file of more than limit bytes is not read.
func readPath(path string, limit int64, read reader) (seen diskEntry, err error) {
	err = inFolder(path, func(dir int, name string) error {
		seen, err = readPathAt(dir, name, limit, read)
		return err
	})
	if isGone(err) {
		return diskEntry{}, nil
	}
	return seen, err
}

func readPathAt(dir int, name string, limit int64, read reader) (seen diskEntry, err error) {
	seen.stat, err = statAt(dir, name)
	if err != nil {
		return seen, err
	}
	seen.state = unkept(&seen.stat)
	var content io.Reader
	switch stat := &seen.stat; {
	case hasType(stat, unix.S_IFDIR):
		seen.state = state{kind: folder, mode: modeOf(stat)}
		return seen, nil
	case hasType(stat, unix.S_IFLNK):
		target := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(dir, name, target)
		if err != nil {
			return seen, err
		}
		seen.state = state{kind: link}
		content = bytes.NewReader(target[:n])
	case !hasType(stat, unix.S_IFREG) || stat.Size > limit:
		return seen, nil
	default:
		opened, err := openAt(dir, name, unix.O_RDONLY)
		if errors.Is(err, os.ErrPermission) {
			return seen, nil
		} else if err != nil {
			return seen, err
		}
		defer func() { _ = opened.Close() }()
		if err := unix.Fstat(int(opened.Fd()), stat); err != nil || !hasType(stat, unix.S_IFREG) {
			return seen, err
		}
		seen.state = state{kind: file, mode: modeOf(stat)}
		content = io.LimitReader(opened, stat.Size)
	}
	seen.hash, seen.size, err = read(content)
	return seen, err
}
