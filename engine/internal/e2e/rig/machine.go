package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Until waits for a condition, and ends the test if it never holds.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// slowPrograms are the browsers, the displays, SSH and Android's server.
var slowPrograms = []string{"chromium", "WebKitWebDriver", "Xvfb", "xvfb-run", "ssh", "sshd", "adb"}

// NotQuick leaves a test out of make test-quick.
func NotQuick(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip(why)
	}
}

// runID is another one for each make test-quick, and else empty. Reading it also keeps a test out of Go's test cache,
// which sees the variables that a test reads, but not the source that go build reads for it.
func runID() string { return os.Getenv("BELAY_TEST_RUN") }

// Need returns the path of a program, and skips the test if it is missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	if slices.Contains(slowPrograms, filepath.Base(program)) {
		NotQuick(t, "it needs "+program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Missing skips the test because something is missing. With BELAY_NO_SKIPS set, as in CI, it fails instead.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("BELAY_NO_SKIPS") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Running reports whether a live process has marker in its command line.
func Running(t testing.TB, marker string) bool {
	t.Helper()
	out, err := exec.Command(Need(t, "ps"), "-axww", "-o", "args=").Output()
	Must(t, err)
	return strings.Contains(string(out), marker)
}

// cache is outside the temporary folders, which a sandbox opens for writing or replaces.
var cache = sync.OnceValues(func() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "belay-test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
})

// Scratch returns an empty folder that is removed after the test.
func Scratch(t testing.TB) string {
	t.Helper()
	parent, err := cache()
	Must(t, err)
	dir, err := os.MkdirTemp(parent, "")
	Must(t, err)
	t.Cleanup(func() {
		if os.RemoveAll(dir) != nil { // Go's module cache is read-only
			_ = exec.Command("chmod", "-R", "u+rwX", dir).Run()
			_ = os.RemoveAll(dir)
		}
	})
	return dir
}

// Checkout returns the root of the repository.
func Checkout(t testing.TB) string {
	t.Helper()
	runID()
	root, err := checkout()
	Must(t, err)
	return root
}

var checkout = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

var built sync.Map // a command's name → func() (string, error)

// Binary returns the path of belay, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	return Build(t, "belay")
}

// Build builds a command of cmd/ once, beside the others, with the race detector if the test has it.
func Build(t testing.TB, name string) string {
	t.Helper()
	once, _ := built.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name) }))
	path, err := once.(func() (string, error))()
	Must(t, err)
	return path
}

func build(name string) (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".build", "test")
	args := []string{
		"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w",
	}
	cgo := "0"
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir += "-race"
		args = append(args, "-race")
		cgo = "1"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Packages are tested in parallel, and go build leaves a binary that is up to date alone.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	program := filepath.Join(dir, name)
	if builtBy, _ := os.ReadFile(program + ".run"); runID() != "" && string(builtBy) == runID() {
		return program, nil
	}
	cmd := exec.Command("go", append(args, "-o", dir, "./cmd/"+name)...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return program, os.WriteFile(program+".run", []byte(runID()), 0o644)
}
