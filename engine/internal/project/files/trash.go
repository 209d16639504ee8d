package files

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

// Trash is the user's Trash: the freedesktop.org one, or a Mac's.
type Trash struct {
	home string // for the disk that it is on; other disks have their own
	mac  bool
}

// UserTrash returns the Trash of the user with this home folder.
func UserTrash(userHome string) Trash {
	if runtime.GOOS == "darwin" {
		return Trash{filepath.Join(userHome, ".Trash"), true}
	}
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		data = filepath.Join(userHome, ".local", "share")
	}
	return Trash{home: filepath.Join(data, "Trash")}
}

// Put moves p to the Trash. record is told where it is about to go, and can prevent that.
func (t Trash) Put(p paths.Path, record func(to string) error) error {
	at, err := enter(p)
	if err != nil {
		return err
	}
	defer at.close()
	if _, err := at.stat(); err != nil {
		return explain(p, err)
	}
	can, top, err := t.trashFolderFor(filepath.Dir(p.Real))
	var to string
	if err == nil {
		to, err = t.reserve(can, top, p.Real)
	}
	if err != nil {
		return fault.Failed.Errorf(
			"%s was left as it is, since its disk has no usable Trash (%v); remove it with a command", p.Rel, err)
	}
	if err = record(to); err == nil {
		// By path: macOS lets a program put things in the Trash that it does not let it open.
		err = renameNew(at, place{fd: unix.AT_FDCWD, name: to})
	}
	if err != nil {
		ForgetTrashed(to)
	}
	if errors.Is(err, unix.EXDEV) {
		return fault.Unsupported.Errorf("%s was left as it is, since its mount has no Trash; remove it with a command",
			p.Rel)
	}
	return explain(p, err)
}

func device(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat)
	return uint64(stat.Dev) //nolint:unconvert // it is signed on a Mac
}

// trashFolderFor returns the real path of the Trash for a folder's disk. top is that disk's top folder, unless it
// is the home Trash.
func (t Trash) trashFolderFor(folder string) (can, top string, err error) {
	disk := device(folder)
	if os.MkdirAll(t.home, 0o700) == nil && device(t.home) == disk {
		can, err = filepath.EvalSymlinks(t.home)
		return can, "", err
	}
	for top = folder; top != "/" && device(filepath.Dir(top)) == disk; {
		top = filepath.Dir(top)
	}
	user := strconv.Itoa(os.Getuid())
	can = filepath.Join(top, ".Trash-"+user)
	if t.mac {
		can = filepath.Join(top, ".Trashes", user)
	} else if shared, err := os.Lstat(filepath.Join(top, ".Trash")); err == nil && shared.IsDir() &&
		shared.Mode()&fs.ModeSticky != 0 {
		can = filepath.Join(top, ".Trash", user)
	}
	if err := os.MkdirAll(can, 0o700); err != nil {
		return "", "", err
	}
	var stat unix.Stat_t
	if real, _ := filepath.EvalSymlinks(can); real != can || unix.Lstat(can, &stat) != nil ||
		int(stat.Uid) != os.Getuid() {
		return "", "", fmt.Errorf("%s is a link, or someone else's", can)
	}
	return can, top, nil
}

// reserve finds a free name. On Linux it claims it with the note from which file managers restore.
func (t Trash) reserve(can, top, original string) (string, error) {
	folder := can
	if !t.mac {
		folder = filepath.Join(can, "files")
		for _, part := range []string{folder, filepath.Join(can, "info")} {
			if err := os.Mkdir(part, 0o700); err != nil && !IsFolder(At(part)) {
				return "", err
			}
		}
	}
	name := clip.Head(filepath.Base(original), 200)
	extension := filepath.Ext(name)
	if top != "" {
		original, _ = paths.Below(top, original)
	}
	note := fmt.Sprintf("[Trash Info]\nPath=%s\nDeletionDate=%s\n",
		(&url.URL{Path: original}).EscapedPath(), time.Now().Format("2006-01-02T15:04:05"))
	for n, to := 2, filepath.Join(folder, name); ; n++ {
		_, err := os.Lstat(to)
		if errors.Is(err, fs.ErrNotExist) {
			if t.mac {
				return to, nil
			}
			if err = writeNew(noteOf(to), note); err == nil {
				return to, nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		to = filepath.Join(folder, fmt.Sprintf("%s %d%s", strings.TrimSuffix(name, extension), n, extension))
	}
}

func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func noteOf(trashed string) string {
	return filepath.Join(filepath.Dir(filepath.Dir(trashed)), "info", filepath.Base(trashed)+".trashinfo")
}

// ForgetTrashed removes the Trash's note of something that is no longer in it.
func ForgetTrashed(trashed string) {
	if filepath.Base(filepath.Dir(trashed)) == "files" {
		_ = Remove(At(noteOf(trashed)))
	}
}
