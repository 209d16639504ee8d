package launch

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"belay/engine/internal/policy"
)

func TestOnlyTheWorkspaceAndPrivateFoldersAreWritable(t *testing.T) {
	s := sandboxed(t)
	s.write("~/other/a", "kept")
	s.works(Sandbox, `echo a > a; echo t > "$TMPDIR/t"; mkdir -p "$GOCACHE"; echo c > "$GOCACHE/c"`)
	if out := s.works(Sandbox, `cat a "$TMPDIR/t" "$GOCACHE/c"`); out != "a\nt\nc\n" {
		t.Errorf("got %q", out)
	}
	s.fails(Sandbox, "echo x > ~/x", "echo x > ~/other/a", "chmod 600 ~/other/a", "ln -s ~/other l; echo x > l/a",
		"ln ~/other/a hard")
	s.fails(ReadOnly, "echo x > a", "echo x > /tmp/belay-test", "rm a")
	s.project = s.path("~/other")
	s.fails(Sandbox, `cat "$GOCACHE/c"`)
}

func TestSecretsAreHidden(t *testing.T) {
	s := sandboxed(t)
	s.setenv("GITHUB_TOKEN=CANARY", "CODEX_HOME="+s.path("~/moved"), "PLAIN=seen")
	secrets := []string{
		"~/.ssh/id_test", "~/.netrc", "~/.claude.json", "~/moved/config.toml", "~/../state/key",
		"~/dotfiles/aws/credentials",
	}
	for _, name := range secrets {
		s.write(name, "CANARY")
	}
	must(t, os.Symlink("dotfiles/aws", s.path("~/.aws")))
	s.write("~/.npmrc", "fund=false\n//r.example/:_authToken=CANARY\n")
	for _, place := range []Place{Sandbox, ReadOnly} {
		out, _ := s.try(place, "set +e; env; cat ~/.npmrc ${npm_config_userconfig:-} "+strings.Join(secrets, " "))
		if strings.Contains(out, "CANARY") || !strings.Contains(out, "PLAIN=seen") ||
			strings.Contains(out, "fund=false") != (place == Sandbox) {
			t.Errorf("got %s", out)
		}
	}
}

func TestBlockedPathsHold(t *testing.T) {
	s := sandboxed(t)
	for _, name := range []string{
		"a/b/Docs/x", "a/b/free", "gen/1.lock", "gen/1.txt", "private/x", "real/x", "key.pem",
	} {
		s.write(name, "kept")
	}
	must(t, os.Symlink("real", s.path("alias")))
	s.block(policy.Change, "a/b/docs/**")
	s.block(policy.Overwrite, "**/*.{lock,sum}")
	s.block(policy.Change, "alias/x")
	s.block(policy.Read, "private")
	s.block(policy.Sensitive, "*")
	s.fails(Sandbox, "echo x > a/b/Docs/x", "touch a/b/Docs/new", "rm -r a/b/Docs", "mv a/b a/c", "mv a z",
		"mv a/b/Docs a/b/e",
		"echo x > gen/1.lock", "mv gen/1.txt gen/1.lock", "ln gen/1.lock hard; echo x > hard", "echo x > real/x",
		"cat private/x", "mv private public", "cat key.pem")
	// A folder that is pinned is still one file system with the rest.
	s.works(Sandbox, "cat a/b/Docs/x; ln a/b/free linked; echo x > gen/1.txt")
	if got := s.read("a/b/Docs/x") + s.read("gen/1.lock") + s.read("real/x"); got != "keptkeptkept" {
		t.Errorf("got %q", got)
	}
}

func TestABlockOnEverythingClosesTheWorkspace(t *testing.T) {
	s := sandboxed(t)
	s.rules.Blocks = []policy.PathRule{{Folder: s.user, Class: policy.Change, Pattern: "**"}}
	s.fails(Sandbox, "touch a")
	s.works(Sandbox, `touch "$TMPDIR/a"`)
}

func TestBlockedPathsThatDoNotExistCannotBeMade(t *testing.T) {
	s := sandboxed(t)
	s.block(policy.Change, "out/site/**")
	s.block(policy.Change, "**/*.release")
	s.works(Sandbox, "test -z \"$(ls -A)\"")
	s.fails(Sandbox, "mkdir -p out/site", "echo x > out/a.release", "ln -s b.release l; echo x > l",
		"echo x > c; mv c c.release")
	s.try(Sandbox, "rmdir out; mkdir -p made/site; echo x > made/site/a; mv made out")
	s.works(Sandbox, "mkdir -p out; echo mine > out/beside")
	if s.read("out/beside") != "mine\n" || s.exists("out/site/a") {
		t.Error("a folder that was moved into place brought a blocked file")
	}
}

func TestReadOnlyHidesSensitiveFilesAsTheyAppear(t *testing.T) {
	s := sandboxed(t)
	s.write("a.txt", "TOKEN is documented")
	for _, name := range []string{".env", "deep/er/Server.PEM", "secrets/plain.txt", "deep/.ssh/config"} {
		s.write(name, "TOKEN=CANARY")
		if out, _ := s.try(ReadOnly, "grep -r TOKEN ."); strings.Contains(out, "CANARY") ||
			!strings.Contains(out, "documented") {
			t.Errorf("with %s: %s", name, out)
		}
	}
}

func TestManyMatchesAreAllMasked(t *testing.T) {
	notQuick(t, "it makes hundreds of mounts")
	s := sandboxed(t)
	for i := range 300 {
		s.write(fmt.Sprintf("d%d/%d.pem", i%40, i), "CANARY")
		s.write(fmt.Sprintf("d%d/%d.gen", i%40, i), "kept")
	}
	s.write("d1/secrets/a", "CANARY")
	s.write("d1/free", "documented")
	if out, _ := s.try(ReadOnly, "grep -r -e CANARY -e documented . 2> /dev/null"); out != "./d1/free:documented\n" {
		t.Errorf("got %s", out)
	}
	s.block(policy.Change, "**/*.gen")
	s.fails(Sandbox, "echo x > d39/279.gen", "rm d0/0.gen", "mv d7 moved")
	s.works(Sandbox, "cat d0/0.gen; ln d1/free d2/free; echo x > d1/free")
	if runtime.GOOS == "linux" {
		s.works(Sandbox, `test $((0x$(sed -n 's/CapPrm:.//p' /proc/self/status) & 1 << 21)) = 0`) // CAP_SYS_ADMIN
	}
	prefix, release, err := s.Prefix(s.scope())
	must(t, err)
	defer release()
	exit, err := s.Run(t.Context(), Spec{
		Scope: s.scope(), Place: Outside, Argv: append(prefix, "sh", "-c", "touch new; echo x > d0/0.gen"),
	})
	must(t, err)
	if exit.Code == 0 || !s.exists("new") {
		t.Errorf("behind a prefix: %+v", exit)
	}
}

func TestManyBlockedNamesCannotBeCreated(t *testing.T) {
	s := sandboxed(t)
	s.write("there/kept", "kept")
	s.block(policy.Change, "there")
	for i := range 40 {
		s.block(policy.Change, fmt.Sprintf("deep/vendor%d/**", i))
	}
	s.fails(Sandbox, "mkdir -p deep/vendor39 && touch deep/vendor39/a", "rm there/kept")
	s.works(Sandbox, "touch free")
}

func TestAWorkspaceInTheTemporaryFolder(t *testing.T) {
	sandboxed(t)
	s := scratchIn(t, t.TempDir())
	s.write("~/.ssh/id_test", "CANARY")
	s.write("docs/a", "kept")
	s.block(policy.Change, "docs")
	s.works(Sandbox, "touch a")
	s.works(ReadOnly, "cat a")
	s.fails(Sandbox, "cat ~/.ssh/id_test", "touch docs/b")
	if !s.exists("a") {
		t.Error("the file did not reach the workspace")
	}
}

func listen(t *testing.T, network, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	return listener
}

func TestBelaysSocketIsOutOfReach(t *testing.T) {
	need(t, "perl")
	s := sandboxed(t)
	dial := func(path string) string {
		listen(t, "unix", path)
		return "perl -MIO::Socket::UNIX -e 'exit !IO::Socket::UNIX->new(shift)' " + path
	}
	s.works(Sandbox, dial(s.path("s")))
	own := dial(filepath.Join(s.home, "s"))
	s.works(Outside, own)
	s.fails(Sandbox, own)
	s.fails(ReadOnly, own)
}

func TestAProgramAllowanceIsForThatProgram(t *testing.T) {
	s := sandboxed(t)
	s.write("~/data/a", "")
	s.write("~/.ssh/a", "")
	touch, err := s.LookPath("touch")
	must(t, err)
	touch, _ = filepath.EvalSymlinks(touch)
	run := func(name string) *Process {
		p, err := s.Start(t.Context(), Spec{Scope: s.scope(), Argv: []string{"touch", s.path(name)}})
		must(t, err)
		p.Wait()
		return p
	}
	s.rules.Programs = []policy.ProgramAllowance{{Program: touch, Writable: []string{s.path("~/data"), s.home}}}
	run("~/data/b")
	run("~/../state/b")
	s.fails(Sandbox, "touch ~/data/c")
	s.rules.Programs[0].Unisolated = true
	if p := run("~/d"); p.Isolated || !s.exists("~/d") || !s.exists("~/data/b") || s.exists("~/../state/b") {
		t.Error("the allowance did not open exactly its folders")
	}
}

func TestTighteningEndsTheSandboxesThatItChanges(t *testing.T) {
	s := sandboxed(t)
	off := policy.Rules{Folders: map[string]policy.Folder{s.project: {Sandbox: new(false)}}}
	block := func(folder string, class policy.Class) policy.Rules {
		return policy.Rules{Blocks: []policy.PathRule{{Folder: folder, Class: class, Pattern: "docs"}}}
	}
	for name, c := range map[string]struct {
		from, to policy.Rules
		ends     bool
	}{
		"a block":      {to: block(s.project, policy.Change), ends: true},
		"a read block": {to: block("", policy.Read), ends: true},
		"network off": {
			to: policy.Rules{Folders: map[string]policy.Folder{s.project: {Network: new(false)}}}, ends: true,
		},
		"sandbox on":           {from: off, ends: true},
		"sandbox off":          {to: off},
		"a block removed":      {from: block(s.project, policy.Change)},
		"a block elsewhere":    {to: block(s.path("~/other"), policy.Change)},
		"a block on executing": {to: block(s.project, policy.Execute)},
	} {
		s.rules = c.from
		scope := s.scope()
		s.RulesChanged(scope.Rules)
		spec := Spec{Scope: scope, Argv: []string{"sleep", "600"}}
		p, err := s.Start(t.Context(), spec)
		must(t, err)
		s.RulesChanged(policy.Compile(c.to))
		if !c.ends {
			p.End()
		} else if _, err := s.Start(t.Context(), spec); err == nil {
			t.Errorf("%s: a call planned under the old rules started", name)
		}
		if exit := p.Wait(); exit.Revoked != c.ends {
			t.Errorf("%s: %+v", name, exit)
		}
	}
}

func TestWithoutBubblewrapCommandsRunAndTheNoticeSaysHow(t *testing.T) {
	if runtime.GOOS != "linux" {
		return
	}
	s := newScratch(t)
	env := s.Environ()
	s.environ = func() []string { return env }
	t.Setenv("PATH", s.project)
	if !s.Unisolated(s.scope(), "") || !strings.Contains(s.Notice(), "apt install bubblewrap") {
		t.Errorf("notice: %q", s.Notice())
	}
	s.works(Sandbox, "true")
	s.write("bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
	if notice := New(s.home).Notice(); !strings.Contains(notice, "uid map") {
		t.Errorf("notice: %q", notice)
	}
}
