package session

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"belay/engine/hostproto"
)

// Update replaces a live session's grant with the owner's new one. What it takes away stops at once, and
// is also taken from the registration's later connections. A workspace cannot be taken away.
func (r *Registry) Update(ctx context.Context, id string, grant hostproto.Grant) error {
	s, err := r.Get(id)
	if err != nil {
		return err
	}
	if s.OnBehalfOf != nil {
		return fmt.Errorf("this session holds what both %s and %s hold; change one of them",
			s.delegateOf.Registration.Label, s.OnBehalfOf.Registration.Label)
	}
	grant, err = r.checkGrant(s.Level(), grant)
	if err != nil {
		return err
	}
	for _, held := range s.Workspaces() {
		if !slices.Contains(grant.WorkspaceIDs, held.ID) {
			return fmt.Errorf("to take %s away, stop the session: its commands may still be running there", held.Name)
		}
	}
	s.replaceGrant(grant)
	r.updateAutomation(s, grant)
	r.Recheck()
	if err := r.narrowRemembered(ctx, s.Registration.ID, grant); err != nil {
		return fmt.Errorf("the session was changed, but its remembered pairing was not: %w", err)
	}
	return nil
}

func (s *Session) replaceGrant(grant hostproto.Grant) {
	if grant.Contained != s.Grant().Contained {
		s.setContainedWork(grant.Contained, grant.WorkspaceIDs)
	}
	s.editGrant(func(g *hostproto.Grant) { *g = grant })
	s.Events.Add("grant_changed", nil)
}

// updateAutomation gives the new grant to all scripts of an automation, since one pairing serves them all.
func (r *Registry) updateAutomation(changed *Session, grant hostproto.Grant) {
	registration := changed.Registration.ID
	r.mu.Lock()
	_, stands := r.automation[registration]
	if stands {
		r.automation[registration] = grant
	}
	r.mu.Unlock()
	if !stands && !changed.Registration.Automation {
		return
	}
	for _, s := range r.all() {
		if s != changed && s.OnBehalfOf == nil && s.Registration.ID == registration && s.Paired() {
			own := grant
			own.WorkspaceIDs = s.Grant().WorkspaceIDs
			s.replaceGrant(own)
		}
	}
}

// Recheck has every session end what it may no longer do, and judge its waiting calls again.
// It is called after a grant or the rules have changed.
func (r *Registry) Recheck() {
	for _, s := range r.all() {
		s.recheck()
	}
}

func (s *Session) recheck() {
	s.endIfForgotten()
	s.WithdrawGrantedAccess()
	s.mu.Lock()
	checks := slices.Collect(maps.Keys(s.checks))
	s.announce()
	s.mu.Unlock()
	for _, check := range checks {
		(*check)()
	}
}

// Watch calls check now, and after each change that may have taken something from the session.
func (s *Session) Watch(check func()) (stop func()) {
	s.mu.Lock()
	if s.checks == nil {
		s.checks = map[*func()]bool{}
	}
	s.checks[&check] = true
	s.mu.Unlock()
	check()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.checks, &check)
	}
}
