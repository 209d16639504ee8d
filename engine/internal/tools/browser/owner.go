package browser

// What the owner does to a page in the workbench.

import (
	"context"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/tool"
)

// takeover is an empty result. It has a sentence for the log if the call took a page from its session.
type takeover struct{ sentence string }

// takeOver gives a page's input to the owner.
func (t *tools) takeOver(id string) (*browser.Page, takeover, error) {
	page, err := t.browsers.Page("", id)
	if err != nil {
		return nil, takeover{}, err
	}
	previous, err := t.Layout.SetHolder(id, hostproto.OwnerHolds)
	if err != nil || previous == hostproto.OwnerHolds {
		return page, takeover{}, err
	}
	if s, err := t.Sessions.Get(page.SessionID()); err == nil {
		s.Events.Add("control_revoked", tool.Fields{"panelId": id})
	}
	return page, takeover{"took over a page"}, nil
}

type wheelTurn struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Pixels float64 `json:"pixels"`
}

type gesture struct {
	PageID string          `json:"pageId"`
	Click  *driver.Pointer `json:"click"`
	Drag   *driver.Drag    `json:"drag"`
	Pick   *browser.Pick   `json:"pick" help:"the answer to a picker"`
	Wheel  *wheelTurn      `json:"wheel"`
	Key    string          `json:"key,omitempty"`
	Text   string          `json:"text,omitempty"`
	Answer *bool           `json:"answer" help:"of the page's dialog; text goes with it"`
}

func (t *tools) ownersInput(ctx context.Context, in gesture) (takeover, error) {
	if in.Click != nil && in.Click.Clicks <= 0 {
		// A move of the mouse that was on its way must not undo Hand back.
		if panel, _, err := t.Layout.Panel(in.PageID); err != nil || panel.Holder != hostproto.OwnerHolds {
			return takeover{}, err
		}
	}
	page, taken, err := t.takeOver(in.PageID)
	switch {
	case err != nil:
		return taken, err
	case in.Answer != nil:
		page.Answer(*in.Answer, in.Text)
		return taken, nil
	case in.Pick != nil:
		return taken, page.Pick(ctx, *in.Pick)
	case in.Drag != nil:
		return taken, page.Send(ctx, driver.Input{Drag: in.Drag})
	case in.Wheel != nil:
		return taken, page.Wheel(ctx, in.Wheel.X, in.Wheel.Y, in.Wheel.Pixels)
	case in.Click != nil:
		in.Click.Clicks = min(max(in.Click.Clicks, 0), 3)
		return taken, page.Send(ctx, driver.Input{Pointer: in.Click})
	case in.Key != "":
		key, err := driver.ParseKey(in.Key)
		if err != nil {
			return taken, err
		}
		return taken, page.Send(ctx, driver.Input{Key: &key})
	case in.Text != "":
		return taken, page.Send(ctx, driver.Input{Text: in.Text})
	}
	return taken, fault.InvalidArgument.Errorf("give one of click, drag, wheel, key, text, pick and answer")
}

type moveParams struct {
	PageID string `json:"pageId"`
	URL    string `json:"url,omitempty"`
	Move   string `json:"move,omitempty" enum:"back,forward,reload"`
}

func (t *tools) ownersMove(ctx context.Context, in moveParams) (takeover, error) {
	switch in.Move {
	case hostproto.PageBack, hostproto.PageForward, hostproto.PageReload:
		in.URL = ""
	default:
		page, err := t.browsers.Page("", in.PageID)
		if err != nil {
			return takeover{}, err
		}
		in.URL = origin.Complete(strings.TrimSpace(in.URL), page.Session().Origins())
		in.Move = ""
		if err := t.checkForOwner(page, in.URL); err != nil {
			return takeover{}, err
		}
	}
	page, taken, err := t.takeOver(in.PageID)
	if err != nil {
		return taken, err
	}
	_, err = page.Navigate(ctx, browser.Action{Allowed: func() error { return nil }, Began: func() {}}, in.URL, in.Move)
	return taken, err
}

// checkForOwner says in the owner's words why a page may not go to an address, or returns nil.
func (t *tools) checkForOwner(page *browser.Page, address string) error {
	to, err := origin.Of(address)
	if err != nil {
		return fault.InvalidArgument.Errorf("%q is not a web address; pages open only http and https",
			clip.Line(address, 100))
	}
	if s := page.Session(); !to.In(s.Origins()) && !s.Owns(to) {
		return fault.ScopeDenied.Errorf("this agent's pages may not go to %s; add it to the session's origins", to)
	}
	return t.browsers.Check(page.Session(), to)
}

type pageParams struct {
	PageID string `json:"pageId"`
}

type openedTab struct {
	PanelID string `json:"panelId"`
}

func (t *tools) openTab(ctx context.Context, in pageParams) (openedTab, error) {
	page, err := t.browsers.Page("", in.PageID)
	if err != nil {
		return openedTab{}, err
	}
	address := page.TakeNewTab()
	if address == "" {
		return openedTab{}, fault.TargetNotFound.Errorf("that tab has been opened already")
	}
	if err := t.checkForOwner(page, address); err != nil {
		return openedTab{}, err
	}
	_, workspaceID, err := t.Layout.Panel(page.ID)
	if err != nil {
		return openedTab{}, err
	}
	opened, _, err := t.openPage(ctx, opening{
		session: page.Session(), workspaceID: workspaceID, address: address, size: page.Size(),
		holder: hostproto.OwnerHolds, began: func() {},
	})
	if opened == nil {
		return openedTab{}, err
	}
	return openedTab{opened.ID}, t.Layout.Focus(opened.ID)
}
