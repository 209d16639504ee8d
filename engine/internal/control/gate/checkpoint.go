package gate

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/tool"
)

const (
	// maxPrepared is the most workspaces whose first checkpoints begin at pairing. With more, as in YOLO,
	// each waits for its first command.
	maxPrepared = 3
	// A call that returns before its program has run for briefRun has not left it running: it has hardly
	// started it. The changes of the first startupTime then still count as the program's.
	briefRun    = 200 * time.Millisecond
	startupTime = time.Second
)

// PrepareCheckpoints begins the first checkpoints of a session that has just been paired.
func (g *Gate) PrepareCheckpoints(s *session.Session) {
	needing := []policy.Permission{policy.Exec, policy.Terminal, policy.GitWrite}
	runsPrograms := slices.ContainsFunc(s.Grant().Permissions, func(name string) bool {
		return slices.Contains(needing, policy.Permission(name))
	})
	workspaces := s.Workspaces()
	if runsPrograms && s.Level().AtLeast(policy.Develop) && len(workspaces) <= maxPrepared {
		for _, w := range workspaces {
			g.Checkpoints.Prepare(s.Life, w.Path, s.ID)
		}
	}
}

// needsCheckpoint reports whether a plan lets a program change the workspace, in ways that it cannot name.
func (a *attempt) needsCheckpoint(plan *tool.Plan) bool {
	if a.call.Workspace.Path == "" || a.tool.ReadOnly {
		return false
	}
	switch a.tool.Permission {
	case policy.Exec:
		return len(plan.Commands) > 0
	case policy.Terminal:
		return len(plan.Commands) > 0 || a.tool.Name == "terminal_input" || a.tool.Name == "terminal_run"
	case policy.GitWrite:
		return !plan.NeverAsks
	default:
		return false
	}
}

// setClassesByCheckpoint sets a command's classes by whether it has a way back. With no checkpoint it is class
// overwrite too. With one, what it is known to overwrite is only changed.
func (a *attempt) setClassesByCheckpoint(plan *tool.Plan) {
	if len(plan.Commands) == 0 || !a.needsCheckpoint(plan) {
		return
	}
	root := a.call.Workspace.Path
	plan.NoCheckpointReason = a.gate.Checkpoints.Problem(root)
	if plan.NoCheckpointReason != "" {
		plan.Classes = append(plan.Classes, policy.Overwrite)
		return
	}
	for i, access := range plan.Paths {
		blocked := func(path string) bool {
			return a.call.Rules.Block(a.call.Subject, a.tool.Name, policy.Overwrite, path) != nil
		}
		if access.Class == policy.Overwrite && a.tool.Permission != policy.GitWrite && !blocked(access.Real) &&
			!blocked(access.Written) && a.gate.Checkpoints.Keeps(root, access.Real) {
			plan.Paths[i].Class = policy.Change
		}
	}
}

// actWithCheckpoints is act, between two checkpoints if the call needs them.
func (a *attempt) actWithCheckpoints(op *operation.Operation, run *tool.Run) (tool.Result, error) {
	run.Summary = a.plan.Summary
	if !a.needsCheckpoint(a.plan) {
		return a.act(op.Context, run)
	}
	by := checkpoint.AuthorOf(a.call, run)
	a.gate.Checkpoints.Prepare(a.caller.Life, by.Root, by.Session)
	step, err := a.gate.Checkpoints.Start(op.Context, by, a.writesOutside()...)
	if err != nil {
		return a.actWithoutCheckpoint(op.Context, run, err)
	}
	stop := followWaiters(op, step, a.arguments.Wait)
	result, err := a.act(op.Context, run)
	stop()
	end := step.End
	if result.Fields["leftRunning"] == true || result.Fields["running"] == true {
		end = step.EndWithProgramsRunning
	}
	report, fields := end(), tool.Fields{}
	if report.Changed > 0 {
		fields["changed"] = report.Changed
	}
	if len(report.NotKept) > 0 {
		fields["notKept"] = report.NotKept
	}
	if report.Err != nil {
		fields["notRecorded"] = "its changes cannot be undone until Belay can record them: " + report.Err.Error()
	}
	return withFields(result, fields), err
}

// actWithoutCheckpoint runs a call whose checkpoint failed, if it was judged to have none or would run so too.
func (a *attempt) actWithoutCheckpoint(ctx context.Context, run *tool.Run, why error) (tool.Result, error) {
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	if a.plan.NoCheckpointReason == "" && len(a.plan.Commands) > 0 {
		again := *a
		if err := again.planAndDecide(ctx); err != nil {
			return tool.Result{}, err
		}
		if again.decision.Verdict != policy.Run {
			return tool.Result{}, fault.Failed.Errorf(
				"nothing was done, because %v; call again to ask the owner to run it with no way back", why)
		}
	}
	if err := a.gate.Checkpoints.RecordUnkept(checkpoint.AuthorOf(a.call, run)); err != nil {
		return tool.Result{}, fault.Failed.Errorf(
			"nothing was done, because Belay cannot record it (%v); is the disk full?", err)
	}
	result, err := a.act(ctx, run)
	return withFields(result, tool.Fields{"notKept": []string{"."}, "noCheckpoint": why.Error()}), err
}

// writesOutside returns the paths beyond the workspace that the plan lets a command write.
func (a *attempt) writesOutside() (outside []string) {
	for _, access := range a.plan.Paths {
		if policy.Change.AlsoBlocks(access.Class) && !paths.Inside(a.call.Workspace.Path, access.Real) &&
			!paths.Inside("/dev", access.Real) {
			outside = append(outside, access.Real)
		}
	}
	return outside
}

func withFields(result tool.Result, more tool.Fields) tool.Result {
	if len(more) > 0 {
		more = redacted(tool.Result{Fields: more}, false).Fields
		maps.Copy(more, result.Fields)
		result.Fields = more
	}
	return result
}

// followWaiters pauses a step while no call waits for its operation, since the owner goes on working.
func followWaiters(op *operation.Operation, step *checkpoint.Step, wait time.Duration) (stop func()) {
	var mu sync.Mutex
	started, awaited := time.Now(), false
	timer := time.AfterFunc(max(wait, startupTime), func() {
		mu.Lock()
		defer mu.Unlock()
		if !awaited {
			step.Pause()
		}
	})
	op.WatchWaiters(func(now bool) {
		mu.Lock()
		defer mu.Unlock()
		awaited = now
		switch ran := time.Since(started); {
		case awaited && !op.RepliedEarly():
			step.Resume()
		case awaited:
		case op.RepliedEarly() || ran >= briefRun:
			step.Pause()
		default:
			timer.Reset(startupTime - ran)
		}
	})
	return func() {
		op.WatchWaiters(nil)
		timer.Stop()
	}
}
