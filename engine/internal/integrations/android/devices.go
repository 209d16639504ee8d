// Package android drives emulators and phones through the user's own SDK.
package android

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android/adb"
	"belay/engine/internal/integrations/android/sdk"
	"belay/engine/internal/run/launch"
)

// maxTitleName limits a name, which the device itself chooses.
const maxTitleName = 60

// States of a device, beside those that adb reports, such as offline and unauthorized.
const (
	Stopped  = "stopped"
	Starting = "starting"
	Online   = "online"
)

// Device is a phone, or a virtual device whether it runs or not.
type Device struct {
	ID      string `json:"id"` // a virtual device's name, or else the serial
	Name    string `json:"name"`
	State   string `json:"state"`
	Serial  string `json:"serial,omitempty"`
	Virtual bool   `json:"virtual,omitempty"`
	Image   string `json:"image,omitempty"`
	// Starter is who started it through Belay.
	Starter string `json:"-"`
	link    adb.Device
}

// Title names the device for the owner. It holds the id too, because two devices can have the same name.
func (d Device) Title() string {
	if d.Name == "" || d.Name == d.ID {
		return d.ID
	}
	return clip.Line(d.Name, maxTitleName) + " (" + d.ID + ")"
}

// Check says why the device takes no commands now, or returns nil.
func (d Device) Check() error {
	switch d.State {
	case Online:
		return nil
	case Stopped, Starting:
		return fault.TargetBusy.Errorf("%s is %s; belay_android_start starts it and waits until it is ready",
			d.ID, d.State)
	case "unauthorized":
		return fault.TargetBusy.Errorf(
			"%s is unauthorised; ask the owner to unlock it and allow USB debugging from this computer", d.ID)
	case "no permissions":
		return fault.TargetBusy.Errorf("the system does not let adb open %s; the owner needs a udev rule for it", d.ID)
	}
	return fault.TargetBusy.Errorf("%s is %s; wait with belay_android_start, or ask the owner to connect it again",
		d.ID, d.State)
}

// Devices are this machine's devices. Its methods may be called concurrently.
type Devices struct {
	launcher *launch.Launcher
	home     string // the user's
	changed  func()

	serving     sync.Mutex // held while the adb server is started
	editing     sync.Mutex // held while a virtual device is created, changed or started
	screenLocks sync.Map   // device id → chan struct{}

	mu        sync.Mutex
	emulators map[string]*emulator // those that Belay started, by name
}

// New returns the devices of the user with this home. changed is called when an emulator starts or ends.
func New(launcher *launch.Launcher, home string, changed func()) *Devices {
	return &Devices{launcher: launcher, home: home, changed: changed, emulators: map[string]*emulator{}}
}

// SDK returns the user's SDK.
func (ds *Devices) SDK() sdk.SDK { return sdk.Find(ds.launcher, ds.home) }

// List lists the devices, and starts the adb server if none runs.
func (ds *Devices) List(ctx context.Context) ([]Device, error) {
	devices, err := ds.ListWithoutStarting(ctx)
	if errors.Is(err, adb.ErrNoServer) {
		if err = ds.startADBServer(ctx); err == nil {
			return ds.ListWithoutStarting(ctx)
		}
	}
	return devices, err
}

func (ds *Devices) startADBServer(ctx context.Context) error {
	ds.serving.Lock()
	defer ds.serving.Unlock()
	spec, err := ds.SDK().Command(sdk.ADB, "start-server")
	if _, down := adb.At(ds.launcher.Getenv).Ask(ctx, "host:version"); err != nil || down == nil {
		return err
	}
	spec.Linger = true // the server ends with the engine
	starter, err := ds.launcher.Start(context.Background(), spec)
	if err != nil {
		return err
	}
	select {
	case <-starter.Exited():
	case <-ctx.Done():
	case <-time.After(20 * time.Second):
		starter.End()
	}
	return nil
}

// ListWithoutStarting lists the devices without starting the adb server.
// With an error it still returns the virtual devices.
func (ds *Devices) ListWithoutStarting(ctx context.Context) ([]Device, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 10*time.Second,
		fault.TargetBusy.Errorf("the adb server hangs; the owner can end it with `adb kill-server`"))
	defer cancel()
	kit := ds.SDK()
	devices := []Device{}
	for _, v := range kit.Virtuals() {
		devices = append(devices, Device{
			ID:      v.Name,
			Name:    cmp.Or(v.Config["avd.ini.displayname"], v.Name),
			State:   Stopped,
			Virtual: true,
			Image:   v.Image(),
		})
	}
	ds.mu.Lock()
	for i, device := range devices {
		if e := ds.emulators[device.ID]; e != nil {
			devices[i].State = Starting
			devices[i].Serial = serialAt(e.port)
			devices[i].Starter = e.starter
		}
	}
	ds.mu.Unlock()
	if _, err := kit.Program(sdk.ADB); err != nil {
		return devices, err
	}
	links, err := adb.At(ds.launcher.Getenv).Devices(ctx)
	for _, link := range links {
		at := slices.IndexFunc(devices, func(d Device) bool { return d.Serial == link.Serial && d.Starter != "" })
		if at < 0 {
			name := virtualName(ctx, link)
			at = slices.IndexFunc(devices, func(d Device) bool { return d.ID == name && d.State == Stopped })
		}
		if at < 0 {
			at = len(devices)
			devices = append(devices, Device{ID: link.Serial, Name: cmp.Or(link.Model, link.Serial)})
		}
		devices[at].Serial = link.Serial
		devices[at].State = link.State
		devices[at].link = link
		if link.State == adb.Online {
			devices[at].State = Online
		}
	}
	return devices, err
}

// virtualName asks an emulator which virtual device it runs. The answer is not kept, because the next
// emulator takes the same serial.
func virtualName(ctx context.Context, link adb.Device) string {
	if !strings.HasPrefix(link.Serial, "emulator-") || link.State != adb.Online {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // a frozen one must not hold up the rest
	defer cancel()
	names, _ := link.Run(ctx, "sh", "-c", "getprop ro.boot.qemu.avd_name; getprop ro.kernel.qemu.avd_name")
	name, _, _ := strings.Cut(strings.TrimSpace(names), "\n")
	return name
}

// LockScreen waits until nobody else is reading the device's screen or sending it input.
func (ds *Devices) LockScreen(ctx context.Context, id string) (done func(), err error) {
	stored, _ := ds.screenLocks.LoadOrStore(id, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Find returns the device with this id.
func (ds *Devices) Find(ctx context.Context, id string) (Device, error) {
	devices, err := ds.List(ctx)
	if at := slices.IndexFunc(devices, func(d Device) bool { return d.ID == id }); at >= 0 {
		return devices[at], err
	}
	return Device{}, cmp.Or(err, fault.TargetNotFound.Errorf("%s is no longer there; it was unplugged or deleted", id))
}
