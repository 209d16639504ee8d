package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/request"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/policy"
)

const (
	// After this many refusals a connection asks at most once per askingPause.
	refusalsBeforePause = 2
	askingPause         = time.Minute
	maxListed           = 256
)

// Pair returns nil, nil for a session that is paired or can pair by itself. For any other it returns
// the request that waits for the owner, raising it if needed.
func (s *Session) Pair() (*request.Pending, error) {
	if s.Paired() {
		return nil, nil
	}
	if s.OnBehalfOf != nil {
		if s.Life.Err() != nil || !s.OnBehalfOf.Paired() {
			return nil, ErrStopped
		}
		return s.delegateOf.Pair()
	}
	s.pairing.Lock()
	defer s.pairing.Unlock()
	r := s.registry
	r.mu.Lock()
	standing, stands := r.automation[s.Registration.ID]
	r.mu.Unlock()
	switch {
	case s.Life.Err() != nil:
		return nil, context.Cause(s.Life)
	case s.Paired():
		return nil, nil
	case r.Rules().YOLO:
		s.pair(r.fullGrant(s.Level()), true)
		return nil, nil
	case stands:
		s.pair(standing, false)
		return nil, nil
	case s.pairAsRemembered():
		return nil, nil
	}
	return s.ask()
}

func (s *Session) pair(grant hostproto.Grant, yolo bool) {
	s.setContainedWork(grant.Contained, grant.WorkspaceIDs)
	s.mu.Lock()
	s.since = time.Now()
	s.grant = grant
	s.yolo = yolo
	s.announce()
	s.Events.Add("paired", nil)
	s.mu.Unlock()
	if s.registry.OnPaired != nil {
		s.registry.OnPaired(s)
	}
}

func (s *Session) ask() (_ *request.Pending, err error) {
	if s.pairingRequest != nil {
		select {
		case <-s.pairingRequest.Done():
			if s.pairingRequest.Err() == nil {
				return nil, nil
			}
			refused := s.pairingRequest
			s.pairingRequest, s.refusals = nil, s.refusals+1
			if s.refusals >= refusalsBeforePause {
				s.pausedUntil = time.Now().Add(askingPause)
			}
			if refused.DeniedWithReason() {
				return nil, refused.Err() // the agent reads it before it can ask again
			}
		default:
			return s.pairingRequest, nil
		}
	}
	if wait := time.Until(s.pausedUntil); wait > 0 {
		return nil, fault.UserDenied.Errorf(
			"the owner has not approved this connection; talk to them, and call again in %v", wait.Round(time.Second))
	}
	r, reg := s.registry, s.Registration
	card := hostproto.Request{
		Kind: hostproto.KindPairing, Choices: []string{hostproto.Deny, hostproto.ForSession},
		Summary:   fmt.Sprintf("%s wants to connect at the %s level", reg.Label, reg.Level),
		SessionID: s.ID, Label: reg.Label, Number: s.Number, Level: reg.Level, Chain: s.Chain,
		Commands: r.Commands(s.Level()), Permissions: r.fullGrant(s.Level()).Permissions, Suggested: r.suggest(s),
	}
	if s.canBeRemembered() {
		card.Choices = append(card.Choices, hostproto.Remember)
		card.Remembers = reg.Label + " pairs like this by itself from now on"
	}
	if s.Level().AtLeast(policy.Develop) {
		card.Details = append(card.Details, hostproto.Detail{
			Label: "Level", Text: "Build tools and the project's own programs can run any code.",
		})
	}
	for _, root := range reg.Roots {
		card.Details = append(card.Details, hostproto.Detail{Label: "Also reaches", Text: root})
	}
	if reg.Automation {
		card.Details = append(card.Details, hostproto.Detail{
			Label: "Automation", Text: "Every script with this token is paired until Belay quits.",
		})
	}
	s.pairingRequest, err = r.Approver.Post(s.Life, card, s.approve)
	return s.pairingRequest, err
}

func (s *Session) approve(ctx context.Context, answer hostproto.Answer) error {
	r := s.registry
	grant, err := r.checkGrant(s.Level(), answer.Grant)
	if err != nil {
		return err
	}
	grant.Contained = grant.Contained && r.anyContainable(grant.WorkspaceIDs) // else the form did not show it
	if answer.Choice == hostproto.Remember {
		if err := s.remember(ctx, grant, ""); err != nil {
			return err
		}
	}
	if s.Life.Err() != nil {
		return fmt.Errorf("%s is no longer connected", s.Registration.Label)
	}
	if s.Registration.Automation {
		r.mu.Lock()
		r.automation[s.Registration.ID] = grant
		r.mu.Unlock()
	}
	s.pair(grant, false)
	r.Registrations.SaveAnswer(s.Registration.ID, grant)
	return nil
}

// checkGrant refuses a grant that names something unknown, and drops what is above the level.
func (r *Registry) checkGrant(level policy.Level, g hostproto.Grant) (hostproto.Grant, error) {
	if max(len(g.WorkspaceIDs), len(g.Permissions), len(g.Origins), len(g.Devices), len(g.Packages),
		len(g.Conversations)) > maxListed {
		return g, fmt.Errorf("each list of a grant holds at most %d items", maxListed)
	}
	var workspaces, permissions []string
	for _, id := range g.WorkspaceIDs {
		if _, err := r.Layout.Workspace(id); err != nil {
			return g, err
		}
		if !slices.Contains(workspaces, id) {
			workspaces = append(workspaces, id)
		}
	}
	for _, name := range g.Permissions {
		if !slices.Contains(policy.Full.Permissions(), policy.Permission(name)) {
			return g, fmt.Errorf("there is no permission %q", name)
		}
	}
	for _, permitted := range level.Permissions() {
		if slices.Contains(g.Permissions, string(permitted)) {
			permissions = append(permissions, string(permitted))
		}
	}
	for _, entry := range g.Origins {
		if err := origin.CheckEntry(entry); err != nil {
			return g, err
		}
	}
	if !slices.Contains([]string{"", "bash", "zsh"}, g.Shell) {
		return g, fmt.Errorf("shell must be bash or zsh, not %q", g.Shell)
	}
	if !slices.Contains(permissions, string(policy.Terminal)) {
		g.Shell = ""
	}
	g.Contained = g.Contained && level.AtLeast(policy.Develop)
	g.WorkspaceIDs = append([]string{}, workspaces...)
	g.Permissions = append([]string{}, permissions...)
	return g, nil
}

// fullGrant is what YOLO grants. Conversations can be shared only by the owner.
func (r *Registry) fullGrant(level policy.Level) hostproto.Grant {
	all := []string{"*"}
	g := hostproto.Grant{WorkspaceIDs: r.workspaceIDs(), Origins: all, Devices: all, Packages: all}
	for _, permission := range level.Permissions() {
		g.Permissions = append(g.Permissions, string(permission))
	}
	if level.AtLeast(policy.Develop) {
		g.Shell = r.DefaultShell()
	}
	return g
}

// suggest fills in the pairing form: with the registration's last answer, else with what coding needs.
func (r *Registry) suggest(s *Session) *hostproto.Grant {
	g := hostproto.Grant{Contained: true, Shell: r.DefaultShell(), Permissions: []string{
		"workspace", "files.read", "files.write", "exec", "terminal", "git.read", "git.write", "browser",
	}}
	if last := cmp.Or(s.LastAnswer, r.Registrations.LastAnswer(s.Registration.ID)); last != nil {
		g = *last
	}
	open := r.workspaceIDs()
	g.WorkspaceIDs = slices.DeleteFunc(slices.Clone(g.WorkspaceIDs), func(id string) bool {
		return !slices.Contains(open, id)
	})
	s.mu.Lock()
	connected := s.connected
	s.mu.Unlock()
	if likely := cmp.Or(connected, r.Layout.All().Selected); len(g.WorkspaceIDs) == 0 && likely != "" {
		g.WorkspaceIDs = []string{likely}
	}
	g.Contained = g.Contained && (len(g.WorkspaceIDs) == 0 || r.anyContainable(g.WorkspaceIDs))
	g, _ = r.checkGrant(s.Level(), g) // only a workspace that closed just now fails, and the answer is checked again
	return &g
}

// DefaultShell is the owner's shell if Belay supports it, and otherwise Bash.
func (r *Registry) DefaultShell() string {
	if filepath.Base(r.LoginShell) == "zsh" {
		return "zsh"
	}
	return "bash"
}
