package launch

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/run/inside"
	"belay/engine/internal/run/keeper"
	"belay/engine/internal/run/loopback"
)

// server is the engine's side of the process inside a sandbox.
type server struct {
	shared *shared
	bwrap  *exec.Cmd
	conn   *net.UnixConn
	line   *inside.Line
	ports  *loopback.Sandbox
	stderr strings.Builder // to be read once gone is closed
	gone   chan struct{}

	mu       sync.Mutex
	trees    map[int]*sharedTree
	lastView int
}

func startServer(s *shared, network inside.Network) (*server, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close() //nolint:errcheck // only passed on
	conn, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer far.Close() //nolint:errcheck // only passed on

	// The first process sees the whole machine. It closes it in each view that it builds.
	argv := slices.Concat(s.launcher.system.bwrap, []string{"--unshare-ipc", "--dev-bind", "/", "/"})
	if !s.key.seeProcesses {
		// As the namespace's first process, it takes all the others with it when it ends.
		argv = append(argv, "--unshare-pid", "--as-pid-1", "--proc", "/proc")
	}
	if network != inside.Open {
		argv = append(argv, "--unshare-net")
	}
	argv = append(argv, "--", fmt.Sprintf("/proc/self/fd/%d", inside.SelfFD), sandboxArgument, string(network))
	sv := &server{
		shared: s, conn: conn, line: inside.NewLine(conn), gone: make(chan struct{}), trees: map[int]*sharedTree{},
		ports: &loopback.Sandbox{Session: s.key.session, Workspace: s.key.workspace},
	}
	if network != inside.Open {
		sv.ports.Dial = sv.dial
	}
	sv.bwrap = &exec.Cmd{
		Path: argv[0], Args: argv, Dir: "/", Env: []string{"GOMAXPROCS=2"}, Stderr: &sv.stderr,
		ExtraFiles: []*os.File{far, self}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}, WaitDelay: drainLimit,
	}
	if err := sv.bwrap.Start(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	go sv.serve()
	return sv, nil
}

// serve ends when the sandbox does.
func (sv *server) serve() {
	l := sv.shared.launcher
	sv.line.Serve(sv.handle)
	_ = sv.conn.Close() // which ends the sandbox, if it still runs
	l.system.ports.CloseAll(sv.ports)
	_ = sv.bwrap.Wait() // what it has to say is in the complaint
	close(sv.gone)
	l.discardSandbox(sv.shared)
}

func (sv *server) close() {
	_ = sv.conn.Close() // it may be closed already
	<-sv.gone
}

// ask sends a request. If the sandbox has ended, the error says why.
func (sv *server) ask(request any, files ...int) (*inside.Message, error) {
	reply, err := sv.line.Ask(request, files...)
	if errors.Is(err, inside.ErrClosed) {
		sv.close()
		if complaint := strings.TrimSpace(sv.stderr.String()); complaint != "" {
			return nil, errors.New(clip.Line(complaint, 500))
		}
	}
	return reply, err
}

func (sv *server) handle(m *inside.Message) {
	ports := &sv.shared.launcher.system.ports
	switch body := m.Body.(type) {
	case inside.Exited:
		if t := sv.tree(body.Command); t != nil {
			t.exited <- keeper.Ended{Status: body.Status, Left: body.Left}
		}
	case inside.Done:
		if t := sv.tree(body.Command); t != nil {
			close(t.done)
		}
	case inside.Wrote:
		if p := sv.shared.process(body.Command); p != nil && p.view != nil {
			p.view.note(&body)
			p.recordStopped(body.Stopped)
		}
	case inside.Unproxied:
		if p := sv.shared.process(body.Command); p != nil {
			p.record(func(h *sandboxEvents) { h.unproxied = addNamed(h.unproxied, body.Address.String()) })
		}
	case inside.Connection:
		if len(m.Files()) == 1 {
			go sv.serveConnection(sv.shared.process(body.Command), body.Port, m.Files()[0])
		}
	case inside.Reachable:
		go func() { sv.line.Reply(m, loopback.InUse(body.Port), nil) }()
	case inside.Taken:
		sv.line.Reply(m, ports.UsedOutside(sv.ports, body.Addresses), nil)
	case inside.Listen:
		ports.Open(sv.ports, body.Listener, body.Addresses)
		sv.line.Reply(m, nil, nil)
	case inside.Unlisten:
		ports.Close(sv.ports, body.Listener)
	}
}

// serveConnection ends when the connection does.
func (sv *server) serveConnection(p *Process, port, fd int) {
	conn, err := connOf(fd)
	if err != nil {
		return
	}
	defer conn.Close() //nolint:errcheck // it may be closed already
	switch {
	case p == nil:
	case port != inside.ProxyPort && sv.shared.launcher.system.ports.Join(conn, sv.shared.key.workspace, port):
	case p.link == nil:
	case port == inside.ProxyPort:
		p.link.Serve(conn)
	default:
		p.link.ServeLocal(conn, port)
	}
}

func (sv *server) dial(address netip.AddrPort) (net.Conn, error) {
	reply, err := sv.line.Ask(inside.Dial{Address: address})
	if err != nil {
		return nil, err
	}
	return connOf(reply.Files()[0])
}

func (sv *server) tree(command int) *sharedTree {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	return sv.trees[command]
}

// start starts a program in a view.
func (sv *server) start(p *Process, spec *Spec, view int, env []string) error {
	var s streams
	p.atEnd(s.close)
	defer s.closeChildEnds()
	if err := s.open(spec); err != nil {
		return cannotStart(spec, err.Error())
	}
	var descriptors []int
	for _, file := range append([]*os.File{s.stdin, s.stdout, s.stderr}, spec.Files...) {
		descriptors = append(descriptors, int(file.Fd()))
	}
	t := &sharedTree{server: sv, command: p.command, exited: make(chan keeper.Ended, 1), done: make(chan struct{})}
	sv.mu.Lock()
	sv.trees[t.command] = t
	sv.mu.Unlock()
	p.atEnd(func() {
		sv.mu.Lock()
		defer sv.mu.Unlock()
		delete(sv.trees, t.command)
	})
	reply, err := sv.ask(inside.Start{
		View: view, Command: t.command, Path: spec.Program, Dir: spec.Dir, Argv: spec.Argv, Env: env,
		Terminal: spec.Terminal != nil, Linger: spec.Linger,
	}, descriptors...)
	if err != nil {
		return cannotStart(spec, err.Error()+whyNotFound(spec, err))
	}
	t.inner, _ = reply.Body.(int)
	p.started(t)
	return nil
}

func whyNotFound(spec *Spec, err error) string {
	if _, missing := os.Stat(spec.Program); missing != nil || err.Error() != syscall.ENOENT.Error() {
		return ""
	}
	return ". Its interpreter is missing, or the sandbox does not show that, the program or its working folder; " +
		`read: ["FOLDER"] asks the owner for a folder`
}

// sharedTree is a tree in a shared sandbox.
type sharedTree struct {
	server         *server
	command, inner int
	exited         chan keeper.Ended
	left           bool
	done           chan struct{}
}

func (t *sharedTree) pid() int { return keeper.Locate(t.server.bwrap.Process.Pid, t.inner) }

func (t *sharedTree) signal(signal syscall.Signal) {
	t.server.line.Notify(inside.Signal{Command: t.command, Signal: signal})
}

func (t *sharedTree) end() { t.server.line.Notify(inside.End{Command: t.command}) }

func (t *sharedTree) awaitExit() keeper.Ended {
	select {
	case ended := <-t.exited:
		t.left = ended.Left
		return ended
	case <-t.server.gone:
		return keeper.Ended{Status: syscall.WaitStatus(syscall.SIGKILL)}
	}
}

func (t *sharedTree) awaitEnd() {
	if t.left {
		select {
		case <-t.done:
		case <-t.server.gone:
		}
	}
}
