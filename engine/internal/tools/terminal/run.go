package terminal

import (
	"context"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

const (
	// runPause is the least silence after which a command may be taken to wait for input.
	runPause = 250 * time.Millisecond
	// interruptTimeout is how long a command gets to react to an interrupt.
	interruptTimeout = 2 * time.Second
)

func (ts *terminals) run() *tool.Tool {
	type arguments struct {
		Command    string   `json:"command"`
		TerminalID string   `json:"terminalId,omitempty" help:"Default: an idle or new one"`
		Until      string   `json:"until,omitempty" help:"Regexp; return once output matches, leaving it running"`
		Read       []string `json:"read,omitempty" help:"With read or write it gets a new shell"`
		Write      []string `json:"write,omitempty"`
	}
	return tool.New(tool.Spec{
		Name: "terminal_run",
		Description: "Run shell lines in a lasting terminal (cd and variables stay). " +
			"Gives exit code and output, or returns early if it waits for input.",
		Permission: policy.Terminal, Switch: policy.ShellSwitch, Classes: commandClasses,
	}, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		shell, err := approvedShell(call)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(in.Command) == "" {
			return nil, fault.InvalidArgument.Errorf("command is empty")
		}
		until, err := pattern(in.Until)
		if err != nil {
			return nil, err
		}
		dir := call.Workspace.Path
		unisolated := ts.Launcher.Unisolated(launch.ScopeOf(call), "")
		if in.TerminalID != "" {
			p, err := ts.writable(call, in.TerminalID)
			if err != nil {
				return nil, err
			}
			if err := p.folder.check(); err != nil {
				return nil, err
			}
			s := p.State()
			if !s.Idle() {
				return nil, s.NotIdle()
			}
			shell = p.shell
			dir = s.Dir
			unisolated = p.unisolated
		} else if idle := ts.idle(call, shell, unisolated); len(idle) > 0 {
			dir = idle[0].State().Dir
		}
		plan, job, err := planLine(call, ts.shellAt(shell, dir), in.Command, unisolated)
		if err != nil {
			return nil, err
		}
		asked, err := ts.Launcher.PlanPaths(call, plan, in.Read, in.Write)
		if err != nil {
			return nil, err
		}
		plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			given, err := asked.Approved(call, plan, run)
			var r running
			switch {
			case err != nil:
			case given.Any() && !unisolated:
				return ts.runAlone(ctx, run, opening{call: call, shell: shell, given: given}, job, until)
			case in.TerminalID != "":
				r, err = ts.startIn(call, in.TerminalID, job)
			default:
				r, err = ts.startAnywhere(call, run, shell, unisolated, job)
			}
			if err != nil {
				return tool.Result{}, err
			}
			return ts.follow(ctx, call, run, r, until)
		}
		return plan, nil
	})
}

// running is a command and its terminal.
type running struct {
	*panel
	command *terminal.Command
}

// begin gives the shell a job. First the sandbox hides the secrets that have been saved since the last one.
func (p *panel) begin(job terminal.Job) (*terminal.Command, error) {
	p.startMu.Lock()
	defer p.startMu.Unlock()
	if s := p.State(); !s.Idle() {
		return nil, s.NotIdle()
	}
	if p.used && p.forOneCommand {
		return nil, fault.TargetBusy.Errorf("this terminal was for one command; leave out terminalId to get another")
	}
	p.used = true
	if err := p.process.NextCommand(job.Line); err != nil {
		return nil, err
	}
	return p.Run(job)
}

func (ts *terminals) startIn(call *tool.Call, id string, job terminal.Job) (r running, err error) {
	r.panel, err = ts.writable(call, id)
	if err == nil {
		r.command, err = r.begin(job)
	}
	if err == nil {
		ts.use(r.panel)
	}
	return r, err
}

// startAnywhere runs a job in an idle terminal that is in the job's folder, or else in a new one there.
func (ts *terminals) startAnywhere(
	call *tool.Call, run *tool.Run, shell string, unisolated bool, job terminal.Job,
) (running, error) {
	for _, p := range ts.idle(call, shell, unisolated) {
		if c, err := p.begin(job); err == nil { // a parallel call may have been quicker
			ts.use(p)
			return running{p, c}, nil
		}
	}
	return ts.startInNew(run, opening{call: call, shell: shell}, job)
}

func (ts *terminals) startInNew(run *tool.Run, o opening, job terminal.Job) (r running, err error) {
	o.workspaceID, o.dir = o.call.Workspace.ID, job.Dir
	o.named = func(id string) {
		run.SetProgress(func() tool.Result { return tool.Result{Fields: tool.Fields{"terminalId": id}} })
	}
	o.first = func(p *panel) (err error) {
		r.command, err = p.begin(job)
		return err
	}
	r.panel, err = ts.open(o)
	return r, err
}

// runAlone runs a job that was given further paths in a terminal of its own, which ends with it. In a lasting shell
// the next command would have them too.
func (ts *terminals) runAlone(
	ctx context.Context, run *tool.Run, o opening, job terminal.Job, until *regexp.Regexp,
) (tool.Result, error) {
	r, err := ts.startInNew(run, o, job)
	if err != nil {
		return tool.Result{}, err
	}
	defer r.Close()
	result, err := ts.follow(ctx, o.call, run, r, until)
	if err == nil {
		result.Fields["shellExited"] = true
	}
	return result, err
}

// follow is the operation that lasts as long as a command.
func (ts *terminals) follow(
	ctx context.Context, call *tool.Call, run *tool.Run, r running, until *regexp.Regexp,
) (tool.Result, error) {
	run.Effect(tool.Partial)
	var yielded atomic.Pointer[terminal.Reason] // for the one reply that it explains
	run.SetProgress(func() tool.Result {
		unseen := r.Unseen(r.command) // first, so that nothing counts as seen that the whole does not hold
		result := r.commandResult(r.Output(r.command), unseen)
		if r.State().FullScreen {
			r.showScreen(&result)
		}
		r.addReport(result.Fields, result.Body, false)
		addReason(result.Fields, terminal.Deadline)
		if why := yielded.Swap(nil); why != nil {
			addReason(result.Fields, *why)
		}
		return result
	})
	waiting, stop := context.WithTimeout(ctx, call.Wait)
	defer stop()
	var why terminal.Reason
	if until != nil {
		why = r.Until(waiting, terminal.Match{Pattern: until, Command: r.command})
	} else {
		why = r.AwaitEndOrQuestion(waiting, r.command, runPause)
	}
	if why != terminal.Ended && why != terminal.Deadline {
		yielded.Store(&why)
		run.ReplyEarly()
	}
	select {
	case <-r.command.Done():
	case <-ctx.Done():
		if !ts.stopUnwanted(call, r) {
			return r.result(r.Output(r.command)), fault.OutcomeUnknown.Errorf(
				"the command goes on, since its terminal is the owner's now")
		}
	}
	o := r.command.Outcome()
	r.process.EndCommand()
	result := r.commandResult(o.Output, o.Unseen)
	switch {
	case !o.Ran:
		run.Effect(tool.None)
		return result, o.Err
	case ctx.Err() != nil: // cancelled, which is all that there is to say of a terminal closed for it
		if o.Err == nil {
			addExit(result.Fields, o.ExitCode)
		}
		return result, ctx.Err()
	case o.Err != nil:
		return result, o.Err
	}
	ts.addOutcome(call, r.panel, o, result.Fields)
	return result, nil
}

func (ts *terminals) addOutcome(call *tool.Call, p *panel, o terminal.Outcome, fields tool.Fields) {
	addExit(fields, o.ExitCode)
	if o.ShellExited {
		fields["shellExited"] = true
	} else if dir := call.Name(p.State().Dir); dir != "." {
		fields["cwd"] = dir
	}
	p.addReport(fields, o.Output.Text, o.ExitCode != 0)
}

// addReport adds what the sandbox has kept from a command. A line with further paths is kept from other terminals'
// variables too: with PATH or LD_PRELOAD, an earlier line could make it do more there than the owner approved.
func (p *panel) addReport(fields tool.Fields, output string, failed bool) {
	p.process.AddReport(fields, output, failed)
	if p.forOneCommand && !p.unisolated {
		hint, _ := fields["hint"].(string)
		hint += " With read or write, a line runs in a new shell that ends with it. " +
			"That shell has the working folder, but no variable from earlier lines: put any export or " +
			"source .venv/bin/activate in the line itself."
		fields["hint"] = strings.TrimSpace(hint)
	}
}

// stopUnwanted stops a command that its session no longer wants, with stronger signals each time, and reports whether
// it did. A command that the owner has taken over is stopped only by the owner.
func (ts *terminals) stopUnwanted(call *tool.Call, r running) (stopped bool) {
	life := call.Session.Life
	staysWithOwner := life.Err() == nil || (r.session != "" && agentLeft(life))
	if ts.ownerHolds(r.panel) && staysWithOwner {
		return false
	}
	if r.Interrupt(ts.life, r.command, false, interruptTimeout) ||
		r.Interrupt(ts.life, r.command, true, interruptTimeout) {
		return true
	}
	if r.session != "" {
		r.Close()
	}
	return r.session != ""
}
