package git_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"testing"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/project/git/gittest"
)

// share gives a tree a remote in a folder, and returns that and a colleague's clone.
func share(tree gittest.Tree) (remote, colleague gittest.Tree) {
	tree.Git("init", "-q", "--bare", "-b", "main", "../remote.git")
	tree.Git("remote", "add", "origin", "../remote.git")
	tree.Git("push", "-qu", "origin", "main")
	tree.Git("clone", "-q", "../remote.git", "../colleague")
	return tree.At("../remote.git"), tree.At("../colleague")
}

func publish(colleague gittest.Tree, pairs ...string) {
	colleague.Commit("theirs", pairs...)
	colleague.Git("push", "-q")
}

func TestAPushsCardIsExactAndVoidOnceItChanges(t *testing.T) {
	r, tree, agent := start(t, "smart")
	mutate(agent, "push").Refused("TARGET_NOT_FOUND")
	remote, _ := share(tree)
	mutate(agent, "push", "remote", remote.Dir).Refused("TARGET_NOT_FOUND")
	mutate(agent, "push", "branch", "main:other").Refused("INVALID_ARGUMENT")
	mutate(agent, "push", "branch", "+main").Refused("TARGET_NOT_FOUND")
	tree.Git("init", "-q", "--bare", "../elsewhere.git")
	tree.Git("switch", "-qc", "side")
	tree.Commit("second", "b.txt", "b\n")

	for _, change := range []func(){
		func() { tree.Commit("third", "c.txt", "c\n") },
		func() { tree.Git("config", "remote.origin.pushurl", "../elsewhere.git") },
	} {
		waiting := agent.Start("git_mutate", action("push"))
		holds(t, onCard(r.Card()), "external", "origin (../remote.git)", "refs/heads/side", "second", "b.txt", "!first")
		change()
		r.Answer("once")
		waiting().Refused("REVISION_CONFLICT")
	}
	tree.Git("config", "--unset", "remote.origin.pushurl")
	waiting := agent.Start("git_mutate", action("push"))
	r.Answer("once")
	waiting().OK("ref", "refs/heads/side", "commit", tree.Git("rev-parse", "HEAD"))
	equal(t, remote.Git("rev-parse", "side"), tree.Git("rev-parse", "HEAD"))
	agent.Call("git_status", nil).OK("upstream", "origin/side", "ahead", nil)
}

func TestAPushNeverForcesAndAPullOnlyFastForwards(t *testing.T) {
	_, tree, agent := start(t, "auto")
	remote, colleague := share(tree)
	publish(colleague, "b.txt", "b\n")
	tree.Commit("ours", "c.txt", "c\n")
	tree.Git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
	tree.Git("config", "remote.origin.mirror", "true")
	holds(t, mutate(agent, "push").Refused("FAILED").Text("hint"), "pull first")
	equal(t, remote.Git("log", "-1", "--format=%s"), "theirs")
	holds(t, mutate(agent, "pull").Refused("REVISION_CONFLICT").Text("message"), "diverged")
	agent.Call("git_status", nil).OK("ahead", 1, "behind", 1)
}

func TestTheHooksOfARemoteInAFolderRunInTheSandbox(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	needSandbox(t, r)
	remote, _ := share(tree)
	remote.Write("hooks/post-receive", "#!/bin/sh\ntouch "+r.User+"/escaped; echo received\n")
	tree.Write(".git/hooks/pre-push", "#!/bin/sh\ntouch "+r.User+"/escaped; read ref rest; echo \"leaving $1 $ref\"\n")
	tree.Git("tag", "v1")
	holds(t, mutate(agent, "push", "branch", "v1").OK().Body, "received", "leaving origin refs/tags/v1")
	equal(t, remote.Git("tag")+tree.Read("../escaped"), "v1absent")
}

func TestAPullJudgesThePathsThatItsFetchBrings(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	_, colleague := share(tree)
	mutate(agent, "pull").OK("files", 0)
	publish(colleague, "locked", "x\n")
	block := r.Rule("block.add", args{"class": "change", "pattern": "locked"})
	mutate(agent, "pull").Refused("BLOCKED").Has("effectState", "partial")
	mutate(agent, "pull").Refused("BLOCKED")
	equal(t, tree.Read("locked"), "absent")
	r.Rule("block.remove", args{"id": block})
	equal(t, mutate(agent, "pull").OK("files", 1).Body[:7], "locked\n")

	r.Mode("smart")
	pull := func(onIt ...string) rig.Reply {
		waiting := agent.Start("git_mutate", action("pull"))
		holds(t, onCard(r.Answer("once")), onIt...)
		return waiting()
	}
	publish(colleague, "a.txt", "two\n")
	pull("refs/heads/main").OK()
	equal(t, tree.Read("a.txt"), "two\n")
	publish(colleague, ".mcp.json", "{}\n")
	pull("!.mcp.json").Refused("REVISION_CONFLICT")
	pull(".mcp.json", "execute").OK()
}

func TestSwitchingFollowsAFetchedBranch(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	_, tree, agent := start(t, "auto")
	_, colleague := share(tree)
	colleague.Git("push", "-q", "origin", "main:topic")
	holds(t, mutate(agent, "fetch").OK("remote", "origin").Body, "topic")
	mutate(agent, "switch", "branch", "topic").OK()
	holds(t, agent.Call("git_remotes", nil).OK().Body, "* topic [origin/topic]")
}

func TestAProgramOfTheRepositoryThatWouldRunOutsideAsksEvenInAuto(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	share(tree)
	for _, key := range []string{
		"core.sshCommand", "credential.helper", "remote.origin.uploadpack", "remote.origin.vcs", "alias.remote-x",
	} {
		tree.Git("config", key, "./mine")
		waiting := agent.Start("git_mutate", action("fetch"))
		holds(t, onCard(r.Answer("deny")), "execute", "./mine")
		waiting().Refused("USER_DENIED")
		tree.Git("config", "--unset", key)
	}
}

func TestNothingWaitsForAPassword(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	_, tree, agent := start(t, "auto")
	tree.Write("ask", "#!/bin/sh\nsleep 600\n")
	tree.Git("config", "core.askPass", tree.Dir+"/ask")
	tree.Git("remote", "add", "origin", server.URL+"/r.git")
	holds(t, mutate(agent, "fetch").Refused("FAILED").Text("hint"), "cannot ask for a password")
	tree.Git("remote", "set-url", "origin", strings.Replace(server.URL, "//", "//user:CANARY@", 1)+"/r.git")
	holds(t, mutate(agent, "push").Refused("FAILED").String(), "!CANARY")
}

// serveSSH runs sshd for each connection to a port on loopback. It accepts the keys "key" and "locked" in dir.
func serveSSH(t *testing.T, r *rig.Rig, dir gittest.Tree) (address string) {
	const sshd = "/usr/sbin/sshd"
	rig.Need(t, sshd)
	if os.Geteuid() == 0 {
		rig.Must(t, os.MkdirAll("/run/sshd", 0o755))
	}
	dir.Write("sshd_config",
		fmt.Sprintf(
			"HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/key.pub %[1]s/locked.pub\nStrictModes no\nUsePAM no\n",
			dir.Dir))
	for name, passphrase := range map[string]string{"host": "", "key": "", "locked": "a passphrase"} {
		r.Run("ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", dir.Dir+"/"+name)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	rig.Must(t, err)
	var serving sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, _ := conn.File()
			cmd := exec.CommandContext(t.Context(), sshd, "-i", "-f", dir.Dir+"/sshd_config")
			cmd.Stdin, cmd.Stdout = socket, socket
			_ = cmd.Run()
			_, _ = socket.Close(), conn.Close()
		}
	})
	return listener.Addr().String()
}

func TestPushOverSSH(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	remote, _ := share(tree)
	keys := tree.At("../.ssh")
	address := serveSSH(t, r, keys)
	me, err := user.Current()
	rig.Must(t, err)
	tree.Git("remote", "set-url", "origin", "ssh://"+me.Username+"@"+address+remote.Dir)
	tree.Commit("second", "a.txt", "two\n")
	pushWith := func(key string) rig.Reply {
		tree.Git("config", "core.sshCommand",
			fmt.Sprintf(
				"ssh -F /dev/null -i %[1]s/%[2]s -o IdentitiesOnly=yes -o UserKnownHostsFile=%[1]s/known_hosts",
				keys.Dir, key))
		return mutate(agent, "push")
	}

	holds(t, pushWith("key").Refused("FAILED").Text("hint"), "accept its key")
	keys.Write("known_hosts", "["+strings.Replace(address, ":", "]:", 1)+" "+keys.Read("host.pub"))
	holds(t, pushWith("locked").Refused("FAILED").Text("hint"), "ssh-agent")
	pushWith("key").OK()
	equal(t, remote.Git("log", "-1", "--format=%s"), "second")
	mutate(agent, "pull").OK("files", 0)
}

func TestABlockedDestinationIsNotReached(t *testing.T) {
	rig.NotQuick(t, manyRuns)
	r, tree, agent := start(t, "auto")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("it was reached")
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	r.Rule("network.block", args{"pattern": host})
	tree.Git("remote", "add", "origin", "none")
	for _, address := range []string{"http://user:secret@" + host + "/r.git", "ssh://git@" + host + "/r.git"} {
		tree.Git("remote", "set-url", "origin", address)
		for _, name := range []string{"fetch", "pull", "push"} {
			mutate(agent, name).Refused("BLOCKED")
		}
	}
}
