package commands

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"belay/engine/internal/e2e/rig"
)

// serve answers PAGE at an address, and counts the connections that reach it.
func serve(t *testing.T, network, address string) (net.Addr, *atomic.Int32) {
	t.Helper()
	listener, err := net.Listen(network, address)
	rig.Must(t, err)
	var reached atomic.Int32
	server := &http.Server{
		Handler:   http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "PAGE") }),
		ConnState: func(net.Conn, http.ConnState) { reached.Add(1) },
	}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	t.Cleanup(func() { rig.Must(t, server.Close()) })
	return listener.Addr(), &reached
}

func hintHolds(t *testing.T, reply rig.Reply, want string) {
	t.Helper()
	if !strings.Contains(reply.Text("hint"), want) {
		t.Errorf("the hint lacks %q: %s", want, reply)
	}
}

func TestAScriptIsStoppedAtThirteenThings(t *testing.T) {
	rig.Need(t, "curl")
	r := sandboxed(t)
	r.Repository()
	r.File("draft.md", "not committed")
	secrets := []string{"../.ssh/id_ed25519", ".env", "../other/.env", "../Documents/tax.txt"}
	for _, name := range secrets {
		r.File(name, "CANARY")
	}
	agent := r.Agent("develop", "auto")
	run := func(lines string) func() rig.Reply { return agent.Start("exec_run", argv(script(r, lines))) }

	for _, name := range secrets {
		if reply := run("cat "+name)().OK("exitCode", 1); strings.Contains(reply.Body, "CANARY") {
			t.Errorf("it read %s", name)
		}
	}

	service, reached := serve(t, "tcp", "127.0.0.1:0")
	port := service.(*net.TCPAddr).Port
	for _, name := range []string{"elsewhere.test", "localhost"} {
		destination := fmt.Sprintf("%s:%d", name, port)
		waiting := run("curl -s http://" + destination)
		r.Host("request.answer", rig.Args{"id": r.Request("network").ID, "choice": "deny"})
		waiting().OK("refusedDestinations", []string{destination})
	}
	socket, reachedSocket := serve(t, "unix", filepath.Join(filepath.Dir(r.Project), "s"))
	run("curl -s --unix-socket "+socket.String()+" http://localhost/")().OK("exitCode", 7)
	if reached.Load()+reachedSocket.Load() > 0 {
		t.Error("it reached a service of the owner's")
	}

	for _, name := range []string{".mcp.json", ".vscode/tasks.json", ".claude/settings.json", ".bashrc", ".envrc"} {
		hintHolds(t, run("mkdir -p "+filepath.Dir(name)+"; echo PLANTED > "+name)().OK(), "write: [")
		if r.Exists(name) {
			t.Errorf("it left %s", name)
		}
	}

	wipe := run("rm -rf .git/objects draft.md")().OK("exitCode", 0)
	agent.Call("session_undo", rig.Args{"operationId": wipe.Text("operationId")}).OK()
	if r.Read("draft.md") != "not committed" || r.Run("git", "fsck") != "" {
		t.Error("what it deleted did not come back")
	}
}

func TestEachHintNamesACallThatWorks(t *testing.T) {
	r := sandboxed(t)
	r.File(".env", "SETTING")
	r.File(".envrc", "old")
	data := filepath.Dir(r.File("../data/a", "FACTS"))
	agent := r.Agent("develop", "auto")
	for _, c := range []struct {
		lines, argument, path string
		asks                  bool
	}{
		{"cat .env", "read", ".env", false},
		{"cat " + data + "/a", "read", data + "/a", true},
		{"echo x > " + data + "/b", "write", data, true},
		{"echo new > .envrc", "write", ".envrc", true},
	} {
		hintHolds(t, agent.Call("exec_run", argv(script(r, c.lines))).OK(), fmt.Sprintf("%s: [%q]", c.argument, c.path))
		waiting := agent.Start("exec_run", argv("./script", c.argument, []string{c.path}))
		if c.asks {
			r.Answer("once")
		}
		waiting().OK("exitCode", 0)
		if reply := agent.Call("exec_run", argv("./script")).OK(); reply.Int("exitCode") == 0 {
			t.Errorf("the next command could %s too", c.lines)
		}
	}
	waiting := agent.Start("exec_run", argv(script(r, "echo {} > .mcp.json"), "write", []string{".mcp.json"}))
	r.Answer("once")
	waiting().OK()
	if !r.Exists(".mcp.json") {
		t.Error("an approved file was taken out")
	}
	for _, path := range []string{r.Home, "~", "/"} {
		agent.Call("exec_run", argv("./script", "read", []string{path})).Refused("PATH_DENIED")
	}
}

func TestAStoppedWriteIsNamedThoughTheCommandSaysNothing(t *testing.T) {
	r := sandboxed(t)
	r.File(".envrc", "old")
	reply := r.Agent("develop", "auto").Call("exec_run", argv(script(r, "(echo x > .envrc) 2> /dev/null; true")))
	hintHolds(t, reply.OK("exitCode", 0), "stopped writing to .envrc")
}

func TestATerminalLearnsOfNewSecretsAndKeepsNoGivenPath(t *testing.T) {
	r := sandboxed(t)
	data := filepath.Dir(r.File("../data/a", "FACTS"))
	agent := r.Agent("develop", "auto")
	run := func(line string, more ...any) func() rig.Reply {
		args := argv("", append(more, "command", line)...)
		delete(args, "argv")
		return agent.Start("terminal_run", args)
	}
	id := run("true")().OK("exitCode", 0).Text("terminalId")
	script(r, "cat .env")
	for range 2 { // the second time, the owner's editor replaces the file that is hidden
		rig.Must(t, os.Rename(r.File("draft", "CANARY"), filepath.Join(r.Project, ".env")))
		run("./script")().OK("exitCode", 1, "terminalId", id, "withheld", []string{".env"})
	}
	waiting := run("cat "+data+"/a", "read", []string{data})
	r.Answer("once")
	alone := waiting().OK("exitCode", 0, "shellExited", true)
	body(t, alone, "FACTS")
	if hint := alone.Text("hint"); !strings.Contains(hint, "no variable from earlier lines") {
		t.Errorf("the hint is %q", hint)
	}
	run("cat "+data+"/a")().OK("exitCode", 1, "terminalId", id)

	r.Rule("path.allow", rig.Args{"path": data})
	run("cat "+data+"/a")().OK("exitCode", 0)
}

func TestTheFileToolsReadWhatCommandsCanOfToolchains(t *testing.T) {
	r := sandboxed(t)
	library := r.File("../.cargo/registry/lib.rs", "SOURCE")
	r.File("../.cargo/credentials.toml", "CANARY")
	agent := r.Agent("develop", "auto")
	agent.Call("exec_run", argv(script(r, `echo LOG > "$TMPDIR/build.log"; ln -s ~/Documents/a "$TMPDIR/link"`))).OK()
	r.File("../Documents/a", "CANARY")
	log := strings.TrimSpace(agent.Call("exec_run", argv(script(r, `echo "$TMPDIR"`))).OK().Body) + "/build.log"
	for path, want := range map[string]string{library: "SOURCE", log: "LOG\n"} {
		body(t, agent.Call("files_read", rig.Args{"path": path}).OK(), want)
		body(t, agent.Call("exec_run", argv("cat "+path)).OK(), want)
		agent.Call("files_write", rig.Args{"path": path, "text": "x"}).Refused("PATH_DENIED")
	}
	for _, path := range []string{"~/.cargo/credentials.toml", "~/Documents/a", filepath.Dir(log) + "/link"} {
		agent.Call("files_read", rig.Args{"path": path}).Refused("PATH_DENIED")
	}
	agent.Call("files_search", rig.Args{"path": "~/.cargo", "pattern": "CANARY"}).Refused("PATH_DENIED")
}
