// Package bar is the logic of belay-bar. It keeps the engine running as its child, shows the engine's state
// as a menu, and passes on what the engine asks of the owner. It decides nothing about agents, and draws
// nothing: that is a Screen's work.
package bar

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"belay/bridge/console"
	"belay/engine/hostproto"
)

// Screen is the desktop: Cocoa on a Mac, or a tray on Linux. Its methods are called from any goroutine.
type Screen interface {
	SetMenu(Menu)
	// Show brings up a view. It does not wait for the view to load.
	Show(hostproto.Show)
	// Changed passes the engine's notification on to the open views, and never blocks.
	Changed(params json.RawMessage)
	// Notify shows a system notification, in place of the last one with its id.
	Notify(Note)
	Withdraw(noteID string)
	// Confirm has the system check that the owner is present and agrees. Nil is the only yes.
	Confirm(context.Context, hostproto.Confirmation) error
	// Attach is called for each new engine, and returns the further methods that this screen serves to it.
	// The engine answers calls only once Attach has returned. ctx ends with that engine.
	Attach(ctx context.Context, engine *hostproto.Conn) hostproto.Methods
}

// The views of the owner's interface.
const (
	Popover   = "popover"
	Settings  = "settings"
	Workbench = "workbench"
)

// Options say what a Bar runs.
type Options struct {
	Program string    // belay
	Args    []string  // further arguments of belay serve
	Env     []string  // nil for the bar's own; the engine adds what the owner's login shell sets
	Log     io.Writer // takes the engine's standard error
	Login   LoginItem
}

// Bar is the running app.
type Bar struct {
	Options
	screen Screen

	redraw     chan struct{} // the menu is to be drawn again
	retry      chan struct{} // the owner wants a failed engine started again
	quit       chan struct{}
	confirming chan struct{} // held while a confirmation is on the screen

	mu      sync.Mutex
	engine  *engine // nil while none runs
	status  Status
	changed chan struct{} // closed and replaced when engine or status changes
	// offered is the view that an agent last pointed to, until the owner has followed its notification.
	offered *hostproto.Show
}

// New returns a Bar that does nothing until Run is called.
func New(options Options) *Bar {
	return &Bar{
		Options: options, changed: make(chan struct{}),
		redraw: make(chan struct{}, 1), retry: make(chan struct{}, 1), quit: make(chan struct{}, 1),
		confirming: make(chan struct{}, 1),
	}
}

// Run returns once ctx has ended or the owner has quit, and the engine has ended.
func (b *Bar) Run(ctx context.Context, screen Screen) {
	b.screen = screen
	ctx, cancel := context.WithCancel(ctx)
	var parts sync.WaitGroup
	parts.Go(func() { b.supervise(ctx) })
	parts.Go(func() { b.draw(ctx) })
	select {
	case <-b.quit:
	case <-ctx.Done():
	}
	cancel()
	parts.Wait()
}

// wake leaves a signal in a channel with room for one.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (b *Bar) update(apply func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	apply()
	close(b.changed)
	b.changed = make(chan struct{})
	wake(b.redraw)
}

func (b *Bar) current() (*engine, Status, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.engine, b.status, b.changed
}

// draw updates the menu and the notification to match the status. It has a goroutine of its own because a
// screen may wait for its main thread.
func (b *Bar) draw(ctx context.Context) {
	var announcer notifier
	for {
		_, status, _ := b.current()
		b.screen.SetMenu(status.Menu(b.Login.On()))
		announcer.notifyOfNew(b.screen, status)
		select {
		case <-b.redraw:
		case <-ctx.Done():
			return
		}
	}
}

// Call calls the engine, waiting for one that is starting. A call is never sent twice.
func (b *Bar) Call(ctx context.Context, method string, params, result any) error {
	for {
		engine, status, changed := b.current()
		switch status.Phase {
		case Up:
			return engine.conn.Call(ctx, method, params, result)
		case Failed:
			return errors.New("Belay's engine has stopped: " + status.Cause)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// menuTimeout is how long the engine has to act on a menu item.
const menuTimeout = 5 * time.Second

// Choose does what a menu item stands for, and may wait for the engine.
func (b *Bar) Choose(action Action) {
	ctx, cancel := context.WithTimeout(context.Background(), menuTimeout)
	defer cancel()
	var err error
	switch action {
	case OpenPopover, OpenSettings, OpenWorkbench:
		b.screen.Show(hostproto.Show{View: string(action)})
	case OpenReview:
		b.screen.Show(hostproto.Show{View: Workbench, Section: string(action)})
	case Serve, Pause:
		err = b.Call(ctx, "server.set", map[string]bool{"running": action == Serve}, nil)
	case StopAll:
		b.stopAll(ctx)
	case Retry:
		wake(b.retry)
	case ToggleLogin:
		err = b.SetStartAtLogin(!b.Login.On())
	case Quit:
		wake(b.quit)
	}
	if err != nil {
		slog.Error("a menu item failed", "action", action, "cause", err)
		b.screen.Notify(Note{ID: problemNote, Title: "Belay could not do that", Body: console.Visible(err.Error())})
	}
}

// stopAll must work also when the engine is stuck: sessions end with their engine.
func (b *Bar) stopAll(ctx context.Context) {
	if engine, _, _ := b.current(); engine != nil && engine.conn.Call(ctx, "sessions.stop", struct{}{}, nil) != nil {
		engine.stop()
	}
}

// SetStartAtLogin adds or removes the login item.
func (b *Bar) SetStartAtLogin(on bool) error {
	defer wake(b.redraw)
	return b.Login.Set(on)
}
