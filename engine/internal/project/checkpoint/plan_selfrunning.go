package checkpoint

import "slices"

// checkSelfRunning finds the files that run by themselves and would get back a content that a command gave them.
// The owner gets those only by naming them. An agent's call asks, since its plan names them, and it never
// gets back what the sandbox has removed.
func (p *Plan) checkSelfRunning() error {
	written := map[string]*item{}
	kinds := removedSteps
	for _, it := range p.items {
		if it.writes() && it.to.hasContent() && !it.inTrash() {
			written[it.path] = it
			if p.runsByItself(it) {
				kinds = "kind IN ('command', 'removed') OR kind = 'between' AND session != ''"
			}
		}
	}
	steps, err := p.store.headings(kinds)
	if err != nil {
		return err
	}
	removed := map[*item]bool{}
	for _, st := range steps {
		if !slices.Contains(p.roots, st.root) {
			continue
		}
		if err := p.store.loadChanges(st); err != nil {
			return err
		}
		for _, c := range st.changes {
			switch it := written[c.path]; {
			case it == nil:
			case st.kind == kindRemoved && c.before.sameContent(it.to):
				it.restoresSelfRunning, removed[it] = true, true
			case c.after.sameContent(it.to) && !c.before.sameContent(it.to) && p.runsByItself(it):
				it.restoresSelfRunning = true
			}
		}
		st.changes = nil
	}
	for _, it := range written {
		named := it.step.kind == kindRemoved ||
			slices.ContainsFunc(p.Paths, func(name string) bool { return absolute(it.step.root, name) == it.path })
		mayComeBack := named
		if p.Agent != "" {
			mayComeBack = !removed[it]
		}
		if it.restoresSelfRunning && !mayComeBack {
			it.leaveAlone(leftAlone,
				"runs by itself and was written by a command; it comes back only if the owner names it")
		}
	}
	return nil
}

func (p *Plan) runsByItself(it *item) bool {
	return !IsGitHistory(it.path) && p.request.RunsByItself != nil && p.request.RunsByItself(it.step.root, it.path)
}
