package browser

import (
	"context"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/picture"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

func lookSpec(name, description string) tool.Spec {
	return tool.Spec{
		Name:        name,
		Description: description,
		Permission:  policy.Browser,
		ReadOnly:    true,
		Classes:     []policy.Class{policy.Read},
	}
}

func (t *tools) snapshot() *tool.Tool {
	type arguments struct {
		onPage
		Find string `json:"find,omitempty" help:"only lines with this text"`
		Ref  string `json:"ref,omitempty" help:"only this element"`
		Line int    `json:"line,omitempty" help:"first line, from 1"`
	}
	spec := lookSpec("browser_snapshot", "The page's roles, names, text, states and refs.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.page(call, in.onPage)
		if err != nil {
			return nil, err
		}
		if in.Line < 0 {
			return nil, fault.InvalidArgument.Errorf("line is negative; the first line is 1")
		}
		return readPlan("read a page", func(ctx context.Context) (tool.Result, error) {
			observed, err := page.Snapshot(ctx, browser.Query{Ref: in.Ref, Find: in.Find, Line: in.Line})
			if err != nil {
				return tool.Result{}, err
			}
			result := shown(page, observed)
			result.Fields["lines"] = observed.Lines
			return result, nil
		}), nil
	})
}

func (t *tools) wait() *tool.Tool {
	type arguments struct {
		onPage
		Text    string `json:"text,omitempty"`
		Element string `json:"element,omitempty" help:"as in a snapshot: button \"Save\""`
		URL     string `json:"url,omitempty" help:"part of it"`
		Gone    bool   `json:"gone,omitempty"`
	}
	spec := lookSpec("browser_wait", "Wait until text, element or url is there (or gone), else for load. Returns met.")
	spec.Waits = true
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.page(call, in.onPage)
		if err != nil {
			return nil, err
		}
		if in.Gone && in.Text+in.Element+in.URL == "" {
			return nil, fault.InvalidArgument.Errorf("gone needs text, element or url")
		}
		return readPlan("wait for a page", func(ctx context.Context) (tool.Result, error) {
			met, err := page.Wait(ctx, browser.Condition{
				Text: in.Text, Element: in.Element, URL: in.URL, Gone: in.Gone,
			}, call.Wait)
			if err != nil {
				return tool.Result{}, err
			}
			fields := with(pageFields(page), tool.Fields{"met": met})
			if dialog := page.Dialog(); dialog != nil {
				fields["dialog"] = dialog
			}
			return tool.Result{Fields: fields}, nil
		}), nil
	})
}

func (t *tools) scroll() *tool.Tool {
	type arguments struct {
		onPage
		Ref       string `json:"ref,omitempty"`
		Direction string `json:"direction,omitempty" enum:"up,down,left,right,top,bottom"`
		Pixels    int    `json:"pixels,omitempty"`
	}
	spec := lookSpec("browser_scroll", "Scroll the page or the box around ref; ref alone is brought into view.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.target(call, in.onPage, in.Ref)
		if err != nil {
			return nil, err
		}
		if in.Pixels < 0 {
			return nil, fault.InvalidArgument.Errorf("pixels is negative; give a direction instead")
		}
		if in.Direction == "" && (in.Ref == "" || in.Pixels > 0) {
			in.Direction = "down"
		}
		return readPlan("scroll a page", func(ctx context.Context) (tool.Result, error) {
			observed, position, err := page.Scroll(ctx, browser.Action{On: page.on, Allowed: page.allowed}, in.Ref,
				in.Direction, in.Pixels)
			if err != nil {
				return tool.Result{}, err
			}
			result := shown(page.Page, observed)
			result.Fields["scroll"] = position
			return result, nil
		}), nil
	})
}

func (t *tools) logs() *tool.Tool {
	type arguments struct {
		onPage
		After  int    `json:"after,omitempty" help:"a cursor"`
		Errors bool   `json:"errors,omitempty" help:"only these"`
		Find   string `json:"find,omitempty"`
	}
	spec := lookSpec("browser_logs", "The page's console, exceptions with stacks, rejections and failed requests.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.page(call, in.onPage)
		if err != nil {
			return nil, err
		}
		return readPlan("read a page's log", func(context.Context) (tool.Result, error) {
			// The log of a page that failed to load is wanted most of all.
			if _, err := page.Origin(); fault.CodeOf(err) == fault.ScopeDenied {
				return tool.Result{}, err
			}
			logs := page.Logs(browser.LogQuery{After: in.After, Errors: in.Errors, Find: in.Find})
			fields := with(pageFields(page), tool.Fields{"cursor": logs.Cursor})
			if logs.Omitted > 0 {
				with(fields, tool.Fields{
					"truncated": true,
					"omitted":   logs.Omitted,
					"hint":      "older entries did not fit; narrow with errors or find",
				})
			}
			if logs.Dropped > 0 {
				fields["dropped"] = logs.Dropped
			}
			return tool.Result{Fields: fields, Body: logs.Text}, nil
		}), nil
	})
}

func (t *tools) screenshot() *tool.Tool {
	type arguments struct {
		onPage
		FullPage bool `json:"fullPage,omitempty"`
	}
	spec := lookSpec("browser_screenshot", "A PNG of the part of the page in view.")
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.page(call, in.onPage)
		if err != nil {
			return nil, err
		}
		return readPlan("take a screenshot of a page", func(ctx context.Context) (_ tool.Result, err error) {
			var png []byte
			var cut bool
			if in.FullPage {
				png, cut, err = page.CaptureWhole(ctx)
			} else {
				png, err = page.Capture(ctx)
			}
			if err != nil {
				return tool.Result{}, err
			}
			fitted, err := picture.Fit(png)
			if err != nil {
				return tool.Result{}, err
			}
			fields := with(pageFields(page), fitted.Fields())
			if cut {
				fields["truncated"] = true
				fields["hint"] = "the page is larger; belay_browser_scroll brings the " +
					"rest into view"
			}
			return tool.Result{Fields: fields, Image: fitted.PNG}, nil
		}), nil
	})
}
