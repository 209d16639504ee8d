package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"belay/bridge/attach"
	"belay/bridge/console"
	"belay/bridge/local"
	"belay/engine/hostproto"
)

const pollInterval = 500 * time.Millisecond

// ownEngine is an engine that belay run has started, and whose host it is. The engine is a process of its own, so
// that it goes on while belay run is suspended. It ends when its input does, and so with belay run at the latest.
type ownEngine struct {
	call  hostproto.Caller
	stop  context.CancelFunc
	ended chan error
}

// startEngineIfNone returns nil if an engine is running already.
func startEngineIfNone(ctx context.Context, streams *attach.Streams) (*ownEngine, error) {
	if commandLine().Running(ctx) {
		return nil, nil
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	e := &ownEngine{stop: stop, ended: make(chan error, 1)}
	type started struct {
		call hostproto.Caller
		link string
	}
	ready := make(chan started, 1)
	options := local.Options{Kind: "auto", Out: io.Discard, Ready: func(call hostproto.Caller, link string) {
		ready <- started{call, link}
	}}
	if terminal := streams.Console(); terminal != nil {
		options.In = terminal
		options.Out = terminal
		options.Typed = true
	}
	go func() { e.ended <- local.Run(life, serveAsChild, options) }()
	select {
	case host := <-ready:
		e.call = host.call
		fmt.Fprintf(os.Stderr, "Belay has started for this run. Open it (the link works once): %s\n", host.link)
		return e, nil
	case err := <-e.ended:
		stop()
		streams.DropConsole()
		if commandLine().Running(ctx) {
			return nil, nil // another belay run was faster
		}
		return nil, err
	}
}

// serveAsChild runs an engine that speaks the host protocol on in and out, until ctx ends.
func serveAsChild(ctx context.Context, in io.Reader, out io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var stderr hostproto.StderrTail
	cmd := exec.Command(self, "serve", "--host", "stdio", "--home", home)
	cmd.Stdout, cmd.Stderr = out, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // the terminal's signals are the program's
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = input.Close() })()
	go func() { _, _ = io.Copy(input, in) }() // it ends when the host closes its side
	if err := cmd.Wait(); err != nil {
		return errors.New(stderr.Text())
	}
	return nil
}

// close ends the engine, once the other runs that use it have ended.
func (e *ownEngine) close(streams *attach.Streams) {
	if e == nil {
		return
	}
	if e.servesOtherRuns() {
		fmt.Fprintln(os.Stderr, "Another belay run uses this engine, so it stays until that ends. Ctrl-C ends both.")
		streams.OpenConsole()
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		for ctx.Err() == nil && e.servesOtherRuns() {
			time.Sleep(pollInterval)
		}
	}
	e.stop()
	if err := <-e.ended; err != nil && err.Error() != "" {
		fmt.Fprintln(os.Stderr, "belay: the engine failed:", console.Visible(err.Error()))
	}
}

// servesOtherRuns leaves out this process's own run, whose session may not have gone yet.
func (e *ownEngine) servesOtherRuns() bool {
	var state hostproto.State
	if e.call(context.Background(), "state", nil, &state) != nil {
		return false
	}
	isOthers := func(chain []hostproto.Process) bool { return len(chain) > 0 && chain[0].PID != os.Getpid() }
	return slices.ContainsFunc(state.Sessions, func(s hostproto.Session) bool {
		return strings.HasPrefix(s.RegistrationID, hostproto.RunRegistration) && isOthers(s.Chain)
	}) || slices.ContainsFunc(state.Requests, func(r hostproto.Request) bool {
		return r.Kind == hostproto.KindRun && isOthers(r.Chain)
	})
}
