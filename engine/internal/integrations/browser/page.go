package browser

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
)

// timeouts is how long a page is waited for. None of it is spent on a page that is ready.
type timeouts struct {
	answer    time.Duration // for a step that has nothing to wait for
	afterHang time.Duration // instead of any other, once the page has failed to answer
	start     time.Duration // for an expected navigation to start
	server    time.Duration // for a navigation to commit
	parse     time.Duration
	settle    time.Duration
}

var defaultTimeouts = timeouts{
	answer: 10 * time.Second, afterHang: 2 * time.Second, start: 3 * time.Second,
	server: 30 * time.Second, parse: 7 * time.Second, settle: 3 * time.Second,
}

// errDialog ends whatever waits for a page that is now waiting itself.
var errDialog = fault.TargetBusy.Errorf(
	`the page has a dialog open; answer it with belay_browser_click, ref "accept" or "dismiss"`)

// Page is one page of a session. Its view can be replaced, and its id, refs and log go on.
type Page struct {
	ID       string
	browsers *Browsers
	profile  *profile
	changed  func(*Page)
	closed   func(*Page)
	turn     chan struct{} // holds a token while something acts on the page
	log      log

	mu sync.Mutex
	state
	view     driver.View
	views    int                     // how many it has had; a replaced one's events are ignored
	free     context.Context         // ends, with the cause, when the page can no longer answer
	stop     context.CancelCauseFunc // ends free
	progress chan struct{}           // closed and replaced whenever state changes
	refs     int
	lines    map[string]string // what snapshots said of each ref, for approval cards
	frames   map[string]string // the address of each frame of another origin, by its ref
	size     driver.Size
}

func newPage(id string, b *Browsers, owner *profile, changed, closed func(*Page)) *Page {
	p := &Page{
		ID: id, browsers: b, profile: owner, changed: changed, closed: closed,
		turn: make(chan struct{}, 1), progress: make(chan struct{}), lines: map[string]string{},
		frames: map[string]string{}, size: driver.DefaultSize,
	}
	p.free, p.stop = context.WithCancelCause(context.Background())
	p.stop(fault.TargetBusy.Errorf("the page is still opening"))
	return p
}

// SessionID returns whose page it is.
func (p *Page) SessionID() string { return p.profile.ID }

// Session returns whose page it is, for opening another.
func (p *Page) Session() Session { return p.profile.Session }

// Size returns the size of the page's view.
func (p *Page) Size() driver.Size {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

// Where returns the page's address and title as last seen.
func (p *Page) Where() (address, title string) {
	now := p.now()
	return now.url, now.title
}

// Origin returns the origin that the page is on, if the session may still use it.
func (p *Page) Origin() (origin.Origin, error) {
	on, err := origin.OfDocument(p.now().url)
	if err != nil {
		return on, fault.Failed.Errorf(
			"the page is empty, as its last address did not load; use belay_browser_navigate")
	}
	return on, p.browsers.Check(p.profile.Session, on)
}

// Close closes the page. Calls that wait for it end.
func (p *Page) Close() {
	b := p.browsers
	b.mu.Lock()
	_, open := b.pages[p.ID]
	delete(b.pages, p.ID)
	b.mu.Unlock()
	if open {
		p.dropView(notFound(p.ID), true)
		p.closed(p)
	}
}

func (p *Page) dropView(why error, permanently bool) {
	p.mu.Lock()
	view := p.view
	p.view, p.gone = nil, p.gone || permanently
	p.views++
	p.failWaits(why)
	p.mu.Unlock()
	if view != nil {
		view.Close()
	}
}

// failWaits ends every wait for the page, and makes why the result of later waits. It needs p.mu.
func (p *Page) failWaits(why error) {
	p.stop(why)
	p.resume()
	p.stop(why)
}

// resume needs p.mu.
func (p *Page) resume() { p.free, p.stop = context.WithCancelCause(context.Background()) }

// replaceView gives the page a new view, which is the one way out of a hang under both drivers.
func (p *Page) replaceView(ctx context.Context) error {
	p.dropView(fault.TargetBusy.Errorf("the page is being opened again"), false)
	p.mu.Lock()
	number := p.views
	p.state = state{url: p.url, asked: p.asked, gone: p.gone, owner: ownersGesture{pickers: p.owner.pickers}}
	p.mu.Unlock()
	view, err := p.browsers.openView(ctx, p.profile, p.Size(), func(e driver.Event) { p.watch(number, e) })
	if err != nil {
		return err
	}
	p.mu.Lock()
	gone := p.gone
	if !gone {
		p.view = view
		p.resume()
	}
	p.mu.Unlock()
	if gone {
		view.Close()
		return notFound(p.ID)
	}
	return nil
}

// lock waits until nothing else acts on the page.
func (p *Page) lock(ctx context.Context) (release func(), err error) {
	select {
	case p.turn <- struct{}{}:
		return func() { <-p.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// runOnView runs work on the view, and ends it when the page hangs, opens a dialog, crashes or is closed.
func (p *Page) runOnView(
	ctx context.Context, limit time.Duration, work func(context.Context, driver.View) error,
) error {
	p.mu.Lock()
	view, free := p.view, p.free
	if p.stuck {
		limit = p.browsers.timeouts.afterHang
	}
	p.mu.Unlock()
	if free.Err() != nil {
		return context.Cause(free)
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(free, cancel)()
	err := work(bounded, view)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case free.Err() != nil:
		return context.Cause(free)
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	}
	p.update(func(s *state) { s.stuck = true })
	return fault.TargetBusy.Errorf("the page did not answer within %v: its server is slow or its script is stuck; "+
		"try again, or start again with belay_browser_navigate", limit)
}

// runScript runs one of the script's steps, and decodes its value into result unless that is nil. waits is how
// long the step itself may wait.
func (p *Page) runScript(ctx context.Context, request driver.Request, waits time.Duration, result any) error {
	p.mu.Lock()
	request.Refs = p.refs
	documents := p.documents
	p.mu.Unlock()
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	err = p.runOnView(ctx, p.browsers.timeouts.answer+waits, func(ctx context.Context, view driver.View) error {
		document, err := documentFor(ctx, view, request)
		if err == nil {
			encoded, err = document.Evaluate(ctx, encoded)
		}
		return err
	})
	if err != nil {
		return err
	}
	var reply driver.Reply
	if err := json.Unmarshal(encoded, &reply); err != nil {
		return err
	}
	p.noteReply(request, reply, documents)
	if strings.HasPrefix(reply.URL, "chrome-error:") && request.Frame != "" {
		return driver.ErrLost
	}
	// The fence has kept the page on granted origins, but the owner may have taken one back since.
	if on, err := origin.OfDocument(reply.URL); err == nil {
		if err := p.browsers.Check(p.profile.Session, on); err != nil {
			return err
		}
	}
	if err := reply.Err(); err != nil || result == nil || reply.Value == nil {
		return err
	}
	return json.Unmarshal(reply.Value, result)
}

func (p *Page) noteReply(request driver.Request, reply driver.Reply, documents int) {
	if request.Frame != "" {
		p.noteFrame(request.Frame, clip.Head(reply.URL, maxAddress))
	}
	p.mu.Lock()
	p.refs, p.stuck = max(p.refs, reply.Refs), false
	current := p.documents == documents && request.Frame == "" && request.In == nil
	changed := current && (p.title != reply.Title || p.url != reply.URL)
	if current {
		p.url = clip.Head(reply.URL, maxAddress)
		p.title = reply.Title
	}
	p.mu.Unlock()
	if changed {
		p.changed(p)
	}
}
