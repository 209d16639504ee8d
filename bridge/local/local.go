// Package local is the host of belay serve: the engine's own terminal, the web interface, or both.
package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"belay/bridge/confirm"
	"belay/bridge/console"
	"belay/bridge/web"
	"belay/engine/hostproto"
)

// Options says where the owner is.
type Options struct {
	Kind string // "terminal", "web", or "auto" for both
	In   io.Reader
	Out  io.Writer
	JSON bool // print the link as a JSON object
	// Typed says that a person types what comes from In.
	Typed bool
	// Ready, if set, is called when the engine answers, with a link to the web interface. The host then neither
	// greets nor announces a link itself, since it shares its terminal with a program.
	Ready func(call hostproto.Caller, link string)
}

// Run hosts the engine whose Serve method is given, until ctx ends or the owner quits.
func Run(ctx context.Context, serve func(context.Context, io.Reader, io.Writer) error, o Options) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	ours, theirs := net.Pipe()
	defer func() { _ = ours.Close() }()
	conn := hostproto.NewConn(ours, ours)
	h := &host{options: o}
	h.console = console.New(conn.Call, o.Out)
	h.console.Quiet = o.Ready != nil
	ready := make(chan struct{})
	go func() {
		_ = conn.Serve(ctx, func(ctx context.Context, method string, params json.RawMessage) (any, error) {
			select {
			case <-ready:
				return h.handle(ctx, method, params)
			default:
				return nil, errors.New("the host is starting")
			}
		})
	}()
	served := make(chan error, 1)
	go func() { served <- serve(ctx, theirs, theirs) }()

	if o.Kind != "terminal" {
		var err error
		h.web, err = web.Start(conn.Call)
		if err != nil {
			return err
		}
		defer h.web.Close()
		h.console.Link = h.web.Link
		// An engine without a terminal has no other way to be asked for a new link.
		again := make(chan os.Signal, 1)
		signal.Notify(again, syscall.SIGUSR1)
		defer signal.Stop(again)
		if o.Ready == nil {
			h.announce()
		}
		go h.announceAgain(ctx, again)
	}
	close(ready)
	if o.Ready != nil {
		go func() {
			if conn.Call(ctx, "state", nil, nil) == nil {
				o.Ready(conn.Call, h.web.Link())
			}
		}()
	}
	if o.Typed || o.Kind == "terminal" {
		go func() {
			h.console.Run(ctx, o.In, o.Kind != "web")
			quit()
		}()
	}
	return <-served
}

type host struct {
	options Options
	console *console.Console
	web     *web.Host
}

func (h *host) announceAgain(ctx context.Context, asked <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-asked:
			h.announce()
		}
	}
}

func (h *host) announce() {
	if h.options.JSON {
		_ = json.NewEncoder(h.options.Out).Encode(map[string]string{"link": h.web.Link()})
		return
	}
	fmt.Fprintf(h.options.Out, "Open Belay (the link works once): %s\n", h.web.Link())
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	} else if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return
	}
	// The link that was printed is still there if this fails.
	if open := exec.Command(opener, h.web.Link()); h.options.Kind == "auto" && open.Start() == nil {
		go func() { _ = open.Wait() }()
	}
}

func (h *host) handle(ctx context.Context, method string, params json.RawMessage) (any, error) {
	if method == "confirm" {
		return hostproto.Typed(h.confirm)(ctx, params)
	}
	if h.web != nil {
		h.web.Notify(method, params)
	}
	h.console.Changed()
	return nil, nil
}

func (h *host) confirm(ctx context.Context, c hostproto.Confirmation) (any, error) {
	ctx, stop := hostproto.UntilAbandoned(ctx)
	defer stop()
	confirmed, err := h.console.Confirm(ctx, c, h.askOwner)
	return hostproto.Confirmed{Confirmed: confirmed}, err
}

// askOwner asks through polkit, or else at the terminal.
func (h *host) askOwner(ctx context.Context) (bool, error) {
	confirmed, err := confirm.Polkit(ctx)
	switch {
	case !errors.Is(err, confirm.ErrUnavailable):
		return confirmed, err
	case !h.options.Typed:
		return false, fmt.Errorf("%w, and the engine has no terminal; run belay serve in one", err)
	}
	return h.console.AskToType(ctx)
}
