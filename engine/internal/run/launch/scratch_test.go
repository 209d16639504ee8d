package launch

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/engine/internal/policy"
)

const patience = 60 * time.Second

func TestMain(m *testing.M) {
	Main()
	if marker := os.Getenv("TEST_ENGINE"); marker != "" {
		beEngine(marker)
	}
	m.Run()
}

// scratch is a user with one workspace and a Launcher.
type scratch struct {
	*Launcher
	t             testing.TB
	user, project string
	rules         policy.Rules
	lastRules     *policy.CompiledRules
	lastText      string
}

// newScratch keeps clear of the temporary folders, which a sandbox treats differently.
func newScratch(t testing.TB) *scratch {
	t.Helper()
	base, err := os.UserHomeDir()
	must(t, err)
	root, err := os.MkdirTemp(base, "belay-test-")
	must(t, err)
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+rwx", root).Run() // Go's module cache is read-only
		must(t, os.RemoveAll(root))
	})
	return scratchIn(t, root)
}

func scratchIn(t testing.TB, root string) *scratch {
	t.Helper()
	root, err := filepath.EvalSymlinks(root)
	must(t, err)
	s := &scratch{Launcher: New(filepath.Join(root, "state")), t: t, user: filepath.Join(root, "user")}
	s.project = filepath.Join(s.user, "project")
	must(t, os.MkdirAll(s.project, 0o755))
	s.setenv()
	t.Cleanup(s.Close)
	return s
}

func (s *scratch) setenv(more ...string) {
	s.environ = func() []string {
		return append([]string{
			"HOME=" + s.user, "PATH=" + os.Getenv("PATH"), "LANG=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=T",
			"GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=T", "GIT_COMMITTER_EMAIL=t@example.com",
		}, more...)
	}
}

func sandboxed(t testing.TB) *scratch {
	t.Helper()
	s := newScratch(t)
	if !s.Isolated() {
		skip(t, s.Notice())
	}
	return s
}

// skip is stricter than rig.Missing: the Mac workflow allows skips, but must not pass without its sandbox.
func skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func notQuick(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip(why)
	}
}

func need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		skip(t, program+" is not installed")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *scratch) scope() *Scope {
	return &Scope{
		Session: "one", Tool: "exec_run", Workspace: s.project, Rules: s.compiled(),
		Life: context.Background(),
		Subject: &policy.Subject{
			Folder: s.project, Roots: []string{s.project}, Protected: []string{s.home},
			Permissions: policy.Full.Permissions(),
		},
	}
}

// compiled returns the same value while the rules stay the same, as the engine does.
func (s *scratch) compiled() *policy.CompiledRules {
	text, err := json.Marshal(s.rules)
	must(s.t, err)
	if string(text) != s.lastText {
		s.lastRules, s.lastText = policy.Compile(s.rules), string(text)
	}
	return s.lastRules
}

func (s *scratch) block(class policy.Class, pattern string) {
	s.rules.Blocks = append(s.rules.Blocks, policy.PathRule{Folder: s.project, Class: class, Pattern: pattern})
}

func (s *scratch) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(s.user, rest)
	}
	return filepath.Join(s.project, name)
}

func (s *scratch) write(name, text string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(text), 0o755))
}

func (s *scratch) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

func (s *scratch) exists(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s *scratch) try(place Place, script string) (string, Exit) {
	s.t.Helper()
	var out transcript
	exit, err := s.Run(s.t.Context(), Spec{
		Scope: s.scope(), Place: place, Argv: []string{"sh", "-ec", script}, Stdout: &out, Stderr: &out,
	})
	must(s.t, err)
	return out.String(), exit
}

func (s *scratch) works(place Place, script string) string {
	s.t.Helper()
	out, exit := s.try(place, script)
	if exit.Code != 0 {
		s.t.Fatalf("%s\nended with %+v:\n%s", script, exit, out)
	}
	return out
}

func (s *scratch) fails(place Place, scripts ...string) {
	s.t.Helper()
	for _, script := range scripts {
		if out, exit := s.try(place, script); exit.Code == 0 || exit.Code == 127 {
			s.t.Errorf("%s: ended with %d: %s", script, exit.Code, out)
		}
	}
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

func (w *transcript) await(t testing.TB, text string) {
	t.Helper()
	if !eventually(func() bool { return strings.Contains(w.String(), text) }) {
		t.Fatalf("no %q in %q", text, w.String())
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
