package launch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/environ"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/sandbox"
)

// Unisolated reports whether a call's command would run outside the sandbox: there is none, it is off for
// the folder, or the program (a real path, or "" for a shell) is allowed to. It is the value for
// Effect.Unisolated, and means isolated:false in the result.
func (l *Launcher) Unisolated(scope *Scope, program string) bool {
	return runsOutside(scope.Rules, scope.Workspace, program) || !l.Isolated()
}

func runsOutside(rules *policy.CompiledRules, folder, program string) bool {
	return !rules.Sandboxed(folder) || rules.Program(folder, program).Unisolated
}

// OnNewRepository has tell called with each Git folder that a command makes. Call it before any program starts.
func (l *Launcher) OnNewRepository(tell func(dir string)) { l.indexes.NewRepository = tell }

func requestFor(spec *Spec) *sandbox.Request {
	scope := spec.Scope
	subject := *scope.Subject
	subject.Folder = scope.Workspace
	subject.Disk = worktree.Disk{}
	if scope.Session == "" {
		subject.Permissions = policy.Full.Permissions() // it is the owner's
	}
	r := &sandbox.Request{
		Rules: scope.Rules, Subject: &subject, Tool: scope.Tool, Dir: spec.Dir,
		Path:     environ.Get(spec.CallerEnv, "PATH"),
		ReadOnly: spec.Place == ReadOnly, Searched: spec.Searched,
		SeeProcesses: spec.Place == ReadOnly && spec.SeeProcesses,
		Read:         spec.Read, Write: spec.Write, Readable: spec.Readable, Writable: spec.Writable, Home: spec.Home,
		Git: spec.Git,
	}
	if r.Searched == nil {
		r.Searched = []string{subject.Folder}
	}
	// Whatever is typed into a shell would share the shell's allowance.
	if spec.Program != "" && spec.Terminal == nil && !spec.NoAllowance {
		r.Program, _ = filepath.EvalSymlinks(spec.Program)
	}
	return r
}

// RulesChanged is to be called after every change of the rules. It ends the programs whose sandbox the
// new rules would have made tighter.
func (l *Launcher) RulesChanged(book *policy.CompiledRules) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = book
	for p := range l.live {
		if exceedsRules(p, book) {
			p.revoked.Store(true)
			p.End()
		}
	}
}

// exceedsRules reports whether a program has more room than these rules would give it.
func exceedsRules(p *Process, book *policy.CompiledRules) bool {
	then := p.request
	if then == nil || then.Rules == book {
		return false
	}
	if runsOutside(book, then.Subject.Folder, then.Program) {
		return false
	}
	if !p.Isolated {
		return runsOutside(then.Rules, then.Subject.Folder, then.Program)
	}
	now := *then
	now.Rules = book
	return now.Terms().TighterThan(then.Terms())
}

// canaryScript must print "held" when it is given a file in Belay's home.
const canaryScript = `echo > /dev/null && ! (: < "$0") 2> /dev/null && ! (: > "$0") 2> /dev/null && echo held`

// makeCanary makes a file in Belay's home for the self-test, and returns its real path.
func (l *Launcher) makeCanary() (path string, remove func(), err error) {
	path = filepath.Join(l.home, "canary")
	if err := errors.Join(os.MkdirAll(l.home, 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
		return "", nil, err
	}
	real, err := filepath.EvalSymlinks(path)
	return real, func() { _ = os.Remove(path) }, err // an empty file that stays does no harm
}

// Lacks reports whether a program in the sandbox has less than one would get that was started in a scope now.
func (p *Process) Lacks(scope *Scope) bool {
	if p.view == nil || scope.Rules == p.request.Rules &&
		slices.Equal(scope.Subject.Permissions, p.request.Subject.Permissions) {
		return false
	}
	return p.view.description.TighterThan(requestFor(&Spec{Scope: scope}).Terms())
}
