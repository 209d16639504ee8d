package workspace

import (
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
)

// Kind is how an area takes part when its panels are closed. Any function may be nil. None is called
// with a lock held.
type Kind struct {
	// Busy says what closing would lose, as in "has unsaved text", or returns "".
	Busy func(hostproto.Panel) string
	// RunsProcess reports whether the process pid runs inside the panel; its session may then not close it.
	RunsProcess func(panel hostproto.Panel, pid int) bool
	// Closed ends what a closed panel showed.
	Closed func(hostproto.Panel)
}

// Handle registers the area that owns a kind of panel.
func (l *Layout) Handle(kind string, k Kind) { l.kinds.Store(kind, k) }

func (l *Layout) kind(p hostproto.Panel) Kind {
	k, _ := l.kinds.Load(p.Kind)
	kind, _ := k.(Kind)
	return kind
}

// survivesRestart reports whether a panel can be shown again after a restart.
func survivesRestart(p hostproto.Panel) bool {
	return p.SessionID == "" && !slices.Contains([]string{hostproto.PanelTerminal, hostproto.PanelBrowser}, p.Kind)
}

func (s *snapshot) panel(id string) (*hostproto.Space, int, error) {
	for space := range s.spaces {
		if at := slices.IndexFunc(space.Panels, func(p hostproto.Panel) bool { return p.ID == id }); at >= 0 {
			return space, at, nil
		}
	}
	return nil, 0, fault.TargetNotFound.Errorf("there is no panel %q; belay_panel_list shows the open ones", id)
}

// Panel returns a panel and the id of its workspace.
func (l *Layout) Panel(id string) (panel hostproto.Panel, workspaceID string, err error) {
	space, at, err := l.current.Load().panel(id)
	if err != nil {
		return panel, "", err
	}
	return space.Panels[at], space.ID, nil
}

var errFull = fault.LimitExceeded.Errorf("the workspace holds %d panels; close one first", MaxPanels)

// AddPanel shows a panel, giving it an id if it has none. If the workspace already shows that Kind and
// Ref for the same session, it returns that panel. The panel comes to the front if focus is set.
func (l *Layout) AddPanel(workspaceID string, p hostproto.Panel, focus bool) (hostproto.Panel, error) {
	err := l.change(func(s *snapshot) error {
		_, space, err := s.find(workspaceID)
		if err != nil {
			return err
		}
		same := func(q hostproto.Panel) bool { return q.Kind == p.Kind && q.Ref == p.Ref && q.SessionID == p.SessionID }
		switch at := slices.IndexFunc(space.Panels, same); {
		case at >= 0:
			p = space.Panels[at]
		case len(space.Panels) >= MaxPanels:
			return errFull
		default:
			if p.ID == "" {
				p.ID = store.NewID("pn")
			}
			space.Panels = append(space.Panels, p)
		}
		if focus {
			space.Focus = p.ID
		}
		markChanged(space)
		return nil
	})
	return p, err
}

// UpdatePanel changes a panel's Title or Ref. It does nothing if the panel is gone.
func (l *Layout) UpdatePanel(id string, edit func(*hostproto.Panel)) {
	_ = l.publish(func(s *snapshot) error {
		space, at, err := s.panel(id)
		if err == nil {
			edit(&space.Panels[at])
		}
		return err
	})
}

// DropPanel removes the panel of something that has ended, without calling its Kind.
func (l *Layout) DropPanel(id string) {
	_ = l.publish(func(s *snapshot) error {
		err := s.remove(id)
		if err == nil {
			_ = store.Save(l.db, "layout", s) // what has ended is gone from view even if the disk is full
		}
		return err
	})
}

func (s *snapshot) remove(id string) error {
	space, at, err := s.panel(id)
	if err == nil {
		space.Panels = slices.Delete(space.Panels, at, at+1)
		markChanged(space)
	}
	return err
}

// Focus brings a panel and its workspace to the front.
func (l *Layout) Focus(id string) error {
	return l.change(func(s *snapshot) error {
		space, _, err := s.panel(id)
		if err == nil {
			space.Focus, s.Selected = id, space.ID
			markChanged(space)
		}
		return err
	})
}

// Move puts a panel at an index of a workspace in its own project. An index past the end means the end.
func (l *Layout) Move(id, workspaceID string, index int) error {
	if index < 0 {
		return fault.InvalidArgument.Errorf("index is negative; the first place is 0")
	}
	return l.change(func(s *snapshot) error {
		from, at, err := s.panel(id)
		if err != nil {
			return err
		}
		_, to, err := s.find(workspaceID)
		if err != nil {
			return err
		}
		if from.Path != to.Path {
			return fault.InvalidArgument.Errorf("a panel moves only between the workspaces of one project")
		}
		if from != to && len(to.Panels) >= MaxPanels {
			return errFull
		}
		panel := from.Panels[at]
		from.Panels = slices.Delete(from.Panels, at, at+1)
		to.Panels = slices.Insert(to.Panels, min(index, len(to.Panels)), panel)
		markChanged(to)
		if from != to {
			markChanged(from)
		}
		return nil
	})
}
