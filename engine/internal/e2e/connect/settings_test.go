package connect

import (
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/e2e/ui"
)

func TestOwnerSetsUpRepairsAndRemovesClients(t *testing.T) {
	r := rig.Prepare(t)
	r.File("../.bash_profile", "export PATH=~/bin:/usr/bin:/bin\n")
	r.Env = append(r.Env, "PATH=/usr/bin:/bin")
	for _, name := range []string{"claude", "codex", "gemini", "cursor-agent"} {
		r.File("../bin/"+name, "#!/bin/sh\n", 0o755)
	}
	const original = "# mine\nmodel = 'm'\n"
	r.File("../.codex/config.toml", original)
	r.File("../.gemini/settings.json", "{\n  \"a\": <b>\n}")
	has := func(client, want string) {
		t.Helper()
		rig.Until(t, client+" to be "+want, func() bool {
			c := rig.Get[hostproto.Clients](r, "clients.status", rig.Args{"client": client}).Clients[0]
			return strings.HasPrefix(c.State+" "+c.Level+" "+c.Profile, want)
		})
	}
	p := ui.Open(r)
	p.Show("settings/agents")
	p.See("line 2: '<' is where a value should be")
	p.Picture("clients-fresh")

	p.Click("Add Belay to Codex")
	p.Click("Observe")
	p.Choose("Tools", "coding (40)")
	p.Picture("clients-add")
	p.Click("Add")
	p.See("Observe · Profile: coding")
	has("codex", "ready observe coding")

	p.Click("Set up all eligible clients…")
	p.See("Cursor CLI takes at most 40 tools.")
	p.Picture("clients-all")
	p.Click("Set up 2 clients")
	p.Gone("Set up all eligible")
	has("claude", "ready develop all")
	has("cursor-agent", "ready develop coding")

	r.File("../.claude.json", "{}")
	ui.Eval[bool](p, `dispatchEvent(new Event("focus"))`)
	p.See("Entry missing")
	p.Click("Not installed (11)")
	p.Picture("clients-missing")
	p.Click("Repair Claude Code")
	p.Gone("Entry missing")
	has("claude", "ready develop all")

	adding := r.Command("clients", "add", "qwen")
	rig.Must(t, adding.Start())
	p.See("wants to add Belay to Qwen Code (develop level)")
	p.Picture("clients-request")
	r.Host("request.answer", rig.Args{"id": r.Request(hostproto.KindCommand).ID, "choice": "once"})
	rig.Must(t, adding.Wait())
	p.Find("Remove Belay from Qwen Code")

	p.Click("Revoke Cursor CLI")
	p.Click("Revoke")
	p.See("The token was revoked")

	p.Click("Remove Belay from Codex")
	p.Click("Remove")
	p.Find("Add Belay to Codex")
	if got := r.Read("../.codex/config.toml"); got != original {
		t.Error(got)
	}
}
