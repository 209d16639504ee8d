// Package cli tests the belay command as people and scripts use it.
package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
)

// start runs belay, and returns a function that waits for it, checks its exit code and returns its output.
func start(r *rig.Rig, args ...string) func(code int, wants ...string) string {
	cmd := r.Command(args...)
	var out, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &complaints
	rig.Must(r.T, cmd.Start())
	return func(code int, wants ...string) string {
		r.T.Helper()
		_ = cmd.Wait()
		all := out.String() + complaints.String()
		for _, want := range append(wants, "") {
			if cmd.ProcessState.ExitCode() != code || !strings.Contains(all, want) {
				r.T.Fatalf("belay %.200q: want %d and %q, got %d: %s",
					args, code, want, cmd.ProcessState.ExitCode(), all)
			}
		}
		return out.String()
	}
}

func TestWithNoEngineRunning(t *testing.T) {
	rig.NotQuick(t, "it starts many engines")
	r := rig.Prepare(t)
	var config struct {
		MCPServers map[string]hostproto.Registration
	}
	rig.Must(t, json.Unmarshal([]byte(start(r, "clients", "print", "--label", "Mine")(0)), &config))
	start(r, "clients", "print", "--level", "root")(1, "level must be")
	start(r, "clients", "registrations")(0, "Mine")
	start(r, "rules")(0, "Everywhere", "ASKS  Change")
	start(r, "doctor", "--json")(0, "not running")
	start(r, "stop")(0, "stopped: 0")
	start(r, "serve", "--host", "none")(2, "--host must be")
	start(r, "serve", "--host", "stdio", "--project", "missing")(1, "missing")
	start(r, "--mcp")(2, "discovery")
	start(r, "--version")(0, "belay version")
	start(r, "completion", "zsh")(0, "#compdef belay")
	r.Start()
	r.Pair(r.Launch(config.MCPServers["belay"])).Call("status", nil).OK("label", "Mine")
	start(r, "serve", "--host", "stdio")(1, "already running")
	for _, name := range []string{"", "rules.json", "keys/discovery.key", "data/belay.db", "run"} {
		if info, err := os.Stat(filepath.Join(r.Home, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q is open to others, or missing: %v", name, err)
		}
	}
}

func TestARunningEngineAsksBeforeItRegisters(t *testing.T) {
	r := rig.New(t)
	for choice, code := range map[string]int{"deny": 1, "once": 0} {
		printing := start(r, "clients", "print", "--json")
		r.Host("request.answer", rig.Args{"id": r.Request("command").ID, "choice": choice})
		if strings.Contains(printing(code, "needs your approval"), "--discovery") != (choice == "once") {
			t.Errorf("the wrong outcome for %s", choice)
		}
	}
}

func TestRulesActivityAndStop(t *testing.T) {
	r := rig.New(t)
	a := r.Agent("develop", "auto")
	r.Rule("block.add", rig.Args{"workspaceId": r.Workspace, "class": "change", "pattern": "docs/**"})
	a.Call("files_write", rig.Args{"path": "docs/\x1b[2Ja", "text": ""}).Refused("BLOCKED")
	start(r, "rules")(0, r.Project, "With Auto", "Blocked: changes at docs/**")
	start(r, "rules", "explain", "files_write", `{"path":"docs/a","text":""}`)(0, "deny: the owner blocks")
	start(r, "rules", "explain", "--json", "files_write", `{"path":"a","text":""}`)(0, `"decision":"run"`)
	if out := start(r, "activity", "--decision", "deny")(0, "BLOCKED"); strings.Count(out, "\n") != 1 ||
		strings.Contains(out, "\x1b") {
		t.Errorf("%q", out)
	}
	for line := range strings.Lines(
		start(r, "activity", "--all", "--json")(0, "registration.create", "belay_files_write")) {
		if !json.Valid([]byte(line)) {
			t.Error(line)
		}
	}
	start(r, "activity", "--verify")(0, "intact")
	start(r, "stop")(0, "stopped: 1")
	a.Call("workspace_list", nil).Refused("PAIRING_REQUIRED")
}

func TestAnAutomationPairsOncePerRun(t *testing.T) {
	r := rig.New(t)
	r.File("a", "text")
	token := rig.Get[hostproto.Registration](r, "registration.create",
		rig.Args{"label": "Shortcuts", "automation": true}).Args[2]
	call := func(args ...string) func(int, ...string) string {
		return start(r, append([]string{"call", "--discovery", token}, args...)...)
	}
	answer := func(choice string) {
		card := r.Request("pairing")
		r.Host("request.answer", hostproto.Answer{ID: card.ID, Choice: choice, Grant: *card.Suggested})
	}
	first := call("files_read", `{"path":"a"}`)
	answer("session")
	first(0, `"body":"text"`)
	call("belay_files_read", `{"path":"none"}`)(1, "TARGET_NOT_FOUND")
	call("files_read", `{"path":"../x"}`)(3, "PATH_DENIED")
	call("files_read", `{path}`)(2, "not JSON")
	call("exec_run", `{"argv":["go","none"]}`)(5, `"exitCode":2`)
	r.Stop()
	call("workspace_list")(4, "APP_UNAVAILABLE")
	r.Start()
	again := call("workspace_list")
	answer("deny")
	again(4, "PAIRING_REQUIRED")
}
