package android

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android/sdk"
	"belay/engine/internal/run/launch"
)

// Limits of emulators.
const (
	maxEmulators  = 4
	maxBoot       = 5 * time.Minute
	maxShutdown   = 30 * time.Second // it saves a snapshot for its next start
	unlistTimeout = 5 * time.Second
	bootPoll      = 250 * time.Millisecond
)

// emulator is a process that Belay started.
type emulator struct {
	starter  string
	port     int
	process  *launch.Process
	log      sdk.Log
	gone     chan struct{} // closed once it has ended and is off the list
	stopOnce sync.Once     // a second signal would cut its shutdown short
}

func serialAt(port int) string { return fmt.Sprint("emulator-", port) }

func (e *emulator) askToStop() { e.stopOnce.Do(func() { e.process.Signal(syscall.SIGTERM) }) }

func (e *emulator) stop() {
	e.askToStop()
	select {
	case <-e.gone:
	case <-time.After(maxShutdown):
		e.process.End()
		<-e.gone
	}
}

// Boot says how to start a virtual device.
type Boot struct {
	Starter string          // who may stop it
	Life    context.Context // it stops when this ends
	Cold    bool
	Window  bool
}

// Start starts a virtual device unless it runs, and waits until it can install and launch
// apps. An emulator that it started and that does not get that far is stopped again.
func (ds *Devices) Start(ctx context.Context, id string, boot Boot) (device Device, started bool, err error) {
	e, started, err := ds.launch(ctx, id, boot)
	if err != nil {
		return device, false, err
	}
	device, err = ds.await(ctx, id, e)
	if err != nil && started {
		e.process.End()
		<-e.gone
	}
	ds.changed()
	return device, started && err == nil, err
}

// Await is Start for a device that runs already. It starts nothing, even if the device stops meanwhile.
func (ds *Devices) Await(ctx context.Context, id string) (Device, error) {
	return ds.await(ctx, id, ds.emulator(id))
}

func (ds *Devices) await(ctx context.Context, id string, e *emulator) (Device, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxBoot,
		fault.Failed.Errorf("%s was not ready after %v; for a virtual device, try a cold start or wipe it",
			id, maxBoot))
	defer cancel()
	var died <-chan struct{}
	if e != nil {
		died = e.gone
	}
	for {
		device, err := ds.Find(ctx, id)
		switch {
		case err != nil:
			return device, err
		case device.State == Online && device.ready(ctx):
			return device, nil
		case e == nil && device.State != Online && device.State != "offline": // only the owner can help
			return device, device.Check()
		}
		select {
		case <-died:
			return device, fault.Failed.Errorf("the emulator ended with status %d before %s was ready. It said:\n%s",
				e.process.Wait().Code, id, e.log.LastMessages())
		case <-ctx.Done():
			return device, context.Cause(ctx)
		case <-time.After(bootPoll):
		}
	}
}

// ready asks the package manager too, because sys.boot_completed can be set before it answers.
func (d Device) ready(ctx context.Context) bool {
	output, _ := d.link.Run(ctx, "sh", "-c", "getprop sys.boot_completed; pm path android")
	return strings.HasPrefix(output, "1\npackage:")
}

// launch returns the device's emulator if it is Belay's, after starting one for a stopped device.
func (ds *Devices) launch(ctx context.Context, id string, boot Boot) (e *emulator, started bool, err error) {
	ds.editing.Lock()
	defer ds.editing.Unlock()
	device, err := ds.Find(ctx, id)
	if err != nil || device.State != Stopped {
		return ds.emulator(id), false, err
	}
	e = &emulator{starter: boot.Starter, gone: make(chan struct{})}
	e.port, err = ds.freePort(ctx)
	if err != nil {
		return nil, false, err
	}
	args := []string{"-avd", id, "-port", fmt.Sprint(e.port), "-no-boot-anim"}
	if boot.Cold {
		args = append(args, "-no-snapshot-load")
	}
	if !boot.Window {
		args = append(args, "-no-window")
	}
	spec, err := ds.SDK().Command(sdk.Emulator, args...)
	if err != nil {
		return nil, false, err
	}
	spec.Stdout, spec.Stderr = &e.log, &e.log
	e.process, err = ds.launcher.Start(context.Background(), spec)
	if err != nil {
		return nil, false, err
	}
	ds.mu.Lock()
	ds.emulators[id] = e
	ds.mu.Unlock()
	ds.changed()
	release := context.AfterFunc(boot.Life, e.stop)
	go func() { // ends with the process, which the Launcher ends at the latest
		<-e.process.Done()
		release()
		ds.mu.Lock()
		delete(ds.emulators, id)
		ds.mu.Unlock()
		close(e.gone)
		ds.changed()
	}()
	return e, true, nil
}

func (ds *Devices) emulator(id string) *emulator {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return ds.emulators[id]
}

// freePort picks the emulator's console port, which fixes its serial; adb uses the next one. It counts
// down through the range that adb scans, because Android Studio counts up.
func (ds *Devices) freePort(ctx context.Context) (int, error) {
	devices, err := ds.List(ctx)
	if err != nil {
		return 0, err
	}
	ds.mu.Lock()
	running := len(ds.emulators)
	ds.mu.Unlock()
	for port := 5584; port >= 5554 && running < maxEmulators; port -= 2 {
		// adb ignores a new emulator for as long as it lists an ended one with that serial.
		listed := slices.ContainsFunc(devices, func(d Device) bool { return d.Serial == serialAt(port) })
		if !listed && isFree(port) && isFree(port+1) {
			return port, nil
		}
	}
	return 0, fault.LimitExceeded.Errorf("too many emulators are running (Belay starts at most %d); stop one first",
		maxEmulators)
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return err == nil && listener.Close() == nil
}

// Stop stops an emulator that Belay started, and waits for its end.
func (ds *Devices) Stop(ctx context.Context, id string) error {
	e := ds.emulator(id)
	if e == nil {
		return fault.ScopeDenied.Errorf("Belay did not start %s, so it does not stop it", id)
	}
	go e.stop() // within maxShutdown
	select {
	case <-e.gone:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// adb lists it as offline for a moment, during which no device could be wiped or changed.
	for deadline := time.Now().Add(unlistTimeout); time.Now().Before(deadline); time.Sleep(bootPoll) {
		if _, err := ds.Find(ctx, serialAt(e.port)); err != nil {
			break
		}
	}
	return nil
}

// Close stops the emulators that Belay started, giving them a moment to leave their disks in order.
func (ds *Devices) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	ds.mu.Lock()
	var running []*emulator
	for _, e := range ds.emulators {
		e.askToStop()
		running = append(running, e)
	}
	ds.mu.Unlock()
	for _, e := range running {
		select {
		case <-e.gone:
		case <-ctx.Done():
		}
	}
}
