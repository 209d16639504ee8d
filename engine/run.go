package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/integrations/agentcli"
	"belay/engine/internal/serve/door"
	"belay/engine/internal/serve/runs"
)

// ErrEngineGone says that the engine ended before a run did.
var ErrEngineGone = errors.New("the engine has ended")

// Run is belay run's connection to the engine. The program ends with it.
type Run struct{ conn *wire.Conn }

// Run asks the running engine to start a program with the given streams.
func (c CommandLine) Run(ctx context.Context, request hostproto.RunRequest, streams []*os.File) (*Run, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("the engine does not answer: %w", err)
	}
	answer, err := conn.Exchange(ctx, wire.Frame{Kind: wire.Run, Parts: [][]byte{encoded}})
	switch {
	case err != nil:
		err = fmt.Errorf("the engine did not take the run; if it is older than this command, start it again (%w)", err)
	case answer.Kind != wire.Ready:
		err = errors.New(string(answer.Part(0)))
	default:
		err = conn.SendFiles(streams)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Run{conn}, nil
}

// Next waits for the next event. An error ends the run.
func (r *Run) Next() (event hostproto.RunEvent, err error) {
	f, err := r.conn.Receive()
	switch {
	case err != nil:
		return event, ErrEngineGone
	case f.Kind != wire.Event:
		return event, errors.New(string(f.Part(0)))
	}
	return event, json.Unmarshal(f.Part(0), &event)
}

// End withdraws the request, or ends the program. Next still gives the report.
func (r *Run) End() { _ = r.conn.Send(wire.Frame{Kind: wire.Cancel}) } // an engine that has gone has ended it

// Close releases the connection.
func (r *Run) Close() { r.conn.Close() }

// RunToken returns the token of the run that this process is inside.
func RunToken() (string, error) {
	if token := os.Getenv(runs.TokenVariable); token != "" {
		return token, nil
	}
	return "", errors.New("this works only inside belay run")
}

// ReportHook passes an agent CLI's hook on to its run, and writes the answer in that CLI's form.
func ReportHook(ctx context.Context, program string, in io.Reader, out io.Writer) error {
	hook, err := agentcli.ReadHook(in)
	if err != nil {
		return err
	}
	answer, err := askAboutHook(ctx, hook)
	if err != nil && hook.Moment == agentcli.BeforeTool {
		answer = agentcli.HookAnswer{Denial: "Belay could not judge this call: " + err.Error()}
		err = nil
	}
	if err != nil {
		return err
	}
	return hook.Write(out, program, answer)
}

func askAboutHook(ctx context.Context, hook agentcli.Hook) (answer agentcli.HookAnswer, err error) {
	token, err := RunToken()
	if err != nil {
		return answer, err
	}
	claims, err := discovery.Parse(token)
	if err != nil {
		return answer, err
	}
	conn, err := wire.Dial(ctx, claims.Socket)
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	encoded, _ := json.Marshal(hook) // only text
	reply, err := CommandLine{}.callRunningEngine(ctx, conn, door.HookCommand, encoded)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(reply, &answer)
}
