package tool

import (
	"context"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/memory"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

// Call is the context of one call, as it was when it was planned.
type Call struct {
	Tool      string
	Session   Session
	Workspace Workspace      // zero unless the tool has NeedsWorkspace
	Folder    paths.FolderID // the folder that is at the workspace's path now; zero if it is gone
	Memory    *memory.Call   // to count a large plan or result
	Rules     *policy.CompiledRules
	Subject   *policy.Subject
	Wait      time.Duration // the waitMs argument, or its default
	// WatchAccess is for what a call leaves running. It calls revoke once the owner takes away a permission,
	// shell or switch that the call was let through with.
	WatchAccess func(revoke func(why error)) (stop func())
}

// Session is the caller.
type Session struct {
	ID    string
	Label string
	Level policy.Level
	PID   int             // the relay's process, or 0 for the built-in chat
	Roots []string        // the registration's
	Grant hostproto.Grant // what the owner gave it
	// Delegate says that it works on behalf of another session, in a chat turn that an agent started.
	Delegate bool
	// Life ends with the session; whatever a tool keeps for the session ends with it.
	Life context.Context
	// Current returns Grant as it is now, since the owner can add to a live session.
	Current func() hostproto.Grant
	// Emit adds an event for events_read.
	Emit func(kind string, fields Fields)
}

// Workspace is where a call works.
type Workspace struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"` // canonical
}

// Resolve resolves a path argument. A path outside the granted folders is no error here: the gate denies
// the plan that names it.
func (c *Call) Resolve(written string) (paths.Path, error) {
	return paths.Resolve(c.Workspace.Path, written, true, c.Subject.Roots)
}

// ResolveLink is Resolve for a call that acts on a link itself.
func (c *Call) ResolveLink(written string) (paths.Path, error) {
	return paths.Resolve(c.Workspace.Path, written, false, c.Subject.Roots)
}

// Name returns an absolute path as results and cards show it: relative, if it is in the workspace.
func (c *Call) Name(path string) string {
	rel, ok := paths.Below(c.Workspace.Path, path)
	switch {
	case !ok || c.Workspace.Path == "":
		return path
	case rel == "":
		return "."
	}
	return rel
}

// Hides reports whether a listing, search or diff must leave out an absolute path, and count it.
func (c *Call) Hides(path string) bool { return c.Rules.Hides(c.Subject, c.Tool, path) }

// Access names a use of p for a plan.
func Access(class policy.Class, p paths.Path) policy.Access {
	return policy.Access{Class: class, Written: p.Written, Real: p.Real, MayBeOutside: p.Beyond && class == policy.Read}
}

// LacksOrigin is the refusal of a plan that lacks an origin that the owner could grant. The gate asks them.
type LacksOrigin struct {
	Refusal error
	Origin  string
	Grants  []policy.SessionGrant // given with the origin
	// IsOwn reports whether a server of the session's own has meanwhile started there.
	IsOwn func() bool
}

func (l *LacksOrigin) Error() string { return l.Refusal.Error() }

func (l *LacksOrigin) Unwrap() error { return l.Refusal }
