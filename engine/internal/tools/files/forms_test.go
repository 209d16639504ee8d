package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
)

func says(t *testing.T, reply rig.Reply, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(reply.Fields)+reply.Body, want) {
		t.Errorf("want %q in %v", want, reply)
	}
}

func TestSeveralEditsAreAllOrNone(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	r.File("a", "one\r\ntwo two\r\n")
	edits := []args{{"old": "two", "new": "2", "all": true}, {"old": "one\n2", "new": ""}}
	failing := []args{edits[0], edits[1], {"old": "three", "new": "3"}}
	says(t, agent.Call("files_edit", args{"path": "a", "edits": failing}).Refused("INVALID_ARGUMENT"), "edits[2]")
	agent.Call("files_edit", args{"path": "a", "edits": edits, "old": "a", "new": "b"}).Refused("INVALID_ARGUMENT")
	agent.Call("files_edit", args{"path": "a", "old": "one"}).Refused("INVALID_ARGUMENT")
	holds(r, "a", "one\r\ntwo two\r\n")
	agent.Call("files_edit", args{"path": "a", "edits": edits, "old": "", "new": ""}).OK("replaced", 3, "line", 1)
	holds(r, "a", " 2\r\n")
}

func TestASearchListsOnlyFiles(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	for _, name := range []string{"a", "src/credentials.ts", ".env"} {
		r.File(name, "x\nx\n")
	}
	reply := agent.Call("files_search", args{"pattern": "x", "filesOnly": true}).OK("files", 2, "total", 4, "hidden", 2)
	if reply.Body != "a\nsrc/credentials.ts\n" {
		t.Fatal(reply)
	}
	agent.Call("files_search", args{"pattern": "x", "filesOnly": true, "limit": 1}).OK("truncated", true, "shown", 1)
}

func TestEditingGitignoreUncoversNoSecret(t *testing.T) {
	r := rig.New(t)
	r.File(".gitignore", "secrets.py\n")
	r.File("app/secrets.py", "KEY = 1\n")
	agent := r.Agent("develop", "auto")
	agent.Call("files_write", args{"path": ".gitignore", "text": ""}).OK()
	agent.Call("files_search", args{"pattern": "KEY"}).OK("total", 0, "hidden", 1)
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	r.File("sjis", "title=\x95\\\npath=a\\b\n")
	agent.Call("files_edit", args{"path": "sjis", "old": `\`, "new": "/", "all": true}).Refused("UNSUPPORTED")
	agent.Call("files_edit", args{"path": "sjis", "old": `a\`, "new": "a/"}).OK()
	holds(r, "sjis", "title=\x95\\\npath=a/b\n")

	r.File("menu/latin1", "caf\xe9\n")
	r.File("menu/utf16", "c\x00a\x00f\x00\xe9\x00")
	reply := agent.Call("files_search", args{"path": "menu", "pattern": "café"}).OK("notUtf8", 1, "binary", 1)
	says(t, reply, "menu/latin1")
	says(t, reply, "menu/utf16")

	r.File("cr", strings.Repeat("filler line\r", 200_000)+"last\r")
	says(t, agent.Call("files_read", args{"path": "cr", "line": 200_001}).OK(), "last\n")
	says(t, agent.Call("files_search", args{"path": "cr", "pattern": "last"}).OK(), "cr:200001:last\n")

	rig.Must(t, os.Truncate(r.File("big", strings.Repeat("日本語", 10_000)), 33<<20))
	agent.Call("files_write", args{"path": "big", "text": "é"}).OK()
}

func TestPagesOfALargeFileWithTokensAddUp(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	token := "ghp_" + strings.Repeat("Zq9", 12)
	line := strings.Repeat(token+" some words ", 40) + "\n"
	r.File("log", line+strings.Repeat("filler line\n", 100_000))
	var got strings.Builder
	for offset, more := 0, true; more; {
		reply := agent.Call("files_read", args{"path": "log", "lines": 1, "offset": offset, "maxBytes": 97}).OK()
		got.WriteString(reply.Body)
		more = reply.Fields["truncated"] == true
		if more {
			offset = reply.Int("nextOffset")
		}
	}
	if got.String() != strings.ReplaceAll(line, token, "[redacted]") {
		t.Fatal(got.String())
	}
}

func TestContextBetweenLongLines(t *testing.T) {
	rig.NotQuick(t, "it searches large files")
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	var rows strings.Builder
	for n := range 40 {
		fmt.Fprintf(&rows, "row%d %s\n", n, strings.Repeat("x", 30_000+n%3*100_000))
	}
	r.File("rows", rows.String())
	for n := 3; n < 37; n++ {
		reply := agent.Call("files_search", args{"pattern": fmt.Sprintf("row%d ", n), "context": 3}).OK("total", 1)
		first := fmt.Sprintf("rows-%d-row%d ", n-2, n-3)
		if strings.Count(reply.Body, "\n") != 7 || !strings.HasPrefix(reply.Body, first) {
			t.Fatalf("row %d: %v", n, reply)
		}
	}
}

func TestNamesAsModelsTypeThem(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	r.File("app/[locale]/[[...slug]]/page.ts", "it’s")
	for _, glob := range []string{"app/[locale]/**/*.[jt]s", "**/[[...slug]]/*", `app/\[locale\]/*/*`} {
		agent.Call("files_list", args{"glob": glob}).OK("total", 1)
	}
	says(t, agent.Call("files_edit", args{"path": "app/[locale]/[[...slug]]/page.ts", "old": "it's", "new": ""}).
		Refused("INVALID_ARGUMENT"), "curly quotes")

	r.File("Ann’s/9\u202fAM.txt", "a")
	typed := "Ann's/9 AM.txt"
	for tool, arguments := range map[string]args{
		"files_read": {}, "files_search": {"pattern": "a"}, "files_edit": {"old": "a", "new": "b"},
		"files_mutate": {"action": "trash"}, "editor_open": {}, "artifact_import": {},
	} {
		arguments["path"] = typed
		says(t, agent.Call(tool, arguments).Refused("TARGET_NOT_FOUND"), `Ann\u2019s/9\u202fAM.txt`)
	}
	says(t, agent.Call("files_write", args{"path": typed, "text": ""}).OK("created", true), "looks alike")
	r.File("a–b.pem", "")
	r.Rule("block.add", args{"class": "read", "pattern": "a–b*"})
	if reply := agent.Call("files_read", args{"path": "a-b.pem"}); strings.Contains(reply.Text("message"), "–") {
		t.Errorf("a blocked name is told: %v", reply)
	}
	agent.Call("files_write", args{"path": "~/notes/a", "text": ""}).Refused("PATH_DENIED")
}

func TestAWorkspaceThatGoesAndComesBack(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	old := agent.Call("terminal_run", args{"command": "true"}).OK().Text("terminalId")
	rig.Must(t, os.Rename(r.Project, r.Project+"-old"))
	for tool, arguments := range map[string]args{
		"files_write": {"path": "src/a", "text": ""}, "files_mutate": {"action": "mkdir", "path": "."},
		"files_list": {}, "git_status": {}, "exec_run": {"argv": []string{"ls"}}, "terminal_run": {"command": "ls"},
	} {
		says(t, agent.Call(tool, arguments).Refused("TARGET_NOT_FOUND"), "is gone")
	}
	says(t, agent.Call("diagnostics", nil).OK(), r.Project+" is gone")
	if r.Exists(".") {
		t.Fatal("the folder was made again")
	}
	r.File("fresh", "")
	says(t, agent.Call("terminal_run", args{"command": "ls", "terminalId": old}).Refused("TARGET_NOT_FOUND"),
		"replaced")
	says(t, agent.Call("terminal_run", args{"command": "ls"}).OK(), "fresh")

	r.Mode("ask")
	reply := agent.Start("files_write", args{"path": "a", "text": ""})
	r.Card()
	rig.Must(t, os.Rename(r.Project, r.Project+"-older"))
	r.File("fresh", "")
	r.Answer("once")
	reply().Refused("REVISION_CONFLICT")
}
