package commands

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

type pythonArguments struct {
	Code  string   `json:"code"`
	Cwd   string   `json:"cwd,omitempty"`
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
}

func (c *commands) planPython(_ context.Context, call *tool.Call, in pythonArguments) (*tool.Plan, error) {
	switch {
	case strings.TrimSpace(in.Code) == "" || strings.ContainsRune(in.Code, 0):
		return nil, fault.InvalidArgument.Errorf("code is empty or holds a NUL character")
	case len(in.Code) > maxInput:
		return nil, fault.LimitExceeded.Errorf("code has at most %d MiB; put it in a file and use exec_run",
			maxInput>>20)
	}
	dir, err := workingFolder(call, in.Cwd)
	if err != nil {
		return nil, err
	}
	p := c.python(call)
	r := &request{call: call, argv: []string{p.path, "-"}, dir: dir, read: in.Read, write: in.Write}
	plan := &tool.Plan{
		Summary: "run Python (" + clip.Count(strings.Count(strings.TrimRight(in.Code, "\n"), "\n")+1, "line") + ")",
	}
	plan.Paths = []policy.Access{tool.Access(policy.Read, dir)}
	plan.Commands = []policy.Command{{Argv: r.argv, Dir: dir.Real, Program: p.real, Opaque: true}}
	plan.Unisolated = c.launcher.Unisolated(launch.ScopeOf(call), p.real)
	plan.Evidence = tool.FixedEvidence(
		append(c.details(r, plan, "", arbitraryCodeNote), hostproto.Detail{Label: "Source", Text: in.Code})...)
	j := r.job(p)
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		if p.path == "" {
			return tool.Result{}, fault.TargetNotFound.Errorf(
				"neither python3 nor python is on the login PATH, and the workspace has no .venv")
		}
		j.Stdin = strings.NewReader(in.Code)
		return c.execute(ctx, run, j)
	}
	return plan, c.planPaths(r, j, plan)
}

// python finds the workspace's virtual environment, or else the owner's Python.
func (c *commands) python(call *tool.Call) program {
	own := []string{
		filepath.Join(call.Workspace.Path, ".venv/bin/python"), filepath.Join(call.Workspace.Path, "venv/bin/python"),
	}
	for i, path := range append(append(own, c.launcher.LookAll("python3")...), c.launcher.LookAll("python")...) {
		if _, err := exec.LookPath(path); err != nil {
			continue
		}
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return program{name: "python", path: path, real: real, linked: i < len(own)}
		}
	}
	return program{}
}
