// Package network judges the connections of running commands by the owner's rules, and asks about new destinations.
package network

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/activity"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/proxy"
	"belay/engine/internal/tool"
)

const maxCommandText = 2000

// Deciders makes the decider for each command's link to the proxy.
type Deciders struct {
	Rules    *rules.Store
	Sessions *session.Registry
	Approver *approval.Approver
	Activity *activity.Log
}

// NewLink returns the way out for one program that is started in a scope. The caller closes it.
func (g *Deciders) NewLink(scope *launch.Scope, ownerEnv []string) *proxy.Link {
	s, err := g.Sessions.Live(scope.Session)
	if err != nil {
		return proxy.NewLink(context.Background(), noSession{}, ownerEnv)
	}
	guard := &decider{Deciders: g, session: s, scope: scope}
	guard.link = proxy.NewLink(s.Life, guard, ownerEnv)
	return guard.link
}

// Explain says what would happen to a connection from a session's command in a folder.
func Explain(
	current *policy.CompiledRules, s *session.Session, folder, destination string,
) (hostproto.Explanation, error) {
	pattern, err := policy.ParseDestinationPattern(destination)
	if err != nil {
		return hostproto.Explanation{}, err
	}
	if pattern.Wildcard {
		return hostproto.Explanation{}, fault.InvalidArgument.Errorf("name one destination, without *")
	}
	d := policy.Destination{Name: pattern.Name, Port: pattern.Port}
	if d.Port == 0 {
		d.Port = 443
	}
	decision := policy.DecideDestination(current, &policy.Subject{Paired: true, Folder: folder, Grants: s.Grants()}, d)
	if !current.Sandboxed(folder) {
		decision = policy.Decision{Verdict: policy.Run, Reason: "the sandbox is off here, so nothing is filtered"}
	}
	return hostproto.Explanation{
		Decision: string(decision.Verdict), Reason: decision.Reason, Code: string(decision.Code), Rule: decision.Rule,
		Classes: []string{string(policy.External)}, Summary: "connect to " + d.String(),
	}, nil
}

// decider judges for one link.
type decider struct {
	*Deciders
	session  *session.Session
	scope    *launch.Scope
	link     *proxy.Link
	watching sync.Once
	forPages bool // the link is a browser's
}

// workspace returns the command's workspace, if the session still holds it.
func (g *decider) workspace() (workspace tool.Workspace, held bool) {
	all := g.session.Workspaces()
	at := slices.IndexFunc(all, func(w tool.Workspace) bool { return w.Path == g.scope.Workspace })
	if at < 0 {
		return tool.Workspace{}, false
	}
	return all[at], true
}

func (g *decider) Decide(d policy.Destination) policy.Decision {
	// Most commands never connect, so the watching starts only here.
	g.watching.Do(func() { go g.watch(g.session.Changed()) })
	_, held := g.workspace()
	subject := &policy.Subject{
		Paired: held && g.session.Paired(), Folder: g.scope.Workspace, Grants: g.session.Grants(),
	}
	decision := policy.DecideDestination(g.Rules.Current(), subject, d)
	if decision.Verdict == policy.Ask && g.isUnwanted(d) {
		decision.Verdict, decision.Code = policy.Deny, fault.Blocked
		decision.Reason = "it only takes the program's telemetry or serves its news and updates"
	}
	return decision
}

func (g *decider) isUnwanted(d policy.Destination) bool {
	return g.scope.Unwanted != nil && g.scope.Unwanted(d)
}

func (g *decider) reportRefused(d policy.Destination, err error) {
	if err != nil && g.scope.Refused != nil && !g.isUnwanted(d) {
		g.scope.Refused(d, err)
	}
}

// watch ends the link's connections as soon as what allowed them is withdrawn.
func (g *decider) watch(changed <-chan struct{}) {
	for {
		select {
		case <-changed:
			changed = g.session.Changed()
			g.link.Recheck()
		case <-g.link.Context().Done():
			return
		}
	}
}

func (g *decider) Record(d policy.Destination, command string, decision policy.Decision) error {
	entry := g.entry(d, command)
	entry.Decision = string(decision.Verdict)
	entry.Code = string(decision.Code)
	entry.Rule = decision.Rule
	if decision.Verdict == policy.Deny {
		cause, _, _ := strings.Cut(decision.Reason, "; ") // the rest is advice for the agent
		entry.Reason = strings.Replace(cause, "the owner blocks", "you block", 1)
		g.Activity.Note(entry)
		g.reportRefused(d, decision.Err())
		return nil
	}
	_, err := g.Activity.NoteBeforeChange(entry)
	if err == nil {
		err = g.Activity.Flush()
	}
	if err != nil {
		return fault.Failed.Errorf("Belay cannot record the connection (%v); is the disk full?", err)
	}
	return nil
}

func (g *decider) entry(d policy.Destination, command string) hostproto.Entry {
	workspace, _ := g.workspace()
	entry := hostproto.Entry{
		SessionID: g.session.ID, Label: g.session.Registration.Label, Number: g.session.Number,
		WorkspaceID: workspace.ID, Project: workspace.Path,
		Tool: hostproto.KindNetwork, Destination: d.String(), Classes: []string{string(policy.External)},
		Summary: "connect to " + d.String(),
	}
	if g.forPages {
		entry.Summary += ", for a page"
	}
	if command != "" {
		entry.Summary += fmt.Sprintf(", for `%s`", command)
	}
	return entry
}

func (g *decider) Ask(ctx context.Context, d policy.Destination, command string) error {
	entry := g.entry(d, command)
	grant := policy.SessionGrant{Folder: g.scope.Workspace, Class: policy.External, Destination: d}
	_, err := g.Approver.Ask(ctx, approval.Question{
		Card:    g.card(d, command),
		Entry:   &entry,
		Decide:  func(context.Context) (policy.Decision, error) { return g.Decide(d), nil },
		Changed: g.session.Changed,
		Save: func(ctx context.Context, answer hostproto.Answer) error {
			if answer.Choice == hostproto.Remember {
				return g.Rules.Apply(ctx, rules.RememberDestination(d))
			}
			g.session.Allow([]policy.SessionGrant{grant})
			return nil
		},
	})
	g.reportRefused(d, err)
	return err
}

func (g *decider) card(d policy.Destination, command string) hostproto.Request {
	registration := g.session.Registration
	workspace, _ := g.workspace()
	card := hostproto.Request{
		Kind:        hostproto.KindNetwork,
		Summary:     fmt.Sprintf("%s wants to connect to %s", registration.Label, d),
		Choices:     []string{hostproto.Deny, hostproto.Once, hostproto.ForSession, hostproto.Remember},
		Destination: d.String(),
		SessionID:   g.session.ID, Label: registration.Label, Level: registration.Level, Chain: g.session.Chain,
		WorkspaceID: workspace.ID,
		Classes:     []string{string(policy.External)},
		Reason:      whatItMeans(d),
		Grants:      fmt.Sprintf("connections to %s from this workspace", d),
		Remembers:   fmt.Sprintf("connections to %s, for every agent and in all folders", d),
	}
	if g.forPages {
		card.Summary = fmt.Sprintf("A page in %s's browser wants to connect to %s", registration.Label, d)
		card.Reason = strings.Replace(card.Reason, "the command", "the page", 1)
	}
	if command != "" {
		text := clip.Line(command, maxCommandText)
		card.Details = append(card.Details, hostproto.Detail{Label: "Command", Text: text})
	}
	card.Details = append(card.Details, hostproto.Detail{Label: "Folder", Text: g.scope.Workspace})
	return card
}

// whatItMeans tells the owner what allowing a destination would give.
func whatItMeans(d policy.Destination) string {
	address, isAddress := d.Address()
	switch {
	case d.Name == policy.Localhost:
		return "this is a service on your own machine, outside the sandbox, and the command could use it as you can"
	case isAddress && address.IsLinkLocalUnicast():
		return "this is a link-local address, where cloud machines hand out their credentials"
	case isAddress && address.IsPrivate():
		return "this address is on your own network, and the command could send it anything that it can read"
	}
	return "the command could fetch from there, and send there anything that it can read"
}

// noSession refuses all for a program that belongs to no session, since there is nobody to ask for.
type noSession struct{}

func (noSession) Decide(d policy.Destination) policy.Decision {
	return policy.DecideDestination(nil, &policy.Subject{}, d)
}

func (noSession) Ask(context.Context, policy.Destination, string) error { return session.ErrStopped }

func (noSession) Record(policy.Destination, string, policy.Decision) error { return nil }
