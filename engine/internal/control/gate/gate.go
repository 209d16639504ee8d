// Package gate is the one path of every call:
// validate, plan, decide, (ask, plan and decide again), record, act, redact, reply.
package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/memory"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/activity"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/tool"
)

// Gate holds the tools, and lets no call round the rules.
type Gate struct {
	Rules     *rules.Store
	Approver  *approval.Approver
	Activity  *activity.Log
	Known     func() []string // every folder ever opened
	Protected []string

	Checkpoints *checkpoint.Store

	tools   []*tool.Tool
	byName  map[string]*tool.Tool
	running sync.WaitGroup
}

// Add adds an area's tools. All are added before the first call.
func (g *Gate) Add(area string, tools ...*tool.Tool) {
	if g.byName == nil {
		g.byName = map[string]*tool.Tool{}
	}
	for _, t := range tools {
		t.Area = area
		g.tools, g.byName[t.Name] = append(g.tools, t), t
	}
}

// Tools returns the catalogue.
func (g *Gate) Tools() []*tool.Tool { return g.tools }

// Tool returns a tool by its name, with or without the prefix.
func (g *Gate) Tool(name string) (*tool.Tool, error) {
	if t := g.byName[strings.TrimPrefix(name, tool.Prefix)]; t != nil {
		return t, nil
	}
	return nil, fault.InvalidArgument.Errorf("there is no tool %q", clip.Line(name, 80))
}

// Wait waits for the operations of sessions that have ended.
func (g *Gate) Wait() { g.running.Wait() }

// Caller is who makes a call.
type Caller struct {
	*session.Session
	// WaitsForAnswer keeps a call from returning while its card waits, however long that takes.
	WaitsForAnswer bool
	// Memory counts what the call holds. It may be nil.
	Memory *memory.Call
}

// attempt is one call on its way through the gate.
type attempt struct {
	gate      *Gate
	caller    Caller
	tool      *tool.Tool
	arguments tool.Arguments
	sent      json.RawMessage // the arguments as they came

	// Set by planAndDecide.
	call     *tool.Call
	plan     *tool.Plan
	decision policy.Decision
}

// Call takes a call through the gate. If ctx ends first, what the call started is cancelled.
func (g *Gate) Call(ctx context.Context, caller Caller, name string, arguments json.RawMessage) wire.Reply {
	result, err := catchPanic(func() (tool.Result, error) { return g.call(ctx, caller, name, arguments) })
	return reply(result, err)
}

func (g *Gate) call(
	ctx context.Context, caller Caller, name string, arguments json.RawMessage,
) (_ tool.Result, err error) {
	a := &attempt{gate: g, caller: caller, sent: arguments}
	a.tool, err = g.Tool(name)
	if err != nil {
		return tool.Result{}, err
	}
	needsPairing := a.tool.Needs != tool.NeedsNothing
	pending, err := caller.Pair()
	if needsPairing && err != nil {
		return tool.Result{}, a.refuse(err)
	}
	if needsPairing && pending != nil {
		return tool.Result{Fields: tool.Fields{"pairingRequestId": pending.ID}}, a.refuse(fault.PairingRequired.Errorf(
			"ask the owner to approve request %s in Belay, then call again; belay_status with waitMs waits for that",
			pending.ID))
	}
	a.arguments, err = a.tool.Validate(arguments)
	if err != nil {
		return tool.Result{}, a.refuse(err)
	}
	if epoch := a.arguments.RetryEpoch; epoch != "" && epoch != caller.Operations.Epoch {
		return tool.Result{}, a.refuse(fault.RetryWindowExpired.Errorf(
			"that retryEpoch is from an earlier connection, so the call may have run; " +
				"check, then get a new one from belay_connect"))
	}
	if a.arguments.RequestKey != "" && !a.tool.Immediate && needsPairing {
		return a.callWithRetryKey(ctx)
	}
	if err := a.planAndDecide(ctx); err != nil {
		return a.refuseAndAsk(err)
	}
	if (a.tool.ReadOnly || a.tool.Immediate) && a.decision.Verdict == policy.Run {
		return a.immediately(ctx)
	}
	op, _, err := caller.Operations.Begin("", [32]byte{})
	if err != nil {
		return tool.Result{}, a.refuse(err)
	}
	return a.startOperation(ctx, op)
}

func (a *attempt) immediately(ctx context.Context) (tool.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.caller.Life, cancel)()
	run := &tool.Run{
		Sensitive:   a.sensitive(),
		SetProgress: func(func() tool.Result) {},
		ReplyEarly:  func() {},
		Effect:      func(tool.EffectState) {},
	}
	result, err := a.act(ctx, run)
	if err != nil && a.caller.Life.Err() != nil {
		err = context.Cause(a.caller.Life)
	}
	entry := a.entry()
	if !result.Redacted || result.Fields["operationId"] == nil {
		entry.Code = string(fault.CodeOf(err))
	}
	a.gate.Activity.Note(entry)
	return result, err
}

func (a *attempt) act(ctx context.Context, run *tool.Run) (tool.Result, error) {
	result, err := catchPanic(func() (tool.Result, error) { return a.plan.Act(ctx, run) })
	return redacted(result, run.Sensitive), err
}

func (a *attempt) sensitive() bool { return slices.Contains(a.decision.Classes, policy.Sensitive) }

// refuse records a call that did not get as far as acting or asking, and returns err.
func (a *attempt) refuse(err error) error {
	entry := a.entry()
	entry.Decision = string(policy.Deny)
	entry.Code = string(fault.CodeOf(err))
	entry.Reason = a.refusalReason(err)
	if a.call == nil && a.tool.Needs == tool.NeedsWorkspace {
		workspace, _ := a.caller.PickWorkspace(a.caller.Workspaces(), a.arguments.WorkspaceID) // there may be none
		entry.WorkspaceID, entry.Project = workspace.ID, workspace.Path
	}
	if entry.Summary == "" {
		entry.Summary = describeAttempt(a.tool.Name, a.sent)
	}
	a.gate.Activity.Note(entry)
	return err
}

func (a *attempt) entry() hostproto.Entry {
	entry := hostproto.Entry{
		SessionID: a.caller.ID, Label: a.caller.Registration.Label, Number: a.caller.Number,
		Tool: tool.Prefix + a.tool.Name, Decision: string(a.decision.Verdict),
		Rule: a.decision.Rule, Classes: policy.ClassNames(a.decision.Classes),
	}
	if a.call != nil {
		entry.WorkspaceID = a.call.Workspace.ID
		entry.Project = a.call.Workspace.Path
	}
	if a.plan != nil {
		entry.Summary = a.plan.Summary
	}
	return entry
}

// catchPanic keeps a panic to the call that caused it.
func catchPanic[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a call panicked", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = fault.OutcomeUnknown.Errorf(
				"the call failed inside Belay, whose log has the details; check what it did before you repeat it")
		}
	}()
	return work()
}
