package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

const (
	// maxReadAttempts is how often reading starts over because the page went elsewhere.
	maxReadAttempts = 20
	// maxLines is how many refs' lines are kept for approval cards.
	maxLines = 5000
	// footer is room for the line that says what a snapshot left out, in bytes.
	footer = 200
)

// Query chooses a part of a snapshot.
type Query struct {
	Ref  string `json:"ref,omitempty"`
	Find string `json:"find,omitempty"`
	Line int    `json:"line,omitempty"`
	Near string `json:"near,omitempty"` // the ref to start by, if the page is too long to show whole
}

// Observation is a page's current state, with what happened on the way there.
type Observation struct {
	Text      string     `json:"text"`
	Lines     int        `json:"lines"`
	Truncated bool       `json:"truncated"`
	Unsettled bool       `json:"unsettled"` // it was still at work when the wait ended
	Frames    []frameRef `json:"frames"`    // of other origins, which the script cannot read

	URL    string       `json:"-"`
	Title  string       `json:"-"`
	Status int          `json:"-"`
	Dialog *Dialog      `json:"-"`
	Popup  string       `json:"-"` // the address of a window that it asked for
	Offer  *OfferedFile `json:"-"`
	Errors int          `json:"-"` // how many it has logged since the last observation
}

// Snapshot returns the page as it is now.
func (p *Page) Snapshot(ctx context.Context, query Query) (Observation, error) {
	return p.observe(ctx, query, false)
}

func (p *Page) observe(ctx context.Context, query Query, settle bool) (Observation, error) {
	observed, err := p.readWithFrames(ctx, query, settle)
	if err != nil && !errors.Is(err, errDialog) {
		return Observation{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	observed.URL, observed.Title, observed.Status, observed.Errors = p.url, p.title, p.status, p.log.takeErrors()
	observed.Dialog = cmp.Or(p.dialog, p.alert)
	observed.Offer = p.offer
	p.alert = nil
	if p.dialog != nil {
		observed.Text = p.dialog.snapshot()
		return observed, nil
	}
	if len(p.lines) > maxLines {
		clear(p.lines)
	}
	for line := range strings.Lines(observed.Text) {
		if ref, said, ok := strings.Cut(strings.TrimSpace(line), "] "); ok && strings.HasPrefix(ref, "[") {
			p.lines[ref[1:]] = strings.Clone(clip.Line(said, 200))
		}
	}
	return observed, nil
}

// LastDescription returns what the last snapshot that showed a ref said of it.
func (p *Page) LastDescription(ref string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dialog != nil {
		return p.dialog.snapshot()
	}
	return p.lines[ref]
}

// The refs of an open dialog.
const (
	Accept  = "accept"
	Dismiss = "dismiss"
)

func (d *Dialog) snapshot() string {
	accept := `button "OK"`
	if d.Type == "prompt" {
		accept = `textbox "Answer"`
		if d.Default != "" {
			accept += fmt.Sprintf(" value=%q", clip.Line(d.Default, 200))
		}
	}
	return fmt.Sprintf("%s dialog %q\n [%s] %s\n [%s] button \"Cancel\"", d.Type, d.Text, Accept, accept, Dismiss)
}

func (p *Page) readWithFrames(ctx context.Context, query Query, settle bool) (observed Observation, err error) {
	frame := frameOf(query.Ref)
	if _, isFrame := p.frameAddress(query.Ref); isFrame {
		frame, query.Ref = query.Ref, ""
	}
	if frame == "" {
		if path := framePath(query.Near); len(path) > 0 {
			query.Near = path[0]
		}
		observed, err = p.read(ctx, query, settle)
	} else {
		observed, err = p.readFrame(ctx, frame, query, clip.Body-footer, settle)
		if errors.Is(err, driver.ErrLost) {
			err = staleRef(frame)
		}
	}
	if err == nil {
		err = p.addFrames(ctx, &observed, query.Find, settle)
	}
	return observed, err
}

// observeArgs are the arguments of the script's step look.
type observeArgs struct {
	Query
	Budget int              `json:"budget"`
	Limits map[string]int64 `json:"limits,omitempty"`
}

// read takes a snapshot of the document that the page ends up on.
func (p *Page) read(ctx context.Context, query Query, settle bool) (observed Observation, err error) {
	limits := p.browsers.timeouts
	args := observeArgs{Query: query, Budget: clip.Body - footer}
	var waits time.Duration
	var settled time.Time // when the wait for the present document ends
	documents := -1
	for looks := 0; looks < maxReadAttempts; {
		before, err := p.awaitNavigation(ctx)
		if err != nil {
			return observed, err
		}
		if before.documents != documents {
			documents = before.documents
			settled = time.Now().Add(limits.settle)
		}
		if settle {
			waits = limits.parse + max(0, time.Until(settled))
			args.Limits = map[string]int64{
				"parseMs": limits.parse.Milliseconds(), "settleMs": time.Until(settled).Milliseconds(),
			}
		}
		err = p.runScript(ctx, driver.Request{Step: "look", Args: args}, waits, &observed)
		after := p.now()
		switch {
		case errors.Is(err, driver.ErrLost):
			p.awaitNextDocument(ctx, before)
			looks++
		case err != nil:
			return observed, err
		case after.mayNavigate() || after.documents != before.documents:
			looks++
		case settle && !observed.Unsettled && after.fetching > 0:
			observed.Unsettled = p.awaitScripts(ctx, settled) != nil
			if observed.Unsettled {
				return observed, nil
			}
		default:
			return observed, nil
		}
	}
	return observed, fault.TargetBusy.Errorf("the page keeps loading other pages; belay_browser_logs shows which")
}

// awaitNavigation waits until the page is not navigating.
func (p *Page) awaitNavigation(ctx context.Context) (state, error) {
	err := p.runOnView(ctx, p.browsers.timeouts.server, func(ctx context.Context, _ driver.View) error {
		return p.until(ctx, func(s state) bool { return !s.mayNavigate() })
	})
	return p.now(), err
}

// awaitNextDocument covers the moment between the loss of a document and the event for the next.
func (p *Page) awaitNextDocument(ctx context.Context, lost state) {
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	_ = p.until(ctx, func(s state) bool { return s.steps != lost.steps }) // the caller tries again either way
}

func (p *Page) awaitScripts(ctx context.Context, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return cmp.Or(p.until(ctx, func(s state) bool { return s.fetching == 0 || s.mayNavigate() }), ctx.Err())
}

// Capture returns the visible part of the page as a PNG, at any scale.
func (p *Page) Capture(ctx context.Context) (png []byte, err error) {
	err = p.capture(ctx, func(ctx context.Context, view driver.View) (err error) {
		png, err = view.Capture(ctx)
		return err
	})
	return png, err
}

// CaptureWhole returns the page from its top as a PNG, and whether its end had to be left out.
func (p *Page) CaptureWhole(ctx context.Context) (png []byte, cut bool, err error) {
	err = p.capture(ctx, func(ctx context.Context, view driver.View) (err error) {
		png, cut, err = view.CaptureWhole(ctx)
		return err
	})
	return png, cut, err
}

func (p *Page) capture(ctx context.Context, take func(context.Context, driver.View) error) error {
	if _, err := p.awaitNavigation(ctx); err != nil {
		return err
	}
	if err := p.runScript(ctx, driver.Request{Step: "where"}, 0, nil); err != nil {
		return err
	}
	return p.runOnView(ctx, p.browsers.timeouts.answer, take)
}
