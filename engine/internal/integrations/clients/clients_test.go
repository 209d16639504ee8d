package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
	"belay/profiles"
)

var argv = []string{"/opt/my apps/belay", "--mcp", "--discovery", "token"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scratch returns a client, an editor, and the path of a config with this content.
func scratch(t *testing.T, name, content string) (Client, Editor, string) {
	dir := must(paths.Canonical(t.TempDir()))
	path := filepath.Join(dir, "config")
	save(t, path, content)
	return must(Named(name)), Editor{Backups: filepath.Join(dir, "backups")}, path
}

func save(t *testing.T, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o640); err != nil {
		t.Fatal(err)
	}
}

func content(path string) string { return string(must(os.ReadFile(path))) }

func TestVariablesMoveAConfig(t *testing.T) {
	for _, c := range []struct{ client, variable, value, want string }{
		{"claude", "", "", "/h/.claude.json"},
		{"claude", "CLAUDE_CONFIG_DIR", "/c", "/c/.claude.json"},
		{"gemini", "GEMINI_CLI_HOME", "/g/", "/g/.gemini/settings.json"},
		{"qwen", "QWEN_HOME", "~/q", "/h/q/settings.json"},
		{"opencode", "XDG_CONFIG_HOME", "/x", "/x/opencode/opencode.json /x/opencode/opencode.jsonc"},
		{"opencode", "OPENCODE_CONFIG", "/o/mine.json", "/o/mine.json"},
		{"vibe", "VIBE_CLI", "python", "/h/.vibe/config.toml"},
		{"vibe", "VIBE_CLI", "rust", "with VIBE_CLI=rust set"},
		{"openclaw", "OPENCLAW_PROFILE", "work", "with OPENCLAW_PROFILE set"},
		{"codex", "CODEX_HOME", "here", "$CODEX_HOME is the relative path"},
	} {
		found, err := must(Named(c.client)).Paths("/h", func(name string) string {
			return map[string]string{c.variable: c.value}[name]
		})
		if strings.Join(found, " ") != c.want && !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, %v", c, found, err)
		}
	}
}

func TestASandboxHidesEveryConfig(t *testing.T) {
	for _, c := range All() {
		for _, config := range c.Configs {
			hidden := false
			for _, group := range profiles.Sandbox().Hidden {
				hidden = hidden || slices.ContainsFunc(group.Paths, func(path string) bool {
					return paths.Inside(path, config)
				})
			}
			if !hidden {
				t.Errorf("sandbox.json does not hide %s", config)
			}
		}
	}
}

func TestEncodingLinksAndModeAreKept(t *testing.T) {
	for _, encoding := range []files.Encoding{files.UTF8, files.UTF8BOM, files.UTF16LE} {
		original := string(files.Text{Content: "# é\r\nmodel = 'm'\r\n", Encoding: encoding}.Bytes())
		client, editor, real := scratch(t, "codex", original)
		link, twin, mode := real+".link", real+".twin", must(os.Stat(real)).Mode()
		if err := errors.Join(os.Symlink("config", link), os.Link(real, twin)); err != nil {
			t.Fatal(err)
		}
		var trace EditRecord
		backup := must(editor.Put(must(client.Read(link)), argv, &trace))
		if now := must(client.Read(twin)); !now.Starts(argv) || now.encoding != encoding {
			t.Errorf("the other name has %q", content(twin))
		}
		if content(backup) != original || must(os.Stat(backup)).Mode() != 0o600 {
			t.Errorf("the backup is %q, or open to others", content(backup))
		}
		must(0, os.Remove(twin))
		must(editor.Remove(must(client.Read(link)), trace))
		if content(real) != original || must(os.Readlink(link)) != "config" || must(os.Stat(real)).Mode() != mode {
			t.Errorf("%s came back as %q, or with another mode", encoding, content(real))
		}
	}
}

func TestTheOwnersAdditionsToTheEntrySurviveANewToken(t *testing.T) {
	client, editor, path := scratch(t, "codex", `[mcp_servers.belay]
command = "/old"
args = ["--mcp", "--discovery", "old"]
enabled = false
tool_timeout_sec = 90.0

[mcp_servers.belay.tools.belay_status]
approval_mode = "approve"
`)
	must(editor.Put(must(client.Read(path)), argv, &EditRecord{}))
	want := `[mcp_servers.belay]
command = '/opt/my apps/belay'
args = ['--mcp', '--discovery', 'token']
enabled = true
tool_timeout_sec = 90.0
tools = {belay_status = {approval_mode = 'approve'}}
`
	if content(path) != want {
		t.Error(content(path))
	}
}

func TestAConcurrentWritersChangeIsKept(t *testing.T) {
	client, editor, path := scratch(t, "claude", `{"a": 1}`)
	read := must(client.Read(path))
	save(t, path, `{"a": 2}`)
	var trace EditRecord
	backup := must(editor.Put(read, argv, &trace))
	if !strings.HasPrefix(content(path), `{"a": 2, "mcpServers"`) || content(backup) != `{"a": 2}` ||
		len(must(os.ReadDir(filepath.Dir(backup)))) != 1 {
		t.Errorf("got %s, and the backup %s", content(path), content(backup))
	}

	writes := 0
	_, err := editor.edit(must(client.Read(path)), func(Config) (string, bool, error) {
		writes++
		save(t, path, fmt.Sprintf(`{"a": %d}`, writes))
		return "{}", true, nil
	})
	if !errors.Is(err, errChanged) || content(path) != fmt.Sprintf(`{"a": %d}`, attempts) ||
		len(must(os.ReadDir(filepath.Dir(path)))) != 2 {
		t.Errorf("against a writer that never rests: %v, %s", err, content(path))
	}
}

func TestOnlyTheNewestBackupsAreKept(t *testing.T) {
	client, editor, path := scratch(t, "hermes", "a: 1\n")
	var trace EditRecord
	var backup string
	for i := range keptBackups + 2 {
		backup = must(editor.Put(must(client.Read(path)), append(argv[:3:3], fmt.Sprint("token", i)), &trace))
	}
	must(editor.Remove(must(client.Read(path)), trace))
	if !files.Exists(backup) || len(must(os.ReadDir(filepath.Dir(backup)))) != keptBackups ||
		content(path) != "a: 1\n" {
		t.Errorf("the wrong backups are left, or the config is %q", content(path))
	}
}

func TestWhatIsNoConfigIsRefused(t *testing.T) {
	client, _, path := scratch(t, "claude", "{\x00}\x00")
	big := path + ".big"
	save(t, big, "")
	must(0, os.Truncate(big, maxConfig+1))
	for path, want := range map[string]string{
		path:               "is not text",
		big:                "larger than 32 MiB",
		filepath.Dir(path): "not a regular file",
		path + "/below":    "not a directory",
	} {
		if _, err := client.Read(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestVibeGetsAPathWithASpaceAsAList(t *testing.T) {
	vibe, path := must(Named("vibe")), filepath.Join(t.TempDir(), "config.toml")
	argv := []string{"/My Apps/belay", "--mcp", "--discovery", "token"}
	must(Editor{Backups: t.TempDir()}.Put(must(vibe.Read(path)), argv, &EditRecord{}))
	config := must(vibe.Read(path))
	if program, _, _ := config.Launch(); program != argv[0] || !config.Starts(argv) ||
		!strings.Contains(config.document.Text, `command = ['/My Apps/belay']`) {
		t.Error(config.document.Text)
	}
}
