package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/project/files"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

const (
	maxMessage = 64 << 10
	indexHook  = "post-index-change"
	refHook    = "reference-transaction"
)

// picked is the files that a change takes, and those that it leaves out.
type picked struct {
	git.Status
	left leftOut
}

// pick returns the changed files below the named paths that wanted accepts, which learns whether a file was
// itself named. What only a folder brings in may be left out.
func (c *change) pick(ctx context.Context, wanted func(e git.Entry, named bool) bool) (picked, error) {
	var status picked
	var err error
	matched := map[string]bool{}
	for _, p := range c.named {
		if !c.repo.Contains(p.Real) && !paths.Inside(p.Real, c.repo.Top) {
			return status, fault.InvalidArgument.Errorf("%s belongs to another repository; give each its own call",
				c.call.Name(p.Real))
		}
		matched[p.Real] = false
	}
	status.Status, err = c.repo.Changes(ctx, true, c.within()...)
	if err != nil {
		return status, err
	}
	status.Entries = slices.DeleteFunc(status.Entries, func(e git.Entry) bool {
		_, named := matched[c.repo.Abs(e.Path)]
		for path := c.repo.Abs(e.Path); path != "/"; path = filepath.Dir(path) {
			if _, ok := matched[path]; ok {
				matched[path] = true
			}
		}
		return !wanted(e, named) || !named && !c.includes(e, &status.left)
	})
	for _, p := range c.named {
		if matched[p.Real] || p.Real == p.Root {
			continue
		}
		if !files.Exists(p.Real) {
			return status, fault.TargetNotFound.Errorf(
				"there is no %s; paths are taken literally, and git_status lists the changed ones", c.call.Name(p.Real))
		}
		if c.repo.Ignores(ctx, p.Real) {
			return status, fault.InvalidArgument.Errorf("Git ignores %s; change .gitignore first", c.call.Name(p.Real))
		}
	}
	return status, nil
}

func (c *change) within() (real []string) {
	for _, p := range c.named {
		real = append(real, p.Real)
	}
	return real
}

func pathsOf(entries []git.Entry) (listed []string) {
	for _, e := range entries {
		listed = append(listed, e.Path)
	}
	return listed
}

// names is list for the agent, without the hidden paths.
func (c *change) names(listed []string) string {
	return c.list(slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return c.repo.Hidden(name) }))
}

// list gives paths a line each, as far as they fit.
func (c *change) list(listed []string) string {
	var lines strings.Builder
	for i, name := range listed {
		if lines.Len() > clip.Body/2 {
			fmt.Fprintf(&lines, "… and %d more\n", len(listed)-i)
			break
		}
		lines.WriteString(shown(c.call, c.repo, name) + "\n")
	}
	return lines.String()
}

// nameOrCount names one file, or counts several, for a summary.
func (c *change) nameOrCount(entries []git.Entry) string {
	if len(entries) == 1 {
		return shown(c.call, c.repo, entries[0].Path)
	}
	return countedFiles(len(entries))
}

// pathsForPatch limits a card's patch to these entries, unless they are too many for a command line.
func (c *change) pathsForPatch(entries []git.Entry) (within []string) {
	if len(entries) > maxPaths {
		return c.within()
	}
	for _, e := range entries {
		within = append(within, c.repo.Abs(e.Path))
	}
	return within
}

func (c *change) stage(ctx context.Context) error {
	status, err := c.pick(ctx, func(e git.Entry, _ bool) bool { return e.Unstaged != '.' })
	c.report(status.left)
	entries := status.Entries
	c.summary = "stage " + c.nameOrCount(entries)
	c.fields["staged"] = len(entries)
	if err != nil || len(entries) == 0 {
		return err
	}
	c.addToEffect(policy.Read, pathsOf(entries)...)
	c.showPatch(git.Diff{Within: c.pathsForPatch(entries)})
	c.effect.Scope, c.state = "staging and unstaging", c.repo.Fingerprint(entries, true)
	c.uses = git.Uses{Hooks: []string{indexHook}, Filters: true}
	c.act = func(ctx context.Context, w *git.Writer, _ *tool.Run) (string, error) {
		err := w.Stage(ctx, entries)
		if err == nil {
			c.rememberStagedSecrets(ctx, entries)
		}
		return c.names(pathsOf(entries)), err
	}
	return nil
}

func (c *change) unstage(ctx context.Context) error {
	status, err := c.pick(ctx, func(e git.Entry, _ bool) bool {
		isStaged := e.Staged != '.' || e.Unstaged == 'A'
		return isStaged && !e.Untracked() && !e.Conflict
	})
	c.report(status.left)
	entries := status.Entries
	c.summary = "unstage " + c.nameOrCount(entries)
	c.fields["unstaged"] = len(entries)
	if err != nil || len(entries) == 0 {
		return err
	}
	c.addToEffect(policy.Read, pathsOf(slices.DeleteFunc(slices.Clone(entries), c.approvedWhenStaged))...)
	c.showPatch(git.Diff{Staged: true, Within: c.pathsForPatch(entries)})
	c.effect.Scope, c.state = "staging and unstaging", c.repo.Fingerprint(entries, false)
	c.uses = git.Uses{Hooks: []string{indexHook}, Filters: true}
	c.act = func(ctx context.Context, w *git.Writer, _ *tool.Run) (string, error) {
		if err := c.checkHead(ctx, status.Branch, status.Head); err != nil {
			return "", err
		}
		return c.names(pathsOf(entries)), w.Unstage(ctx, entries)
	}
	return nil
}

// discard restores tracked files from the index. An untracked file goes only if it is named.
func (c *change) discard(ctx context.Context) error {
	status, err := c.pick(ctx, func(e git.Entry, named bool) bool {
		isFile := !e.Submodule && !strings.HasSuffix(e.Path, "/")
		isNew := e.Untracked() || e.Unstaged == 'A'
		return isFile && e.Unstaged != '.' && (named || !isNew)
	})
	c.report(status.left)
	entries := status.Entries
	c.summary = "discard the changes to " + c.nameOrCount(entries)
	c.fields["discarded"] = len(entries)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		c.fields["note"] = "there is no unstaged change to discard; unstage a staged one first, " +
			"and name an untracked file to remove it"
		return nil
	}
	var written []string
	for _, e := range entries {
		if err := c.checkRestorable(e); err != nil {
			return err
		}
		path := c.repo.Abs(e.Path)
		written = append(written, files.MissingFolders(path)...)
		written = append(written, path)
	}
	slices.Sort(written)
	written = slices.Compact(written)
	class := policy.Overwrite
	if c.Undo.Fits(written...) {
		class = policy.Change
	}
	c.addToEffect(class, pathsOf(entries)...)
	c.showPatch(git.Diff{Within: c.pathsForPatch(entries)})
	c.effect.Scope = "discarding unstaged changes"
	c.state = c.repo.Fingerprint(entries, true)
	c.fields["undoable"] = class == policy.Change
	c.uses = git.Uses{Hooks: []string{indexHook}, Filters: true}
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		unlock, err := c.lockFiles(ctx, written)
		if err != nil {
			return "", err
		}
		defer unlock()
		if c.repo.Fingerprint(entries, true) != c.state {
			return "", fault.RevisionConflict.Errorf("one of the files has just changed; look at git_diff again")
		}
		if class == policy.Change {
			kept, err := c.Undo.Begin(checkpoint.AuthorOf(c.call, run), written...)
			if err != nil {
				return "", err
			}
			defer kept.Done()
		}
		err = c.restore(ctx, w, entries)
		if err != nil && c.repo.Fingerprint(entries, true) != c.state {
			run.Effect(tool.Partial)
			c.failureFields["hint"] = "Git stopped halfway, so a file may be cut. Remove the cause and call again"
		}
		return c.names(pathsOf(entries)), err
	}
	return nil
}

// checkRestorable refuses what Git would remove to make way for a file, since the plan does not name it.
func (c *change) checkRestorable(e git.Entry) error {
	name := shown(c.call, c.repo, e.Path)
	if e.Conflict || e.Unstaged == 'A' {
		return fault.InvalidArgument.Errorf(
			"%s has a conflict or was only announced with git add -N, so there is no one version to go back to", name)
	}
	for path := e.Path; path != "."; path = filepath.Dir(path) {
		if info, err := os.Lstat(c.repo.Abs(path)); err == nil && info.IsDir() == (path == e.Path) {
			return fault.InvalidArgument.Errorf("%s is in the way of restoring %s; move it first",
				shown(c.call, c.repo, path), name)
		}
	}
	return nil
}

func (c *change) restore(ctx context.Context, w *git.Writer, entries []git.Entry) error {
	var tracked []git.Entry
	for _, e := range entries {
		if !e.Untracked() {
			tracked = append(tracked, e)
		} else if err := files.Remove(files.At(c.repo.Abs(e.Path))); err != nil {
			return err
		}
	}
	return w.Restore(ctx, tracked)
}

// lockFiles keeps Belay's other tools off files that Git is about to write, and refuses if one has unsaved text.
func (c *change) lockFiles(ctx context.Context, written []string) (unlock func(), err error) {
	if len(written) == 0 {
		return func() {}, nil
	}
	unlock, err = files.Lock(ctx, written...)
	if err != nil {
		return nil, err
	}
	if err := c.Buffers.Unsaved(written...); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
