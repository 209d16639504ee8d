package launch

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/process"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/guard"
	"belay/engine/internal/run/loopback"
	"belay/engine/internal/run/proxy"
	"belay/engine/internal/run/sandbox"
)

// Every profile closes these ports but its own, so that no command can use a proxy that is opened after it started.
const (
	firstProxyPort = 28700
	proxyPorts     = maxTrees
)

const listLimit = 5 * time.Second

// viewSystem is empty: the masks go into the profile of each command.
type viewSystem struct{}

func (*view) open(*Spec) error              { return nil }
func (*view) release()                      {}
func (*view) flush()                        {}
func (*view) flushAndCheck() bool           { return true }
func (*view) applyMasks(*guard.Masks) error { return nil }
func (*view) restoreMasks() error           { return nil }

func (*view) beginSweep() (swept func()) { return func() {} }

// afterCommand looks for new repositories. The profile refuses all else that would run by itself.
func (v *view) afterCommand(p *Process) {
	if !p.request.ReadOnly {
		v.guard.NoteNewRepositories(p.command)
	}
}

func (v *view) start(p *Process, spec *Spec) (err error) {
	env := v.baseEnvironment(spec)
	var ports sandbox.Loopback
	if !p.request.ReadOnly && v.description.Network != policy.NetworkOpen {
		ports.Closed, err = v.shared.launcher.closedPorts(spec.Scope)
	}
	if err == nil && p.link != nil {
		ports.Proxy, err = serveProxy(p)
		env = proxy.Environment(env, ports.Proxy)
	}
	if err != nil {
		return cannotStart(spec, err.Error())
	}
	profile, err := v.description.Seatbelt(v.currentMasks(), ports)
	if err != nil {
		return err
	}
	// The keeper stays outside, where it can see and signal every process.
	const wrapper = "/usr/bin/sandbox-exec"
	argv := slices.Concat([]string{wrapper, "-p", profile, "--", spec.Program}, spec.Argv[1:])
	return startUnderKeeper(p, spec, wrapper, argv, spec.environment(env))
}

// ListenForProxy opens a port on loopback that every profile closes, unless it is given as that command's proxy.
func ListenForProxy() (listener net.Listener, err error) {
	for port := firstProxyPort; port < firstProxyPort+proxyPorts; port++ {
		listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err == nil {
			break
		}
	}
	return listener, err
}

// serveProxy opens a port for a command's link, until its tree has ended.
func serveProxy(p *Process) (port int, err error) {
	listener, err := ListenForProxy()
	if err != nil {
		return 0, err
	}
	p.atEnd(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.link.Serve(conn)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// closedPorts returns the ports that a command may not connect to. A profile cannot ask, so these are the ones on
// which something listens now, unless that is one of the workspace's sandboxes or the owner has allowed it.
func (l *Launcher) closedPorts(scope *Scope) (closed []int, err error) {
	listed, err := list("/usr/sbin/netstat", "-an", "-p", "tcp")
	if err != nil {
		return nil, fmt.Errorf("listing the ports in use: %w", err)
	}
	own := l.ownPorts(func(other *Scope) bool { return other.Workspace == scope.Workspace })
	for _, port := range loopback.ParseNetstat(listed) {
		local := policy.Destination{Name: policy.Localhost, Port: port}
		if !own[port] && policy.DecideDestination(scope.Rules, scope.Subject, local).Verdict != policy.Run {
			closed = append(closed, port)
		}
	}
	for port := range proxyPorts {
		closed = append(closed, firstProxyPort+port)
	}
	slices.Sort(closed)
	return slices.Compact(closed), nil
}

// ownPorts returns the ports on which only the sandboxed programs of some scopes listen.
func (l *Launcher) ownPorts(chosen func(*Scope) bool) map[int]bool {
	var keepers []int
	l.mu.Lock()
	for p := range l.live {
		p.mu.Lock()
		if k, started := p.tree.(*keeperTree); started && p.Isolated && chosen(p.scope) {
			keepers = append(keepers, k.keeper.Process.Pid, k.program)
		}
		p.mu.Unlock()
	}
	l.mu.Unlock()
	if len(keepers) == 0 {
		return nil
	}
	listed, _ := list("/usr/sbin/lsof", "-nP", "-iTCP", "-sTCP:LISTEN", "-Fpgn") // with none it fails
	own := map[int]bool{}
	for _, listener := range loopback.ParseLsof(listed) {
		isOurs := slices.Contains(keepers, listener.Group) ||
			slices.ContainsFunc(process.Chain(listener.PID), func(above hostproto.Process) bool {
				return slices.Contains(keepers, above.PID)
			})
		if oursSoFar, seen := own[listener.Port]; !seen || oursSoFar {
			own[listener.Port] = isOurs
		}
	}
	return own
}

func list(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), listLimit)
	defer cancel()
	out, err := exec.CommandContext(ctx, program, args...).Output()
	return string(out), err
}
