package browser

import (
	"context"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// maxText is the most that one fill may enter, in bytes.
const maxText = 100_000

func inputSpec(name, description string) tool.Spec {
	return tool.Spec{
		Name:        name,
		Description: description,
		Permission:  policy.Browser,
		Classes:     []policy.Class{policy.Change, policy.External},
	}
}

// input returns the plan of a call that acts on a page. what completes "wants to … on ORIGIN".
func (t *tools) input(
	call *tool.Call, page target, what string, do func(context.Context, browser.Action) (browser.Observation, error),
) *tool.Plan {
	plan := &tool.Plan{
		Effect: effectOnOrigin(policy.Change, page.on), Summary: what + " on " + page.on.String(),
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			observed, err := do(ctx, page.action(run))
			return t.resultAfterAction(ctx, call, page.Page, observed, err)
		},
	}
	plan.OwnSandbox = t.sessionOf(call).Owns(page.on)
	plan.Scope = "input to pages on " + page.on.String()
	return plan
}

func (t *tools) click() *tool.Tool {
	type arguments struct {
		onPage
		Ref    string `json:"ref"`
		Kind   string `json:"kind,omitempty" enum:"double,right,hover"`
		DragTo string `json:"dragTo,omitempty" help:"a ref to drag it onto"`
	}
	spec := inputSpec("browser_click",
		"Click a ref; returns the settled page. Refs accept and dismiss answer a dialog.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.target(call, in.onPage, in.Ref)
		if err != nil {
			return nil, err
		}
		if in.DragTo != "" {
			if in.Kind != "" {
				return nil, fault.InvalidArgument.Errorf("give kind or dragTo, not both")
			}
			return t.dragging(call, page, in.Ref, in.DragTo)
		}
		gesture := driver.Pointer{Clicks: 1, Right: in.Kind == "right"}
		what := "click in a page"
		switch in.Kind {
		case "double":
			gesture.Clicks = 2
		case "hover":
			gesture.Clicks, what = 0, "hover in a page"
		}
		if in.Ref == browser.Accept || in.Ref == browser.Dismiss {
			what = in.Ref + " a page's dialog"
		}
		plan := t.input(call, page, what, func(ctx context.Context, a browser.Action) (browser.Observation, error) {
			return page.Click(ctx, a, in.Ref, gesture)
		})
		plan.Evidence = page.evidence(in.Ref)
		return plan, nil
	})
}

func (t *tools) dragging(call *tool.Call, page target, ref, onto string) (*tool.Plan, error) {
	to, err := page.OriginOf(onto)
	if err != nil {
		return nil, err
	}
	if to != page.on {
		return nil, fault.Unsupported.Errorf("dragTo is on %s and ref on %s; a drag stays on one origin", to, page.on)
	}
	drag := func(ctx context.Context, a browser.Action) (browser.Observation, error) {
		return page.Drag(ctx, a, ref, onto)
	}
	plan := t.input(call, page, "drag in a page", drag)
	plan.Evidence = page.evidence(ref, hostproto.Detail{Label: "Onto", Text: page.LastDescription(onto)})
	return plan, nil
}

func (t *tools) fill() *tool.Tool {
	type arguments struct {
		onPage
		Ref    string `json:"ref"`
		Text   string `json:"text"`
		Submit bool   `json:"submit,omitempty" help:"then press Enter"`
	}
	spec := inputSpec("browser_fill",
		"Set a field's text, a select's option, or a checkbox to true or false; returns the settled page.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.target(call, in.onPage, in.Ref)
		if err != nil {
			return nil, err
		}
		if len(in.Text) > maxText {
			return nil, fault.LimitExceeded.Errorf("text is over %d bytes; send a file with belay_browser_upload",
				maxText)
		}
		what := "fill in a field"
		if in.Submit {
			what += " and submit it"
		}
		plan := t.input(call, page, what, func(ctx context.Context, a browser.Action) (browser.Observation, error) {
			return page.Fill(ctx, a, in.Ref, in.Text, in.Submit)
		})
		plan.Evidence = page.evidence(in.Ref, hostproto.Detail{Label: "Text", Text: in.Text})
		return plan, nil
	})
}

func (t *tools) key() *tool.Tool {
	type arguments struct {
		onPage
		Keys []string `json:"keys" help:"Enter, Escape, Tab, ArrowDown, Control+a, x …"`
		Ref  string   `json:"ref,omitempty" help:"focus it first"`
	}
	spec := inputSpec("browser_key", "Press keys; returns the settled page.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.target(call, in.onPage, in.Ref)
		if err != nil {
			return nil, err
		}
		keys, err := driver.ParseKeys(in.Keys)
		if err != nil {
			return nil, err
		}
		plan := t.input(call, page, "press keys in a page",
			func(ctx context.Context, a browser.Action) (browser.Observation, error) {
				return page.Press(ctx, a, in.Ref, keys)
			})
		plan.Evidence = page.evidence(in.Ref, hostproto.Detail{Label: "Keys", Text: strings.Join(in.Keys, " ")})
		return plan, nil
	})
}
