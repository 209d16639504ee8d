// Package browser declares the browser tools, and serves the workbench's browser panel.
package browser

import (
	"context"
	"path/filepath"

	"belay/engine/hostproto"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/integrations/browser/webview"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/run/proxy"
	"belay/engine/internal/tool"
)

// tools is the area. A page's id is also its panel's.
type tools struct {
	*area.Parts
	browsers *browser.Browsers
	host     *webview.Host
}

// New returns the browser area.
func New(p *area.Parts) (area.Area, error) {
	t := &tools{
		Parts:    p,
		browsers: browser.New(p.Launcher, filepath.Join(p.Home, "browser")),
		host:     webview.NewHost(p.Host.Call),
	}
	p.Layout.Handle(hostproto.PanelBrowser, workspace.Kind{Closed: func(panel hostproto.Panel) {
		if page, err := t.browsers.Page("", panel.Ref); err == nil {
			page.Close()
		}
	}})
	return area.Area{
		Name: "Browser",
		Tools: []*tool.Tool{
			t.open(), t.navigate(), t.snapshot(), t.wait(), t.click(), t.fill(), t.key(), t.scroll(),
			t.logs(), t.screenshot(), t.download(), t.upload(),
		},
		Methods: t.methods(),
		Close:   t.browsers.Close,
	}, nil
}

// onPage is the argument that names a page.
type onPage struct {
	PageID string `json:"pageId"`
}

func (t *tools) page(call *tool.Call, in onPage) (*browser.Page, error) {
	return t.browsers.Page(call.Session.ID, in.PageID)
}

func (t *tools) sessionOf(call *tool.Call) browser.Session {
	current := call.Session.Current
	return browser.Session{
		ID: call.Session.ID, Life: call.Session.Life, Origins: func() []string { return current().Origins },
		Folder:  call.Workspace.Path,
		Listens: func(port int) bool { return t.Launcher.Listens(call.Session.ID, port) },
		NewLink: func(pages *browser.Gateway) (*proxy.Link, error) {
			return t.Network.NewPagesLink(call.Session.ID, pages, t.Launcher.Environ())
		},
	}
}

// effectOnOrigin returns the effect of a call of this class that sends something to an origin.
func effectOnOrigin(class policy.Class, to origin.Origin) policy.Effect {
	effect := policy.Effect{Classes: []policy.Class{class}}
	if !to.Loopback() {
		effect.Classes = append(effect.Classes, policy.External)
	}
	return effect
}

// target is a page that a call is about to act on.
type target struct {
	*browser.Page
	on      origin.Origin
	allowed func() error
}

// target returns a page that the session may act on now, at the element ref if that is not "".
func (t *tools) target(call *tool.Call, in onPage, ref string) (target, error) {
	page, err := t.page(call, in)
	if err != nil {
		return target{}, err
	}
	found := target{Page: page, allowed: t.control(call, page)}
	if err := found.allowed(); err != nil {
		return found, err
	}
	found.on, err = page.OriginOf(ref)
	return found, err
}

func (t *tools) control(call *tool.Call, page *browser.Page) func() error {
	return func() error { return t.Layout.CheckControl(page.ID, call.Session.ID) }
}

func (g target) action(run *tool.Run) browser.Action {
	return browser.Action{On: g.on, Allowed: g.allowed, Began: func() { run.Effect(tool.Unknown) }}
}

// evidence shows the page and, if ref is set, the element, followed by more.
func (g target) evidence(ref string, more ...hostproto.Detail) func(context.Context) (tool.Evidence, error) {
	address, _ := g.Where()
	details := []hostproto.Detail{{Label: "Page", Text: address}}
	if said := g.LastDescription(ref); said != "" {
		details = append(details, hostproto.Detail{Label: "Element", Text: said})
	}
	return tool.FixedEvidence(append(details, more...)...)
}
