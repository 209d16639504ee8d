package commands

import (
	"context"
	"os"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/levels"
	"belay/engine/internal/tool"
)

// planRunning plans a command that may do anything: class execute.
func (c *commands) planRunning(ctx context.Context, r *request, p program) (*tool.Plan, error) {
	call := r.call
	j := r.job(p)
	run, err := c.permit(r, p)
	if argv, own := c.argvToStopOwnProcess(r, p); own {
		run, j.Argv = levels.Run{}, argv
	} else if err != nil {
		return nil, err
	}
	plan := &tool.Plan{Summary: r.summary()}
	plan.Commands = []policy.Command{{
		Argv: r.argv, Dir: r.dir.Real, Program: p.real, External: run.External,
		Opaque: r.riskyEnvVar != "" || r.stdin != "",
	}}
	plan.Paths = append([]policy.Access{tool.Access(policy.Read, r.dir)}, r.namedFiles(run)...)
	if p.local {
		plan.Paths = append(plan.Paths, policy.Access{Class: policy.Read, Written: p.path, Real: p.real})
	}
	if p.name == "git" && run.External {
		plan.Permissions = []policy.Permission{policy.GitNetwork}
	}
	plan.Unisolated = run.Outside != "" || c.launcher.Unisolated(launch.ScopeOf(call), p.real)
	if run.Outside != "" {
		j.Place = launch.Outside
	}
	details := c.details(r, plan, run.Outside, arbitraryCodeNote)
	plan.Evidence = func(context.Context) (tool.Evidence, error) { return withScript(details, r, p), nil }
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) { return c.execute(ctx, run, j) }
	if err := c.adaptGit(ctx, r, p, j, plan); err != nil {
		return nil, err
	}
	return plan, c.planPaths(r, j, plan)
}

func (c *commands) permit(r *request, p program) (run levels.Run, err error) {
	level := r.call.Session.Level
	rules := &r.call.Rules.Rules
	if !p.local {
		run, err = c.levels().Permit(level, rules, p.name, r.argv[1:])
		if err == nil && p.path == "" {
			err = notInstalled(p.name)
		}
		return run, err
	}
	name := r.call.Name(p.path)
	if !level.AtLeast(policy.Develop) {
		return run, fault.LevelDenied.Errorf(
			"%s is a program in the workspace, which needs the develop level; this connection is %s", name, level)
	}
	switch info, err := os.Stat(p.real); {
	case r.call.Hides(p.real): // the gate answers for this one
	case err != nil:
		return run, fault.TargetNotFound.Errorf("%s does not exist", name)
	case !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
		return run, fault.InvalidArgument.Errorf("%s is not an executable file; chmod +x makes a script one", name)
	}
	run, err = c.levels().Describe(rules, p.name, r.argv[1:])
	run.Outside = "" // a name is no reason to let the agent's own file out
	return run, err
}

func notInstalled(name string) error {
	return fault.TargetNotFound.Errorf("%s is not on the login PATH; for a file in the workspace write ./%s",
		name, name)
}

// namedFiles returns the files in granted folders that the arguments name, so that the card shows a
// sensitive one and a block answers at once. What else the program opens is left to the sandbox.
func (r *request) namedFiles(run levels.Run) (named []policy.Access) {
	class := policy.Read
	if run.Changes {
		class = policy.Overwrite
	}
	for _, arg := range r.argv[1:] {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		file, err := resolveOperand(r.call, r.dir.Real, strings.TrimPrefix(arg, "@"))
		if arg == "" || err != nil || file.Root == "" {
			continue
		}
		info, err := os.Stat(file.Real)
		if err != nil {
			continue
		}
		if !info.IsDir() || run.Changes || run.Outside != "" {
			named = append(named, tool.Access(class, file))
		}
	}
	return named
}
