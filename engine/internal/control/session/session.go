// Package session holds each connection's pairing, and what the owner has granted it.
package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/control/request"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// Session is one connection from its first call until it ends or is stopped.
type Session struct {
	ID           string
	Registration hostproto.Registration
	Number       int // counts the sessions with this label since the engine started
	PID          int
	Chain        []hostproto.Process
	Life         context.Context
	Operations   *operation.Table
	Events       Events
	OnBehalfOf   *Session // on whose behalf a delegate works
	// LastAnswer, if set before Pair, fills in the pairing form of a session whose registration is not kept.
	LastAnswer *hostproto.Grant
	// AfterStop, if set before Pair, says that the owner ended this connection's last session. It then has to
	// ask, even if its pairing is remembered.
	AfterStop bool

	delegateOf *Session // whose delegate it is
	registry   *Registry
	end        context.CancelCauseFunc
	access     accessRequests
	pairing    sync.Mutex // held while a pairing request is raised

	mu             sync.Mutex
	since          time.Time // zero until paired
	grant          hostproto.Grant
	yolo           bool // holds every workspace, also those opened later
	connected      string
	grants         []policy.SessionGrant // replaced, never changed in place
	pairedBy       string                // the id of the remembered pairing by which it paired itself
	checks         map[*func()]bool      // see Watch
	pairingRequest *request.Pending
	refusals       int
	pausedUntil    time.Time
	changed        chan struct{}
}

// Name is the session's label, with its number if it is not the first.
func (s *Session) Name() string { return hostproto.SessionName(s.Registration.Label, s.Number) }

// Level returns the session's level.
func (s *Session) Level() policy.Level { return policy.Level(s.Registration.Level) }

// Paired reports whether the owner has approved the session, and it has not ended.
func (s *Session) Paired() bool {
	if s.OnBehalfOf != nil && (!s.delegateOf.Paired() || !s.OnBehalfOf.Paired()) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.since.IsZero() && s.Life.Err() == nil
}

// Grant returns what the session holds now.
func (s *Session) Grant() hostproto.Grant {
	s.mu.Lock()
	grant, yolo := s.grant, s.yolo
	grant.Contained = slices.ContainsFunc(s.grants, isContained)
	s.mu.Unlock()
	if s.OnBehalfOf != nil {
		return commonGrant(s.delegateOf.Grant(), s.OnBehalfOf.Grant(), grant)
	}
	if yolo {
		grant.WorkspaceIDs = s.registry.workspaceIDs()
	}
	return grant
}

// Workspaces returns the granted workspaces that are open.
func (s *Session) Workspaces() []tool.Workspace {
	var open []tool.Workspace
	for _, id := range s.Grant().WorkspaceIDs {
		if space, err := s.registry.Layout.Workspace(id); err == nil {
			open = append(open, tool.Workspace{ID: space.ID, Name: space.Name, Path: space.Path})
		}
	}
	return open
}

// PickWorkspace returns the workspace with this id among those granted. Without an id it is the one that the
// session connected to, or its only one.
func (s *Session) PickWorkspace(granted []tool.Workspace, id string) (tool.Workspace, error) {
	s.mu.Lock()
	wanted := s.connected
	s.mu.Unlock()
	if id != "" {
		wanted = id
	}
	at := slices.IndexFunc(granted, func(w tool.Workspace) bool { return w.ID == wanted })
	switch {
	case at >= 0:
		return granted[at], nil
	case wanted != "":
		// Falling back on another workspace would send relative paths to the wrong project.
		return tool.Workspace{}, fault.WorkspaceDenied.Errorf(
			"the workspace %q is closed or not granted to this session; belay_workspace_list shows those that are",
			wanted)
	case len(granted) == 0:
		return tool.Workspace{}, fault.WorkspaceDenied.Errorf(
			"this session holds no open workspace; belay_project_open asks for a folder")
	case len(granted) > 1:
		return tool.Workspace{}, fault.InvalidArgument.Errorf(
			"workspaceId is needed, since this session holds %d workspaces; "+
				"or pick one for all calls with belay_connect", len(granted))
	}
	return granted[0], nil
}

// Connect makes a granted workspace the one that calls use by default.
func (s *Session) Connect(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connected = id
}

// Join adds a workspace to the grant. Calls that name none go on using the one that they used before.
func (s *Session) Join(id string) {
	before := s.Workspaces()
	s.editGrant(func(g *hostproto.Grant) {
		if !slices.Contains(g.WorkspaceIDs, id) {
			g.WorkspaceIDs = append(g.WorkspaceIDs, id)
		}
		before = slices.DeleteFunc(before, func(w tool.Workspace) bool { return w.ID == id })
		if len(before) == 1 && s.connected == "" {
			s.connected = before[0].ID
		}
	})
}

func (s *Session) editGrant(edit func(*hostproto.Grant)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.grant
	for _, list := range []*[]string{
		&g.WorkspaceIDs, &g.Permissions, &g.Origins, &g.Devices, &g.Packages, &g.Conversations,
	} {
		*list = slices.Clone(*list)
	}
	edit(&g)
	s.grant = g
	s.announce()
}

// Changed returns a channel that is closed when anything next changes that could alter a decision.
func (s *Session) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

func (s *Session) announce() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
	s.registry.Changed()
}

// Describe returns the session as tools see it.
func (s *Session) Describe() tool.Session {
	return tool.Session{
		ID: s.ID, Label: s.Registration.Label, Level: s.Level(), PID: s.PID, Roots: s.Registration.Roots,
		Delegate: s.OnBehalfOf != nil,
		Grant:    s.Grant(), Life: s.Life, Current: s.Grant, Emit: s.Events.Add,
	}
}

// End ends the session.
func (s *Session) End() { s.end(ErrStopped) }
