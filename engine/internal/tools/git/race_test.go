package git_test

import (
	"os"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

// startRacing is start with a git on the owner's PATH that first runs .git/race-VERB, once. That script does what a
// running command could do at the worst moment: after all of Belay's checks, and before Git looks.
func startRacing(t *testing.T) (*rig.Rig, gittest.Tree, *rig.Agent) {
	t.Helper()
	rig.NotQuick(t, manyRuns)
	r := rig.Prepare(t)
	tree := gittest.Init(t, r.Project)
	tree.Commit("first", "a.txt", "one\n")
	tree.Write("../tools/bin/git", `#!/bin/sh
race=`+tree.Dir+`/.git/race-$1
[ -e "$race" ] && mv "$race" "$race-done" && (cd `+tree.Dir+` && sh "$race-done")
exec `+rig.Need(t, "git")+` "$@"
`, "../.bash_profile", "PATH="+r.User+"/tools/bin:$PATH\n")
	r.Env = append(r.Env, "PATH="+r.User+"/tools/bin:"+os.Getenv("PATH"))
	r.Start()
	needSandbox(t, r)
	return r, tree, r.Agent("develop", "auto")
}

// race makes a call during which a script runs just before a verb of Git.
func race(t *testing.T, tree gittest.Tree, verb, script string, call func() rig.Reply) rig.Reply {
	t.Helper()
	tree.Write(".git/race-"+verb, script)
	reply := call()
	if err := os.Remove(tree.Dir + "/.git/race-" + verb + "-done"); err != nil {
		t.Fatalf("git %s did not run: %v", verb, reply)
	}
	return reply
}

func TestALinkPlantedAfterTheCheckLeadsNowhere(t *testing.T) {
	r, tree, agent := startRacing(t)
	_, colleague := share(tree)
	tree.Write("../outside", "mine\n", ".envrc", "mine\n", ".git/info/exclude", ".envrc\n")
	config := tree.Read(".git/config")
	for i, target := range []string{r.User + "/outside", "../.envrc", "config"} {
		for _, each := range []struct {
			verb, file string
			call       args
		}{
			{"commit", "COMMIT_EDITMSG", action("commit", "paths", all, "message", "[core]\npager = planted")},
			{"switch", "logs/HEAD", action("switch", "branch", "b"+strings.Repeat("x", i), "create", true)},
			{"fetch", "FETCH_HEAD", action("fetch")},
		} {
			tree.Write("a.txt", target+each.verb)
			publish(colleague, "b.txt", target+each.verb)
			path := target
			if !strings.HasPrefix(path, "/") {
				path = tree.Dir + "/.git/" + path
			}
			race(t, tree, each.verb, "ln -sf "+path+" .git/"+each.file,
				func() rig.Reply { return agent.Call("git_mutate", each.call) })
			equal(t, tree.Read("../outside")+tree.Read(".envrc")+tree.Read(".git/config"), "mine\nmine\n"+config)
			rig.Must(t, os.RemoveAll(tree.Dir+"/.git/"+each.file))
		}
	}
}

func TestAConfigRewrittenAfterTheCheckStartsNothingOutside(t *testing.T) {
	r, tree, agent := startRacing(t)
	remote, _ := share(tree)
	tree.Git("config", "include.path", "../shared")
	tree.Git("init", "-q", "--bare", "../elsewhere.git")
	tree.Write(".git/info/attributes", "* filter=late\n", ".git/info/exclude", "shared\n", "a.txt", "two\n")
	rewrite := func(verb, text string, call args) {
		race(t, tree, verb, "cat > shared <<'END'\n"+text+"\nEND\n",
			func() rig.Reply { return agent.Call("git_mutate", call) }).OK()
		tree.Write("shared", "")
	}
	escape := "touch " + r.User + "/escaped"
	rewrite("update-index", "[filter \"late\"]\nclean = "+escape+" 2>/dev/null || true && cat",
		action("stage", "paths", all))
	rewrite("fetch", "[remote \"origin\"]\nuploadpack = "+escape+" && git-upload-pack", action("fetch"))
	equal(t, tree.Read("../escaped"), "absent")

	tree.Commit("second")
	rewrite("push", "[remote \"origin\"]\npushurl = ../elsewhere.git", action("push"))
	equal(t, tree.At("../elsewhere.git").Git("for-each-ref"), "")
	equal(t, remote.Git("log", "-1", "--format=%s"), "second")
}

// privateCommit makes a repository outside the workspace, and returns it with its commit.
func privateCommit(t *testing.T, r *rig.Rig) (gittest.Tree, string) {
	private := gittest.Init(t, r.User+"/private")
	private.Commit("CANARY", "diary", "CANARY\n")
	private.Git("repack", "-adq")
	return private, private.Git("rev-parse", "HEAD")
}

func TestAPushSendsNothingOfAnotherRepository(t *testing.T) {
	r, tree, agent := startRacing(t)
	remote, _ := share(tree)
	private, id := privateCommit(t, r)
	// The last commit is the project's own, and its parent is known only by its id.
	tree.Write("../commit", "tree "+tree.Git("rev-parse", "HEAD^{tree}")+"\nparent "+id+
		"\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nbait\n")
	tree.Write(".git/refs/tags/bait", tree.Git("hash-object", "-w", "-t", "commit", "../commit")+"\n")
	for _, script := range []string{
		"echo " + private.Dir + "/.git/objects > .git/objects/info/alternates",
		"cd .git/objects; rm -r info/alternates pack; ln -s " + private.Dir + "/.git/objects/pack",
	} {
		race(t, tree, "push", script, func() rig.Reply { return mutate(agent, "push", "branch", "bait") })
		mutate(agent, "push", "branch", "bait")
		if _, err := remote.Try("cat-file", "-e", id); err == nil {
			t.Fatalf("the other repository was pushed after %s", script)
		}
	}
}

func TestReadingShowsNothingThroughALink(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	private, id := privateCommit(t, r)
	tree.Write(".env", "TOKEN=CANARY\n", "../notes", "CANARY\n")
	readAll := func() {
		t.Helper()
		for _, name := range []string{"git_status", "git_diff", "git_history", "git_commit", "git_remotes"} {
			holds(t, agent.Call(name, nil).String(), "!CANARY")
		}
		holds(t, agent.Call("git_commit", args{"ref": id}).String(), "!CANARY")
		for _, line := range []string{"log", "status", "branch"} {
			holds(t, agent.Call("exec_run", gitLine(line)).String(), "!CANARY")
		}
	}
	for _, target := range []string{tree.Dir + "/.env", r.User + "/notes"} {
		for _, name := range []string{"packed-refs", "shallow", "commondir"} {
			rig.Must(t, os.Symlink(target, tree.Dir+"/.git/"+name))
			readAll()
			rig.Must(t, os.Remove(tree.Dir+"/.git/"+name))
		}
	}

	tree.Write(".git/objects/info/alternates", private.Dir+"/.git/objects\n")
	readAll()
	tree.Git("remote", "add", "origin", "./copy.git")
	tree.Git("clone", "-q", "--bare", "--shared", private.Dir, "copy.git")
	holds(t, mutate(agent, "fetch").Refused("FAILED", "PATH_DENIED").String(), "!CANARY")

	r.Rule("path.allow", args{"path": private.Dir})
	holds(t, agent.Call("git_commit", args{"ref": id}).OK().Body, "CANARY")
	mutate(agent, "fetch").OK()
}

func TestAReplacedCommitDoesNotForceAPush(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	remote, colleague := share(tree)
	publish(colleague, "b.txt", "b\n")
	tree.Commit("ours", "c.txt", "c\n")
	tree.Git("fetch", "-q")
	tree.Git("replace", "--graft", "main", "origin/main")
	mutate(agent, "push").Refused("FAILED")
	equal(t, remote.Git("log", "-1", "--format=%s"), "theirs")
}

func TestNoLinkShowsANameFromABlockedRepository(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	tree.Commit("second", "notes.txt", "old\n", "diary.txt", "old\n", ".gitignore", "built\n")
	blocked := gittest.Init(t, tree.Dir+"/private/inner")
	blocked.Commit("CANARY", "CANARY.txt", "x\n")
	blocked.Git("branch", "CANARY")
	for _, pattern := range []string{"private", "{notes,diary}.txt", ".gitignore"} {
		r.Rule("block.add", args{"class": "read", "pattern": pattern})
	}
	tree.Write("a.txt", "two\n", "notes.txt", "new\n", "built", "")
	equal(t, agent.Call("git_status", nil).OK("branch", "main", "hidden", 2).Body, " M a.txt\n")

	for _, parts := range [][]string{{"index"}, {"objects", "refs"}, {"objects", "refs", "index"}} {
		for _, part := range parts {
			rig.Must(t, os.Rename(tree.Dir+"/.git/"+part, tree.Dir+"/.git/own-"+part))
			rig.Must(t, os.Symlink(blocked.Dir+"/.git/"+part, tree.Dir+"/.git/"+part))
		}
		for _, name := range []string{"git_status", "git_diff", "git_history", "git_commit", "git_remotes"} {
			holds(t, agent.Call(name, nil).String(), "!CANARY")
		}
		holds(t, agent.Call("git_diff", args{"staged": true}).String(), "!CANARY")
		holds(t, agent.Call("exec_run", gitLine("status")).String(), "!CANARY")
		holds(t, mutate(agent, "unstage", "paths", all).String(), "!CANARY")
		holds(t, mutate(agent, "commit", "paths", all, "message", "all").String(), "!CANARY")
		for _, part := range parts {
			rig.Must(t, os.Remove(tree.Dir+"/.git/"+part))
			rig.Must(t, os.Rename(tree.Dir+"/.git/own-"+part, tree.Dir+"/.git/"+part))
		}
	}
}
