package launch

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"belay/engine/internal/run/keeper"
	"belay/engine/internal/run/proxy"
	"belay/engine/internal/run/sandbox"
)

// Exit is how a program ended.
type Exit struct {
	Code   int    // 128 plus the number, for a signal
	Signal string // as in "SIGSEGV"; "" if it exited by itself
	Left   bool   // with Linger: processes that it started are still running
	// Revoked says that Belay ended it because the owner tightened the rules of its sandbox.
	Revoked bool
}

// tree is a running program and all that it started, under a keeper or in a shared sandbox.
type tree interface {
	pid() int
	signal(syscall.Signal)
	end()
	// awaitExit waits for the program, and awaitEnd then for the rest.
	awaitExit() keeper.Ended
	awaitEnd()
}

// Process is a started program and its tree.
type Process struct {
	// Isolated says that it runs in the sandbox.
	Isolated bool

	scope   *Scope
	request *sandbox.Request // nil for a program that was meant to run outside
	// These are set for a program in a sandbox.
	view    *view
	command int // its number in the view
	link    *proxy.Link

	cleanups []func()
	revoked  atomic.Bool
	exit     Exit
	exited   chan struct{}
	done     chan struct{}

	mu     sync.Mutex
	tree   tree // nil until it has started
	ending bool
	events sandboxEvents
}

func newProcess() *Process { return &Process{exited: make(chan struct{}), done: make(chan struct{})} }

// PID returns the program's process id as the engine sees it, which is also its group's and its
// session's. It reads the process table, so keep the answer. It may be 0 once the program has ended.
func (p *Process) PID() int { return p.tree.pid() }

// Signal sends a signal to the program's process group, if that is still there.
func (p *Process) Signal(signal syscall.Signal) { p.tree.signal(signal) }

// End ends the whole tree, with SIGTERM (and SIGHUP on a terminal) and a second later SIGKILL. It does not wait.
func (p *Process) End() {
	p.mu.Lock()
	started, already := p.tree, p.ending
	p.ending = true
	p.mu.Unlock()
	if started != nil && !already {
		started.end()
	}
}

// Wait waits for the program. Unless Exit.Left, the tree has ended and all output has been written.
func (p *Process) Wait() Exit {
	<-p.exited
	return p.exit
}

// Exited is closed when Wait would return.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Done is closed when nothing of the tree is left.
func (p *Process) Done() <-chan struct{} { return p.done }

func (p *Process) started(t tree) {
	p.mu.Lock()
	p.tree = t
	ending := p.ending
	p.mu.Unlock()
	if ending {
		t.end()
	}
}

// atEnd adds work for when the tree has ended, or could not start. The last added is done first.
func (p *Process) atEnd(cleanup func()) { p.cleanups = append(p.cleanups, cleanup) }

func (p *Process) endWith(ctx context.Context) {
	stop := context.AfterFunc(ctx, p.End)
	p.atEnd(func() { stop() })
}

func (p *Process) finish() {
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
	close(p.done)
}

// follow owns the process from its start to the end of its tree.
func (p *Process) follow() {
	ended := p.tree.awaitExit()
	p.exit = Exit{Code: ended.Status.ExitStatus(), Left: ended.Left, Revoked: p.revoked.Load()}
	if ended.Status.Signaled() {
		p.exit.Code = 128 + int(ended.Status.Signal())
		p.exit.Signal = unix.SignalName(ended.Status.Signal())
	}
	if p.view != nil {
		p.view.afterCommand(p)
	}
	if ended.Left {
		p.commandEnded()
		close(p.exited)
	} else {
		defer close(p.exited)
	}
	p.tree.awaitEnd()
	p.commandEnded()
	p.finish()
}
