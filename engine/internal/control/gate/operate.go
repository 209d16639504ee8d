package gate

import (
	"cmp"
	"context"
	"sync"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// callWithRetryKey claims the retry key before planning, so that equal calls which arrive together act once, and so
// that a retry is not judged against a state that its first try has changed.
func (a *attempt) callWithRetryKey(ctx context.Context) (tool.Result, error) {
	workspace, _ := a.caller.PickWorkspace(a.caller.Workspaces(), a.arguments.WorkspaceID) // planning reports a failure
	op, fresh, err := a.caller.Operations.Begin(a.arguments.RequestKey, a.arguments.Digest(a.tool.Name, workspace.ID))
	if err != nil {
		return tool.Result{}, a.refuse(err)
	}
	if !fresh {
		op.Wait(ctx, a.arguments.Wait, true)
		return op.Report()
	}
	if err := a.planAndDecide(ctx); err != nil {
		op.ReleaseKey()
		op.Finish(tool.Result{}, err, func(operation.State, tool.EffectState, error) {})
		return a.refuseAndAsk(err)
	}
	return a.startOperation(ctx, op)
}

// startOperation continues a decided call as an operation, and waits for it as long as the caller wants.
func (a *attempt) startOperation(ctx context.Context, op *operation.Operation) (tool.Result, error) {
	wait := a.arguments.Wait
	shown := make(chan struct{})
	done := a.caller.Memory.Use()
	a.gate.running.Go(func() {
		defer done()
		a.runOperation(op, shown)
	})
	select {
	case <-shown:
		for op.Wait(ctx, wait, true); a.caller.WaitsForAnswer && ctx.Err() == nil && op.Asking(); {
			op.Wait(ctx, max(wait, time.Second), true)
		}
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		op.Cancel() // nobody would learn its id
	}
	return op.Report()
}

// runOperation asks if it must, records, acts and finishes. It closes shown once the operation has left the queue.
func (a *attempt) runOperation(op *operation.Operation, shown chan struct{}) {
	log, entry := a.gate.Activity, a.entry()
	entry.OperationID = op.ID
	entry.State = string(operation.Running)
	entry.EffectState = string(tool.None)
	asks := a.decision.Verdict == policy.Ask
	if asks {
		entry.State = string(operation.AwaitingUser)
	}
	seq, unrecorded := log.NoteBeforeChange(entry)
	show := sync.OnceFunc(func() { close(shown) })
	defer show()
	result, err := catchPanic(func() (_ tool.Result, err error) {
		run := &tool.Run{Operation: op.ID, ReplyEarly: op.ReplyEarly, Effect: op.Effect}
		if asks {
			run.Approved, err = a.ask(op, show)
			if err != nil {
				return tool.Result{}, err
			}
			log.Update(seq, string(operation.Running), string(tool.None), nil)
		}
		if err := cmp.Or(unrecorded, log.Flush()); err != nil && !a.plan.NeverAsks && !a.tool.ReadOnly {
			return tool.Result{}, fault.Failed.Errorf(
				"nothing was done, because Belay cannot record it (%v); is the disk full?", err)
		}
		defer a.gate.watchAccess(a.caller.Session, a.call, a.tool.Policy(), a.plan.Permissions, op.Revoke)()
		if err := op.Context.Err(); err != nil {
			return tool.Result{}, err
		}
		run.Sensitive = a.sensitive()
		run.SetProgress = func(report func() tool.Result) {
			op.SetProgress(func() tool.Result { return redacted(report(), run.Sensitive) })
		}
		op.Start()
		show()
		return a.actWithCheckpoints(op, run)
	})
	op.Finish(result, err, func(state operation.State, effect tool.EffectState, err error) {
		log.Update(seq, string(state), string(effect), err)
		a.caller.Events.Add("operation", tool.Fields{
			"operationId": op.ID, "tool": entry.Tool, "state": state, "effectState": effect,
		})
	})
}
