//go:build cgo && tray

package desktop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"

	"belay/bridge/bar"
	"belay/bridge/confirm"
	"belay/bridge/web"
	"belay/engine/hostproto"
	"belay/objc/statusitem"
)

var loginItem = bar.Autostart

func logPath(userHome string) string {
	return filepath.Join(userHome, ".local", "state", "belay-bar.log")
}

// Run runs the tray on the main goroutine, until the owner quits or ctx ends.
func Run(ctx context.Context, serveArgs []string) error {
	if os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return errors.New("the tray needs a desktop session, with a display and D-Bus; without one, run belay serve")
	}
	b, err := newBar(serveArgs)
	if err != nil {
		return err
	}
	screen := &tray{menuItem: menuItem{choose: b.Choose}}
	screen.notifier, err = connectNotifier(b.FollowNote)
	if err != nil {
		return fmt.Errorf("the tray cannot reach the session's D-Bus: %w", err)
	}
	defer func() { _ = screen.bus.Close() }()
	ctx, stop := context.WithCancel(ctx)
	statusitem.Run(func(item *statusitem.Item) {
		screen.item = item
		b.Run(ctx, screen)
	}, stop)
	return nil
}

// SelfTest has no native calls to try on Linux, so it tests only the engine.
func SelfTest(ctx context.Context, table io.Writer, _ string) error { return testEngine(ctx, table) }

// tray is the Screen of a Linux desktop. Its views are tabs of the owner's browser.
type tray struct {
	menuItem
	*notifier

	mu   sync.Mutex
	host func() (*web.Host, error) // starts the present engine's web host, once
	live *web.Host                 // that host, if it has started
}

// Attach opens no port until a view is wanted. A web host ends with its engine, because the next engine
// does not know that it must keep agents' pages away from that port.
func (t *tray) Attach(ctx context.Context, engine *hostproto.Conn) hostproto.Methods {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.live, t.host = nil, sync.OnceValues(func() (*web.Host, error) {
		host, err := web.Start(engine.Call)
		if err == nil {
			context.AfterFunc(ctx, host.Close)
		}
		return host, err
	})
	return nil
}

// Show may be called by the goroutine that reads from the engine, and starting the web host calls the engine.
func (t *tray) Show(view hostproto.Show) {
	go func() {
		if err := t.browse(view); err != nil {
			t.Notify(bar.Note{ID: "browser", Title: "Belay could not open your browser", Body: err.Error()})
		}
	}()
}

func (t *tray) browse(view hostproto.Show) error {
	t.mu.Lock()
	start := t.host
	t.mu.Unlock()
	if start == nil {
		return errors.New("the engine has not started")
	}
	host, err := start()
	if err != nil {
		return err
	}
	t.mu.Lock()
	t.live = host
	t.mu.Unlock()
	return exec.Command("xdg-open", host.Link()+"&view="+url.QueryEscape(path.Join(view.View, view.Section))).Run()
}

func (t *tray) Changed(params json.RawMessage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.live != nil {
		t.live.Notify("changed", params)
	}
}

// Confirm names the change in a notification, because polkit's dialog cannot. Without one it refuses.
func (t *tray) Confirm(ctx context.Context, asked hostproto.Confirmation) error {
	const id = "confirm"
	words := bar.WordingOf(asked)
	if err := t.post(bar.Note{
		ID: id, Title: "Belay asks for your password", Body: cmp.Or(words.Preview, words.Reason),
	}, expireNever); err != nil {
		return fmt.Errorf("the desktop shows no notifications, so the change cannot be named: %w", err)
	}
	defer t.Withdraw(id)
	confirmed, err := confirm.Polkit(ctx)
	if err == nil && !confirmed {
		return errors.New("you cancelled")
	}
	return err
}
