package launch

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const commit = "date >> f; echo $$ >> f; git add f; git commit -qm change"

func TestGitCommitsButCannotBeMadeToRunPrograms(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.works(Outside, "git init -q --template=; "+commit)
	s.works(Sandbox,
		commit+"; git checkout -qb topic; echo x >> f; git stash -q; git gc -q; git worktree list; git status --short")
	s.fails(Sandbox, "git config core.fsmonitor x", "mv .git old")
	s.try(Sandbox, "mkdir -p .git/hooks; touch .git/hooks/pre-commit")
	s.try(Sandbox, "echo ../x > .git/commondir")
	if s.exists(".git/commondir") || s.exists(".git/hooks") {
		t.Error("a way to run programs was left")
	}
}

func TestWorktreesSubmodulesAndSubfoldersCommit(t *testing.T) {
	notQuick(t, "it runs Git in four sandboxes")
	need(t, "git")
	s := sandboxed(t)
	s.works(Outside, "git init -q ~/lib; (cd ~/lib; "+commit+"); git init -q; mkdir part; "+commit+
		"; git -c protocol.file.allow=always submodule -q add ~/lib deps/lib; git commit -qm lib; "+
		"git worktree add -q ~/linked")
	s.works(Sandbox, "cd deps/lib; "+commit+"; cd ../..; git commit -qam bump")
	s.fails(Sandbox, "git -C deps/lib config a.b c", "echo 'gitdir: x' > deps/lib/.git",
		"mv .git/modules/deps .git/modules/x",
		"echo x > .git/worktrees/linked/commondir")
	main := s.project
	for _, s.project = range []string{s.path("~/linked"), s.path("deps/lib"), s.path("part")} {
		s.works(Sandbox, commit)
		s.fails(Sandbox, "git config a.b c", `touch "$(git rev-parse --git-path hooks)/x"`, "touch "+main+"/x")
	}
	s.project = main
	if s.works(Outside, "git -C ~/linked rev-list --count HEAD") != "3\n" {
		t.Error("the worktree's commit was lost")
	}
}

func TestAGitFileDoesNotOpenSomeoneElsesRepository(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.works(Outside, "git init -q ~/other")
	s.works(Sandbox, "echo gitdir: ~/other/.git > .git")
	s.fails(Sandbox, "touch ~/other/.git/x")
}

func TestAPrefixPutsAHookInside(t *testing.T) {
	s := sandboxed(t)
	s.write("sub/a", "")
	prefix, release, err := s.Prefix(s.scope())
	must(t, err)
	defer release()
	var out transcript
	_, err = s.Run(t.Context(), Spec{
		Scope: s.scope(), Place: Outside, Dir: s.path("sub"), Env: []string{"GIT_DIR=x", "A_TOKEN=y"}, Stdout: &out,
		Stdin: strings.NewReader("in "),
		Argv:  append(prefix, "sh", "-c", `cat; echo "$GIT_DIR[$A_TOKEN]"; touch here ~/there`),
	})
	must(t, err)
	if out.String() != "in x[]\n" || !s.exists("sub/here") || s.exists("~/there") {
		t.Errorf("got %q", out.String())
	}
}

func TestGoTest(t *testing.T) {
	notQuick(t, "it compiles Go's standard library into an empty cache")
	s := sandboxed(t)
	s.write("go.mod", "module m\n")
	s.write("m_test.go", "package m\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n")
	if out := s.works(Sandbox, "go test -vet=off ."); !strings.HasPrefix(out, "ok") {
		t.Error(out)
	}
}

func TestNpmInstall(t *testing.T) {
	notQuick(t, "it runs npm")
	need(t, "npm")
	s := sandboxed(t)
	s.write("dep/package.json", `{"name":"dep","version":"1.0.0","scripts":{"install":"touch built"}}`)
	s.write("package.json", `{"name":"m","version":"1.0.0"}`)
	s.works(Sandbox,
		"npm pack --offline ./dep; npm install --offline --no-audit ./dep-1.0.0.tgz; test -f node_modules/dep/built")
}

func TestCargoBuild(t *testing.T) {
	notQuick(t, "it compiles a Rust program")
	need(t, "cargo")
	s := sandboxed(t)
	if home, err := exec.Command("rustup", "show", "home").Output(); err == nil {
		s.setenv("RUSTUP_HOME=" + strings.TrimSpace(string(home)))
	}
	s.write("Cargo.toml", "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
	s.write("src/main.rs", "fn main() { println!(\"built\") }\n")
	if out := s.works(Sandbox, "cargo build -q --offline; target/debug/m"); out != "built\n" {
		t.Error(out)
	}
}

func TestADevServerIsReachedFromOutside(t *testing.T) {
	need(t, "node")
	s := sandboxed(t)
	const server = `const s = require("http").createServer((q, r) => r.end("served"))
		s.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + s.address().port))`
	var out transcript
	_, err := s.Start(t.Context(), Spec{
		Scope: s.scope(), Argv: []string{"node", "-e", server}, Stdout: &out, Stderr: os.Stderr,
	})
	must(t, err)
	out.await(t, "\n")
	response, err := http.Get(strings.TrimSpace(out.String()))
	must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "served" {
		t.Errorf("got %q", body)
	}
}
