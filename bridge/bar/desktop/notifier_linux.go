//go:build cgo && tray

package desktop

import (
	"context"
	"html"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"belay/bridge/bar"
)

const (
	notifications     = "org.freedesktop.Notifications"
	notificationsPath = "/org/freedesktop/Notifications"
)

// When a notification expires.
const (
	expireAsUsual int32 = -1
	expireNever   int32 = 0
)

// notifier shows notifications through the desktop's notification service.
type notifier struct {
	bus *dbus.Conn

	mu    sync.Mutex
	shown map[string]uint32 // the service's ids, by ours
}

// connectNotifier calls clicked for each click on one of its notifications, until bus is closed.
func connectNotifier(clicked func()) (*notifier, error) {
	bus, err := dbus.ConnectSessionBus()
	if err != nil {
		return nil, err
	}
	if err := bus.AddMatchSignal(dbus.WithMatchInterface(notifications),
		dbus.WithMatchMember("ActionInvoked")); err != nil {
		_ = bus.Close()
		return nil, err
	}
	n := &notifier{bus: bus, shown: map[string]uint32{}}
	signals := make(chan *dbus.Signal, 8)
	bus.Signal(signals)
	go func() {
		for signal := range signals {
			var id uint32
			var action string
			if dbus.Store(signal.Body, &id, &action) == nil && n.isOurs(id) {
				clicked()
			}
		}
	}()
	return n, nil
}

func (n *notifier) isOurs(id uint32) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(n.shown)), id)
}

func (n *notifier) call(method string, arguments ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return n.bus.Object(notifications, notificationsPath).
		CallWithContext(ctx, notifications+"."+method, 0, arguments...)
}

func (n *notifier) Notify(note bar.Note) {
	if err := n.post(note, expireAsUsual); err != nil {
		slog.Warn("no notification was shown", "title", note.Title, "body", note.Body, "cause", err)
	}
}

func (n *notifier) post(note bar.Note, expiry int32) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	id := n.shown[note.ID]
	// The service reads a body as markup.
	err := n.call("Notify", "Belay", id, "", note.Title, html.EscapeString(note.Body), []string{"default", "Open"},
		map[string]dbus.Variant{}, expiry).Store(&id)
	if err == nil {
		n.shown[note.ID] = id
	}
	return err
}

func (n *notifier) Withdraw(noteID string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if id, ok := n.shown[noteID]; ok {
		delete(n.shown, noteID)
		n.call("CloseNotification", id) // fails if the owner has dismissed it
	}
}
