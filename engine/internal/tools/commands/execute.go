package commands

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/git"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

// outputDrainTimeout is how long output is awaited from a program whose children keep its pipe open.
const outputDrainTimeout = 250 * time.Millisecond

// nonInteractiveEnv keeps programs from waiting for a person, and from holding their output back.
var nonInteractiveEnv = []string{
	"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "PYTHONUNBUFFERED=1",
}

// job is a command that is ready to start.
type job struct {
	launch.Spec
	call   *tool.Call
	name   string
	until  *regexp.Regexp
	filter func(io.Writer) *git.Filter // nil unless stdout must be filtered by path
}

func (r *request) job(p program) *job {
	j := &job{call: r.call, name: p.name, until: r.until, Spec: launch.Spec{
		Scope: launch.ScopeOf(r.call), Argv: r.argv, Program: p.path, Dir: r.dir.Real,
		Env: slices.Concat(nonInteractiveEnv, r.env),
	}}
	if r.stdin != "" {
		j.Stdin = strings.NewReader(r.stdin)
	}
	if allowance := r.call.Rules.Program(r.call.Workspace.Path, p.real); (allowance.Unisolated ||
		len(allowance.Writable) > 0) && p.linked {
		j.Program = p.real // the link could be turned to another program, which would get the allowance
	}
	return j
}

// planPaths puts the paths that a request asks for before the gate. The job gets them once the plan is let through.
func (c *commands) planPaths(r *request, j *job, plan *tool.Plan) error {
	asked, err := c.launcher.PlanPaths(r.call, plan, r.read, r.write)
	act := plan.Act
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		given, err := asked.Approved(r.call, plan, run)
		if err != nil {
			return tool.Result{}, err
		}
		j.Read = append(j.Read, given.Read...)
		j.Write = append(j.Write, given.Write...)
		return act(ctx, run)
	}
	return err
}

func (c *commands) execute(ctx context.Context, run *tool.Run, j *job) (tool.Result, error) {
	out := newTranscript(j.until)
	j.Stdout, j.Stderr = out, out
	var filter *git.Filter
	if j.filter != nil {
		filter = j.filter(out)
		j.Stdout = filter
	}
	// What a command leaves running, such as a build daemon or a server, outlives the operation but not the session.
	j.Linger = j.Place != launch.ReadOnly
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	p, err := c.launcher.Start(life, j.Spec)
	if err != nil {
		return tool.Result{}, cmp.Or(ctx.Err(), err)
	}
	if j.Place != launch.ReadOnly {
		run.Effect(tool.Unknown)
	}
	report := func() tool.Result {
		result := c.kept.report(j.call, run.Operation, out)
		if !p.Isolated {
			result.Fields["isolated"] = false
		}
		return result
	}
	run.SetProgress(func() tool.Result {
		result := report()
		p.AddReport(result.Fields, result.Body, false)
		return result
	})
	select {
	case <-out.matched:
		run.ReplyEarly()
	case <-p.Exited():
	}
	exit := p.Wait()
	if exit.Left {
		select {
		case <-p.Done():
		case <-time.After(outputDrainTimeout):
		}
	}
	if filter != nil {
		_ = filter.Close() // it fails only if the transcript does, which it cannot
	}

	result := report()
	if filter != nil && filter.Hidden > 0 {
		result.Fields["hidden"] = filter.Hidden
	}
	c.addOutcome(&result, j, p, exit)
	if exit.Revoked {
		return result, fault.ControlRevoked.Errorf(
			"the owner tightened the rules, which ended this command's sandbox; run it again")
	}
	return result, ctx.Err()
}

// addOutcome adds how a command ended, and what to do about it.
func (c *commands) addOutcome(result *tool.Result, j *job, p *launch.Process, exit launch.Exit) {
	result.Fields["exitCode"] = exit.Code
	if exit.Signal != "" {
		result.Fields["signal"] = exit.Signal
	}
	if exit.Left {
		result.Fields["leftRunning"] = true
	}
	p.AddReport(result.Fields, result.Body, exit.Code != 0)
	if hint := automationHint(j.name, result.Body); hint != "" && exit.Code != 0 {
		result.Fields["hint"] = hint
	}
}
