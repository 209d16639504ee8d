package git

import (
	"database/sql"
	"path/filepath"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

// Opener holds the parts of an engine that a repository needs.
type Opener struct {
	Launcher *launch.Launcher
	DB       *sql.DB
	Home     string // Belay's
}

// Scratch returns the folder for temporary files, which no sandbox can see.
func (o Opener) Scratch() string { return filepath.Join(o.Home, "git") }

// Options returns the options for a call that works in a granted folder.
func (o Opener) Options(call *tool.Call, folder string) (Options, error) {
	program, err := o.Launcher.LookPath("git")
	if err != nil {
		return Options{}, fault.Unsupported.Errorf("git is not on the owner's PATH; install it")
	}
	scope := launch.ScopeOf(call)
	scope.Workspace = folder
	return Options{
		Program: program, Env: o.Launcher.Environ(), Workspace: folder, Hides: call.Hides,
		Launcher: o.Launcher, Scope: scope, Scratch: o.Scratch(), Addresses: AgentAddresses{o.DB},
		Blocked: func(path string) bool {
			return call.Rules.Block(call.Subject, call.Tool, policy.Change, path) != nil
		},
	}, nil
}
