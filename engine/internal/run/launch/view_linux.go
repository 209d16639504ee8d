package launch

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/guard"
	"belay/engine/internal/run/inside"
	"belay/engine/internal/run/proxy"
)

// viewSystem is a view as the process inside knows it.
type viewSystem struct {
	server         *server
	id             int
	fixed, applied inside.Masks
	proxied        func() []string // the view's environment with the proxy in it

	lastNoted atomic.Int64 // the number of the last report that the guard was given
	told      inside.Swept // under view.sweeping
}

// takenOutFolder, in Belay's home, gets copies of what a sandbox takes out after the engine has been killed.
const takenOutFolder = "taken-out"

var networks = map[policy.Network]inside.Network{
	policy.NetworkOff: inside.Off, policy.NetworkFiltered: inside.Filtered, policy.NetworkOpen: inside.Open,
}

// open builds the view, and before that the sandbox if this is its first.
func (v *view) open(spec *Spec) (err error) {
	s := v.shared
	if s.server == nil {
		s.server, err = startServer(s, networks[s.key.network])
		if err != nil {
			return err
		}
	}
	order, fixed := v.description.View()
	if spec.Terminal != nil {
		order.Terminal, err = os.Readlink(fmt.Sprintf("/proc/self/fd/%d", spec.Terminal.Fd()))
		if err != nil {
			return err
		}
	}
	s.server.lastView++
	order.View = s.server.lastView
	order.Handover = v.guard.Handover(filepath.Join(s.launcher.home, takenOutFolder))
	v.system.server = s.server
	v.system.id = order.View
	v.system.fixed = fixed
	v.system.proxied = sync.OnceValue(func() []string { return proxy.Environment(v.env(), inside.ProxyPort) })
	_, err = s.server.ask(order)
	return err
}

func (v *view) release() { v.system.server.line.Notify(inside.CloseView{View: v.system.id}) }

// note takes what a command has written.
func (v *view) note(w *inside.Wrote) {
	v.guard.Note(w.Command, w.Made, w.Moved)
	v.system.lastNoted.Store(int64(w.Number))
	select {
	case v.noted <- struct{}{}:
	default:
	}
}

// beginSweep returns the function that tells the process inside which reports a sweep has covered.
func (v *view) beginSweep() (swept func()) {
	now := inside.Swept{View: v.system.id, Number: int(v.system.lastNoted.Load())}
	return func() {
		now.NewRepositories = v.guard.NewRepositories()
		told := v.system.told
		if now.Number != told.Number || !slices.Equal(now.NewRepositories, told.NewRepositories) {
			v.system.told = now
			v.system.server.line.Notify(now)
		}
	}
}

// flush returns once note has been given all that the commands have written.
func (v *view) flush() {
	_, _ = v.system.server.line.Ask(inside.Flush{}) // a sandbox that has ended has nothing more to tell
}

// flushAndCheck is flush, and also reports whether every mask is in place. That saves a second message.
func (v *view) flushAndCheck() (masked bool) {
	reply, err := v.system.server.line.Ask(inside.Flush{View: v.system.id})
	return err == nil && reply.Body == true
}

func (v *view) applyMasks(masks *guard.Masks) error {
	all := maps.Clone(v.system.fixed)
	for path := range masks.Locked {
		if v.description.Writable(path) {
			all[path] = inside.Readable
		}
	}
	for path := range masks.Hidden {
		all[path] = inside.Hidden
	}
	order := inside.SetMasks{View: v.system.id, Masks: all}
	if maps.Equal(all, v.system.applied) {
		order.Masks, order.Same = nil, true
	}
	v.system.applied = nil
	_, err := v.system.server.ask(order)
	if err == nil {
		v.system.applied = all
	}
	return err
}

// restoreMasks puts back the masks that the owner's saves have dropped.
func (v *view) restoreMasks() error {
	_, err := v.system.server.ask(inside.SetMasks{View: v.system.id, Same: true})
	return err
}

// afterCommand has nothing to do: the process inside has told of each write.
func (v *view) afterCommand(*Process) {}

func (v *view) start(p *Process, spec *Spec) error {
	env := v.baseEnvironment(spec)
	switch {
	case p.link == nil:
	case spec.OnlyEnv || spec.CallerEnv != nil:
		env = proxy.Environment(env, inside.ProxyPort)
	default:
		env = v.system.proxied()
	}
	return v.system.server.start(p, spec, v.system.id, spec.environment(env))
}
