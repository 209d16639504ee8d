// Package rig drives the real belay binary for tests: a scratch user with one project, a running engine,
// a scripted owner, and agents on a real MCP client.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"belay/engine/hostproto"
)

// Patience is how long anything that should happen is waited for. It is no measure of speed.
const Patience = 90 * time.Second

// Args are a call's arguments or a method's params.
type Args = map[string]any

// Rig is one scratch user.
type Rig struct {
	T         testing.TB
	Root      string   // holds all of the below
	User      string   // the scratch HOME
	Project   string   // User/project
	Home      string   // Belay's
	Env       []string // the engine's whole environment; a later entry wins
	Workspace string   // the id of the first project's workspace
	Program   string   // the belay to run; if empty, one is built from this checkout
	// Handle, if set before Start, gets the engine's calls and notifications other than confirm.
	Handle hostproto.Handler
	// Engine is the running engine's process, and Conn the host's end of its protocol.
	Engine *exec.Cmd
	Conn   *hostproto.Conn

	input    io.Closer
	log      Output
	mu       sync.Mutex
	confirms []hostproto.Confirmation
	decline  bool
}

// New returns a rig whose engine is running. env is added to the engine's environment.
func New(t testing.TB, env ...string) *Rig {
	t.Helper()
	r := Prepare(t, env...)
	r.Start()
	return r
}

// Prepare returns a rig whose engine has not been started.
func Prepare(t testing.TB, env ...string) *Rig {
	t.Helper()
	r := &Rig{T: t, Root: Scratch(t)}
	r.User = filepath.Join(r.Root, "user")
	r.Home = filepath.Join(r.Root, "state")
	r.Project = filepath.Join(r.User, "project")
	Must(t, os.MkdirAll(r.Project, 0o755))
	r.Env = append([]string{
		"HOME=" + r.User, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "LANG=C.UTF-8", "GORACE=atexit_sleep_ms=0",
		// No test may reach the developer's own adb server or devices.
		"ADB_SERVER_SOCKET=localfilesystem:" + filepath.Join(r.Root, "adb.sock"), "ADB_USB=0", "ADB_MDNS=0",
		"ADB_EMU=0",
	}, env...)
	t.Cleanup(func() {
		r.Stop()
		if log := r.log.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			t.Errorf("the engine's log:\n%s", log)
		} else if t.Failed() && log != "" {
			t.Logf("the engine's log:\n%s", log)
		}
	})
	return r
}

// Command returns a belay command for this user and home, run in the project.
func (r *Rig) Command(args ...string) *exec.Cmd {
	program := r.Program
	if program == "" {
		program = Binary(r.T)
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(slices.Clone(r.Env), "BELAY_HOME="+r.Home)
	cmd.Dir = r.Project
	return cmd
}

// Start starts the engine with these projects, or else with r.Project.
func (r *Rig) Start(projects ...string) {
	r.T.Helper()
	if len(projects) == 0 {
		projects = []string{r.Project}
	}
	args := []string{"serve", "--host", "stdio"}
	for _, project := range projects {
		args = append(args, "--project", project)
	}
	r.Engine = r.Command(args...)
	r.Engine.Stderr = &r.log
	r.Engine.WaitDelay = time.Second
	in, err := r.Engine.StdinPipe()
	Must(r.T, err)
	out, err := r.Engine.StdoutPipe()
	Must(r.T, err)
	Must(r.T, r.Engine.Start())
	conn := hostproto.NewConn(out, in)
	r.input, r.Conn = in, conn
	go func() { _ = conn.Serve(context.Background(), r.serve) }()
	for _, w := range slices.Backward(r.State().Workspaces) {
		if w.Path == projects[0] {
			r.Workspace = w.ID
		}
	}
}

func (r *Rig) serve(ctx context.Context, method string, params json.RawMessage) (any, error) {
	if method != "confirm" {
		if r.Handle == nil {
			return nil, nil
		}
		return r.Handle(ctx, method, params)
	}
	var c hostproto.Confirmation
	err := json.Unmarshal(params, &c)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.confirms = append(r.confirms, c)
	return hostproto.Confirmed{Confirmed: !r.decline}, err
}

// Stop ends the engine's input, and fails the test unless it then exits cleanly.
func (r *Rig) Stop() {
	r.T.Helper()
	if r.Engine == nil || r.Engine.ProcessState != nil {
		return
	}
	engine := r.Engine
	_ = r.input.Close()
	defer time.AfterFunc(Patience, func() { _ = engine.Process.Signal(syscall.SIGQUIT) }).Stop()
	if err := engine.Wait(); err != nil {
		r.T.Errorf("the engine did not exit cleanly: %v", err)
	}
}

// Kill kills the engine.
func (r *Rig) Kill() {
	_ = r.Engine.Process.Kill()
	_ = r.Engine.Wait()
}

// Log returns what the engine has logged.
func (r *Rig) Log() string { return r.log.String() }

// File writes a file in the project, and returns its path.
func (r *Rig) File(name, content string, mode ...os.FileMode) string {
	r.T.Helper()
	path := filepath.Join(r.Project, name)
	Must(r.T, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(r.T, os.WriteFile(path, []byte(content), 0o644))
	for _, m := range mode {
		Must(r.T, os.Chmod(path, m))
	}
	return path
}

// Read returns the content of a file in the project.
func (r *Rig) Read(name string) string {
	r.T.Helper()
	data, err := os.ReadFile(filepath.Join(r.Project, name))
	Must(r.T, err)
	return string(data)
}

// Exists reports whether the project has something of this name.
func (r *Rig) Exists(name string) bool {
	_, err := os.Lstat(filepath.Join(r.Project, name))
	return err == nil
}

// Run runs a program in the project as the scratch user, and returns its standard output.
func (r *Rig) Run(program string, args ...string) string {
	r.T.Helper()
	cmd := exec.Command(Need(r.T, program), args...)
	var complaints bytes.Buffer
	cmd.Env = r.Env
	cmd.Dir = r.Project
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		r.T.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &complaints)
	}
	return string(out)
}

// Repository makes the project a Git repository on main, with all its files and a.txt committed.
func (r *Rig) Repository() {
	r.T.Helper()
	r.File("a.txt", "one\n")
	r.Run("git", "init", "-q", "-b", "main")
	r.Run("git", "config", "user.name", "Test")
	r.Run("git", "config", "user.email", "test@example.com")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-qm", "first")
}

// Output collects what a process writes, and can be read meanwhile.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Output) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Output) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
