package android

import (
	"bytes"
	"context"
	"image"
	"maps"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/picture"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/integrations/android/screen"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/tool"
)

type viewer struct{ session, device string }

// view is what a session has been shown of a device. The device's screen lock guards it.
type view struct {
	call    *tool.Call
	device  android.Device
	refs    screen.Refs
	shot    picture.Picture // the latest screenshot, without its bytes
	rotated bool            // the screen was rotated after it
}

// withView runs use in the device's turn.
func (t *tools) withView(
	ctx context.Context, call *tool.Call, device android.Device, use func(*view) (tool.Result, error),
) (tool.Result, error) {
	done, err := t.devices.LockScreen(ctx, device.ID)
	if err != nil {
		return tool.Result{}, err
	}
	defer done()
	key := viewer{call.Session.ID, device.ID}
	stored, known := t.views.LoadOrStore(key, &view{})
	if !known {
		context.AfterFunc(call.Session.Life, func() { t.views.Delete(key) })
	}
	v := stored.(*view)
	v.call, v.device = call, device
	return use(v)
}

func (v *view) screen(ctx context.Context) (*screen.Screen, error) {
	return v.device.Screen(ctx, packageFilter(v.call))
}

func (v *view) show(s *screen.Screen, find string, line int) tool.Result {
	page := v.refs.Show(s, find, line)
	fields := tool.Fields{"device": v.device.ID}
	if s.Package != "" {
		fields["package"] = s.Package
	}
	if len(s.Keyboard) > 0 {
		fields["keyboard"] = true
	}
	if s.Hidden > 0 {
		fields["hidden"] = s.Hidden
		fields["hint"] = "nodes of packages that were not granted are left out"
	}
	if page.Next > 0 {
		maps.Copy(fields, tool.Fields{"truncated": true, "total": page.Total, "nextLine": page.Next})
	}
	return tool.Result{Fields: fields, Body: page.Text}
}

// screenAfterAction returns the screen after something that has succeeded, whether or not the screen can be read.
func (v *view) screenAfterAction(ctx context.Context) tool.Result {
	s, err := v.screen(ctx)
	if err != nil {
		return tool.Result{Fields: tool.Fields{"device": v.device.ID, "screenError": err.Error()}}
	}
	return v.show(s, "", 0)
}

// checkFront refuses unless the app in front is one that the session was granted.
func (v *view) checkFront(ctx context.Context) error {
	maySee := packageFilter(v.call)
	if maySee("") {
		return nil
	}
	front, err := v.device.Front(ctx)
	switch {
	case err != nil || maySee(front.Package):
		return err
	case front.ID == "":
		return fault.TargetBusy.Errorf("no window of %s has the focus; try again, or press the key wake", v.device.ID)
	case strings.HasSuffix(front.Package, ".android.permissioncontroller"):
		return fault.ScopeDenied.Errorf("a permission prompt is in front; ask the owner to answer it or to grant %s, "+
			"or install with grantPermissions", front.Package)
	}
	return fault.ScopeDenied.Errorf("what is in front on %s is not a package that this session was granted; "+
		"bring yours up with belay_android_launch, or ask the owner to unlock the device", v.device.ID)
}

// point converts a point of the latest screenshot to the device's pixels.
func (v *view) point(at image.Point) (image.Point, error) {
	switch {
	case v.shot.Size == image.Point{}:
		return at, nil
	case v.rotated:
		return at, fault.StaleSnapshot.Errorf("the screen was rotated after the last screenshot; take another")
	case !at.In(image.Rectangle{Max: v.shot.Size}):
		return at, fault.InvalidArgument.Errorf("points are in the last screenshot's pixels, and it is %d by %d",
			v.shot.Size.X, v.shot.Size.Y)
	}
	return v.shot.InSource(at), nil
}

func (t *tools) snapshot() *tool.Tool {
	type input struct {
		target
		Find string `json:"find,omitempty"`
		Line int    `json:"line,omitempty"`
	}
	return tool.New(tool.Spec{
		Name: "android_snapshot", Permission: policy.Android, Classes: classes(policy.Read), ReadOnly: true,
		Description: "Read a device's screen as a tree with refs.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		device, err := t.online(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		summary := "read the screen of " + device.Title()
		return readPlan(summary, func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			return t.withView(ctx, call, device, func(v *view) (tool.Result, error) {
				s, err := v.screen(ctx)
				if err != nil {
					return tool.Result{}, err
				}
				return v.show(s, in.Find, in.Line), nil
			})
		}), nil
	})
}

func (t *tools) screenshot() *tool.Tool {
	type input struct {
		target
		Save bool `json:"save,omitempty" help:"as an artifact"`
	}
	return tool.New(tool.Spec{
		Name: "android_screenshot", Permission: policy.Android, Classes: classes(policy.Read), ReadOnly: true,
		Description: "Take a bounded PNG of a device's screen.",
	}, func(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
		device, err := t.online(ctx, call, in.Device)
		if err != nil {
			return nil, err
		}
		summary := "take a screenshot of " + device.Title()
		return readPlan(summary, func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			result, err := t.withView(ctx, call, device, func(v *view) (tool.Result, error) { return v.capture(ctx) })
			if err != nil || !in.Save {
				return result, err
			}
			source := artifact.Source{
				Session: call.Session.ID, Life: call.Session.Life, Name: "screenshot.png", MediaType: "image/png",
			}
			saved, err := t.Artifacts.Put(ctx, source, bytes.NewReader(result.Image))
			if err == nil {
				result.Fields["artifactId"] = saved.ID
			}
			return result, err
		}), nil
	})
}

func (v *view) capture(ctx context.Context) (tool.Result, error) {
	if err := v.checkFront(ctx); err != nil {
		return tool.Result{}, err
	}
	shot, display, err := v.device.Screenshot(ctx)
	if err == nil {
		err = v.checkFront(ctx) // another app may have come up meanwhile
	}
	if err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Fields: shot.Fields(), Image: shot.PNG}
	result.Fields["device"] = v.device.ID
	if display != "" {
		result.Fields["display"] = display
	}
	shot.PNG = nil
	v.shot, v.rotated = shot, false
	return result, nil
}
