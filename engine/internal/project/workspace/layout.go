// Package workspace keeps the layout: projects hold workspaces, and workspaces hold panels.
package workspace

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
)

// Limits of the layout.
const (
	MaxWorkspaces = 256
	MaxPanels     = 512 // in one workspace
	maxName       = 120
)

// Layout is the open projects. It is safe for concurrent use.
type Layout struct {
	db      *sql.DB
	changed func()
	current atomic.Pointer[snapshot] // never changed once stored
	mu      sync.Mutex               // held by whoever makes the next snapshot
	kinds   sync.Map                 // panel kind → Kind
	lastKey atomic.Pointer[keystroke]
}

type snapshot struct {
	hostproto.Layout
	Known []string `json:"known"` // every folder ever opened
}

// Open loads the layout. changed is called after every change.
func Open(db *sql.DB, changed func()) (*Layout, error) {
	l := &Layout{db: db, changed: changed}
	saved := &snapshot{}
	if err := store.Load(db, "layout", saved); err != nil {
		return nil, err
	}
	for space := range saved.spaces {
		before := len(space.Panels)
		space.Panels = slices.DeleteFunc(space.Panels, func(p hostproto.Panel) bool { return !survivesRestart(p) })
		if len(space.Panels) != before {
			markChanged(space)
		}
		for i := range space.Panels {
			space.Panels[i].Holder = ""
		}
	}
	l.current.Store(saved.clone())
	return l, nil
}

func (s *snapshot) clone() *snapshot {
	next := &snapshot{Known: slices.Clone(s.Known)}
	next.Selected = s.Selected
	next.Projects = append([]hostproto.Project{}, s.Projects...)
	for i := range next.Projects {
		next.Projects[i].Workspaces = slices.Clone(next.Projects[i].Workspaces)
	}
	for space := range next.spaces {
		space.Panels = append([]hostproto.Panel{}, space.Panels...)
	}
	return next
}

func (s *snapshot) spaces(yield func(*hostproto.Space) bool) {
	for i := range s.Projects {
		for j := range s.Projects[i].Workspaces {
			if !yield(&s.Projects[i].Workspaces[j]) {
				return
			}
		}
	}
}

func (s *snapshot) find(id string) (*hostproto.Project, *hostproto.Space, error) {
	for i := range s.Projects {
		project := &s.Projects[i]
		if at := slices.IndexFunc(project.Workspaces, func(w hostproto.Space) bool { return w.ID == id }); at >= 0 {
			return project, &project.Workspaces[at], nil
		}
	}
	return nil, nil, fault.TargetNotFound.Errorf("there is no workspace %q; it may have been closed", id)
}

// markChanged counts a change to a workspace, and keeps its focus on a panel that it holds.
func markChanged(space *hostproto.Space) {
	space.Revision++
	if !slices.ContainsFunc(space.Panels, func(p hostproto.Panel) bool { return p.ID == space.Focus }) {
		space.Focus = ""
		if n := len(space.Panels); n > 0 {
			space.Focus = space.Panels[n-1].ID
		}
	}
}

// change applies edit to a copy, which becomes the layout once it is saved.
func (l *Layout) change(edit func(*snapshot) error) error {
	return l.publish(func(next *snapshot) error {
		if err := edit(next); err != nil {
			return err
		}
		return store.Save(l.db, "layout", next)
	})
}

// publish is change for what need not outlive the engine.
func (l *Layout) publish(edit func(*snapshot) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.current.Load().clone()
	if err := edit(next); err != nil {
		return err
	}
	l.current.Store(next)
	l.changed()
	return nil
}

// All returns the whole layout, which the caller must not change.
func (l *Layout) All() hostproto.Layout { return l.current.Load().Layout }

// Known returns every folder that was ever opened.
func (l *Layout) Known() []string { return l.current.Load().Known }

// Workspaces returns every workspace.
func (l *Layout) Workspaces() (all []hostproto.Space) {
	for space := range l.current.Load().spaces {
		all = append(all, *space)
	}
	return all
}

// Workspace returns one workspace.
func (l *Layout) Workspace(id string) (hostproto.Space, error) {
	_, space, err := l.current.Load().find(id)
	if err != nil {
		return hostproto.Space{}, err
	}
	return *space, nil
}

// ProjectOf returns the project that holds a workspace.
func (l *Layout) ProjectOf(workspaceID string) (hostproto.Project, error) {
	project, _, err := l.current.Load().find(workspaceID)
	if err != nil {
		return hostproto.Project{}, err
	}
	return *project, nil
}

// OpenProject opens a folder, unless it is open already, and returns its first workspace.
func (l *Layout) OpenProject(folder string) (opened hostproto.Space, err error) {
	folder, err = paths.Canonical(folder)
	if err != nil {
		return opened, err
	}
	err = l.publish(func(s *snapshot) error {
		at := slices.IndexFunc(s.Projects, func(p hostproto.Project) bool { return p.Path == folder })
		if at >= 0 {
			opened = s.Projects[at].Workspaces[0]
			return nil
		}
		name := filepath.Base(folder)
		s.Projects = append(s.Projects, hostproto.Project{ID: store.NewID("pr"), Name: name, Path: folder})
		if !slices.Contains(s.Known, folder) {
			s.Known = append(s.Known, folder)
		}
		opened, err = s.add(&s.Projects[len(s.Projects)-1], name)
		if err != nil {
			return err
		}
		return store.Save(l.db, "layout", s)
	})
	return opened, err
}

func (s *snapshot) add(project *hostproto.Project, name string) (hostproto.Space, error) {
	if len(slices.Collect(s.spaces)) >= MaxWorkspaces {
		return hostproto.Space{}, fault.LimitExceeded.Errorf("%d workspaces are open; close one first", MaxWorkspaces)
	}
	space := hostproto.Space{
		ID: store.NewID("ws"), Name: name, Path: project.Path, Revision: 1, Panels: []hostproto.Panel{},
	}
	project.Workspaces = append(project.Workspaces, space)
	if s.Selected == "" {
		s.Selected = space.ID
	}
	return space, nil
}

// CheckName refuses a name that a workspace cannot have.
func CheckName(name string) error {
	if strings.TrimSpace(name) == "" || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return fault.InvalidArgument.Errorf("name must be one line of 1 to %d bytes", maxName)
	}
	return nil
}

// Create adds a workspace to the project that holds sibling.
func (l *Layout) Create(sibling, name string) (created hostproto.Space, err error) {
	if err := CheckName(name); err != nil {
		return created, err
	}
	err = l.change(func(s *snapshot) error {
		project, _, err := s.find(sibling)
		if err == nil {
			created, err = s.add(project, name)
		}
		return err
	})
	return created, err
}

// Rename renames a workspace.
func (l *Layout) Rename(id, name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	return l.change(func(s *snapshot) error {
		_, space, err := s.find(id)
		if err == nil {
			space.Name = name
			markChanged(space)
		}
		return err
	})
}

// Select brings a workspace to the front.
func (l *Layout) Select(id string) error {
	return l.publish(func(s *snapshot) error {
		s.Selected = id
		_, _, err := s.find(id)
		if err == nil {
			_ = store.Save(l.db, "layout", s) // the owner can look around even if the disk is full
		}
		return err
	})
}
