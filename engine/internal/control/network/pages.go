package network

import (
	"slices"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/proxy"
)

// Pages is what a session's browser adds to the rules for destinations.
type Pages interface {
	// Folders returns the workspaces in which it has opened pages. There is at least one.
	Folders() []string
	// Judge returns the decision for a destination, given that of the rules.
	Judge(d policy.Destination, byRules policy.Decision) policy.Decision
}

// NewPagesLink returns the way out for a session's browser. The caller closes it.
func (g *Deciders) NewPagesLink(sessionID string, pages Pages, ownerEnv []string) (*proxy.Link, error) {
	s, err := g.Sessions.Live(sessionID)
	if err != nil {
		return nil, err
	}
	scope := &launch.Scope{Session: sessionID, Workspace: pages.Folders()[0]}
	guard := pagesDecider{&decider{Deciders: g, session: s, scope: scope, forPages: true}, pages}
	guard.link = proxy.NewLink(s.Life, guard, ownerEnv)
	return guard.link, nil
}

type pagesDecider struct {
	*decider
	pages Pages
}

// Decide gives the strictest answer of the browser's folders, since one browser serves them all.
func (g pagesDecider) Decide(d policy.Destination) policy.Decision {
	rules := g.Rules.Current()
	folders := g.pages.Folders()
	decision := g.decider.Decide(d)
	if decision.Precedence == policy.BySession {
		return decision
	}
	// The card's grant names the first folder, and is meant for the whole browser.
	grants := slices.Clone(g.session.Grants())
	for _, folder := range folders[1:] {
		for i := range grants {
			if grants[i].Folder == folders[0] && grants[i].Destination == d {
				grants = append(grants, policy.SessionGrant{Folder: folder, Destination: d})
			}
		}
		other := policy.DecideDestination(rules, &policy.Subject{Paired: true, Folder: folder, Grants: grants}, d)
		if decision.Verdict != policy.Deny && other.Verdict != policy.Run {
			decision = other
		}
	}
	if decision.Verdict == policy.Ask && !slices.ContainsFunc(folders, rules.Sandboxed) {
		decision = policy.Decision{Verdict: policy.Run, Reason: "the sandbox is off here, so nothing is filtered"}
	}
	return g.pages.Judge(d, decision)
}

// Record leaves out what the session's origins allow on this machine: the call that opened the page is in the log.
func (g pagesDecider) Record(d policy.Destination, command string, decision policy.Decision) error {
	if d.Name == policy.Localhost && decision.Verdict == policy.Run && decision.Rule == "" {
		return nil
	}
	return g.decider.Record(d, command, decision)
}
