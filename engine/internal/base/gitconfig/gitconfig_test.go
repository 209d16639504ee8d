package gitconfig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/engine/internal/project/git/gittest"
)

func TestHarmless(t *testing.T) {
	for want, settings := range map[bool][]string{
		true: {
			"user.name=$(x)", "pull.rebase=true", "color.diff.old=red", "branch.a.b.remote=origin",
			"remote.o.url=../x y", "remote.o.url=git@example.test:a/b.git",
			"remote.o.url=https://u:p%40@example.test/x",
			"remote.o.url=ssh://git@[::1]:22/x", "remote.o.url=file:///srv/x", "submodule.s.update=rebase",
		},
		false: {
			"core.fsmonitor=x", "core.hookspath=x", "core.worktree=/", "core.bare=true", "core.editor=x",
			"alias.s=status", "include.path=x", "includeif.a.path=x", "url.a.insteadof=b",
			"http.proxy=x", "filter.a.clean=x",
			"remote.o.uploadpack=x", "remote.o.mirror=true", "submodule.s.update=!x", "unknown.key=1",
			"remote.o.url=ext::sh x", "remote.o.url=helper://x", "remote.o.url=-oProxyCommand=x:y",
			"remote.o.url=ssh://-oProxyCommand=x/y", "remote.o.url=ssh://%2dx/y", "remote.o.url=ssh://`x`/y",
			"remote.o.url=a::https://x", "branch.b.remote=ext::x", "remote.o.url=https://x/\ny",
		},
	} {
		for _, text := range settings {
			key, value, _ := strings.Cut(text, "=")
			if (Setting{key, value}).Harmless() != want {
				t.Errorf("%q: want %v", text, want)
			}
		}
	}
}

func TestWhatGitWritesIsInert(t *testing.T) {
	top := gittest.Init(t, t.TempDir())
	gittest.Init(t, filepath.Join(top.Dir, "source")).Commit("first", "a", "a")
	top.Git("clone", "-q", "--mirror", "source", "mirror")
	top.Git("submodule", "add", "-q", "./source", "lib")
	for _, name := range []string{".git", "mirror", ".git/modules/lib"} {
		dir, text := filepath.Join(top.Dir, name), top.Read(name+"/config")
		if !StartsNoProgram(dir, []byte(text)) ||
			!StartsNoProgram(dir, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))) {
			t.Errorf("%s is refused:\n%s", name, text)
		}
		for _, more := range []string{
			"[core]\npager = x", "[core] pager = x", "[core]\nworktree = ..", "[user]\nname=\\",
		} {
			if StartsNoProgram(dir, []byte(text+more)) {
				t.Errorf("%s passes with %q", name, more)
			}
		}
	}
}

func TestWhatIsParsedIsWhatGitReads(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	piece := rapid.SampledFrom([]string{
		"\n[core]\n", "\n[A \"b.C\"]\n", "\nKey = ", "\nkey=", "\nflag\n", "\n", "\r\n", "x", "x", " ", `"a b"`, `\\`,
		`\n`, `\`, `"`, "#", ";", "[x]", "=", "\r",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "[s]\nk = " + strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces"), "")
		settings, err := parse(text)
		if err != nil {
			return
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		listing, err := exec.Command("git", "config", "--file", file, "--list", "-z").Output()
		if err != nil {
			return // Git runs nothing under a config that it cannot read
		}
		items := strings.Split(strings.TrimSuffix(string(listing), "\x00"), "\x00")
		if len(items) != len(settings) {
			t.Fatalf("Git reads %q, not %q", items, settings)
		}
		for i, s := range settings {
			if items[i] != s.Key+"\n"+s.Value && (items[i] != s.Key || s.Value != "true") {
				t.Fatalf("Git reads %q, not %q", items[i], s)
			}
		}
	})
}
