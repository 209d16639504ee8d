// Package pages is the bar's side of the browser tools: it serves hostproto's page methods with web views.
// The engine makes every decision. Here the events are kept in order, and no question is left unanswered.
package pages

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"belay/engine/hostproto"
	"belay/objc"
)

const maxSide = 8192 // of a view, in CSS pixels

// WebView is a hidden web view. No method blocks.
type WebView interface {
	Load(address string, done func(started bool))
	Go(move objc.Move, done func(started bool))
	Evaluate(body, request string, done func(string, error))
	Capture(done func([]byte, error))
	Close()
}

// WebKit is the rest of what the methods need. No function blocks.
type WebKit struct {
	Open     func(objc.Spec) WebView
	Forget   func(store string)
	SetRules func(rules string, done func(error))
}

type page struct {
	WebView
	closed chan struct{}
}

// browser is the pages of one engine.
type browser struct {
	webKit    WebKit
	prefix    string // of store names, so that the next engine's are others
	wake      chan struct{}
	compiling sync.Mutex // held while rules compile, so that the last to come is the one in force

	mu      sync.Mutex
	pages   map[string]*page // nil once the engine has ended
	stores  map[string]bool
	asks    map[int]ask
	lastAsk int
	outbox  []outgoing
}

// Attach offers the web views to an engine and returns the methods to serve. When ctx ends, all pages
// close and their data is dropped.
func Attach(ctx context.Context, engine *hostproto.Conn, webKit WebKit) hostproto.Methods {
	b := &browser{
		webKit: webKit, prefix: rand.Text(), wake: make(chan struct{}, 1),
		pages: map[string]*page{}, stores: map[string]bool{}, asks: map[int]ask{},
	}
	go func() {
		if err := engine.Call(ctx, hostproto.BrowserAttach, struct{}{}, nil); err != nil && ctx.Err() == nil {
			slog.Error("the engine did not take the web views", "cause", err)
		}
	}()
	go func() {
		b.forward(ctx, engine)
		b.end()
	}()
	return hostproto.Methods{
		hostproto.PageOpenMethod:     hostproto.Typed(b.open),
		hostproto.PageNavigateMethod: hostproto.Typed(b.navigate),
		hostproto.PageEvaluateMethod: hostproto.Typed(b.evaluate),
		hostproto.PageCaptureMethod:  hostproto.Typed(b.capture),
		hostproto.PageAnswerMethod:   hostproto.Typed(b.answer),
		hostproto.PageCloseMethod:    hostproto.Typed(b.close),
		hostproto.PageForgetMethod:   hostproto.Typed(b.forget),
		hostproto.PageRulesMethod:    hostproto.Typed(b.rules),
	}
}

func (b *browser) open(_ context.Context, p hostproto.PageOpen) (any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.pages == nil:
		return nil, hostproto.ErrClosed
	case b.pages[p.View] != nil:
		return nil, fmt.Errorf("view %q is open already", p.View)
	case min(p.Width, p.Height) < 1 || max(p.Width, p.Height) > maxSide:
		return nil, fmt.Errorf("a view's sides are 1 to %d pixels long", maxSide)
	}
	opened := &page{closed: make(chan struct{})}
	opened.WebView = b.webKit.Open(objc.Spec{
		Width:      p.Width,
		Height:     p.Height,
		Store:      b.prefix + p.Store,
		World:      hostproto.PageWorld,
		Handler:    hostproto.PageWorld,
		PageScript: p.PageScript, WorldScript: p.WorldScript,
		On: func(event objc.Event) { b.report(p.View, opened, event) },
	})
	b.pages[p.View], b.stores[p.Store] = opened, true
	return nil, nil
}

var moves = map[string]objc.Move{
	hostproto.PageBack: objc.Back, hostproto.PageForward: objc.Forward, hostproto.PageReload: objc.Reload,
}

func (b *browser) navigate(ctx context.Context, p hostproto.PageNavigate) (any, error) {
	return b.await(ctx, p.View, func(view WebView, done func(any, error)) {
		move, known := moves[p.Move]
		switch {
		case p.URL != "":
			view.Load(p.URL, func(started bool) {
				if started {
					done(hostproto.PageNavigated{Started: true}, nil)
				} else {
					done(nil, errors.New("macOS does not accept this as an address"))
				}
			})
		case known:
			view.Go(move, func(started bool) { done(hostproto.PageNavigated{Started: started}, nil) })
		default:
			done(nil, errors.New("give a url, or a move: back, forward or reload"))
		}
	})
}

func (b *browser) evaluate(ctx context.Context, p hostproto.PageEvaluate) (any, error) {
	return b.await(ctx, p.View, func(view WebView, done func(any, error)) {
		view.Evaluate(p.Body, p.Request, func(result string, err error) {
			done(hostproto.PageEvaluated{Result: result}, err)
		})
	})
}

func (b *browser) capture(ctx context.Context, p hostproto.PageView) (any, error) {
	return b.await(ctx, p.View, func(view WebView, done func(any, error)) {
		view.Capture(func(png []byte, err error) { done(hostproto.PageCaptured{PNG: png}, err) })
	})
}

// await starts work in a view, and returns its result once every earlier event has been sent.
func (b *browser) await(
	ctx context.Context, name string, start func(view WebView, done func(any, error)),
) (any, error) {
	b.mu.Lock()
	view := b.pages[name]
	b.mu.Unlock()
	if view == nil {
		return nil, notOpen(name)
	}
	var result any
	var failure error
	turn := make(chan struct{})
	start(view, func(got any, err error) {
		result, failure = got, err
		b.mu.Lock()
		defer b.mu.Unlock()
		b.post(outgoing{turn: turn})
	})
	select {
	case <-turn:
	case <-view.closed:
		return nil, notOpen(name)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if failure != nil {
		return nil, errors.New(clip(failure.Error()))
	}
	// A longer line would end the connection, and a page must not be able to end the engine.
	encoded, err := json.Marshal(result)
	if len(encoded) > hostproto.MaxMessage-1024 {
		return nil, fmt.Errorf("the result has %d bytes, which is more than a message holds", len(encoded))
	}
	return json.RawMessage(encoded), err
}

func notOpen(name string) error { return fmt.Errorf("view %q is not open", name) }

func (b *browser) close(_ context.Context, p hostproto.PageView) (any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pages[p.View] == nil {
		return nil, notOpen(p.View)
	}
	b.closePage(p.View)
	return nil, nil
}

// closePage needs the lock. WebKit raises an exception if a handler is dropped unanswered.
func (b *browser) closePage(name string) {
	for id, open := range b.asks {
		if open.view == name {
			delete(b.asks, id)
			open.answer(false, "")
		}
	}
	b.pages[name].Close()
	close(b.pages[name].closed)
	delete(b.pages, name)
}

func (b *browser) forget(_ context.Context, p hostproto.PageStore) (any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.stores, p.Store)
	b.webKit.Forget(b.prefix + p.Store)
	return nil, nil
}

func (b *browser) rules(ctx context.Context, p hostproto.PageRules) (any, error) {
	b.compiling.Lock()
	defer b.compiling.Unlock()
	done := make(chan error, 1)
	b.webKit.SetRules(p.Rules, func(err error) { done <- err })
	select {
	case err := <-done:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (b *browser) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name := range b.pages {
		b.closePage(name)
	}
	for store := range b.stores {
		b.webKit.Forget(b.prefix + store)
	}
	b.pages, b.outbox = nil, nil
}
