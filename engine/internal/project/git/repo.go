// Package git runs the user's own git on a repository that is not trusted.
//
// A running command can change any file of the repository at any moment, and make it a link to anywhere. So no
// check of those files is relied on. Git works on them only in the sandbox. What needs the owner's credentials runs
// outside, and is given none of them: the signer gets the commit's text, and fetch and push get a private repository.
//
// Reading runs none of the programs that a repository's config or hooks name, and leaves out the paths
// that the caller may not see.
package git

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
	"belay/engine/internal/run/launch"
)

// Options say which git runs, and for whom.
type Options struct {
	Program   string   // git's absolute path
	Env       []string // the owner's login environment
	Workspace string   // a real path; what the repository has outside it is left out
	// Hides reports whether an absolute path must be left out. If it is nil, none is.
	Hides func(path string) bool
	// Launcher and Scope give the sandbox. Without them Git reads outside, which is only for what the owner alone sees.
	Launcher *launch.Launcher
	Scope    *launch.Scope
	Scratch  string // a folder in Belay's home

	// EditConfig needs these.
	Addresses AgentAddresses
	Blocked   func(path string) bool // whether the owner blocks changes to an absolute path
}

// Repo is a working tree, with its config as it was when it was opened. It serves one call.
type Repo struct {
	Options
	Top    string // the working tree's root
	Dir    string // its Git folder
	Common string // the Git folder that it shares with linked worktrees
	config config

	confined      bool // Git runs in the sandbox
	madeByCommand bool // a command made it, so commands can rewrite its config
	private       bool // it is Belay's own, in Scratch
}

// Open opens the repository that holds a real path in the workspace, which need not exist.
func Open(ctx context.Context, options Options, path string) (*Repo, error) {
	r := &Repo{Options: options}
	if err := r.find(path); err != nil {
		return nil, err
	}
	var err error
	if r.Launcher != nil {
		r.confined = r.Launcher.Confines(r.Scope, r.Top)
		r.Launcher.FindNewRepositories()
		r.madeByCommand, err = r.Addresses.hasRepository(r.Common)
		if err != nil {
			return nil, err
		}
	}
	r.config, err = r.readConfig(ctx)
	if err != nil {
		return nil, err
	}
	return r, r.checkLink()
}

// find looks upwards for .git as Git does. Git is then held to that tree, whatever core.worktree says.
func (r *Repo) find(path string) error {
	for r.Top = path; !files.Exists(filepath.Join(r.Top, ".git")); r.Top = filepath.Dir(r.Top) {
		if r.Top == "/" {
			return fault.TargetNotFound.Errorf("%s is not in a Git repository; name a path in one, or run git init",
				path)
		}
	}
	r.Dir = filepath.Join(r.Top, ".git")
	if target, ok := strings.CutPrefix(readSmallFile(r.Dir), "gitdir: "); ok {
		r.Dir = resolve(r.Top, target)
	} else {
		r.Dir = resolve(r.Top, ".git")
	}
	r.Common = r.Dir
	if target := readSmallFile(filepath.Join(r.Dir, "commondir")); target != "" {
		r.Common = resolve(r.Dir, target)
	}
	if r.Common != r.Dir && filepath.Dir(r.Dir) != filepath.Join(r.Common, "worktrees") {
		return fault.PathDenied.Errorf("%s/commondir takes Git's config from %s, "+
			"but this is not a worktree of it; remove it",
			r.Dir, r.Common)
	}
	return nil
}

// checkLink refuses a .git in the workspace that leads to a repository elsewhere, unless that repository
// points back. Anyone who can write the workspace could otherwise read and change any repository.
func (r *Repo) checkLink() error {
	own := func(dir string) bool { return paths.Inside(r.Workspace, dir) }
	switch {
	case !own(r.Top), own(r.Dir) && own(r.Common):
		return nil
	case own(r.Dir):
	case r.Dir != r.Common:
		if back := readSmallFile(filepath.Join(r.Dir, "gitdir")); back != "" &&
			resolve(r.Dir, back) == filepath.Join(r.Top, ".git") {
			return nil
		}
	default:
		if back := r.config.get("core.worktree"); back != "" && resolve(r.Dir, back) == r.Top {
			return nil
		}
	}
	return fault.PathDenied.Errorf("%s/.git leads to %s, which is outside the workspace and does not point back; "+
		"the owner can "+
		"run git worktree repair there, or set core.worktree in that repository", r.Top, r.Common)
}

// Abs returns the absolute path of a path as Git lists it.
func (r *Repo) Abs(listed string) string { return filepath.Join(r.Top, listed) }

// Hidden reports whether any of these paths, as Git lists them, must be left out.
func (r *Repo) Hidden(listed ...string) bool {
	return slices.ContainsFunc(listed, func(name string) bool {
		if name == "" {
			return false
		}
		path := r.Abs(name)
		if !paths.Inside(r.Workspace, path) {
			return true
		}
		return r.Hides != nil && r.Hides(path)
	})
}

// pathspecs returns the arguments that limit a command to these absolute paths, or else to the workspace.
func (r *Repo) pathspecs(within ...string) []string {
	if len(within) == 0 {
		within = []string{r.Workspace}
	}
	specs := []string{"--"}
	for _, path := range within {
		if paths.Inside(path, r.Top) {
			return specs[:1]
		}
		rel, _ := filepath.Rel(r.Top, path) // both are absolute
		specs = append(specs, ":(literal)"+rel)
	}
	return specs
}

// readSmallFile returns the line in one of Git's small files, or "" if there is no such regular file. It follows no
// link, since messages quote the line.
func readSmallFile(path string) string {
	const limit = 1 << 20
	file, info, err := paths.OpenRegularNoFollow(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	if info.Size() > limit {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimRight(string(text), "\r\n")
}

// resolve follows a path from a folder as the system would: ".." after a link leaves the link's target.
func resolve(from, path string) string {
	if !filepath.IsAbs(path) {
		path = from + "/" + path
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Clean(path)
}
