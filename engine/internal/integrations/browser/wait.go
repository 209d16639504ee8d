package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"belay/engine/internal/integrations/browser/driver"
)

const (
	// waitSlice is how long the script waits at a time, so that a cancelled wait does not go on in the page.
	waitSlice = 2 * time.Second
	// framePoll is how often frames of other origins are looked at during a wait.
	framePoll = 200 * time.Millisecond
)

// Condition is what Wait waits for: all of its parts, or the page's load if it has none.
type Condition struct {
	Text    string `json:"text,omitempty"`
	Element string `json:"element,omitempty"` // part of a snapshot's line
	URL     string `json:"url,omitempty"`     // part of the address
	Gone    bool   `json:"gone,omitempty"`    // waits for their absence instead
}

// waitArgs are the arguments of the script's step wait.
type waitArgs struct {
	Condition
	Ms           int64 `json:"ms"`
	MsWithFrames int64 `json:"msWithFrames"`
}

// waitResult is what one document says of a condition.
type waitResult struct {
	Unmet  []string   `json:"unmet"`  // of "text", "element", "url" and "load"
	Frames []frameRef `json:"frames"` // of other origins, in which text and elements count too
}

// Wait reports whether a condition became true in time. A dialog ends the wait.
func (p *Page) Wait(ctx context.Context, condition Condition, limit time.Duration) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		arriving, cancel := context.WithDeadline(ctx, deadline)
		before, err := p.awaitNavigation(arriving)
		cancel()
		var met bool
		if err == nil {
			met, err = p.waitInDocument(ctx, condition, deadline)
		}
		switch {
		case errors.Is(err, driver.ErrLost):
			p.awaitNextDocument(ctx, before)
		case errors.Is(err, errDialog), errors.Is(err, context.DeadlineExceeded):
			return false, nil
		case err != nil, met:
			return met, err
		}
		if !time.Now().Before(deadline) {
			return false, nil
		}
	}
}

// waitInDocument waits for one slice in the page's present document, and then looks into its frames.
func (p *Page) waitInDocument(ctx context.Context, condition Condition, deadline time.Time) (bool, error) {
	slice := min(waitSlice, max(0, time.Until(deadline)))
	withFrames := min(slice, framePoll)
	args := waitArgs{condition, slice.Milliseconds(), withFrames.Milliseconds()}
	var own waitResult
	if err := p.runScript(ctx, driver.Request{Step: "wait", Args: args}, slice, &own); err != nil {
		return false, err
	}
	searching, cancel := context.WithDeadline(ctx, deadline.Add(p.browsers.timeouts.answer))
	defer cancel()
	met, err := p.isMetWithFrames(searching, condition, own)
	if !met && len(own.Unmet) == 0 {
		p.AwaitChange(ctx, withFrames) // the page's own document has not waited
	}
	return met, err
}

// isMetWithFrames joins what the page's own document says of a condition with what its frames say. Something
// is there if any of them has it, and gone if none has.
func (p *Page) isMetWithFrames(ctx context.Context, condition Condition, own waitResult) (bool, error) {
	condition.URL = "" // only the page's own address counts
	unmet, waiting := own.Unmet, own.Frames
	for len(waiting) > 0 {
		if met := len(unmet) == 0; met != condition.Gone {
			return met, nil
		}
		var inner waitResult
		request := driver.Request{Step: "wait", Args: waitArgs{Condition: condition}, Frame: waiting[0].Ref}
		err := p.runInFrame(ctx, request, 0, &inner)
		waiting = append(waiting[1:], inner.Frames...)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case errors.Is(err, errDialog):
			return false, err
		case err != nil: // a frame that cannot be read shows nothing
		case condition.Gone:
			unmet = inner.Unmet
		default:
			unmet = slices.DeleteFunc(unmet, func(part string) bool {
				return part != "url" && !slices.Contains(inner.Unmet, part)
			})
		}
	}
	return len(unmet) == 0, nil
}
