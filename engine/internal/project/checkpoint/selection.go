package checkpoint

import (
	"cmp"
	"context"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

// Selection chooses steps. Exactly one of Operation, Session and Since is set.
type Selection struct {
	Operation string
	Session   string // its edits and commands
	Since     string // an operation: it, and all that agents did in its workspace afterwards
	Root      string // with Session: only in this workspace
	// Paths narrows it to some files and folders, absolute or relative to the workspace.
	Paths []string
	// Agent, if set, is the session that asks. It reaches its own operations, and those from before the
	// engine started, when it was another session.
	Agent string
}

// chosen is the steps of a selection.
type chosen struct {
	Selection
	steps []*step // newest first
	roots []string
	// unrecorded are its operations whose changes could not be recorded yet.
	unrecorded []string
}

// history is what the chosen steps did to one path.
type history struct {
	path    string
	step    *step    // the newest
	changes []change // newest first
	seqs    []int64
}

func (h *history) first() state { return h.changes[len(h.changes)-1].before }
func (h *history) last() state  { return h.changes[0].after }

// touchedUnkept reports whether something that is not kept was changed in place.
func (h *history) touchedUnkept() bool {
	return slices.ContainsFunc(h.changes, func(c change) bool { return c.before.isUnkept() && c.after.exists() })
}

const byAgents = "kind IN ('edit', 'command')"

func (s *Store) choose(sel Selection) (c chosen, err error) {
	c.Selection = sel
	var from int64
	switch {
	case sel.Operation != "":
		c.steps, err = s.steps(`operation = ?1 AND NOT pending AND
			(?2 = '' OR (session = ?2 OR seq <= ?3) AND kind IN ('edit', 'command', 'undo'))`,
			sel.Operation, sel.Agent, s.inherited)
	case sel.Since != "":
		c.steps, err = s.headings("operation = ?", sel.Since)
		if len(c.steps) > 0 {
			start := c.steps[len(c.steps)-1]
			from = start.seq
			c.steps, err = s.steps("root = ? AND seq >= ? AND NOT pending AND kind IN ('edit', 'command', 'undo')",
				start.root, from)
		}
	default:
		c.steps, err = s.steps("session = ?1 AND ?2 IN ('', root) AND NOT pending AND "+byAgents, sel.Session, sel.Root)
	}
	if id := cmp.Or(sel.Operation, sel.Since); err == nil && id != "" && len(c.steps) == 0 {
		err = fault.TargetNotFound.Errorf(
			"there are no changes of %q: it is unknown, changed no file, or is too old", id)
	}
	c.unrecorded = s.unrecorded(sel)
	for _, st := range c.steps {
		if !slices.Contains(c.roots, st.root) {
			c.roots = append(c.roots, st.root)
		}
		if from > 0 && st.kind == kindUndo { // an undo of later steps is the same as those steps being undone
			st.changes = slices.DeleteFunc(st.changes, func(c change) bool {
				return !slices.ContainsFunc(c.reverses, func(seq int64) bool { return seq < from })
			})
		}
	}
	return c, err
}

func (s *Store) unrecorded(sel Selection) (operations []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.trees {
		for _, by := range t.unrecorded {
			if by.Session == sel.Session || by.Operation == sel.Operation || sel.Since != "" {
				operations = append(operations, by.Operation)
			}
		}
	}
	return operations
}

// catchUp records what running commands have changed so far, so that a review or an undo sees it.
func (s *Store) catchUp(ctx context.Context) error {
	for _, t := range s.openTrees() {
		if !t.ready.Load() {
			continue
		}
		if err := t.lock(ctx); err != nil {
			return err
		}
		t.catchUp(ctx)
		t.unlock()
	}
	return nil
}

func (t *tree) catchUp(ctx context.Context) {
	if t.ready.Load() && (len(t.running) > 0 || t.backgroundAuthor().Operation != "") {
		_ = t.checkpoint(ctx, false, nil) // an undo checks each file itself, and cannot be recorded either
	}
}

// name returns a path as results show it: relative, if all the steps are of one workspace.
func (c *chosen) name(path string) string {
	if len(c.roots) == 1 {
		return relative(c.roots[0], path)
	}
	return path
}

// wants reports whether Paths lets a path through.
func (c *chosen) wants(root, path string) bool {
	return len(c.Paths) == 0 || slices.ContainsFunc(c.Paths, func(wanted string) bool {
		return paths.Inside(absolute(root, wanted), path)
	})
}

// histories returns the changes of each path, folders before their content.
func (c *chosen) histories(withUndone bool) (all []*history) {
	byPath := map[string]*history{}
	for _, st := range c.steps {
		for _, change := range st.changes {
			if change.undone && !withUndone || !c.wants(st.root, change.path) {
				continue
			}
			h := byPath[change.path]
			if h == nil {
				h = &history{path: change.path, step: st}
				byPath[h.path], all = h, append(all, h)
			}
			h.changes = append(h.changes, change)
			h.seqs = append(h.seqs, st.seq)
		}
	}
	slices.SortFunc(all, func(a, b *history) int { return paths.Compare(a.path, b.path) })
	return all
}

func (c *chosen) pruned() (steps []*step) {
	for _, st := range c.steps {
		if st.pruned && st.undone < st.total {
			steps = append(steps, st)
		}
	}
	return steps
}
