package session

import (
	"context"
	"slices"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
)

// Delegate opens a session in which s works on behalf of another. It holds what both hold at each moment,
// and ends with either. Being a session of its own, it reaches neither one's terminals, pages, artifacts,
// operations or session grants.
func (s *Session) Delegate(other *Session) (*Session, error) {
	if s.OnBehalfOf != nil || other.OnBehalfOf != nil {
		return nil, fault.ScopeDenied.Errorf("work on another's behalf cannot be passed on")
	}
	reg := s.Registration
	reg.Label = reg.Label + " for " + other.Registration.Label
	reg.Roots = both(reg.Roots, other.Registration.Roots)
	if !other.Level().AtLeast(s.Level()) {
		reg.Level = other.Registration.Level
	}
	// With the other's process, it is kept out of the terminal in which the other runs.
	d := s.registry.newSession(s.Life, reg, other.PID)
	d.delegateOf = s
	d.OnBehalfOf = other
	d.since = time.Now()
	release := context.AfterFunc(other.Life, d.End)
	context.AfterFunc(d.Life, func() { release() })
	if err := s.registry.add(d); err != nil {
		d.End()
		return nil, err
	}
	s.registry.Changed()
	return d, nil
}

// commonGrant returns what a and b share, with what a delegate has made or been given since.
func commonGrant(a, b, own hostproto.Grant) hostproto.Grant {
	g := hostproto.Grant{
		WorkspaceIDs:  both(a.WorkspaceIDs, b.WorkspaceIDs, own.WorkspaceIDs...),
		Permissions:   both(a.Permissions, b.Permissions),
		Origins:       bothOrAny(a.Origins, b.Origins),
		Devices:       bothOrAny(a.Devices, b.Devices, own.Devices...),
		Packages:      bothOrAny(a.Packages, b.Packages),
		Conversations: both(a.Conversations, b.Conversations, own.Conversations...),
	}
	if a.Shell == b.Shell {
		g.Shell = a.Shell
	}
	return g
}

// bothOrAny is both for the lists in which "*" stands for everything.
func bothOrAny(a, b []string, more ...string) []string {
	switch {
	case slices.Contains(a, "*"):
		return both(b, b, more...)
	case slices.Contains(b, "*"):
		return both(a, a, more...)
	}
	return both(a, b, more...)
}

func both(a, b []string, more ...string) []string {
	shared := []string{}
	for _, item := range a {
		if slices.Contains(b, item) {
			shared = append(shared, item)
		}
	}
	for _, item := range more {
		if !slices.Contains(shared, item) {
			shared = append(shared, item)
		}
	}
	return shared
}
