// Package host is the engine's way to the owner's side. Only Call and Confirm wait for the host.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/engine/hostproto"
)

const (
	// notifyInterval is the least time between two notifications, so that a busy agent costs the host little.
	notifyInterval = 25 * time.Millisecond
	// A system dialog that nobody answers is a refusal.
	confirmTimeout = 5 * time.Minute
)

// Link reaches the host once one is attached. The zero value is not usable; see New.
type Link struct {
	conn atomic.Pointer[hostproto.Conn]
	wake chan struct{}

	mu     sync.Mutex
	topics []string
	show   *hostproto.Show
}

// New returns a link with no host.
func New() *Link { return &Link{wake: make(chan struct{}, 1)} }

// Attach makes conn the host, and sends it notifications until ctx ends.
func (l *Link) Attach(ctx context.Context, conn *hostproto.Conn) {
	l.conn.Store(conn)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-l.wake:
			}
			l.mu.Lock()
			topics, show := l.topics, l.show
			l.topics, l.show = nil, nil
			l.mu.Unlock()
			// A host that has gone needs no news.
			if topics != nil {
				_ = conn.Notify(ctx, "changed", hostproto.Changed{Topics: topics})
			}
			if show != nil {
				_ = conn.Notify(ctx, "show", show)
			}
			time.Sleep(notifyInterval)
		}
	}()
}

func (l *Link) post(note func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	note()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Changed tells the host that it should fetch these topics again.
func (l *Link) Changed(topics ...string) {
	l.post(func() {
		for _, topic := range topics {
			if !slices.Contains(l.topics, topic) {
				l.topics = append(l.topics, topic)
			}
		}
	})
}

// Show asks the host to bring up a window.
func (l *Link) Show(show hostproto.Show) { l.post(func() { l.show = &show }) }

// Call calls one of the host's methods.
func (l *Link) Call(ctx context.Context, method string, params, result any) error {
	conn := l.conn.Load()
	if conn == nil {
		return errors.New("no host is attached")
	}
	return conn.Call(ctx, method, params, result)
}

// Confirm has the host show a system dialog. Anything but a yes is an error. The dialog is withdrawn when
// ctx ends, or when the page that asked for the change has gone.
func (l *Link) Confirm(ctx context.Context, c hostproto.Confirmation) error {
	ctx, stop := hostproto.UntilAbandoned(ctx)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, confirmTimeout, errors.New("nobody answered in time"))
	defer cancel()
	var answer hostproto.Confirmed
	err := l.Call(ctx, "confirm", c, &answer)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return fmt.Errorf("nothing was changed, because it could not be confirmed: %w", err)
	}
	if !answer.Confirmed {
		return errors.New("nothing was changed, because the confirmation was declined")
	}
	return nil
}
