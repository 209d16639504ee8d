//go:build cgo && (darwin || tray)

package desktop

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"belay/bridge/bar"
	"belay/bridge/bar/icon"
	"belay/bridge/selftest"
	"belay/objc/statusitem"
)

// programs returns the paths of this program and of the belay beside it.
func programs() (self, belay string, err error) {
	self, err = os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return self, filepath.Join(filepath.Dir(self), "belay"), err
}

// testEngine runs the probes of belay --self-test.
func testEngine(ctx context.Context, table io.Writer) error {
	_, belay, err := programs()
	if err != nil {
		return err
	}
	return selftest.Run(ctx, table, selftest.Options{Program: belay})
}

func newBar(serveArgs []string) (*bar.Bar, error) {
	self, belay, err := programs()
	if err != nil {
		return nil, err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	log := io.MultiWriter(&bar.Log{Path: logPath(userHome)}, os.Stderr)
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	return bar.New(bar.Options{
		Program: belay,
		Args:    serveArgs,
		Log:     log,
		Login:   loginItem(userHome, self),
	}), nil
}

// menuItem is the part of a Screen that both desktops share.
type menuItem struct {
	item   *statusitem.Item
	choose func(bar.Action)
	look   icon.Look
	icon   []byte
}

func (m *menuItem) SetMenu(menu bar.Menu) {
	if m.icon == nil || m.look != menu.Look {
		m.look = menu.Look
		m.icon = icon.Status(menu.Look)
	}
	lines := make([]statusitem.Line, len(menu.Items))
	for i, item := range menu.Items {
		lines[i] = statusitem.Line{Title: item.Title, Checkable: item.Checkable, Checked: item.Checked}
		if item.Action != "" {
			lines[i].Click = func() { m.choose(item.Action) }
		}
	}
	m.item.Set(m.icon, menu.Badge, lines)
}
