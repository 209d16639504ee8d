package everyday

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
	"belay/engine/internal/project/git"
)

// In the sandbox Git could delete only part of a worktree, and would think that those in closed folders are gone.

func (c *call) worktree(ctx context.Context) (*Plan, error) {
	switch a := split(c.args, "--expire"); a.word(0) {
	case "add":
		return c.creating(ctx)
	case "remove":
		return c.removeWorktree(a)
	case "prune":
		if a.has("--expire") {
			return nil, fault.Unsupported.Errorf("git worktree prune works here only without --expire")
		}
		return &Plan{act: func(_ context.Context, run *Run) error { return c.pruneWorktrees(run, a) }}, nil
	case "move":
		return nil, fault.Unsupported.Errorf("the sandbox cannot move a worktree; commit its changes, " +
			"then use git worktree remove and git worktree add")
	}
	return nil, nil
}

func (c *call) removeWorktree(a arguments) (*Plan, error) {
	if len(a.words) != 2 || !a.only("-f", "--force") {
		return nil, fault.InvalidArgument.Errorf("the form is git worktree remove [--force] FOLDER")
	}
	all := c.repo.Worktrees()
	found := slices.DeleteFunc(slices.Clone(all), func(w git.Worktree) bool { return w.Top != c.abs(a.words[1]) })
	if len(found) == 0 {
		found = slices.DeleteFunc(all, func(w git.Worktree) bool { return filepath.Base(w.Top) != a.words[1] })
	}
	if len(found) != 1 {
		return &Plan{act: func(context.Context, *Run) error {
			return refuse(exitFatal, "fatal: '%s' is not a linked worktree; git worktree list shows them", a.words[1])
		}}, nil
	}
	tree, forces := found[0], len(a.options)
	if inside, ok := paths.Below(c.repo.Workspace, tree.Top); !ok || inside == "" {
		return nil, fault.PathDenied.Errorf("the worktree %s is not inside the workspace; the owner removes it",
			tree.Top)
	}
	return &Plan{Removes: tree.Top, Forced: forces > 0, act: func(ctx context.Context, run *Run) error {
		if tree.Locked && forces < 2 {
			return refuse(exitFatal, "fatal: the worktree is locked; unlock it, or give --force twice")
		}
		if files.Exists(tree.Top) {
			if err := c.checkRemovable(ctx, tree, forces > 0); err != nil {
				return err
			}
		}
		run.Changing()
		if err := removeBelow(c.repo.Workspace, tree.Top); err != nil {
			return err
		}
		return removeBelow(c.repo.Common, tree.Dir)
	}}, nil
}

func (c *call) checkRemovable(ctx context.Context, tree git.Worktree, forced bool) error {
	repo, err := git.Open(ctx, c.repo.Options, tree.Top)
	if err != nil {
		return err
	}
	if real, _ := filepath.EvalSymlinks(tree.Top); real != tree.Top || repo.Top != tree.Top || repo.Dir != tree.Dir {
		return refuse(exitFatal, "fatal: '%s' does not point back to this repository", tree.Top)
	}
	if forced {
		return nil
	}
	status, err := repo.Status(ctx, tree.Top)
	if err == nil && (len(status.Entries) > 0 || files.Exists(filepath.Join(tree.Dir, "modules"))) {
		return refuse(exitFatal,
			"fatal: '%s' has changed files, untracked files or submodules; use --force to delete it", tree.Top)
	}
	return err
}

func (c *call) pruneWorktrees(run *Run, a arguments) (err error) {
	dryRun := a.has("-n", "--dry-run")
	for _, tree := range c.repo.Worktrees() {
		if tree.Locked || files.Exists(filepath.Join(tree.Top, ".git")) {
			continue
		}
		if dryRun || a.has("-v", "--verbose") {
			run.printf("Removing worktrees/%s: its folder is gone\n", filepath.Base(tree.Dir))
		}
		if !dryRun {
			run.Changing()
			err = cmp.Or(err, removeBelow(c.repo.Common, tree.Dir))
		}
	}
	return err
}

// removeBelow deletes a folder, and nothing outside top.
func removeBelow(top, folder string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	name, _ := paths.Below(top, folder)
	return root.RemoveAll(name)
}
