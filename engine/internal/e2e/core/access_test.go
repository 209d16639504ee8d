package core

import (
	"slices"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
)

func without(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(rig.Permissions), func(p string) bool { return slices.Contains(names, p) })
}

func command(words string) rig.Args { return rig.Args{"argv": strings.Fields(words)} }

// narrow gives the oldest session these permissions.
func narrow(r *rig.Rig, permissions []string, shell string) {
	r.T.Helper()
	r.Host("sessions.update", rig.Args{
		"id": r.State().Sessions[0].ID, "workspaceIds": []string{r.Workspace},
		"permissions": permissions, "shell": shell,
	})
}

func answerAccess(r *rig.Rig, answer rig.Args) {
	r.T.Helper()
	card := r.Request(hostproto.KindAccess)
	answer["id"] = card.ID
	r.Host("request.answer", answer)
}

func TestWhatIsTakenAwayStopsAtOnce(t *testing.T) {
	rig.NotQuick(t, "it starts many engines")
	switchOff := func(name string) func(*rig.Rig) {
		return func(r *rig.Rig) { r.Rule("switch.set", rig.Args{"name": name, "on": false}) }
	}
	take := func(name string) func(*rig.Rig) { return func(r *rig.Rig) { narrow(r, without(name), "bash") } }
	for name, c := range map[string]struct {
		tool     string
		takeAway func(*rig.Rig)
	}{
		"exec":              {"exec_run", take("exec")},
		"files.write":       {"exec_run", take("files.write")},
		"the tool's switch": {"exec_run", switchOff("exec_run")},
		"terminal":          {"terminal_run", take("terminal")},
		"the shell":         {"terminal_run", func(r *rig.Rig) { narrow(r, rig.Permissions, "") }},
		"the shell switch":  {"terminal_run", switchOff("shell")},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			a := r.Agent("develop", "auto")
			r.File("serve", "#!/bin/sh\necho ready\nwhile sleep 1; do :; done\n", 0o755)
			marker := r.Root + "/marker"
			args := rig.Args{"argv": []string{"./serve", marker}, "until": "ready"}
			if c.tool == "terminal_run" {
				args = rig.Args{"command": "./serve " + marker + " &"}
			}
			a.Call(c.tool, args).Has("status", "ok")
			rig.Until(t, "the server to run", func() bool { return rig.Running(t, marker) })
			narrow(r, without("android"), "bash")
			if !rig.Running(t, marker) {
				t.Fatal("the server ended with a permission that it does not need")
			}
			c.takeAway(r)
			rig.Until(t, "the server to end", func() bool { return !rig.Running(t, marker) })
		})
	}
}

func TestACommandNeedsTheSessionsPermissions(t *testing.T) {
	r := rig.New(t)
	r.Repository()
	alone := r.Agent("develop", "auto", rig.Args{"permissions": []string{"exec"}})
	alone.Call("exec_run", command("cat a.txt")).Refused("SCOPE_DENIED")
	reader := r.Agent("develop", "auto", rig.Args{"permissions": []string{"exec", "files.read", "workspace"}})
	reader.Call("exec_run", command("ls")).OK()
	for _, words := range []string{"git log", "git commit -am x"} {
		reader.Call("exec_run", command(words)).Refused("SCOPE_DENIED")
	}
	reader.Call("workspace_create", rig.Args{"name": "mine"}).Refused("SCOPE_DENIED")
	reader.Call("workspace_update", rig.Args{"action": "rename", "name": "mine"}).Refused("SCOPE_DENIED")
}

func TestANarrowedPairingStaysNarrow(t *testing.T) {
	for choice, automation := range map[string]bool{"session": true, "remember": false} {
		r := rig.New(t)
		reg := rig.Get[hostproto.Registration](r, "registration.create", rig.Args{
			"label": "Script", "level": "develop", "profile": "all", "automation": automation,
		})
		r.Pair(r.Launch(reg), rig.Args{"choice": choice})
		confirms := len(r.Confirms())
		narrow(r, []string{"files.read"}, "")
		r.Launch(reg).Call("status", nil).OK("permissions", []string{"files.read"})
		if len(r.Confirms()) != confirms {
			t.Errorf("narrowing needed a confirmation: %v", r.Confirms())
		}
	}
}

func TestARememberedPairing(t *testing.T) {
	r := rig.New(t)
	reg := r.Register("develop")
	first := r.Launch(reg)
	answer := rig.Args{
		"id": first.Call("status", nil).Text("pairingRequestId"), "choice": "remember",
		"workspaceIds": []string{r.Workspace}, "permissions": []string{"files.write"}, "contained": true,
	}
	r.Decline(true)
	if r.Try("request.answer", answer, nil) == nil || len(r.State().Sessions) > 0 {
		t.Fatal("it was paired without a confirmation")
	}
	r.Decline(false)
	r.Host("request.answer", answer)
	said := r.Confirms()[1].Lines[0]
	if !strings.Contains(said, r.Project+", with contained work. It may change files") {
		t.Errorf("the confirmation said %q", said)
	}
	r.Stop()
	r.Start()

	stopped := r.Launch(reg)
	stopped.Call("files_write", rig.Args{"path": "a", "text": ""}).OK("state", "succeeded")
	r.Launch(r.Register("develop")).Call("status", nil).OK("phase", "pairing_required")
	r.Host("sessions.stop", nil)
	stopped.Call("status", nil).OK("phase", "pairing_required")

	last := r.Launch(reg)
	last.Call("status", nil).OK("phase", "connected")
	pairings := func() []hostproto.Rule { return rig.Get[hostproto.RulesPage](r, "rules.page", nil).Pairings }
	r.Rule("pairing.forget", rig.Args{"id": pairings()[0].ID})
	last.Call("status", nil).OK("phase", "pairing_required")

	r.Pair(r.Launch(reg), rig.Args{"choice": "remember"})
	r.Host("registration.revoke", rig.Args{"id": reg.ID})
	if left := pairings(); len(left) > 0 {
		t.Errorf("a revoked registration is still remembered: %v", left)
	}
}

func TestWhatASessionLacksIsOneClickAway(t *testing.T) {
	r := rig.New(t)
	r.Mode("auto")
	a := r.Pair(r.Launch(r.Register("develop")), rig.Args{"permissions": []string{"workspace"}})
	echo := rig.Args{"command": "echo $((6*7))"}
	id := a.Call("terminal_run", echo).Refused("SCOPE_DENIED").Text("accessRequestId")
	a.Call("terminal_run", echo).Has("accessRequestId", id)
	r.Decline(true)
	if r.Try("request.answer", rig.Args{"id": id, "choice": "session"}, nil) == nil || r.State().Shell {
		t.Fatal("terminals were switched on without a confirmation")
	}
	a.Call("status", nil).OK("permissions", []string{"workspace"}, "accessRequestIds", []string{id})
	r.Decline(false)
	waiting := a.Start("status", rig.Args{"waitMs": 45000})
	answerAccess(r, rig.Args{"choice": "session"})
	waiting().OK("shell", "bash")
	a.Call("terminal_run", echo).OK("exitCode", 0)

	write := rig.Args{"path": "a", "text": ""}
	a.Call("files_write", write).Refused("SCOPE_DENIED")
	answerAccess(r, rig.Args{"choice": "deny", "reason": "only look"})
	told := a.Call("files_write", write).Refused("SCOPE_DENIED").Text("message")
	if !strings.Contains(told, "only look") {
		t.Errorf("the agent was told %q", told)
	}
	a.Call("git_status", nil).Refused("SCOPE_DENIED")
	narrow(r, []string{"git.read"}, "")

	observer := r.Pair(r.Launch(r.Register("observe")))
	observer.Call("terminal_run", echo).Refused("LEVEL_DENIED")
	if left := r.Requests(hostproto.KindAccess); len(left) > 0 {
		t.Errorf("it asks for what was denied, given or is above the level: %v", left)
	}
}

func TestContainedWorkFromACard(t *testing.T) {
	r := rig.New(t)
	r.Repository()
	r.File("junk", "")
	r.File(".env", "KEY=1")
	a := r.Agent("develop", "smart")
	cleaning := a.Start("exec_run", command("git clean -f junk"))
	card := r.Card()
	if !strings.Contains(card.Destructive, "deletes files that Git does not track") || !card.OffersContained {
		t.Fatalf("%+v", card)
	}
	r.Host("request.answer", rig.Args{"id": card.ID, "choice": "session", "contained": true})
	cleaning().OK("exitCode", 0)
	a.Call("files_write", rig.Args{"path": "b", "text": "b"}).OK("state", "succeeded")
	a.Call("terminal_run", rig.Args{"command": "for f in b*; do cat > $f.copy <<E\n$f\nE\ndone; rm b"}).
		OK("exitCode", 0)
	a.Call("git_mutate", rig.Args{"action": "stage", "paths": []string{"b.copy"}}).OK("state", "succeeded")

	a.Call("files_read", rig.Args{"path": ".env", "waitMs": 0}).Has("state", "awaiting_user")
	if r.Try("request.answer", rig.Args{"id": r.Card().ID, "choice": "session", "contained": true}, nil) == nil {
		t.Error("a secret was read as contained work")
	}
	r.Answer("deny")
	r.Host("grants.revoke", nil)
	r.Rule("sandbox.set", rig.Args{"workspaceId": r.Workspace, "on": false})
	a.Call("files_write", rig.Args{"path": "c", "text": "", "waitMs": 0}).Has("state", "awaiting_user")
	if r.Card().OffersContained || r.State().Workspaces[0].Containable {
		t.Error("contained work is offered without a sandbox")
	}
}

func TestStatusShowsWhatWaitsAndWhere(t *testing.T) {
	r := rig.New(t)
	r.Agent("develop", "ask").Call("files_write", rig.Args{"path": "a.txt", "text": "private words", "waitMs": 0})
	for _, args := range [][]string{{"status"}, {"status", "--json"}} {
		out, err := r.Command(args...).Output()
		rig.Must(t, err)
		for _, want := range []string{"Test agent", r.Project, "a.txt", "menu bar"} {
			if !strings.Contains(string(out), want) || strings.Contains(string(out), "private words") {
				t.Errorf("%v lacks %q, or shows evidence: %s", args, want, out)
			}
		}
	}
	r.Stop()
	if out, err := r.Command("status").Output(); err != nil || !strings.Contains(string(out), "not running") {
		t.Errorf("%s, %v", out, err)
	}
}

func TestTheCommandLinesRequestIsVoidOnceItWouldDoMore(t *testing.T) {
	r := rig.New(t)
	a := r.Agent("develop", "auto")
	a.Call("files_write", rig.Args{"path": "first", "text": ""}).OK()
	undo := r.Command("undo", "--session", r.State().Sessions[0].ID)
	rig.Must(t, undo.Start())
	card := r.Request(hostproto.KindCommand)
	a.Call("files_write", rig.Args{"path": "later", "text": ""}).OK()
	void := r.Host("request.answer", rig.Args{"id": card.ID, "choice": "once"})["void"]
	if err := undo.Wait(); err == nil || void != true || !r.Exists("first") || !r.Exists("later") {
		t.Errorf("void is %v, and the command ended with %v", void, err)
	}
}

func TestTheReasonForARefusedPairingReachesTheAgent(t *testing.T) {
	r := rig.New(t)
	a := r.Launch(r.Register("develop"))
	id := a.Call("status", nil).Text("pairingRequestId")
	r.Host("request.answer", rig.Args{"id": id, "choice": "deny", "reason": "after lunch"})
	told := a.Call("files_list", nil).Refused("USER_DENIED").Text("message")
	if !strings.Contains(told, "after lunch") {
		t.Errorf("the agent was told %q", told)
	}
	a.Call("files_list", nil).Refused("PAIRING_REQUIRED")
}
