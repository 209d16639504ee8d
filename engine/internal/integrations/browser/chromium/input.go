package chromium

import (
	"cmp"
	"context"

	"github.com/chromedp/cdproto/input"

	"belay/engine/internal/integrations/browser/driver"
)

// Input sends real input. A gesture's events go out together and only the last is waited for: a move alone
// would be held back until the next frame.
func (v *view) Input(ctx context.Context, gesture driver.Input) (err error) {
	switch {
	case gesture.Pointer != nil:
		events := mouseEvents(*gesture.Pointer)
		last := len(events) - 1
		for _, event := range events[:last] {
			post(v.line, input.DispatchMouseEvent, event)
		}
		_, err = call(ctx, v.line, input.DispatchMouseEvent, events[last])
	case gesture.Drag != nil:
		err = v.drag(ctx, *gesture.Drag)
	case gesture.Key != nil:
		down, up := keyEvents(*gesture.Key)
		post(v.line, input.DispatchKeyEvent, down)
		_, err = call(ctx, v.line, input.DispatchKeyEvent, up)
	default:
		_, err = call(ctx, v.line, input.InsertText, input.InsertTextParams{Text: gesture.Text})
	}
	return err
}

// dragSteps is how many moves a drag has. Pages take the first few pixels for an unsteady click.
const dragSteps = 6

// drag moves the mouse with its button held. If the page starts a drag and drop, the browser hands that over,
// since it has no window in which to run it.
func (v *view) drag(ctx context.Context, d driver.Drag) (err error) {
	post(v.line, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	v.swapDragged(nil)
	for _, event := range mouseEvents(driver.Pointer{X: d.From.X, Y: d.From.Y, Clicks: 1})[:2] {
		post(v.line, input.DispatchMouseEvent, event)
	}
	// The last move is made twice, as a page that has just made room for the dragged element looks again.
	for step := 1; step <= dragSteps+1 && err == nil; step++ {
		share := min(float64(step)/dragSteps, 1)
		_, err = call(ctx, v.line, input.DispatchMouseEvent, input.DispatchMouseEventParams{
			Type: input.DispatchMouseEventTypeMouseMoved, Button: input.MouseButtonLeft, Buttons: 1,
			X: d.From.X + (d.To.X-d.From.X)*share, Y: d.From.Y + (d.To.Y-d.From.Y)*share,
		})
	}
	data := v.swapDragged(nil)
	for _, kind := range []input.DispatchDragEventType{
		input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop,
	} {
		if data != nil && err == nil {
			_, err = call(ctx, v.line, input.DispatchDragEvent,
				input.DispatchDragEventParams{Type: kind, X: d.To.X, Y: d.To.Y, Data: data})
		}
	}
	release := mouseEvents(driver.Pointer{X: d.To.X, Y: d.To.Y, Clicks: 1})[2]
	_, released := call(ctx, v.line, input.DispatchMouseEvent, release)
	return cmp.Or(err, released)
}

func (v *view) swapDragged(data *input.DragData) (old *input.DragData) {
	v.mu.Lock()
	defer v.mu.Unlock()
	old, v.dragged = v.dragged, data
	return old
}

func mouseEvents(p driver.Pointer) []input.DispatchMouseEventParams {
	events := []input.DispatchMouseEventParams{{Type: input.DispatchMouseEventTypeMouseMoved, X: p.X, Y: p.Y}}
	button, held := input.MouseButtonLeft, int64(1)
	if p.Right {
		button, held = input.MouseButtonRight, 2
	}
	for count := range int64(p.Clicks) {
		if p.Follows && count+1 < int64(p.Clicks) {
			continue
		}
		events = append(events,
			input.DispatchMouseEventParams{
				Type: input.DispatchMouseEventTypeMousePressed, X: p.X, Y: p.Y, Button: button, Buttons: held,
				ClickCount: count + 1,
			},
			input.DispatchMouseEventParams{
				Type: input.DispatchMouseEventTypeMouseReleased, X: p.X, Y: p.Y, Button: button, ClickCount: count + 1,
			})
	}
	return events
}

func keyEvents(k driver.Key) (down, up input.DispatchKeyEventParams) {
	up = input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyUp, Key: k.Key, Code: k.Code, WindowsVirtualKeyCode: int64(k.KeyCode),
	}
	for bit, held := range []bool{k.Alt, k.Control, k.Meta, k.Shift} {
		if held {
			up.Modifiers |= 1 << bit
		}
	}
	down = up
	down.Type, down.Text = input.DispatchKeyEventTypeKeyDown, k.Text
	if k.Command != "" {
		down.Commands = []string{k.Command}
	}
	return down, up
}
