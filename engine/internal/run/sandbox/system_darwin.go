package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
)

func (s *Sandboxes) adaptToSystem(d *Description, c cache) {
	d.add(conceal, d.Withheld...) // a Mac cannot put the copies in their place
	s.giveGitCopies(d, c)
	// The user's folder under /var/folders holds caches that Apple's tools trust when they run outside.
	d.add(closed, os.TempDir())
	if d.request.ReadOnly {
		d.add(exposeOwn, d.Temporary)
		return
	}
	// A Mac cannot put a private folder in the place of /tmp, and many scripts name it.
	d.sharedTemporary = []string{"/private/tmp", "/private/var/tmp"}
	d.add(write, d.sharedTemporary...)
	d.add(exposeOwnWritable, d.Temporary, d.request.Home)
	d.Env = append(d.Env, "TMPDIR="+d.Temporary, "TMPPREFIX="+filepath.Join(d.Temporary, "zsh"))
	if d.request.Home != "" {
		d.linkIntoPrivateHome()
		d.Env = append(d.Env, "HOME="+d.request.Home)
	}
}

// giveGitCopies has Git read the copies of its config, since it stops at a file that it may not read.
func (s *Sandboxes) giveGitCopies(d *Description, c cache) {
	if len(d.Withheld) == 0 {
		return
	}
	files := s.expand("$GIT_CONFIG_GLOBAL")
	if len(files) == 0 {
		files = []string{s.expand("~/.config/git/config")[0], filepath.Join(d.home, ".gitconfig")}
	}
	var config strings.Builder
	for _, file := range files {
		text := readGitFile(cmp.Or(d.copies[paths.RealOf(file)], file))
		for _, included := range d.includedBy(file) {
			if copied := d.copies[paths.RealOf(included)]; copied != "" {
				short := "~" + strings.TrimPrefix(included, d.home)
				text = strings.NewReplacer(included, copied, short, copied).Replace(text)
			}
		}
		config.WriteString(text + "\n")
	}
	path := filepath.Join(c.settings(), "gitconfig")
	isWithheld := func(file string) bool {
		return slices.ContainsFunc(append(d.includedBy(file), file), func(part string) bool {
			return slices.Contains(d.Withheld, paths.RealOf(part))
		})
	}
	// If the file cannot be written, Git fails and names the one that is hidden.
	if slices.ContainsFunc(files, isWithheld) && replaceFile(path, withoutCredentials(config.String())) == nil {
		d.add(exposeOwn, c.settings())
		d.Env = append(d.Env, "GIT_CONFIG_GLOBAL="+path)
	}
}

// linkIntoPrivateHome stands in for mounts: it links what can be read of the owner's home into the private one.
func (d *Description) linkIntoPrivateHome() {
	private, err := os.OpenRoot(d.request.Home)
	if err != nil {
		return // the program finds no home, and says so
	}
	defer private.Close() //nolint:errcheck // only links were made
	opened := make([]string, 0, len(d.layers)+len(d.links))
	for _, l := range d.layers {
		if l.kind == reveal {
			opened = append(opened, l.path)
		}
	}
	for path := range d.links {
		opened = append(opened, path)
	}
	for _, path := range outermost(opened, nil) {
		if rel, err := filepath.Rel(d.home, path); err == nil && filepath.IsLocal(rel) && rel != "." {
			// Both fail if the name is taken, and then the program has a version of its own.
			_ = private.MkdirAll(filepath.Dir(rel), 0o700)
			_ = private.Symlink(path, rel)
		}
	}
}

// outside returns the path on the machine for one that a command has named.
func (d *Description) outside(path string) string { return path }
