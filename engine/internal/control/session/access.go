package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/request"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/policy"
)

// Limits of one session's requests for access.
const (
	maxAccessWaiting = 4
	maxAccessDenied  = 64 // after this many, the session stops asking
)

// ErrNotAsked says that no request was raised, and that the call is simply refused.
var ErrNotAsked = errors.New("the owner is not asked")

// Access is what a refused call lacks.
type Access struct {
	Permissions []policy.Permission
	Origin      string
	OriginIsOwn func() bool // set with Origin; see tool.LacksOrigin
	Shell       bool        // an approved shell
	Switch      bool        // the switch for terminals
	// Grants come with it, so that the repeated call does not ask about the same thing again.
	Grants []policy.SessionGrant
}

// parts completes "… wants to" for each thing that is asked for. A denial holds for each by itself.
func (a Access) parts() (parts []string) {
	for _, permission := range a.Permissions {
		parts = append(parts, permission.Title())
	}
	if terminals := policy.Terminal.Title(); (a.Shell || a.Switch) && !slices.Contains(parts, terminals) {
		parts = append(parts, terminals)
	}
	if a.Origin != "" {
		parts = append(parts, "open pages on "+a.Origin)
	}
	return parts
}

// accessRequests are those that a session has raised: the ones that wait, and the ones that were denied.
type accessRequests struct {
	mu     sync.Mutex
	raised []accessRequest
}

type accessRequest struct {
	*request.Pending
	access Access
}

func (r accessRequest) denied() bool {
	return !r.Waits() && fault.CodeOf(r.Err()) == fault.UserDenied && !errors.Is(r.Err(), request.ErrExpired)
}

// AskForAccess returns the id of the request that asks the owner for what a call lacks, and raises it if
// need be. tried says what the call would have done. The error is the owner's earlier denial, or ErrNotAsked.
func (s *Session) AskForAccess(access Access, workspaceID, tried string) (requestID string, err error) {
	parts := access.parts()
	if len(parts) == 0 || !s.mayAskFor(access) {
		return "", ErrNotAsked
	}
	s.access.mu.Lock()
	defer s.access.mu.Unlock()
	s.access.raised = slices.DeleteFunc(s.access.raised, func(r accessRequest) bool {
		return !r.Waits() && !r.denied()
	})
	isWanted := func(part string) bool { return slices.Contains(parts, part) }
	waiting := 0
	for _, earlier := range s.access.raised {
		overlaps := slices.ContainsFunc(earlier.access.parts(), isWanted)
		switch {
		case overlaps && earlier.denied():
			return "", earlier.Err()
		case overlaps:
			return earlier.ID, nil
		case earlier.Waits():
			waiting++
		}
	}
	denied := len(s.access.raised) - waiting
	if waiting >= maxAccessWaiting || denied >= maxAccessDenied {
		return "", ErrNotAsked
	}
	grant := func(ctx context.Context, _ hostproto.Answer) error { return s.grantAccess(ctx, access) }
	pending, err := s.registry.Approver.Post(s.Life, s.accessCard(access, workspaceID, tried), grant)
	if err != nil {
		return "", ErrNotAsked // too much is waiting already
	}
	s.access.raised = append(s.access.raised, accessRequest{pending, access})
	return pending.ID, nil
}

func (s *Session) mayAskFor(access Access) bool {
	// A delegate holds only what two others hold, and a script has gone before anyone could answer.
	if s.OnBehalfOf != nil || s.Registration.Automation || !s.Paired() {
		return false
	}
	aboveLevel := func(p policy.Permission) bool { return !slices.Contains(s.Level().Permissions(), p) }
	return !slices.ContainsFunc(access.Permissions, aboveLevel)
}

func (s *Session) accessCard(access Access, workspaceID, tried string) hostproto.Request {
	wanted := strings.Join(access.parts(), ", and ")
	card := hostproto.Request{
		Kind: hostproto.KindAccess, Summary: fmt.Sprintf("%s asks for permission to %s", s.Name(), wanted),
		Choices:   []string{hostproto.Deny, hostproto.ForSession},
		SessionID: s.ID, Label: s.Registration.Label, Number: s.Number, Level: s.Registration.Level, Chain: s.Chain,
		WorkspaceID: workspaceID, Grants: "it may " + wanted,
		Details: []hostproto.Detail{{Label: "It tried to", Text: tried}},
	}
	if access.Shell {
		card.Grants += ", with " + s.registry.DefaultShell() + " as its shell"
	}
	if access.Switch {
		card.Details = append(card.Details, hostproto.Detail{
			Label: "Terminals are switched off",
			Text: "This switches them on for every session that has a shell, until you switch them off. " +
				"You will be asked to confirm that.",
		})
	}
	return card
}

func (s *Session) grantAccess(ctx context.Context, access Access) error {
	r := s.registry
	if access.Switch && !r.Rules().On(policy.ShellSwitch) {
		if err := r.ChangeRules(ctx, rules.SwitchOn(policy.ShellSwitch)); err != nil {
			return err
		}
	}
	s.Allow(access.Grants)
	s.editGrant(func(g *hostproto.Grant) {
		for _, permission := range access.Permissions {
			if !slices.Contains(g.Permissions, string(permission)) {
				g.Permissions = append(g.Permissions, string(permission))
			}
		}
		if access.Origin != "" {
			g.Origins = append(g.Origins, access.Origin)
		}
		if access.Shell && g.Shell == "" && slices.Contains(g.Permissions, string(policy.Terminal)) {
			g.Shell = r.DefaultShell()
		}
	})
	s.Events.Add("grant_changed", nil)
	return nil
}

// WithdrawGrantedAccess ends the requests for what the session has meanwhile got in another way.
func (s *Session) WithdrawGrantedAccess() {
	s.access.mu.Lock()
	defer s.access.mu.Unlock()
	for _, r := range s.access.raised {
		if r.Waits() && s.hasAccess(r.access) {
			r.Withdraw(request.ErrCovered)
		}
	}
}

func (s *Session) hasAccess(access Access) bool {
	g := s.Grant()
	if to, err := origin.Of(access.Origin); err == nil && !to.In(g.Origins) && !access.OriginIsOwn() {
		return false
	}
	if access.Shell && g.Shell == "" {
		return false
	}
	if access.Switch && !s.registry.Rules().On(policy.ShellSwitch) {
		return false
	}
	lacks := func(p policy.Permission) bool { return !slices.Contains(g.Permissions, string(p)) }
	return !slices.ContainsFunc(access.Permissions, lacks)
}

// AwaitAccess waits for at most limit, until no request for access waits. It returns the ids of those that still do.
func (s *Session) AwaitAccess(ctx context.Context, limit time.Duration) (waiting []string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	s.access.mu.Lock()
	raised := slices.Clone(s.access.raised)
	s.access.mu.Unlock()
	for _, r := range raised {
		select {
		case <-r.Done():
		case <-ctx.Done():
		}
		if r.Waits() {
			waiting = append(waiting, r.ID)
		}
	}
	return waiting
}
