package layout

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/tool"
)

func (t tools) workspaceList(_ context.Context, call *tool.Call, _ struct{}) (*tool.Plan, error) {
	return tool.WithoutAsking("", func(context.Context, *tool.Run) (tool.Result, error) {
		listed := []tool.Fields{}
		for _, space := range t.Layout.Workspaces() {
			if isGranted(call, space.ID) {
				listed = append(listed, describe(space))
			}
		}
		return tool.Result{Fields: tool.Fields{"workspaces": listed}}, nil
	}), nil
}

func isGranted(call *tool.Call, workspaceID string) bool {
	return slices.Contains(call.Session.Grant.WorkspaceIDs, workspaceID)
}

func describe(space hostproto.Space) tool.Fields {
	return tool.Fields{"id": space.ID, "name": space.Name, "path": space.Path, "layoutRevision": space.Revision}
}

// openAndGrant returns an Act that adds the workspace that open returns to the caller's grant.
func (t tools) openAndGrant(
	call *tool.Call, open func() (hostproto.Space, error),
) func(context.Context, *tool.Run) (tool.Result, error) {
	return func(context.Context, *tool.Run) (tool.Result, error) {
		s, err := t.Sessions.Get(call.Session.ID)
		if err != nil {
			return tool.Result{}, err
		}
		space, err := open()
		if err != nil {
			return tool.Result{}, err
		}
		s.Join(space.ID)
		return tool.Result{Fields: tool.Fields{
			"workspaceId": space.ID, "name": space.Name, "path": space.Path, "layoutRevision": space.Revision,
		}}, nil
	}
}

// changesLayout keeps a session that may only read from creating, renaming or closing the owner's workspaces.
var changesLayout = []policy.Permission{policy.FilesWrite}

type createIn struct {
	Name string `json:"name"`
}

func (t tools) workspaceCreate(_ context.Context, call *tool.Call, in createIn) (*tool.Plan, error) {
	create := func() (hostproto.Space, error) { return t.Layout.Create(call.Workspace.ID, in.Name) }
	plan := tool.WithoutAsking(fmt.Sprintf("create the workspace %q", in.Name), t.openAndGrant(call, create))
	plan.Permissions = changesLayout
	return plan, workspace.CheckName(in.Name)
}

type updateIn struct {
	Action string `json:"action" enum:"rename,select,close"`
	Name   string `json:"name,omitempty"`
	revision
}

func (t tools) workspaceUpdate(_ context.Context, call *tool.Call, in updateIn) (*tool.Plan, error) {
	id, name := call.Workspace.ID, call.Workspace.Name
	switch in.Action {
	case "select":
		return t.layoutPlan(fmt.Sprintf("select the workspace %q", name), id, in.revision,
			func() error { return t.Layout.Select(id) }), nil
	case "rename":
		rename := func() error { return t.Layout.Rename(id, in.Name) }
		plan := t.layoutPlan(fmt.Sprintf("rename the workspace %q to %q", name, in.Name), id, in.revision, rename)
		plan.Permissions = changesLayout
		return plan, workspace.CheckName(in.Name)
	}
	space, err := t.Layout.Workspace(id)
	if err != nil {
		return nil, err
	}
	return t.closing(call, fmt.Sprintf("close the workspace %q", name), in.revision, space)
}

func (t tools) projectClose(_ context.Context, call *tool.Call, _ struct{}) (*tool.Plan, error) {
	project, err := t.Layout.ProjectOf(call.Workspace.ID)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(project.Workspaces, func(space hostproto.Space) bool { return !isGranted(call, space.ID) }) {
		return nil, fault.WorkspaceDenied.Errorf(
			"the project has workspaces that this session does not hold; close yours with belay_workspace_update")
	}
	return t.closing(call, "close the project "+project.Path, revision{}, project.Workspaces...)
}

// closing is class change, unlike other arranging: other sessions lose the workspace too.
func (t tools) closing(call *tool.Call, summary string, in revision, spaces ...hostproto.Space) (*tool.Plan, error) {
	plan := t.layoutPlan(summary, call.Workspace.ID, in, func() error {
		return t.Layout.CloseWorkspaces(closer(call), spaces...)
	})
	plan.Effect = policy.Effect{Classes: []policy.Class{policy.Change}, Permissions: changesLayout}
	plan.Evidence = func(context.Context) (tool.Evidence, error) {
		var titles []string
		for _, space := range spaces {
			if err := t.Layout.CheckClose(closer(call), space.Panels...); err != nil {
				return tool.Evidence{}, err
			}
			for _, panel := range space.Panels {
				titles = append(titles, panel.Kind+" "+panel.Title)
			}
		}
		details := []hostproto.Detail{{Label: "Panels", Text: strings.Join(titles, "\n")}}
		return tool.Evidence{Details: details}, t.checkRevision(call.Workspace.ID, in)
	}
	return plan, nil
}

type openIn struct {
	Path string `json:"path" help:"Absolute, or starting with ~/"`
}

func (t tools) projectOpen(_ context.Context, call *tool.Call, in openIn) (*tool.Plan, error) {
	written := in.Path
	if rest, ok := strings.CutPrefix(written, "~/"); ok {
		written = filepath.Join(t.UserHome, rest)
	}
	if !filepath.IsAbs(written) && call.Subject.Folder == "" {
		return nil, fault.InvalidArgument.Errorf("path must be absolute")
	}
	reach := append([]string{t.UserHome}, call.Subject.Roots...)
	folder, err := paths.Resolve(call.Subject.Folder, written, true, nil)
	if err != nil {
		return nil, err
	}
	if call.Subject.Protects(folder.Real) || !slices.ContainsFunc(reach, func(root string) bool {
		return root != "" && paths.Inside(root, folder.Real)
	}) {
		return nil, fault.PathDenied.Errorf("%s is Belay's own, or outside the owner's home and this "+
			"registration's roots; "+
			"the owner can open it themselves", in.Path)
	}
	if block := call.Rules.Block(call.Subject, call.Tool, policy.Read, folder.Real); block != nil {
		return nil, fault.Blocked.Errorf("the owner blocks %s; only the owner can remove a block", block)
	}
	if _, err := paths.Canonical(folder.Real); err != nil {
		return nil, err
	}
	plan := &tool.Plan{Summary: "open the folder " + folder.Real}
	for _, space := range t.Layout.Workspaces() {
		if space.Path == folder.Real && isGranted(call, space.ID) {
			plan.NeverAsks, plan.Act = true, t.openAndGrant(call, func() (hostproto.Space, error) { return space, nil })
			return plan, nil
		}
	}
	plan.Effect = policy.Effect{Classes: []policy.Class{policy.Change}, NeedsConsent: true}
	gives := hostproto.Detail{Label: "Gives", Text: "the session's permissions in " + folder.Real}
	plan.Evidence = tool.FixedEvidence(gives)
	plan.Act = t.openAndGrant(call, func() (hostproto.Space, error) { return t.Layout.OpenProject(folder.Real) })
	return plan, nil
}
