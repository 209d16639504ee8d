package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
)

// This file moves objects between a repository and a private one. It follows no link on the repository's side.

const (
	maxAlternateDepth = 5        // as in Git
	maxCopiedObject   = 64 << 10 // a larger file is lent, and not copied
)

// openIn opens a file in an open folder. It follows no link, and does not wait for a FIFO.
func openIn(folder *os.File, name string, flag int, mode uint32) (*os.File, error) {
	path := filepath.Join(folder.Name(), name)
	fd, err := unix.Openat(int(folder.Fd()), name, flag|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, mode)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// objectFolders returns the real folders of a repository's objects: its own, and those that it borrows from.
func (r *Repo) objectFolders(folder string, depth int) (all []string) {
	folder = resolve("/", folder)
	if depth > maxAlternateDepth || !r.shows(folder, false) {
		return nil
	}
	all = []string{folder}
	listed, _ := files.Load(files.At(filepath.Join(folder, "info", "alternates")), 8<<10) // most have none
	for line := range strings.Lines(string(listed)) {
		if line := strings.TrimSpace(line); line != "" && line[0] != '#' && len(all) < 32 {
			all = append(all, r.objectFolders(resolve(folder, line), depth+1)...)
		}
	}
	return all
}

// shareObjects lets the private repository read the real one's objects, as an alternate that holds only plain files.
func (t *transfer) shareObjects(ctx context.Context) error {
	lent := t.private.Abs("lent")
	for _, folder := range t.repo.objectFolders(filepath.Join(t.repo.Common, "objects"), 0) {
		// Packs come last: a repack that runs meanwhile removes loose objects only after it has written the pack.
		for i := range 257 {
			name := "pack"
			if i < 256 {
				name = fmt.Sprintf("%02x", i)
			}
			if err := errors.Join(ctx.Err(), t.shareFolder(folder+"/"+name, lent+"/"+name)); err != nil {
				return err
			}
		}
	}
	return errors.Join(os.MkdirAll(lent, 0o700), t.private.writeFile("objects/info/alternates", []byte("../lent\n")))
}

func (t *transfer) shareFolder(from, to string) error {
	folder, err := files.OpenFolder(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fault.PathDenied.Errorf("%s is no plain folder; remove it: %v", from, err)
	}
	defer folder.Close() //nolint:errcheck // only read
	entries, err := folder.ReadDir(-1)
	if err := errors.Join(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || startsWithAny(entry.Name(), "tmp", ".", "multi-pack-index") {
			continue
		}
		err := t.shareFile(folder, entry.Name(), filepath.Join(to, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (t *transfer) shareFile(folder *os.File, name, to string) error {
	file, err := openIn(folder, name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Size() > maxCopiedObject && linkOpenFile(file, to) == nil {
		t.sharedFiles = append(t.sharedFiles, file)
		return nil
	}
	defer file.Close() //nolint:errcheck // only read
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o400)
	if err != nil {
		return err
	}
	_, err = io.CopyN(copied, file, info.Size())
	return errors.Join(err, copied.Close())
}

// takeObjects copies the objects in a private repository's folder to a folder below the real one's Git folder.
func (r *Repo) takeObjects(from, folder string) error {
	var names []string
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		name, _ := paths.Below(from, path)
		if err == nil && entry.Type().IsRegular() && !startsWithAny(name, "info/", "tmp", "pack/tmp") {
			names = append(names, name)
		}
		return err
	})
	if err != nil || len(names) == 0 {
		return err
	}
	to, err := r.writableObjectFolder(folder)
	if err != nil {
		return err
	}
	// Git uses a pack as soon as its index is there.
	isIndex := func(name string) bool { return strings.HasSuffix(name, ".idx") }
	for _, name := range slices.Concat(slices.DeleteFunc(slices.Clone(names), isIndex),
		slices.DeleteFunc(names, func(name string) bool { return !isIndex(name) })) {
		if err := copyFile(filepath.Join(from, name), to, name); err != nil {
			return err
		}
	}
	return nil
}

// writableObjectFolder returns the real path of a folder that is named from the Git folder.
func (r *Repo) writableObjectFolder(name string) (string, error) {
	folder := paths.RealOf(resolve(r.Common, name))
	if !r.shows(folder, true) {
		return "", fault.PathDenied.Errorf("Git keeps objects in %s, outside the repository; "+
			"the owner can add that folder under Allowed paths", folder)
	}
	return folder, nil
}

// copyFile copies the file at a real path to a name below a real folder. The file appears whole or not at all.
func copyFile(from, root, name string) error {
	source, info, err := files.Open(files.At(from))
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // only read
	dir := filepath.Join(root, filepath.Dir(name))
	if !files.Exists(dir) {
		if err := files.MakeFolder(paths.Path{Written: dir, Real: dir, Root: "/", Rel: dir[1:]}); err != nil {
			return err
		}
	}
	folder, err := files.OpenFolder(dir)
	if err != nil {
		return err
	}
	defer folder.Close() //nolint:errcheck // nothing is written through it
	fd := int(folder.Fd())
	temporary := "tmp_" + rand.Text()
	copied, err := openIn(folder, temporary, os.O_CREATE|os.O_EXCL|os.O_WRONLY, uint32(info.Mode().Perm()))
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	if err == nil && strings.HasPrefix(name, "pack/") {
		err = copied.Sync() // as Git does
	}
	if err = errors.Join(err, copied.Close()); err == nil {
		err = unix.Renameat(fd, temporary, fd, filepath.Base(name))
	}
	if err != nil {
		_ = unix.Unlinkat(fd, temporary, 0) // git gc removes what is left
	}
	return err
}
