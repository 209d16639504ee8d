package layout

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// visible reports whether a session may know of a panel. Its title would tell what it shows.
func visible(call *tool.Call, p hostproto.Panel) bool {
	grant := call.Session.Grant
	switch p.Kind {
	case hostproto.PanelEditor, hostproto.PanelPreview:
		if call.Subject.Protects(p.Ref) || call.Rules.Block(call.Subject, call.Tool, policy.Read, p.Ref) != nil {
			return false
		}
	case hostproto.PanelChat:
		return slices.Contains(grant.Conversations, p.Ref)
	case hostproto.PanelDevice:
		return slices.Contains(grant.Devices, "*") || slices.Contains(grant.Devices, p.Ref) ||
			p.Holder == call.Session.ID
	}
	return p.SessionID == "" || p.SessionID == call.Session.ID
}

func (t tools) panelList(_ context.Context, call *tool.Call, _ struct{}) (*tool.Plan, error) {
	return tool.WithoutAsking("", func(context.Context, *tool.Run) (tool.Result, error) {
		space, err := t.Layout.Workspace(call.Workspace.ID)
		panels := []tool.Fields{}
		for _, p := range space.Panels {
			if !visible(call, p) {
				continue
			}
			fields := tool.Fields{"id": p.ID, "kind": p.Kind, "title": p.Title}
			if p.ID == space.Focus {
				fields["focused"] = true
			}
			if p.Holder != "" {
				fields["heldBy"] = cmp.Or(
					map[string]string{call.Session.ID: "you", hostproto.OwnerHolds: "owner"}[p.Holder],
					"another session")
			}
			panels = append(panels, fields)
		}
		return tool.Result{Fields: tool.Fields{"panels": panels, "layoutRevision": space.Revision}}, err
	}), nil
}

type panelIn struct {
	PanelID string `json:"panelId"`
}

func (t tools) panel(call *tool.Call, in panelIn) (hostproto.Panel, string, error) {
	p, workspaceID, err := t.Layout.Panel(in.PanelID)
	if err != nil || !isGranted(call, workspaceID) || !visible(call, p) {
		return p, "", fault.TargetNotFound.Errorf(
			"this session has no panel %q; belay_panel_list shows those that it has", in.PanelID)
	}
	return p, workspaceID, nil
}

func (t tools) panelFocus(_ context.Context, call *tool.Call, in panelIn) (*tool.Plan, error) {
	p, workspaceID, err := t.panel(call, in)
	return t.layoutPlan("show a "+p.Kind+" panel", workspaceID, revision{},
		func() error { return t.Layout.Focus(p.ID) }), err
}

type moveIn struct {
	panelIn
	Index         *int   `json:"index,omitempty" help:"From 0; default last"`
	ToWorkspaceID string `json:"toWorkspaceId,omitempty"`
	revision
}

func (t tools) panelMove(_ context.Context, call *tool.Call, in moveIn) (*tool.Plan, error) {
	p, workspaceID, err := t.panel(call, in.panelIn)
	if err != nil {
		return nil, err
	}
	to := cmp.Or(in.ToWorkspaceID, workspaceID)
	index := math.MaxInt
	if in.Index != nil {
		index = *in.Index
	}
	if !isGranted(call, to) {
		return nil, fault.WorkspaceDenied.Errorf(
			"toWorkspaceId is not granted to this session; belay_workspace_list shows those that are")
	}
	return t.layoutPlan("move a "+p.Kind+" panel", workspaceID, in.revision, func() error {
		return t.Layout.Move(p.ID, to, index)
	}), nil
}

type closeIn struct {
	panelIn
	revision
}

func (t tools) panelClose(_ context.Context, call *tool.Call, in closeIn) (*tool.Plan, error) {
	p, workspaceID, err := t.panel(call, in.panelIn)
	return t.layoutPlan("close a "+p.Kind+" panel", workspaceID, in.revision, func() error {
		return t.Layout.ClosePanel(closer(call), p.ID)
	}), err
}

type controlIn struct {
	panelIn
	Action string `json:"action" enum:"claim,release"`
}

// inputNeeds is the permission that input to each kind of panel takes.
var inputNeeds = map[string]policy.Permission{
	hostproto.PanelTerminal: policy.Terminal,
	hostproto.PanelBrowser:  policy.Browser,
	hostproto.PanelDevice:   policy.Android,
}

func (t tools) panelControl(_ context.Context, call *tool.Call, in controlIn) (*tool.Plan, error) {
	p, workspaceID, err := t.panel(call, in.panelIn)
	if err != nil {
		return nil, err
	}
	permission, takesInput := inputNeeds[p.Kind]
	if !takesInput {
		return nil, fault.InvalidArgument.Errorf(
			"panelId is a %s panel; only terminals, pages and devices have a holder", p.Kind)
	}
	me := call.Session.ID
	if in.Action == "release" {
		return t.layoutPlan("release a "+p.Kind, workspaceID, revision{}, func() error {
			return t.Layout.Release(p.ID, me)
		}), nil
	}
	if err := t.Layout.CheckOutside(p, call.Session.PID); err != nil {
		return nil, err
	}
	// A terminal that no session opened is the owner's own shell, whether or not they are typing in it.
	isOwnersShell := p.Holder == "" && p.Kind == hostproto.PanelTerminal && p.SessionID == ""
	owners := p.Holder == hostproto.OwnerHolds || isOwnersShell
	plan := t.layoutPlan(fmt.Sprintf("take the input of the %s %q", p.Kind, p.Title), workspaceID, revision{},
		func() error {
			if !owners {
				return t.Layout.Claim(p.ID, me)
			}
			_, err := t.Layout.SetHolder(p.ID, me)
			return err
		})
	plan.Permissions = []policy.Permission{permission}
	plan.TakesInput = owners
	return plan, nil
}
