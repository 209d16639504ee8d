package chromium

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/integrations/browser/driver"
)

// maxRequests is how many requests in flight are followed for one view.
const maxRequests = 2000

// request is one in flight.
type request struct {
	label           string // its method and address
	address         string // its start, which holds the host
	loader          cdp.LoaderID
	frame           cdp.FrameID
	isScriptOrFrame bool // a script or a frame, which the page's hooks cannot see while it loads
	logged          bool
}

// navigation is the main frame's, from its request to its commit.
type navigation struct {
	id      network.RequestID // which is also its loader's id
	status  int
	failure string
}

func (v *view) handle(m message) {
	switch domain, _, _ := strings.Cut(m.Method, "."); domain {
	case "Network":
		on(m, network.RequestWillBeSent, v.requested)
		on(m, network.ResponseReceived, v.answered)
		on(m, network.LoadingFinished, func(e network.EventLoadingFinished) { v.forget(e.RequestID) })
		on(m, network.LoadingFailed, v.failed)
	case "Page":
		v.handlePage(m)
	case "Runtime", "Target":
		v.handleFrames(m)
	case "Input":
		on(m, input.DragIntercepted, func(e input.EventDragIntercepted) { v.swapDragged(e.Data) })
	case "Log":
		on(m, log.EntryAdded, func(e log.EventEntryAdded) {
			// What the browser itself refuses, such as CORS and content policy.
			if e.Entry.Level == log.EntryLevelError && e.Entry.Source != log.EntrySourceNetwork {
				v.watch(driver.Event{Kind: driver.Log, Type: "error", Text: e.Entry.Text})
			}
		})
	case "Inspector":
		if m.Method == inspector.TargetCrashed.Method {
			v.watch(driver.Event{Kind: driver.Crashed})
		}
	}
}

func (v *view) handlePage(m message) {
	on(m, page.FrameAttached, func(e page.EventFrameAttached) { v.frames[e.FrameID] = true })
	on(m, page.FrameDetached, func(e page.EventFrameDetached) {
		delete(v.frames, e.FrameID)
		v.forgetAll(func(r request) bool { return r.frame == e.FrameID }) // it may have moved to another process
	})
	on(m, page.FrameRequestedNavigation, func(e page.EventFrameRequestedNavigation) {
		if e.FrameID == v.frame && e.Disposition == page.ClientNavigationDispositionCurrentTab &&
			strings.HasPrefix(e.URL, "http") {
			v.watch(driver.Event{Kind: driver.NavigationExpected})
		}
	})
	on(m, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		if e.FrameID == v.frame && e.NavigationType != page.NavigatedWithinDocumentNavigationTypeHistoryAPI {
			v.watch(driver.Event{Kind: driver.Moved})
		}
	})
	on(m, page.FrameNavigated, v.committed)
	on(m, page.WindowOpen, func(e page.EventWindowOpen) { v.watch(driver.Event{Kind: driver.Popup, URL: e.URL}) })
	on(m, page.JavascriptDialogOpening, func(e page.EventJavascriptDialogOpening) {
		v.watch(driver.Event{Kind: driver.Dialog,
			Type:    string(e.Type),
			Text:    e.Message,
			Default: e.DefaultPrompt,
			Answer: func(yes bool, text string) {
				post(v.line, page.HandleJavaScriptDialog,
					page.HandleJavaScriptDialogParams{Accept: yes, PromptText: text})
			}})
	})
}

func (v *view) committed(e page.EventFrameNavigated) {
	if e.Frame.ID != v.frame {
		return
	}
	v.setWorld("")
	clear(v.frames)
	v.forgetAll(func(r request) bool { return r.loader != e.Frame.LoaderID })
	var ended navigation
	if v.navigation.id == network.RequestID(e.Frame.LoaderID) {
		ended, v.navigation = v.navigation, navigation{}
	}
	// The failure goes in the same event, or whoever waits could take the browser's error page for the page.
	event := driver.Event{Kind: driver.Committed, URL: e.Frame.URL, Status: ended.status}
	laterUnderWay := v.navigation.id != ""
	switch {
	case laterUnderWay, e.Frame.UnreachableURL == "":
	case ended.status >= 400 && !strings.Contains(ended.failure, "AUTH"):
		event.Text = fmt.Sprintf("the server answered %d with an empty page", ended.status)
	default:
		event.Text = cmp.Or(ended.failure, "the browser gives no reason")
	}
	v.watch(event)
	if laterUnderWay {
		v.watch(driver.Event{Kind: driver.Started})
	}
}

func (v *view) requested(e network.EventRequestWillBeSent) {
	main := e.Type == network.ResourceTypeDocument && e.FrameID == v.frame
	if main {
		v.navigation = navigation{id: e.RequestID}
		v.watch(driver.Event{Kind: driver.Started})
	}
	if len(v.requests) >= maxRequests || strings.HasSuffix(e.Request.URL, "/favicon.ico") {
		return
	}
	v.forget(e.RequestID) // a redirect keeps its id
	isScriptOrFrame := e.Type == network.ResourceTypeScript || e.Type == network.ResourceTypeDocument
	// A worker's script has no loader, and its end is reported to the worker.
	shaping := !main && e.LoaderID != "" && isScriptOrFrame
	v.requests[e.RequestID] = request{
		label:           e.Request.Method + " " + clip.Line(e.Request.URL, 500),
		address:         clip.Head(e.Request.URL, 500),
		loader:          e.LoaderID,
		frame:           e.FrameID,
		isScriptOrFrame: shaping,
	}
	if shaping {
		v.watch(driver.Event{Kind: driver.Fetching})
	}
}

func (v *view) answered(e network.EventResponseReceived) {
	if e.RequestID == v.navigation.id {
		v.navigation.status = int(e.Response.Status)
	}
	if e.Response.Status >= 400 {
		v.logRequest(e.RequestID, fmt.Sprint(e.Response.Status))
	}
}

func (v *view) failed(e network.EventLoadingFailed) {
	if strings.Contains(e.ErrorText, "ERR_SOCKS") {
		e.ErrorText = v.profile.fence.WhyFailed(v.requests[e.RequestID].address)
	}
	if strings.Contains(e.ErrorText, "ERR_BLOCKED_BY_CLIENT") {
		v.logRequest(e.RequestID, "refused: its origin is not granted")
	} else if !e.Canceled {
		v.logRequest(e.RequestID, "failed: "+cmp.Or(e.ErrorText, string(e.BlockedReason)))
	}
	v.forget(e.RequestID)
	if e.RequestID != v.navigation.id {
		return
	}
	v.navigation.failure = e.ErrorText // told when the browser's error page commits
	if e.Canceled {
		v.navigation = navigation{}
		v.watch(driver.Event{Kind: driver.Stopped})
	}
}

func (v *view) logRequest(id network.RequestID, outcome string) {
	if r, ok := v.requests[id]; ok && !r.logged {
		r.logged = true
		v.requests[id] = r
		v.watch(driver.Event{Kind: driver.Log, Type: driver.RequestLevel, Text: r.label + " " + outcome})
	}
}

func (v *view) forget(id network.RequestID) {
	if v.requests[id].isScriptOrFrame {
		v.watch(driver.Event{Kind: driver.Fetched})
	}
	delete(v.requests, id)
}

func (v *view) forgetAll(which func(request) bool) {
	for id, r := range v.requests {
		if which(r) {
			v.forget(id)
		}
	}
}

// SeesRequests is true: the browser tells of every failed request, with its cause.
func (*view) SeesRequests() bool { return true }
