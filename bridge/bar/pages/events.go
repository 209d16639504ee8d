package pages

import (
	"context"
	"strings"

	"belay/engine/hostproto"
	"belay/objc"
)

const (
	maxWaiting = 1024      // events not yet sent, and also asks not yet answered
	maxText    = 256 << 10 // of an event's text or address
)

// ask is a question of WebKit's that waits for the engine.
type ask struct {
	view   string
	answer func(yes bool, text string)
}

// outgoing is an event, or else the turn of a result that must not arrive ahead of the events before it.
type outgoing struct {
	event hostproto.PageEvent
	turn  chan struct{}
}

var kinds = map[objc.Kind]string{
	objc.Action: hostproto.PageAction, objc.Response: hostproto.PageResponse, objc.Dialog: hostproto.PageDialog,
	objc.Started: hostproto.PageStarted, objc.Committed: hostproto.PageCommitted, objc.Failed: hostproto.PageFailed,
	objc.Popup: hostproto.PagePopup, objc.Message: hostproto.PageMessage, objc.Crashed: hostproto.PageCrashed,
}

// report runs on the main thread, so it only queues.
func (b *browser) report(name string, from *page, event objc.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	gone := b.pages[name] != from
	full := len(b.outbox) >= maxWaiting
	// Cutting an address short could change whose it seems to be.
	cannotAsk := gone || full || len(b.asks) >= maxWaiting || len(event.URL) > maxText
	if event.Answer != nil && cannotAsk {
		event.Answer(false, "")
		return
	}
	// A page can cause any number of these two.
	mayBeDropped := event.Kind == objc.Message || event.Kind == objc.Popup
	if gone || (full && mayBeDropped) {
		return
	}
	disposition, _, _ := strings.Cut(event.Disposition, ";")
	message := hostproto.PageEvent{
		View: name, Kind: kinds[event.Kind], URL: clip(event.URL), MainFrame: event.MainFrame, Status: event.Status,
		Download: event.Download || strings.EqualFold(strings.TrimSpace(disposition), "attachment"),
		Dialog:   event.Dialog, Text: clip(event.Text), Default: clip(event.Default), Cancelled: cancelled(event),
	}
	if event.Answer != nil {
		b.lastAsk++
		message.Ask = b.lastAsk
		b.asks[b.lastAsk] = ask{name, event.Answer}
	}
	b.post(outgoing{event: message})
}

// cancelled knows NSURLErrorCancelled and WebKitErrorFrameLoadInterruptedByPolicyChange.
func cancelled(event objc.Event) bool {
	byLoader := event.Domain == "NSURLErrorDomain" && event.Code == -999
	byPolicy := event.Domain == "WebKitErrorDomain" && event.Code == 102
	return byLoader || byPolicy
}

func clip(text string) string { return text[:min(len(text), maxText)] }

// post needs the lock.
func (b *browser) post(next outgoing) {
	b.outbox = append(b.outbox, next)
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// forward empties the outbox until ctx ends.
func (b *browser) forward(ctx context.Context, engine *hostproto.Conn) {
	for {
		select {
		case <-b.wake:
		case <-ctx.Done():
			return
		}
		b.mu.Lock()
		batch := b.outbox
		b.outbox = nil
		b.mu.Unlock()
		for _, next := range batch {
			if next.turn != nil {
				close(next.turn)
			} else if engine.Notify(ctx, hostproto.PageEventMethod, next.event) != nil {
				return
			}
		}
	}
}

func (b *browser) answer(_ context.Context, p hostproto.PageAnswer) (any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if open, ok := b.asks[p.Ask]; ok {
		delete(b.asks, p.Ask)
		open.answer(p.Yes, p.Text)
	}
	return nil, nil
}
