package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/levels"
	"belay/engine/internal/tool"
)

func TestMain(m *testing.M) {
	launch.Main()
	m.Run()
}

// The Mac's levels are tried on any OS, against a stand-in for osascript that is denied as macOS would deny it.
func TestAutomationOnAMac(t *testing.T) {
	root := rig.Scratch(t)
	project := filepath.Join(root, "project")
	rig.Must(t, os.Mkdir(project, 0o755))
	const denied = "#!/bin/sh\necho '0:34: execution error: Not authorized to send Apple events to Finder. " +
		"(-1743)' >&2; exit 1\n"
	rig.Must(t, os.WriteFile(filepath.Join(root, "osascript"), []byte(denied), 0o755))
	for name, value := range map[string]string{"HOME": root, "PATH": root, "SHELL": "/usr/bin/false"} {
		t.Setenv(name, value)
	}
	c := newCommands(launch.New(filepath.Join(root, "state")), func() *levels.List { return levels.On("darwin") })
	defer c.launcher.Close()
	plan := func(level policy.Level, in execArguments) (*tool.Plan, error) {
		return c.planExec(t.Context(), &tool.Call{
			Session: tool.Session{Level: level, Life: t.Context()}, Workspace: tool.Workspace{Path: project},
			Rules: policy.Compile(policy.Rules{}), Subject: &policy.Subject{Folder: project, Roots: []string{project}},
		}, in)
	}
	const script = "tell application \"Finder\"\nbeep"
	rig.Must(t, os.WriteFile(filepath.Join(project, "a.applescript"), []byte(script), 0o644))
	for _, in := range []execArguments{
		{Argv: []string{"osascript", "-e", `tell application "Finder"`, "-ebeep"}},
		{Argv: []string{"osascript", "-l", "AppleScript", "a.applescript", "argument"}},
		{Argv: []string{"osascript", "-"}, Stdin: script},
	} {
		if _, err := plan(policy.Develop, in); fault.CodeOf(err) != fault.LevelDenied {
			t.Errorf("at develop: %v", err)
		}
		p, err := plan(policy.Full, in)
		rig.Must(t, err)
		evidence, err := p.Evidence(t.Context())
		rig.Must(t, err)
		if last := evidence.Details[len(evidence.Details)-1]; !p.Unisolated || last.Label != "Script" ||
			last.Text != script ||
			!strings.HasPrefix(evidence.Details[0].Text, "Not isolated") {
			t.Errorf("%q: %+v", in.Argv, evidence)
		}
		result, err := p.Act(t.Context(), &tool.Run{
			SetProgress: func(func() tool.Result) {}, Effect: func(tool.EffectState) {},
		})
		if hint, _ := result.Fields["hint"].(string); err != nil || result.Fields["isolated"] != false ||
			!strings.Contains(hint, "Automation") {
			t.Errorf("%+v, %v", result, err)
		}
	}
}
