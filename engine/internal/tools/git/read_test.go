package git_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

type args = rig.Args

const manyRuns = "it runs Git many times"

// start returns an engine whose project is a repository with a.txt committed, and an agent in this mode.
func start(t testing.TB, mode string) (*rig.Rig, gittest.Tree, *rig.Agent) {
	t.Helper()
	r := rig.Prepare(t)
	tree := gittest.Init(t, r.Project)
	tree.Commit("first", "a.txt", "one\n")
	r.Start()
	return r, tree, r.Agent("develop", mode)
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

// holds asserts that a text has each part, or lacks it if the part starts with "!".
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, lacks := strings.CutPrefix(part, "!"); strings.Contains(text, part) == lacks {
			t.Fatalf("%q should be there: %v, in\n%s", part, !lacks, text)
		}
	}
}

func onCard(card hostproto.Request) string {
	return fmt.Sprint(card.Summary, card.Classes, card.Details, card.Diff)
}

func TestStatusAndDiffLeaveOutHiddenPathsWithACount(t *testing.T) {
	r, tree, agent := start(t, "smart")
	tree.Commit("second", ".env", "TOKEN=old\n", "private/p", "old\n", "old name", strings.Repeat("text\n", 9))
	r.Rule("block.add", args{"class": "read", "pattern": "private/**"})
	tree.Git("mv", "old name", "new name")
	tree.Write("a.txt", "two\n", ".env", "TOKEN=CANARY\n", "private/p", "CANARY\n", "odd\nname", "", "folder/new", "")

	equal(t, agent.Call("git_status", nil).OK("branch", "main", "hidden", 2, "changed", 4).Body,
		" M a.txt\nR  old name -> new name\n?? folder/\n?? \"odd\\nname\"\n")
	holds(t, agent.Call("git_diff", nil).OK("files", 1, "hidden", 2).Body, "+two", "!CANARY", "!.env")
	holds(t, agent.Call("git_diff", args{"staged": true}).OK().Body, "rename to new name")
	holds(t, agent.Call("git_commit", nil).OK("hidden", 2).Body, "    second", "old name", "!TOKEN")
	holds(t, agent.Call("git_diff", args{"ref": "HEAD~1..HEAD"}).OK("hidden", 2).Body, "old name")
	agent.Call("git_diff", args{"path": "private/p"}).Refused("BLOCKED")
	agent.Call("git_diff", args{"path": ".."}).Refused("PATH_DENIED")

	asked := agent.Start("git_diff", args{"path": ".env"})
	holds(t, onCard(r.Answer("once")), "sensitive")
	holds(t, asked().OK().Body, "+TOKEN=CANARY")
}

func TestBadRevisionsAreRefused(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "smart")
	for _, name := range []string{"git_diff", "git_commit", "git_history"} {
		agent.Call(name, args{"ref": "--output=x"}).Refused("INVALID_ARGUMENT")
		for _, ref := range []string{
			"nowhere", "HEAD:a.txt", "HEAD~9", "@{u}", "HEAD@{9}", "HEAD..nowhere", tree.Git("rev-parse", "HEAD:a.txt"),
		} {
			agent.Call(name, args{"ref": ref}).Refused("TARGET_NOT_FOUND")
		}
		agent.Call(name, args{"path": "--output=x"}).OK()
	}
	if r.Exists("x") {
		t.Fatal("an argument was taken for an option")
	}
}

func TestALongDiffComesInPages(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "smart")
	tree.Write("a.txt", strings.Repeat("a line with é in it\n", 2000))
	var whole string
	for reply := agent.Call("git_diff", nil).OK("truncated", true); ; {
		whole += reply.Body
		if reply.Fields["nextOffset"] == nil {
			break
		}
		reply = agent.Call("git_diff", args{"offset": reply.Int("nextOffset")}).OK()
	}
	equal(t, whole, tree.Git("diff")+"\n")
}

func TestHistoryFollowsAFileAndPages(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "smart")
	tree.Commit("other", "b.txt", "b\n")
	tree.Git("mv", "a.txt", "c.txt")
	tree.Commit("renamed")
	holds(t, agent.Call("git_history", args{"path": "c.txt"}).OK("commits", 2).Body, "Test: renamed (HEAD -> main)",
		"first", "!other")
	holds(t, agent.Call("git_history", args{"limit": 1, "skip": 1}).OK("nextSkip", 2).Body, "other", "!first")
	agent.Call("git_history", args{"limit": -1}).Refused("INVALID_ARGUMENT")
}

func TestUnbornDetachedAndConflicted(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	agent.Call("git_status", nil).Refused("TARGET_NOT_FOUND")
	tree := gittest.Init(t, r.Project)
	tree.Write("a.txt", "one\n")
	agent.Call("git_status", nil).OK("branch", "main", "unborn", true)
	agent.Call("git_history", nil).OK("commits", 0)
	agent.Call("git_commit", nil).Refused("TARGET_NOT_FOUND")
	mutate(agent, "stage", "paths", all).OK("staged", 1)
	holds(t, agent.Call("git_diff", args{"staged": true}).OK().Body, "+one")
	mutate(agent, "unstage", "paths", all).OK("unstaged", 1)
	equal(t, agent.Call("git_status", nil).OK().Body, "?? a.txt\n")
	mutate(agent, "commit", "paths", all, "message", "first").OK("files", 1)

	mutate(agent, "switch", "ref", "HEAD").OK("detached", true)
	tree.Commit("theirs", "a.txt", "theirs\n")
	theirs := agent.Call("git_status", nil).OK("detached", true, "branch", nil).Text("head")
	tree.Git("switch", "-q", "main")
	tree.Commit("ours", "a.txt", "ours\n")
	_, _ = tree.Try("merge", theirs)
	equal(t, agent.Call("git_status", nil).OK("conflicts", 1, "inProgress", "merge").Body, "UU a.txt\n")
	holds(t, agent.Call("git_diff", nil).OK().Body, "<<<<<<<", "theirs")
	mutate(agent, "commit", "message", "merged").Refused("INVALID_ARGUMENT")
	mutate(agent, "discard", "paths", all).Refused("INVALID_ARGUMENT")
	tree.Write("a.txt", "both\n")
	mutate(agent, "stage", "paths", all).OK()
	mutate(agent, "commit", "message", "merged").OK()
	holds(t, agent.Call("git_commit", nil).OK().Body, "Merge: ", "-ours\n+both")
}

func TestASubfolderSeesAndChangesOnlyItself(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r := rig.Prepare(t)
	tree := gittest.Init(t, r.Project)
	tree.Commit("first", "app/a.txt", "one\n", "other.txt", "one\n")
	tree.Write("app/a.txt",
		"two\n", "other.txt", "CANARY\n", ".git/hooks/commit-msg", "#!/bin/sh\necho hooked >>\"$1\"\n")
	r.Start(r.Project + "/app")
	agent := r.Agent("develop", "auto")
	equal(t, agent.Call("git_status", nil).OK().Body, " M a.txt\n")
	holds(t, agent.Call("git_diff", nil).OK().Body, "+++ b/a.txt", "!CANARY")
	mutate(agent, "stage", "paths", []string{"../other.txt"}).Refused("PATH_DENIED")
	tree.Git("add", "-A")
	mutate(agent, "commit", "message", "both").Refused("PATH_DENIED")
	mutate(agent, "commit", "message", "mine", "paths", all).OK("files", 1)
	equal(t, tree.Git("status", "-s"), "M  other.txt")
	holds(t, tree.Git("log", "-1", "--format=%B"), "hooked")
}

func TestALinkedWorktreeCommitsWithTheSharedHooks(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r := rig.Prepare(t)
	tree := gittest.Init(t, r.Project)
	tree.Commit("first", "a.txt", "one\n")
	tree.Git("worktree", "add", "-q", "-b", "side", "../side")
	tree.Write(".git/hooks/pre-commit", "#!/bin/sh\necho made >made && git add made\n", "../side/a.txt", "two\n")
	r.Start(r.User + "/side")
	agent := r.Agent("develop", "auto")
	mutate(agent, "stage", "paths", all).OK()
	mutate(agent, "commit", "message", "second").OK("branch", "side")
	equal(t, tree.Git("show", "--format=", "--name-only", "side"), "a.txt\nmade")
}

func TestASubmoduleIsARepositoryOfItsOwn(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	library := gittest.Init(t, r.User+"/library")
	library.Commit("first", "in.txt", "one\n")
	tree.Git("submodule", "add", "-q", library.Dir, "sub")
	tree.Commit("second")
	tree.At("sub").Git("config", "user.name", "Test")
	tree.At("sub").Git("config", "user.email", "test@example.com")
	tree.Write("sub/in.txt", "two\n")
	equal(t, agent.Call("git_status", nil).OK().Body, " m sub\n")
	equal(t, agent.Call("git_status", args{"path": "sub"}).OK("repository", "sub").Body, " M sub/in.txt\n")
	mutate(agent, "stage", "paths", []string{"a.txt", "sub/in.txt"}).Refused("INVALID_ARGUMENT")
	mutate(agent, "stage", "paths", []string{"sub/in.txt"}).OK("staged", 1)
	mutate(agent, "commit", "repo", "sub", "message", "inside").OK()
	holds(t, agent.Call("git_diff", nil).OK().Body, "+Subproject commit")
	mutate(agent, "stage", "paths", []string{"sub"}).OK("staged", 1)
	equal(t, tree.Git("status", "-s"), "M  sub")
}

func TestRemotesHaveNoCredentials(t *testing.T) {
	_, tree, agent := start(t, "smart")
	tree.Git("remote", "add", "origin", "short:r.git")
	tree.Git("config", "url.https://user:CANARY@example.invalid/.insteadOf", "short:")
	tree.Git("config", "remote.origin.pushurl", "https://CANARY@example.invalid/push.git")
	reply := agent.Call("git_remotes", nil).OK("remotes", []args{
		{
			"name":     "origin",
			"url":      "https://example.invalid/r.git",
			"pushUrls": []string{"https://example.invalid/push.git"},
		},
	})
	equal(t, reply.Body, "* main\n")
}

func TestPanelsShowTheOwnerEverything(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "smart")
	tree.Commit("second", ".env", "A=1\n")
	tree.Write("a.txt", "two\n")
	opened := agent.Call("git_open", args{"commit": "HEAD"}).OK()
	holds(t, fmt.Sprint(r.Host("git.show", args{"panelId": opened.Text("panelId")})), "second", "Author: Test", "+A=1",
		"truncated:false")
	holds(t, fmt.Sprint(r.Host("git.show", r.Host("git.open", args{"workspaceId": r.Workspace}))), "title:Changes",
		"+two")
	agent.Call("git_open", args{"commit": "nowhere"}).Refused("TARGET_NOT_FOUND")
	agent.Call("git_open", args{"commit": "HEAD", "staged": true}).Refused("INVALID_ARGUMENT")
	if r.Try("git.show", args{"panelId": "pn_none"}, nil) == nil {
		t.Fatal("an unknown panel was shown")
	}
}

func TestReadingWorksBesideARunningCommand(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Git("config", "changed.since", "the engine started")
	tree.Write("a.txt", "two\n", "Makefile", "all:\n\ttouch started; sleep 600\n")
	agent.Call("exec_run", args{"argv": []string{rig.Need(t, "make")}, "waitMs": 0})
	rig.Until(t, "the command runs", func() bool { return r.Exists("started") })
	holds(t, agent.Call("git_status", nil).OK("branch", "main").Body, " M a.txt")
	holds(t, agent.Call("git_diff", nil).OK().Body, "+two")
	holds(t, fmt.Sprint(r.Host("git.show", r.Host("git.open", args{"workspaceId": r.Workspace}))), "+two")
	mutate(agent, "commit", "paths", []string{"a.txt"}, "message", "second").OK()
}

// BenchmarkStatus compares git_status, through MCP, with git status on 50,000 files. They take turns, so
// that both meet the same load.
func BenchmarkStatus(b *testing.B) {
	_, tree, agent := start(b, "smart")
	past := time.Now().Add(-time.Hour) // Git reads again a file that is as new as its index
	for i := range 50_000 {
		name := fmt.Sprintf("d%d/f%d", i/100, i)
		tree.Write(name, "x\n")
		rig.Must(b, os.Chtimes(tree.Dir+"/"+name, past, past))
	}
	tree.Commit("many")
	tree.Write("a.txt", "two\n", "new", "")
	var plain, ours time.Duration
	for b.Loop() {
		began := time.Now()
		tree.Git("status")
		between := time.Now()
		agent.Call("git_status", nil).OK("changed", 2)
		plain, ours = plain+between.Sub(began), ours+time.Since(between)
	}
	b.ReportMetric(plain.Seconds()*1000/float64(b.N), "git-ms")
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "belay-ms")
}
