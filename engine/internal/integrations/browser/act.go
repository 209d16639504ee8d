package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
)

// Action is the context of something done to a page.
type Action struct {
	// On is the origin for which it was approved. It is refused if the page has gone elsewhere.
	On origin.Origin
	// Allowed is asked when the action's turn comes, and can refuse it.
	Allowed func() error
	// Began is called once the page has been, or may have been, affected.
	Began func()
}

// Navigate goes to an address, or else makes one of hostproto's moves, and returns the page afterwards.
// It also brings back a page that hangs or has crashed, though without its history.
func (p *Page) Navigate(ctx context.Context, a Action, address, move string) (Observation, error) {
	p.profile.gateway.expectAddress(address)
	return p.act(ctx, a, "", func() error {
		p.mu.Lock()
		showsAlert := p.dialog != nil && p.dialog.Type == "alert"
		broken := p.view == nil || p.stuck || p.crashed || showsAlert
		p.asked = cmp.Or(address, p.asked)
		p.mu.Unlock()
		if broken {
			if move == hostproto.PageReload {
				address, move = p.Reloads(), ""
			}
			if err := p.replaceView(ctx); err != nil {
				return err
			}
		}
		p.answer(false, "")
		p.update(func(s *state) {
			// A move, or a jump to a fragment, may never start a load. Any other address does, however late.
			if address != "" && (s.documents == 0 || !strings.Contains(address, "#")) {
				s.expectNavigation(p.browsers.timeouts.server)
			} else {
				s.expectNavigation(p.browsers.timeouts.start)
			}
		})
		return p.runOnView(ctx, p.browsers.timeouts.server, func(ctx context.Context, view driver.View) error {
			started, err := view.Navigate(ctx, address, move)
			if err != nil || !started {
				p.update(func(s *state) { s.expected = time.Time{} })
			}
			if err == nil && !started {
				return fault.InvalidArgument.Errorf("there is no page to go %s to", move)
			}
			a.Began()
			return err
		})
	})
}

// Reloads returns the address that a reload would load.
func (p *Page) Reloads() string {
	now := p.now()
	if _, err := origin.Of(now.url); err != nil {
		return now.asked
	}
	return now.url
}

// Click does with the mouse what gesture says, at an element. Its X and Y are not read.
func (p *Page) Click(ctx context.Context, a Action, ref string, gesture driver.Pointer) (Observation, error) {
	return p.act(ctx, a, ref, func() error {
		if ref == Accept || ref == Dismiss {
			return p.answerFor(a, ref == Accept, p.defaultAnswer())
		}
		return p.click(ctx, a, ref, gesture)
	})
}

func (p *Page) click(ctx context.Context, a Action, ref string, gesture driver.Pointer) error {
	at, err := p.aim(ctx, a, ref, aimOptions{hover: gesture.Clicks == 0})
	if err != nil {
		return err
	}
	gesture.X, gesture.Y = at.X, at.Y
	a.Began()
	return p.input(ctx, driver.Input{Pointer: &gesture})
}

// aimOptions is how an element is aimed at.
type aimOptions struct {
	hover    bool // it may be disabled
	noScroll bool // it must be in view already
}

// aim returns the point of the page at which the mouse reaches an element.
func (p *Page) aim(ctx context.Context, a Action, ref string, how aimOptions) (at driver.Point, err error) {
	err = p.prepare(ctx, a, "aim", map[string]any{"ref": ref, "hover": how.hover, "still": how.noScroll}, &at)
	if err == nil {
		err = p.toPage(ctx, ref, &at, how.noScroll)
	}
	return at, err
}

// Drag drags one element onto another.
func (p *Page) Drag(ctx context.Context, a Action, ref, onto string) (Observation, error) {
	return p.act(ctx, a, onto, func() (err error) {
		// Bringing the target into view first leaves both in view, if any scrolling does.
		if _, err := p.aim(ctx, a, onto, aimOptions{hover: true}); err != nil {
			return err
		}
		var drag driver.Drag
		drag.From, err = p.aim(ctx, a, ref, aimOptions{})
		if err == nil {
			drag.To, err = p.aim(ctx, a, onto, aimOptions{hover: true, noScroll: true})
		}
		if err != nil {
			return err
		}
		a.Began()
		return p.input(ctx, driver.Input{Drag: &drag})
	})
}

// SetSize gives the page's view a size. A page that has no view yet opens with it.
func (p *Page) SetSize(ctx context.Context, size driver.Size) error {
	p.mu.Lock()
	shown := p.view != nil && !p.crashed && !p.stuck && p.size != size
	p.mu.Unlock()
	if shown {
		err := p.runOnView(ctx, p.browsers.timeouts.answer, func(ctx context.Context, view driver.View) error {
			return view.Resize(ctx, size)
		})
		if err != nil {
			return err
		}
	}
	p.update(func(*state) { p.size = size })
	return nil
}

// Resize is SetSize as an action: it returns the page once that has settled in its new size.
func (p *Page) Resize(ctx context.Context, a Action, size driver.Size) (Observation, error) {
	return p.act(ctx, a, "", func() error {
		if err := p.SetSize(ctx, size); err != nil {
			return err
		}
		a.Began()
		return p.runScript(ctx, driver.Request{Step: "resized"}, 0, nil)
	})
}

// Fill gives a field a value, and presses Enter in it if submit is set.
func (p *Page) Fill(ctx context.Context, a Action, ref, text string, submit bool) (Observation, error) {
	p.profile.gateway.expectData()
	return p.act(ctx, a, ref, func() error {
		if ref == Accept {
			return p.answerFor(a, true, text)
		}
		var toggle *driver.Point
		if err := p.prepare(ctx, a, "fill", map[string]any{"ref": ref, "text": text}, &toggle); err != nil {
			return err
		}
		a.Began()
		if toggle != nil {
			if err := p.toPage(ctx, ref, toggle, false); err != nil {
				return err
			}
			click := driver.Pointer{X: toggle.X, Y: toggle.Y, Clicks: 1}
			if err := p.input(ctx, driver.Input{Pointer: &click}); err != nil {
				return err
			}
		}
		if !submit {
			return nil
		}
		enter, _ := driver.ParseKey("Enter") // a known name
		return p.input(ctx, driver.Input{Key: &enter})
	})
}

// Press presses keys in an element, or else wherever the focus is. Enter and Escape answer a dialog.
func (p *Page) Press(ctx context.Context, a Action, ref string, keys []driver.Key) (Observation, error) {
	if slices.ContainsFunc(keys, func(key driver.Key) bool { return strings.TrimSpace(key.Text) != "" }) {
		p.profile.gateway.expectData()
	}
	return p.act(ctx, a, ref, func() error {
		isAnswer := len(keys) == 1 && (keys[0].Key == "Enter" || keys[0].Key == "Escape")
		if isAnswer && p.Dialog() != nil {
			return p.answerFor(a, keys[0].Key == "Enter", p.defaultAnswer())
		}
		if err := p.prepare(ctx, a, "focus", map[string]any{"ref": ref}, nil); err != nil {
			return err
		}
		a.Began()
		for _, key := range keys {
			if err := cmp.Or(a.Allowed(), p.stillOn(a, ref)); err != nil {
				return err
			}
			if err := p.input(ctx, driver.Input{Key: &key}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Position is how far a box has been scrolled, in pixels.
type Position struct {
	X    int `json:"x"`
	Y    int `json:"y"`
	MaxY int `json:"maxY"`
}

// Scroll scrolls the box around an element, or else the page. With no direction it brings the element into
// view, and with no pixels it scrolls most of a screen.
func (p *Page) Scroll(ctx context.Context, a Action, ref, direction string, pixels int) (Observation, Position, error) {
	args := map[string]any{"ref": ref, "direction": direction}
	if pixels > 0 {
		args["pixels"] = pixels
	}
	near := ref
	if direction != "" {
		near = ""
	}
	var position Position
	observed, err := p.act(ctx, a, near, func() error { return p.prepare(ctx, a, "scroll", args, &position) })
	return observed, position, err
}

// act does something when its turn comes, and returns the page once it has settled. An Observation can come with
// an error that says where the page was not allowed to go.
func (p *Page) act(ctx context.Context, a Action, near string, do func() error) (Observation, error) {
	release, err := p.lock(ctx)
	if err != nil {
		return Observation{}, err
	}
	defer release()
	if err := a.Allowed(); err != nil {
		return Observation{}, err
	}
	p.update(func(s *state) { s.recentEvents, s.owner = recentEvents{}, ownersGesture{pickers: s.owner.pickers} })
	waiting := p.Dialog()
	if err := do(); err != nil {
		// A dialog that the action opened is its outcome; one that was there before is in its way.
		wasThereBefore := waiting != nil && p.Dialog() == waiting
		if !errors.Is(err, errDialog) || wasThereBefore {
			return Observation{}, err
		}
	}
	arrived, err := p.awaitNavigation(ctx)
	if err == nil && (arrived.failure != "" || arrived.documents == 0) {
		return Observation{}, cmp.Or(p.navigationError(arrived), nothingShownError(arrived))
	}
	observed, err := p.observe(ctx, Query{Near: near}, true)
	if err != nil {
		return Observation{}, err
	}
	now := p.now()
	observed.Popup = now.popup
	return observed, p.navigationError(now)
}

// navigationError says where the page could not go, or returns nil.
func (p *Page) navigationError(s state) error {
	if s.refused != "" {
		if err := p.browsers.checkAddress(p.profile.Session, s.refused); err != nil {
			return fault.ScopeDenied.Errorf("the page was not allowed to leave: %v", err)
		}
	}
	if s.failure != "" {
		return loadFailure(s.failure)
	}
	return nil
}

func nothingShownError(s state) error {
	if s.offer != nil {
		return fault.InvalidArgument.Errorf(
			"that address is a file, not a page; open a page of its origin and use belay_browser_download")
	}
	return fault.Failed.Errorf("the server sent nothing to show; check the address")
}

// prepare runs the step with which an action starts, in the document that holds the element args["ref"].
func (p *Page) prepare(ctx context.Context, a Action, step string, args map[string]any, result any) error {
	if _, err := p.awaitNavigation(ctx); err != nil {
		return err
	}
	ref, _ := args["ref"].(string)
	err := p.runScript(ctx, p.requestAt(a, ref, step, args), 0, result)
	if errors.Is(err, driver.ErrLost) {
		return fault.StaleSnapshot.Errorf("the page has just gone elsewhere; belay_browser_snapshot shows it")
	}
	return err
}

func (p *Page) stillOn(a Action, ref string) error {
	if on, err := p.OriginOf(ref); err != nil || on != a.On {
		return cmp.Or(err, fault.StaleSnapshot.Errorf("the page has moved to %s; look at it again", on))
	}
	return nil
}

func (p *Page) input(ctx context.Context, gesture driver.Input) error {
	err := p.runOnView(ctx, p.browsers.timeouts.answer, func(ctx context.Context, view driver.View) error {
		return view.Input(ctx, gesture)
	})
	if errors.Is(err, driver.ErrLost) {
		return nil // the input took the page elsewhere
	}
	return err
}

// defaultAnswer returns what OK answers to the open dialog.
func (p *Page) defaultAnswer() string {
	if dialog := p.Dialog(); dialog != nil {
		return dialog.Default
	}
	return ""
}

func (p *Page) answerFor(a Action, yes bool, text string) error {
	if err := p.stillOn(a, ""); err != nil {
		return err
	}
	if !p.answer(yes, text) {
		return fault.StaleSnapshot.Errorf("the page has no dialog open; belay_browser_snapshot shows it")
	}
	a.Began()
	return nil
}
