package everyday

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/engine/internal/project/git"
)

// config and remote are the only verbs whose own arguments reach a Git outside the sandbox, in an empty repository.
// Every argument that looks like an option must be on a list, wherever it is.

func (c *call) onlyOptions(names ...string) bool {
	return !slices.ContainsFunc(c.args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && arg != "--" && !slices.Contains(names, arg)
	})
}

func (c *call) config(ctx context.Context) (*Plan, error) {
	actions := []string{"--add", "--replace-all", "--unset", "--unset-all", "--remove-section", "--rename-section"}
	modifiers := []string{
		"--local", "--all", "--append", "--fixed-value", "--bool", "--int", "--type=bool", "--type=int",
	}
	a := split(c.args)
	hasKeyAndValue := len(a.words) > 1 && strings.Contains(a.words[0], ".")
	hasWritingVerb := slices.Contains([]string{"set", "unset", "remove-section", "rename-section"}, a.word(0))
	writes := a.has(actions...) || hasKeyAndValue || hasWritingVerb
	if !writes || !c.onlyOptions(slices.Concat(actions, modifiers)...) {
		return nil, nil
	}
	return c.editing(ctx, nil, c.command())
}

func (c *call) remote(ctx context.Context) (*Plan, error) {
	if !c.onlyOptions("-v", "--tags", "--no-tags", "-t", "--push", "--add", "--delete", "--no-progress") {
		return nil, nil
	}
	switch a := split(c.args, "-t"); a.word(0) {
	case "add", "set-url", "set-branches":
		return c.editing(ctx, nil, c.command())
	case "remove", "rm", "rename":
		return c.editing(ctx, func(ctx context.Context, run *Run) error {
			return c.moveRemoteRefs(ctx, run, a.word(1), a.word(2))
		}, c.command())
	}
	return nil, nil
}

func (c *call) command() []string { return append([]string{c.verb}, c.args...) }

// refused returns the plan of a command line that only gets Git's refusal.
func refused(refusal error) *Plan {
	return &Plan{act: func(context.Context, *Run) error { return refusal }}
}

// editing plans commands that change the config. first, which may be nil, does the rest of the command line's work.
func (c *call) editing(
	ctx context.Context, first func(context.Context, *Run) error, commands ...[]string,
) (*Plan, error) {
	edit, err := c.repo.TryConfig(ctx, commands...)
	if _, isRefusal := errors.AsType[*git.Refusal](err); isRefusal {
		return refused(err), nil
	} else if err != nil {
		return nil, err
	}
	risky := edit.Risky()
	return &Plan{Risky: risky, act: func(ctx context.Context, run *Run) error {
		if first != nil {
			if err := first(ctx, run); err != nil {
				return err
			}
		}
		return c.editConfig(ctx, run, risky, commands...)
	}}, nil
}

// moveRemoteRefs renames a remote's remote-tracking branches, or deletes them if to is "".
func (c *call) moveRemoteRefs(ctx context.Context, run *Run, from, to string) error {
	const remotes = "refs/remotes/"
	refs, err := c.repo.Refs(ctx, remotes+from+"/")
	if err != nil || len(refs) == 0 {
		return err
	}
	renamed := func(name string) string { return strings.Replace(name, remotes+from+"/", remotes+to+"/", 1) }
	var updates strings.Builder
	var links [][]string
	for _, ref := range refs {
		if slices.ContainsFunc(c.repo.RemoteNames(), func(other string) bool { // as the remote a/b is below a
			return len(other) > len(from) && strings.HasPrefix(ref.Name, remotes+other+"/")
		}) {
			continue
		}
		fmt.Fprintf(&updates, "delete %s\n", ref.Name)
		if to != "" && ref.Target == "" {
			fmt.Fprintf(&updates, "create %s %s\n", renamed(ref.Name), ref.ID)
		} else if to != "" {
			links = append(links, []string{"symbolic-ref", renamed(ref.Name), renamed(ref.Target)})
		}
	}
	if err := c.gitWithInput(ctx, run, updates.String(), "update-ref", "--no-deref", "--stdin"); err != nil {
		return err
	}
	for _, link := range links {
		if err := c.git(ctx, run, link...); err != nil {
			return err
		}
	}
	return nil
}
