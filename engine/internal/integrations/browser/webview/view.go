package webview

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

// closeTimeout bounds the wait for a view to close, which must not hold up the engine's end.
const closeTimeout = time.Second

type view struct {
	host  *Host
	id    string
	fence driver.Fence
	watch func(driver.Event)

	evaluations sync.Map // context → context.CancelCauseFunc, for those under way

	// These belong to the goroutine that reads from the host.
	status   int  // of the main frame's last response
	declined bool // the main frame's navigation was answered with no
}

func (v *view) Navigate(ctx context.Context, address, move string) (bool, error) {
	if err := v.host.applyFences(ctx); err != nil { // the owner may have changed the origins
		return false, err
	}
	var result hostproto.PageNavigated
	err := v.host.call(ctx, hostproto.PageNavigateMethod, hostproto.PageNavigate{View: v.id, URL: address, Move: move},
		&result)
	return result.Started, err
}

func (v *view) Evaluate(ctx context.Context, request []byte) ([]byte, error) {
	if err := v.host.applyFences(ctx); err != nil {
		return nil, err
	}
	// WebKit leaves a script's promise pending forever when its document goes.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	v.evaluations.Store(ctx, cancel)
	defer v.evaluations.Delete(ctx)
	var result hostproto.PageEvaluated
	err := v.host.call(ctx, hostproto.PageEvaluateMethod, hostproto.PageEvaluate{
		View: v.id, Body: "return belay(request)", Request: string(request),
	}, &result)
	if _, refused := errors.AsType[*hostproto.Error](err); refused ||
		err != nil && errors.Is(context.Cause(ctx), driver.ErrLost) {
		return nil, fmt.Errorf("%w (%w)", driver.ErrLost, err)
	}
	return []byte(result.Result), err
}

// Input has the script make the events, since a WKWebView that is not in front takes no real ones.
func (v *view) Input(ctx context.Context, gesture driver.Input) error {
	step, args := "insert", any(gesture.Text)
	switch {
	case gesture.Pointer != nil:
		step, args = "point", gesture.Pointer
	case gesture.Drag != nil:
		step, args = "drag", gesture.Drag
	case gesture.Key != nil:
		step, args = "press", gesture.Key
	}
	request, err := json.Marshal(driver.Request{Step: step, Args: args})
	if err != nil {
		return err
	}
	encoded, err := v.Evaluate(ctx, request)
	if err != nil {
		return err
	}
	var reply driver.Reply
	if err := json.Unmarshal(encoded, &reply); err != nil {
		return err
	}
	return reply.Err()
}

func (v *view) Capture(ctx context.Context) ([]byte, error) {
	var result hostproto.PageCaptured
	err := v.host.call(ctx, hostproto.PageCaptureMethod, hostproto.PageView{View: v.id}, &result)
	return result.PNG, err
}

func (*view) CaptureWhole(context.Context) ([]byte, bool, error) {
	return nil, false, fault.Unsupported.Errorf("this browser captures only what is in view; " +
		"use belay_browser_scroll, or open the page with a larger height")
}

func (*view) Resize(context.Context, driver.Size) error {
	return fault.Unsupported.Errorf("this browser cannot resize an open page; " +
		"give width and height to belay_browser_open")
}

func (*view) Frame(context.Context, []string) (driver.Document, error) {
	return nil, fault.Unsupported.Errorf("this browser cannot read a frame of another origin")
}

func (*view) SeesRequests() bool { return false }

func (v *view) Close() {
	v.host.views.Delete(v.id)
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = v.host.call(ctx, hostproto.PageCloseMethod, hostproto.PageView{View: v.id}, nil) // it may never have opened
}

func (v *view) handle(e hostproto.PageEvent) {
	answer := func(yes bool, text string) {
		v.host.notify(hostproto.PageAnswerMethod, hostproto.PageAnswer{Ask: e.Ask, Yes: yes, Text: text})
	}
	switch e.Kind {
	case hostproto.PageAction, hostproto.PageResponse:
		answer(v.decideEvent(e), "")
	case hostproto.PageDialog:
		v.watch(driver.Event{Kind: driver.Dialog, Type: e.Dialog, Text: e.Text, Default: e.Default, Answer: answer})
	case hostproto.PageStarted:
		v.status, v.declined = 0, false
		v.watch(driver.Event{Kind: driver.Started})
	case hostproto.PageCommitted:
		for _, cancel := range v.evaluations.Range {
			cancel.(context.CancelCauseFunc)(driver.ErrLost)
		}
		v.watch(driver.Event{Kind: driver.Committed, URL: e.URL, Status: v.status})
	case hostproto.PageFailed:
		if e.Cancelled || v.declined {
			e.Text = ""
		}
		v.watch(driver.Event{Kind: driver.Stopped, Text: e.Text})
	case hostproto.PagePopup:
		v.watch(driver.Event{Kind: driver.Popup, URL: e.URL})
	case hostproto.PageMessage:
		v.watch(driver.Event{Kind: driver.Message, Text: e.Text})
	case hostproto.PageCrashed:
		v.watch(driver.Event{Kind: driver.Crashed})
	}
}

// decideEvent decides whether a frame may go on to an address, and says what that means for the page.
func (v *view) decideEvent(e hostproto.PageEvent) (allowed bool) {
	scheme, _, _ := strings.Cut(e.URL, ":")
	// These hold what the page itself wrote, and make no request.
	written := slices.Contains([]string{"about", "blob", "data"}, scheme)
	switch {
	case e.Download && (written || v.fence.Allows(e.URL)):
		v.watch(driver.Event{Kind: driver.Download, URL: e.URL})
	case written && !e.MainFrame, e.URL == "about:blank", v.fence.Allows(e.URL):
		allowed = true
	case e.MainFrame:
		v.watch(driver.Event{Kind: driver.Refused, URL: e.URL})
	default:
		v.watch(driver.Event{
			Kind: driver.Log, Type: driver.RequestLevel, Text: "GET " + e.URL + " refused: its origin is not granted",
		})
	}
	if e.Status >= 400 {
		v.watch(driver.Event{
			Kind: driver.Log, Type: driver.RequestLevel, Text: fmt.Sprintf("GET %s %d", e.URL, e.Status),
		})
	}
	switch {
	case !e.MainFrame:
	case !allowed:
		v.declined = true
		v.watch(driver.Event{Kind: driver.Moved}) // one that had started goes on to fail
	case e.Kind == hostproto.PageAction:
		v.watch(driver.Event{Kind: driver.NavigationExpected})
	default:
		v.status = e.Status
	}
	return allowed
}
