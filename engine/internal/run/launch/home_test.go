package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/engine/internal/base/environ"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

func TestHomeIsClosedButForToolchainsAndSetUp(t *testing.T) {
	s := sandboxed(t)
	for _, name := range []string{
		"~/Documents/a", "~/.config/unheard-of/token", "~/dotfiles/secrets", "~/dotfiles/.git/config", "~/.secrets.sh",
		"~/code/tool/.env", "~/.local/share/notes/a", "~/.cargo/credentials.toml", "~/go/src/project/a",
	} {
		s.write(name, "CANARY")
	}
	s.write("~/.box/shims/one", "#!/bin/sh\ncat ~/.box/versions/1/word\n")
	s.write("~/.box/versions/1/word", "1")
	s.write("~/code/tool/bin/two", "#!/bin/sh\ncat ~/code/tool/share/word\n")
	s.write("~/code/tool/share/word", "2")
	s.write("~/.apps/three/bin/three", "#!/bin/sh\ncat ~/.apps/three/word\n")
	s.write("~/.apps/three/word", "3")
	s.write("~/dotfiles/bashrc", "source ~/.more.sh\n. \"$HOME/.secrets.sh\"\n")
	s.write("~/.more.sh", "4")
	s.write("~/.local/bin/other", "")
	must(t, os.Symlink("../../.apps/three/bin/three", s.path("~/.local/bin/three")))
	must(t, os.Symlink("dotfiles/bashrc", s.path("~/.bashrc")))
	// A command can make a link in a folder of the project that is on the PATH.
	s.write("bin/own", "")
	must(t, os.Symlink(s.path("~/Documents/a"), s.path("bin/planted")))
	folders := []string{s.path("~/.box/shims"), s.path("~/code/tool/bin"), s.path("~/.local/bin"), s.path("bin")}
	env := overlay(s.Environ(), []string{"PATH=" + strings.Join(folders, ":") + ":" + os.Getenv("PATH")})
	s.environ = func() []string { return env }

	if out := s.works(Sandbox, "one; two; three; cat ~/.more.sh; grep -c source ~/.bashrc"); out != "12341\n" {
		t.Errorf("got %q", out)
	}
	for _, place := range []Place{Sandbox, ReadOnly} {
		if out, _ := s.try(place, "grep -Rs 'CANAR[Y]' ~"); out != "" {
			t.Errorf("got %s", out)
		}
	}
	s.write("~/.rustup/new", "installed meanwhile")
	s.works(Sandbox, "cat ~/.rustup/new")
}

func TestALinkedProgramOnThePathWorksFromTheTemporaryFolder(t *testing.T) {
	s := sandboxed(t)
	packages := filepath.Join(t.TempDir(), "node_modules")
	must(t, os.MkdirAll(packages+"/.bin", 0o755))
	must(t, os.MkdirAll(packages+"/tool", 0o755))
	must(t, os.WriteFile(packages+"/tool/main", []byte("#!/bin/sh\necho works\n"), 0o755))
	must(t, os.Symlink("../tool/main", packages+"/.bin/tool"))
	env := overlay(s.Environ(), []string{"PATH=" + packages + "/.bin:" + os.Getenv("PATH")})
	s.environ = func() []string { return env }
	if out := s.works(Sandbox, "tool"); out != "works\n" {
		t.Errorf("got %q", out)
	}
}

func TestAWorkspaceThatHoldsTheHomeOpensOnlyTheWorkingFolder(t *testing.T) {
	s := sandboxed(t)
	s.write("~/Documents/a", "CANARY")
	s.write("~/.config/app/token", "CANARY")
	project := s.project
	for _, s.project = range []string{s.user, s.path("~/..")} {
		for dir, writes := range map[string]bool{project: true, s.user: false} {
			var out transcript
			p, err := s.Start(t.Context(), Spec{
				Scope: s.scope(), Dir: dir, Stdout: &out,
				Argv: []string{"sh", "-c", "touch made && echo wrote; grep -rs 'CANAR[Y]' ~"},
			})
			must(t, err)
			fields := tool.Fields{}
			p.AddReport(fields, "", p.Wait().Code != 0)
			hint, _ := fields["hint"].(string)
			if out.String() != map[bool]string{true: "wrote\n"}[writes] || !strings.Contains(hint, "owner's home") {
				t.Errorf("in %s: %q, with the hint %q", dir, out.String(), hint)
			}
		}
	}
}

func TestAPrivateHomeIsWritableAndHasTheToolchains(t *testing.T) {
	s := sandboxed(t)
	s.write("~/.gitconfig", "mine")
	s.write("~/.claude/settings.json", "CANARY")
	s.write("~/../state/private/.claude/settings.json", " copy")
	var out transcript
	exit, err := s.Run(t.Context(), Spec{
		Scope: s.scope(), Home: s.path("~/../state/private"), Stdout: &out, Stderr: &out,
		Argv: []string{"sh", "-ec", "cat ~/.gitconfig ~/.claude/settings.json; touch ~/.bashrc here"},
	})
	must(t, err)
	if exit.Code != 0 || out.String() != "mine copy" || !s.exists("~/../state/private/.bashrc") ||
		s.exists("~/.bashrc") {
		t.Errorf("%+v: %s", exit, out.String())
	}
}

func TestACommandHasNoMoreThanItsSession(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.works(Outside, "git init -q; "+commit)
	scripts := []string{"cat f", "touch new", "git log", "git branch -f topic"}
	all := []policy.Permission{policy.FilesRead, policy.FilesWrite, policy.GitRead, policy.GitWrite}
	for granted := range len(all) + 1 {
		scope := s.scope()
		scope.Subject.Permissions = all[:granted]
		for needs, script := range scripts {
			exit, err := s.Run(t.Context(), Spec{Scope: scope, Argv: []string{"sh", "-c", script}})
			must(t, err)
			if (exit.Code == 0) != (needs < granted) {
				t.Errorf("with %v, %s ended with %d", all[:granted], script, exit.Code)
			}
		}
	}
}

func TestAnAppFromTheFinderGetsALocale(t *testing.T) {
	if environ.Get(withLocale(nil, "darwin"), "LANG") != "en_US.UTF-8" ||
		len(withLocale([]string{"LC_CTYPE=ja_JP.SJIS"}, "darwin")) != 1 {
		t.Error("a locale is set exactly where there is none")
	}
}
