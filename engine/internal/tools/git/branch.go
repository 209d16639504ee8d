package git

import (
	"cmp"
	"context"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

// checkNew refuses the name of a branch that exists.
func (c *change) checkNew(ctx context.Context) error {
	if c.in.Branch == "" {
		return fault.InvalidArgument.Errorf("give the new branch's name as branch; git_remotes lists those that exist")
	}
	tip, err := c.repo.BranchCommit(ctx, c.in.Branch)
	if tip != "" {
		return fault.InvalidArgument.Errorf(
			"the branch %s exists; switch to it without create and ref, or choose another name", c.in.Branch)
	}
	return err
}

func (c *change) branch(ctx context.Context) error {
	if err := c.checkNew(ctx); err != nil {
		return err
	}
	start, err := c.repo.Commit(ctx, cmp.Or(c.in.Ref, "HEAD"))
	c.summary = "create the branch " + c.in.Branch
	c.detail("Ref", "refs/heads/"+c.in.Branch)
	c.detail("Commit", start)
	c.effect.Scope = "creating branches"
	c.uses = git.Uses{Hooks: []string{refHook}}
	c.fields["created"], c.fields["commit"] = c.in.Branch, start
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		return "", c.changingRefs(ctx, run, func() error { return w.Branch(ctx, c.in.Branch, start) })
	}
	return err
}

func (c *change) switchBranch(ctx context.Context) error {
	from, head, err := c.repo.Head(ctx)
	if err != nil {
		return err
	}
	to, err := c.destination(ctx, head)
	if err != nil {
		return err
	}
	var written []string
	if to.Commit != head {
		written, err = c.repo.Between(ctx, head, to.Commit)
		if err != nil {
			return err
		}
	}
	name := cmp.Or(to.Branch, "the commit "+git.Short(to.Commit))
	if to.Create {
		name = "the new branch " + name
	}
	c.summary = "switch to " + name + ", changing " + countedFiles(len(written))
	c.addToEffect(policy.Change, written...)
	c.detail("From", cmp.Or(from, head))
	c.detail("To", name+" "+to.Commit)
	c.effect.Scope, c.state = "switching branches", head
	c.uses = git.Uses{Hooks: []string{"post-checkout", indexHook, refHook}, Filters: true}
	describeHead(c.fields, to.Branch, to.Commit)
	c.fields["files"] = len(written)
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		if now, err := c.destination(ctx, head); err != nil || now != to {
			return "", cmp.Or(err, fault.RevisionConflict.Errorf("%s has just moved; call again", name))
		}
		err := c.checkOut(ctx, w, run, checkout{from, head, to.Branch, to.Commit, written},
			func() error { return c.changingRefs(ctx, run, func() error { return w.Switch(ctx, to, written) }) })
		if err == nil && to.Track != "" {
			if upstream, found := c.repo.UpstreamAt(ctx, to.Track); found {
				err = c.follow(ctx, run, to.Branch, upstream)
			}
		}
		return c.names(written), err
	}
	return nil
}

func (c *change) destination(ctx context.Context, head string) (to git.Destination, err error) {
	in := c.in
	to = git.Destination{Branch: in.Branch, Commit: head, Create: in.Create || in.Branch != "" && in.Ref != ""}
	switch {
	case to.Create:
		if err = c.checkNew(ctx); err == nil && in.Ref != "" {
			to.Commit, err = c.repo.Commit(ctx, in.Ref)
		}
		return to, err
	case in.Ref != "":
		to.Commit, err = c.repo.Commit(ctx, in.Ref)
		return to, err
	case in.Branch == "":
		return to, fault.InvalidArgument.Errorf("switch needs a branch, or a ref to detach at")
	}
	to.Commit, err = c.repo.BranchCommit(ctx, in.Branch)
	if err != nil || to.Commit != "" {
		return to, err
	}
	to.Track, err = c.repo.Tracked(ctx, in.Branch)
	if err != nil || to.Track == "" {
		return to, cmp.Or(err,
			fault.TargetNotFound.Errorf(
				"there is no branch %s here, nor on exactly one remote; add create:true to make it", in.Branch))
	}
	to.Create = true
	to.Commit, err = c.repo.Commit(ctx, to.Track)
	return to, err
}

// follow sets a branch's upstream, as the last step of a change.
func (c *change) follow(ctx context.Context, run *tool.Run, branch string, upstream git.Upstream) error {
	if err := c.repo.Follow(ctx, branch, upstream); err != nil {
		run.Effect(tool.Partial)
		return fault.Failed.Errorf("the %s is done, but the upstream of %s was not set: %v", c.in.Action, branch, err)
	}
	return nil
}

// checkHead refuses a plan that another change made out of date while it waited for its turn.
func (c *change) checkHead(ctx context.Context, branch, head string) error {
	nowBranch, now, err := c.repo.Head(ctx)
	if err == nil && (nowBranch != branch || now != head) {
		return fault.RevisionConflict.Errorf("HEAD has just moved; look at git_status again")
	}
	return err
}

// lockFilesAt is lockFiles for paths as Git lists them, which are the right ones only while HEAD stays where it was.
func (c *change) lockFilesAt(ctx context.Context, branch, head string, listed []string) (unlock func(), err error) {
	if err := c.checkHead(ctx, branch, head); err != nil {
		return nil, err
	}
	written := make([]string, len(listed))
	for i, name := range listed {
		written[i] = c.repo.Abs(name)
	}
	return c.lockFiles(ctx, written)
}
