package browser

// The script cannot see into a frame of another origin, so the engine runs it there separately. The refs in such a
// frame start with the frame's own: e5e12 is an element in the frame e5.

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
)

const (
	// maxFrames is how many frames of other origins one snapshot reads.
	maxFrames = 8
	// minFrameBudget is the room that a frame gets in a snapshot that is already full, in bytes.
	minFrameBudget = 600
)

// frameRef names a frame of another origin, as a snapshot found it.
type frameRef struct {
	Ref     string `json:"ref"`
	Address string `json:"address"` // its src attribute; it may have gone elsewhere since
}

var refInFrame = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:e\d+)+)e\d+$`)
})

// frameOf returns the ref of the frame that holds an element, or "" for the page's own document.
func frameOf(ref string) string {
	if parts := refInFrame().FindStringSubmatch(ref); parts != nil {
		return parts[1]
	}
	return ""
}

// framePath returns the refs that lead to a frame, the outermost first.
func framePath(frame string) (path []string) {
	for ; frame != ""; frame = frameOf(frame) {
		path = slices.Insert(path, 0, frame)
	}
	return path
}

// OriginOf returns the origin of the document that holds an element, if the session may still use it.
func (p *Page) OriginOf(ref string) (origin.Origin, error) {
	frame := frameOf(ref)
	if frame == "" {
		return p.Origin()
	}
	address, known := p.frameAddress(frame)
	if !known {
		return origin.Origin{}, staleRef(ref)
	}
	on, err := origin.OfDocument(address)
	if err != nil {
		return p.OriginOf(frame) // a sandboxed frame holds what its parent wrote
	}
	return on, p.browsers.Check(p.profile.Session, on)
}

func staleRef(ref string) error {
	return fault.StaleSnapshot.Errorf("%s is not on the page now; belay_browser_snapshot gives the current refs",
		clip.Line(ref, 40))
}

func (p *Page) frameAddress(frame string) (address string, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	address, known = p.frames[frame]
	return address, known
}

// requestAt returns the request for a step on an element. The step is refused unless it runs on a's origin.
func (p *Page) requestAt(a Action, ref, step string, args any) driver.Request {
	request := driver.Request{Step: step, Args: args, Frame: frameOf(ref), Origin: a.On.String()}
	if address, known := p.frameAddress(request.Frame); known {
		if _, err := origin.OfDocument(address); err != nil {
			request.Origin = "null"
		}
	}
	return request
}

// documentFor returns where a request is to run.
func documentFor(ctx context.Context, view driver.View, request driver.Request) (driver.Document, error) {
	switch {
	case request.In != nil:
		return request.In, nil
	case request.Frame != "":
		return view.Frame(ctx, framePath(request.Frame))
	}
	return view, nil
}

// toPage turns a point in the document that holds an element into one in the page. Unless still is set, it
// scrolls the frames around the element into view.
func (p *Page) toPage(ctx context.Context, ref string, at *driver.Point, still bool) error {
	for frame := frameOf(ref); frame != ""; frame = frameOf(frame) {
		args := map[string]any{"ref": frame, "at": *at, "still": still}
		request := driver.Request{Step: "through", Args: args, Frame: frameOf(frame)}
		if err := p.runScript(ctx, request, 0, at); err != nil {
			return err
		}
	}
	return nil
}

// addFrames reads the frames that an observation names, and the frames in those, into its text.
func (p *Page) addFrames(ctx context.Context, observed *Observation, find string, settle bool) error {
	waiting := observed.Frames
	for read := 0; len(waiting) > 0; read++ {
		frame := waiting[0]
		waiting = waiting[1:]
		inner := Observation{Text: "… not shown: the page has too many frames; use belay_browser_snapshot with its ref"}
		if read < maxFrames {
			var err error
			budget := max((clip.Body-footer-len(observed.Text))/(len(waiting)+1), minFrameBudget)
			inner, err = p.readFrame(ctx, frame.Ref, Query{Find: find}, budget, settle)
			if errors.Is(err, errDialog) || ctx.Err() != nil {
				return err
			} else if err != nil {
				inner = Observation{Text: "… not shown: " + p.whyNotShown(frame, err)}
			}
		} else {
			p.noteFrame(frame.Ref, frame.Address)
		}
		if find != "" && inner.Lines == 0 && !strings.Contains(observed.Text, "["+frame.Ref+"] ") {
			inner.Text = ""
		}
		observed.Text = insertBelow(observed.Text, frame.Ref, inner.Text)
		observed.Truncated = observed.Truncated || inner.Truncated
		waiting = append(waiting, inner.Frames...)
	}
	return nil
}

// runInFrame is runScript for a frame. One that hangs must not make the page around it count as stuck.
func (p *Page) runInFrame(ctx context.Context, request driver.Request, waits time.Duration, result any) error {
	ctx, cancel := context.WithTimeout(ctx, waits+p.browsers.timeouts.afterHang)
	defer cancel()
	return p.runScript(ctx, request, waits, result)
}

// readFrame takes a snapshot in a frame.
func (p *Page) readFrame(
	ctx context.Context, frame string, q Query, budget int, settle bool,
) (s Observation, err error) {
	limits := p.browsers.timeouts
	args := observeArgs{Query: q, Budget: budget}
	if settle {
		half := limits.settle.Milliseconds() / 2
		args.Limits = map[string]int64{"parseMs": half, "settleMs": half}
	}
	err = p.runInFrame(ctx, driver.Request{Step: "look", Args: args, Frame: frame}, limits.settle, &s)
	return s, err
}

func (p *Page) noteFrame(frame, address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.frames) > maxLines {
		clear(p.frames)
	}
	p.frames[frame] = address
}

func (p *Page) whyNotShown(frame frameRef, err error) string {
	if _, invalid := origin.Of(frame.Address); invalid == nil {
		if refused := p.browsers.checkAddress(p.profile.Session, frame.Address); refused != nil {
			return refused.Error()
		}
	}
	why := err.Error()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		why = "it did not answer"
	case errors.Is(err, driver.ErrLost):
		why = "it has not loaded"
	}
	if frame.Address == "" {
		return why
	}
	return fmt.Sprintf("%s; belay_browser_open opens %s as a page", why, clip.Line(frame.Address, 300))
}

// insertBelow puts lines under the line of a ref, one step further in. With no such line they go at the end.
func insertBelow(text, ref, inner string) string {
	if inner == "" {
		return text
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" })
	at := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(strings.TrimLeft(line, " "), "["+ref+"] ")
	})
	if at < 0 {
		return strings.Join(append(lines, inner), "\n")
	}
	indent := "\n " + lines[at][:strings.IndexByte(lines[at], '[')]
	lines[at] += indent + strings.ReplaceAll(inner, "\n", indent)
	return strings.Join(lines, "\n")
}
