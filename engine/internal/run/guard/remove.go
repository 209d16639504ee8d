package guard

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

// A command that still runs can turn any folder into a link, or take the rights to it away. So these functions
// follow no link, and give the owner's rights back where they are needed.

// openFolder opens a folder below root.
func openFolder(root, folder string) (int, error) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	rel, _ := paths.Below(root, folder)
	at := unix.AT_FDCWD
	for _, name := range append([]string{root}, strings.FieldsFunc(rel, func(r rune) bool { return r == '/' })...) {
		var stat unix.Stat_t
		if unix.Fstatat(at, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR &&
			stat.Mode&0o700 != 0o700 && int(stat.Uid) == os.Getuid() {
			mode := uint32(stat.Mode&0o7777 | 0o700) //nolint:unconvert // it has 16 bits on a Mac
			_ = unix.Fchmodat(at, name, mode, 0)     // if it fails, so does the next step
		}
		next, err := unix.Openat(at, name, flags, 0)
		if at != unix.AT_FDCWD {
			_ = unix.Close(at) // only read
		}
		if err != nil {
			return -1, err
		}
		at = next
	}
	return at, nil
}

// restoreOwnerRights gives the owner's rights to a folder, and to those above it, back.
func restoreOwnerRights(root, folder string) error {
	fd, err := openFolder(root, folder)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

func lstatOpening(root, path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if os.IsPermission(err) {
		_ = restoreOwnerRights(root, filepath.Dir(path)) // it opens as much of the way as there is
		return os.Lstat(path)
	}
	return info, err
}

func remove(root, path string, folder bool) error {
	parent, err := openFolder(root, filepath.Dir(path))
	if err != nil {
		return err
	}
	flags := 0
	if folder {
		flags = unix.AT_REMOVEDIR
	}
	return errors.Join(unix.Unlinkat(parent, filepath.Base(path), flags), unix.Close(parent))
}

// replace puts a new file with this text in the place of one.
func replace(root, path string, text []byte) error {
	parent, err := openFolder(root, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unix.Close(parent) //nolint:errcheck // only read
	draft := ".belay-" + rand.Text()
	fd, err := unix.Openat(parent, draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), draft)
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		err = unix.Renameat(parent, draft, parent, filepath.Base(path))
	}
	if err != nil {
		_ = unix.Unlinkat(parent, draft, 0) // the first error is the one to tell
	}
	return err
}
