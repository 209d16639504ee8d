package android

// The owner's methods. None of them is limited by a grant.

import (
	"context"
	"strings"

	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/android"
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
