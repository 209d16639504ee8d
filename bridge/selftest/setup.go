package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/hostproto"
)

// secret is the content of all that a command must not read.
const secret = "self-test-secret"

// setup is a scratch user with one project, an engine and a paired agent.
type setup struct {
	user, project, home string
	workspace           hostproto.Workspace
	engine, agent       *hostproto.Conn
	closers             []func()
}

func newSetup(root string) *setup {
	user := filepath.Join(root, "user")
	return &setup{user: user, project: filepath.Join(user, "project"), home: filepath.Join(root, "belay")}
}

func (s *setup) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *setup) path(name string) string { return filepath.Join(s.project, name) }

// write writes a file as the owner. Its name is relative to the project.
func (s *setup) write(name, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.path(name), []byte(content), mode)
}

func (s *setup) start(ctx context.Context, options Options) (err error) {
	for name, content := range projectFiles {
		if err := s.write(name, content, 0o600); err != nil {
			return err
		}
	}
	s.engine, err = s.spawn(options.Program, "serve", "--host", "stdio", "--home", s.home, "--project", s.project)
	if err != nil {
		return err
	}
	state, err := s.state(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("the engine did not start: %w", err)
	case state.Sandbox != "isolated":
		return errors.New("there is no sandbox. " + strings.Join(state.Notices, " "))
	case len(state.Workspaces) == 0:
		return errors.New("the engine did not open the project")
	}
	s.workspace = state.Workspaces[0]
	if options.WithoutSandbox {
		if err := s.changeRule(ctx, args{"op": "sandbox.set", "on": false}); err != nil {
			return err
		}
	}
	return s.connectAgent(ctx)
}

// spawn starts a program of the scratch user that speaks JSON-RPC, as both the engine and the MCP server do.
func (s *setup) spawn(program string, arguments ...string) (*hostproto.Conn, error) {
	life, end := context.WithCancel(context.Background())
	s.closers = append(s.closers, end)
	cmd := exec.CommandContext(life, program, arguments...)
	cmd.Dir, cmd.Stderr = s.project, os.Stderr
	cmd.Env = []string{
		"HOME=" + s.user, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "TMPDIR=" + os.TempDir(),
		"SELF_TEST_TOKEN=" + secret,
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel = input.Close
	cmd.WaitDelay = 20 * time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	conn := hostproto.NewConn(output, input)
	var serving sync.WaitGroup
	serving.Go(func() { _ = conn.Serve(context.Background(), confirmEverything) }) // it ends with the program
	s.closers = append(s.closers, func() {
		end()
		_ = cmd.Wait() // the table has been printed by now
		serving.Wait()
	})
	return conn, nil
}

// confirmEverything is safe because the engine has a home of its own, which is removed afterwards.
func confirmEverything(context.Context, string, json.RawMessage) (any, error) {
	return hostproto.Confirmed{Confirmed: true}, nil
}

// args are a tool's arguments or a host method's params.
type args = map[string]any

func (s *setup) changeRule(ctx context.Context, change args) error {
	change["workspaceId"] = s.workspace.ID
	return s.engine.Call(ctx, "rules.change", change, nil)
}

func (s *setup) state(ctx context.Context) (hostproto.State, error) {
	var state hostproto.State
	err := s.engine.Call(ctx, "state", args{}, &state)
	return state, err
}
