package git

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

func (c *change) commit(ctx context.Context) error {
	if err := c.checkMessage(); err != nil {
		return err
	}
	status, err := c.committed(ctx)
	if err != nil {
		return err
	}
	entries := status.Entries
	partial := len(c.named) > 0
	branch := cmp.Or(status.Branch, "a detached HEAD")
	c.summary = "commit " + c.nameOrCount(entries) + " to " + branch
	c.addToEffect(policy.Read, pathsOf(slices.DeleteFunc(slices.Clone(entries), c.approvedWhenStaged))...)
	c.detail("Message", cmp.Or(c.in.Message, "(as it is)"))
	c.detail("Branch", branch)
	if !partial {
		c.showPatch(git.Diff{Staged: true})
	} else if status.Head != "" {
		c.showPatch(git.Diff{Against: status.Head, Within: c.pathsForPatch(entries)})
	}
	c.effect.Scope, c.state = "commits to "+branch, c.stateOf(status.Status)
	c.uses = git.Uses{
		Hooks:   []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", indexHook, refHook},
		Filters: true, Signing: c.repo.Signs(),
	}
	if c.in.Amend {
		c.summary = "amend the last commit of " + branch + " with " + c.nameOrCount(entries)
		c.effect.Scope = "amending commits of " + branch
		c.uses.Hooks = append(c.uses.Hooks, "post-rewrite")
	}
	if partial {
		err = c.addDirtySubmodules(ctx, &status.left, c.within()...)
		c.report(status.left)
	} else {
		err = c.reportUnstaged(ctx)
	}
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		return c.makeCommit(ctx, w, run, status.Status)
	}
	return err
}

func (c *change) checkMessage() error {
	message := c.in.Message
	keepsOldMessage := c.in.Amend && message == ""
	isMissing := strings.TrimSpace(message) == "" && !keepsOldMessage
	if isMissing || strings.ContainsRune(message, 0) {
		return fault.InvalidArgument.Errorf("commit needs a message, without NUL characters")
	}
	if len(message) > maxMessage {
		return fault.LimitExceeded.Errorf("the message is longer than %d bytes", maxMessage)
	}
	return nil
}

// makeCommit commits what was planned.
func (c *change) makeCommit(ctx context.Context, w *git.Writer, run *tool.Run, planned git.Status) (string, error) {
	// Another change may have run since the plan was made.
	now, err := c.committed(ctx)
	if err != nil {
		return "", err
	}
	if c.stateOf(now.Status) != c.state {
		return "", fault.RevisionConflict.Errorf("what would be committed has just changed; look at git_status again")
	}
	var only []git.Entry
	if len(c.named) > 0 {
		only = planned.Entries
		untracked := slices.DeleteFunc(slices.Clone(only), func(e git.Entry) bool { return !e.Untracked() })
		if err := w.Stage(ctx, untracked); err != nil {
			return "", err
		}
		if w.ChangedIndex() {
			run.Effect(tool.Partial)
		}
	}
	if err := w.Commit(ctx, c.in.Message, c.in.Amend, only); err != nil {
		_, head, headErr := c.repo.Head(ctx)
		if headErr != nil {
			run.Effect(tool.Unknown)
		} else if head != planned.Head { // it failed after the commit, as when the index cannot be written
			run.Effect(tool.Partial)
			c.failureFields["commit"] = head
		}
		return "", err
	}
	run.Effect(tool.Complete)
	made, err := c.repo.Commit(ctx, "HEAD")
	c.fields["commit"] = made
	c.fields["files"] = len(planned.Entries)
	addIfSet(c.fields, "branch", planned.Branch)
	return c.list(pathsOf(planned.Entries)), err
}

func (c *change) stateOf(status git.Status) string {
	return status.Branch + status.Head + c.repo.Fingerprint(status.Entries, len(c.named) > 0)
}

// committed returns the entries that the commit would hold: the named ones, or else all that are staged,
// also those outside the workspace, for the gate to refuse.
func (c *change) committed(ctx context.Context) (status picked, err error) {
	if len(c.named) > 0 {
		status, err = c.pick(ctx, func(git.Entry, bool) bool { return true })
	} else {
		status.Status, err = c.repo.Changes(ctx, false)
		status.Entries = slices.DeleteFunc(status.Entries, func(e git.Entry) bool { return e.Staged == '.' })
	}
	switch {
	case err != nil:
	case slices.ContainsFunc(status.Entries, func(e git.Entry) bool { return e.Conflict }):
		err = fault.InvalidArgument.Errorf("there are conflicts, which git_status lists; resolve and stage them first")
	case c.in.Amend && status.Head == "":
		err = fault.InvalidArgument.Errorf("there is no commit to amend; leave amend out")
	case len(status.Entries) == 0 && len(status.left.secrets) > 0:
		err = fault.InvalidArgument.Errorf("there is nothing to commit but secrets, such as %s; "+
			"a secret is taken only if paths names it", status.left.secrets[0])
	case len(status.Entries) == 0 && len(c.named) > 0,
		len(status.Entries) == 0 && !c.in.Amend && c.repo.InProgress() != "merge":
		err = fault.InvalidArgument.Errorf(
			"there is nothing to commit; stage changes first, or give paths that have some")
	}
	return status, err
}
