package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/paths"
	"belay/profiles"
)

// systemToolchains are where a system keeps compilers, headers and libraries.
var systemToolchains = []string{
	"/usr/include", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/src", "/usr/local/go", "/usr/local/include",
	"/usr/local/lib", "/usr/local/share", "/usr/local/Cellar", "/opt/homebrew/Cellar", "/opt/homebrew/lib",
	"/nix/store", "/Library/Developer", "/Applications/Xcode.app",
}

// Readable resolves an absolute path as a command would name it, if it exists and is in a toolchain, an allowed path
// or the private caches and temporary folder. A folder with something hidden in it is not readable as a whole.
func (d *Description) Readable(written string) (p paths.Path, found bool) {
	tops := slices.Concat(d.own, d.Read, d.toolchains, systemToolchains)
	p, err := paths.Resolve("/", d.outside(written), true, nil)
	if _, missing := os.Stat(p.Real); err != nil || missing != nil {
		return p, false
	}
	hidesPart := slices.ContainsFunc(d.layers, func(l layer) bool {
		_, missing := os.Lstat(l.path)
		return l.view == hidden && paths.Inside(p.Real, l.path) && missing == nil
	})
	hidesPart = hidesPart || slices.ContainsFunc(d.Withheld, func(file string) bool {
		return paths.Inside(p.Real, file)
	})
	if hidesPart || !d.Visible(p.Real) && !paths.InsideAny(d.own, p.Real) {
		return p, false
	}
	for _, top := range tops {
		if !paths.Inside(top, p.Real) {
			continue
		}
		if !isFolder(top) {
			top = filepath.Dir(top)
		}
		p, err = paths.Resolve(top, p.Real, true, nil)
		p.Beyond = true
		return p, err == nil && p.Root != ""
	}
	return p, false
}

// UserHome returns the real path of the owner's home.
func (s *Sandboxes) UserHome() string { return s.userHome() }

// IsConcealed reports whether a real path is one of those that stay hidden even in a folder that is open.
func (s *Sandboxes) IsConcealed(path string) bool {
	return slices.ContainsFunc(s.concealed(),
		func(place string) bool { return paths.Inside(paths.RealOf(place), path) })
}

func (s *Sandboxes) concealed() []string {
	places := []string{s.cacheRoot()}
	for _, group := range profiles.Sandbox().Hidden {
		for _, path := range group.Paths {
			places = append(places, s.expand(path)...)
		}
	}
	return places
}
