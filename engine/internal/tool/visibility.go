package tool

import (
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

// Visibility is what a listing, search or diff may show, once the gate has let it read one path.
type Visibility struct {
	call      *Call
	top       paths.Path
	sensitive bool
}

// Visibility returns what the call may show. top is the path that its plan named.
func (c *Call) Visibility(run *Run, top paths.Path) Visibility {
	return Visibility{call: c, top: top, sensitive: run.Sensitive}
}

// Hides reports whether an absolute, real path must be left out and counted. A path below top is also
// judged as the caller spelled it, so a link shows nothing that a rule on its own name hides.
func (v Visibility) Hides(path string) bool {
	if !paths.Inside(v.top.Real, path) {
		return v.call.Hides(path)
	}
	if v.hidesBelowTop(path) {
		return true
	}
	return v.top.Written != v.top.Real && v.hidesBelowTop(v.top.Written+path[len(v.top.Real):])
}

func (v Visibility) hidesBelowTop(path string) bool {
	c := v.call
	if !v.sensitive {
		return c.Hides(path)
	}
	// top is itself sensitive, and the call was allowed as that. Only blocks still hide.
	return c.Subject.Protects(path) || c.Rules.Block(c.Subject, c.Tool, policy.Sensitive, path) != nil
}

// ReadIfHidden returns a read of p if p is hidden, for the plan of an edit. Whether an edit's old text
// matches tells what the file holds, so the rules on reading it must hold too.
func (c *Call) ReadIfHidden(p paths.Path) []policy.Access {
	if c.Hides(p.Real) || c.Hides(p.Written) {
		return []policy.Access{Access(policy.Read, p)}
	}
	return nil
}
