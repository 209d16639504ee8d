package layout

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/area"
	"belay/engine/internal/project/workspace"
	"belay/engine/internal/tool"
)

type byWorkspace struct {
	WorkspaceID string `json:"workspaceId"`
}

type byPanel struct {
	PanelID string `json:"panelId"`
}

type openParams struct {
	Path string `json:"path" help:"starts with / or ~/"`
}

type nameParams struct {
	byWorkspace
	Name string `json:"name"`
}

type closeWorkspaceParams struct {
	byWorkspace
	Force bool `json:"force,omitempty" help:"close even if work would be lost"`
}

type closePanelParams struct {
	byPanel
	Force bool `json:"force,omitempty" help:"close even if work would be lost"`
}

type moveParams struct {
	byPanel
	byWorkspace
	Index int `json:"index"`
}

type panelIDs struct {
	PanelIDs []string `json:"panelIds"`
}

type controlParams struct {
	byPanel
	Take bool `json:"take"`
}

func (t tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[area.None, hostproto.Layout]{
			Name: "layout.get",
			Description: "The projects with their workspaces and panels. The topic `layout` says that they have " +
				"changed.",
			Serve:    func(context.Context, area.None) (hostproto.Layout, error) { return t.Layout.All(), nil },
			Unlogged: true,
		},
		area.Method[openParams, byWorkspace]{
			Name:        "project.open",
			Description: "Opens a folder as a project, and brings it to the front.",
			Serve: func(_ context.Context, in openParams) (byWorkspace, error) {
				return t.selectOpened(t.openForOwner(in))
			},
			Log: func(in openParams, _ byWorkspace) string { return "opened the project " + in.Path },
		},
		area.Method[closeWorkspaceParams, area.None]{
			Name:        "project.close",
			Description: "Closes the project that a workspace belongs to.",
			Serve:       noResult(t.closeProjectForOwner),
			Unlogged:    true,
		},
		area.Method[nameParams, byWorkspace]{
			Name:        "workspace.create",
			Description: "Adds a workspace to the project that `workspaceId` belongs to.",
			Serve: func(_ context.Context, in nameParams) (byWorkspace, error) {
				return t.selectOpened(t.Layout.Create(in.WorkspaceID, in.Name))
			},
			Unlogged: true,
		},
		area.Method[nameParams, area.None]{
			Name:        "workspace.rename",
			Description: "Renames a workspace.",
			Serve:       noResult(func(in nameParams) error { return t.Layout.Rename(in.WorkspaceID, in.Name) }),
			Unlogged:    true,
		},
		area.Method[byWorkspace, area.None]{
			Name:        "workspace.select",
			Description: "Brings a workspace to the front.",
			Serve:       noResult(func(in byWorkspace) error { return t.Layout.Select(in.WorkspaceID) }),
			Unlogged:    true,
		},
		area.Method[closeWorkspaceParams, area.None]{
			Name:        "workspace.close",
			Description: "Closes a workspace.",
			Serve:       noResult(t.closeWorkspaceForOwner),
			Unlogged:    true,
		},
		area.Method[byPanel, area.None]{
			Name:        "panel.focus",
			Description: "Brings a panel to the front.",
			Serve:       noResult(func(in byPanel) error { return t.Layout.Focus(in.PanelID) }),
			Unlogged:    true,
		},
		area.Method[byPanel, area.None]{
			Name:        "panel.typing",
			Description: "Says that the owner is typing in a panel. For the next 30 seconds no agent can close it.",
			Serve:       noResult(t.noteTyping),
			Unlogged:    true,
		},
		area.Method[area.None, panelIDs]{
			Name:        "panel.unsaved",
			Description: "The editor panels that have unsaved text.",
			Serve:       t.unsavedPanels,
			Unlogged:    true,
		},
		area.Method[moveParams, area.None]{
			Name:        "panel.move",
			Description: "Moves a panel to a place in a workspace.",
			Serve: noResult(func(in moveParams) error {
				return t.Layout.Move(in.PanelID, in.WorkspaceID, in.Index)
			}),
			Unlogged: true,
		},
		area.Method[closePanelParams, area.None]{
			Name:        "panel.close",
			Description: "Closes a panel.",
			Serve: noResult(func(in closePanelParams) error {
				return t.Layout.ClosePanel(workspace.Closer{Force: in.Force}, in.PanelID)
			}),
			Unlogged: true,
		},
		area.Method[controlParams, area.None]{
			Name:        "panel.control",
			Description: "Takes a panel's input over, or hands it back.",
			Serve:       noResult(t.controlForOwner),
			Unlogged:    true,
		},
	}
}

func noResult[In any](do func(In) error) func(context.Context, In) (area.None, error) {
	return func(_ context.Context, in In) (area.None, error) { return area.None{}, do(in) }
}

func (t tools) selectOpened(space hostproto.Space, err error) (byWorkspace, error) {
	if err != nil {
		return byWorkspace{}, err
	}
	return byWorkspace{space.ID}, t.Layout.Select(space.ID)
}

func (t tools) noteTyping(in byPanel) error {
	_, _, err := t.Layout.Panel(in.PanelID)
	if err == nil {
		t.Layout.NoteTyping(in.PanelID)
	}
	return err
}

func (t tools) unsavedPanels(context.Context, area.None) (unsaved panelIDs, _ error) {
	for _, space := range t.Layout.Workspaces() {
		for _, p := range space.Panels {
			if p.Kind == hostproto.PanelEditor && t.Layout.Busy(p) != "" {
				unsaved.PanelIDs = append(unsaved.PanelIDs, p.ID)
			}
		}
	}
	return unsaved, nil
}

func (t tools) closeWorkspaceForOwner(in closeWorkspaceParams) error {
	space, err := t.Layout.Workspace(in.WorkspaceID)
	if err != nil {
		return err
	}
	return t.Layout.CloseWorkspaces(workspace.Closer{Force: in.Force}, space)
}

func (t tools) closeProjectForOwner(in closeWorkspaceParams) error {
	project, err := t.Layout.ProjectOf(in.WorkspaceID)
	if err != nil {
		return err
	}
	return t.Layout.CloseWorkspaces(workspace.Closer{Force: in.Force}, project.Workspaces...)
}

func (t tools) openForOwner(in openParams) (hostproto.Space, error) {
	if rest, ok := strings.CutPrefix(in.Path+"/", "~/"); ok {
		in.Path = filepath.Join(t.UserHome, rest)
	}
	if !filepath.IsAbs(in.Path) {
		return hostproto.Space{}, errors.New("give the folder's whole path, starting with / or ~/")
	}
	folder, err := paths.Canonical(in.Path)
	if err != nil {
		return hostproto.Space{}, err
	}
	if paths.InsideAny(t.Gate.Protected, folder) {
		return hostproto.Space{}, errors.New("that folder holds Belay's own files, so it cannot be a project")
	}
	return t.Layout.OpenProject(folder)
}

// controlForOwner takes a panel's input, or hands it back to the session whose panel it is.
func (t tools) controlForOwner(in controlParams) error {
	p, _, err := t.Layout.Panel(in.PanelID)
	if err != nil {
		return err
	}
	holder := hostproto.OwnerHolds
	event := "control_revoked"
	told := cmp.Or(p.Holder, p.SessionID)
	if !in.Take {
		holder = p.SessionID
		event = "control_returned"
		told = p.SessionID
	}
	if _, err := t.Layout.SetHolder(p.ID, holder); err != nil {
		return err
	}
	if s, err := t.Sessions.Get(told); err == nil && holder != p.Holder {
		s.Events.Add(event, tool.Fields{"panelId": p.ID})
	}
	return nil
}
