// Package area is what an area of tools is handed, and what it gives back.
package area

import (
	"context"
	"database/sql"

	"belay/engine/hostproto"
	"belay/engine/internal/base/secret"
	"belay/engine/internal/control/activity"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/gate"
	"belay/engine/internal/control/host"
	"belay/engine/internal/control/network"
	"belay/engine/internal/control/registration"
	"belay/engine/internal/control/request"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/project/editor"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

// Parts is what the areas share.
type Parts struct {
	Life     context.Context // ends when the engine closes
	Home     string          // Belay's; an area keeps its files in a folder of its own there
	UserHome string
	AnswerAt string // as in engine.Options
	DB       *sql.DB
	Secrets  *secret.Store

	Host          *host.Link
	Notices       *host.Notices
	Rules         *rules.Store
	Registrations *registration.List
	Sessions      *session.Registry
	Requests      *request.Queue
	Approver      *approval.Approver
	Activity      *activity.Log
	Network       *network.Deciders
	Gate          *gate.Gate

	Layout    *workspace.Layout
	Launcher  *launch.Launcher
	Undo      *checkpoint.Store
	Buffers   *editor.Buffers
	Artifacts *artifact.Store

	// Started is told the program of each command that starts in one of the owner's terminals. The area
	// that wants to know replaces it while it is made.
	Started func(program string)
	// Checks give the lines that areas add to doctor. An area appends its own while it is made.
	Checks []func() []hostproto.Check
}

// Area is a family of tools, with the host methods that go with them.
type Area struct {
	Name    string // its heading in the references
	Tools   []*tool.Tool
	Methods []HostMethod
	// Close, which may be nil, is called after every session has ended.
	Close func()
}

// Containable reports whether contained work can be granted in a folder: it has a sandbox and a checkpoint,
// and is not set to Always ask.
func (p *Parts) Containable(folder string) bool {
	rules := p.Rules.Current()
	return p.Launcher.Isolated() && rules.Sandboxed(folder) && rules.Mode(folder) != policy.AlwaysAsk &&
		p.Undo.Problem(folder) == ""
}
