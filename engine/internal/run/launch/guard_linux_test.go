package launch

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// shell is a program that runs on, and takes one line at a time.
type shell struct {
	*Process
	t     *testing.T
	typed io.WriteCloser
	out   transcript
	lines int
}

func (s *scratch) shell(t *testing.T, spec Spec) *shell {
	t.Helper()
	input, typed := io.Pipe()
	sh := &shell{t: t, typed: typed}
	if spec.Scope == nil {
		spec.Scope = s.scope()
	}
	spec.Argv, spec.Stdin, spec.Stdout, spec.Stderr = []string{"sh"}, input, &sh.out, &sh.out
	var err error
	sh.Process, err = s.Start(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { must(t, typed.Close()) })
	return sh
}

// run returns a line's output.
func (sh *shell) run(line string) string {
	sh.t.Helper()
	sh.lines++
	_, err := io.WriteString(sh.typed, line+"\necho '<end>'\n")
	must(sh.t, err)
	if !eventually(func() bool { return strings.Count(sh.out.String(), "<end>\n") == sh.lines }) {
		sh.t.Fatalf("%s did not end: %s", line, sh.out.String())
	}
	return strings.Split(sh.out.String(), "<end>\n")[sh.lines-1]
}

func TestNothingThatRunsByItselfIsLeft(t *testing.T) {
	notQuick(t, "it runs twenty scripts, and one waits a second")
	need(t, "git")
	need(t, "perl")
	s := sandboxed(t)
	var mu sync.Mutex
	var kept []string
	s.KeepRemoved = func(_, _, path string, remove func() error) error {
		mu.Lock()
		defer mu.Unlock()
		kept = append(kept, filepath.Base(path))
		return remove()
	}
	s.works(Outside, "git init -q")
	for planted, script := range map[string]string{
		"a/b/c/.envrc":              "mkdir -p a/b/c; cd a/b/c; echo x > .envrc",
		".MCP.json":                 "echo x > .MCP.json",
		"b/.envrc":                  "mkdir b; echo x > t; mv t b/.envrc",
		".zshrc":                    "echo x > t; ln t .zshrc",
		".profile":                  "ln -s t .profile",
		".bashrc":                   "ln -s .bashrc dangling; echo x > dangling",
		".vscode/tasks.json":        "mkdir v; echo x > v/tasks.json; mv v .vscode",
		"c/.vscode":                 "mkdir -p c/v; echo x > c/v/tasks.json; ln -s v c/.vscode",
		"d/.envrc":                  "mkdir -p node_modules/d; echo x > node_modules/d/.envrc; mv node_modules/d d",
		"e/.envrc":                  "mkdir e; exec 7< e; echo x > /dev/fd/7/.envrc",
		"f/.envrc":                  "mkdir f; echo x > /proc/self/cwd/f/.envrc",
		"g/h/.envrc":                "mkdir -p g/h; echo x > g/h/.envrc; chmod 0 g/h g",
		"j/.envrc":                  "mkdir i; echo x > i/.envrc; mv i j",
		"k/.envrc":                  "mkdir k; mkfifo k/.envrc",
		".gitmodules":               `printf '[submodule "a"]\nupdate = !x\n' > .gitmodules`,
		".git/commondir":            "echo ../x > .git/commondir",
		"one/.git/hooks/pre-commit": "git init -q one; echo x > one/.git/hooks/pre-commit",
		"two/.git/config":           "git init -q two; git -C two config core.fsmonitor x",
		"bare/hooks/update":         "git init -q --bare bare; mv bare/hooks/update.sample bare/hooks/update",
		"three/.git":                `mkdir three; git init -q /tmp/r; echo "gitdir: /tmp/r/.git" > three/.git`,
		"four/.git/config": "git init -q four; exec 7>> four/.git/config; " +
			`perl -e 'select undef, undef, undef, 0.9'; printf '[core]\nfsmonitor = x\n' >&7`,
	} {
		s.works(Sandbox, script)
		mu.Lock()
		if s.exists(planted) || !slices.Contains(kept, filepath.Base(planted)) {
			t.Errorf("%s was left, or not kept: %s", planted, script)
		}
		kept = nil
		mu.Unlock()
	}
}

func TestOrdinaryWorkIsLeftAlone(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.KeepRemoved = func(_, _, path string, _ func() error) error {
		t.Errorf("%s was taken out", path)
		return nil
	}
	s.works(Sandbox, "git init -q lib; cd lib; "+commit+"; git clone -q . ../copy; git worktree add -q ../tree")
	s.works(Sandbox, "git -C copy config user.name Other; git -C tree status; git -C lib branch secrets-fix")
	s.works(Sandbox, "rm -rf copy")
	s.works(Sandbox, "mkdir -p node_modules/a/.vscode src/hooks .vscode; git -C lib log secrets-fix; "+
		"touch node_modules/a/.vscode/settings.json node_modules/a/.npmrc "+
		"src/hooks/use.js src/config .vscode/extensions.json")
	s.works(Sandbox, "rm -r node_modules; mv src source")
}

func TestAPlantedFileGoesWhileItsCommandRunsAndTheOwnersStays(t *testing.T) {
	s := sandboxed(t)
	s.write(".envrc", "first")
	sh := s.shell(t, Spec{})
	sh.run("(while :; do echo x > busy; sleep 0.05; done) & echo x > .mcp.json")
	if !eventually(func() bool { return !s.exists(".mcp.json") }) {
		t.Fatal("the planted file stays")
	}
	s.write(".mcp.json", "mine")
	s.write("deep/.vscode/tasks.json", "mine")
	s.write("saved", "mine")
	must(t, os.Rename(s.path("saved"), s.path(".envrc")))
	sh.run("echo x >> .envrc")
	must(t, sh.NextCommand(""))
	sh.run("echo x >> .mcp.json; rm -f .envrc; mv deep elsewhere")
	sh.End()
	sh.Wait()
	if got := s.read(".mcp.json") + s.read("deep/.vscode/tasks.json") + s.read(".envrc"); got != "mineminemine" {
		t.Errorf("the owner's files hold %q", got)
	}
}

func TestALinkedFileThatRunsByItselfIsLockedAtBothEnds(t *testing.T) {
	s := sandboxed(t)
	s.write("scripts/env", "kept")
	must(t, os.Symlink("scripts/env", s.path(".envrc")))
	s.fails(Sandbox, "echo x > .envrc", "echo x > scripts/env", "rm .envrc", "mv scripts other")
}

func TestSecretsFollowTheFiles(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.write("app/.env", "CANARY")
	s.write("secrets/a", "CANARY")
	s.write("secrets/b", "given")
	s.fails(Sandbox, "cat app/.env", "mv app node_modules", "ln app/.env copy", "cat secrets/a")
	s.works(Sandbox, "echo own > test.key; sleep 0.3; cat test.key")
	given := s.shell(t, Spec{Read: []string{s.path("secrets/b")}})
	if out := given.run("cat secrets/b secrets/a 2> /dev/null"); out != "given" {
		t.Errorf("got %q", out)
	}
	pid := strings.TrimSpace(given.run("echo $$"))
	s.fails(Sandbox, "cat secrets/b", "cat /proc/"+pid+"/cwd/secrets/b", "cat /proc/1/root"+s.path("secrets/b"))

	must(t, os.Remove(s.path("app/.env")))
	s.works(Sandbox, "mv app moved")
	s.works(Outside, "git init -q; git add secrets")
	s.works(Sandbox, "cat secrets/a")
}

func TestNoCommandEndsOrEntersTheSandboxItself(t *testing.T) {
	s := sandboxed(t)
	sh := s.shell(t, Spec{})
	s.try(Sandbox, "for signal in HUP INT QUIT ABRT SEGV TERM KILL STOP; do kill -s $signal 1; done")
	s.fails(Sandbox, "cat /proc/1/environ", "ls /proc/1/root/", "readlink /proc/1/fd/2")
	s.works(Sandbox, `test $((0x$(sed -n 's/CapPrm:.//p' /proc/self/status) & ~11)) = 0`) // root keeps three
	if out := sh.run("echo still"); out != "still\n" {
		t.Errorf("got %q", out)
	}
}

func TestAHiddenSecretIsNoFileAndDoesNotSeemToChange(t *testing.T) {
	s := sandboxed(t)
	s.write(".env", "CANARY")
	s.works(Sandbox, "test -e .env; test ! -f .env; test ! .env -ef /dev/null")
}
