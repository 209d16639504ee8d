package git

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

const cardCommits = 50

// pickRemote picks the remote and puts it on the card.
func (c *change) pickRemote(ctx context.Context, branch string, hooks ...string) (route *git.Route, err error) {
	push := c.in.Action == "push"
	route, err = c.repo.Route(ctx, c.in.Remote, branch, push)
	if err != nil {
		return nil, err
	}
	if err := c.checkBlocks(route, push); err != nil {
		return nil, err
	}
	c.detail("Remote", describeRemote(route))
	c.uses = git.Uses{Route: route, Hooks: append(hooks, refHook)}
	c.fields["remote"] = route.Remote
	return route, c.askIfSetByAgent(route)
}

func (c *change) checkBlocks(route *git.Route, push bool) error {
	if route.Folder != "" {
		pushIsBlocked := push && c.call.Rules.Block(c.call.Subject, c.call.Tool, policy.Change, route.Folder) != nil
		if pushIsBlocked || c.call.Hides(route.Folder) {
			return fault.Blocked.Errorf("the remote %s is in a folder that is blocked or sensitive", route.Remote)
		}
	}
	for _, text := range route.Destinations() {
		if destination, err := policy.ParseDestination(text); err == nil {
			if err := c.call.Rules.BlockDestination(c.call.Subject, destination).Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// setByAgent returns the addresses and the settings of a route that an agent may have chosen.
func (c *change) setByAgent(route *git.Route) (addresses, settings []string, err error) {
	if route.Folder == "" || !paths.Inside(c.repo.Workspace, route.Folder) {
		addresses, err = c.repo.UnapprovedAddresses(route.Remote)
	}
	if err == nil {
		settings, err = c.repo.UnapprovedSettings()
	}
	return addresses, settings, err
}

// askIfSetByAgent makes the first use of an address that an agent gave a remote ask in every mode.
func (c *change) askIfSetByAgent(route *git.Route) error {
	addresses, settings, err := c.setByAgent(route)
	if len(settings) > 0 {
		c.detail("Git's config", strings.Join(settings, "\n"))
	}
	if len(addresses)+len(settings) > 0 {
		c.effect.NeedsConsent = true
		c.agentAddresses = slices.Concat(addresses, settings)
		c.detail("Why it asks", "An agent added this remote, or made the repository. "+
			"Git will reach the address with your credentials.")
	}
	return err
}

// mayDownload reports whether a switch or a discard may fetch Git LFS files by a route that is on no card.
func (c *change) mayDownload(route *git.Route) bool {
	addresses, settings, err := c.setByAgent(route)
	if err != nil || c.checkBlocks(route, false) != nil {
		return false
	}
	return len(addresses)+len(settings) == 0 || c.call.Rules.YOLO
}

func describeRemote(route *git.Route) string {
	return route.Remote + " (" + strings.Join(route.Addresses, ", ") + ")"
}

func (c *change) fetch(ctx context.Context) error {
	branch, _, err := c.repo.Head(ctx)
	if err != nil {
		return err
	}
	route, err := c.pickRemote(ctx, branch)
	if err != nil {
		return err
	}
	c.summary = "fetch from " + route.Remote
	c.effect.Scope = "fetching from " + describeRemote(route)
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		return "", c.changingRefs(ctx, run, func() error {
			_, err := w.Fetch(ctx, route, "")
			return err
		})
	}
	return nil
}

func (c *change) push(ctx context.Context) error {
	branch, _, err := c.repo.Head(ctx)
	branch = cmp.Or(c.in.Branch, branch)
	if err != nil || branch == "" {
		return cmp.Or(err, fault.InvalidArgument.Errorf("HEAD is detached; give the branch or tag to push as branch"))
	}
	route, err := c.pickRemote(ctx, branch, "pre-push")
	if err != nil {
		return err
	}
	planned, err := c.repo.PlanPush(ctx, route, branch)
	if err != nil {
		return err
	}
	c.summary = "push " + branch + " to " + route.Remote
	c.effect.Scope = "pushing to " + planned.To + " at " + describeRemote(route)
	c.detail("Ref", planned.From+" → "+planned.To)
	c.detail("Commit", planned.Commit)
	c.card = func(ctx context.Context, evidence *tool.Evidence) error {
		records, changed, err := c.repo.Outgoing(ctx, route, planned.Commit, cardCommits+1)
		var commits strings.Builder
		for _, record := range records[:min(len(records), cardCommits)] {
			record.Refs = "" // a new tag or branch is no reason to void the card
			commits.WriteString(historyLine(record))
		}
		if len(records) > cardCommits {
			commits.WriteString("… and more")
		}
		evidence.Details = append(evidence.Details,
			hostproto.Detail{Label: "New commits", Text: cmp.Or(commits.String(), "none, as of the last fetch")},
			hostproto.Detail{Label: "Files in them", Text: cmp.Or(c.list(changed), "none")})
		return err
	}
	c.fields["ref"], c.fields["commit"] = planned.To, planned.Commit
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		if now, err := c.repo.PlanPush(ctx, route, branch); err != nil || now != planned {
			return "", cmp.Or(err, fault.RevisionConflict.Errorf("%s has just moved; call again", branch))
		}
		err := w.Push(ctx, route, planned)
		if err == nil && planned.Follow {
			return "", c.follow(ctx, run, branch, git.Upstream{Remote: route.Remote, Ref: planned.To})
		}
		// Of several addresses, some may have taken it.
		if err != nil && (len(route.Addresses) > 1 || strings.Contains(w.Output(), "hung up unexpectedly")) {
			run.Effect(tool.Unknown)
		}
		return "", err
	}
	return nil
}

// pull can name in advance only the paths that the last fetch brought. The rest are judged after its own.
func (c *change) pull(ctx context.Context) error {
	branch, head, err := c.repo.Head(ctx)
	if err != nil || branch == "" {
		return cmp.Or(err, fault.InvalidArgument.Errorf("HEAD is detached; switch to a branch first"))
	}
	route, err := c.pickRemote(ctx, branch, "post-merge", indexHook)
	if err != nil {
		return err
	}
	ref := cmp.Or(c.repo.Upstream(branch, route.Remote), "refs/heads/"+branch)
	if c.in.Branch != "" {
		if _, err := c.repo.BranchCommit(ctx, c.in.Branch); err != nil {
			return err
		}
		ref = "refs/heads/" + c.in.Branch
	}
	known, err := c.repo.Known(ctx, route.Remote, ref)
	if err != nil {
		return err
	}
	planned, _, err := c.incoming(ctx, head, known)
	c.addToEffect(policy.Change, planned...)
	c.summary = "pull " + strings.TrimPrefix(ref, "refs/heads/") + " from " + route.Remote + " into " + branch
	c.detail("Ref", ref+" → refs/heads/"+branch)
	if len(planned) == 0 {
		c.detail("Files",
			"Those that the fetch brings. It stops before one that is blocked, sensitive or runs by itself.")
	}
	c.effect.Scope = "pulling from " + describeRemote(route)
	c.state = head + known
	c.uses.Filters = true
	c.act = func(ctx context.Context, w *git.Writer, run *tool.Run) (string, error) {
		var fetched string
		err := c.changingRefs(ctx, run, func() (err error) {
			fetched, err = w.Fetch(ctx, route, ref)
			return err
		})
		if err != nil {
			return "", err
		}
		run.Effect(tool.Partial)
		written, ahead, err := c.incoming(ctx, head, fetched)
		if err != nil {
			return "", err
		}
		if !ahead {
			describeHead(c.fields, branch, head)
			c.fields["files"] = 0
			return "", c.checkContained(ctx, fetched, head)
		}
		if err := c.checkUnplanned(run, planned, written); err != nil {
			return "", err
		}
		describeHead(c.fields, branch, fetched)
		c.fields["files"] = len(written)
		plan := checkout{fromBranch: branch, from: head, toBranch: branch, to: fetched, written: written}
		move := func() error { return w.FastForward(ctx, fetched, written) }
		return c.names(written), c.checkOut(ctx, w, run, plan, move)
	}
	return err
}

// incoming returns the paths that a fast-forward to a commit would write, if there can be one.
func (c *change) incoming(ctx context.Context, head, commit string) (written []string, ahead bool, err error) {
	if commit == "" || commit == head {
		return nil, false, nil
	}
	ahead, err = c.repo.Behind(ctx, head, commit)
	if ahead && err == nil {
		written, err = c.repo.Between(ctx, head, commit)
	}
	return written, ahead, err
}

func (c *change) checkContained(ctx context.Context, fetched, head string) error {
	contained, err := c.repo.Behind(ctx, fetched, head)
	if err == nil && !contained {
		return fault.RevisionConflict.Errorf("fetched, but the branches have diverged and pull only fast-forwards; "+
			"run git merge or git rebase with %s through exec_run", git.Short(fetched))
	}
	return err
}

// checkUnplanned judges the paths that the fetch added. They go through if the rules let them without
// asking, or if they are plain files and the owner approved a card that could name none.
func (c *change) checkUnplanned(run *tool.Run, planned, written []string) error {
	slices.Sort(planned)
	added := slices.DeleteFunc(slices.Clone(written), func(name string) bool {
		_, found := slices.BinarySearch(planned, name)
		return found
	})
	if len(added) == 0 {
		return nil
	}
	decision := c.decide(policy.Effect{Scope: c.effect.Scope, Paths: c.accesses(policy.Change, added...)})
	switch {
	case decision.Verdict == policy.Deny:
		return decision.Code.Errorf("fetched, but no file was changed: %s", decision.Reason)
	case decision.Verdict == policy.Run,
		run.Approved != nil && len(planned) == 0 && slices.Equal(decision.Classes, []policy.Class{policy.Change}):
		return nil
	}
	return fault.RevisionConflict.Errorf("the fetch brought changes to %s that the owner has not seen, "+
		"so no file was changed; "+
		"pull again, and the card will name them", countedFiles(len(added)))
}
