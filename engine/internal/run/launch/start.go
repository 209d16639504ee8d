package launch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
)

const maxTrees = 256

// Start starts a program and returns once it runs. Its tree ends when ctx or the scope's Life does.
func (l *Launcher) Start(ctx context.Context, spec Spec) (*Process, error) {
	if err := cmp.Or(l.complete(&spec), ctx.Err()); err != nil {
		return nil, err
	}
	p := newProcess()
	if spec.Place != Outside {
		p.scope = spec.Scope
		p.request = requestFor(&spec)
		p.Isolated = !l.Unisolated(spec.Scope, p.request.Program)
	}
	if err := l.track(p); err != nil {
		return nil, err
	}
	p.atEnd(func() { l.forget(p) })
	var err error
	if p.Isolated {
		err = l.startSandboxed(p, &spec)
	} else {
		err = startUnderKeeper(p, &spec, spec.Program, spec.Argv, spec.environment(l.baseEnvironment(&spec)))
	}
	if err != nil {
		p.finish()
		return nil, err
	}
	p.endWith(ctx)
	if spec.Scope != nil && spec.Scope.Life != nil {
		p.endWith(spec.Scope.Life)
	}
	go p.follow()
	return p, nil
}

func (l *Launcher) baseEnvironment(spec *Spec) []string {
	switch {
	case spec.OnlyEnv:
		return nil
	case spec.CallerEnv != nil:
		return spec.CallerEnv
	}
	return l.environ()
}

func (spec *Spec) environment(base []string) []string {
	return overlay(base, append([]string{"PWD=" + spec.Dir}, spec.Env...))
}

func cannotStart(spec *Spec, reason string) error {
	return fault.Failed.Errorf("cannot start %s: %s", spec.Argv[0], strings.TrimSpace(reason))
}

// complete checks a spec and fills in its defaults.
func (l *Launcher) complete(spec *Spec) (err error) {
	switch {
	case len(spec.Argv) == 0 || spec.Argv[0] == "":
		return fault.InvalidArgument.Errorf("argv is empty; its first item names the program")
	case slices.ContainsFunc(slices.Concat(spec.Argv, spec.Env), func(s string) bool {
		return strings.ContainsRune(s, 0)
	}):
		return fault.InvalidArgument.Errorf("an argument or variable holds a NUL character")
	case spec.Place != Outside && (spec.Scope == nil || spec.Scope.Workspace == ""):
		return fault.Failed.Errorf("a sandbox needs a workspace")
	}
	if spec.Dir == "" && spec.Scope != nil {
		spec.Dir = spec.Scope.Workspace
	}
	spec.Dir, err = filepath.Abs(spec.Dir)
	if err != nil {
		return err
	}
	if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
		return fault.TargetNotFound.Errorf("the working folder %s does not exist", spec.Dir)
	}
	spec.Program = cmp.Or(spec.Program, spec.Argv[0])
	switch {
	case !strings.Contains(spec.Program, "/"):
		spec.Program, err = l.LookPath(spec.Program)
	case !filepath.IsAbs(spec.Program):
		spec.Program = filepath.Join(spec.Dir, spec.Program)
	}
	return err
}

func (l *Launcher) track(p *Process) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return fault.AppUnavailable.Errorf("Belay is shutting down")
	}
	if len(l.live) >= maxTrees {
		return fault.LimitExceeded.Errorf("%d commands and terminals are running already; end one first", maxTrees)
	}
	if l.rules != nil && exceedsRules(p, l.rules) {
		return fault.RevisionConflict.Errorf(
			"the owner tightened the rules while the command was starting; run it again")
	}
	l.live[p] = struct{}{}
	return nil
}

func (l *Launcher) forget(p *Process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.live, p)
}
