package browser

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
)

const (
	// viewWait is how long browser.view waits for a change, and so how long a page that nobody watches any
	// more goes on being captured.
	viewWait = 5 * time.Second
	// A page that stands still is captured less and less often.
	firstFrameGap = 50 * time.Millisecond
	lastFrameGap  = 800 * time.Millisecond
)

func (t *tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[originParams, area.None]{
			Name:        "host.origin",
			Description: "Closes the port of the host's own web interface to every page.",
			Serve:       t.closeOrigin,
			Unlogged:    true,
		},
		area.Method[area.None, area.None]{
			Name:        hostproto.BrowserAttach,
			Description: "Says that the host serves the `page.*` methods from now on.",
			Serve:       t.attach,
			Unlogged:    true,
		},
		area.Method[hostproto.PageEvent, area.None]{
			Name:        hostproto.PageEventMethod,
			Description: "A notification from such a host of what happened in a page.",
			Serve:       t.pageEvent,
			Unlogged:    true,
		},
		area.Method[viewParams, frame]{
			Name:        "browser.view",
			Description: "A picture of a page, once it differs from the one whose `cursor` is `after`.",
			Serve:       t.view,
			Unlogged:    true,
		},
		area.Method[gesture, takeover]{
			Name: "browser.input",
			Description: "Sends one click, drag, wheel turn, key, text or answer to a page, and takes the page " +
				"over. A click with `clicks: 0` only moves the mouse, and only in a page that is taken over.",
			Serve:         t.ownersInput,
			Log:           func(_ gesture, out takeover) string { return out.sentence },
			CanPartlyFail: true,
		},
		area.Method[moveParams, takeover]{
			Name:          "browser.go",
			Description:   "Opens `url` in a page, or makes a `move`, and takes the page over.",
			Serve:         t.ownersMove,
			Log:           func(_ moveParams, out takeover) string { return out.sentence },
			CanPartlyFail: true,
		},
		area.Method[pageParams, openedTab]{
			Name:        "browser.openTab",
			Description: "Opens the new tab that the owner's last click or key asked for.",
			Serve:       t.openTab,
			Log:         func(pageParams, openedTab) string { return "opened a link in a new page" },
		},
	}
}

type originParams struct {
	Origin string `json:"origin"`
}

func (t *tools) closeOrigin(ctx context.Context, in originParams) (area.None, error) {
	own, err := origin.Of(in.Origin)
	if err != nil {
		return area.None{}, err
	}
	return area.None{}, t.browsers.ClosePort(ctx, own.Port)
}

func (t *tools) attach(context.Context, area.None) (area.None, error) {
	t.browsers.Attach(t.host)
	return area.None{}, nil
}

func (t *tools) pageEvent(_ context.Context, event hostproto.PageEvent) (area.None, error) {
	t.host.Handle(event)
	return area.None{}, nil
}

// frame is a page as the workbench shows it.
type frame struct {
	Cursor  string          `json:"cursor"`
	URL     string          `json:"url"`
	Width   int             `json:"width"`
	Height  int             `json:"height"`
	PNG     []byte          `json:"png,omitempty"` // left out if nothing has changed, or there is no picture now
	Dialog  *browser.Dialog `json:"dialog,omitempty"`
	Picker  *browser.Picker `json:"picker,omitempty"`
	NewTab  bool            `json:"newTab,omitempty" help:"browser.openTab has one to open"`
	Problem string          `json:"problem,omitempty"`
}

func (t *tools) frameOf(ctx context.Context, page *browser.Page) frame {
	size := page.Size()
	f := frame{Width: size.Width, Height: size.Height}
	png, err := page.Capture(ctx)
	f.URL, _ = page.Where()
	f.Dialog = page.Dialog()
	f.Picker = page.Picker(ctx)
	newTab, refused := page.OwnersLinks()
	f.NewTab = newTab != ""
	if refused != "" {
		err = cmp.Or(err, t.checkForOwner(page, refused))
	}
	if f.Dialog == nil && err != nil && !errors.Is(err, driver.ErrLost) {
		f.Problem = err.Error()
	}
	described, _ := json.Marshal(f) // plain data
	sum := sha256.Sum256(append(described, png...))
	f.Cursor = hex.EncodeToString(sum[:12])
	f.PNG = png
	return f
}

type viewParams struct {
	PageID string `json:"pageId"`
	After  string `json:"after,omitempty"`
}

func (t *tools) view(ctx context.Context, in viewParams) (frame, error) {
	page, err := t.browsers.Page("", in.PageID)
	if err != nil {
		return frame{}, err
	}
	deadline := time.Now().Add(viewWait)
	for gap := firstFrameGap; ; gap = min(2*gap, lastFrameGap) {
		if in.After != "" {
			page.AwaitChange(ctx, gap)
		}
		f := t.frameOf(ctx, page)
		if f.Cursor != in.After {
			return f, nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			f.PNG = nil
			return f, nil
		}
	}
}
