package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

// Content is what Write puts in a file.
type Content struct {
	Data []byte
	// Replaces, if set, is the version that Data is to replace. If another program has saved the file since, its save
	// stays and Write fails with REVISION_CONFLICT.
	Replaces *Version
	// Mode, if not zero, is the file's permissions. Otherwise it keeps its own, or gets the usual ones.
	Mode fs.FileMode
	// InPlace, which may be nil, is called before the file itself is written over, which a kill could
	// interrupt. That is the only way for a file with several names, or one that cannot be replaced.
	InPlace func() error
	// Replacing, which may be nil, is called just before the new file takes the name. An error stops that.
	Replacing func() error
}

var errIrreplaceable = errors.New("the file cannot be replaced by another")

// Write gives a file new content, whole or not at all, and makes its missing folders. The file keeps its
// permissions, owner, extended attributes and other names. The caller holds the path's Lock.
func Write(p paths.Path, content Content) error {
	at, err := enterMakingFolders(p)
	if err != nil {
		return err
	}
	defer at.close()
	old, stat, err := at.open(unix.O_RDONLY)
	missing := errors.Is(err, unix.ENOENT)
	switch {
	case err != nil && !missing:
		return explain(p, err)
	case missing && content.Replaces != nil && content.Replaces.Exists:
		return explain(p, errSavedMeanwhile)
	case missing:
		return explain(p, at.replace(content, nil, nil))
	}
	defer func() { _ = old.Close() }()
	if content.Replaces != nil && !content.Replaces.Exists {
		return explain(p, errSavedMeanwhile)
	}
	// A rename would replace a read-only file too.
	if err := unix.Faccessat(at.fd, at.name, unix.W_OK, unix.AT_EACCESS); err != nil && !errors.Is(err, unix.ETXTBSY) {
		return explain(p, err)
	}
	if stat.Nlink == 1 {
		err := at.replace(content, old, &stat)
		if !errors.Is(err, errIrreplaceable) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.EBUSY) {
			return explain(p, err)
		}
	}
	awaitWriters(old)
	if content.Replaces != nil && hasWriters(old) {
		return explain(p, errOpenElsewhere)
	}
	_ = old.Close() // others are held off only from a file that is open once
	return explain(p, at.overwrite(content))
}

// The new file is named after the old one, so that what a kill leaves of it can be told from another write's.
const nextSuffix = ".tmp"

func nextPrefix(name string) string { return ".belay-" + RevisionOf([]byte(name))[:8] + "-" }

// RemoveTemporaryFiles removes the new files of Writes to these real paths that were killed before their rename.
func RemoveTemporaryFiles(real ...string) {
	folders := map[string]bool{}
	prefixes := map[string]bool{}
	for _, path := range real {
		folder, name := filepath.Split(path)
		folders[folder], prefixes[folder+nextPrefix(name)] = true, true
	}
	for folder := range folders {
		entries, _ := os.ReadDir(folder) // a folder that has gone holds none
		for _, entry := range entries {
			if name := entry.Name(); prefixes[folder+name[:strings.LastIndexByte(name, '-')+1]] &&
				strings.HasSuffix(name, nextSuffix) {
				_ = os.Remove(folder + name)
			}
		}
	}
}

// replace writes a new file beside the old one, which may be nil, and renames it.
func (at place) replace(content Content, old *os.File, stat *unix.Stat_t) (err error) {
	mode := uint32(0o666)
	if old != nil || content.Mode != 0 {
		mode = 0o600
	}
	next := place{at.folder, at.fd, nextPrefix(at.name) + rand.Text()[:12] + nextSuffix}
	fd, err := openUnnamed(at.fd, mode)
	unnamed := err == nil
	if !unnamed {
		fd, err = openAt(at.fd, next.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
		if err != nil {
			return err
		}
	}
	file := os.NewFile(uintptr(fd), at.name)
	defer func() {
		_ = file.Close() // Sync has reported whatever closing could
		if !errors.Is(err, keptBeside(next.name)) {
			_ = unix.Unlinkat(at.fd, next.name, 0)
		}
	}()
	if _, err := file.Write(content.Data); err != nil {
		return err
	}
	if old != nil {
		if err := inherit(fd, int(old.Fd()), stat); err != nil {
			return err
		}
	}
	if err := finishFile(file, content.Mode); err != nil {
		return err
	}
	if unnamed {
		if err := giveName(fd, next); err != nil {
			return err
		}
	}
	if content.Replacing != nil {
		if err := content.Replacing(); err != nil {
			return err
		}
	}
	_ = file.Close() // so that only other programs have it open
	switch {
	case old == nil:
		return renameNew(next, at)
	case content.Replaces != nil:
		return at.swapIn(next, old, content)
	}
	return unix.Renameat(at.fd, next.name, at.fd, at.name)
}

func finishFile(file *os.File, mode fs.FileMode) error {
	if mode != 0 {
		if err := file.Chmod(mode); err != nil {
			return err
		}
	}
	// File.Sync would flush a Mac's whole drive, which takes tens of milliseconds.
	return unix.Fsync(int(file.Fd()))
}

// inherit gives the file fd what the old one has besides its content.
func inherit(fd, old int, stat *unix.Stat_t) error {
	var own unix.Stat_t
	if err := unix.Fstat(fd, &own); err != nil {
		return err
	}
	if (own.Uid != stat.Uid || own.Gid != stat.Gid) && unix.Fchown(fd, int(stat.Uid), int(stat.Gid)) != nil {
		return errIrreplaceable
	}
	names := make([]byte, 4096)
	size, _ := unix.Flistxattr(old, names)
	for name := range strings.SplitSeq(string(names[:max(size, 0)]), "\x00") {
		if size, err := unix.Fgetxattr(old, name, nil); err == nil {
			value := make([]byte, size)
			size, err = unix.Fgetxattr(old, name, value)
			if err == nil {
				_ = unix.Fsetxattr(fd, name, value[:size], 0) // some are the system's alone to set
			}
		}
	}
	//nolint:unconvert // it has 16 bits on a Mac
	if unix.Fchmod(fd, uint32(stat.Mode&0o7777)) != nil && own.Mode != stat.Mode {
		return errIrreplaceable
	}
	return nil
}

// overwrite grows the file before it touches what is there, so that a full disk is noticed first.
func (at place) overwrite(content Content) error {
	if content.InPlace != nil {
		if err := content.InPlace(); err != nil {
			return err
		}
	}
	file, _, err := at.open(unix.O_RDWR)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	blockOtherOpens(file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	old, err := readStart(file, min(info.Size(), int64(len(content.Data))))
	if err != nil {
		return err
	}
	if content.Replaces != nil && !content.Replaces.isIn(file) {
		return errSavedMeanwhile
	}
	if _, err = file.WriteAt(content.Data[len(old):], int64(len(old))); err == nil {
		_, err = file.WriteAt(content.Data[:len(old)], 0)
	}
	if err != nil {
		_ = file.Truncate(info.Size())
		_, _ = file.WriteAt(old, 0)
		return err
	}
	if err := file.Truncate(int64(len(content.Data))); err != nil {
		return err
	}
	return finishFile(file, content.Mode)
}

// IsHalfWritten reports whether now is what an interrupted write of next over old, in place, leaves.
func IsHalfWritten(now, old, next []byte) bool {
	if len(now) < len(old) || len(now) > max(len(old), len(next)) || string(now) == string(old) ||
		string(now) == string(next) {
		return false
	}
	same := 0
	for same < min(len(old), len(next)) && now[same] == next[same] {
		same++
	}
	return string(now[same:len(old)]) == string(old[same:]) &&
		(len(now) == len(old) || string(now[len(old):]) == string(next[len(old):len(now)]))
}
