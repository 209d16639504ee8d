package formats

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/base/store"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/integrations/chat/chattest"
	"belay/engine/internal/integrations/chat/exchange"
)

var write = flag.Bool("write", false, "write the fixture of today's formats if there is none")

type args = rig.Args

// place is where every fixture is made. Its paths are signed, so they cannot be changed afterwards.
const place = "/tmp/belay-fixture"

// todaysFormats names the formats that a new home gets.
func todaysFormats(t *testing.T) string {
	r := rig.New(t)
	r.Stop()
	db, err := store.Open(t.Context(), r.Home+"/data/belay.db")
	rig.Must(t, err)
	var database int
	var rules struct{ Version int }
	text, err := os.ReadFile(r.Home + "/rules.json")
	rig.Must(t,
		errors.Join(err, json.Unmarshal(text, &rules), db.QueryRow("PRAGMA user_version").Scan(&database), db.Close()))
	return fmt.Sprintf("database%d-rules%d", database, rules.Version)
}

func TestTodaysFormatHasAFixture(t *testing.T) {
	fixture := filepath.Join("testdata", todaysFormats(t))
	switch _, err := os.Stat(fixture); {
	case errors.Is(err, fs.ErrNotExist) && *write:
		r := prepareInPlace(t)
		token := furnish(r)
		keep(r, token, fixture)
	case err != nil:
		t.Errorf("%v; have furnish use what the format adds, and run make fixture", err)
	}
}

func prepareInPlace(t *testing.T) *rig.Rig {
	rig.Must(t, os.Mkdir(place, 0o700))
	t.Cleanup(func() { _ = os.RemoveAll(place) })
	r := rig.Prepare(t, "HOME="+place+"/user", "PATH=/usr/bin:/bin")
	r.User, r.Project, r.Home, r.Program = place+"/user", place+"/user/project", place+"/home", place+"/belay"
	r.File("notes.txt", "as it was\n")
	r.Run("cp", rig.Binary(t), rig.Build(t, exchange.Program), place)
	return r
}

// furnish has the engine store one of everything, and returns an agent's token.
func furnish(r *rig.Rig) string {
	r.File("draft.md", "saved\n")
	r.File("../data/table", "")
	r.File("Makefile", "all:\n\techo made > made.txt\n")
	r.Start()
	for _, rule := range []args{
		{"op": "switch.set", "name": "python", "on": true},
		{"op": "switch.set", "name": "git_mutate", "on": false},
		{"op": "block.add", "class": "read", "pattern": "**/private/**"},
		{"op": "block.add", "workspaceId": r.Workspace, "tool": "files_write", "pattern": "docs/**"},
		{"op": "allowance.add", "workspaceId": r.Workspace, "class": "change", "pattern": "*.txt"},
		{"op": "sensitive.add", "pattern": "*.licence"},
		{"op": "program.add", "workspaceId": r.Workspace, "program": "make", "writable": []string{r.Project}},
		{"op": "level.add", "level": "develop", "name": "frobnicate"},
		{"op": "profile.set", "name": "reader", "tools": []string{"files_read"}},
		{"op": "network.allow", "pattern": "*.one.test"},
		{"op": "network.block", "workspaceId": r.Workspace, "pattern": "two.test:22"},
		{"op": "path.allow", "path": r.User + "/data", "write": true},
	} {
		r.Host("rules.change", rule)
	}
	registration := rig.Get[hostproto.Registration](r, "registration.create", args{
		"label": "Zoë's agent", "level": "full", "roots": []string{r.User},
	})
	a := r.Pair(r.Launch(registration), args{"origins": []string{"https://example.com"}})
	a.Call("files_write", args{"path": "notes.txt", "text": "as the agent left it\n"}).OK()
	a.Call("files_read", args{"path": "private/diary"}).Refused("BLOCKED")
	asked := a.Start("exec_run", args{"argv": []string{"make", "--version"}})
	r.Answer(hostproto.Remember)
	asked().OK()
	r.Mode("auto")
	a.Call("exec_run", args{"argv": []string{"make"}}).OK("changed", 1)
	r.Pair(r.Launch(r.Register("observe")), args{"choice": hostproto.Remember})
	r.Rule("network.open", args{"workspaceId": r.Workspace, "on": true})
	r.Rule("sandbox.set", args{"workspaceId": r.Workspace, "on": false})
	r.Rule("network.set", args{"workspaceId": r.Workspace, "on": false})
	a.Call("editor_open", args{"path": "draft.md"}).OK()
	a.Call("editor_apply_edits", args{"path": "draft.md", "edits": []args{{"old": "saved", "new": "not saved yet"}}}).
		OK()

	r.Host("clients.add", args{"client": "claude", "level": "observe"})
	r.Host("settings.set", args{
		"theme":    "dark",
		"editor":   args{"tabSize": 8},
		"terminal": args{"scrollback": 777},
		"keys":     args{"save": "Mod-j"},
	})
	r.Host("server.set", args{"autoStart": true})
	r.Host("workspace.create", args{"workspaceId": r.Workspace, "name": "Second"})
	converse(r)
	r.Stop()
	return registration.Args[len(registration.Args)-1]
}

func converse(r *rig.Rig) {
	provider := chattest.Start(r.T, exchange.OpenAI)
	provider.Script(chattest.Says("A rope."))
	settings := provider.Settings()
	settings["level"] = ""
	r.Host("chat.provider.save", settings)
	id := r.Host("chat.open", args{"workspaceId": r.Workspace})["conversationId"]
	r.Host("chat.send", args{"conversationId": id, "workspaceId": r.Workspace, "text": "What holds a climber?"})
	rig.Until(r.T, "the answer", func() bool {
		return rig.Get[struct{ Conversation struct{ TurnID string } }](r, "chat.get", args{"conversationId": id}).
			Conversation.TurnID == ""
	})
	r.Host("chat.draft", args{"conversationId": id, "text": "And who holds that?"})
}

// keep copies what the home stores permanently.
func keep(r *rig.Rig, token, fixture string) {
	kept := filepath.Join(place, "kept")
	rig.Must(r.T, os.MkdirAll(kept+"/data", 0o700))
	r.Run("cp", "-R", r.Home+"/rules.json", r.Home+"/rules.last-good.json", r.Home+"/keys", r.Home+"/checkpoints",
		kept)
	rig.Must(r.T, os.WriteFile(kept+"/token", []byte(token), 0o600))
	db, err := store.Open(r.T.Context(), r.Home+"/data/belay.db")
	rig.Must(r.T, err)
	_, err = db.Exec("PRAGMA page_size = 512; VACUUM INTO '" + kept + "/data/belay.db'")
	rig.Must(r.T, errors.Join(err, db.Close()))
	rig.Must(r.T, os.CopyFS(fixture, os.DirFS(kept)))
}
