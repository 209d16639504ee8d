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
	change := []policy.Class{policy.Change}
	return area.Area{Name: "Layout", Methods: t.methods(), Tools: []*tool.Tool{
		tool.New(tool.Spec{
			Name: "workspace_list", Permission: policy.Workspace, Needs: tool.NeedsPairing, ReadOnly: true,
			Description: "The workspaces granted to this session.",
		}, t.workspaceList),
		tool.New(tool.Spec{
			Name: "workspace_create", Permission: policy.Workspace, Needs: tool.NeedsWorkspace,
			Description: "Add a workspace to this one's project, and to your grant.",
		}, t.workspaceCreate),
		tool.New(tool.Spec{
			Name: "workspace_update", Permission: policy.Workspace, Needs: tool.NeedsWorkspace, Classes: change,
			Description: "Rename, select or close a workspace. Deletes no files.",
		}, t.workspaceUpdate),
		tool.New(tool.Spec{
			Name: "project_open", Permission: policy.Workspace, Needs: tool.NeedsPairing, Classes: change,
			Description: "Ask the owner for another folder.",
		}, t.projectOpen),
		tool.New(tool.Spec{
			Name: "project_close", Permission: policy.Workspace, Needs: tool.NeedsWorkspace, Classes: change,
			Description: "Close a workspace's whole project. Deletes no files.",
		}, t.projectClose),
		tool.New(tool.Spec{
			Name: "panel_list", Permission: policy.Workspace, Needs: tool.NeedsWorkspace, ReadOnly: true,
			Description: "The terminals, editors, pages and other panels of a workspace.",
		}, t.panelList),
		tool.New(tool.Spec{
			Name: "panel_focus", Permission: policy.Workspace, Needs: tool.NeedsPairing,
			Description: "Bring a panel to the front, unless the owner is typing.",
		}, t.panelFocus),
		tool.New(tool.Spec{
			Name: "panel_move", Permission: policy.Workspace, Needs: tool.NeedsPairing,
			Description: "Reorder a panel, or move it to another workspace of its project.",
		}, t.panelMove),
		tool.New(tool.Spec{
			Name: "panel_close", Permission: policy.Workspace, Needs: tool.NeedsPairing,
			Description: "Close a panel. Unsaved or busy ones refuse.",
		}, t.panelClose),
		tool.New(tool.Spec{
			Name: "panel_control", Permission: policy.Workspace, Needs: tool.NeedsPairing,
			Description: "Claim or release a terminal's, page's or device's input. Asks if the owner holds it.",
		}, t.panelControl),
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
