package android

// The owner's methods. None of them is limited by a grant.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/integrations/android/sdk"
)

// ownerName stands where a session's id would.
const ownerName = "owner"

type named struct {
	ID string `json:"id"`
}

func (t *tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[area.None, deviceList]{
			Name:        "android.devices",
			Description: "Lists the devices, for the pairing form. It starts no adb server and never fails.",
			Serve:       t.hostDevices,
			Unlogged:    true,
		},
		area.Method[area.None, sdkStatus]{
			Name: "android.status",
			Description: "The SDK's programs, packages and images, the devices, and an installation's progress. " +
				"The topic `android` says that it has changed.",
			Serve:    t.hostStatus,
			Unlogged: true,
		},
		area.Method[wanted, installPlan]{
			Name:        "android.plan",
			Description: "Plans an installation; by default, of what an emulator lacks.",
			Serve:       t.hostPlan,
			Unlogged:    true,
		},
		area.Method[acceptedPlan, installResult]{
			Name:        "android.apply",
			Description: "Installs a plan, and returns when the installation ends.",
			Serve:       t.hostApply,
			Log: func(_ acceptedPlan, out installResult) string {
				if len(out.packages) == 0 {
					return ""
				}
				return "installed " + strings.Join(out.packages, ", ")
			},
			CanPartlyFail: true,
		},
		area.Method[area.None, area.None]{
			Name:        "android.cancel",
			Description: "Stops the running installation.",
			Serve:       t.hostCancel,
			Unlogged:    true,
		},
		area.Method[android.Edit, area.None]{
			Name:        "android.edit",
			Description: "Creates, changes, wipes or deletes a virtual device.",
			Serve:       t.hostEdit,
			Log: func(in android.Edit, _ area.None) string {
				return strings.TrimSuffix(in.Action, "e") + "ed the virtual device " + in.Name
			},
		},
		area.Method[named, area.None]{
			Name:        "android.start",
			Description: "Starts a virtual device, and returns when it is ready.",
			Serve:       t.hostStart,
			Unlogged:    true,
		},
		area.Method[named, area.None]{
			Name:        "android.stop",
			Description: "Stops a virtual device.",
			Serve:       t.hostStop,
			Unlogged:    true,
		},
		area.Method[openParams, openedPanel]{
			Name:        "android.open",
			Description: "Shows a device in a panel.",
			Serve:       t.hostOpen,
			Unlogged:    true,
		},
		area.Method[frameParams, frame]{
			Name:        "android.frame",
			Description: "A device's screen. There is no `png` while the screen still has the given `digest`.",
			Serve:       t.hostFrame,
			Unlogged:    true,
		},
		area.Method[inputParams, area.None]{
			Name:        "android.input",
			Description: "Sends a gesture, in the device's pixels, and takes the device's input over.",
			Serve:       t.hostInput,
			Unlogged:    true,
		},
		area.Method[controlParams, area.None]{
			Name:        "android.control",
			Description: "Takes the input over, or hands it back, in all of the device's panels.",
			Serve:       t.hostControl,
			Unlogged:    true,
		},
	}
}

type deviceList struct {
	Devices []android.Device `json:"devices"`
}

func (t *tools) hostDevices(ctx context.Context, _ area.None) (deviceList, error) {
	devices, _ := t.devices.ListWithoutStarting(ctx) // android.status explains a failure
	return deviceList{devices}, nil
}

func (t *tools) hostCancel(context.Context, area.None) (area.None, error) {
	t.setup.Cancel()
	return area.None{}, nil
}

func (t *tools) hostEdit(_ context.Context, edit android.Edit) (area.None, error) {
	return area.None{}, t.devices.Apply(t.Life, edit)
}

func (t *tools) hostStart(_ context.Context, in named) (area.None, error) {
	_, _, err := t.devices.Start(t.Life, in.ID, android.Boot{Starter: ownerName, Life: t.Life})
	return area.None{}, err
}

func (t *tools) hostStop(ctx context.Context, in named) (area.None, error) {
	return area.None{}, t.devices.Stop(ctx, in.ID)
}

type deviceStatus struct {
	android.Device
	Stoppable bool `json:"stoppable" help:"Belay started it"`
}

type sdkStatus struct {
	Root       string            `json:"root"`
	Programs   []program         `json:"programs"`
	Installed  map[string]string `json:"installed" help:"revisions by package"`
	Images     []string          `json:"images"`
	Devices    []deviceStatus    `json:"devices"`
	Problem    string            `json:"problem,omitempty"`
	Installing bool              `json:"installing"`
	Progress   string            `json:"progress"`
}

func (t *tools) hostStatus(ctx context.Context, _ area.None) (sdkStatus, error) {
	kit := t.devices.SDK()
	status := sdkStatus{Root: kit.Root, Programs: programsOf(kit), Installed: kit.Installed(), Images: kit.Images()}
	devices, err := t.devices.List(ctx)
	if err != nil && fault.CodeOf(err) != fault.Unsupported { // Programs tells of a missing adb
		status.Problem = err.Error()
	}
	for _, d := range devices {
		status.Devices = append(status.Devices, deviceStatus{d, d.Starter != ""})
	}
	status.Progress, status.Installing = t.setup.Progress()
	return status, nil
}

type installPlan struct {
	PlanID   string        `json:"planId"`
	Packages []sdk.Package `json:"packages"`
	Bytes    int64         `json:"bytes"`
	Licences []sdk.Licence `json:"licences" help:"those not yet accepted"`
}

func (t *tools) hostPlan(ctx context.Context, in wanted) (installPlan, error) {
	kit := t.devices.SDK()
	missing, err := kit.Missing(in.Packages, in.API)
	if err != nil {
		return installPlan{}, err
	}
	plan, err := kit.Plan(ctx, missing)
	if err != nil {
		return installPlan{}, err
	}
	return installPlan{t.setup.Keep(ownerName, plan), plan.Packages, plan.Bytes, kit.Unaccepted(plan)}, nil
}

type acceptedPlan struct {
	PlanID string   `json:"planId"`
	Accept []string `json:"accept" help:"the ids of the accepted licences"`
}

type installResult struct{ packages []string }

func (t *tools) hostApply(_ context.Context, in acceptedPlan) (installResult, error) {
	plan, err := t.setup.Plan(ownerName, in.PlanID)
	if err != nil {
		return installResult{}, err
	}
	accepted := slices.DeleteFunc(slices.Clone(plan.Licences), func(l sdk.Licence) bool {
		return !slices.Contains(in.Accept, l.ID)
	})
	installed, err := t.install(t.Life, t.devices.SDK(), plan, accepted) // it goes on if the window closes
	return installResult{installed}, err
}

type openParams struct {
	named
	WorkspaceID string `json:"workspaceId,omitempty" help:"by default, the one in front"`
}

type openedPanel struct {
	PanelID string `json:"panelId"`
}

func (t *tools) hostOpen(ctx context.Context, in openParams) (openedPanel, error) {
	device, err := t.devices.Find(ctx, in.ID)
	if err != nil {
		return openedPanel{}, err
	}
	panel := hostproto.Panel{Kind: hostproto.PanelDevice, Title: device.Name, Ref: device.ID}
	panel, err = t.Layout.AddPanel(cmp.Or(in.WorkspaceID, t.Layout.All().Selected), panel, true)
	return openedPanel{panel.ID}, err
}

type frameParams struct {
	named
	Digest string `json:"digest,omitempty"`
}

type frame struct {
	State  string `json:"state"`
	Digest string `json:"digest,omitempty"`
	PNG    []byte `json:"png,omitempty"`
	Width  int    `json:"width,omitempty" help:"of the device; the picture may be smaller"`
	Height int    `json:"height,omitempty"`
}

func (t *tools) hostFrame(ctx context.Context, in frameParams) (frame, error) {
	device, err := t.devices.Find(ctx, in.ID)
	if err != nil {
		return frame{}, err
	}
	f := frame{State: device.State}
	if device.State != android.Online {
		return f, nil
	}
	shot, _, err := device.Screenshot(ctx)
	if err != nil {
		return frame{}, err
	}
	f.Digest = fmt.Sprintf("%x", sha256.Sum256(shot.PNG))
	f.Width, f.Height = shot.Source.X, shot.Source.Y
	if f.Digest != in.Digest {
		f.PNG = shot.PNG
	}
	return f, nil
}

type controlParams struct {
	named
	Take bool `json:"take"`
}

func (t *tools) hostControl(_ context.Context, in controlParams) (area.None, error) {
	holder := ""
	if in.Take {
		holder = hostproto.OwnerHolds
	}
	t.setHolder(in.ID, holder)
	return area.None{}, nil
}

type inputParams struct {
	named
	gesture
}

func (t *tools) hostInput(ctx context.Context, in inputParams) (area.None, error) {
	if in.Ref != "" || in.Direction != "" {
		return area.None{}, fault.InvalidArgument.Errorf("the owner's input goes by points")
	}
	if err := in.check(); err != nil {
		return area.None{}, err
	}
	t.setHolder(in.ID, hostproto.OwnerHolds)
	device, err := t.devices.Find(ctx, in.ID)
	if err = cmp.Or(err, device.Check()); err != nil {
		return area.None{}, err
	}
	var at gesturePoints
	at.from, _ = pointOf(in.X, in.Y)
	at.to, _ = pointOf(in.ToX, in.ToY)
	steps, err := in.steps(at)
	for i := 0; i < len(steps) && err == nil; i++ {
		err = device.Send(ctx, steps[i])
	}
	return area.None{}, err
}
