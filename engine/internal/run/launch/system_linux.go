package launch

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/run/inside"
	"belay/engine/internal/run/keeper"
	"belay/engine/internal/run/loopback"
)

// system is what Linux needs between sandboxes.
type system struct {
	bwrap []string // the program and the options that made it work here; set by selfTest
	ports loopback.Ports
}

func serveSandbox(network string) error { return inside.Serve(inside.Network(network)) }

func viewsAreIsolated() bool { return inside.ViewsAreIsolated() }

// Listens reports whether a session's own sandbox, and nothing else, listens on a loopback port.
func (l *Launcher) Listens(session string, port int) bool {
	return l.system.ports.Listens(session, port)
}

func capabilities(names ...string) (options []string) {
	for _, name := range names {
		options = append(options, "--cap-add", "CAP_"+name)
	}
	return options
}

// selfTest looks for a way to make sandboxes here, and returns the notice if there is none.
func (l *Launcher) selfTest() string {
	const none = "There is no sandbox, so commands ask before they run: "
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return none + "bubblewrap is not installed. Install the package bubblewrap (on Debian and Ubuntu: " +
			"sudo apt install bubblewrap) and restart Belay."
	}
	// These are for the first process inside, which passes none of them on.
	base := slices.Concat([]string{program, "--cap-drop", "ALL"},
		capabilities("SYS_ADMIN", "SYS_CHROOT", "SYS_PTRACE", "SETPCAP", "NET_BIND_SERVICE"))
	ways := [][]string{slices.Concat(base, []string{"--unshare-user"})}
	if os.Getuid() == 0 {
		ways = slices.Insert(ways, 0, slices.Concat(base, capabilities("DAC_OVERRIDE", "FOWNER", "CHOWN")))
	}
	for _, l.system.bwrap = range ways {
		if err = l.runSelfTest(); err == nil {
			return ""
		}
	}
	return none + "bubblewrap does not work here (" + err.Error() + "). It needs Linux 5.12 or later, and user " +
		"namespaces: on Ubuntu 24.04 and later add the AppArmor profile from docs/sandbox.md, and in a container " +
		"permit them; then restart Belay."
}

// runSelfTest runs a command that must write to one place, and must neither read nor write in Belay's home. Finding
// bubblewrap proves nothing.
func (l *Launcher) runSelfTest() error {
	canary, remove, err := l.makeCanary()
	if err != nil {
		return err
	}
	defer remove()
	s := &shared{launcher: l, users: 1, commands: map[int]*Process{}}
	s.server, err = startServer(s, inside.Off)
	if err != nil {
		return err
	}
	defer s.server.close()
	hidden := inside.Mount{Path: filepath.Dir(canary), Access: inside.Hidden}
	if _, err := s.server.ask(inside.OpenView{Mounts: []inside.Mount{hidden}}); err != nil {
		return err
	}
	var said strings.Builder
	p := newProcess()
	spec := &Spec{Program: "/bin/sh", Argv: []string{"sh", "-c", canaryScript, canary}, Dir: "/"}
	spec.Stdout, spec.Stderr = &said, &said
	if err := s.server.start(p, spec, 0, nil); err != nil {
		p.finish()
		return err
	}
	p.follow()
	if p.exit.Code != 0 || said.String() != "held\n" {
		return errors.New("the self-test failed: " + clip.Line(said.String(), 300))
	}
	return nil
}

// OwnProcesses returns the ids that a scope's running processes have in its sandbox. Each is filed under that id, and
// under the one that ps shows for the whole machine.
func (l *Launcher) OwnProcesses(scope *Scope) map[int]int {
	own := map[int]int{}
	for outer, inner := range keeper.InnerIDs(l.bubblewrapOf(scope)) {
		if inner > 1 {
			own[inner] = inner
			own[outer] = cmp.Or(own[outer], inner)
		}
	}
	return own
}

// bubblewrapOf returns the process that holds a scope's sandbox, or 0.
func (l *Launcher) bubblewrapOf(scope *Scope) int {
	key := sharedKey{session: scope.Session, workspace: scope.Workspace, network: scope.Rules.Network(scope.Workspace)}
	l.mu.Lock()
	s := l.shared[key]
	l.mu.Unlock()
	if s == nil {
		return 0
	}
	s.building.Lock()
	defer s.building.Unlock()
	if s.server == nil {
		return 0
	}
	return s.server.bwrap.Process.Pid
}
