package git_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

func TestSourceCodeIsCommittedAndWhatIsLeftOutIsNamed(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	r.Rule("block.add", args{"class": "read", "pattern": "private/**"})
	tree.Write("id_generator.py", "code\n", "src/credentials.ts", "code\n", ".env.example", "A=\n", ".env", "A=1\n",
		"private/CANARY", "")
	gittest.Init(t, tree.Dir+"/nested").Commit("first", "n", "")
	left := []string{".env", "nested/", "1 file that the owner blocks with private/**"}

	holds(t, agent.Call("git_status", nil).OK().Body, "id_generator.py", ".env.example", "src/")
	mutate(agent, "stage", "paths", all).OK("staged", 3, "leftOut", left)
	holds(t, agent.Call("git_diff", args{"staged": true}).OK("files", 3, "hidden", nil).Body, "credentials.ts")
	mutate(agent, "commit", "message", "staged").OK("files", 3, "leftOut", left)
	tree.Write("a.txt", "two\n")
	mutate(agent, "commit", "message", "named", "paths", all).OK("files", 1, "leftOut", left)
	holds(t, mutate(agent, "commit", "message", "x", "paths", all).Refused("INVALID_ARGUMENT").Text("message"), ".env")
	equal(t, tree.Git("ls-files"), ".env.example\na.txt\nid_generator.py\nsrc/credentials.ts")
}

func TestAnApprovedSecretIsCommitted(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "smart")
	tree.Write(".env", "A=1\n", ".ssh/config", "Host x\n", "a.txt", "two\n")
	approved := func(name string, pairs ...any) (string, rig.Reply) {
		waiting := agent.Start("git_mutate", action(name, pairs...))
		return fmt.Sprint(r.Answer("once").Classes), waiting().OK("leftOut", nil)
	}
	classes, reply := approved("stage", "paths", []string{".env", ".ssh"})
	holds(t, classes, "sensitive")
	reply.Has("staged", 2)
	classes, reply = approved("commit", "paths", all, "message", "second")
	holds(t, classes, "!sensitive")
	holds(t, reply.Has("files", 3).Body, ".env")

	tree.Write(".env", "A=2\n")
	tree.Git("add", ".env")
	classes, _ = approved("commit", "paths", all, "message", "other content")
	holds(t, classes, "sensitive")
}

func TestAmend(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	tree.Write("a.txt", "two\n")
	mutate(agent, "commit", "amend", true, "paths", all).OK("files", 1)
	equal(t, tree.Git("log", "--format=%s")+tree.Git("status", "-s"), "first")
	mutate(agent, "commit", "amend", true, "message", "reworded").OK("files", 0)
	equal(t, tree.Git("log", "--format=%s"), "reworded")
}

func TestASwitchThatStopsMidwaySaysSo(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	tree.Git("switch", "-qc", "other")
	tree.Commit("other", "a.txt", "other\n", "z.bad", "z\n")
	tree.Git("switch", "-q", "main")
	tree.Git("config", "filter.bad.smudge", "false")
	tree.Git("config", "filter.bad.required", "true")
	tree.Write(".git/info/attributes", "*.bad filter=bad\n")
	reply := mutate(agent, "switch", "branch", "other").Refused("FAILED").
		Has("effectState", "partial", "branch", "main", "incomplete", []string{"a.txt"})
	holds(t, reply.Text("message")+reply.Text("hint"), "z.bad", "session_undo")
}

func TestPagesComeFromOneRunOfGit(t *testing.T) {
	r, tree, agent := start(t, "smart")
	token := "ghp_" + strings.Repeat("a1B2", 9)
	tree.Write("a.txt", strings.Repeat("a line with é and "+token+" in it\n", 7000))
	want := strings.ReplaceAll(tree.Git("diff"), token, "[redacted]") + "\n"
	reply := agent.Call("git_diff", nil).OK("totalBytes", len(want))
	second, whole := args{"offset": reply.Int("nextOffset")}, reply.Body
	tree.Write("a.txt", strings.Repeat("changed meanwhile\n", 2000))
	for reply.Fields["nextOffset"] != nil {
		reply = agent.Call("git_diff", args{"offset": reply.Int("nextOffset")}).OK("files", 1)
		whole += reply.Body
	}
	if whole != want {
		t.Fatalf("%d bytes of %d", len(whole), len(want))
	}
	r.Rule("block.add", args{"class": "read", "pattern": "a.txt"})
	equal(t, agent.Call("git_diff", second).OK("hidden", 1).Body, "")
}

func TestALongDiffCanBeCancelled(t *testing.T) {
	r := rig.Prepare(t)
	tree := gittest.Init(t, r.Project)
	tree.Commit("first", "a.txt", "one\n")
	tree.Write("../bin/git", fmt.Sprintf("#!/bin/sh\n[ \"$1\" = diff ] && sleep 60418\nexec %s \"$@\"\n",
		rig.Need(t, "git")), "../.bash_profile", "PATH=$HOME/bin:$PATH\n")
	r.Env = append(r.Env, "PATH="+r.User+"/bin:"+os.Getenv("PATH"))
	r.Start()
	agent := r.Agent("develop", "smart")
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = agent.Do(ctx, "git_diff", nil) }()
	rig.Until(t, "the diff runs", func() bool { return rig.Running(t, "sleep 60418") })
	cancel()
	rig.Until(t, "the diff ends", func() bool { return !rig.Running(t, "sleep 60418") })
}

func TestATouchedLFSFileIsNotModified(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	rig.Need(t, "git-lfs")
	r, tree, agent := start(t, "auto")
	tree.Git("lfs", "install", "--local", "--skip-repo")
	tree.Git("lfs", "track", "*.bin")
	tree.Git("config", "filter.up.clean", "tr a-z A-Z")
	tree.Commit("large", "touched.bin", "same\n", "changed.bin", "old\n", ".git/info/attributes", "*.up filter=up\n",
		"other.up", "low\n")
	tree.Write("changed.bin", "new\n")
	for _, name := range []string{"touched.bin", "other.up"} {
		rig.Must(t, os.Chtimes(tree.Dir+"/"+name, time.Time{}, time.Now().Add(time.Hour)))
	}
	equal(t, agent.Call("git_status", nil).OK("unsure", []string{"other.up"}).Body, " M changed.bin\n M other.up\n")
	for _, reply := range []rig.Reply{
		agent.Call("git_diff", nil), agent.Call("git_diff", args{"ref": "HEAD"}),
		r.Agent("observe", "auto").Call("exec_run", args{"argv": []string{"git", "status", "-s"}}),
		r.Agent("observe", "auto").Call("exec_run", args{"argv": []string{"git", "diff", "--stat"}}),
	} {
		holds(t, reply.OK().Body, "changed.bin", "!touched.bin")
	}
}

func TestTheChangesPanelShowsEveryKindOfChangeAndEveryCommit(t *testing.T) {
	r, tree, _ := start(t, "smart")
	tree.Commit("second", "b.txt", "b\n")
	tree.Write("a.txt", "staged\n", "new/n.txt", "untracked\n", "picture", "\x00", "../outside", "CANARY")
	rig.Must(t, os.Symlink("../outside", tree.Dir+"/link"))
	tree.Git("add", "a.txt")
	panel := r.Host("git.open", args{"workspaceId": r.Workspace})
	shown := r.Host("git.show", panel)
	holds(t, fmt.Sprint(shown["staged"]), "+staged")
	holds(t, fmt.Sprint(shown["untracked"]), "new/n.txt", "+untracked", "Binary file", "A link to", "!CANARY")
	first := tree.Git("rev-parse", "HEAD~")
	holds(t, fmt.Sprint(r.Host("git.history", panel)), first, "second", "more:false")
	holds(t, fmt.Sprint(r.Host("git.show", args{"panelId": panel["panelId"], "show": first})), "+one", "!staged")
}
