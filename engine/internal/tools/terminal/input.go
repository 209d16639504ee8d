package terminal

import (
	"context"
	"regexp"
	"strings"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

const (
	inputPause = 20 * time.Millisecond
	// responseTime is how long a reply waits for what the input causes, if no pattern is given.
	responseTime = 1500 * time.Millisecond
)

func (ts *terminals) input() *tool.Tool {
	type arguments struct {
		TerminalID string   `json:"terminalId"`
		Text       string   `json:"text,omitempty"`
		Keys       []string `json:"keys,omitempty" help:"After text: enter, tab, escape, up, ctrl_c, ctrl_d, f1…"`
		Until      string   `json:"until,omitempty" help:"Regexp to wait for"`
	}
	return tool.New(tool.Spec{
		Name:        "terminal_input",
		Description: "Type exact text and keys into a terminal; gives the output that follows.",
		Permission:  policy.Terminal, Switch: policy.ShellSwitch, Classes: commandClasses, Needs: tool.NeedsPairing,
	}, func(_ context.Context, call *tool.Call, in arguments) (_ *tool.Plan, err error) {
		keys := terminal.Keys{Text: in.Text, Names: in.Keys, By: call.Session.ID}
		t := typing{terminals: ts, call: call, keys: keys}
		t.panel, err = ts.writable(call, in.TerminalID)
		if err != nil {
			return nil, err
		}
		if err := t.keys.Check(); err != nil {
			return nil, err
		}
		t.until, err = pattern(in.Until)
		if err != nil {
			return nil, err
		}
		switch s := t.panel.State(); {
		case s.Exited:
			return nil, s.NotIdle()
		case s.DroppedFrom == call.Session.ID && !keys.Interrupts():
			return tool.WithoutAsking("type into a terminal", func(context.Context, *tool.Run) (tool.Result, error) {
				return tool.Result{}, t.panel.ReportDropped()
			}), nil
		case s.Idle():
			return t.atPrompt(s)
		default:
			return t.intoCommand(s)
		}
	})
}

// typing is one call of terminal_input.
type typing struct {
	*terminals
	call  *tool.Call
	panel *panel
	keys  terminal.Keys
	until *regexp.Regexp
}

// atPrompt plans input at the shell's prompt: nothing happens until a line is entered, and that is a command.
func (t typing) atPrompt(s terminal.State) (*tool.Plan, error) {
	shell := t.shellAt(t.panel.shell, s.Dir)
	draft, entered, err := s.Draft.Press(t.keys, shell.Complete)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(entered) == "" {
		return tool.WithoutAsking("type at a terminal's prompt", func(context.Context, *tool.Run) (tool.Result, error) {
			t.panel.SetDraft(draft)
			result := t.reply(s.End)
			// Nothing ran, so how an earlier command ended is no answer to this input.
			delete(result.Fields, "exitCode")
			delete(result.Fields, "signal")
			return result, nil
		}), nil
	}
	plan, job, err := planLine(t.call, shell, entered, t.panel.unisolated)
	if err != nil {
		return nil, err
	}
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		r, err := t.startIn(t.call, t.panel.id, job)
		if err != nil {
			return tool.Result{}, err
		}
		run.Effect(tool.Complete)
		r.SetDraft(draft)
		if r.session == "" { // the owner's terminal outlives the session, but the session's command must not
			t.work.Go(func() {
				select {
				case <-r.command.Done():
				case <-t.call.Session.Life.Done():
					t.stopUnwanted(t.call, r)
				}
			})
		}
		if err := r.Begun(ctx, r.command); err != nil {
			return tool.Result{}, err
		}
		return t.response(ctx, r.command), nil
	}
	return plan, nil
}

// intoCommand plans input to a running program. The approval of the session's own command covers it, unless
// that command is a shell, where input is a command again.
func (t typing) intoCommand(s terminal.State) (*tool.Plan, error) {
	var c *terminal.Command
	if s.Running {
		c = s.Command
	}
	plan := tool.WithoutAsking("type into a running command", nil)
	if own := c != nil && c.By == t.call.Session.ID; !own || c.Shell && !t.keys.Stops() {
		var err error
		plan, _, err = planLine(t.call, t.shellAt(t.panel.shell, s.Dir), t.keys.Text, t.panel.unisolated)
		if err != nil {
			return nil, err
		}
		// Earlier input, the line editor and the folder are all unknown here, so the text proves nothing.
		typed := strings.TrimSpace(t.keys.Text + " " + strings.Join(t.keys.Names, " "))
		plan.Commands = []policy.Command{{Argv: []string{typed}, Dir: s.Dir, Opaque: true}}
		plan.Summary = "type into a shell or program that no approval covers" + inFolder(t.call, s.Dir)
		plan.Evidence = tool.FixedEvidence(hostproto.Detail{Label: "Input", Text: typed},
			hostproto.Detail{Label: "Terminal", Text: t.panel.id})
	}
	plan.Act = func(ctx context.Context, run *tool.Run) (_ tool.Result, err error) {
		run.Effect(tool.Partial)
		if c == nil {
			err = t.panel.InputOwners(ctx, s.OwnersJob, t.keys)
		} else {
			err = t.panel.Input(ctx, c, t.keys)
		}
		if err != nil {
			return tool.Result{}, err
		}
		run.Effect(tool.Complete)
		return t.response(ctx, c), nil
	}
	return plan, nil
}

// response waits for what the input causes. c is nil for a program that the owner started.
func (t typing) response(ctx context.Context, c *terminal.Command) tool.Result {
	// The reply is due before the call's own wait ends, or it would come as an unfinished operation.
	wait := t.call.Wait * 9 / 10
	if t.until == nil {
		wait = min(wait, responseTime)
	}
	ctx, stop := context.WithTimeout(ctx, wait)
	defer stop()
	from := t.panel.State().LastInput
	var why terminal.Reason
	if t.until != nil {
		why = t.panel.Until(ctx, terminal.Match{
			Pattern: t.until, From: from, Command: c, Screen: t.panel.State().FullScreen,
		})
	} else {
		why = t.panel.AwaitEndOrQuestion(ctx, c, inputPause)
	}
	result := t.reply(from)
	if why == terminal.Ended {
		t.panel.process.EndCommand()
	}
	code, _ := result.Fields["exitCode"].(int)
	t.panel.process.AddReport(result.Fields, result.Body, code != 0)
	addReason(result.Fields, why)
	return result
}

func (t typing) reply(from int64) tool.Result {
	result := t.panel.result(t.panel.Since(from))
	if t.panel.State().FullScreen {
		t.panel.showScreen(&result)
	}
	t.panel.addState(result.Fields)
	return result
}
