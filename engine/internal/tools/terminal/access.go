package terminal

import (
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

func approvedShell(call *tool.Call) (string, error) {
	if shell := call.Session.Grant.Shell; shell == terminal.Bash || shell == terminal.Zsh {
		return shell, nil
	}
	return "", fault.ScopeDenied.Errorf(
		"the owner approved no shell for this session; ask them for one, or use belay_exec_run")
}

// readable returns a terminal that is the session's own, or that the owner has handed over to it.
// It moves the call to the terminal's workspace, whose rules are the ones to judge it by.
func (ts *terminals) readable(call *tool.Call, id string) (*panel, error) {
	if _, err := approvedShell(call); err != nil {
		return nil, err
	}
	p, err := ts.find(id)
	if err != nil {
		return nil, err
	}
	shown, workspaceID, _ := ts.Layout.Panel(id)
	space, err := ts.Layout.Workspace(workspaceID)
	switch session := call.Session; {
	case err != nil || p.session != "" && p.session != session.ID:
		return nil, notFound(id)
	case !slices.Contains(session.Grant.WorkspaceIDs, workspaceID):
		return nil, notFound(id)
	case p.session != "":
	case p.hosts(session.PID):
		return nil, fault.ScopeDenied.Errorf(
			"you are running inside that terminal, so you can never use it; leave out terminalId to get your own")
	case shown.Holder != session.ID:
		return nil, fault.ControlRevoked.Errorf(
			"that terminal is the owner's, and you do not hold it; ask for it with belay_panel_control")
	}
	call.Workspace = tool.Workspace{
		ID: workspaceID, Name: space.Name, Path: space.Path,
	}
	call.Subject.Folder = space.Path
	return p, nil
}

// writable is readable for a terminal that the session may send input to now.
func (ts *terminals) writable(call *tool.Call, id string) (*panel, error) {
	p, err := ts.readable(call, id)
	if err != nil {
		return nil, err
	}
	return p, ts.Layout.CheckControl(id, call.Session.ID)
}

// idle returns the session's own terminals that could take a call's command, the most recently used first.
func (ts *terminals) idle(call *tool.Call, shell string, unisolated bool) (idle []*panel) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, p := range ts.list {
		if p.session != call.Session.ID || p.shell != shell || p.unisolated != unisolated || !p.State().Idle() {
			continue
		}
		if p.forOneCommand || p.process.Lacks(launch.ScopeOf(call)) {
			continue
		}
		if shown, in, err := ts.Layout.Panel(p.id); err == nil && in == call.Workspace.ID &&
			shown.Holder != hostproto.OwnerHolds && p.folder.id == call.Folder {
			idle = append(idle, p)
		}
	}
	return idle
}
