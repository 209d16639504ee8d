package git_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

func gitLine(line string) args { return args{"argv": append([]string{"git"}, strings.Fields(line)...)} }

// outcome is what two repositories must agree on after the same commands.
func outcome(tree gittest.Tree) string {
	text := tree.Git("config", "--local", "--list") + "\n" + tree.Git("for-each-ref", "--format=%(refname) %(symref)") +
		"\n" + tree.Git("branch", "--show-current") + "\n" + tree.Git("status", "--short")
	return strings.ReplaceAll(text, tree.Dir, "TOP")
}

// TestEverydayCommandsEndAsWithPlainGit runs each line through exec_run, and in a twin repository with plain Git.
func TestEverydayCommandsEndAsWithPlainGit(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	twin := gittest.Init(t, r.User+"/twin")
	twin.Commit("first", "a.txt", "one\n")
	for _, each := range []gittest.Tree{tree, twin} {
		each.Write(".git/info/exclude", "/remote.git\n/trees\n")
		each.Git("init", "-q", "--bare", "remote.git")
		each.Git("config", "branch.main.vscode-merge-base", "x")
	}
	inode := func() uint64 {
		info, err := os.Stat(tree.Dir + "/.git/config")
		rig.Must(t, err)
		return info.Sys().(*syscall.Stat_t).Ino
	}
	before := inode()
	for line := range strings.Lines(`config pull.rebase true
		config --unset pull.rebase
		config --unset pull.rebase
		remote add origin ./nowhere
		remote add origin ./again
		remote set-url origin ./remote.git
		push -qu origin HEAD main:feature
		branch -u origin/main
		remote set-head origin main
		checkout feature
		branch -m renamed
		branch -c copied
		switch -c topic origin/feature
		branch --unset-upstream
		checkout -b plain main
		branch --track local main
		config push.autoSetupRemote true
		-C . push
		branch -D copied local nowhere
		worktree add -b side trees/side origin/main
		worktree remove trees/side
		commit --amend --allow-empty -m reworded
		merge --allow-unrelated-histories -m merged main
		rebase main
		remote rename origin upstream
		remote remove upstream`) {
		reply := agent.Call("exec_run", gitLine(line)).OK()
		printed, err := twin.Try(strings.Fields(line)...)
		if (reply.Int("exitCode") == 0) != (err == nil) || outcome(tree) != outcome(twin) ||
			strings.Contains(reply.Body, "config file") || err == nil && reply.Fields["hint"] != nil {
			t.Fatalf("git %s gives %v and\n%s\nplain Git gives %q and\n%s",
				line, reply, outcome(tree), printed, outcome(twin))
		}
	}
	if inode() != before {
		t.Error("the config was replaced, which frees it in every running sandbox")
	}
}

func TestASettingThatStartsAProgramAsksInEveryMode(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	tree.Git("config", "branch.main.description", "!touch planted")
	before := tree.Read(".git/config")
	for _, line := range []string{
		"config core.fsmonitor ./planted", "config include.path ../planted", "remote add x ext::planted",
		"config --rename-section branch.main alias",
	} {
		waiting := agent.Start("exec_run", gitLine(line))
		card := r.Answer("deny")
		holds(t, onCard(card), "planted", "outside the sandbox")
		holds(t, strings.Join(card.Choices, " "), "!session", "!remember")
		waiting().Refused("USER_DENIED")
	}
	for _, line := range []string{
		"config --file .git/config core.pager planted", "config --fil=.git/config a.b planted",
	} {
		agent.Call("exec_run", gitLine(line))
	}
	equal(t, tree.Read(".git/config"), before)

	waiting := agent.Start("exec_run", gitLine("config core.hooksPath hooks"))
	r.Answer("once")
	waiting().OK("exitCode", 0)
	equal(t, tree.Git("config", "core.hooksPath"), "hooks")

	r.Rule("block.add", args{"class": "change", "pattern": ".git/config"})
	agent.Call("exec_run", gitLine("config user.name Other")).Refused("BLOCKED")
}

func TestTheFirstUseOfAnAddressThatAnAgentSetAsks(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	tree.Git("init", "-q", "--bare", "../elsewhere.git")
	agent.Call("exec_run", gitLine("remote add other ../elsewhere.git")).OK("exitCode", 0)
	agent.Call("exec_run", gitLine("remote rename other origin")).OK("exitCode", 0)
	r.Stop()
	r.Start()
	r.Pair(agent)
	for _, choice := range []string{"deny", "once"} {
		waiting := agent.Start("git_mutate", action("push"))
		holds(t, onCard(r.Answer(choice)), "An agent added", "elsewhere.git")
		waiting()
	}
	mutate(agent, "fetch").OK()
	agent.Call("git_status", nil).OK("upstream", "origin/main")

	tree.Write("make-one", "#!/bin/sh\ngit init -q made && git -C made remote add origin ../../other.git\n")
	tree.Git("init", "-q", "--bare", "../other.git")
	agent.Call("exec_run", args{"argv": []string{"./make-one"}}).OK("exitCode", 0)
	tree.At("made").Git("config", "http.sslVerify", "false")
	waiting := agent.Start("git_mutate", action("fetch", "repo", "made"))
	holds(t, onCard(r.Answer("deny")), "made the repository", "http.sslverify = false")
	waiting().Refused("USER_DENIED")
}

func TestInATerminalTheHintNamesTheCallThatWorks(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	tree.Git("init", "-q", "--bare", "remote.git")
	tree.Git("worktree", "add", "-q", "topic")
	for _, line := range []string{
		"remote add origin ./remote.git", "push -u origin main", "worktree remove --force topic",
	} {
		holds(t, agent.Call("terminal_run", args{"command": "git " + line}).OK().Text("hint"), "exec_run")
		agent.Call("exec_run", gitLine(line)).OK("exitCode", 0)
	}
	agent.Call("git_status", nil).OK("upstream", "origin/main")
	holds(t, tree.Git("worktree", "list"), "!topic")
}

func TestSubmodulesAreClonedAndUpdated(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	tree.Write(".git/info/exclude", "/sources\n")
	deep, library := gittest.Init(t, tree.Dir+"/sources/deep"), gittest.Init(t, tree.Dir+"/sources/lib")
	deep.Commit("first", "deep.txt", "deep\n")
	library.Git("submodule", "add", "-q", "../deep", "deep")
	library.Commit("first", "lib.txt", "one\n")
	run := func(line string) rig.Reply {
		return agent.Call("exec_run", gitLine("-c protocol.file.allow=always submodule "+line))
	}
	run("add ./sources/lib lib").OK("exitCode", 0)
	equal(t, tree.Git("config", "submodule.lib.url"), library.Dir)
	run("update --init --recursive").OK("exitCode", 0)
	equal(t, tree.Read("lib/deep/deep.txt"), "deep\n")

	library.Commit("second", "lib.txt", "two\n")
	tree.Git("update-index", "--cacheinfo", "160000,"+library.Git("rev-parse", "HEAD")+",lib")
	holds(t, run("update").OK("exitCode", 0).Body, "Submodule path 'lib': checked out")
	equal(t, tree.Read("lib/lib.txt"), "two\n")
	run("update nowhere").OK("exitCode", 1)

	tree.Git("config", "--remove-section", "submodule.lib")
	tree.Git("config", "--file", ".gitmodules", "submodule.lib.url", "ext::planted")
	run("update --init").Refused("PATH_DENIED")
	holds(t, tree.Read(".git/config"), "!planted")
}

func TestAWorktreeIsRemovedWholeOrNotAtAll(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	tree.Git("worktree", "add", "-q", "../outside")
	tree.Git("worktree", "add", "-q", "gone")
	rig.Must(t, os.RemoveAll(tree.Dir+"/gone"))
	agent.Call("exec_run", gitLine("worktree prune")).OK("exitCode", 0)
	holds(t, tree.Git("worktree", "list"), "outside", "!gone")
	agent.Call("exec_run", gitLine("worktree remove ../outside")).Refused("PATH_DENIED")

	agent.Call("exec_run", gitLine("worktree add topic")).OK("exitCode", 0)
	tree.Write("topic/new.txt", "work\n")
	holds(t, agent.Call("exec_run", gitLine("worktree remove topic")).OK("exitCode", 128).Body, "--force")
	block := r.Rule("block.add", args{"class": "change", "pattern": "**/new.txt"})
	agent.Call("exec_run", gitLine("worktree remove --force topic")).Refused("BLOCKED")
	equal(t, tree.At("topic").Git("status", "--short"), "?? new.txt")
	r.Rule("block.remove", args{"id": block})
	agent.Call("exec_run", gitLine("worktree remove --force topic")).OK("exitCode", 0)
	if r.Exists("topic") || r.Exists(".git/worktrees/topic") {
		t.Error("some of the worktree is left")
	}
}
