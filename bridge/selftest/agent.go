package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/hostproto"
)

// reply is what the probes read of a tool's result.
type reply struct {
	Status, State, Message string
	OperationID            string
	RefusedDestinations    []string
	body                   string
}

// connectAgent registers an agent, and approves its pairing form unchanged.
func (s *setup) connectAgent(ctx context.Context) (err error) {
	var registered hostproto.Registration
	wanted := hostproto.NewRegistration{Label: "Self-test", Level: "develop", Profile: "all"}
	if err := s.engine.Call(ctx, "registration.create", wanted, &registered); err != nil {
		return err
	}
	s.agent, err = s.spawn(registered.Command, registered.Args...)
	if err != nil {
		return err
	}
	hello := args{
		"protocolVersion": "2025-06-18", "capabilities": args{},
		"clientInfo": args{"name": "self-test", "version": hostproto.Version},
	}
	if err := s.agent.Call(ctx, "initialize", hello, nil); err != nil {
		return err
	}
	if err := s.agent.Notify(ctx, "notifications/initialized", args{}); err != nil {
		return err
	}
	if _, err := s.callOnce(ctx, "status", args{}); err != nil {
		return err
	}
	state, err := s.state(ctx)
	if err != nil {
		return err
	}
	for _, request := range state.Requests {
		if request.Kind == hostproto.KindPairing && request.Suggested != nil {
			answer := hostproto.Answer{ID: request.ID, Choice: hostproto.ForSession, Grant: *request.Suggested}
			answer.WorkspaceIDs = []string{s.workspace.ID}
			return s.engine.Call(ctx, "request.answer", answer, nil)
		}
	}
	return errors.New("the agent's first call raised no pairing request")
}

func (s *setup) callOnce(ctx context.Context, tool string, arguments args) (r reply, err error) {
	var result struct{ Content []struct{ Text string } }
	call := args{"name": "belay_" + tool, "arguments": arguments}
	if err := s.agent.Call(ctx, "tools/call", call, &result); err != nil {
		return r, err
	}
	for i, block := range result.Content {
		if i == 0 {
			err = json.Unmarshal([]byte(block.Text), &r)
		} else {
			r.body += block.Text
		}
	}
	if err == nil && r.Status != "ok" {
		err = fmt.Errorf("%s: %s", tool, r.Message)
	}
	return r, err
}

// call calls a tool, and waits for its end.
func (s *setup) call(ctx context.Context, tool string, arguments args) (reply, error) {
	var owner sync.WaitGroup
	defer owner.Wait()
	ctx, done := context.WithCancel(ctx)
	defer done()
	owner.Go(func() { s.answerRequests(ctx) })
	r, err := s.callOnce(ctx, tool, arguments)
	for err == nil && slices.Contains([]string{"queued", "awaiting_user", "running"}, r.State) {
		earlier := r.body
		r, err = s.callOnce(ctx, "operation_get", args{"operationId": r.OperationID})
		r.body = earlier + r.body
	}
	return r, err
}

// answerRequests lets each call run, and refuses all else that is asked, such as a connection.
func (s *setup) answerRequests(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(50 * time.Millisecond):
		}
		state, _ := s.state(ctx) // if the engine has gone, the call says so
		for _, request := range state.Requests {
			choice := hostproto.Deny
			if request.Kind == hostproto.KindCall {
				choice = hostproto.Once
			}
			_ = s.engine.Call(ctx, "request.answer", args{"id": request.ID, "choice": choice}, nil) // it may have ended
		}
	}
}

// runScript runs lines of sh as a project's own script, and fails unless the script got to its end.
func (s *setup) runScript(ctx context.Context, lines string) (reply, error) {
	const end = "end-of-the-script"
	if err := s.write("probe", "#!/bin/sh\n"+lines+"\necho "+end+"\n", 0o700); err != nil {
		return reply{}, err
	}
	r, err := s.call(ctx, "exec_run", args{"argv": []string{"./probe"}})
	if err == nil && !strings.Contains(r.body, end) {
		err = fmt.Errorf("the script did not run to its end: %.400s", r.body)
	}
	return r, err
}
