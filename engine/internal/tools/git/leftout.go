package git

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
)

// maxLeftOut is how many left-out paths a result names.
const maxLeftOut = 50

// leftOut is the changed files that a folder holds but does not bring in.
type leftOut struct {
	secrets, repositories []string       // as results name them
	blocked               map[string]int // counts by the block's pattern, since a block also hides names
}

// includes reports whether a file that only a folder brings in is taken, and notes it if not. A secret is taken if the
// owner is asked about it or has agreed already. The plan names it, so the gate has the last word.
func (c *change) includes(e git.Entry, left *leftOut) bool {
	path, call := c.repo.Abs(e.Path), c.call
	switch block := call.Rules.Block(call.Subject, call.Tool, policy.Sensitive, path); {
	case !paths.Inside(c.repo.Workspace, path) || call.Subject.Protects(path):
		return false
	case block != nil:
		if left.blocked == nil {
			left.blocked = map[string]int{}
		}
		left.blocked[block.Pattern]++
		return false
	case strings.HasSuffix(e.Path, "/"): // it would be staged as a link that no clone can follow
		left.repositories = append(left.repositories, shown(call, c.repo, e.Path))
		return false
	case !c.repo.Hidden(e.Path), c.inNamedSecret(path), c.in.Action != "discard" && c.hasApproval(e):
		return true
	}
	left.secrets = append(left.secrets, shown(call, c.repo, e.Path))
	return false
}

func (c *change) inNamedSecret(path string) bool {
	return slices.ContainsFunc(c.named, func(p paths.Path) bool {
		return p.Real != p.Root && paths.Inside(p.Real, path) && c.call.Rules.IsSensitive(c.call.Subject, p.Real)
	})
}

// hasApproval reports whether a secret is staged, or is tracked and granted to the session.
// Permission to read an untracked one is no reason to put it into history.
func (c *change) hasApproval(e git.Entry) bool {
	return !e.Untracked() && (e.Staged != '.' || slices.ContainsFunc(c.call.Subject.Grants,
		func(g policy.SessionGrant) bool { return g.Class == policy.Sensitive && g.Path == c.repo.Abs(e.Path) }))
}

// report names what is left out, in the result and on the card.
func (c *change) report(left leftOut) {
	var reasons []string
	hidden := len(left.secrets)
	if hidden > 0 {
		reasons = append(reasons, "a secret is taken only if paths names it, which may ask the owner")
	}
	if len(left.repositories) > 0 {
		reasons = append(reasons, "a nested repository or submodule has its own commits; give it as repo")
	}
	names := clip.List(slices.Concat(left.secrets, left.repositories), maxLeftOut)
	for _, pattern := range slices.Sorted(maps.Keys(left.blocked)) {
		hidden += left.blocked[pattern]
		names = append(names, countedFiles(left.blocked[pattern])+" that the owner blocks with "+pattern)
	}
	if len(names) == 0 {
		return
	}
	c.fields["leftOut"] = names
	addIfSet(c.fields, "hidden", hidden)
	addIfSet(c.fields, "note", strings.Join(reasons, ". "))
	c.detail("Left out", strings.Join(names, "\n"))
}

// reportUnstaged names what a commit of the index lacks although staging everything would not have taken it.
func (c *change) reportUnstaged(ctx context.Context) error {
	status, err := c.repo.Changes(ctx, true, c.repo.Workspace)
	var left leftOut
	for _, e := range status.Entries {
		if e.Staged == '.' || e.Untracked() {
			c.includes(e, &left)
		}
	}
	if err == nil {
		err = c.addDirtySubmodules(ctx, &left, c.repo.Workspace)
	}
	c.report(left)
	return err
}

func (c *change) addDirtySubmodules(ctx context.Context, left *leftOut, within ...string) error {
	dirty, err := c.repo.DirtySubmodules(ctx, within...)
	for _, name := range dirty {
		if !c.repo.Hidden(name) {
			left.repositories = append(left.repositories, "the changes inside "+shown(c.call, c.repo, name))
		}
	}
	return err
}

// stagedSecrets remembers which content of which secret each session was allowed to stage. Committing that
// content is not asked about as a secret again.
type stagedSecrets struct{ blobs sync.Map }

type stagedSecret struct{ session, path string }

func (c *change) rememberStagedSecrets(ctx context.Context, entries []git.Entry) {
	secrets := slices.DeleteFunc(slices.Clone(entries), func(e git.Entry) bool { return !c.repo.Hidden(e.Path) })
	if len(secrets) == 0 {
		return
	}
	status, _ := c.repo.Changes(ctx, false, c.pathsForPatch(secrets)...) // without it, the commit asks again
	for _, e := range status.Entries {
		if !slices.Contains(pathsOf(secrets), e.Path) {
			continue
		}
		key := stagedSecret{c.call.Session.ID, c.repo.Abs(e.Path)}
		blobs := &c.staged.blobs
		if _, known := blobs.Swap(key, e.IndexID()); !known {
			context.AfterFunc(c.call.Session.Life, func() { blobs.Delete(key) })
		}
	}
}

// approvedWhenStaged reports whether a commit would take a secret exactly as this session staged it.
func (c *change) approvedWhenStaged(e git.Entry) bool {
	path, call := c.repo.Abs(e.Path), c.call
	blob, _ := c.staged.blobs.Load(stagedSecret{call.Session.ID, path})
	takesIndex := len(c.named) == 0 || e.Unstaged == '.'
	if blob != e.IndexID() || !takesIndex {
		return false
	}
	return call.Rules.Block(call.Subject, call.Tool, policy.Sensitive, path) == nil
}
