package launch

import (
	"slices"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/guard"
)

// ForGit returns the scope in which Belay runs Git for a tool. Git reads the workspace for whoever may use its tools,
// and their output is filtered. more are further permissions that the gate has judged file by file.
func (scope *Scope) ForGit(more ...policy.Permission) *Scope {
	wider, subject := *scope, *scope.Subject
	subject.Permissions = slices.Concat(subject.Permissions, more,
		[]policy.Permission{policy.FilesRead, policy.GitRead})
	wider.Subject = &subject
	return &wider
}

// Confines reports whether a program can work on a real folder of the scope's workspace in the sandbox. If it cannot,
// the scope has no sandbox, or none of its commands can write there.
func (l *Launcher) Confines(scope *Scope, dir string) bool {
	return !l.Unisolated(scope, "") && l.sandboxes.OpensFolder(requestFor(&Spec{Scope: scope, Dir: dir}))
}

// FindNewRepositories reports to OnNewRepository, before it returns, what the running commands have made until now.
func (l *Launcher) FindNewRepositories() {
	var running []*Process
	l.mu.Lock()
	for _, s := range l.shared {
		s.mu.Lock()
		for _, p := range s.commands {
			if !p.request.ReadOnly {
				running = append(running, p)
			}
		}
		s.mu.Unlock()
	}
	l.mu.Unlock()
	for _, p := range running {
		p.view.flush()
		p.view.afterCommand(p)
		p.view.sweep(guard.Running)
	}
}
