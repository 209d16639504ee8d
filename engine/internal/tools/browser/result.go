package browser

import (
	"context"
	"maps"
	"net/http"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// maxShownAddress is how much of an address a result or a card's summary holds, in bytes.
const maxShownAddress = 500

// pageFields returns the fields of every result that holds a page's words.
func pageFields(page *browser.Page) tool.Fields {
	address, title := page.Where()
	fields := tool.Fields{"pageId": page.ID, "url": clip.Line(address, maxShownAddress), "untrusted": true}
	if title != "" {
		fields["title"] = title
	}
	return fields
}

func shown(page *browser.Page, observed browser.Observation) tool.Result {
	fields := pageFields(page)
	if observed.Status >= http.StatusBadRequest {
		fields["httpStatus"] = observed.Status
	}
	if observed.Truncated {
		fields["truncated"], fields["lines"] = true, observed.Lines
	}
	if observed.Unsettled {
		fields["settled"] = false
	}
	if waiting := page.Waiting(); waiting != nil {
		fields["awaitingDestinations"] = waiting
	}
	if observed.Errors > 0 {
		fields["newErrors"] = observed.Errors
	}
	if observed.Dialog != nil {
		fields["dialog"] = observed.Dialog
	}
	if offer := observed.Offer; offer != nil {
		fields["download"] = tool.Fields{
			"url": clip.Line(offer.URL, 200), "hint": "not saved; belay_browser_download with only pageId takes it",
		}
	}
	return tool.Result{Fields: fields, Body: observed.Text}
}

// resultAfterAction returns the result of an action, and opens the window that the page asked for.
func (t *tools) resultAfterAction(
	ctx context.Context, call *tool.Call, page *browser.Page, observed browser.Observation, err error,
) (tool.Result, error) {
	if err != nil && observed.URL == "" {
		return tool.Result{}, err
	}
	result := shown(page, observed)
	if observed.Popup == "" || err != nil {
		return result, err
	}
	popup := tool.Fields{"url": clip.Line(observed.Popup, maxShownAddress)}
	result.Fields["popup"] = popup
	to, invalid := origin.Of(observed.Popup)
	if invalid != nil {
		popup["hint"] = "not opened: a new window needs an http or https address"
		return result, nil
	}
	if err := t.browsers.Check(t.sessionOf(call), to); err != nil {
		return result, err
	}
	// What was approved for this origin says nothing of another.
	if on, _ := page.Origin(); on != to {
		popup["hint"] = "not opened; belay_browser_open opens it"
		return result, nil
	}
	opened, _, err := t.openPage(ctx, opening{
		session: t.sessionOf(call), workspaceID: call.Workspace.ID, address: observed.Popup, size: page.Size(),
		began: func() {},
	})
	if opened != nil {
		popup["pageId"] = opened.ID
	}
	return result, err
}

// readPlan returns the plan of a call that only looks at a page.
func readPlan(summary string, act func(context.Context) (tool.Result, error)) *tool.Plan {
	return &tool.Plan{
		Effect: policy.Effect{Classes: []policy.Class{policy.Read}}, Summary: summary,
		Act: func(ctx context.Context, _ *tool.Run) (tool.Result, error) { return act(ctx) },
	}
}

func with(fields, more tool.Fields) tool.Fields {
	maps.Copy(fields, more)
	return fields
}
