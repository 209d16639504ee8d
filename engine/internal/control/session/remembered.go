package session

import (
	"context"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/policy"
)

// canBeRemembered is false for the built-in chat, whose registration is not kept.
func (s *Session) canBeRemembered() bool {
	_, err := s.registry.Registrations.Get(s.Registration.ID)
	return err == nil
}

// remember stores a grant for the registration's later connections, once the owner has confirmed that.
func (s *Session) remember(ctx context.Context, g hostproto.Grant, also string) error {
	p := policy.Pairing{
		Registration: s.Registration.ID, Label: s.Registration.Label, Level: s.Level(), Also: also,
		Permissions: g.Permissions, Contained: g.Contained, Shell: g.Shell,
		Origins: g.Origins, Devices: g.Devices, Packages: g.Packages, Conversations: g.Conversations,
	}
	for _, id := range g.WorkspaceIDs {
		space, err := s.registry.Layout.Workspace(id)
		if err != nil {
			return err
		}
		p.Workspaces = append(p.Workspaces, policy.PairedWorkspace{ID: id, Folder: space.Path})
	}
	return s.registry.ChangeRules(ctx, rules.RememberPairing(p))
}

// pairAsRemembered pairs the session if the owner has said that it need not ask, and reports whether it did.
func (s *Session) pairAsRemembered() bool {
	r := s.registry
	p, found := r.Rules().Pairing(s.Registration.ID)
	if !found || s.AfterStop || s.pairingRequest != nil {
		return false
	}
	g := hostproto.Grant{
		Permissions: p.Permissions, Contained: p.Contained, Shell: p.Shell,
		Origins: p.Origins, Devices: p.Devices, Packages: p.Packages, Conversations: p.Conversations,
	}
	for _, w := range p.Workspaces {
		if id := r.openWorkspace(w); id != "" {
			g.WorkspaceIDs = append(g.WorkspaceIDs, id)
		}
	}
	g, err := r.checkGrant(s.Level(), g)
	if err != nil || len(g.WorkspaceIDs) == 0 && len(p.Workspaces) > 0 {
		return false // the owner works on another project now
	}
	s.mu.Lock()
	s.pairedBy = p.ID
	s.mu.Unlock()
	s.pair(g, false)
	s.recheck() // the pairing may have been forgotten just now
	return true
}

// openWorkspace returns the id that a remembered workspace has now, or "" if its folder is not open.
func (r *Registry) openWorkspace(w policy.PairedWorkspace) (id string) {
	for _, space := range r.Layout.Workspaces() {
		if space.Path == w.Folder && (id == "" || space.ID == w.ID) {
			id = space.ID
		}
	}
	return id
}

// endIfForgotten ends a session that paired by itself, once the rule that let it has gone.
func (s *Session) endIfForgotten() {
	s.mu.Lock()
	id := s.pairedBy
	s.mu.Unlock()
	if p, _ := s.registry.Rules().Pairing(s.Registration.ID); id != "" && p.ID != id {
		s.End()
	}
}

// narrowRemembered takes from a registration's remembered pairing all that is not in a grant.
func (r *Registry) narrowRemembered(ctx context.Context, registration string, g hostproto.Grant) error {
	narrow := func(p policy.Pairing) policy.Pairing {
		p.Permissions = both(p.Permissions, g.Permissions)
		p.Conversations = both(p.Conversations, g.Conversations)
		p.Origins = bothOrAny(p.Origins, g.Origins)
		p.Devices = bothOrAny(p.Devices, g.Devices)
		p.Packages = bothOrAny(p.Packages, g.Packages)
		p.Contained = p.Contained && g.Contained
		if g.Shell == "" || !slices.Contains(p.Permissions, string(policy.Terminal)) {
			p.Shell = ""
		}
		return p
	}
	if p, found := r.Rules().Pairing(registration); !found || p.Within(narrow(p)) {
		return nil
	}
	return r.ChangeRules(ctx, rules.NarrowPairing(registration, narrow))
}

func (r *Registry) forgetRemembered(registration string) error {
	if _, found := r.Rules().Pairing(registration); !found {
		return nil
	}
	return r.ChangeRules(context.Background(), rules.ForgetPairing(registration)) // it tightens, so it never waits
}
