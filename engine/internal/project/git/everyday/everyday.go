// Package everyday carries out the Git commands that would fail in the sandbox, where Git's config and the files
// that lead to it are read-only.
//
// Whatever reads the project, writes refs or can start a program still runs in the sandbox, with arguments that need
// no config write. Belay then makes the config change itself, through git.Repo.EditConfig, which judges the settings
// that differ. So a mistake in reading a command line here can give a wrong harmless setting, and never a program.
package everyday

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/engine/internal/project/git"
)

// Line is a command line of Git.
type Line struct {
	Folders []string // from -C
	options []string // the other options before the verb
	verb    string
	args    []string
}

// Plan is how a command line is carried out.
type Plan struct {
	// Risky describes the config changes that the owner must agree to.
	Risky []string
	// Removes is a folder that Belay itself would delete, and Forced says that it may hold uncommitted work.
	Removes string
	Forced  bool

	act func(context.Context, *Run) error
}

// Run is one plan while it is carried out.
type Run struct {
	// Sandbox runs git with these arguments in the sandbox.
	Sandbox func(ctx context.Context, dir, stdin string, args []string) (output string, exitCode int, err error)
	// Changing is called before Belay itself changes anything.
	Changing func()

	output strings.Builder
}

// call is a command line in its repository.
type call struct {
	Line
	repo *git.Repo
	dir  string
}

// planner returns nil for a command line that works in the sandbox as it is, or that it does not know.
type planner func(*call, context.Context) (*Plan, error)

var planners = map[string]planner{
	"config":    (*call).config,
	"remote":    (*call).remote,
	"branch":    (*call).branch,
	"checkout":  (*call).creating,
	"switch":    (*call).creating,
	"push":      (*call).push,
	"submodule": (*call).submodule,
	"worktree":  (*call).worktree,
}

// Parse reads Git's arguments. ok is false if they need nothing of this package.
func Parse(args []string) (line Line, ok bool) {
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		switch args[0] {
		case "-C":
			line.Folders = append(line.Folders, args[1])
			args = args[2:]
		case "-c":
			line.options = append(line.options, args[:2]...)
			args = args[2:]
		case "--no-pager", "-P":
			args = args[1:]
		default:
			return line, false
		}
	}
	if len(args) == 0 || planners[args[0]] == nil || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return line, false
	}
	line.verb, line.args = args[0], args[1:]
	return line, true
}

// Plan plans the command line for the real folder dir of a repository. It returns nil if Git can run as it is.
func (l Line) Plan(ctx context.Context, repo *git.Repo, dir string) (*Plan, error) {
	return planners[l.verb](&call{l, repo, dir}, ctx)
}

// Act carries the plan out, and returns what Git would have printed. If Git refuses, the error is a *git.Refusal.
func (p *Plan) Act(ctx context.Context, run *Run) (output string, err error) {
	err = p.act(ctx, run)
	return run.output.String(), err
}

func (run *Run) printf(format string, args ...any) { fmt.Fprintf(&run.output, format, args...) }

func refuse(exitCode int, format string, args ...any) error {
	return &git.Refusal{Output: fmt.Sprintf(format+"\n", args...), ExitCode: exitCode}
}

const exitFatal = 128

// git runs Git in the sandbox, with the caller's options.
func (c *call) git(ctx context.Context, run *Run, args ...string) error {
	return c.gitWithInput(ctx, run, "", args...)
}

func (c *call) gitWithInput(ctx context.Context, run *Run, stdin string, args ...string) error {
	output, exitCode, err := run.Sandbox(ctx, c.dir, stdin, slices.Concat(c.options, args))
	renamed := strings.Contains(output, ", but update of config-file failed")
	for line := range strings.Lines(output) {
		if !isConfigComplaint(line) {
			run.output.WriteString(line)
		}
	}
	if err == nil && exitCode != 0 && !renamed {
		return &git.Refusal{ExitCode: exitCode}
	}
	return err
}

// isConfigComplaint recognises what Git prints about a write that Belay makes for it afterwards.
func isConfigComplaint(line string) bool {
	line = strings.ToLower(line)
	return strings.HasPrefix(line, "error: could not write config file") ||
		strings.HasPrefix(line, "error: could not lock config file") ||
		strings.HasSuffix(line, "update of config-file failed\n")
}

func (c *call) editConfig(ctx context.Context, run *Run, approved []string, commands ...[]string) error {
	run.Changing()
	return c.repo.EditConfig(ctx, approved, commands...)
}
