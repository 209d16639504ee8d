package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/process"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/control/registration"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/workspace"
)

// MaxSessions is how many sessions, paired or waiting, an engine serves at once.
const MaxSessions = 256

// ErrStopped is how the operations of a session that the owner stopped end.
var ErrStopped = fault.ControlRevoked.Errorf("the owner ended this session; your next call asks for a new pairing")

// Options is what a Registry is handed.
type Options struct {
	Layout        *workspace.Layout
	Approver      *approval.Approver
	Registrations *registration.List
	Rules         func() *policy.CompiledRules
	ChangeRules   func(context.Context, rules.Change) error
	Containable   func(folder string) bool    // whether contained work can be granted there
	Commands      func(policy.Level) []string // a level's command list
	LoginShell    string                      // a path
	Changed       func()
	// OnPaired, which may be nil, is told of each session that has just been paired.
	OnPaired func(*Session)
}

// Registry is the live sessions.
type Registry struct {
	Options
	mu         sync.Mutex
	sessions   []*Session
	opened     map[string]int // how many sessions each label has had
	paused     bool
	automation map[string]hostproto.Grant // by registration
}

// NewRegistry returns a registry that is paused.
func NewRegistry(options Options) *Registry {
	return &Registry{
		Options: options, paused: true, automation: map[string]hostproto.Grant{}, opened: map[string]int{},
	}
}

func (r *Registry) newSession(ctx context.Context, reg hostproto.Registration, pid int) *Session {
	s := &Session{ID: store.NewID("se"), Registration: reg, PID: pid, Chain: process.Chain(pid), registry: r}
	s.Life, s.end = context.WithCancelCause(ctx)
	s.Operations = operation.NewTable(s.Life)
	return s
}

// Open starts an unpaired session, which ends with ctx at the latest.
func (r *Registry) Open(ctx context.Context, reg hostproto.Registration, pid int) (*Session, error) {
	s := r.newSession(ctx, reg, pid)
	if err := r.add(s); err != nil {
		s.End()
		return nil, err
	}
	return s, nil
}

func (r *Registry) add(s *Session) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.paused {
		return fault.AppUnavailable.Errorf("the owner has turned Belay's server off; ask them to start it")
	}
	if len(r.sessions) >= MaxSessions {
		return fault.LimitExceeded.Errorf("%d sessions are open; ask the owner to stop some", MaxSessions)
	}
	r.opened[s.Registration.Label]++
	s.Number = r.opened[s.Registration.Label]
	r.sessions = append(r.sessions, s)
	context.AfterFunc(s.Life, func() {
		r.mu.Lock()
		r.sessions = slices.DeleteFunc(r.sessions, func(other *Session) bool { return other == s })
		r.mu.Unlock()
		r.Layout.ReleaseAll(s.ID)
		r.Changed()
	})
	return nil
}

// NewTrialSession returns a session that holds all that a level can, for trying calls. Nobody is connected to it.
func (r *Registry) NewTrialSession(ctx context.Context, level policy.Level) *Session {
	s := r.newSession(ctx, hostproto.Registration{Label: "An agent", Level: string(level), Profile: "all"}, 0)
	s.since, s.yolo, s.grant = time.Now(), true, r.fullGrant(level)
	return s
}

func (r *Registry) all() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.sessions), func(s *Session) bool { return s.Life.Err() != nil })
}

// Live returns a session that has not ended, whether or not it is paired.
func (r *Registry) Live(id string) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.sessions, func(s *Session) bool { return s.ID == id && s.Life.Err() == nil })
	if at < 0 {
		return nil, fault.TargetNotFound.Errorf("there is no session %q; it may have ended", id)
	}
	return r.sessions[at], nil
}

// Get returns a paired session.
func (r *Registry) Get(id string) (*Session, error) {
	s, err := r.Live(id)
	if err == nil && !s.Paired() {
		return nil, fault.TargetNotFound.Errorf("the session %q is not paired yet", id)
	}
	return s, err
}

// EditGrant changes a live session's grant, as when it creates something that it is to hold.
func (r *Registry) EditGrant(id string, edit func(*hostproto.Grant)) {
	if s, err := r.Get(id); err == nil {
		s.editGrant(edit)
	}
}

// Paired lists the paired sessions, oldest first.
func (r *Registry) Paired() []hostproto.Session {
	listed := []hostproto.Session{}
	for _, s := range r.all() {
		if s.Paired() {
			listed = append(listed, hostproto.Session{
				ID: s.ID, Label: s.Registration.Label, Level: s.Registration.Level, Commands: r.Commands(s.Level()),
				Number: s.Number, RegistrationID: s.Registration.ID, Chain: s.Chain, Since: s.since, Grant: s.Grant(),
			})
		}
	}
	return listed
}

// Stop ends a session, or all of them if id is empty, and returns how many were paired.
func (r *Registry) Stop(id string) (int, error) {
	if id == "" {
		r.mu.Lock()
		clear(r.automation)
		r.mu.Unlock()
	} else if _, err := r.Live(id); err != nil {
		return 0, err
	}
	return r.stop(func(s *Session) bool { return id == "" || s.ID == id }), nil
}

// StopRegistration ends the sessions of a registration, which stays valid.
func (r *Registry) StopRegistration(id string) {
	r.mu.Lock()
	delete(r.automation, id)
	r.mu.Unlock()
	r.stop(func(s *Session) bool { return s.Registration.ID == id })
}

// Revoke revokes a registration and ends its sessions.
func (r *Registry) Revoke(registrationID string) error {
	if err := r.Registrations.Revoke(registrationID); err != nil {
		return err
	}
	r.StopRegistration(registrationID)
	r.Changed()
	return r.forgetRemembered(registrationID)
}

func (r *Registry) stop(which func(*Session) bool) (paired int) {
	for _, s := range r.all() {
		if !which(s) {
			continue
		}
		if s.Paired() {
			paired++
		}
		r.mu.Lock()
		delete(r.automation, s.Registration.ID)
		r.mu.Unlock()
		s.End()
	}
	return paired
}

// Serving reports whether agents are served.
func (r *Registry) Serving() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.paused
}

// Serve starts or stops serving agents. Stopping ends every session.
func (r *Registry) Serve(on bool) {
	r.mu.Lock()
	r.paused = !on
	r.mu.Unlock()
	if !on {
		_, _ = r.Stop("") // stopping all cannot fail
	}
	r.Changed()
}

func (r *Registry) workspaceIDs() []string {
	ids := []string{}
	for _, space := range r.Layout.Workspaces() {
		ids = append(ids, space.ID)
	}
	return ids
}
