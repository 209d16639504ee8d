package terminal

import (
	"context"
	"os"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/output"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

func (ts *terminals) create() *tool.Tool {
	type arguments struct {
		Cwd string `json:"cwd,omitempty"`
	}
	return tool.New(tool.Spec{
		Name:        "terminal_create",
		Description: "Open another terminal with the user's shell. terminal_run opens one by itself.",
		Permission:  policy.Terminal,
		Switch:      policy.ShellSwitch,
		Classes:     []policy.Class{policy.Read, policy.Sensitive, policy.Execute},
	}, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		shell, err := approvedShell(call)
		if err != nil {
			return nil, err
		}
		dir, err := call.Resolve(in.Cwd)
		if err != nil {
			return nil, err
		}
		return &tool.Plan{
			Effect: policy.Effect{
				Paths:      []policy.Access{tool.Access(policy.Read, dir)},
				Commands:   []policy.Command{{Argv: []string{shell, "-i"}, Dir: dir.Real}},
				Unisolated: ts.Launcher.Unisolated(launch.ScopeOf(call), ""),
			},
			Summary: "open a " + shell + " terminal in " + call.Name(dir.Real),
			Act: func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
				if info, err := os.Stat(dir.Real); err != nil || !info.IsDir() {
					return tool.Result{}, fault.TargetNotFound.Errorf("cwd: there is no folder %s", call.Name(dir.Real))
				}
				p, err := ts.open(opening{call: call, workspaceID: call.Workspace.ID, shell: shell, dir: dir.Real})
				if err != nil {
					return tool.Result{}, err
				}
				if err := p.Ready(ctx); err != nil {
					p.end()
					return tool.Result{}, err
				}
				s := p.State()
				result := p.result(output.Excerpt{Next: s.End})
				result.Fields["shell"], result.Fields["cwd"] = shell, call.Name(s.Dir)
				return result, nil
			},
		}, nil
	})
}

func (ts *terminals) read() *tool.Tool {
	type arguments struct {
		TerminalID string `json:"terminalId"`
		Mode       string `json:"mode,omitempty" enum:"output,screen"`
		Cursor     *int64 `json:"cursor,omitempty" help:"From a reply; default: the last command's start"`
		Until      string `json:"until,omitempty" help:"Regexp to wait for"`
	}
	return tool.New(tool.Spec{
		Name:        "terminal_read",
		Description: "Read a terminal's output, or its screen.",
		Permission:  policy.Terminal, Switch: policy.ShellSwitch, ReadOnly: true, Waits: true, Needs: tool.NeedsPairing,
	}, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		p, err := ts.readable(call, in.TerminalID)
		if err != nil {
			return nil, err
		}
		s := p.State()
		match := terminal.Match{From: s.LastInput, Screen: in.Mode == "screen"}
		match.Pattern, err = pattern(in.Until)
		if err != nil {
			return nil, err
		}
		if s.Running {
			match.Command = s.Command
		}
		if in.Cursor != nil {
			match.From = *in.Cursor
			if match.From < 0 {
				return nil, fault.InvalidArgument.Errorf("cursor is negative; use one from an earlier reply, or 0")
			}
		}
		return tool.WithoutAsking("read a terminal", func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			var why terminal.Reason
			if match.Pattern != nil {
				ctx, stop := context.WithTimeout(ctx, call.Wait)
				defer stop()
				why = p.Until(ctx, match)
				if _, err := ts.readable(call, p.id); err != nil { // the owner may have taken theirs back
					return tool.Result{}, err
				}
			}
			result := p.reading(in.Cursor, match)
			p.addState(result.Fields)
			if why != "" {
				addReason(result.Fields, why)
			}
			return result, nil
		}), nil
	})
}

func (p *panel) reading(cursor *int64, match terminal.Match) (result tool.Result) {
	switch {
	case match.Screen:
		result = p.result(output.Excerpt{Next: p.State().End})
		p.showScreen(&result)
	case cursor == nil:
		result = p.result(p.Latest())
	case match.Pattern != nil: // what was waited for is at the end, which a page might not reach
		result = p.result(p.Since(*cursor))
	default:
		page, more := p.Page(*cursor)
		result = p.result(output.Excerpt{Text: page.Text, Next: page.Next})
		if more {
			result.Fields["truncated"] = true
			result.Fields["more"] = "read on from this cursor"
		}
		if page.Cut > 0 {
			result.Fields["lostBytes"] = page.Cut
		}
	}
	return result
}

func (ts *terminals) interrupt() *tool.Tool {
	type arguments struct {
		TerminalID string `json:"terminalId"`
		Force      bool   `json:"force,omitempty" help:"Kill it"`
	}
	return tool.New(tool.Spec{
		Name:        "terminal_interrupt",
		Description: "Press Ctrl-C for the running command; the shell stays.",
		Permission:  policy.Terminal, Switch: policy.ShellSwitch, Needs: tool.NeedsPairing,
	}, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		p, err := ts.writable(call, in.TerminalID)
		if err != nil {
			return nil, err
		}
		s := p.State()
		if s.OwnersJob != 0 || s.Running && s.Command.By != call.Session.ID {
			return nil, fault.ScopeDenied.Errorf(
				"you did not start what runs there; belay_terminal_input with ctrl_c asks the owner")
		}
		return tool.WithoutAsking("interrupt a command", func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			ended := !s.Running || p.Interrupt(ctx, s.Command, in.Force, interruptTimeout)
			run.Effect(tool.Complete)
			result := p.result(p.Since(s.End))
			p.addState(result.Fields)
			if !ended {
				result.Fields["hint"] = "it has not stopped yet; force kills it, " +
					"and belay_terminal_read can wait for it"
			}
			return result, nil
		}), nil
	})
}
