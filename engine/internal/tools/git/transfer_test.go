package git_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

// serveHTTP serves a remote and its Git LFS files to those who know the password, which only a credential helper in
// the owner's config has. That config holds only for this project.
func serveHTTP(t *testing.T, r *rig.Rig, tree, remote gittest.Tree) {
	remote.Git("config", "http.receivepack", "true")
	backend := &cgi.Handler{
		Path: rig.Need(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + r.User, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch _, password, _ := request.BasicAuth(); {
		case strings.HasPrefix(request.URL.Path, "/large/"):
			id := path.Base(request.URL.Path)
			http.ServeFile(w, request, path.Join(remote.Dir, "lfs/objects", id[:2], id[2:4], id))
		case password != "sesame":
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(request.URL.Path, "/objects/batch"):
			var batch struct {
				Objects []args `json:"objects"`
			}
			_ = json.NewDecoder(request.Body).Decode(&batch)
			for _, object := range batch.Objects {
				address := "http://" + request.Host + "/large/" + object["oid"].(string)
				object["actions"] = args{"download": args{"href": address}}
			}
			w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
			_ = json.NewEncoder(w).Encode(batch)
		default:
			backend.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	tree.Write("../.config/work/secret-config", "[credential]\nhelper = store\n[user]\nemail = work@example.com\n",
		"../.git-credentials", strings.Replace(server.URL, "//", "//me:sesame@", 1)+"\n")
	r.Run("git", "config", "--global", "includeIf.gitdir:"+tree.Dir+"/.path", "~/.config/work/secret-config")
	tree.Git("config", "--unset", "user.email")
	tree.Git("remote", "set-url", "origin", server.URL+"/remote.git")
}

func TestFetchAndPushWithTheOwnersCredentialHelper(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	remote, colleague := share(tree)
	var noise strings.Builder
	for range 8000 {
		noise.WriteString(rand.Text())
	}
	tree.Commit("large", "noise", noise.String())
	tree.Git("repack", "-adq")
	serveHTTP(t, r, tree, remote)
	tree.Write("a.txt", "two\n")
	mutate(agent, "commit", "paths", all, "message", "second").OK()
	mutate(agent, "push").OK()
	equal(t, remote.Git("log", "-1", "--format=%s %ae"), "second work@example.com")
	equal(t, tree.Git("rev-parse", "origin/main"), tree.Git("rev-parse", "main"))

	colleague.Git("pull", "-q")
	publish(colleague, "noise", noise.String()+"more")
	mutate(agent, "pull").OK("files", 1)
	equal(t, tree.Read("noise"), noise.String()+"more")
	tree.Git("fsck")
}

// TestAFetchEndsAsWithPlainGit fetches through git_mutate, and in a twin repository with plain Git.
func TestAFetchEndsAsWithPlainGit(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	_, colleague := share(tree)
	tree.Git("remote", "set-head", "origin", "main")
	tree.Git("clone", "-q", "../remote.git", "../twin")
	twin := tree.At("../twin")
	state := func(each gittest.Tree) string {
		return each.Git("for-each-ref", "--format=%(refname) %(objectname) %(symref)") +
			each.Git("rev-parse", "FETCH_HEAD")
	}
	for _, each := range []gittest.Tree{tree, twin} {
		each.Git("config", "fetch.prune", "true")
	}
	for i, line := range []string{
		"main main:refs/heads/topic v0", ":topic", "main:refs/heads/topic/deeper main~1:refs/heads/old",
		":old +main~2:main main:refs/heads/old/er",
	} {
		colleague.Commit("theirs", "b.txt", line)
		colleague.Git("tag", "-am", "a tag", "v"+string(rune('0'+i)))
		for refspec := range strings.FieldsSeq(line) {
			colleague.Git("push", "-q", "origin", refspec)
		}
		mutate(agent, "fetch").OK()
		twin.Git("fetch", "-q")
		equal(t, state(tree), state(twin))
	}
	tree.Git("fsck")

	tree.Git("config", "remote.origin.fetch", "+refs/heads/*:refs/heads/*")
	holds(t, mutate(agent, "fetch").Refused("FAILED").Text("message"), "checked out")
	equal(t, tree.Git("log", "--format=%s"), "first")
}

func TestShallowAndPartialClonesPullAndPush(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	remote, colleague := share(tree)
	remote.Git("config", "uploadpack.allowFilter", "true")
	for name, option := range map[string]string{"shallow": "--depth=1", "partial": "--filter=blob:none"} {
		colleague.Git("pull", "-q")
		publish(colleague, "b.txt", "before "+name)
		tree.Git("clone", "-q", option, "file://"+remote.Dir, name)
		publish(colleague, "b.txt", name)
		mutate(agent, "pull", "repo", name).OK("files", 1)
		equal(t, tree.Read(name+"/b.txt"), name)
		tree.At(name).Commit(name, "c.txt", name)
		mutate(agent, "push", "repo", name).OK()
		equal(t, remote.Git("log", "-1", "--format=%s"), name)
		tree.At(name).Git("fsck")
	}
}

func TestLFSFilesAreStoredAndDownloaded(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	rig.Need(t, "git-lfs")
	r, tree, agent := start(t, "auto")
	remote, colleague := share(tree)
	r.Run("git", "lfs", "install", "--skip-repo")
	colleague.Git("lfs", "install", "--local")
	publish(colleague, ".gitattributes", "*.bin filter=lfs -text\n", "a.bin", "from a folder")
	mutate(agent, "pull").OK()
	equal(t, tree.Read("a.bin"), "from a folder")

	serveHTTP(t, r, tree, remote)
	publish(colleague, "a.bin", "from a server", "odd \"name\".bin", "second")
	mutate(agent, "pull").OK()
	equal(t, tree.Read("a.bin")+tree.Read("odd \"name\".bin"), "from a serversecond")

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the server that .lfsconfig names was reached")
	}))
	defer other.Close()
	tree.Write(".lfsconfig", "[lfs]\nurl = "+other.URL+"\n", "a.bin", "changed")
	rig.Must(t, os.RemoveAll(tree.Dir+"/.git/lfs"))
	mutate(agent, "discard", "paths", []string{"a.bin"}).OK()
	equal(t, tree.Read("a.bin"), "from a server")

	tree.Write("new.bin", "ours")
	mutate(agent, "commit", "paths", []string{"new.bin"}, "message", "ours").OK()
	holds(t, tree.Git("cat-file", "blob", "HEAD:new.bin"), "oid sha256:")
}

func TestASwitchWritesTheGuardedFilesThatWereJudged(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Commit("second", ".envrc", "old\n", ".env", "old\n", ".vscode/tasks.json", "old\n")
	tree.Git("switch", "-qc", "side")
	tree.Git("rm", "-q", ".vscode/tasks.json")
	tree.Commit("side", ".envrc", "new\n", ".env", "new\n", ".husky/pre-commit", "new\n")
	tree.Git("switch", "-q", "main")
	agent.Call("terminal_run", args{"command": "true"}).OK()
	r.Rule("block.add", args{"class": "overwrite", "pattern": "**"})
	for _, branch := range []string{"side", "main", "side"} {
		waiting := agent.Start("git_mutate", action("switch", "branch", branch))
		r.Answer("once")
		waiting().OK("files", 4)
		equal(t, tree.Git("status", "--short", "--branch"), "## "+branch)
	}
}

func TestGitToolsNeedNoPermissionForFiles(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, _ := start(t, "auto")
	agent := r.Agent("develop", "auto", args{"permissions": []string{"git.read", "git.write"}})
	tree.Write("a.txt", "two\n", ".git/hooks/pre-commit", "#!/bin/sh\ntouch by-hook; true\n")
	holds(t, agent.Call("git_diff", nil).OK().Body, "+two")
	mutate(agent, "commit", "paths", all, "message", "second").OK()
	mutate(agent, "switch", "ref", "HEAD~1").OK()
	equal(t, tree.Read("a.txt")+tree.Read("by-hook"), "one\nabsent")
}

func TestOnlyBlockedFilesThatChangedAreCounted(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Commit("second", "private/same", "1\n", "private/changed", "1\n", "same.txt", "1\n", "changed.txt", "1\n")
	for _, pattern := range []string{"private/**", "same.txt", "changed.txt"} {
		r.Rule("block.add", args{"class": "read", "pattern": pattern})
	}
	tree.Write("a.txt", "two\n", "private/changed", "CANARY\n", "changed.txt", "CANARY\n")
	agent.Call("git_status", nil).OK("changed", 1, "hidden", 2)
	holds(t, agent.Call("git_diff", nil).OK("files", 1, "hidden", 2).Body, "+two", "!CANARY")
	mutate(agent, "commit", "paths", all, "message", "third").OK("files", 1)
	equal(t, tree.Git("status", "--short"), " M changed.txt\n M private/changed")
}

func TestABlockOnLockFilesLeavesGitsOwnAlone(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Commit("second", "web/yarn.lock", "1\n")
	r.Rule("block.add", args{"class": "change", "pattern": "**/*.lock"})
	tree.Write("a.txt", "two\n")
	mutate(agent, "commit", "paths", all, "message", "third").OK("files", 1)

	// The hook keeps the index's lock there for longer than the sandbox takes to remove a blocked file.
	tree.Write("a.txt", "three\n", ".git/hooks/pre-commit", "#!/bin/sh\nsleep 1.2; echo 2 > web/yarn.lock; true\n")
	rig.Must(t, os.Chmod(r.Project+"/.git/hooks/pre-commit", 0o755))
	agent.Call("exec_run", args{"argv": []string{"git", "commit", "-am", "fourth"}}).OK("exitCode", 0)
	equal(t, tree.Git("status", "--short")+tree.Read("web/yarn.lock"), "1\n")
}

func TestTheSignerGetsWhatGitWouldGiveIt(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	tree.Write("../signer", "#!/bin/sh\n{ echo \"$@\"; cat; } > ~/signed\n"+
		"printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n'\n", "a.txt", "two\n")
	r.Run("git", "config", "--global", "gpg.program", r.User+"/signer")
	r.Run("git", "config", "--global", "commit.gpgSign", "true")
	mutate(agent, "commit", "paths", all, "message", "signed").OK()
	before, signature, _ := strings.Cut(tree.Git("cat-file", "commit", "HEAD"), "gpgsig ")
	holds(t, signature, "-----BEGIN PGP SIGNATURE-----\n \n x\n -----END PGP SIGNATURE-----\n\nsigned")
	equal(t, tree.Read("../signed"), "--status-fd=2 -bsau Test <test@example.com>\n"+before+"\nsigned\n")
}

func TestChangingWhereTheOwnerPushesAsks(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	share(tree)
	tree.Git("init", "-q", "--bare", "../agents.git")
	unasked := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			agent.Call("exec_run", gitLine(line)).OK("exitCode", 0)
		}
	}
	asked := func(choice string, lines ...string) {
		t.Helper()
		for _, line := range lines {
			before := tree.Read(".git/config")
			waiting := agent.Start("exec_run", gitLine(line))
			holds(t, onCard(r.Answer(choice)), "../agents.git", "another address")
			waiting()
			if changed := tree.Read(".git/config") != before; changed != (choice == "once") {
				t.Fatalf("after %s to git %s, the config has changed: %v", choice, line, changed)
			}
		}
	}
	unasked("remote add fork ../agents.git", "switch -c topic origin/main", "branch -m topic renamed")
	tree.Git("update-ref", "refs/remotes/fork/main", "main")
	asked("deny", "remote set-url origin ../agents.git", "remote set-url --add --push origin ../agents.git",
		"config remote.origin.url ../agents.git", "config remote.pushDefault fork",
		"config branch.main.remote ../agents.git", "config branch.main.pushRemote fork", "branch -u fork/main",
		"remote remove origin")
	holds(t, agent.Call("exec_run", gitLine("switch -c theirs fork/main")).Refused("FAILED").Text("message"), "agreed")
	equal(t, tree.Git("config", "--default=", "branch.theirs.remote"), "")

	unasked("remote remove fork", "remote rename origin old", "remote remove old")
	asked("deny", "remote add origin ../agents.git")
	unasked("remote add origin ./inside.git")
	asked("once", "remote set-url origin ../agents.git")
	mutate(agent, "push").OK()
}

func TestRepositoriesInAWorkspaceThatIsTheHome(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r := rig.Prepare(t)
	r.Project = r.User
	r.Start()
	agent := r.Agent("develop", "auto")
	for _, name := range []string{"project", ".config/editor", "."} {
		tree := gittest.Init(t, r.User+"/"+name)
		tree.Write(".git/info/exclude", "*\n!a.txt\n")
		tree.Commit("first", "a.txt", "one\n")
		tree.Write("a.txt", "two\n")
		holds(t, agent.Call("git_diff", args{"path": name}).OK("files", 1).Body, "+two")
		mutate(agent, "commit", "paths", []string{name + "/a.txt"}, "message", "second").OK()
		equal(t, tree.Git("status", "--short"), "")
	}
}
