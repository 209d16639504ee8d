// Package engine puts Belay's parts together. A host drives it through the host protocol.
package engine

import (
	"context"
	"fmt"
	"io"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/memory"
	"belay/engine/internal/control/area"
	"belay/engine/internal/run/job"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/serve/door"
	"belay/engine/internal/serve/owner"
	"belay/engine/internal/serve/runs"
)

// Main must be called first in the main function of a program that runs an engine, which starts that
// program again to confine commands. For any other start it returns at once.
func Main() {
	job.Main()
	launch.Main()
}

// Options says how to run an engine.
type Options struct {
	Home     string   // "" for $BELAY_HOME, or else the usual place
	Projects []string // folders to open
	Paused   bool     // serve no agents until the host says so
	AsSaved  bool     // be Paused unless the owner has chosen automatic start
	AnswerAt string   // completes "Answer …" in belay status
}

// Engine is an open home.
type Engine struct {
	home     discovery.Home
	parts    *area.Parts
	methods  hostproto.Methods
	commands map[string]area.Command
	declared map[string][]area.Bound // the methods by their area
	closers  []func()

	keys       keys
	usedBefore bool // an engine has started in this home before
}

// Open opens a home, which only one engine can hold at a time, and starts to serve agents.
func Open(options Options) (_ *Engine, err error) {
	memory.LimitHeap()
	e, err := assemble(options.Home)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			e.Close()
		}
	}()
	e.parts.AnswerAt = options.AnswerAt
	for i, folder := range options.Projects {
		space, err := e.parts.Layout.OpenProject(folder)
		if err == nil && i == 0 {
			err = e.parts.Layout.Select(space.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	autoStart, err := owner.AutoStart(e.parts)
	if err != nil {
		return nil, err
	}
	serves := !options.Paused
	if serves && options.AsSaved {
		serves = autoStart != nil && *autoStart
	}
	e.parts.Sessions.Serve(serves)
	runner := runs.Open(e.parts, e.home)
	d, err := door.Open(e.parts, e.commands, runner.Serve, e.home.Socket())
	if err != nil {
		return nil, err
	}
	e.atClose(d.Close)
	memory.UnmapStartupPages()
	return e, nil
}

func (e *Engine) add(a area.Area) error {
	if a.Close != nil {
		e.atClose(a.Close)
	}
	e.parts.Gate.Add(a.Name, a.Tools...)
	for _, declared := range a.Methods {
		method, err := declared.Bind(func(entry hostproto.Entry) { e.parts.Activity.Note(entry) })
		if err != nil {
			return err
		}
		if e.methods[method.Name] != nil {
			return fmt.Errorf("the host method %q is declared twice", method.Name)
		}
		e.methods[method.Name] = method.Method
		if method.CommandLine {
			e.commands[method.Name] = method.Command
		}
		e.declared[a.Name] = append(e.declared[a.Name], method)
	}
	return nil
}

// Serve speaks the host protocol until in or ctx ends.
func (e *Engine) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn := hostproto.NewConn(in, out)
	e.parts.Host.Attach(ctx, conn)
	return conn.Serve(ctx, e.methods.Handle)
}

func (e *Engine) atClose(closer func()) { e.closers = append(e.closers, closer) }

// Close ends every session and its processes, and releases the home.
func (e *Engine) Close() {
	for _, closer := range slices.Backward(e.closers) {
		closer()
	}
	e.closers = nil
}
