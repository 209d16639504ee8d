package terminal

// The owner's terminals.

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

const (
	watchTime = 25 * time.Second
	// launchTime is how long after Enter a program is looked for, so that scripts have reached their interpreter.
	launchTime = 400 * time.Millisecond
)

func (ts *terminals) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[openParams, openedTerminal]{
			Name: "terminal.open",
			Description: "Opens a terminal of the owner's own. By default its shell is Zsh if that is the login " +
				"shell, and otherwise Bash.",
			Serve:    ts.openOwners,
			Unlogged: true,
		},
		area.Method[watchParams, terminal.Stream]{
			Name: "terminal.watch",
			Description: "A terminal's raw output after `cursor`, which is 0 at first: at most 256 KiB. It waits " +
				"up to 25 seconds for some. After `skipped`, reset the screen.",
			Serve:    ts.watch,
			Unlogged: true,
		},
		area.Method[typeParams, area.None]{
			Name: "terminal.type",
			Description: "Types into a terminal, and takes its input over. An emulator's own reports are dropped, " +
				"since the engine answers programs itself.",
			Serve:    ts.typeOwners,
			Unlogged: true,
		},
		area.Method[resizeParams, area.None]{
			Name:        "terminal.resize",
			Description: "Sets a terminal's size.",
			Serve:       ts.resize,
			Unlogged:    true,
		},
	}
}

type openParams struct {
	WorkspaceID string `json:"workspaceId"`
	Shell       string `json:"shell,omitempty" enum:"bash,zsh"`
}

type openedTerminal struct {
	PanelID    string `json:"panelId"`
	TerminalID string `json:"terminalId"`
}

func (ts *terminals) openOwners(_ context.Context, in openParams) (openedTerminal, error) {
	space, err := ts.Layout.Workspace(in.WorkspaceID)
	if err != nil {
		return openedTerminal{}, err
	}
	switch in.Shell {
	case terminal.Bash, terminal.Zsh:
	case "":
		in.Shell = terminal.Bash
		if filepath.Base(ts.Sessions.LoginShell) == terminal.Zsh {
			in.Shell = terminal.Zsh
		}
	default:
		return openedTerminal{}, fault.InvalidArgument.Errorf("shell must be bash or zsh")
	}
	p, err := ts.open(opening{workspaceID: space.ID, shell: in.Shell, dir: space.Path})
	if err != nil {
		return openedTerminal{}, err
	}
	return openedTerminal{p.id, p.id}, nil
}

type watchParams struct {
	TerminalID string `json:"terminalId"`
	Cursor     int64  `json:"cursor"`
}

func (ts *terminals) watch(ctx context.Context, in watchParams) (terminal.Stream, error) {
	p, err := ts.find(in.TerminalID)
	if err != nil {
		return terminal.Stream{}, err
	}
	ctx, stop := context.WithTimeout(ctx, watchTime)
	defer stop()
	return p.Watch(ctx, in.Cursor), nil
}

type typeParams struct {
	TerminalID string `json:"terminalId"`
	Data       string `json:"data"`
}

func (ts *terminals) typeOwners(ctx context.Context, in typeParams) (area.None, error) {
	p, err := ts.find(in.TerminalID)
	// The engine answers programs' questions itself, and a window that only shows a terminal must not take it over.
	if err != nil || in.Data == "" || terminal.IsReport(in.Data) {
		return area.None{}, err
	}
	previous, err := ts.Layout.SetHolder(p.id, hostproto.OwnerHolds)
	if err != nil {
		return area.None{}, err
	}
	if holder, err := ts.Sessions.Live(previous); err == nil {
		holder.Events.Add("control_revoked", tool.Fields{"panelId": p.id, "terminalId": p.id})
	}
	if p.session == "" && strings.ContainsAny(in.Data, "\r\n") && p.State().Idle() {
		defer ts.work.Go(func() { ts.announce(p) })
	}
	return area.None{}, p.Type(ctx, in.Data)
}

// announce tells which program the owner has started. Asking the system sees through aliases and functions.
func (ts *terminals) announce(p *panel) {
	for wait := launchTime; wait < watchTime; wait *= 2 {
		select {
		case <-time.After(wait):
		case <-ts.life.Done():
			return
		}
		switch job := p.State().OwnersJob; job {
		case p.PID(): // the shell is still at it
		case 0:
			return
		default:
			var args strings.Builder
			ps := launch.Spec{
				Place:  launch.Outside,
				Argv:   []string{"ps", "-ww", "-o", "args=", "-p", strconv.Itoa(job)},
				Stdout: &args,
			}
			if exit, err := ts.Launcher.Run(ts.life, ps); err == nil && exit.Code == 0 {
				ts.Started(programName(strings.Fields(args.String())))
			}
			return
		}
	}
}

// programName returns the name of a process's program, or of the script that it interprets.
func programName(args []string) (name string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			continue
		}
		name = filepath.Base(arg)
		interpreter := strings.ToLower(strings.TrimRight(name, "0123456789."))
		if !slices.Contains([]string{"env", "node", "bun", "python", "sh", "bash", "zsh"}, interpreter) {
			break
		}
	}
	return name
}

type resizeParams struct {
	TerminalID string `json:"terminalId"`
	Cols       int    `json:"cols"`
	Rows       int    `json:"rows"`
}

func (ts *terminals) resize(_ context.Context, in resizeParams) (area.None, error) {
	p, err := ts.find(in.TerminalID)
	if err != nil {
		return area.None{}, err
	}
	return area.None{}, p.Resize(in.Cols, in.Rows)
}
