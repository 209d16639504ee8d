// Package connection declares the tools with which a session looks at itself.
package connection

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/gate"
	"belay/engine/internal/control/network"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

type tools struct{ *area.Parts }

// New declares the tools.
func New(p *area.Parts) (area.Area, error) {
	t := tools{p}
	return area.Area{Name: "Connection", Tools: []*tool.Tool{
		own(t, tool.Spec{
			Name: "status", Needs: tool.NeedsNothing, ReadOnly: true,
			Description: "This connection's phase, level, commands, permissions and workspaces. " +
				"Can wait for the owner.",
		}, t.status),
		own(t, tool.Spec{
			Name: "diagnostics", Needs: tool.NeedsNothing, ReadOnly: true,
			Description: "What is wrong with the connection to Belay, and the next step.",
		}, t.diagnostics),
		own(t, tool.Spec{
			Name: "connect", ReadOnly: true,
			Description: "Pick the granted workspace that later calls use by default.",
		}, t.connect),
		own(t, tool.Spec{
			Name: "operation_get", Needs: tool.NeedsPairing, ReadOnly: true, Waits: true,
			Description: "Wait for an operation that is awaiting_user or running, and get its result and new output.",
		}, t.operationGet),
		own(t, tool.Spec{
			Name: "operation_cancel", Needs: tool.NeedsPairing, AtObserve: true, Immediate: true,
			Description: "Stop an operation. effectState says how much had happened.",
		}, t.operationCancel),
		own(t, tool.Spec{
			Name: "events_read", Needs: tool.NeedsPairing, ReadOnly: true,
			Description: "This session's events after a cursor, such as operations ending or the owner taking over.",
		}, t.eventsRead),
		own(t, tool.Spec{
			Name: "policy_explain", Needs: tool.NeedsPairing, ReadOnly: true,
			Description: "Whether a call would run, ask or be denied, and why. Does nothing.",
		}, t.explain),
	}}, nil
}

// own declares a tool that works on the caller's own session, and so never asks.
func own[In any](
	t tools, spec tool.Spec, act func(context.Context, *tool.Call, *session.Session, In) (tool.Result, error),
) *tool.Tool {
	return tool.New(spec, func(_ context.Context, call *tool.Call, in In) (*tool.Plan, error) {
		return tool.WithoutAsking("", func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			s, err := t.Sessions.Live(call.Session.ID)
			if err != nil {
				return tool.Result{}, session.ErrStopped
			}
			return act(ctx, call, s, in)
		}), nil
	})
}

type statusIn struct {
	WaitMs int `json:"waitMs,omitempty" help:"Wait this long for the owner to answer a pairing or access request"`
}

func (t tools) status(ctx context.Context, call *tool.Call, s *session.Session, in statusIn) (tool.Result, error) {
	pending, err := s.Pair()
	if pending != nil && in.WaitMs > 0 {
		select {
		case <-pending.Done():
			pending, err = nil, pending.Err()
		case <-time.After(call.Wait):
		case <-ctx.Done():
		}
	}
	fields := tool.Fields{
		"phase": "connected", "label": call.Session.Label, "level": s.Level(), "profile": s.Registration.Profile,
		"commands": t.Launcher.Commands(s.Level(), &call.Rules.Rules),
	}
	if !s.Paired() {
		fields["phase"] = "pairing_required"
		fields["next"] = "ask the owner to approve this request in Belay"
		if pending != nil {
			fields["pairingRequestId"] = pending.ID
		} else if err != nil {
			fields["next"] = err.Error()
		}
		return tool.Result{Fields: fields}, nil
	}
	var wait time.Duration
	if in.WaitMs > 0 {
		wait = call.Wait
	}
	if waiting := s.AwaitAccess(ctx, wait); len(waiting) > 0 {
		fields["accessRequestIds"] = waiting
	}
	grant := s.Grant()
	if grant.Contained {
		fields["contained"] = true
	}
	fields["permissions"], fields["workspaces"] = grant.Permissions, s.Workspaces()
	for name, list := range map[string][]string{
		"origins": grant.Origins, "devices": grant.Devices, "packages": grant.Packages,
	} {
		if len(list) > 0 {
			fields[name] = list
		}
	}
	if grant.Shell != "" && t.Rules.Current().On(policy.ShellSwitch) {
		fields["shell"] = grant.Shell
	}
	return tool.Result{Fields: fields}, nil
}

func (t tools) diagnostics(ctx context.Context, call *tool.Call, s *session.Session, _ struct{}) (tool.Result, error) {
	status, err := t.status(ctx, call, s, statusIn{})
	problems := []string{}
	if next, unpaired := status.Fields["next"].(string); unpaired {
		problems = append(problems, "This connection is not paired: "+next+".")
	} else {
		if len(s.Workspaces()) == 0 {
			problems = append(problems, "This session holds no open workspace: belay_project_open asks for a folder.")
		}
		for _, workspace := range s.Workspaces() {
			if _, err := paths.IdentifyFolder(workspace.Path); err != nil {
				problems = append(problems, "Workspace "+workspace.Name+": "+err.Error()+".")
			}
		}
		if s.Level().AtLeast(policy.Develop) && status.Fields["shell"] == nil {
			problems = append(problems, "This session has no terminal yet: belay_terminal_run asks the owner for one.")
		}
		if !t.Launcher.Isolated() {
			problems = append(problems, t.Launcher.Notice())
		}
	}
	fields := tool.Fields{"phase": status.Fields["phase"], "version": hostproto.Version, "problems": problems}
	if id, ok := status.Fields["pairingRequestId"]; ok {
		fields["pairingRequestId"] = id
	}
	return tool.Result{Fields: fields}, err
}

func (t tools) connect(_ context.Context, call *tool.Call, s *session.Session, _ struct{}) (tool.Result, error) {
	space, err := t.Layout.Workspace(call.Workspace.ID)
	if err != nil {
		return tool.Result{}, err
	}
	s.Connect(space.ID)
	return tool.Result{Fields: tool.Fields{
		"workspaceId": space.ID, "path": space.Path, "mode": call.Rules.Mode(space.Path),
		"retryEpoch": s.Operations.Epoch, "layoutRevision": space.Revision,
	}}, nil
}

type operationIn struct {
	OperationID string `json:"operationId"`
}

func (tools) operationGet(
	ctx context.Context, call *tool.Call, s *session.Session, in operationIn,
) (tool.Result, error) {
	op, err := s.Operations.Get(in.OperationID)
	if err != nil {
		return tool.Result{}, err
	}
	op.Wait(ctx, call.Wait, false)
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err // nobody reads this reply, so its output must not count as given
	}
	result, err := op.Report()
	return result.OnlyUnseen(), err
}

func (t tools) operationCancel(
	ctx context.Context, call *tool.Call, s *session.Session, in operationIn,
) (tool.Result, error) {
	op, err := s.Operations.Get(in.OperationID)
	if err != nil {
		return tool.Result{}, err
	}
	op.Cancel()
	op.Wait(ctx, call.Wait, false)
	result, err := op.Report()
	if err != nil {
		result.Fields["endedWith"] = fault.CodeOf(err) // the cancelling itself has not failed
	}
	return result, nil
}

type eventsIn struct {
	Cursor int `json:"cursor,omitempty"`
	WaitMs int `json:"waitMs,omitempty" help:"Wait this long for the first event"`
}

func (tools) eventsRead(ctx context.Context, call *tool.Call, s *session.Session, in eventsIn) (tool.Result, error) {
	if in.Cursor < 0 {
		return tool.Result{}, fault.InvalidArgument.Errorf(
			"cursor is negative; give 0, or the cursor of the last reply")
	}
	ctx, cancel := context.WithTimeout(ctx, min(call.Wait, time.Duration(min(in.WaitMs, 1e6))*time.Millisecond))
	defer cancel()
	events, cursor, missed := s.Events.Read(ctx, in.Cursor, 64)
	fields := tool.Fields{"events": events, "cursor": cursor}
	if missed > 0 {
		fields["missed"] = missed
	}
	return tool.Result{Fields: fields}, nil
}

type explainIn struct {
	Tool        string         `json:"tool,omitempty"`
	Arguments   map[string]any `json:"arguments,omitempty"`
	Destination string         `json:"destination,omitempty" help:"Instead of tool: host:port for a command to reach"`
	WorkspaceID string         `json:"workspaceId,omitempty"`
}

func (t tools) explanation(ctx context.Context, s *session.Session, in explainIn) (hostproto.Explanation, error) {
	if (in.Tool == "") == (in.Destination == "") {
		return hostproto.Explanation{}, fault.InvalidArgument.Errorf("give either tool or destination")
	}
	if in.Destination != "" {
		workspace, err := s.PickWorkspace(s.Workspaces(), in.WorkspaceID)
		if err != nil {
			return hostproto.Explanation{}, err
		}
		return network.Explain(t.Rules.Current(), s, workspace.Path, in.Destination)
	}
	arguments := map[string]any{}
	if in.WorkspaceID != "" {
		arguments["workspaceId"] = in.WorkspaceID
	}
	maps.Copy(arguments, in.Arguments)
	encoded, _ := json.Marshal(arguments) // they came from JSON
	return t.Gate.Explain(ctx, gate.Caller{Session: s}, in.Tool, encoded)
}

func (t tools) explain(ctx context.Context, _ *tool.Call, s *session.Session, in explainIn) (tool.Result, error) {
	e, err := t.explanation(ctx, s, in)
	if err != nil {
		return tool.Result{}, err
	}
	fields := tool.Fields{"decision": e.Decision, "reason": e.Reason, "classes": append([]string{}, e.Classes...)}
	for name, value := range map[string]string{"code": e.Code, "rule": e.Rule, "summary": e.Summary} {
		if value != "" {
			fields[name] = value
		}
	}
	return tool.Result{Fields: fields}, nil
}
