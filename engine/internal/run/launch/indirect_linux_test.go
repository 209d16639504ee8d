package launch

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWhatWasJustPlantedGoesThoughTheEngineIsKilled(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.write("old/.mcp.json", "mine")
	self, err := os.Executable()
	must(t, err)
	engine := exec.Command(self, s.home, s.project, fmt.Sprint(Sandbox))
	engine.Env = append(s.Environ(), "TEST_ENGINE=1", `TEST_SCRIPT=echo started; read line
		echo planted > .envrc; mkdir v; echo x > v/tasks.json; mv v .vscode; echo x > notes
		git init -q new; git -C new config core.fsmonitor x; echo done; read line`)
	input, typed, err := os.Pipe()
	must(t, err)
	defer typed.Close() //nolint:errcheck // it only keeps the script waiting
	output, printed, err := os.Pipe()
	must(t, err)
	engine.Stdin, engine.Stdout = input, printed
	must(t, engine.Start())
	defer engine.Wait()         //nolint:errcheck // it was killed
	defer engine.Process.Kill() //nolint:errcheck // only if the test fails early
	must(t, printed.Close())
	lines := bufio.NewScanner(output)

	lines.Scan()
	must(t, engine.Process.Signal(syscall.SIGSTOP)) // so that it cannot act first
	_, err = io.WriteString(typed, "\n")
	must(t, err)
	lines.Scan()
	s.write("saved/.envrc", "mine")
	if !s.exists(".envrc") {
		t.Fatalf("nothing was planted: %s", lines.Text())
	}
	must(t, engine.Process.Kill())
	if !eventually(func() bool { return !s.exists(".envrc") && !s.exists(".vscode") && !s.exists("new/.git/config") }) {
		t.Fatal("a planted file stays")
	}
	kept, _ := os.ReadFile(filepath.Join(s.home, "taken-out", s.path(".envrc.txt")))
	got := string(kept) + s.read("notes") + s.read("old/.mcp.json") + s.read("saved/.envrc")
	if got != "planted\nx\nminemine" {
		t.Errorf("the copy and the other files hold %q", got)
	}
}

func TestADependencyFolderGetsNoOrdinaryName(t *testing.T) {
	notQuick(t, "it runs many scripts")
	need(t, "git")
	s := sandboxed(t)
	s.works(Outside, "git init -q node_modules/shipped; git -C node_modules/shipped config core.fsmonitor x")
	s.works(Sandbox, "cd node_modules; mkdir -p env later moved plain/.vscode code/.vscode; "+
		"touch env/.envrc moved/.mcp.json code/.vscode/tasks.json plain/.vscode/extensions.json")
	for planted, scripts := range map[string][]string{
		"moved/.mcp.json": {"mv node_modules/moved moved"},
		".vscode":         {"ln -s node_modules/code/.vscode .vscode"},
		"a":               {"ln -s node_modules/env a"},
		"b":               {"ln -s node_modules/code b"},
		"c":               {"ln -s node_modules/shipped c"},
		"d":               {"ln -s node_modules/later d", "test -L d; touch node_modules/later/.mcp.json"},
		"e":               {`mkdir -p "$GOCACHE/e"; touch "$GOCACHE/e/.envrc"; ln -s "$GOCACHE/e" e`},
		"f/.git":          {"mkdir f; echo gitdir: ../node_modules/shipped/.git > f/.git"},
		"g/.git": {
			"mkdir g h; git init -q h/shipped; echo gitdir: ../h/shipped/.git > g/.git",
			"test -f g/.git; rm -r h; ln -s node_modules h",
		},
	} {
		for _, script := range scripts {
			s.works(Sandbox, script)
		}
		if s.exists(planted) {
			t.Errorf("%s was left: %q", planted, scripts)
		}
	}
	s.works(Sandbox, "ln -s node_modules/plain public; mkdir part; ln -s ../node_modules part/node_modules")
	s.works(Sandbox, "test -d public; test -d part/node_modules; test -f node_modules/env/.envrc")
}

func TestWhatTheOwnersGitRunsIsLockedUnderAnyName(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.write("node_modules/.store/hooks/pre-commit", "kept")
	s.write("scripts/check", "kept")
	s.write("scripts/push", "kept")
	s.works(Outside, `git init -q; git init -q other; mkdir -p .git/hooks .husky; ln -s .store node_modules/x
		git config core.hooksPath node_modules/x/hooks; git config include.path ../shared.ini
		printf '[alias]\nlong = a \\\n b\n' >> .git/config; git -C other config core.hooksPath tools/hooks
		ln -s ../../scripts/check .git/hooks/pre-commit; ln -s ../scripts/push .husky/pre-push`)
	s.fails(Sandbox, "echo x > node_modules/x/hooks/pre-commit", "touch node_modules/x/hooks/pre-push",
		"rm node_modules/x", "mv node_modules old", "echo x > scripts/check", "echo x > scripts/push",
		"echo x > shared.ini", "mkdir -p other/tools/hooks", "rmdir other/tools; ln -s ../scripts other/tools",
		"mkdir -p t/hooks; mv t other/tools")
	s.works(Sandbox, "touch scripts/new node_modules/x/new f; ln -s ../f scripts; rm scripts/f; mv f scripts")

	r := requestFor(&Spec{Scope: s.scope()})
	for name, want := range map[string]bool{
		"node_modules/.store/hooks/new": true, "scripts/check": true, "shared.ini": true, "other/tools/hooks/x": true,
		"scripts/new": false, "tools/hooks/x": false,
	} {
		if r.Rules.RunsByItself(r.Subject, s.path(name)) != want {
			t.Errorf("for the file tools, %s runs by itself: %t", name, !want)
		}
	}
}

func TestEveryNameOfASecretIsHidden(t *testing.T) {
	s := sandboxed(t)
	s.write(".env", "CANARY")
	s.write("secrets/a", "CANARY")
	s.write("plain", "plain")
	s.works(Outside, "mkdir -p node_modules/x notes; ln .env node_modules/x/copy; ln plain plain2")
	s.fails(Sandbox, "cat node_modules/x/copy", "mv node_modules/x y")
	s.works(Outside, "ln secrets/a notes/a")
	s.fails(Sandbox, "cat notes/a")
	s.works(Outside, "mv notes moved")
	s.fails(Sandbox, "cat moved/a")
	s.works(Sandbox, "cat plain plain2")
	given := s.shell(t, Spec{Read: []string{s.path(".env")}})
	if got := given.run("cat .env node_modules/x/copy moved/a 2> /dev/null"); got != strings.Repeat("CANARY", 2) {
		t.Errorf("got %q", got)
	}

	r := requestFor(&Spec{Scope: s.scope()})
	isSecret := func(name string) bool { return r.Rules.IsSensitive(r.Subject, s.path(name)) }
	if !isSecret("node_modules/x/copy") || !isSecret("moved/a") || isSecret("plain2") {
		t.Error("the file tools judge the other names wrongly")
	}
	must(t, os.Link(s.path("plain"), s.path("new.key")))
	if !isSecret("plain2") {
		t.Error("the file tools miss a new name")
	}
}
