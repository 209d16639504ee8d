package launch

import (
	"errors"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/policy"
)

// system is empty: Seatbelt needs nothing between sandboxes.
type system struct{}

// server is never started on a Mac. Each command has a keeper and a profile of its own.
type server struct{}

func (*server) close() {}

func serveSandbox(string) error { return errors.ErrUnsupported }

func viewsAreIsolated() bool { return true }

// Listens reports whether a session's own sandbox, and nothing else, listens on a loopback port.
func (l *Launcher) Listens(session string, port int) bool {
	return l.ownPorts(func(scope *Scope) bool { return scope.Session == session })[port]
}

// selfTest returns the notice if there is no sandbox.
func (l *Launcher) selfTest() string {
	if err := l.runSelfTest(); err != nil {
		return "There is no sandbox, so commands ask before they run: Seatbelt does not work here (" + err.Error() +
			"). Sandboxes do not nest, so start Belay from the Finder or a plain terminal."
	}
	return ""
}

// runSelfTest runs a command under a real profile. It must neither read nor write in Belay's home.
func (l *Launcher) runSelfTest() error {
	canary, remove, err := l.makeCanary()
	if err != nil {
		return err
	}
	defer remove()
	workspace := "/private/var/empty"
	var said strings.Builder
	spec := &Spec{
		Scope:   &Scope{Workspace: workspace, Rules: policy.Compile(policy.Rules{}), Subject: &policy.Subject{}},
		Program: "/bin/sh", Argv: []string{"sh", "-c", canaryScript, canary}, Dir: workspace, OnlyEnv: true,
		Stdout: &said, Stderr: &said,
	}
	p := newProcess()
	p.scope, p.request = spec.Scope, requestFor(spec)
	if err := l.startSandboxed(p, spec); err != nil {
		p.finish()
		return err
	}
	p.follow()
	if p.exit.Code != 0 || said.String() != "held\n" {
		return errors.New("the self-test failed: " + clip.Line(said.String(), 300))
	}
	return nil
}

// OwnProcesses returns none: on a Mac, a command can signal only what it has started itself.
func (l *Launcher) OwnProcesses(*Scope) map[int]int { return nil }
