// Package webview drives the web views of a host that has called browser.attach, such as belay-bar's
// WKWebViews. engine/hostproto/page.go is the protocol.
package webview

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/store"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/script"
)

// notifyTimeout bounds a call to the host whose result nobody waits for.
const notifyTimeout = 10 * time.Second

// Host is the engine's end of the page methods.
type Host struct {
	call  hostproto.Caller
	views sync.Map // id → *view

	profiles sync.Map // the live ones, as keys
	rulesMu  sync.Mutex
	rules    string // the content rules in force
}

// NewHost returns the driver for the host that call reaches.
func NewHost(call hostproto.Caller) *Host { return &Host{call: call} }

// notify calls the host without waiting, as the goroutine that reads from the host must.
func (h *Host) notify(method string, params any) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
		defer cancel()
		_ = h.call(ctx, method, params, nil) // a host that is gone has no views either
	}()
}

// Handle takes a page.event. It does not block.
func (h *Host) Handle(e hostproto.PageEvent) {
	if v, ok := h.views.Load(e.View); ok {
		v.(*view).handle(e)
	} else if e.Ask != 0 {
		h.notify(hostproto.PageAnswerMethod, hostproto.PageAnswer{Ask: e.Ask})
	}
}

type profile struct {
	host  *Host
	store string
	fence driver.Fence
	ended atomic.Bool
}

// NewProfile returns a profile with a data store of its own.
func (h *Host) NewProfile(ctx context.Context, fence driver.Fence) (driver.Profile, error) {
	p := &profile{host: h, store: store.NewID("store"), fence: fence}
	h.profiles.Store(p, true)
	if err := p.SetFence(ctx); err != nil {
		h.profiles.Delete(p)
		return nil, err
	}
	return p, nil
}

func (p *profile) Open(ctx context.Context, size driver.Size, watch func(driver.Event)) (driver.View, error) {
	v := &view{host: p.host, id: store.NewID("view"), fence: p.fence, watch: watch}
	p.host.views.Store(v.id, v)
	err := p.host.call(ctx, hostproto.PageOpenMethod, hostproto.PageOpen{
		View: v.id, Store: p.store, Width: size.Width, Height: size.Height,
		PageScript: script.Confine() + script.Hooks(), WorldScript: script.World(),
	}, nil)
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// SetFence uses content rules, since a navigation policy sees no subresource.
func (p *profile) SetFence(ctx context.Context) error {
	return p.host.applyFences(ctx)
}

func (p *profile) Ended() bool { return p.ended.Load() }

func (p *profile) Close() {
	p.ended.Store(true)
	p.host.profiles.Delete(p)
	p.host.notify(hostproto.PageForgetMethod, hostproto.PageStore{Store: p.store})
}
