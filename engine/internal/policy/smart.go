package policy

import (
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/paths"
)

// Offer is how the owner could stop being asked for a call like this one. A list is empty unless it
// would cover the whole call.
type Offer struct {
	Grants   []SessionGrant
	Remember []Remembered
	// Contained says that contained work would cover the whole call.
	Contained bool
}

// maxOffer keeps an offer short enough for the owner to read.
const maxOffer = 12

// smart runs a call if it only reads, or if something that the owner said covers each of its needs.
func (b *CompiledRules) smart(s *Subject, t Tool, e *Effect, needs []need) Decision {
	d := Decision{Verdict: Run, Precedence: BySmart, Reason: "Smart mode lets it read"}
	var open []need
	for _, n := range needs {
		if n.class == Read {
			continue
		}
		if id, what := b.findApproval(s, t, e, n); id != "" {
			d.Rule, d.Reason = id, what+" covers it"
		} else {
			open = append(open, n)
		}
	}
	if len(open) == 0 {
		return d
	}
	reason := "Smart mode asks before " + open[0].describe(s)
	if len(open) > 1 {
		reason += fmt.Sprintf(", and %d more", len(open)-1)
	}
	offer := Offer{
		Grants:    grantsFor(s, t, e, open),
		Remember:  toRemember(s, open),
		Contained: !slices.ContainsFunc(open, func(n need) bool { return !b.contained(s, t, e, n) }),
	}
	return Decision{Verdict: Ask, Precedence: BySmart, Reason: reason, Offer: offer}
}

func (b *CompiledRules) findApproval(s *Subject, t Tool, e *Effect, n need) (id, what string) {
	if n.class == Change {
		if rule := b.allowance(s, t, n); rule != nil {
			return rule.ID, "an allowance"
		}
	}
	if c := n.command; c != nil && n.class == Execute && !c.Opaque {
		if id := b.remembered[commandKey(s.Folder, c.Dir, c.Argv)]; id != "" {
			return id, "a remembered command"
		}
	}
	for i := range s.Grants {
		switch g := &s.Grants[i]; {
		case g.Folder != s.Folder:
		case g.Contained && b.contained(s, t, e, n):
			return g.ID, "contained work"
		case !g.Contained && g.Class == n.class && g.covers(n, scope(t, e)):
			return g.ID, "a session grant"
		}
	}
	return "", ""
}

// allowance needs both forms of a path to be allowed, letter for letter, so that a link gains nothing.
func (b *CompiledRules) allowance(s *Subject, t Tool, n need) (rule *PathRule) {
	applies := func(r *PathRule) bool { return r.Tool == t.Name || r.Tool == "" && r.Class == n.class }
	for _, path := range n.places(s) {
		rule, path = nil, norm.NFC.String(path)
		for i := 0; i < len(b.allowances) && rule == nil; i++ {
			g := &b.allowances[i]
			base := g.base
			if base == "" {
				base = norm.NFC.String(s.Folder)
			}
			rule = g.find(base, path, applies)
		}
		if rule == nil {
			return nil
		}
	}
	return rule
}

func scope(t Tool, e *Effect) string {
	if e.Scope != "" {
		return e.Scope
	}
	return "more calls of " + t.Name + " that ask for the same reason"
}

func (g *SessionGrant) covers(n need, scope string) bool {
	switch {
	case n.command != nil:
		return g.coversCommand(n.command)
	case n.access == nil:
		return g.Scope == scope
	case g.Path != "":
		return g.Path == n.access.Real
	}
	return g.Scope == "" && g.Prefix == nil && paths.Inside(g.Folder, n.access.Real)
}

func grantsFor(s *Subject, t Tool, e *Effect, open []need) (grants []SessionGrant) {
	for _, n := range open {
		coversNeed := func(g SessionGrant) bool { return g.Class == n.class && g.covers(n, scope(t, e)) }
		if slices.ContainsFunc(grants, coversNeed) {
			continue
		}
		g := SessionGrant{Folder: s.Folder, Class: n.class}
		switch c := n.command; {
		case c != nil:
			g = commandGrant(s.Folder, n.class, c)
		case n.access != nil && n.class == Change && paths.Inside(s.Folder, n.access.Real):
			// The grant is for all changes in the folder.
		case n.access != nil && (n.class == Change || n.class == Sensitive):
			g.Path = n.access.Real
		case n.access == nil && n.class == Change,
			n.access == nil && n.class != Overwrite && e.Scope != "":
			g.Scope = scope(t, e)
		default:
			return nil
		}
		if !g.covers(n, scope(t, e)) || len(grants) == maxOffer {
			return nil
		}
		grants = append(grants, g)
	}
	return grants
}

func toRemember(s *Subject, open []need) (commands []Remembered) {
	for _, n := range open {
		if n.command == nil || n.class != Execute || n.command.Opaque || len(commands) == maxOffer {
			return nil
		}
		commands = append(commands, Remembered{Folder: s.Folder, Dir: n.command.Dir, Argv: n.command.Argv})
	}
	return commands
}

// Contradicts reports whether the rules make a session grant useless.
func (b *CompiledRules) Contradicts(g SessionGrant) bool {
	if g.Destination.Name != "" {
		return b.decideDestination(&Subject{Paired: true, Folder: g.Folder}, g.Destination).Verdict == Deny
	}
	place := g.Path
	if place == "" {
		place = g.Folder
	}
	return b.Mode(g.Folder) == AlwaysAsk || b.Block(&Subject{Folder: g.Folder}, "", g.Class, place) != nil
}
