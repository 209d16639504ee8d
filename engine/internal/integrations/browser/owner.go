package browser

import (
	"context"
	"errors"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

// What the owner does in the workbench uses points, not refs, and waits for nobody's turn.

// gestureTime is how long after a click or key of the owner's a page may open a picker or a new tab.
const gestureTime = 5 * time.Second

// ownersGesture is what the owner's last click or key has caused.
type ownersGesture struct {
	at       time.Time
	pickers  int             // how many have opened on this page, so that an answer names its own
	picking  bool            // the last of them is open
	pickerIn driver.Document // nil for the page's own
	newTab   string          // an address
	refused  string          // an address
}

func (o ownersGesture) recent() bool { return time.Since(o.at) < gestureTime }

// Send passes on one gesture of the owner's.
func (p *Page) Send(ctx context.Context, gesture driver.Input) error {
	p.update(func(s *state) {
		s.alerts = maxAlerts // a person wants to read an alert
		if gesture.Pointer == nil || gesture.Pointer.Clicks > 0 {
			s.owner = ownersGesture{at: time.Now(), pickers: s.owner.pickers}
		}
	})
	return withoutDialog(p.input(ctx, gesture))
}

// Wheel scrolls whatever is at a point.
func (p *Page) Wheel(ctx context.Context, x, y, pixels float64) error {
	return withoutDialog(p.runScript(ctx, driver.Request{
		Step: "wheel", Args: map[string]float64{"x": x, "y": y, "pixels": pixels},
	}, 0, nil))
}

// Answer answers the open dialog, if there still is one.
func (p *Page) Answer(yes bool, text string) {
	p.update(func(s *state) { s.owner.at = time.Now() })
	p.answer(yes, text)
}

// Picker is a choice that a browser would ask for in a window of its own.
type Picker struct {
	ID       int            `json:"id"`
	Type     string         `json:"type" help:"select, or the type of an input element, such as file or date"`
	Value    string         `json:"value"`
	Options  []PickerOption `json:"options,omitempty"`
	Multiple bool           `json:"multiple,omitempty"`
	Accept   string         `json:"accept,omitempty"`
}

// PickerOption is an option of a drop-down list.
type PickerOption struct {
	Value    string `json:"value"`
	Label    string `json:"label"`
	Disabled bool   `json:"disabled,omitempty"`
}

// Picker returns the picker that the owner has opened, or nil.
func (p *Page) Picker(ctx context.Context) (picker *Picker) {
	turn := p.now().owner
	if !turn.picking {
		return nil
	}
	if p.runScript(ctx, driver.Request{Step: "picker", In: turn.pickerIn}, 0, &picker) != nil || picker == nil {
		return nil // its document has gone
	}
	picker.ID = turn.pickers
	return picker
}

// Pick is the owner's answer to a Picker. With neither a value nor files, it closes the picker.
type Pick struct {
	ID    int     `json:"id"`
	Value *string `json:"value,omitempty"`
	Files []File  `json:"files,omitempty"`
}

// Pick answers a picker.
func (p *Page) Pick(ctx context.Context, pick Pick) error {
	size := 0
	for _, file := range pick.Files {
		size += len(file.Data)
	}
	if size > MaxTransfer {
		return fault.LimitExceeded.Errorf("the files are over %d MiB, the most that one upload may have",
			MaxTransfer>>20)
	}
	var turn ownersGesture
	p.update(func(s *state) {
		turn = s.owner
		if turn.pickers == pick.ID {
			s.owner.picking, s.owner.at = false, time.Now()
		}
	})
	switch {
	case pick.Value == nil && len(pick.Files) == 0:
		return nil
	case !turn.picking || turn.pickers != pick.ID:
		return fault.StaleSnapshot.Errorf("the page is no longer asking for that choice")
	}
	return withoutDialog(p.runScript(ctx, driver.Request{Step: "pick", Args: pick, In: turn.pickerIn}, 0, nil))
}

// OwnersLinks returns the addresses that the owner's last gesture has asked for in a new tab, and that were refused.
func (p *Page) OwnersLinks() (newTab, refused string) {
	turn := p.now().owner
	return turn.newTab, turn.refused
}

// TakeNewTab returns the address that the owner's last gesture has asked for in a new tab, once.
func (p *Page) TakeNewTab() (address string) {
	p.update(func(s *state) { address, s.owner.newTab = s.owner.newTab, "" })
	return address
}

func withoutDialog(err error) error {
	if errors.Is(err, errDialog) {
		return nil
	}
	return err
}

// AwaitChange waits until something happens to the page, or at most for limit.
func (p *Page) AwaitChange(ctx context.Context, limit time.Duration) {
	p.mu.Lock()
	progress := p.progress
	p.mu.Unlock()
	select {
	case <-progress:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}
