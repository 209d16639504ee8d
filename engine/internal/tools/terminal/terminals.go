// Package terminal declares the terminal tools, and the host methods with which the owner uses terminals.
package terminal

import (
	"context"
	"errors"
	"slices"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/process"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/area"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

const (
	maxOwn    = 64  // live terminals of one session, or of the owner
	maxAll    = 256 // live terminals in all
	maxExited = 8   // of one session, kept for their output
)

// terminals is every open terminal.
type terminals struct {
	*area.Parts
	life context.Context // ends with the area
	work sync.WaitGroup

	mu      sync.Mutex
	list    []*panel         // the most recently used first
	opening map[string]place // by id
}

// place is held for a terminal whose shell is being started.
type place struct {
	session string
	ready   chan struct{}
}

// panel is a terminal as the layout shows it.
type panel struct {
	*terminal.Terminal
	id            string
	shell         string
	session       string // "" for the owner's
	unisolated    bool
	folder        startFolder
	end           context.CancelFunc
	process       *launch.Process // the shell
	startMu       sync.Mutex      // held while a command is given to it
	used          bool            // under beginning
	forOneCommand bool            // its sandbox has paths that were given to one command
}

// New returns the terminal area.
func New(p *area.Parts) (area.Area, error) {
	life, end := context.WithCancel(p.Life)
	ts := &terminals{Parts: p, life: life, opening: map[string]place{}}
	p.Layout.Handle(hostproto.PanelTerminal, workspace.Kind{Busy: ts.busy, RunsProcess: ts.hosts, Closed: ts.closed})
	return area.Area{
		Name:    "Terminal",
		Tools:   []*tool.Tool{ts.create(), ts.run(), ts.input(), ts.read(), ts.interrupt()},
		Methods: ts.methods(),
		Close:   func() { end(); ts.work.Wait() },
	}, nil
}

// opening is what a new terminal is to be.
type opening struct {
	call        *tool.Call // nil for the owner
	workspaceID string
	shell, dir  string
	given       launch.Paths
	named       func(id string)    // if set, it learns the id before the shell starts
	first       func(*panel) error // if set, it gets the terminal before any other call can
}

func (ts *terminals) open(o opening) (*panel, error) {
	call := o.call
	shell := o.shell
	dir := o.dir
	p := &panel{id: store.NewID("tm"), shell: shell, forOneCommand: o.given.Any()}
	shown := hostproto.Panel{
		ID: p.id, Ref: p.id, Kind: hostproto.PanelTerminal, Title: shell, Holder: hostproto.OwnerHolds,
	}
	spec := launch.Spec{Scope: launch.ScopeOf(call), Place: launch.Outside, Dir: dir}
	spec.Read, spec.Write = o.given.Read, o.given.Write
	if call != nil {
		p.folder = startFolder{call.Workspace.Path, call.Folder}
		if err := p.folder.check(); err != nil {
			return nil, err
		}
		p.session, spec.Place = call.Session.ID, launch.Sandbox
		shown.SessionID = p.session
		shown.Holder = p.session
		shown.Title = shell + " · " + call.Session.Label
	}
	release, err := ts.reserve(p.id, p.session)
	if err != nil {
		return nil, err
	}
	defer release()
	if o.named != nil {
		o.named(p.id)
	}
	life, end := context.WithCancel(ts.life)
	p.end = end
	if call != nil {
		// The shell ends with the terminal and not with the session, since the owner may have taken it over by then.
		spec.Scope.Life = life
	}
	p.Terminal, err = terminal.Open(terminal.Options{
		Shell: shell, Dir: dir, Owners: call == nil, Start: ts.starter(life, spec, p),
	})
	if err != nil {
		end()
		return nil, err
	}
	if _, err = ts.Layout.AddPanel(o.workspaceID, shown, call == nil); err == nil && o.first != nil {
		err = o.first(p)
	}
	ts.mu.Lock()
	ts.list = slices.Insert(ts.list, 0, p)
	ts.mu.Unlock()
	ts.work.Go(func() {
		if call != nil {
			allowed, revoke := context.WithCancelCause(call.Session.Life)
			stopWatching := call.WatchAccess(revoke)
			ts.followSession(life, allowed, p)
			stopWatching()
			revoke(nil)
		}
		<-life.Done()
		ts.forget(p)
		p.Close()
	})
	if err != nil {
		end()
		return nil, err
	}
	return p, nil
}

// followSession waits for the end of a terminal or of its session, and ends the terminal with the session.
// One that the owner has taken over stays. If the owner stopped the session, only its output does.
func (ts *terminals) followSession(life, session context.Context, p *panel) {
	select {
	case <-life.Done():
		return
	case <-session.Done():
	}
	switch {
	case !ts.ownerHolds(p):
		p.end()
	case !agentLeft(session):
		p.Close()
	}
}

// agentLeft reports whether a session ended because its connection did, and not because the owner ended it.
func agentLeft(session context.Context) bool {
	return errors.Is(context.Cause(session), context.Canceled)
}

func (ts *terminals) ownerHolds(p *panel) bool {
	shown, _, err := ts.Layout.Panel(p.id)
	return err == nil && shown.Holder == hostproto.OwnerHolds
}

func (ts *terminals) starter(
	life context.Context, spec launch.Spec, p *panel,
) func(terminal.Shell) (terminal.Process, error) {
	return func(s terminal.Shell) (terminal.Process, error) {
		spec.Argv = s.Argv
		spec.Terminal = s.TTY
		spec.Files = s.Files
		spec.Env = []string{
			"TERM=xterm-256color", "PWD=" + spec.Dir, "BASH_SILENCE_DEPRECATION_WARNING=1", "COLUMNS", "LINES", "TMUX",
			"STY",
		}
		started, err := ts.Launcher.Start(life, spec)
		if err != nil {
			return terminal.Process{}, err
		}
		p.process = started
		p.unisolated = !started.Isolated
		return terminal.Process{PID: sync.OnceValue(started.PID), End: started.End, Wait: func() (int, error) {
			switch exit := started.Wait(); {
			case exit.Revoked:
				return exit.Code, fault.OutcomeUnknown.Errorf("the owner tightened the rules, " +
					"which ended this terminal; " +
					"leave out terminalId to get a new one")
			case life.Err() != nil:
				return exit.Code, fault.OutcomeUnknown.Errorf("the terminal was closed before the command ended")
			default:
				return exit.Code, nil
			}
		}}, nil
	}
}

// reserve holds a place for a session's new terminal until release, and drops its oldest exited ones.
func (ts *terminals) reserve(id, session string) (release func(), err error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	own := 0
	all := len(ts.opening)
	exited := 0
	for _, held := range ts.opening {
		if held.session == session {
			own++
		}
	}
	for _, p := range ts.list {
		if _, counted := ts.opening[p.id]; counted { // it is listed a moment before its place is released
			continue
		}
		switch live := !p.State().Exited; {
		case live && p.session == session:
			own, all = own+1, all+1
		case live:
			all++
		case p.session == session:
			exited++
			if exited > maxExited {
				p.end()
			}
		}
	}
	if own >= maxOwn || all >= maxAll {
		return nil, fault.LimitExceeded.Errorf("too many terminals are open (%d of yours, %d in all); "+
			"wait for a command, interrupt one, or close a terminal by running exit in it", own, all)
	}
	ts.opening[id] = place{session, make(chan struct{})}
	return func() {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		close(ts.opening[id].ready)
		delete(ts.opening, id)
	}, nil
}

// use puts a terminal first in the list.
func (ts *terminals) use(p *panel) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if at := slices.Index(ts.list, p); at > 0 {
		ts.list = slices.Insert(slices.Delete(ts.list, at, at+1), 0, p)
	}
}

func (ts *terminals) forget(p *panel) {
	ts.mu.Lock()
	ts.list = slices.DeleteFunc(ts.list, func(q *panel) bool { return q == p })
	ts.mu.Unlock()
	ts.Layout.DropPanel(p.id)
}

// find returns a terminal, waiting for one that is being opened.
func (ts *terminals) find(id string) (*panel, error) {
	ts.mu.Lock()
	held, opening := ts.opening[id]
	ts.mu.Unlock()
	if opening {
		<-held.ready
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if at := slices.IndexFunc(ts.list, func(p *panel) bool { return p.id == id }); at >= 0 {
		return ts.list[at], nil
	}
	return nil, notFound(id)
}

func notFound(id string) error {
	return fault.TargetNotFound.Errorf("there is no terminal %q; it may have been closed", id)
}

func (ts *terminals) busy(shown hostproto.Panel) string {
	if p, err := ts.find(shown.ID); err == nil {
		if s := p.State(); !s.Idle() && !s.Exited {
			return "is running a command"
		}
	}
	return ""
}

func (ts *terminals) hosts(shown hostproto.Panel, pid int) bool {
	p, err := ts.find(shown.ID)
	return err == nil && p.hosts(pid)
}

func (p *panel) hosts(pid int) bool {
	return slices.ContainsFunc(process.Chain(pid), func(link hostproto.Process) bool { return link.PID == p.PID() })
}

func (ts *terminals) closed(shown hostproto.Panel) {
	if p, err := ts.find(shown.ID); err == nil {
		p.end()
	}
}
