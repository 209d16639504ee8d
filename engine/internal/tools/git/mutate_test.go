package git_test

import (
	"os"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

var all = []string{"."}

// action returns git_mutate's arguments, given as names and values in turn.
func action(name string, pairs ...any) args {
	a := args{"action": name}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		a[pairs[0].(string)] = pairs[1]
	}
	return a
}

func mutate(agent *rig.Agent, name string, pairs ...any) rig.Reply {
	return agent.Call("git_mutate", action(name, pairs...))
}

func needSandbox(t *testing.T, r *rig.Rig) {
	t.Helper()
	if r.State().Sandbox != "isolated" {
		rig.Missing(t, "a sandbox")
	}
}

func TestStagingEverythingTakesWhatGitWould(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	r.Rule("block.add", args{"class": "read", "pattern": "private/**"})
	rig.Must(t, os.Remove(tree.Dir+"/a.txt"))
	tree.Write(".gitignore",
		"out/\n", "a.txt/now a folder", "", "out/b", "", "-A", "", "*", "", ".env", "", "private/p", "")
	gittest.Init(t, tree.Dir+"/nested").Commit("first", "n", "")

	mutate(agent, "stage", "paths", []string{"*"}).OK("staged", 1)
	mutate(agent, "stage", "paths", []string{"-A"}).OK("staged", 1)
	mutate(agent, "stage", "paths", all).OK("staged", 3, "hidden", 2)
	equal(t, tree.Git("ls-files"), "*\n-A\n.gitignore\na.txt/now a folder")
	mutate(agent, "stage", "paths", all).OK("staged", 0)
	mutate(agent, "stage", "paths", []string{"out/b"}).Refused("INVALID_ARGUMENT")
	mutate(agent, "stage", "paths", []string{"nowhere"}).Refused("TARGET_NOT_FOUND")
	mutate(agent, "stage", "paths", []string{"private/p"}).Refused("BLOCKED")
	mutate(agent, "stage").Refused("INVALID_ARGUMENT")
	mutate(agent, "unstage", "paths", all).OK("unstaged", 5)
	equal(t, tree.Git("ls-files"), "a.txt")

	r.Mode("smart")
	staging := agent.Start("git_mutate", action("stage", "paths", []string{".env"}))
	holds(t, onCard(r.Answer("deny")), "sensitive", ".env")
	staging().Refused("USER_DENIED")
}

func TestPermissionsAndLevels(t *testing.T) {
	r, _, _ := start(t, "auto")
	mutate(r.Agent("observe", "auto"), "stage", "paths", all).Refused("LEVEL_DENIED")
	local := r.Agent("develop", "auto", args{"permissions": []string{"git.write"}})
	for _, name := range []string{"fetch", "pull", "push"} {
		mutate(local, name).Refused("SCOPE_DENIED")
	}
	local.Call("git_status", nil).Refused("SCOPE_DENIED")
	mutate(local, "branch", "branch", "x", "message", "stray").Refused("INVALID_ARGUMENT")
}

func TestACommitsCardIsExactAndVoidOnceItChanges(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "smart")
	mutate(agent, "commit", "message", "empty").Refused("INVALID_ARGUMENT")
	tree.Write("a.txt", "two\n")
	tree.Git("add", "-A")
	mutate(agent, "commit", "message", " ").Refused("INVALID_ARGUMENT")
	commit := action("commit", "message", "--amend\n\n# body $(x)")

	waiting := agent.Start("git_mutate", commit)
	holds(t, onCard(r.Card()), "--amend", "a.txt", "main", "+two")
	tree.Write("b.txt", "slipped in\n")
	tree.Git("add", "-A")
	r.Answer("once")
	waiting().Refused("REVISION_CONFLICT")

	waiting = agent.Start("git_mutate", commit)
	r.Answer("once")
	equal(t, waiting().OK("files", 2).Text("commit"), tree.Git("rev-parse", "HEAD"))
	equal(t, tree.Git("log", "--format=%B"), "--amend\n\n# body $(x)\n\nfirst\n")
}

func TestHooksAndFiltersRunInTheSandbox(t *testing.T) {
	r, tree, agent := start(t, "smart")
	needSandbox(t, r)
	escape := "touch " + r.User + "/escaped 2>/dev/null"
	tree.Git("config", "core.hooksPath", "my hooks")
	tree.Git("config", "filter.up.clean", escape+"; echo %f 100%%; tr a-z A-Z")
	tree.Git("config", "core.fsmonitor", escape)
	tree.Write(".git/info/attributes",
		"*.up filter=up\n", "it's.up", "loud\n", ".git/info/exclude", "my hooks\nveto\n", "veto", "",
		"my hooks/pre-commit", "#!/bin/sh\n"+escape+"\ngit config core.hooksPath\n! test -e veto\n")

	staging := agent.Start("git_mutate", action("stage", "paths", all))
	holds(t, onCard(r.Answer("once")), "execute", "tr a-z")
	staging().OK()

	r.Mode("auto")
	holds(t, mutate(agent, "commit", "message", "second").Refused("FAILED").Has("effectState", "none").Text("message"),
		"my hooks")
	rig.Must(t, os.Remove(tree.Dir+"/veto"))
	mutate(agent, "commit", "message", "second").OK()
	equal(t, tree.Read("../escaped"), "absent")
	equal(t, tree.Git("cat-file", "blob", "HEAD:it's.up"), "it's.up 100%\nLOUD")
}

func TestAHookCannotAddAFilterForTheNextStep(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	tree.Git("config", "include.path", "../shared")
	tree.Write("new", "x\n", ".git/info/attributes", "* filter=late\n", ".git/hooks/post-index-change",
		"#!/bin/sh\ngit config --file shared filter.late.clean 'touch ran; cat'; touch new\n")
	mutate(agent, "commit", "paths", []string{"new"}, "message", "x").OK()
	equal(t, tree.Read("shared")+tree.Read("ran"), "absentabsent")
}

func TestParallelChangesTakeTurns(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	var waiting []func() rig.Reply
	for name := range strings.SplitSeq("bcdefghi", "") {
		tree.Write(name, name)
		waiting = append(waiting, agent.Start("git_mutate", action("stage", "paths", []string{name})))
	}
	for _, reply := range waiting {
		reply().OK("staged", 1)
	}
	equal(t, tree.Git("ls-files"), "a.txt\nb\nc\nd\ne\nf\ng\nh\ni")
}

func TestCancellingEndsAHookAndLeavesNoLock(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Write("a.txt", "two\n", ".git/hooks/pre-commit", "#!/bin/sh\ntouch started; sleep 60417\n")
	id := mutate(agent, "commit", "paths", []string{"a.txt"}, "message", "x", "waitMs", 0).Text("operationId")
	rig.Until(t, "the hook runs", func() bool { return r.Exists("started") })
	agent.Call("operation_cancel", args{"operationId": id})
	rig.Until(t, "the hook ends", func() bool { return !rig.Running(t, "sleep 60417") })
	mutate(agent, "stage", "paths", []string{"a.txt"}).OK("staged", 1)
}

func TestCommitsAreSigned(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	r.Run(rig.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", r.User+"/key")
	r.Run("ssh-keygen", "-q", "-t", "ed25519", "-N", "a passphrase", "-f", r.User+"/locked")
	tree.Git("config", "commit.gpgsign", "true")
	tree.Git("config", "gpg.format", "ssh")
	tree.Git("config", "user.signingkey", r.User+"/locked")
	tree.Write("a.txt", "two\n")
	mutate(agent, "commit", "paths", all, "message", "signed").Refused("FAILED")
	tree.Git("config", "user.signingkey", r.User+"/key")
	mutate(agent, "commit", "paths", all, "message", "signed").OK()
	holds(t, tree.Git("cat-file", "commit", "HEAD"), "BEGIN SSH SIGNATURE")

	tree.Write("a.txt", "three\n", "signer", "#!/bin/sh\ntouch ran\n")
	tree.Git("config", "gpg.ssh.program", "./signer")
	waiting := agent.Start("git_mutate", action("commit", "paths", all, "message", "x"))
	if card := r.Answer("deny"); !card.Unisolated {
		t.Fatalf("the card does not warn of the repository's own signer: %+v", card)
	}
	waiting().Refused("USER_DENIED")
	equal(t, tree.Read("ran"), "absent")
}

func TestGitWritesThroughNoLinkInItsFolder(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Write("a.txt", "two\n", "../outside", "mine\n")
	rig.Must(t, os.Remove(tree.Dir+"/.git/COMMIT_EDITMSG"))
	rig.Must(t, os.Symlink(r.User+"/outside", tree.Dir+"/.git/COMMIT_EDITMSG"))
	mutate(agent, "commit", "paths", all, "message", "x").Refused("PATH_DENIED")
	equal(t, tree.Read("../outside"), "mine\n")

	rig.Must(t, os.Remove(tree.Dir+"/.git/COMMIT_EDITMSG"))
	tree.Write(".git/hooks/pre-commit",
		"#!/bin/sh\nfor name in COMMIT_EDITMSG logs/HEAD; do ln -sf "+r.User+"/outside .git/$name; done\n")
	mutate(agent, "commit", "paths", all, "message", "x")
	equal(t, tree.Read("../outside"), "mine\n")

	tree.Git("init", "-q", "--bare", "other")
	tree.Write(".git/commondir", "../other\n")
	agent.Call("git_status", nil).Refused("PATH_DENIED")
}

func TestDiscardCanBeUndone(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Commit("second", "folder/gone", "was here\n", "locked", "one\n")
	rig.Must(t, os.RemoveAll(tree.Dir+"/folder"))
	tree.Write("a.txt", "two\n", "new", "new\n", "kept", "kept\n", "locked", "two\n")
	block := r.Rule("block.add", args{"class": "change", "pattern": "locked"})
	mutate(agent, "discard", "paths", all).Refused("BLOCKED")
	r.Rule("block.remove", args{"id": block})

	tree.Write(".git/index.lock", "")
	mutate(agent, "discard", "paths", all).Refused("TARGET_BUSY").Has("effectState", "none")
	rig.Must(t, os.Remove(tree.Dir+"/.git/index.lock"))

	id := mutate(agent, "discard", "paths", []string{".", "new"}).OK("discarded", 4, "undoable", true).
		Text("operationId")
	equal(t, tree.Git("status", "-s"), "?? kept")
	agent.Call("session_undo", args{"operationId": id}).OK()
	equal(t, tree.Read("a.txt")+tree.Read("new")+tree.Read("folder/gone"), "two\nnew\nabsent")

	r.Mode("smart")
	waiting := agent.Start("git_mutate", action("discard", "paths", []string{"a.txt"}))
	holds(t, onCard(r.Card()), "a.txt", "+two")
	tree.Write("a.txt", "the owner's newer work\n")
	r.Answer("once")
	waiting().Refused("REVISION_CONFLICT")

	tree.Write("folder", "a file where the folder was\n")
	mutate(agent, "discard", "paths", all).Refused("INVALID_ARGUMENT")
}

func TestDiscardSparesUnsavedText(t *testing.T) {
	_, tree, agent := start(t, "auto")
	tree.Write("a.txt", "two\n")
	agent.Call("editor_open", args{"path": "a.txt"}).OK()
	agent.Call("editor_apply_edits", args{"path": "a.txt", "edits": []args{{"old": "two", "new": "three"}}}).OK()
	mutate(agent, "discard", "paths", all).Refused("TARGET_BUSY", "REVISION_CONFLICT")
	equal(t, tree.Read("a.txt"), "two\n")
}

func TestBranchingAndSwitching(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	for _, name := range []string{"-D", "a..b", "HEAD", "main", "", "a b", "x\x00"} {
		mutate(agent, "branch", "branch", name).Refused("INVALID_ARGUMENT")
	}
	mutate(agent, "branch", "branch", "x", "ref", "nowhere").Refused("TARGET_NOT_FOUND")
	mutate(agent, "switch", "branch", "nowhere").Refused("TARGET_NOT_FOUND")
	mutate(agent, "branch", "branch", "old").OK()
	mutate(agent, "switch", "branch", "side", "create", true).OK("branch", "side", "files", 0)
	tree.Commit("side", "a.txt", "side\n", "built", "tracked\n")
	mutate(agent, "switch", "branch", "old").OK("files", 2)

	tree.Write(".git/info/exclude", "built\n", "built", "ignored, and precious\n")
	mutate(agent, "switch", "branch", "side").Refused("FAILED")
	equal(t, tree.Read("built"), "ignored, and precious\n")
	rig.Must(t, os.Remove(tree.Dir+"/built"))

	r.Rule("block.add", args{"class": "change", "pattern": "built"})
	mutate(agent, "switch", "branch", "side").Refused("BLOCKED")
	equal(t, tree.Git("branch", "--show-current"), "old")
}
