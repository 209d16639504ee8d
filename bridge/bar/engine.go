package bar

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os/exec"
	"slices"
	"sync"
	"time"

	"belay/engine/hostproto"
)

const (
	firstDelay  = 250 * time.Millisecond // before a restart; it doubles with each failure in a row
	maxFailures = 5                      // in a row; then the owner is told, and decides
	stableAfter = time.Minute            // after an engine has run this long, failures are counted from 0 again
	exitTimeout = 5 * time.Second        // for an engine to end by itself once its input has
)

// Phase is how far the engine has come.
type Phase int

// An engine that ends is Starting again, until it has Failed too often.
const (
	Starting Phase = iota
	Up
	Failed
)

// Status is all that the bar knows.
type Status struct {
	Phase Phase
	Cause string          // why the last engine ended
	State hostproto.State // while Up
}

// engine is one run of belay serve.
type engine struct {
	conn *hostproto.Conn
	stop context.CancelFunc
}

// allTopics is the params of changed that make a view fetch all that it shows.
const allTopics = `{}`

func (b *Bar) supervise(ctx context.Context) {
	serving := []string{"--as-saved"}
	for failures := 0; ; {
		started := time.Now()
		last, cause := b.runEngine(ctx, serving)
		if ctx.Err() != nil {
			return
		}
		slog.Error("the engine ended", "cause", cause)
		// After a crash the engine is paused only if it was paused before.
		if last.Phase == Up && last.State.Running {
			serving = nil
		} else if last.Phase == Up {
			serving = []string{"--paused"}
		}
		if time.Since(started) > stableAfter {
			failures = 0
		}
		phase := Starting
		due := time.After(firstDelay << failures)
		failures++
		if failures == maxFailures {
			phase, due, failures = Failed, nil, 0
		}
		b.update(func() { b.status = Status{Phase: phase, Cause: cause} })
		b.screen.Changed(json.RawMessage(allTopics))
		select {
		case <-due:
		case <-b.retry:
			b.update(func() { b.status.Phase = Starting })
		case <-ctx.Done():
			return
		}
	}
}

// runEngine runs one engine to its end, and returns its last status and why it ended.
func (b *Bar) runEngine(ctx context.Context, serving []string) (last Status, cause string) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, b.Program, slices.Concat([]string{"serve", "--host", "stdio"}, serving, b.Args)...)
	var stderr hostproto.StderrTail
	cmd.Env = b.Env
	cmd.Stderr = io.MultiWriter(&stderr, b.Log)
	input, err := cmd.StdinPipe()
	if err != nil {
		return Status{}, err.Error()
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return Status{}, err.Error()
	}
	cmd.Cancel, cmd.WaitDelay = input.Close, exitTimeout
	if err := cmd.Start(); err != nil {
		return Status{}, err.Error()
	}

	conn := hostproto.NewConn(output, input)
	b.update(func() { b.engine = &engine{conn, stop} })
	changed := make(chan struct{}, 1)
	methods := b.methods(ctx, conn, changed)
	var follower sync.WaitGroup
	follower.Go(func() { b.followState(ctx, conn, changed) })
	_ = conn.Serve(ctx, methods.Handle) // however it ends, this engine cannot be used again
	stop()
	follower.Wait()
	b.update(func() {
		last = b.status
		b.engine, b.status = nil, Status{}
	})
	_ = cmd.Wait() // ProcessState says how it ended
	if cmd.ProcessState.ExitCode() == 1 && stderr.LastLine() != "" {
		return last, stderr.LastLine()
	}
	return last, cmd.ProcessState.String()
}

// methods is what the engine may ask of the bar.
func (b *Bar) methods(ctx context.Context, conn *hostproto.Conn, changed chan<- struct{}) hostproto.Methods {
	methods := b.screen.Attach(ctx, conn)
	if methods == nil {
		methods = hostproto.Methods{}
	}
	methods["confirm"] = hostproto.Typed(b.confirm)
	methods["show"] = hostproto.Typed(b.offer)
	methods["changed"] = func(_ context.Context, params json.RawMessage) (any, error) {
		b.screen.Changed(params)
		var change hostproto.Changed
		err := json.Unmarshal(params, &change)
		if err != nil || len(change.Topics) == 0 || slices.Contains(change.Topics, "state") {
			wake(changed)
		}
		return nil, nil
	}
	return methods
}

func (b *Bar) show(_ context.Context, view hostproto.Show) (any, error) {
	if !slices.Contains([]string{Popover, Settings, Workbench}, view.View) {
		return nil, &hostproto.Error{Code: hostproto.CodeBadParams, Message: "view is popover, settings or workbench"}
	}
	b.screen.Show(view)
	return nil, nil
}

// followState fetches the state at the start and after each change.
func (b *Bar) followState(ctx context.Context, conn *hostproto.Conn, changed <-chan struct{}) {
	for up := false; ; {
		var state hostproto.State
		if conn.Call(ctx, "state", struct{}{}, &state) == nil {
			b.update(func() { b.status = Status{Phase: Up, State: state} })
			if !up {
				b.screen.Changed(json.RawMessage(allTopics))
			}
			up = true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
