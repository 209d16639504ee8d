// Package layout declares the tools that arrange projects, workspaces and panels.
package layout

import (
	"context"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/tool"
)

type tools struct{ *area.Parts }

// New declares the tools.
func New(p *area.Parts) (area.Area, error) {
	t := tools{p}
	spec := func(name, description string, needs tool.Needs, classes ...policy.Class) tool.Spec {
		return tool.Spec{
			Name: name, Description: description, Permission: policy.Workspace, Needs: needs, Classes: classes,
		}
	}
	looking := func(s tool.Spec) tool.Spec { s.ReadOnly = true; return s }
	return area.Area{Name: "Layout", Methods: t.methods(), Tools: []*tool.Tool{
		tool.New(looking(spec("workspace_list", "The workspaces granted to this session.", tool.NeedsPairing)),
			t.workspaceList),
		tool.New(spec("workspace_create",
			"Add a workspace to this one's project, and to your grant.", tool.NeedsWorkspace), t.workspaceCreate),
		tool.New(spec("workspace_update", "Rename, select or close a workspace. Deletes no files.", tool.NeedsWorkspace,
			policy.Change), t.workspaceUpdate),
		tool.New(spec("project_open", "Ask the owner for another folder.", tool.NeedsPairing, policy.Change),
			t.projectOpen),
		tool.New(spec("project_close",
			"Close a workspace's whole project. Deletes no files.", tool.NeedsWorkspace, policy.Change),
			t.projectClose),
		tool.New(
			looking(spec("panel_list",
				"The terminals, editors, pages and other panels of a workspace.", tool.NeedsWorkspace)), t.panelList),
		tool.New(spec("panel_focus", "Bring a panel to the front, unless the owner is typing.", tool.NeedsPairing),
			t.panelFocus),
		tool.New(spec("panel_move", "Reorder a panel, or move it to another workspace of its project.",
			tool.NeedsPairing),
			t.panelMove),
		tool.New(spec("panel_close", "Close a panel. Unsaved or busy ones refuse.", tool.NeedsPairing), t.panelClose),
		tool.New(
			spec("panel_control",
				"Claim or release a terminal's, page's or device's input. Asks if the owner holds it.",
				tool.NeedsPairing),
			t.panelControl),
	}}, nil
}

type revision struct {
	ExpectedRevision *int `json:"expectedRevision,omitempty"`
}

func (t tools) checkRevision(workspaceID string, in revision) error {
	space, err := t.Layout.Workspace(workspaceID)
	if err == nil && in.ExpectedRevision != nil && *in.ExpectedRevision != space.Revision {
		return fault.RevisionConflict.Errorf("the layout is at revision %d, not %d; see belay_panel_list",
			space.Revision, *in.ExpectedRevision)
	}
	return err
}

// layoutPlan returns a plan that never asks, checks the revision, and replies with the one after do.
func (t tools) layoutPlan(summary, workspaceID string, in revision, do func() error) *tool.Plan {
	return tool.WithoutAsking(summary, func(context.Context, *tool.Run) (tool.Result, error) {
		if err := t.checkRevision(workspaceID, in); err != nil {
			return tool.Result{}, err
		}
		if err := do(); err != nil {
			return tool.Result{}, err
		}
		fields := tool.Fields{"workspaceId": workspaceID}
		if space, err := t.Layout.Workspace(workspaceID); err == nil {
			fields["layoutRevision"] = space.Revision
		}
		return tool.Result{Fields: fields}, nil
	})
}

func closer(call *tool.Call) workspace.Closer {
	return workspace.Closer{SessionID: call.Session.ID, PID: call.Session.PID}
}
