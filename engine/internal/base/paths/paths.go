// Package paths turns the path that a caller wrote into the file that it means.
package paths

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/fault"
)

const (
	maxLength = 4096
	maxLinks  = 40
)

// Path is a resolved path. The file need not exist.
type Path struct {
	Written string // absolute and clean, links unresolved
	Real    string // links resolved, and spelled in the Unicode form that is on disk
	Root    string // the granted folder that holds Real; "" if none does
	Rel     string // Real relative to Root, for os.Root; "." for Root itself
	// Beyond says that Root is not granted, but is a folder that sandboxed commands can read.
	Beyond bool
}

// Below returns path relative to folder ("" for the folder itself), if it is inside. Both are clean.
func Below(folder, path string) (rel string, ok bool) {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	if !ok || rest == "" {
		return "", ok
	}
	return strings.CutPrefix(rest, "/")
}

// Inside reports whether path is folder or is below it.
func Inside(folder, path string) bool {
	_, ok := Below(folder, path)
	return ok
}

// InsideAny reports whether path is inside one of the folders.
func InsideAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Inside(folder, path) })
}

// Overlap reports whether one of two paths is inside the other, whatever their letter case.
func Overlap(a, b string) bool {
	a, b = Fold(a), Fold(b)
	return Inside(a, b) || Inside(b, a)
}

// Compare takes the separator for the lowest byte, so that all that is below a folder follows it at once.
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Resolve resolves written against the real folder base. With follow false, a link in the last place
// stands for itself, as it does for a move. Root is the first of base and roots that holds the result.
func Resolve(base, written string, follow bool, roots []string) (Path, error) {
	if len(written) > maxLength {
		return Path{}, fault.LimitExceeded.Errorf("path is longer than %d bytes", maxLength)
	}
	if strings.ContainsRune(written, 0) {
		return Path{}, fault.InvalidArgument.Errorf("path holds a NUL character")
	}
	written, err := expand(base, written)
	if err != nil {
		return Path{}, err
	}
	p := Path{Written: filepath.Join(base, written)}
	if filepath.IsAbs(written) {
		p.Written = filepath.Clean(written)
	}
	from := base
	rest, ok := Below(base, p.Written)
	if !ok {
		from, rest = "/", p.Written
	}
	p.Real, err = walk(from, rest, follow)
	if err != nil {
		return Path{}, fault.InvalidArgument.Errorf("path %q: %v", written, err)
	}
	for _, root := range append([]string{base}, roots...) {
		if rel, ok := Below(root, p.Real); ok && root != "" {
			p.Root, p.Rel = root, filepath.Clean(rel)
			break
		}
	}
	return p, nil
}

// walk follows rest from the real folder at, name by name, so that dangling links are resolved too.
func walk(at, rest string, follow bool) (string, error) {
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next, info := lookup(at, name)
		isLink := info != nil && info.Mode()&fs.ModeSymlink != 0
		staysLink := rest == "" && !follow
		if !isLink || staysLink {
			at = next
			continue
		}
		links++
		if links > maxLinks {
			return "", syscall.ELOOP
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = strings.TrimSuffix(target+"/"+rest, "/")
	}
	return at, nil
}

// lookup finds a name in a folder in either Unicode form. info is nil if it is not there.
func lookup(folder, name string) (path string, info fs.FileInfo) {
	path = filepath.Join(folder, name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		for _, other := range [...]string{norm.NFC.String(name), norm.NFD.String(name)} {
			if other == name {
				continue
			}
			if info, err := os.Lstat(filepath.Join(folder, other)); err == nil {
				return filepath.Join(folder, other), info
			}
		}
	}
	return path, info
}

// Canonical returns the real, absolute path of a folder that exists.
func Canonical(folder string) (string, error) {
	abs, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	p, err := Resolve("/", abs, true, nil)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(p.Real); err != nil {
		return "", fault.TargetNotFound.Errorf("cannot open the folder %s: %v", folder, errors.Unwrap(err))
	} else if !info.IsDir() {
		return "", fault.InvalidArgument.Errorf("%s is a file; name a folder", folder)
	}
	return spellingOnDisk(p.Real), nil
}
