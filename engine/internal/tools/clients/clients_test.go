package clients_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
)

// installed starts an engine whose login profile puts these programs on an otherwise bare PATH.
func installed(t *testing.T, programs ...string) *rig.Rig {
	r := rig.Prepare(t, "PATH=/usr/bin:/bin")
	r.File("../.bash_profile", "export PATH=~/bin:/usr/bin:/bin CODEX_HOME=~/elsewhere\n")
	for _, name := range programs {
		r.File("../bin/"+name, "#!/bin/sh\nread line\n", 0o755)
	}
	r.Start()
	return r
}

func change(r *rig.Rig, method, client string) hostproto.Client {
	r.T.Helper()
	return rig.Get[hostproto.Client](r, "clients."+method, rig.Args{"client": client})
}

func is(r *rig.Rig, client, state string) hostproto.Client {
	r.T.Helper()
	c := rig.Get[hostproto.Clients](r, "clients.status", rig.Args{"client": client}).Clients[0]
	if c.State != state {
		r.T.Fatalf("want %s, got %+v", state, c)
	}
	return c
}

func refused(r *rig.Rig, method string, params rig.Args, want string) {
	r.T.Helper()
	if err := r.Try(method, params, nil); !strings.Contains(fmt.Sprint(err), want) {
		r.T.Fatalf("%s %v: got %v, want %s", method, params, err, want)
	}
}

func registrations(r *rig.Rig) []hostproto.Registration {
	return rig.Get[struct{ Registrations []hostproto.Registration }](r, "registration.list", nil).Registrations
}

// launch starts what a config's entry would.
func launch(r *rig.Rig, config string) *rig.Agent {
	text, err := os.ReadFile(config)
	rig.Must(r.T, err)
	token := regexp.MustCompile(`belay1\.[\w.-]+`).Find(text)
	return r.Launch(hostproto.Registration{
		Command: rig.Binary(r.T), Args: []string{"--mcp", "--discovery", string(token)},
	})
}

func TestEveryClientIsAddedAndRemoved(t *testing.T) {
	rig.NotQuick(t, "it tries every client")
	r := installed(t)
	all := rig.Get[hostproto.Clients](r, "clients.status", nil).Clients
	if len(all) != 15 {
		t.Fatal(all)
	}
	for _, c := range all {
		added := change(r, "add", c.ID)
		info, err := os.Stat(added.Config)
		if err != nil || info.Mode() != 0o600 || added.State != "ready" ||
			(added.Profile == "coding") != (c.ID == "cursor-agent" || c.ID == "agy") {
			t.Fatalf("%+v: %v", added, err)
		}
		agent := launch(r, added.Config)
		agent.Call("status", nil).OK("phase", "pairing_required")
		change(r, "remove", c.ID)
		agent.Call("workspace_list", nil).Refused("REGISTRATION_INVALID", "CONTROL_REVOKED")
		if _, err := os.Stat(added.Config); err == nil {
			t.Errorf("%s is left behind", added.Config)
		}
	}
}

func TestAddingAgainKeepsSessionsUnlessTheLevelChanges(t *testing.T) {
	r := installed(t)
	const original = "{\n  // mine\n  \"theme\": \"dark\",\n}"
	path := r.File("../.gemini/settings.json", original)
	r.Host("clients.add", rig.Args{"client": "gemini", "level": "observe"})
	agent := r.Pair(launch(r, path))
	if again := change(r, "add", "gemini"); again.Level != "observe" || again.Backup != "" {
		t.Errorf("%+v", again)
	}
	agent.Call("workspace_list", nil).OK()
	r.Host("clients.add", rig.Args{"client": "gemini", "level": "full", "profile": "coding"})
	if left := registrations(r); len(left) != 1 || left[0].Level != "full" || len(r.State().Sessions) != 0 {
		t.Errorf("%+v", left)
	}

	r.Stop()
	r.File("../.gemini/settings.json", strings.Replace(r.Read("../.gemini/settings.json"), "dark", "light", 1))
	r.Start()
	change(r, "remove", "gemini")
	if got := r.Read("../.gemini/settings.json"); got != strings.Replace(original, "dark", "light", 1) {
		t.Error(got)
	}
}

func TestARefusalChangesAndRegistersNothing(t *testing.T) {
	r := installed(t)
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {\"other\": ":                 ".claude.json: line 2: the file ends",
		`{"mcpServers": {"belay": {"command": "climb"}}}`: "that Belay did not write",
	} {
		r.File("../.claude.json", text)
		for _, method := range []string{"add", "remove", "repair"} {
			refused(r, "clients."+method, rig.Args{"client": "claude"}, want)
		}
		is(r, "claude", "blocked")
		if r.Read("../.claude.json") != text {
			t.Error("the file has changed")
		}
	}
	r.File("../.hermes/config.yaml", "a: &a {x: {}}\nmcp_servers: *a\n")
	refused(r, "clients.add", rig.Args{"client": "hermes"}, "edit it by hand")
	refused(r, "clients.add", rig.Args{"client": "emacs"}, "client must be one of claude, codex")
	refused(r, "clients.add", rig.Args{"client": "qwen", "level": "root"}, "level must be")
	refused(r, "clients.add", rig.Args{"client": "qwen", "profile": "none"}, "there is no profile")
	if left := registrations(r); len(left) > 0 || r.Exists("../.qwen") {
		t.Error(left)
	}
}

func TestStatusNoticesDamageAndRepairMendsIt(t *testing.T) {
	r := installed(t)
	const name = "../.kiro/settings/mcp.json"
	r.Host("clients.add", rig.Args{"client": "kiro-cli", "level": "observe"})
	good := r.Read(name)
	for state, damaged := range map[string]string{
		"missing":  `{"written": "from an old copy"}`,
		"outdated": strings.Replace(good, rig.Binary(t), "/moved/belay", 1),
		"off":      strings.Replace(good, `"command"`, `"disabled": true, "command"`, 1),
	} {
		r.File(name, damaged)
		is(r, "kiro-cli", state)
		if doctor := fmt.Sprint(r.Host("doctor", nil)); !strings.Contains(doctor, "run belay clients repair kiro-cli") {
			t.Error(doctor)
		}
		r.Host("clients.repair", nil)
		if c := is(r, "kiro-cli", "ready"); c.Level != "observe" {
			t.Errorf("%+v", c)
		}
	}

	link := filepath.Join(r.User, "belay")
	rig.Must(t, os.Symlink(rig.Binary(t), link))
	r.File(name, strings.Replace(good, rig.Binary(t), link, 1))
	is(r, "kiro-cli", "ready")

	r.Host("registration.revoke", rig.Args{"id": registrations(r)[0].ID})
	r.Host("clients.repair", nil)
	is(r, "kiro-cli", "revoked")

	r.File("../.qwen/settings.json", `{"mcp": {"excluded": ["belay"]}}`)
	if c := change(r, "add", "qwen"); c.State != "off" || c.Repairable {
		t.Errorf("%+v", c)
	}
}

func TestAPastedEntryCountsAndItsRegistrationOutlivesIt(t *testing.T) {
	r := installed(t)
	pasted := r.Register("full")
	entry, _ := json.Marshal(rig.Args{"command": pasted.Command, "args": pasted.Args})
	r.File("../.gemini/settings.json", `{"mcpServers": {"belay": `+string(entry)+`}}`)
	if c := is(r, "gemini", "ready"); c.Level != "full" {
		t.Errorf("%+v", c)
	}
	change(r, "remove", "gemini")
	is(r, "gemini", "absent")
	r.Launch(pasted).Call("status", nil).OK("phase", "pairing_required")
}

func TestSetUpTakesWhatIsOnTheLoginPath(t *testing.T) {
	r := installed(t, "codex", "kilocode", "hermes", "opencode")
	r.File("../.hermes/config.yaml", "a: &a {x: {}}\nmcp_servers: *a\n")
	r.File("../.config/opencode/opencode.jsonc", "{}")
	got := map[string]string{}
	for _, c := range rig.Get[hostproto.Clients](r, "clients.setup", rig.Args{"level": "observe"}).Clients {
		got[c.ID] = c.State + " " + c.Level + " " + strings.TrimPrefix(c.Config, r.User)
	}
	for id, want := range map[string]string{
		"codex": "ready observe /elsewhere/config.toml", "kilo": "ready observe /.config/kilo/kilo.jsonc",
		"hermes":   "blocked observe /.hermes/config.yaml",
		"opencode": "ready observe /.config/opencode/opencode.jsonc",
		"grok":     "",
	} {
		if got[id] != want {
			t.Errorf("%s: got %q, want %q", id, got[id], want)
		}
	}
}

func TestTheCommandLineAsksARunningEngineBeforeItGrants(t *testing.T) {
	r := installed(t, "claude")
	run := func(choice string, args ...string) string {
		var out strings.Builder
		cmd := r.Command(append([]string{"clients"}, args...)...)
		cmd.Stdout, cmd.Stderr = &out, &out
		rig.Must(t, cmd.Start())
		if choice != "" {
			card := r.Request(hostproto.KindCommand)
			if !strings.Contains(card.Summary, "Claude Code (full level)") {
				t.Error(card.Summary)
			}
			r.Host("request.answer", rig.Args{"id": card.ID, "choice": choice})
		}
		if err := cmd.Wait(); (err != nil) != (choice == "deny") || strings.Contains(out.String(), "belay1.") {
			t.Fatalf("%v: %v: %s", args, err, &out)
		}
		return out.String()
	}
	run("deny", "add", "claude", "--level", "full")
	run("deny", "setup", "--level", "full")
	is(r, "claude", "absent")
	run("once", "add", "claude", "--level", "full", "--json")
	r.File("../.claude.json", "{}")
	if out := run(""); !regexp.MustCompile(`claude +missing +full`).MatchString(out) {
		t.Error(out)
	}
	run("deny", "repair")
	is(r, "claude", "missing")
	run("once", "repair")
	run("", "repair")
	run("", "setup")
	run("", "status", "--json")
	run("", "remove", "claude")
	is(r, "claude", "absent")

	r.Stop()
	run("", "setup")
	r.Start()
	is(r, "claude", "ready")
}

func TestStartingAClientWithoutAnEntryBringsAnOffer(t *testing.T) {
	r := installed(t, "claude", "gemini", "qwen")
	// offer starts programs in terminals of the owner's, and returns the first request. A start is noticed only
	// if the shell is waiting for it and is quick about it, so they are started until one is.
	offer := func(programs ...string) (card hostproto.Request) {
		var terminals []any
		for range programs {
			terminals = append(terminals,
				r.Host("terminal.open", rig.Args{"workspaceId": r.Workspace, "shell": "bash"})["terminalId"])
		}
		polls := 0
		rig.Until(t, "an offer", func() bool {
			for i, id := range terminals {
				if polls%100 == 10 {
					r.Host("terminal.type", rig.Args{"terminalId": id, "data": programs[i] + "\r"})
				}
			}
			polls++
			return len(r.Requests(hostproto.KindCommand)) > 0
		})
		return r.Request(hostproto.KindCommand)
	}
	card := offer("claude")
	is(r, "claude", "absent")
	r.Host("request.answer", rig.Args{"id": card.ID, "choice": "once"})
	is(r, "claude", "ready")
	r.Host("request.answer", rig.Args{"id": offer("gemini").ID, "choice": "deny"})
	is(r, "gemini", "absent")

	r.Stop()
	r.Start()
	card = offer("claude", "gemini", "qwen")
	if !strings.HasPrefix(card.Summary, "Qwen Code has started without Belay") {
		t.Error(card.Summary)
	}
	change(r, "add", "qwen")
	if waiting := r.Requests(hostproto.KindCommand); len(waiting) > 0 {
		t.Error(waiting)
	}
}

func TestAPastedEntrysSessionsEndWhenItIsChangedOrRemoved(t *testing.T) {
	for method, params := range map[string]rig.Args{
		"clients.add": {"client": "claude", "level": "observe"}, "clients.remove": {"client": "claude"},
	} {
		r := installed(t)
		pasted := r.Register("full")
		entry, _ := json.Marshal(rig.Args{"command": pasted.Command, "args": pasted.Args})
		r.File("../.claude.json", `{"mcpServers": {"belay": `+string(entry)+`}}`)
		is(r, "claude", "ready")
		a := r.Pair(r.Launch(pasted))
		r.Host(method, params)
		a.Call("files_list", nil).Refused("PAIRING_REQUIRED")
	}
}

func TestAnAnswerIsVoidIfTheCommandWouldNowDoMore(t *testing.T) {
	r := installed(t)
	change(r, "add", "claude")
	gemini := change(r, "add", "gemini")
	r.File("../.claude.json", "{}")
	var out strings.Builder
	repair := r.Command("clients", "repair")
	repair.Stderr = &out
	rig.Must(t, repair.Start())
	card := r.Request(hostproto.KindCommand)
	rig.Must(t, os.Remove(gemini.Config))
	_ = r.Try("request.answer", rig.Args{"id": card.ID, "choice": "once"}, nil) // the command's result tells
	if repair.Wait() == nil || !strings.Contains(out.String(), "nothing was changed") {
		t.Error(&out)
	}
	is(r, "claude", "missing")
	is(r, "gemini", "missing")
}
