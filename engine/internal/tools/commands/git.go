package commands

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/project/git/everyday"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

// adaptGit changes the plan of a Git command that needs to write what the sandbox keeps read-only.
func (c *commands) adaptGit(ctx context.Context, r *request, p program, j *job, plan *tool.Plan) error {
	call := r.call
	line, known := everyday.Parse(r.argv[1:])
	redirected := slices.ContainsFunc(r.env, redirectsGit)
	if p.name != "git" || p.local || !known || plan.Unisolated || redirected {
		return nil
	}
	dir := r.dir
	for _, folder := range line.Folders {
		dir, _ = paths.Resolve(dir.Real, folder, true, call.Subject.Roots) // Git says what is wrong with it
	}
	// Without these permissions the sandbox hides the repository or keeps it read-only, and says so.
	mayWrite := slices.Contains(call.Subject.Permissions, policy.GitRead) &&
		slices.Contains(call.Subject.Permissions, policy.GitWrite)
	if !mayWrite || !paths.Inside(call.Workspace.Path, dir.Real) || call.Hides(dir.Real) {
		return nil
	}
	options, err := c.git.Options(call, call.Workspace.Path)
	if err != nil {
		return err
	}
	repo, openErr := git.Open(ctx, options, dir.Real)
	if openErr != nil {
		return ctx.Err() // Git says what is wrong
	}
	steps, err := line.Plan(ctx, repo, dir.Real)
	if err != nil || steps == nil {
		return err
	}
	if slices.Contains(r.argv, "submodule") && !slices.Contains(r.argv, "foreach") {
		j.Write = append(j.Write, filepath.Join(repo.Top, ".gitmodules")) // Git itself writes names and addresses there
	}
	if len(steps.Risky) > 0 {
		askAboutSettings(plan, steps.Risky)
	}
	if steps.Removes != "" {
		plan.Permissions = append(plan.Permissions, policy.FilesWrite)
		plan.Paths = append(plan.Paths, removals(call, steps)...)
	}
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) { return c.runGit(ctx, run, j, steps) }
	return nil
}

// askAboutSettings makes a plan ask in every mode, and never again by a grant.
func askAboutSettings(plan *tool.Plan, risky []string) {
	plan.NeedsConsent, plan.Commands[0].Opaque = true, true
	plan.Summary += ", which changes how your own Git runs"
	before := plan.Evidence
	plan.Evidence = func(ctx context.Context) (tool.Evidence, error) {
		evidence, err := before(ctx)
		evidence.Details = append([]hostproto.Detail{
			{Label: "Git's config", Text: strings.Join(risky, "\n")},
			{Label: "Why it asks", Text: "Such a setting can make your own Git start a program outside the sandbox, " +
				"or push to another address."},
		}, evidence.Details...)
		return evidence, err
	}
}

// removals names a worktree that Belay would delete, and the blocked and secret paths in it, for the gate to judge.
func removals(call *tool.Call, steps *everyday.Plan) (named []policy.Access) {
	class := policy.Change
	if steps.Forced {
		class = policy.Overwrite
	}
	_ = filepath.WalkDir(steps.Removes, func(path string, _ fs.DirEntry, _ error) error { // the removal reports errors
		if path == steps.Removes || call.Hides(path) || call.Rules.Block(call.Subject, call.Tool, class, path) != nil {
			named = append(named, policy.Access{Class: class, Written: path, Real: path})
		}
		return nil
	})
	return named
}

// runGit carries out the steps, and gives the result of one command.
func (c *commands) runGit(ctx context.Context, run *tool.Run, j *job, steps *everyday.Plan) (tool.Result, error) {
	result := tool.Result{Fields: tool.Fields{}}
	var hints []string
	output, err := steps.Act(ctx, &everyday.Run{
		Changing: func() { run.Effect(tool.Partial) },
		Sandbox: func(ctx context.Context, dir, stdin string, args []string) (string, int, error) {
			step := *j
			step.Argv = append([]string{j.Argv[0]}, args...)
			step.Dir = dir
			step.Env = append(slices.Clone(j.Env), "LANGUAGE=en")
			if stdin != "" {
				step.Stdin = strings.NewReader(stdin)
			}
			done, err := c.execute(ctx, run, &step)
			hint, _ := done.Fields["hint"].(string)
			hint = launch.WithoutGitConfigHint(hint)
			if hint != "" && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
			delete(done.Fields, "hint")
			maps.Copy(result.Fields, done.Fields)
			exitCode, _ := done.Fields["exitCode"].(int)
			return done.Body, exitCode, err
		},
	})
	if len(hints) > 0 {
		result.Fields["hint"] = strings.Join(hints, " ")
	}
	result.Fields["exitCode"] = 0
	if refusal, refused := errors.AsType[*git.Refusal](err); refused {
		output += refusal.Output
		result.Fields["exitCode"] = refusal.ExitCode
		err = nil
	} else if err != nil {
		delete(result.Fields, "exitCode")
	}
	result.Body = clip.Tail(output, 2*clip.Body)
	return result, err
}

// redirectsGit reports whether NAME=value makes Git use another repository or config.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG"}, name)
}
