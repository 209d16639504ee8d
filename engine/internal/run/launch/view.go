package launch

import (
	"sync"
	"time"

	"belay/engine/internal/run/guard"
	"belay/engine/internal/run/sandbox"
)

// sweepDelay lets a command finish a file before it is taken out, so that the copy for the review is whole.
const sweepDelay = 150 * time.Millisecond

// view is what some of a sandbox's programs see of the files.
type view struct {
	shared      *shared
	description *sandbox.Description
	guard       *guard.Guard
	env         func() []string // the owner's, as it is inside
	system      viewSystem

	// Under shared.mu.
	key   string // "" once no further program may use it
	users int

	noted  chan struct{} // a command has written something
	closed chan struct{}

	sweeping sync.Mutex // held until what was taken out has been recorded

	mu    sync.Mutex // one refresh at a time
	masks *guard.Masks
}

func (s *shared) newView(key string, r *sandbox.Request, spec *Spec) (*view, error) {
	l := s.launcher
	d, err := l.sandboxes.Describe(r)
	if err != nil {
		return nil, err
	}
	v := &view{shared: s, description: d, key: key, users: 1}
	v.noted = make(chan struct{}, 1)
	v.closed = make(chan struct{})
	v.env = sync.OnceValue(func() []string { return v.inside(l.environ()) })
	v.guard = l.indexes.New(d.Guard)
	if err := v.open(spec); err != nil {
		v.guard.Close()
		return nil, cannotStart(spec, err.Error())
	}
	go v.watch()
	return v, nil
}

func (v *view) close() {
	close(v.closed)
	v.guard.Close()
	v.release()
}

// inside returns an environment as a sandboxed program gets it.
func (v *view) inside(env []string) []string {
	return overlay(sandbox.EnvironmentInside(env), v.description.Env)
}

func (v *view) baseEnvironment(spec *Spec) []string {
	if spec.OnlyEnv || spec.CallerEnv != nil {
		return v.inside(v.shared.launcher.baseEnvironment(spec))
	}
	return v.env()
}

// refresh makes the masks fit the files as they are now.
func (v *view) refresh(newCommand bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	masks, err := v.guard.Masks(newCommand, v.flush)
	if err != nil || masks == v.masks {
		return err
	}
	if err := v.applyMasks(masks); err != nil {
		return err
	}
	v.masks = masks
	return nil
}

func (v *view) currentMasks() *guard.Masks {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.masks
}

// watch guards the files while commands run, until the view is closed. It sleeps while nothing changes.
func (v *view) watch() {
	var due <-chan time.Time
	for {
		again := true
		select {
		case <-v.closed:
			return
		case <-v.guard.Changed():
			_ = v.refresh(false) // the old masks stay, and the next command is refused with this error
		case <-v.noted:
		case <-due:
			due, again = nil, v.sweep(guard.Running)
		}
		if again && due == nil {
			due = time.After(sweepDelay)
		}
	}
}

// sweep takes out the new files that would run by themselves. It reports whether it must be called again.
func (v *view) sweep(ended int) bool {
	s := v.shared
	v.sweeping.Lock()
	defer v.sweeping.Unlock()
	swept := v.beginSweep()
	defer swept()
	taken, again := v.guard.Sweep(ended, func(root, path string, remove func() error) error {
		if s.launcher.KeepRemoved == nil {
			return remove()
		}
		return s.launcher.KeepRemoved(root, s.key.session, path, remove)
	})
	for path, command := range taken {
		if p := s.process(command); p != nil {
			p.record(func(h *sandboxEvents) { h.takenOut = addNamed(h.takenOut, path) })
		}
	}
	return again
}
