package android

import (
	"context"
	"fmt"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// inputEffect is the effect of input and of launching, which one session grant covers.
func inputEffect(device android.Device) policy.Effect {
	return policy.Effect{
		Classes: classes(policy.Execute, policy.Read),
		Scope:   "input to " + device.Title() + ", and launching the granted apps there",
	}
}

func (t *tools) input() *tool.Tool {
	type input struct {
		target
		gesture
	}
	return tool.New(tool.Spec{
		Name: "android_input", Permission: policy.Android, Classes: classes(policy.Read, policy.Execute),
		Description: "Tap, swipe, type ASCII or press a key; returns the screen. " +
			"Points are in the last screenshot's pixels.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		device, err := t.controllable(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		return &tool.Plan{
			Effect:  inputEffect(device),
			Summary: in.summary() + " " + device.Title(),
			Evidence: func(ctx context.Context) (evidence tool.Evidence, err error) {
				_, err = t.withView(ctx, call, device, func(v *view) (_ tool.Result, err error) {
					evidence.Details, err = v.describe(ctx, in.gesture)
					return tool.Result{}, err
				})
				return evidence, err
			},
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				return t.withView(ctx, call, device, func(v *view) (tool.Result, error) {
					return t.perform(ctx, run, v, in.gesture)
				})
			},
		}, nil
	})
}

// describe is what a card shows of a gesture.
func (v *view) describe(ctx context.Context, g gesture) ([]hostproto.Detail, error) {
	if g.reachesApp() {
		if err := v.checkFront(ctx); err != nil {
			return nil, err
		}
	}
	on, text := g.Direction, g.Text
	if g.Ref != "" {
		node, err := v.refs.Shown(g.Ref)
		if err != nil {
			return nil, err
		}
		on = node.String() + " " + on
		if node.Password {
			text = "(a password)"
		}
	} else if at, given := pointOf(g.X, g.Y); given {
		on = fmt.Sprint("the point ", at)
	}
	details := []hostproto.Detail{detail("Where", on), detail("Text", text)}
	return slices.DeleteFunc(details, func(d hostproto.Detail) bool { return d.Text == "" }), nil
}

func (t *tools) perform(ctx context.Context, run *tool.Run, v *view, g gesture) (tool.Result, error) {
	at, result, err := v.locate(ctx, g)
	if err == nil && at.underKeyboard {
		at, result, err = t.aimWithoutKeyboard(ctx, run, v, g)
	}
	if err != nil {
		return result, err
	}
	steps, err := g.inputCommands(at)
	if err != nil {
		return result, err
	}
	for _, step := range steps {
		if err := t.sendInput(ctx, run, v, g, step); err != nil {
			return result, err
		}
	}
	run.Effect(tool.Complete)
	v.rotated = v.rotated || g.Action == "rotate"
	result = v.screenAfterAction(ctx)
	if g.X != nil {
		result.Fields["devicePoint"] = []int{at.from.X, at.from.Y}
	}
	return result, nil
}

// locate finds where a gesture lands. A ref is looked up on the screen as it is now, which comes back with
// the error if the ref is stale.
func (v *view) locate(ctx context.Context, g gesture) (at gesturePoints, now tool.Result, err error) {
	if g.Ref == "" && g.Direction == "" {
		if from, given := pointOf(g.X, g.Y); given {
			at.from, err = v.point(from)
		}
		if to, given := pointOf(g.ToX, g.ToY); given && err == nil {
			at.to, err = v.point(to)
		}
		return at, now, err
	}
	s, err := v.screen(ctx)
	if err != nil {
		return at, now, err
	}
	at = g.pointsInArea(s.Bounds)
	if g.Ref != "" {
		node, err := v.refs.Find(s, g.Ref)
		if err != nil {
			return at, v.show(s, "", 0), err
		}
		if g.Action == "type" && !node.Editable() {
			return at, now, fault.InvalidArgument.Errorf("%s is not a textbox; tap it, then type without ref", g.Ref)
		}
		at = g.pointsInArea(node.Bounds)
		at.length = node.Length
	}
	at.underKeyboard = s.UnderKeyboard(at.from)
	return at, now, nil
}

// aimWithoutKeyboard closes the keyboard, which takes the Back key for itself, and aims again.
func (t *tools) aimWithoutKeyboard(
	ctx context.Context, run *tool.Run, v *view, g gesture,
) (gesturePoints, tool.Result, error) {
	back, err := android.Key("back")
	if err == nil {
		err = t.sendInput(ctx, run, v, g, back)
	}
	if err != nil {
		return gesturePoints{}, tool.Result{}, err
	}
	at, now, err := v.locate(ctx, g)
	switch {
	case fault.CodeOf(err) == fault.StaleSnapshot:
		err = fault.StaleSnapshot.Errorf("%s was under the keyboard, and is gone now that Back has closed that; "+
			"use a ref of the current screen", g.Ref)
	case err == nil && at.underKeyboard:
		err = fault.TargetBusy.Errorf("the keyboard is in the way, and Back did not close it; " +
			"nothing else was sent, so look with belay_android_screenshot")
	}
	return at, now, err
}

// sendInput checks again before each step: the owner may have taken over, or an Enter may have brought up another app.
func (t *tools) sendInput(ctx context.Context, run *tool.Run, v *view, g gesture, step android.InputCommand) error {
	if g.reachesApp() {
		if err := v.checkFront(ctx); err != nil {
			return err
		}
	}
	if err := t.claim(v.call, v.device); err != nil {
		return err
	}
	run.Effect(tool.Unknown)
	if err := v.device.Send(ctx, step); err != nil {
		return err
	}
	run.Effect(tool.Partial)
	return nil
}
