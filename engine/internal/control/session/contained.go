package session

import (
	"slices"

	"belay/engine/internal/policy"
)

func isContained(g policy.SessionGrant) bool { return g.Contained }

// CanContain reports whether the session could be granted contained work in a folder.
func (s *Session) CanContain(folder string) bool {
	return folder != "" && s.Level().AtLeast(policy.Develop) && s.registry.Containable(folder)
}

// AllowContainedWork grants contained work in each of the folders that has a sandbox and a checkpoint.
func (s *Session) AllowContainedWork(folders ...string) {
	var grants []policy.SessionGrant
	for _, folder := range folders {
		has := func(g policy.SessionGrant) bool { return g.Contained && g.Folder == folder }
		if s.CanContain(folder) && !slices.ContainsFunc(slices.Concat(s.Grants(), grants), has) {
			grants = append(grants, policy.ContainedWork(folder))
		}
	}
	s.Allow(grants)
}

// setContainedWork grants contained work in these workspaces, or takes it away everywhere.
func (s *Session) setContainedWork(on bool, workspaceIDs []string) {
	if !on {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.grants = slices.DeleteFunc(slices.Clone(s.grants), isContained)
		return
	}
	var folders []string
	for _, id := range workspaceIDs {
		if space, err := s.registry.Layout.Workspace(id); err == nil {
			folders = append(folders, space.Path)
		}
	}
	s.AllowContainedWork(folders...)
}

func (r *Registry) anyContainable(workspaceIDs []string) bool {
	return slices.ContainsFunc(workspaceIDs, func(id string) bool {
		space, err := r.Layout.Workspace(id)
		return err == nil && r.Containable(space.Path)
	})
}
