// Package android declares the Android tools, and serves the device panel and the Android settings.
package android

import (
	"context"
	"slices"
	"strings"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/integrations/android/apk"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

type tools struct {
	*area.Parts
	devices *android.Devices
	setup   android.Setup
	views   sync.Map   // viewer → *view
	control sync.Mutex // held while a device's input changes hands
}

// New returns the area.
func New(p *area.Parts) (area.Area, error) {
	t := &tools{Parts: p}
	t.devices = android.New(p.Launcher, p.UserHome, func() { p.Host.Changed("android") })
	return area.Area{
		Name: "Android",
		Tools: []*tool.Tool{
			t.list(), t.open(), t.start(), t.stop(), t.setupPlan(), t.setupApply(), t.deviceManage(),
			t.snapshot(), t.screenshot(), t.input(), t.installAPK(), t.launch(), t.logcat(),
		},
		Methods: t.methods(),
		Close:   t.devices.Close,
	}, nil
}

// createdPrefix marks the grant of a virtual device that the session made. A bare name would also match a
// phone with that serial, and the session chooses the name.
const createdPrefix = "avd:"

func granted(grant hostproto.Grant, d android.Device) bool {
	return slices.ContainsFunc(grant.Devices, func(entry string) bool {
		if name, made := strings.CutPrefix(entry, createdPrefix); made {
			return d.Virtual && name == d.ID
		}
		isSerial := entry != "" && entry == d.Serial
		return entry == "*" || entry == d.ID || isSerial
	})
}

// visible returns the devices that a session was granted.
func (t *tools) visible(ctx context.Context, call *tool.Call) ([]android.Device, error) {
	grant := call.Session.Current()
	if len(grant.Devices) == 0 {
		return []android.Device{}, nil
	}
	devices, err := t.devices.List(ctx)
	return slices.DeleteFunc(devices, func(d android.Device) bool { return !granted(grant, d) }), err
}

// target is the argument that most tools share.
type target struct {
	Device string `json:"device,omitempty"`
}

// pick returns the granted device with this id or serial. Without one it is the only device, or the only
// one that runs. A device that was not granted is not found.
func (t *tools) pick(ctx context.Context, call *tool.Call, id string) (android.Device, error) {
	devices, err := t.visible(ctx, call)
	if err != nil {
		return android.Device{}, err
	}
	var matching []android.Device
	var ids []string
	for _, d := range devices {
		matches := id == d.ID || id == d.Serial
		if id == "" {
			matches = len(devices) == 1 || d.State != android.Stopped
		}
		if matches {
			matching = append(matching, d)
		}
		ids = append(ids, d.ID)
	}
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(devices) == 0:
		return android.Device{}, fault.TargetNotFound.Errorf(
			"no device that this session was granted is there; ask the owner to connect or grant one")
	case id != "" && len(matching) == 0:
		return android.Device{}, fault.TargetNotFound.Errorf("this session has no device %q; it has %s",
			clip.Line(id, 80), strings.Join(ids, ", "))
	}
	return android.Device{}, fault.InvalidArgument.Errorf("say which device: %s", strings.Join(ids, ", "))
}

// online is pick for a device that must take commands.
func (t *tools) online(ctx context.Context, call *tool.Call, id string) (android.Device, error) {
	device, err := t.pick(ctx, call, id)
	if err == nil {
		err = device.Check()
	}
	return device, err
}

// packageFilter returns the test of whether a session was granted a package.
func packageFilter(call *tool.Call) func(pkg string) bool {
	packages := call.Session.Current().Packages
	return func(pkg string) bool {
		return slices.Contains(packages, "*") || pkg != "" && slices.Contains(packages, pkg)
	}
}

func checkPackage(call *tool.Call, pkg string) error {
	switch {
	case !apk.IsPackage(pkg):
		return fault.InvalidArgument.Errorf("package must be a name such as com.example.app")
	case !packageFilter(call)(pkg):
		return fault.ScopeDenied.Errorf(
			"this session was not granted the package %s; ask the owner to add it to the session", pkg)
	}
	return nil
}

// onlyPackage returns the package that was named, or else the only one that the session was granted.
func onlyPackage(call *tool.Call, named string) (string, error) {
	if packages := call.Session.Current().Packages; named == "" && len(packages) == 1 {
		named = packages[0]
	}
	return named, checkPackage(call, named)
}

func classes(list ...policy.Class) []policy.Class { return list }

func readPlan(summary string, act func(context.Context, *tool.Run) (tool.Result, error)) *tool.Plan {
	return &tool.Plan{Effect: policy.Effect{Classes: classes(policy.Read)}, Summary: summary, Act: act}
}
