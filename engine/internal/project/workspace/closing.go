package workspace

import (
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
)

// Closer is who closes something. The zero value is the owner, who has not agreed to lose anything.
type Closer struct {
	SessionID string
	PID       int
	Force     bool // the owner has agreed to lose unsaved text and running commands
}

// CheckOutside refuses a panel inside which the process pid runs.
func (l *Layout) CheckOutside(p hostproto.Panel, pid int) error {
	if kind := l.kind(p); kind.RunsProcess != nil && kind.RunsProcess(p, pid) {
		return fault.ScopeDenied.Errorf(
			"you are running inside that terminal, so only the owner can type into it or close it")
	}
	return nil
}

// Busy says what closing a panel would lose, or returns "".
func (l *Layout) Busy(p hostproto.Panel) string {
	if kind := l.kind(p); kind.Busy != nil {
		return kind.Busy(p)
	}
	return ""
}

// CheckClose says why these panels cannot be closed, or returns nil.
func (l *Layout) CheckClose(by Closer, panels ...hostproto.Panel) error {
	for _, p := range panels {
		if by.SessionID != "" {
			if err := l.CheckOutside(p, by.PID); err != nil {
				return err
			}
			switch {
			case p.Holder == hostproto.OwnerHolds || l.typingIn(p.ID):
				return fault.ControlRevoked.Errorf("the owner is using the %s panel %s; leave it open", p.Kind, p.ID)
			case p.SessionID != "" && p.SessionID != by.SessionID:
				return fault.TargetBusy.Errorf("another session has a %s panel there; ask the owner to close it",
					p.Kind)
			}
		}
		if !by.Force {
			if why := l.Busy(p); why != "" {
				return fault.TargetBusy.Errorf("the %s panel %q %s, so it stays open", p.Kind, p.Title, why)
			}
		}
	}
	return nil
}

func (l *Layout) close(by Closer, panels []hostproto.Panel, edit func(*snapshot) error) error {
	if err := l.CheckClose(by, panels...); err != nil {
		return err
	}
	if err := l.change(edit); err != nil {
		return err
	}
	for _, p := range panels {
		if kind := l.kind(p); kind.Closed != nil {
			kind.Closed(p)
		}
	}
	return nil
}

// ClosePanel closes a panel.
func (l *Layout) ClosePanel(by Closer, id string) error {
	panel, _, err := l.Panel(id)
	if err != nil {
		return err
	}
	return l.close(by, []hostproto.Panel{panel}, func(s *snapshot) error { return s.remove(id) })
}

// CloseWorkspaces closes all of these workspaces or none. A project closes with its last workspace.
func (l *Layout) CloseWorkspaces(by Closer, spaces ...hostproto.Space) error {
	var panels []hostproto.Panel
	for _, space := range spaces {
		panels = append(panels, space.Panels...)
	}
	return l.close(by, panels, func(s *snapshot) error {
		for _, seen := range spaces {
			project, space, err := s.find(seen.ID)
			if err != nil {
				return err
			}
			if space.Revision != seen.Revision {
				return fault.RevisionConflict.Errorf("the workspace %q has just changed; look at it again", space.Name)
			}
			project.Workspaces = slices.DeleteFunc(project.Workspaces,
				func(w hostproto.Space) bool { return w.ID == seen.ID })
		}
		s.Projects = slices.DeleteFunc(s.Projects, func(p hostproto.Project) bool { return len(p.Workspaces) == 0 })
		if _, _, err := s.find(s.Selected); err != nil {
			s.Selected = ""
			if len(s.Projects) > 0 {
				s.Selected = s.Projects[0].Workspaces[0].ID
			}
		}
		return nil
	})
}
