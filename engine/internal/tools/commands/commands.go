// Package commands declares exec_run and python_run.
package commands

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/levels"
	"belay/engine/internal/tool"
)

const (
	maxArguments = 4096
	maxArgvBytes = 128 << 10 // also of the variables
	maxInput     = 1 << 20   // of stdin, and of Python source
	maxUntil     = 1024
)

type commands struct {
	launcher *launch.Launcher
	levels   func() *levels.List
	watched  func() []watched
	kept     keptOutputs
	git      git.Opener
}

// New returns the Commands area.
func New(p *area.Parts) (area.Area, error) {
	c := newCommands(p.Launcher, levels.ForThisSystem)
	c.git = git.Opener{Launcher: p.Launcher, DB: p.DB, Home: p.Home}
	return area.Area{Name: "Commands", Tools: []*tool.Tool{
		tool.New(tool.Spec{
			Name: "exec_run",
			Description: "Run a program from the level's list or the workspace, sandboxed. " +
				"No shell: no pipes, globs or $VARS. " +
				"Returns exitCode and output. ls, cat, grep, rg, find and git status/diff/log count as reading.",
			Permission: policy.Exec, AtObserve: true,
			Classes: []policy.Class{policy.Read, policy.Sensitive, policy.Overwrite, policy.Execute, policy.External},
		}, c.planExec),
		tool.New(tool.Spec{
			Name:        "python_run",
			Description: "Run Python source, sandboxed, in the workspace's .venv if it has one.",
			Permission:  policy.Exec, Switch: policy.PythonSwitch,
			Classes: []policy.Class{policy.Read, policy.Sensitive, policy.Execute},
		}, c.planPython),
	}}, nil
}

func newCommands(launcher *launch.Launcher, list func() *levels.List) *commands {
	c := &commands{launcher: launcher, levels: list}
	c.watched = sync.OnceValue(c.findWatched)
	return c
}

type execArguments struct {
	Argv  []string       `json:"argv,omitempty"`
	Cwd   string         `json:"cwd,omitempty"`
	Env   map[string]any `json:"env,omitempty"`
	Stdin string         `json:"stdin,omitempty"`
	Read  []string       `json:"read,omitempty" help:"paths that the sandbox withholds"`
	Write []string       `json:"write,omitempty"`
	Until string         `json:"until,omitempty" help:"regexp: return when output matches; it runs on"`
	More  string         `json:"more,omitempty" help:"in place of argv: a result's more, to read what was cut"`
}

// request is an exec_run whose arguments are well formed.
type request struct {
	call  *tool.Call
	argv  []string
	dir   paths.Path
	env   []string
	stdin string
	// read and write are the paths that it asks for beyond what the sandbox gives.
	read, write []string
	until       *regexp.Regexp
	// riskyEnvVar is the first variable that could change what the program does beyond its arguments, or "".
	riskyEnvVar string
}

func (c *commands) planExec(ctx context.Context, call *tool.Call, in execArguments) (*tool.Plan, error) {
	if in.More != "" && len(in.Argv) == 0 {
		return c.kept.plan(call, in.More)
	}
	r, err := c.check(call, in)
	if err != nil {
		return nil, err
	}
	program, err := c.identify(r)
	if err != nil {
		return nil, err
	}
	plan, notReading := c.planReading(r, program)
	if _, refused := errors.AsType[*fault.Error](notReading); notReading == nil || refused {
		return plan, notReading
	}
	if call.Session.Level == policy.Observe && !errors.Is(notReading, levels.ErrNotReadOnly) {
		return nil, fault.LevelDenied.Errorf(
			"this %s command needs the develop level, because %v; this connection is observe", program.name, notReading)
	}
	return c.planRunning(ctx, r, program)
}

func (c *commands) check(call *tool.Call, in execArguments) (r *request, err error) {
	r = &request{call: call, argv: in.Argv, stdin: in.Stdin, read: in.Read, write: in.Write}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		value, isText := in.Env[name].(string)
		if !isText || name == "" || strings.Contains(name, "=") {
			return nil, fault.InvalidArgument.Errorf("env must map names without = to strings, and %q does not", name)
		}
		r.env = append(r.env, name+"="+value)
		if !c.levels().Harmless(name) {
			r.riskyEnvVar = cmp.Or(r.riskyEnvVar, name)
		}
	}
	switch all := strings.Join(slices.Concat(r.argv, r.env), " "); {
	case len(r.argv) == 0 || r.argv[0] == "":
		return nil, fault.InvalidArgument.Errorf(
			`argv must name a program and its arguments, as in ["go", "test", "./..."]`)
	case in.More != "":
		return nil, fault.InvalidArgument.Errorf("give either argv or more")
	case len(r.argv)+len(r.env) > maxArguments || len(all) >= maxArgvBytes:
		return nil, fault.LimitExceeded.Errorf(
			"argv and env hold at most %d items and %d KiB; pass long text as stdin", maxArguments, maxArgvBytes>>10)
	case strings.ContainsRune(all, 0):
		return nil, fault.InvalidArgument.Errorf("argv or env holds a NUL character")
	case len(in.Stdin) > maxInput || len(in.Until) > maxUntil:
		return nil, fault.LimitExceeded.Errorf("stdin has at most %d MiB, and until %d bytes", maxInput>>20, maxUntil)
	}
	if in.Until != "" {
		r.until, err = regexp.Compile("(?m)" + in.Until)
		if err != nil {
			return nil, fault.InvalidArgument.Errorf("until is not a regular expression: %v", err)
		}
	}
	r.dir, err = workingFolder(call, in.Cwd)
	return r, err
}

// workingFolder resolves a cwd. Of one that the gate will deny, it does not say whether it exists.
func workingFolder(call *tool.Call, written string) (paths.Path, error) {
	dir, err := call.Resolve(written)
	if err != nil || dir.Root == "" || call.Hides(dir.Real) {
		return dir, err
	}
	if info, err := os.Stat(dir.Real); err != nil {
		return dir, fault.TargetNotFound.Errorf("cwd %s does not exist", call.Name(dir.Written))
	} else if !info.IsDir() {
		return dir, fault.InvalidArgument.Errorf("cwd %s is a file; name a folder", call.Name(dir.Written))
	}
	return dir, nil
}
