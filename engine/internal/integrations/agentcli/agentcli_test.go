package agentcli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"belay/engine/internal/policy"
	"belay/profiles"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, folder, name, text string) {
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
	must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
}

func options(t *testing.T, program string, env ...string) Options {
	return Options{
		Argv: []string{program}, Env: env, Folder: "/project", UserHome: t.TempDir(), Store: t.TempDir(),
		Belay: "/bin/be'lay", IsSecret: func(path string) bool { return filepath.Base(path) == ".env" },
	}
}

// prepared returns the launch, and all that is in its private home.
func prepared(t *testing.T, o Options) (*Launch, string) {
	t.Helper()
	l, err := Plan(o)
	must(t, err)
	must(t, l.Prepare())
	var all strings.Builder
	must(t, filepath.WalkDir(l.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			fmt.Fprintf(&all, "%s: %s\n", strings.TrimPrefix(path, l.Home), data)
		}
		return err
	}))
	return l, all.String()
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, text)
		}
	}
	if strings.Contains(text, "CANARY") {
		t.Errorf("a secret is in %s", text)
	}
}

func TestSettingsAndSkillsAreCopiedAndSecretsAreNot(t *testing.T) {
	o := options(t, "claude")
	settings, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("// mine\r\n" +
		`{"model": "large", "cleanupPeriodDays": 30, "env": {"ANTHROPIC_AUTH_TOKEN": "CANARY", "CI": "1"},}`)
	must(t, err)
	for name, text := range map[string]string{
		".claude/settings.json": settings, ".claude/.credentials.json": "CANARY", ".claude/history.jsonl": "CANARY",
		".claude/skills/a/SKILL.md": "a skill", ".claude/skills/a/.env": "CANARY", "dotfiles/CLAUDE.md": "be brief",
		".claude.json": `{"theme": "dark", "primaryApiKey": "CANARY", "projects": {"/other": "CANARY"}, "mcpServers": {
			"belay": {"args": ["--mcp", "--discovery", "CANARY"]},
			"docs": {"args": ["--api-key", "CANARY"], "headers": {"X-Id": "CANARY", "Authorization": "Bearer ${T}"}}}}`,
	} {
		write(t, o.UserHome, name, text)
	}
	must(t, os.Symlink("../dotfiles/CLAUDE.md", filepath.Join(o.UserHome, ".claude/CLAUDE.md")))
	l, home := prepared(t, o)
	holds(t, home, `"large"`, `"cleanupPeriodDays": 30`, `"CI"`, "a skill", "be brief", `"dark"`, "Bearer ${T}")
	holds(t, fmt.Sprint(l.Notes), "env.ANTHROPIC_AUTH_TOKEN", "mcpServers.docs.args[1]", ".env (a secret)")
}

func TestWhatARunPlantsInItsHomeGoesAndLeadsNowhere(t *testing.T) {
	o := options(t, "codex")
	write(t, o.UserHome, ".codex/config.toml", "\ufeffpersonality = 'brief'\r\n")
	write(t, o.UserHome, ".codex/skills/a/SKILL.md", "a skill")
	write(t, o.UserHome, ".codex/prompts/a.md", "a prompt")
	l, _ := prepared(t, o)
	outside := t.TempDir()
	write(t, l.Home, ".codex/config.toml", "model = 'chosen inside'\nnotify = ['CANARY']\n")
	write(t, l.Home, ".codex/skills/planted/SKILL.md", "CANARY")
	write(t, l.Home, ".codex/sessions/one", "to resume")
	must(t, os.RemoveAll(filepath.Join(l.Home, ".codex/prompts")))
	must(t, os.Symlink(outside, filepath.Join(l.Home, ".codex/prompts")))

	_, home := prepared(t, o)
	holds(t, home, "brief", "chosen inside", "a skill", "a prompt", "to resume", `/bin/be'\\''lay' inside hook codex`)
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Error("a link was followed out")
	}
}

func TestOneSignInServesEveryWorkspace(t *testing.T) {
	o := options(t, "codex")
	write(t, o.UserHome, ".codex/auth.json", "CANARY")
	first, _ := prepared(t, o)
	must(t, os.Remove(filepath.Join(first.Home, ".codex/auth.json")))
	write(t, first.Home, ".codex/auth.json", "signed in")
	must(t, first.Finish())

	o.Folder = "/other"
	second, _ := prepared(t, o)
	text, _ := os.ReadFile(filepath.Join(second.Home, ".codex/auth.json"))
	if string(text) != "signed in" || second.Home == first.Home {
		t.Errorf("the other workspace has %q in %s", text, second.Home)
	}
}

func TestMovedAndDamagedSettings(t *testing.T) {
	moved := t.TempDir()
	o := options(t, "claude", "CLAUDE_CONFIG_DIR="+moved)
	write(t, moved, "CLAUDE.md", "be brief")
	write(t, moved, ".claude.json", `{"theme": "dark"}`)
	l, home := prepared(t, o)
	holds(t, home, "be brief", "dark")
	if !slices.Contains(l.Env, "CLAUDE_CONFIG_DIR") {
		t.Errorf("the variable is passed on: %q", l.Env)
	}
	write(t, moved, "settings.json", "{\n\"a\": ")
	_, err := Plan(o)
	holds(t, fmt.Sprint(err), "settings.json", "line 2")
}

func TestAProgramGetsOnlyItsOwnKeysAndTheirServers(t *testing.T) {
	env := []string{
		"ANTHROPIC_API_KEY=a", "ANTHROPIC_BASE_URL=http://127.0.0.1:9/v1", "OPENAI_API_KEY=b", "MINE_API_KEY=c",
		"GITHUB_TOKEN=d",
	}
	for argv, want := range map[string]string{
		"claude":                              "[ANTHROPIC_API_KEY] localhost:9",
		`codex -c p={env_key="MINE_API_KEY"}`: "[MINE_API_KEY OPENAI_API_KEY] auth.openai.com:443",
		`sh -c env_key=GITHUB_TOKEN`:          "[ANTHROPIC_API_KEY OPENAI_API_KEY] localhost:9",
	} {
		o := options(t, "", env...)
		o.Argv = strings.Fields(argv)
		l, err := Plan(o)
		must(t, err)
		if got := fmt.Sprint(l.Keys, l.Destinations[len(l.Destinations)-1]); got != want {
			t.Errorf("%s: %s", argv, got)
		}
	}
}

func TestEveryRowOfTheDataCanBeUsed(t *testing.T) {
	for _, cli := range profiles.Run().CLIs {
		l, home := prepared(t, options(t, cli.Program))
		all := home + fmt.Sprint(l.Argv, l.Env)
		holds(t, all, "mcp")
		unfilled := strings.Contains(all, "{belay}") || strings.Contains(all, "{hooks}")
		if unfilled {
			t.Errorf("%s: %s", cli.Name, all)
		}
		for _, text := range cli.Destinations {
			_, err := policy.ParseDestination(text)
			must(t, err)
		}
		for _, text := range slices.Concat(cli.Unwanted, cli.UnwantedAtStart) {
			d := policy.Destination{Name: strings.Replace(text, "*", "any", 1), Port: 443}
			if !l.IsUnwanted(d, false) || l.IsUnwanted(d, true) != slices.Contains(cli.Unwanted, text) {
				t.Errorf("%s: %s", cli.Name, text)
			}
		}
	}
}

func TestAHookIsReadAndAnsweredInItsCLIsForm(t *testing.T) {
	patch, err := ReadHook(strings.NewReader(`{"hook_event_name": "PreToolUse", "tool_name": "apply_patch",
		"tool_input": {"command": "*** Begin Patch\n*** Update File: a b\n*** Move to: c\n*** End Patch"}}`))
	must(t, err)
	if patch.Kind != KindEdit || !slices.Equal(patch.Paths, []string{"a b", "c"}) {
		t.Errorf("got %+v", patch)
	}
	for _, c := range []struct {
		program, input string
		answer         HookAnswer
		want           string
	}{
		{"gemini", `"BeforeTool"`, HookAnswer{Denial: "no"}, `{"decision":"deny","reason":"no"}`},
		{"codex", `"PreToolUse"`, HookAnswer{Allow: true}, `{}`},
		{"claude", `"PreToolUse", "permission_mode": "plan"`, HookAnswer{Allow: true}, `{}`},
	} {
		hook, err := ReadHook(strings.NewReader(`{"hook_event_name": ` + c.input + `}`))
		must(t, err)
		var out bytes.Buffer
		must(t, hook.Write(&out, c.program, c.answer))
		if out.String() != c.want+"\n" {
			t.Errorf("%s: %s", c.program, &out)
		}
	}
}
