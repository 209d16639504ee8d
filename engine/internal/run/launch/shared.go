package launch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/sandbox"
)

const (
	maxCommandText   = 200 // on a card
	maxIdleSandboxes = 8
	maxIdleViews     = 6 // in one sandbox
)

// sharedKey says which programs share a sandbox.
type sharedKey struct {
	session, workspace string
	network            policy.Network
	seeProcesses       bool
	approvedPaths      string // where the system cannot keep views apart, the paths that were approved
}

// shared is the sandbox of one session in one workspace. On Linux its programs see each other's processes and share
// a loopback. What files each sees is up to its view.
type shared struct {
	launcher *Launcher
	key      sharedKey

	// Under Launcher.mu.
	users     int
	lastUsed  time.Time
	stopAwait func() bool // stops waiting for the end of the last user's scope

	building sync.Mutex // held while the sandbox or a view is set up
	server   *server

	mu           sync.Mutex
	views        []*view // the one used last comes last
	commands     map[int]*Process
	lastNumber   int
	toldWithheld []string
}

func (l *Launcher) startSandboxed(p *Process, spec *Spec) error {
	s := l.share(spec.Scope, p.request)
	p.atEnd(func() { l.unshare(s, spec.Scope) })
	v, err := s.viewFor(p.request, spec)
	if err != nil {
		return err
	}
	p.atEnd(func() { s.leave(v) })
	p.view = v
	if l.NewLink != nil && spec.Place == Sandbox && s.key.network != policy.NetworkOpen && spec.Scope.Session != "" {
		p.link = l.NewLink(spec.Scope, l.environ())
		p.link.SetCommand(clip.Line(cmp.Or(spec.Text, policy.QuoteArgv(spec.Argv)), maxCommandText))
		p.atEnd(p.link.Close)
	}
	s.mu.Lock()
	s.lastNumber++
	p.command = s.lastNumber
	s.commands[p.command] = p
	s.mu.Unlock()
	p.atEnd(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.commands, p.command)
	})
	p.atEnd(v.guard.Enter())
	if err := v.refresh(true); err != nil {
		return err
	}
	return v.start(p, spec)
}

func (s *shared) process(command int) *Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commands[command]
}

func (l *Launcher) share(scope *Scope, r *sandbox.Request) *shared {
	key := sharedKey{
		session: scope.Session, workspace: scope.Workspace, network: scope.Rules.Network(scope.Workspace),
		seeProcesses: r.SeeProcesses,
	}
	if !viewsAreIsolated() {
		key.approvedPaths = l.sandboxes.Key(r)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.shared[key]
	if s == nil {
		s = &shared{launcher: l, key: key, commands: map[int]*Process{}}
		l.shared[key] = s
	}
	s.users++
	return s
}

// unshare keeps a sandbox for the session's next command, until the scope's life ends.
func (l *Launcher) unshare(s *shared, scope *Scope) {
	l.mu.Lock()
	s.users--
	s.lastUsed = time.Now()
	if s.stopAwait != nil {
		s.stopAwait()
	}
	keep := scope.Session != "" && scope.Life != nil && l.shared[s.key] == s
	if keep {
		s.stopAwait = context.AfterFunc(scope.Life, func() { l.closeIfIdle(s) })
	}
	many := len(l.shared) > maxIdleSandboxes
	l.mu.Unlock()
	if !keep {
		l.closeIfIdle(s)
	} else if many {
		l.closeIdle(maxIdleSandboxes)
	}
}

// discardSandbox makes the next program start a new sandbox, after this one has broken.
func (l *Launcher) discardSandbox(s *shared) {
	l.mu.Lock()
	if l.shared[s.key] == s {
		delete(l.shared, s.key)
	}
	l.mu.Unlock()
	l.closeIfIdle(s)
}

// closeIdle closes the sandboxes that run nothing, except those that were used last.
func (l *Launcher) closeIdle(keep int) {
	var idle []*shared
	l.mu.Lock()
	for _, s := range l.shared {
		if s.users == 0 {
			idle = append(idle, s)
		}
	}
	slices.SortFunc(idle, func(a, b *shared) int { return a.lastUsed.Compare(b.lastUsed) })
	l.mu.Unlock()
	for _, s := range idle[:max(len(idle)-keep, 0)] {
		l.closeIfIdle(s)
	}
}

func (l *Launcher) closeIfIdle(s *shared) {
	l.mu.Lock()
	idle := s.users == 0
	if idle && l.shared[s.key] == s {
		delete(l.shared, s.key)
	}
	if idle && s.stopAwait != nil {
		s.stopAwait()
	}
	l.mu.Unlock()
	if !idle {
		return
	}
	s.building.Lock()
	defer s.building.Unlock()
	s.closeViews(func(int, *view) bool { return true })
	if s.server != nil {
		s.server.close()
	}
}

// viewFor returns a view for a request, and counts a user of it.
func (s *shared) viewFor(r *sandbox.Request, spec *Spec) (*view, error) {
	key := s.launcher.sandboxes.Key(r)
	s.building.Lock()
	defer s.building.Unlock()
	if spec.Terminal != nil {
		key = "" // it holds the terminal's device, so no other program can use it
	} else if v := s.reuse(key); v != nil {
		return v, nil
	}
	v, err := s.newView(key, r, spec)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.views = append(s.views, v)
	oldest := len(s.views) - maxIdleViews
	s.mu.Unlock()
	s.closeViews(func(i int, other *view) bool { return i < oldest || other.key == "" })
	return v, nil
}

func (s *shared) reuse(key string) *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.views, func(v *view) bool { return v.key == key })
	if i < 0 {
		return nil
	}
	v := s.views[i]
	if !v.description.Current() {
		v.key = ""
		return nil
	}
	v.users++
	s.views = append(slices.Delete(s.views, i, i+1), v)
	return v
}

func (s *shared) leave(v *view) {
	s.mu.Lock()
	v.users--
	s.mu.Unlock()
	s.closeViews(func(_ int, other *view) bool { return other.key == "" })
}

// closeViews closes the chosen views that nothing uses.
func (s *shared) closeViews(chosen func(position int, v *view) bool) {
	var kept, closing []*view
	s.mu.Lock()
	for i, v := range s.views {
		if v.users == 0 && chosen(i, v) {
			closing = append(closing, v)
		} else {
			kept = append(kept, v)
		}
	}
	s.views = kept
	s.mu.Unlock()
	for _, v := range closing {
		v.close()
	}
}
