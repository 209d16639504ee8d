package android

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android/sdk"
)

// What can be done to a virtual device.
const (
	Create = "create"
	Change = "change"
	Wipe   = "wipe"
	Delete = "delete"
)

// Edit is one change to the virtual devices.
type Edit struct {
	Action  string `json:"action" enum:"create,change,wipe,delete"`
	Name    string `json:"name"`
	Image   string `json:"image,omitempty" help:"default: newest installed"`
	Profile string `json:"profile,omitempty" help:"default pixel_6"`
	sdk.Hardware
}

// Prepared is an Edit that has been checked, with its defaults filled in.
type Prepared struct {
	Edit
	Settings map[string]string
	Target   sdk.Virtual // zero for Create
}

// NoVirtual is the error for a virtual device that does not exist, or that the caller may not know of.
func NoVirtual(name string) error {
	return fault.TargetNotFound.Errorf("there is no virtual device %q; belay_android_list shows them",
		clip.Line(name, 80))
}

// Prepare checks an edit and changes nothing.
func (ds *Devices) Prepare(ctx context.Context, edit Edit) (p Prepared, err error) {
	p.Edit = edit
	p.Settings, err = edit.Settings()
	if err != nil {
		return p, err
	}
	kit := ds.SDK()
	target, exists := kit.Virtual(edit.Name)
	switch {
	case !slices.Contains([]string{Create, Change, Wipe, Delete}, edit.Action):
		return p, fault.InvalidArgument.Errorf("action must be create, change, wipe or delete")
	case edit.Action == Create && exists:
		return p, fault.RevisionConflict.Errorf("the name %s is taken; choose another", edit.Name)
	case edit.Action == Create:
		return p, p.prepareCreate(kit)
	case !exists || target.Name != edit.Name:
		return p, NoVirtual(edit.Name)
	case edit.Image != "" || edit.Profile != "":
		return p, fault.InvalidArgument.Errorf("image and profile are fixed once a device is created; create another")
	case (edit.Action == Change) != (len(p.Settings) > 0):
		return p, fault.InvalidArgument.Errorf(
			"memoryMb, cores, diskGb, width, height and density go with create and change, and change needs one")
	}
	p.Target = target
	devices, err := ds.List(ctx)
	for _, d := range devices {
		// An emulator that has not said which device it runs may run this one.
		unnamed := strings.HasPrefix(d.ID, "emulator-") && d.State != Online
		if d.ID == edit.Name && d.State != Stopped || unnamed {
			return p, fault.TargetBusy.Errorf(
				"%s is running, or an emulator that may run it is starting; stop it first", edit.Name)
		}
	}
	return p, err
}

func (p *Prepared) prepareCreate(kit sdk.SDK) error {
	if err := sdk.CheckName(p.Name); err != nil {
		return err
	}
	if _, err := kit.Program(sdk.AVDManager); err != nil {
		return err
	}
	images := kit.Images()
	if len(images) == 0 {
		return fault.Unsupported.Errorf("no system image for this machine is installed; " +
			"get one with belay_android_setup_plan or in Belay's Android settings")
	}
	p.Image = cmp.Or(p.Image, images[0])
	p.Profile = cmp.Or(p.Profile, "pixel_6")
	switch {
	case !slices.Contains(images, p.Image):
		return fault.TargetNotFound.Errorf("that image is not installed; these are: %s", strings.Join(images, ", "))
	case sdk.CheckName(strings.ReplaceAll(p.Profile, " ", "_")) != nil:
		return fault.InvalidArgument.Errorf(
			"profile must be one of avdmanager's device ids, such as pixel_6 or pixel_tablet")
	}
	return nil
}

// Diff shows the settings before and after.
func (p Prepared) Diff() string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(p.Settings)) {
		lines = append(lines, key+": "+cmp.Or(p.Target.Config[key], "default")+" → "+p.Settings[key])
	}
	return strings.Join(lines, "\n")
}

// Apply carries out an edit, checking it again now that no emulator can start meanwhile.
func (ds *Devices) Apply(ctx context.Context, edit Edit) error {
	ds.editing.Lock()
	defer ds.editing.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute,
		fault.Failed.Errorf("avdmanager hangs; the owner can try it in a terminal to see why"))
	defer cancel()
	p, err := ds.Prepare(ctx, edit)
	if err != nil {
		return err
	}
	defer ds.changed()
	switch p.Action {
	case Wipe:
		return p.Target.Wipe()
	case Delete:
		return ds.SDK().Delete(ctx, p.Target)
	case Create:
		p.Target, err = ds.SDK().Create(ctx, p.Name, p.Image, p.Profile)
		if err != nil {
			return err
		}
	}
	return p.Target.Change(p.Settings)
}
