// Package door is the agents' door: the engine's socket. Nothing sent there approves, registers or loosens.
package door

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/process"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/session"
)

// greetingTimeout is how long a new connection has to say what it is.
const greetingTimeout = 30 * time.Second

// ServeRun carries out the belay run that a connection's first frame asks for.
type ServeRun func(ctx context.Context, conn *wire.Conn, first wire.Frame)

// Door serves a socket.
type Door struct {
	parts    *area.Parts
	commands map[string]area.Command
	serveRun ServeRun         // nil inside a sandbox
	session  *session.Session // set inside a sandbox
	listener *net.UnixListener
	stop     context.CancelFunc
	serving  sync.WaitGroup
	open     atomic.Int64 // connections
}

// Open listens at path. The caller holds the home's lock, so a socket that is there was left by an engine that has
// ended.
func Open(parts *area.Parts, commands map[string]area.Command, serveRun ServeRun, path string) (*Door, error) {
	_ = os.Remove(path)
	d := &Door{parts: parts, commands: commands, serveRun: serveRun}
	return d, d.listen(parts.Life, path)
}

func (d *Door) listen(life context.Context, path string) (err error) {
	d.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return errors.Join(err, d.listener.Close())
	}
	ctx, stop := context.WithCancel(life)
	d.stop = stop
	d.serving.Go(func() { d.accept(ctx) })
	return nil
}

// Close ends every connection, and waits for their calls.
func (d *Door) Close() {
	_ = d.listener.Close()
	d.stop()
	d.serving.Wait()
}

func (d *Door) accept(ctx context.Context) {
	for {
		socket, err := d.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond) // out of descriptors, most likely
			continue
		}
		conn, err := wire.NewConn(socket)
		if err != nil {
			slog.Warn("refused a connection", "error", err)
			continue
		}
		d.serving.Go(func() { d.serve(ctx, conn) })
	}
}

func (d *Door) serve(ctx context.Context, conn *wire.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	silent := time.AfterFunc(greetingTimeout, conn.Close)
	defer silent.Stop()
	open := d.open.Add(1)
	defer d.open.Add(-1)
	if d.session != nil && (open > maxInsideConnections || !hasSmallGreeting(conn)) {
		return
	}
	first, err := conn.Receive()
	switch {
	case err != nil:
	case first.Kind == wire.Run && d.serveRun != nil:
		silent.Stop()
		d.serveRun(ctx, conn, first)
	case first.Kind == wire.Command:
		silent.Stop()
		d.command(ctx, conn, first)
	case first.Kind == wire.Challenge:
		token, err := conn.Exchange(ctx, wire.Frame{
			Kind: wire.Proof, Parts: [][]byte{d.parts.Registrations.Prove(first.Part(0))},
		})
		if silent.Stop() && err == nil && token.Kind == wire.Token {
			a := &agent{parts: d.parts, conn: conn, token: string(token.Part(0)), fixedSession: d.session}
			a.serve(ctx)
		}
	}
}

// command serves one call of the command line. If that goes away, its request is withdrawn.
func (d *Door) command(ctx context.Context, conn *wire.Conn, f wire.Frame) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d.serving.Go(func() {
		_, _ = conn.Receive()
		cancel()
	})
	answer := wire.Frame{Kind: wire.Success}
	data, err := d.run(ctx, conn, string(f.Part(0)), f.Part(1))
	if err != nil {
		answer.Kind, data = wire.Failure, []byte(err.Error())
	}
	answer.Parts = [][]byte{data}
	_ = conn.Send(answer) // fails only if nobody is left to tell
}

func (d *Door) run(ctx context.Context, conn *wire.Conn, name string, params json.RawMessage) ([]byte, error) {
	command, ok := d.commands[name]
	if !ok {
		return nil, errors.New("the command line cannot call " + clip.Line(name, 80))
	}
	if command.Ask != nil {
		if err := d.ask(ctx, conn, command, params); err != nil {
			return nil, err
		}
	}
	result, err := command.Method(ctx, params)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// ask returns nil once the owner has approved the command, if it would still do what their card said.
func (d *Door) ask(ctx context.Context, conn *wire.Conn, command area.Command, params json.RawMessage) error {
	summary, details, err := command.Ask(params)
	if err != nil {
		return err
	}
	if err := conn.Send(wire.Frame{Kind: wire.Asking}); err != nil {
		return err
	}
	_, err = d.parts.Approver.Ask(ctx, approval.Question{
		Card: hostproto.Request{
			Kind: hostproto.KindCommand, Summary: "The belay command wants to " + summary, Details: details,
			Choices: []string{hostproto.Deny, hostproto.Once}, Chain: process.Chain(conn.PID),
		},
		Recheck: func(context.Context) error {
			summaryNow, detailsNow, err := command.Ask(params)
			if err != nil || summaryNow != summary || !slices.Equal(detailsNow, details) {
				return errOutOfDate
			}
			return nil
		},
	})
	if err != nil && !errors.Is(err, errOutOfDate) {
		return errors.New("the request was not approved in Belay, so nothing was changed")
	}
	return err
}

var errOutOfDate = errors.New(
	"nothing was changed, because the command would no longer do what was approved; run it again")
