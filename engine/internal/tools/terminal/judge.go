package terminal

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/cmdline"
	"belay/engine/internal/run/levels"
	"belay/engine/internal/run/terminal"
	"belay/engine/internal/tool"
)

// commandClasses are all that a command line can have.
var commandClasses = []policy.Class{
	policy.Read, policy.Sensitive, policy.Change, policy.Overwrite, policy.Execute, policy.External,
}

func (ts *terminals) shellAt(shell, dir string) cmdline.Shell {
	return cmdline.Shell{Zsh: shell == terminal.Zsh, Dir: dir, Home: ts.UserHome}
}

// planLine returns the plan, still without its Act, of running a command line, and the job that would be run.
func planLine(call *tool.Call, shell cmdline.Shell, text string, unisolated bool) (*tool.Plan, terminal.Job, error) {
	switch {
	case len(text) > terminal.MaxCommand:
		return nil, terminal.Job{}, fault.LimitExceeded.Errorf("command is longer than %d bytes; write it to a file",
			terminal.MaxCommand)
	case strings.ContainsRune(text, 0):
		return nil, terminal.Job{}, fault.InvalidArgument.Errorf(
			"command holds a NUL character, which no shell can take")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	line, err := shell.Read(text)
	if err != nil {
		return nil, terminal.Job{}, err
	}
	for i, c := range line.Commands {
		// What the levels refuse does not matter here: their list only tells which programs reach other machines.
		if at := slices.IndexFunc(c.Argv, func(word string) bool { return !strings.Contains(word, "=") }); at >= 0 {
			known, _ := levels.ForThisSystem().Describe(&call.Rules.Rules, filepath.Base(c.Argv[at]), c.Argv[at+1:])
			line.Commands[i].External = known.External
		}
	}
	plan := &tool.Plan{
		Effect:  policy.Effect{Commands: line.Commands, Unisolated: unisolated},
		Summary: "run `" + clip.Line(strings.TrimSpace(text), 160) + "` in a terminal" + inFolder(call, shell.Dir),
		Evidence: func(context.Context) (tool.Evidence, error) {
			return tool.Evidence{
				Details: []hostproto.Detail{{Label: "Command line", Text: text}}, Revision: shell.Dir,
			}, nil
		},
	}
	for _, file := range line.Files {
		if file, judged := accessFor(call, file); judged {
			plan.Paths = append(plan.Paths, file)
		}
	}
	return plan, terminal.Job{Line: text, Dir: shell.Dir, By: call.Session.ID, Shell: line.Shell}, nil
}

// inFolder ends a summary with the folder that a shell has changed to, if it has left the workspace's own.
func inFolder(call *tool.Call, dir string) string {
	if name := call.Name(dir); name != "." {
		return ", in the folder " + clip.Tail(name, 80)
	}
	return ""
}

// accessFor says whether and how the gate is to see a file that a line names. The gate denies any path outside
// the granted folders, but a shell may read /usr and write /tmp. So such a path is shown only if a rule is
// about it, and the rest is left to the sandbox.
func accessFor(call *tool.Call, file policy.Access) (_ policy.Access, judged bool) {
	s := call.Subject
	granted := func(path string) bool {
		return paths.InsideAny(s.Roots, path)
	}
	if granted(file.Real) || s.Protects(file.Real) || call.Rules.IsSensitive(s, file.Real) ||
		call.Rules.Block(s, call.Tool, file.Class, file.Real) != nil {
		return file, true
	}
	file.Real = file.Written // a link in the workspace is still judged by its own name
	return file, granted(file.Written)
}
