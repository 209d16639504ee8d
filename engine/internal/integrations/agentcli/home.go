package agentcli

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/paths"
	"belay/profiles"
)

// Limits of what is copied from each of the owner's folders of instructions and skills.
const (
	maxCopiedFiles = 20_000
	maxCopiedBytes = 256 << 20
	maxCopiedDepth = 16
	maxSignIn      = 1 << 20
)

// Prepare brings the private home up to date. Earlier runs could write there, so no link in it is followed out.
func (l *Launch) Prepare() error {
	home, err := openFolder(l.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	for _, rel := range l.cli.Copy {
		c := copier{home: home, isSecret: l.options.IsSecret}
		source := l.ownersPath(rel)
		if err := c.mirror(source, rel, 0); err != nil {
			return fmt.Errorf("%s cannot be copied: %w", source, err)
		}
		if len(c.leftOut) > 0 {
			l.Notes = append(l.Notes, fmt.Sprintf("Not copied from %s: %s", source, clip.Join(c.leftOut, 3)))
		}
	}
	for _, s := range l.settings {
		if err := l.writeSettings(home, s); err != nil {
			return fmt.Errorf("%s cannot be written in the private home: %w", s.Path, err)
		}
	}
	for rel, content := range l.cli.Files {
		data, _ := json.Marshal(l.fill(content)) // it came from JSON
		if err := replaceFile(home, rel, 0o600, bytes.NewReader(data)); err != nil {
			return err
		}
	}
	if l.cli.Plugin != "" {
		if err := replaceFile(home, l.cli.Plugin, 0o600, strings.NewReader(profiles.OpenCodePlugin)); err != nil {
			return err
		}
	}
	return l.shareSignIn(home)
}

// Finish keeps a sign-in that was made during the run for the program's other workspaces.
func (l *Launch) Finish() error {
	home, err := openFolder(l.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	return l.shareSignIn(home)
}

func openFolder(path string) (*os.Root, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(path)
}

// shareSignIn makes each sign-in file a link into the shared folder. A file that the CLI has put in the link's place
// moves there first.
func (l *Launch) shareSignIn(home *os.Root) error {
	if l.SignIn == "" {
		return nil
	}
	shared, err := openFolder(l.SignIn)
	if err != nil {
		return err
	}
	defer shared.Close()
	for _, rel := range l.cli.SignIn {
		name := filepath.Base(rel)
		target := filepath.Join(l.SignIn, name)
		if now, _ := home.Readlink(rel); now == target {
			continue
		}
		if file, _, err := paths.OpenRegularIn(home, rel); err == nil {
			err = replaceFile(shared, name, 0o600, io.LimitReader(file, maxSignIn))
			_ = file.Close() // it was only read
			if err != nil {
				return err
			}
		}
		err := errors.Join(makeFolder(home, filepath.Dir(rel)), home.RemoveAll(rel), home.Symlink(target, rel))
		if err != nil && !errors.Is(err, fs.ErrExist) { // another run may have made it just now
			return err
		}
	}
	return nil
}

// makeFolder makes a folder and its parents, in place of whatever else has their names.
func makeFolder(root *os.Root, rel string) error {
	if rel == "." {
		return nil
	}
	if err := makeFolder(root, filepath.Dir(rel)); err != nil {
		return err
	}
	info, err := root.Lstat(rel)
	switch {
	case err == nil && info.IsDir() && info.Mode().Perm()&0o700 == 0o700:
		return nil
	case err == nil && info.IsDir():
		return root.Chmod(rel, 0o700)
	case err == nil:
		_ = root.Remove(rel) // if that fails, so does the next step
	}
	return root.MkdirAll(rel, 0o700)
}

// replaceFile writes a file in one step, since another run in the same workspace may be reading it.
func replaceFile(root *os.Root, rel string, mode fs.FileMode, content io.Reader) error {
	if err := makeFolder(root, filepath.Dir(rel)); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(rel), ".belay-"+rand.Text())
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer root.Remove(temporary) //nolint:errcheck // it is gone unless a step failed
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if info, err := root.Lstat(rel); err == nil && info.IsDir() {
		_ = root.RemoveAll(rel) // if that fails, so does the next step
	}
	return root.Rename(temporary, rel)
}

// copier makes a file or folder in the private home the same as the owner's.
type copier struct {
	home     *os.Root
	isSecret func(path string) bool
	files    int
	bytes    int64
	leftOut  []string
}

// mirror follows the owner's links, since people keep these files in a folder of dotfiles.
func (c *copier) mirror(source, rel string, depth int) error {
	info, err := os.Stat(source)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return c.remove(rel)
	}
	resolved, _ := filepath.EvalSymlinks(source)
	c.files++
	c.bytes += info.Size()
	switch {
	case c.isSecret(resolved):
		c.leftOut = append(c.leftOut, filepath.Base(source)+" (a secret)")
		return c.remove(rel)
	case c.files > maxCopiedFiles || c.bytes > maxCopiedBytes || depth > maxCopiedDepth:
		c.leftOut = append(c.leftOut, filepath.Base(source)+" (past the limit)")
		return c.remove(rel)
	case info.IsDir():
		return c.mirrorFolder(source, rel, depth)
	}
	copied, err := c.home.Lstat(rel)
	sameSize := err == nil && copied.Mode().IsRegular() && copied.Size() == info.Size()
	if sameSize && copied.ModTime().Equal(info.ModTime()) {
		return nil
	}
	file, _, err := paths.OpenRegular(source)
	if err != nil {
		c.leftOut = append(c.leftOut, filepath.Base(source)+" (not readable)")
		return nil
	}
	defer file.Close() //nolint:errcheck // only read
	if err := replaceFile(c.home, rel, info.Mode().Perm()|0o600, file); err != nil {
		return err
	}
	return c.home.Chtimes(rel, info.ModTime(), info.ModTime())
}

func (c *copier) remove(rel string) error {
	if _, err := c.home.Lstat(rel); err != nil {
		return nil // there is nothing to remove
	}
	return c.home.RemoveAll(rel)
}

func (c *copier) mirrorFolder(source, rel string, depth int) error {
	entries, err := os.ReadDir(source)
	if err != nil {
		c.leftOut = append(c.leftOut, filepath.Base(source)+" (not readable)")
		return nil
	}
	if err := makeFolder(c.home, rel); err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		if entry.Name() == ".git" { // its config may hold a password, and no CLI reads it
			continue
		}
		names = append(names, entry.Name())
		if err := c.mirror(filepath.Join(source, entry.Name()), filepath.Join(rel, entry.Name()), depth+1); err != nil {
			return err
		}
	}
	inside, err := fs.ReadDir(c.home.FS(), rel)
	for _, entry := range inside {
		if _, kept := slices.BinarySearch(names, entry.Name()); !kept {
			err = errors.Join(err, c.home.RemoveAll(filepath.Join(rel, entry.Name())))
		}
	}
	return err
}
