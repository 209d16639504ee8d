package everyday

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
	"belay/engine/internal/project/git"
)

func (c *call) submodule(context.Context) (*Plan, error) {
	a := split(c.args, "--depth", "-j", "--jobs", "-b", "--branch", "--name", "--reference", "--filter")
	var within []string
	for _, word := range a.words[min(1, len(a.words)):] {
		within = append(within, c.abs(word))
	}
	if len(within) == 0 {
		within = []string{c.repo.Workspace}
	}
	switch a.word(0) {
	case "init":
		return &Plan{act: func(ctx context.Context, run *Run) error { return c.register(ctx, run, within) }}, nil
	case "add":
		return &Plan{act: c.addSubmodule}, nil
	case "update":
		return &Plan{act: func(ctx context.Context, run *Run) error { return c.update(ctx, run, a, within) }}, nil
	}
	return nil, nil
}

func (c *call) abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(c.dir, name)
}

// submodulesIn returns the submodules below some absolute paths that the index has and the caller may see.
func (c *call) submodulesIn(ctx context.Context, within []string) ([]git.Submodule, error) {
	all, err := c.repo.RecordedSubmodules(ctx)
	all = slices.DeleteFunc(all, func(s git.Submodule) bool { return c.repo.Hidden(s.Path) })
	holds := func(folder string, s git.Submodule) bool { return paths.Inside(folder, c.repo.Abs(s.Path)) }
	for _, folder := range within {
		if err == nil && !files.Exists(folder) &&
			!slices.ContainsFunc(all, func(s git.Submodule) bool { return holds(folder, s) }) {
			err = refuse(1, "error: there is no submodule at '%s'", folder)
		}
	}
	return slices.DeleteFunc(all, func(s git.Submodule) bool {
		return !slices.ContainsFunc(within, func(folder string) bool { return holds(folder, s) })
	}), err
}

func (c *call) addSubmodule(ctx context.Context, run *Run) error {
	before := c.repo.Submodules(ctx)
	if err := c.git(ctx, run, append([]string{"submodule"}, c.args...)...); err != nil {
		return err
	}
	var added []string
	for _, s := range c.repo.Submodules(ctx) {
		if !slices.Contains(before, s) {
			added = append(added, c.repo.Abs(s.Path))
		}
	}
	return c.register(ctx, run, added)
}

// register is git submodule init.
func (c *call) register(ctx context.Context, run *Run, within []string) error {
	submodules, err := c.submodulesIn(ctx, within)
	if err != nil {
		return err
	}
	branch, _, err := c.repo.Head(ctx)
	if err != nil {
		return err
	}
	base := cmp.Or(c.repo.Setting("remote."+c.repo.DefaultRemote(branch, false)+".url"), c.repo.Top)
	for _, s := range submodules {
		key := "submodule." + s.Name
		if c.repo.Setting(key+".url") != "" {
			continue
		}
		commands := [][]string{
			{"config", "--", key + ".active", "true"}, {"config", "--", key + ".url", resolveURL(base, s.URL)},
		}
		if s.Update != "" {
			commands = append(commands, []string{"config", "--", key + ".update", s.Update})
		}
		if err := c.editConfig(ctx, run, nil, commands...); err != nil {
			return err
		}
		run.printf("Submodule '%s' registered for path '%s'\n", s.Name, s.Path)
	}
	return nil
}

// resolveURL resolves an address that starts with ./ or ../ from that of the parent repository.
func resolveURL(base, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	if scheme, rest, isURL := strings.Cut(base, "://"); isURL {
		host, folder, _ := strings.Cut(rest, "/")
		return scheme + "://" + host + path.Join("/", folder, url)
	}
	if host, folder, found := strings.Cut(base, ":"); found && !strings.Contains(host, "/") {
		return host + ":" + path.Join(folder, url)
	}
	return path.Join(base, url)
}

// update is git submodule update. Git itself can only clone, since it rewrites the config of a submodule that exists.
func (c *call) update(ctx context.Context, run *Run, a arguments, within []string) error {
	if a.has("--init") {
		if err := c.register(ctx, run, within); err != nil {
			return err
		}
	}
	submodules, err := c.submodulesIn(ctx, within)
	if err != nil {
		return err
	}
	for _, s := range submodules {
		key := "submodule." + s.Name
		folder := c.repo.Abs(s.Path)
		if c.repo.Setting(key+".url") == "" {
			run.printf("Submodule path '%s' is not initialized; add --init\n", s.Path)
			continue
		}
		if cmp.Or(c.repo.Setting(key+".update"), s.Update) == "none" && !a.has("--checkout") {
			run.printf("Skipping submodule '%s'\n", s.Path)
			continue
		}
		cloned := files.Exists(filepath.Join(folder, ".git"))
		if !cloned {
			args := slices.Concat([]string{"submodule", "update"}, a.optionsWithout("--init", "--recursive"))
			if err := c.git(ctx, run, append(args, "--", folder)...); err != nil {
				return err
			}
		}
		inner := &call{Line: c.Line, dir: folder}
		inner.repo, err = git.Open(ctx, c.repo.Options, folder)
		if err == nil && cloned {
			err = inner.checkOut(ctx, run, a, s, c.repo.Setting(key+".update"))
		}
		if err == nil && a.has("--recursive") && inner.repo.Top == folder {
			err = inner.update(ctx, run, a, []string{folder})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkOut brings the submodule that c is in to the commit that its parent records, or with --remote to the newest.
func (c *call) checkOut(ctx context.Context, run *Run, a arguments, s git.Submodule, mode string) error {
	branch, head, err := c.repo.Head(ctx)
	if err != nil {
		return err
	}
	remote := c.repo.DefaultRemote(branch, false)
	target := s.Commit
	fetches := [][]string{{"fetch", "--", remote}, {"fetch", "--", remote, s.Commit}}
	if a.has("--remote") {
		target = "refs/remotes/" + remote + "/" + cmp.Or(s.Branch, "HEAD")
		fetches = fetches[:1]
	}
	for _, fetch := range fetches {
		_, err := c.repo.Commit(ctx, target)
		hasTarget := err == nil && !a.has("--remote")
		if hasTarget || a.has("-N", "--no-fetch") {
			break
		}
		if err := c.git(ctx, run, fetch...); err != nil {
			return err
		}
	}
	commit, err := c.repo.Commit(ctx, target)
	if err != nil {
		return refuse(exitFatal, "fatal: the submodule '%s' has no commit %s", s.Path, target)
	}
	force := a.has("-f", "--force")
	args := []string{"checkout", "--quiet", "--detach", commit}
	done := "checked out"
	switch {
	case commit == head && !force:
		return nil
	case a.has("-r", "--rebase") || mode == "rebase" && !a.has("--checkout"):
		args = []string{"rebase", commit}
		done = "rebased into"
	case a.has("-m", "--merge") || mode == "merge" && !a.has("--checkout"):
		args = []string{"merge", commit}
		done = "merged in"
	case force:
		args = append(args, "--force")
	}
	if err := c.git(ctx, run, args...); err != nil {
		return err
	}
	run.printf("Submodule path '%s': %s '%s'\n", s.Path, done, commit)
	return nil
}
