package gate

import (
	"belay/engine/hostproto"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
)

// NewSubject returns someone who is not paired and holds nothing. The caller sets Folder and Roots.
func (g *Gate) NewSubject(level policy.Level, profile string) *policy.Subject {
	return &policy.Subject{
		Level: level, Profile: profile, Known: g.Known(), Protected: g.Protected, Disk: worktree.Disk{},
	}
}

// SubjectOf returns a session as the rules see it, with the grant that the caller has read from it.
// The caller sets Folder and Roots.
func (g *Gate) SubjectOf(s *session.Session, grant hostproto.Grant) *policy.Subject {
	subject := g.NewSubject(s.Level(), s.Registration.Profile)
	subject.Paired = s.Paired()
	subject.Grants = s.Grants()
	subject.Permissions = permissionsOf(grant.Permissions)
	return subject
}

func permissionsOf(names []string) (permissions []policy.Permission) {
	for _, name := range names {
		permissions = append(permissions, policy.Permission(name))
	}
	return permissions
}
