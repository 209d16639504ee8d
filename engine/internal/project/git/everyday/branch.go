package everyday

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/git"
)

const heads = "refs/heads/"

func (c *call) branch(ctx context.Context) (*Plan, error) {
	a := split(c.args, "-u", "--set-upstream-to")
	var act func(context.Context, *Run, arguments) error
	switch {
	case a.has("-m", "-M", "--move", "-c", "-C", "--copy"):
		act = c.renameBranch
	case a.has("-d", "-D", "--delete"):
		act = c.deleteBranches
	case a.has("-u", "--set-upstream-to", "--unset-upstream"):
		return c.setUpstream(ctx, a)
	case len(a.words) == 0 || !a.only("-f", "--force", "-q", "--quiet", "-t", "--track", "--create-reflog"):
		return nil, nil
	default:
		return c.creating(ctx)
	}
	return &Plan{act: func(ctx context.Context, run *Run) error { return act(ctx, run, a) }}, nil
}

// branchOrCurrent returns name, or the current branch if name is empty or HEAD.
func (c *call) branchOrCurrent(ctx context.Context, name string) (string, error) {
	if name != "" && name != "HEAD" && name != "@" {
		return name, nil
	}
	branch, _, err := c.repo.Head(ctx)
	return branch, err
}

func (c *call) renameBranch(ctx context.Context, run *Run, a arguments) error {
	from, to := a.word(0), a.word(1)
	if to == "" {
		from, to = "", from
	}
	from, err := c.branchOrCurrent(ctx, from)
	if err != nil {
		return err
	}
	if err := c.git(ctx, run, append([]string{"branch"}, c.args...)...); err != nil || from == to {
		return err
	}
	old, next := "branch."+from, "branch."+to
	var commands [][]string
	if len(c.repo.Section(next)) > 0 {
		commands = append(commands, []string{"config", "--remove-section", next})
	}
	if a.has("-c", "-C", "--copy") {
		for _, s := range c.repo.Section(old) {
			if s.Harmless() {
				commands = append(commands, []string{"config", "--add", "--", next + s.Key[len(old):], s.Value})
			}
		}
	} else if len(c.repo.Section(old)) > 0 {
		commands = append(commands, []string{"config", "--rename-section", old, next})
	}
	return c.editConfig(ctx, run, nil, commands...)
}

func (c *call) deleteBranches(ctx context.Context, run *Run, a arguments) error {
	failed := c.git(ctx, run, append([]string{"branch"}, c.args...)...) // it may have deleted some
	left, err := c.branches(ctx)
	if err != nil {
		return err
	}
	var commands [][]string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(a.words))) {
		if !slices.Contains(left, name) && len(c.repo.Section("branch."+name)) > 0 {
			commands = append(commands, []string{"config", "--remove-section", "branch." + name})
		}
	}
	return cmp.Or(c.editConfig(ctx, run, nil, commands...), failed)
}

func (c *call) branches(ctx context.Context) (names []string, _ error) {
	refs, err := c.repo.Refs(ctx, heads)
	for _, ref := range refs {
		names = append(names, strings.TrimPrefix(ref.Name, heads))
	}
	return names, err
}

func (c *call) setUpstream(ctx context.Context, a arguments) (*Plan, error) {
	branch, err := c.branchOrCurrent(ctx, a.word(0))
	if err != nil {
		return nil, err
	}
	all, err := c.branches(ctx)
	if err != nil {
		return nil, err
	}
	key := "branch." + branch
	switch {
	case !slices.Contains(all, branch):
		return refused(refuse(exitFatal, "fatal: there is no branch '%s' with a commit", branch)), nil
	case a.has("--unset-upstream") && c.repo.Setting(key+".merge") == "":
		return refused(refuse(exitFatal, "fatal: the branch '%s' has no upstream", branch)), nil
	case a.has("--unset-upstream"):
		return c.editing(ctx, nil,
			[]string{"config", "--unset-all", key + ".remote"}, []string{"config", "--unset-all", key + ".merge"})
	}
	name := a.value("-u", "--set-upstream-to")
	upstream, found := c.repo.UpstreamAt(ctx, name)
	if !found {
		const missing = "fatal: there is no branch '%s' to follow; fetch it, or push with -u"
		return refused(refuse(exitFatal, missing, name)), nil
	}
	edit, err := c.repo.TryConfig(ctx, c.repo.FollowCommands(branch, upstream)...)
	risky := edit.Risky()
	return &Plan{Risky: risky, act: func(ctx context.Context, run *Run) error {
		return c.follow(ctx, run, branch, upstream, risky...)
	}}, err
}

func (c *call) follow(ctx context.Context, run *Run, branch string, upstream git.Upstream, approved ...string) error {
	run.Changing()
	if err := c.repo.Follow(ctx, branch, upstream, approved...); err != nil {
		return fault.Failed.Errorf("the upstream of %s was not set: %v", branch, err)
	}
	name := strings.TrimPrefix(upstream.Ref, heads)
	if upstream.Remote != "." {
		name = upstream.Remote + "/" + name
	}
	run.printf("branch '%s' set up to track '%s'.\n", branch, name)
	return nil
}

// creating plans a command line that may create a branch. Git would stop halfway when it cannot write what the
// branch follows, so it runs without tracking. The branch's log then tells where it started.
func (c *call) creating(context.Context) (*Plan, error) {
	if slices.Contains(c.args, "--") || slices.Contains(c.args, "--no-track") {
		return nil, nil
	}
	a := split(c.args, "-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan", "--reason")
	mode := cmp.Or(c.repo.Setting("branch.autosetupmerge"), "true")
	args := []string{"-c", "branch.autoSetupMerge=false", c.verb}
	for _, arg := range c.args {
		if arg == "-t" || arg == "--track" || strings.HasPrefix(arg, "--track=") {
			arg = "--no-track"
			mode = cmp.Or(a.value("--track"), "direct")
		}
		args = append(args, arg)
	}
	return &Plan{act: func(ctx context.Context, run *Run) error {
		before, err := c.branches(ctx)
		if err != nil {
			return err
		}
		if err := c.git(ctx, run, args...); err != nil {
			return err
		}
		after, err := c.branches(ctx)
		for _, branch := range after {
			_, existed := slices.BinarySearch(before, branch)
			if !existed || branch == a.value("-B", "-C", "--force-create") {
				err = cmp.Or(err, c.trackStartPoint(ctx, run, branch, mode))
			}
		}
		return err
	}}, nil
}

// trackStartPoint does what a value of branch.autoSetupMerge or --track asks for.
func (c *call) trackStartPoint(ctx context.Context, run *Run, branch, mode string) error {
	upstream, found := c.repo.UpstreamAt(ctx, c.repo.StartPoint(ctx, branch))
	switch mode {
	case "direct", "always":
	case "inherit":
		key := "branch." + strings.TrimPrefix(upstream.Ref, heads)
		found = found && upstream.Remote == "." && c.repo.Setting(key+".merge") != ""
		upstream = git.Upstream{Remote: c.repo.Setting(key + ".remote"), Ref: c.repo.Setting(key + ".merge")}
	case "simple":
		found = found && upstream.Remote != "." && upstream.Ref == heads+branch
	default:
		tracks := mode == "true" || c.repo.IsOn("branch.autosetupmerge")
		found = found && upstream.Remote != "." && tracks
	}
	if !found || upstream == (git.Upstream{Remote: ".", Ref: heads + branch}) {
		return nil
	}
	return c.follow(ctx, run, branch, upstream)
}

// push plans a push that sets an upstream.
func (c *call) push(ctx context.Context) (*Plan, error) {
	a := split(c.args, "-o", "--push-option", "--repo", "--receive-pack", "--exec", "--recurse-submodules")
	asked := a.has("-u", "--set-upstream")
	if !asked && !c.repo.IsOn("push.autosetupremote") || a.has("-n", "--dry-run", "-d", "--delete", "--mirror") {
		return nil, nil
	}
	current, _, err := c.repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	refspecs := a.words[min(1, len(a.words)):]
	everything := a.has("--all", "--branches")
	args := slices.Concat([]string{"push"}, a.optionsWithout("-u", "--set-upstream"), []string{"--"}, a.words)
	if len(refspecs) == 0 && !everything {
		if c.repo.Setting("branch."+current+".merge") != "" || a.has("--tags") {
			return &Plan{act: func(ctx context.Context, run *Run) error { return c.git(ctx, run, args...) }}, nil
		}
		refspecs = []string{current}
		args = append([]string{"-c", "push.autoSetupRemote=false", "-c", "push.default=current"}, args...)
	} else if !asked {
		return nil, nil
	}
	remote := cmp.Or(a.word(0), a.value("--repo"), c.repo.DefaultRemote(current, true))
	return &Plan{act: func(ctx context.Context, run *Run) error {
		if err := c.git(ctx, run, args...); err != nil {
			return err
		}
		all, err := c.branches(ctx)
		if everything {
			refspecs = all
		}
		for _, refspec := range refspecs {
			from, to := splitRefspec(refspec, current)
			if slices.Contains(all, from) && !strings.HasPrefix(to, "refs/") {
				err = cmp.Or(err, c.follow(ctx, run, from, git.Upstream{Remote: remote, Ref: heads + cmp.Or(to, from)}))
			}
		}
		return err
	}}, nil
}

// splitRefspec returns the two sides of a refspec without refs/heads/. HEAD becomes the current branch.
func splitRefspec(refspec, current string) (from, to string) {
	from, to, _ = strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
	if from == "HEAD" || from == "@" {
		from = current
	}
	return strings.TrimPrefix(from, heads), strings.TrimPrefix(to, heads)
}
