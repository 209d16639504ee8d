package commands

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/levels"
	"belay/engine/internal/tool"
)

// planReading plans a command of the observe list. An error without a code says why the command is not one.
func (c *commands) planReading(r *request, p program) (*tool.Plan, error) {
	if p.local {
		return nil, levels.ErrNotReadOnly
	}
	reading, err := c.levels().Read(p.name, r.argv[1:])
	if err != nil {
		return nil, err
	}
	if r.riskyEnvVar != "" {
		return nil, fmt.Errorf("the variable %s could change what it does", r.riskyEnvVar)
	}
	if p.path == "" {
		return nil, notInstalled(p.name)
	}
	dir := r.dir
	for _, next := range reading.Dirs {
		dir, err = resolveOperand(r.call, dir.Real, next)
		if err != nil {
			return nil, err
		}
	}
	j := r.job(p)
	j.Place = launch.ReadOnly
	j.Dir = dir.Real
	j.SeeProcesses = reading.SeeProcesses
	j.Argv = append([]string{p.name}, reading.Args...)
	plan := &tool.Plan{Summary: r.summary()}
	plan.Paths = append(plan.Paths, tool.Access(policy.Read, dir))
	if p.name == "git" {
		plan.Permissions = []policy.Permission{policy.GitRead}
	}
	asked, err := c.launcher.PlanPaths(r.call, plan, r.read, nil)
	if err != nil {
		return nil, err
	}
	j.Read = asked.Read
	if err := c.nameFiles(j, reading, dir, &plan.Effect); err != nil {
		return nil, err
	}
	// The option list only saves questions. With no sandbox behind it, the command is like any other.
	if c.launcher.Unisolated(launch.ScopeOf(r.call), p.real) {
		plan.Unisolated = true
		plan.Commands = []policy.Command{{Argv: r.argv, Dir: r.dir.Real, Program: p.real}}
	}
	plan.AddDetails(c.details(r, plan, "", "it can only read, and has no network")...)
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		if reading.Verbs != "" {
			if err := c.makeGitReadOnly(ctx, j); err != nil {
				return tool.Result{}, err
			}
		}
		return c.execute(ctx, run, j)
	}
	return plan, nil
}

// nameFiles puts the files that a command names before the gate, and has the sandbox hide the sensitive
// files in the folders that it searches. A folder that is itself sensitive is approved by the owner as a whole.
func (c *commands) nameFiles(j *job, reading *levels.ReadOnlyCommand, dir paths.Path, effect *policy.Effect) error {
	call := j.call
	j.Searched = []string{}
	var files []paths.Path
	for _, written := range slices.Concat(reading.Operands, reading.Inputs) {
		if written == "-" && reading.Syntax != "find" {
			continue
		}
		file, err := resolveOperand(call, dir.Real, written)
		if err != nil {
			return err
		}
		file = c.allowVisiblePaths(j, file)
		// What /proc/self or /dev/fd leads to depends on who looks.
		dependsOnProcess := paths.Inside("/proc", file.Written) || paths.Inside("/dev", file.Written)
		if dependsOnProcess && file.Root != "" && !paths.Inside(file.Root, file.Written) {
			return fault.PathDenied.Errorf("%s is outside the granted workspaces; name the file itself", written)
		}
		effect.Paths = append(effect.Paths, tool.Access(policy.Read, file))
		files = append(files, file)
	}
	if len(reading.Operands) == 0 && reading.Folders == "searches" {
		files = append(files, dir)
	}
	for _, file := range files {
		info, err := os.Stat(file.Real)
		switch {
		case err != nil || !info.IsDir() || file.Root == "":
		case reading.Folders == "refused":
			return errors.New("it would follow the links in a folder")
		case reading.Folders == "searches" && !call.Rules.IsSensitive(call.Subject, file.Real):
			j.Searched = append(j.Searched, file.Real)
		}
	}
	return nil
}

// allowVisiblePaths lets a command name what the sandbox shows beyond the granted folders, or is asked to show.
func (c *commands) allowVisiblePaths(j *job, file paths.Path) paths.Path {
	if file.Root != "" {
		return file
	}
	if i := slices.IndexFunc(j.Read, func(asked string) bool { return paths.Inside(asked, file.Real) }); i >= 0 {
		file.Root, file.Beyond = j.Read[i], true
		return file
	}
	readable, err := c.launcher.ResolveToRead(j.call, file.Written)
	if err != nil || !readable.Beyond {
		return file
	}
	return readable
}

// makeGitReadOnly rewrites a reading Git command so that it runs none of the repository's programs, and filters its
// output by path. The secrets that Git tracks are not masked: Git would report the mask as a change, and history holds
// them anyway.
func (c *commands) makeGitReadOnly(ctx context.Context, j *job) error {
	folder := j.call.Workspace.Path
	if dir, err := j.call.Resolve(j.Dir); err == nil && dir.Root != "" {
		folder = dir.Root
	}
	options, err := c.git.Options(j.call, folder)
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, options, j.Dir)
	if err != nil {
		return err
	}
	args := j.Argv[1:]
	filtered := slices.Contains([]string{"status", "diff", "log", "show"}, args[0])
	if !filtered {
		args = []string{"log"} // the other verbs print no file, and need only the environment
	}
	observation, err := repo.PrepareRead(ctx, j.Dir, args)
	if err != nil {
		return err
	}
	j.Env, j.Git = append(observation.Env, j.Env...), observation.Git
	if filtered {
		j.Argv = observation.Argv
		j.filter = observation.Filter
	}
	return nil
}
