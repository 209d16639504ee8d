package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

// maxSetupFile is the size of the largest file that is taken for a file of settings.
const maxSetupFile = 1 << 20

// setupCopy is what the sandbox gets in place of one of the owner's start-up or config files.
type setupCopy struct {
	path           string
	original       stamp
	hadCredentials bool
}

// copySetup makes copies of the owner's set-up without the credentials in it. A file that has none is copied too,
// so that an open terminal does not see a key that is added later.
func (s *Sandboxes) copySetup(d *Description, c cache) error {
	d.copies = map[string]string{}
	for _, file := range d.setupFiles() {
		if _, done := d.copies[file]; done {
			continue
		}
		d.stamps[file] = stampOf(file, true)
		copied, err := s.copyOf(file, d.stamps[file], c)
		if errors.Is(err, os.ErrPermission) || errors.Is(err, os.ErrNotExist) {
			continue // a command cannot read it either
		}
		if err != nil {
			return fault.Failed.Errorf("cannot copy %s for the sandbox: %v", file, err)
		}
		if copied.hadCredentials {
			d.Withheld = append(d.Withheld, file)
		}
		if copied.hadCredentials || slices.Contains(d.setup, file) {
			d.copies[file] = copied.path
		}
	}
	slices.Sort(d.Withheld)
	return nil
}

// setupFiles returns the real paths of the files in d.setup, except those that are hidden or were given as they are.
func (d *Description) setupFiles() (files []string) {
	for _, path := range d.setup {
		if !d.isClosed(path) {
			continue
		}
		files = append(files, path)
		for _, folder := range []string{path, filepath.Join(path, "custom"), filepath.Join(path, "conf.d")} {
			entries, err := os.ReadDir(folder)
			if err == nil {
				d.stampChanges(folder)
			}
			for _, entry := range entries {
				if entry.Type().IsRegular() && filepath.Ext(entry.Name()) != ".md" {
					files = append(files, filepath.Join(folder, entry.Name()))
				}
			}
		}
	}
	given := slices.Concat(d.Read, d.Write, d.ProgramWrite, d.Guard.Readable, d.Guard.Writable)
	return slices.DeleteFunc(files, func(file string) bool {
		info, err := os.Stat(file)
		isHidden := slices.ContainsFunc(d.layers, func(l layer) bool {
			return (l.kind == conceal || l.kind == protect) && paths.Inside(l.path, file)
		})
		return err != nil || !info.Mode().IsRegular() || info.Size() > maxSetupFile || isHidden ||
			paths.InsideAny(given, file)
	})
}

// copyOf returns the copy of a file, which it makes again if the file has changed.
func (s *Sandboxes) copyOf(file string, now stamp, c cache) (setupCopy, error) {
	path := filepath.Join(c.settings(), fmt.Sprintf("%.8x-%s", sha256.Sum256([]byte(file)), filepath.Base(file)))
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, found := s.copies[path]; found && known.original == now && isFile(path) {
		return known, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return setupCopy{}, err
	}
	clean := withoutCredentials(string(text))
	copied := setupCopy{path: path, original: now, hadCredentials: clean != string(text)}
	if err := replaceFile(path, withoutOverrides(clean)); err != nil {
		return copied, fmt.Errorf("writing the copy: %v", err) //nolint:errorlint // it must not pass for a failed read
	}
	s.copies[path] = copied
	return copied, nil
}

// replaceFile writes a file, and leaves the old one whole for the commands that have it.
func replaceFile(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Chmod(0o700), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
