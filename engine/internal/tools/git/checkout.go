package git

import (
	"cmp"
	"context"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/files"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

// checkout is a move of HEAD and the working tree, by a switch or a pull.
type checkout struct {
	fromBranch, from string
	toBranch, to     string
	written          []string // as Git lists them
}

// checkOut locks the planned files, and calls move to make the checkout.
func (c *change) checkOut(ctx context.Context, w *git.Writer, run *tool.Run, plan checkout, move func() error) error {
	unlock, err := c.lockFilesAt(ctx, plan.fromBranch, plan.from, plan.written)
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.repo.CheckSpace(ctx, plan.to, plan.written); err != nil {
		return err
	}
	before := map[string]string{}
	for _, name := range plan.written {
		before[name] = files.Identity(c.repo.Abs(name))
	}
	err = move()
	succeeded := err == nil && !git.ReportsWriteFailure(w.Output())
	if succeeded || ctx.Err() != nil {
		return err
	}
	return c.reportFailedCheckout(ctx, w, run, plan, before, err)
}

// reportFailedCheckout says how far a checkout got, and which files are affected. before holds the identity that
// each planned file had. err is Git's error, which may be nil.
func (c *change) reportFailedCheckout(
	ctx context.Context, w *git.Writer, run *tool.Run, plan checkout, before map[string]string, err error,
) error {
	branch, head, headErr := c.repo.Head(ctx)
	status, statusErr := c.repo.Changes(ctx, true)
	if unknown := cmp.Or(headErr, statusErr); unknown != nil {
		run.Effect(tool.Unknown)
		return cmp.Or(err, unknown)
	}
	describeHead(c.failureFields, branch, head)
	moved := branch != plan.fromBranch || head != plan.from
	var wrong []string // they are not as HEAD has them, and were before
	for _, e := range status.Entries {
		identity, planned := before[e.Path]
		if planned && (moved || identity != files.Identity(c.repo.Abs(e.Path))) {
			wrong = append(wrong, e.Path)
		}
	}
	switch {
	case len(wrong) > 0:
		run.Effect(tool.Partial)
		c.failureFields["incomplete"] = c.firstNames(slices.Compact(wrong))
		c.failureFields["hint"] = "Git stopped halfway: " + countedFiles(len(wrong)) +
			" may be cut, missing or from the other commit. " +
			"Remove the cause, then take this call back with session_undo and call again"
		return cmp.Or(err, fault.Failed.Errorf("Git could not write or remove every file: %s", w.Output()))
	case branch == plan.toBranch && head == plan.to && moved: // a hook failed after the move
		run.Effect(tool.Complete)
	case moved:
		run.Effect(tool.Partial)
	}
	return err
}

// firstNames returns some paths that the agent may see, for a field.
func (c *change) firstNames(listed []string) (names []string) {
	for _, name := range listed {
		if len(names) < maxLeftOut && !c.repo.Hidden(name) {
			names = append(names, shown(c.call, c.repo, name))
		}
	}
	return names
}

// changingRefs runs a step that can fail after it has made or moved some branches or tags.
func (c *change) changingRefs(ctx context.Context, run *tool.Run, step func() error) error {
	before, err := c.repo.RefsDigest(ctx)
	if err != nil {
		return err
	}
	if err = step(); err != nil {
		if after, unknown := c.repo.RefsDigest(ctx); unknown != nil {
			run.Effect(tool.Unknown)
		} else if after != before {
			run.Effect(tool.Partial)
		}
	}
	return err
}
