// Package chromium drives the user's Chromium or Chrome. Each profile is a browser process of its own, so
// that one fence holds for every request that the process makes, whichever frame, window or worker asks.
package chromium

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/run/launch"
)

// Profile is a running browser.
type Profile struct {
	line
	fence   driver.Fence
	context cdp.BrowserContextID // off the record
	gone    chan struct{}        // closed when the processes and the folder are

	// popups are the windows that pages opened, until they are closed. Only the pipe's reader uses it.
	popups map[target.ID]bool

	mu    sync.Mutex
	views []*view
}

// Start starts program with a new folder below parent. Both go at Close.
func Start(
	ctx context.Context, launcher *launch.Launcher, program, parent string, fence driver.Fence,
) (*Profile, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	process, connection, err := start(context.WithoutCancel(ctx), launcher, program, dir)
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	p := &Profile{
		line: line{pipe: connection}, fence: fence, gone: make(chan struct{}), popups: map[target.ID]bool{},
	}
	var complaints []byte
	go func() {
		defer close(p.gone)
		connection.read(p.handle)
		connection.close()
		for _, v := range p.openViews() {
			v.watch(driver.Event{Kind: driver.Crashed})
		}
		awaitEnd(process)
		complaints, _ = os.ReadFile(filepath.Join(dir, stderrFile))
		removeProfile(dir)
	}()
	if err := p.prepare(ctx); err != nil {
		p.Close()
		return nil, fault.Failed.Errorf("%s did not start; its last output was: %s",
			program, strings.TrimSpace(clip.Tail(string(complaints), 600)))
	}
	return p, nil
}

// awaitEnd gives a browser whose pipe has closed a moment to remove its temporary files.
func awaitEnd(process *launch.Process) {
	defer time.AfterFunc(time.Second, process.End).Stop()
	<-process.Done()
}

func (p *Profile) prepare(ctx context.Context) error {
	if err := p.SetFence(ctx); err != nil {
		return err
	}
	created, err := call(ctx, p.line, target.CreateBrowserContext, target.CreateBrowserContextParams{
		ProxyServer:     fmt.Sprintf("socks5://127.0.0.1:%d", p.fence.ProxyPort),
		ProxyBypassList: "<-loopback>", // loopback goes through it too
	})
	if err != nil {
		return err
	}
	p.context = created.BrowserContextID
	if _, err = call(ctx, p.line, target.SetDiscoverTargets,
		target.SetDiscoverTargetsParams{Discover: true, Filter: target.Filter{{Type: "page"}}}); err != nil {
		return err
	}
	_, err = call(ctx, p.line, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: p.context, EventsEnabled: new(true),
	})
	return err
}

// SetFence has every document, and every request to a closed port, wait for decideRequest.
func (p *Profile) SetFence(ctx context.Context) error {
	patterns := []*fetch.RequestPattern{{URLPattern: "*", ResourceType: network.ResourceTypeDocument}}
	for _, port := range p.fence.ClosedPorts() {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: fmt.Sprintf("*:%d/*", port)})
	}
	_, err := call(ctx, p.line, fetch.Enable, fetch.EnableParams{Patterns: patterns})
	return err
}

// Ended reports whether the browser has gone.
func (p *Profile) Ended() bool {
	select {
	case <-p.pipe.ended:
		return true
	default:
		return false
	}
}

// Close ends the browser and removes its folder.
func (p *Profile) Close() {
	p.pipe.close()
	<-p.gone
}

func (p *Profile) openViews() []*view {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.views)
}

func (p *Profile) view(is func(*view) bool) *view {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.views, is); at >= 0 {
		return p.views[at]
	}
	return nil
}

func (p *Profile) handle(m message) {
	if m.Session != "" {
		if v := p.view(func(v *view) bool { return v.session == m.Session }); v != nil {
			v.handle(m)
		} else if v := p.view(func(v *view) bool { return v.frameSessions[m.Session] }); v != nil {
			v.handleFrames(m)
		}
		return
	}
	on(m, fetch.RequestPaused, p.decideRequest)
	on(m, target.TargetCreated, func(e target.EventTargetCreated) {
		if e.TargetInfo.OpenerID != "" {
			p.popups[e.TargetInfo.TargetID] = true
			post(p.line, target.CloseTarget, target.CloseTargetParams{TargetID: e.TargetInfo.TargetID})
		}
	})
	on(m, target.TargetDestroyed, func(e target.EventTargetDestroyed) {
		delete(p.popups, e.TargetID)
		if v := p.view(func(v *view) bool { return v.target == e.TargetID }); v != nil {
			v.watch(driver.Event{Kind: driver.Crashed}) // the page closed its own window
		}
	})
	on(m, browser.DownloadWillBegin, func(e browser.EventDownloadWillBegin) {
		if v := p.view(func(v *view) bool { return v.frame == e.FrameID || v.frames[e.FrameID] }); v != nil {
			v.watch(driver.Event{Kind: driver.Download, URL: e.URL, Text: e.SuggestedFilename})
		}
	})
}

func (p *Profile) decideRequest(e fetch.EventRequestPaused) {
	var allowed bool
	if e.ResourceType == network.ResourceTypeDocument {
		allowed = p.fence.Allows(e.Request.URL) && !p.popups[target.ID(e.FrameID)]
	} else if to, err := origin.Of(e.Request.URL); err == nil {
		allowed = !slices.Contains(p.fence.ClosedPorts(), to.Port) // the pattern also matches within a path
	}
	if allowed {
		post(p.line, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		return
	}
	reason := network.ErrorReasonBlockedByClient
	if v := p.view(func(v *view) bool { return v.frame == e.FrameID }); v != nil &&
		e.ResourceType == network.ResourceTypeDocument {
		v.watch(driver.Event{Kind: driver.Refused, URL: e.Request.URL})
		reason = network.ErrorReasonAborted // the one reason that leaves the old document in place
	}
	post(p.line, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: reason})
}
