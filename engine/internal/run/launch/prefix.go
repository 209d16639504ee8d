package launch

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/process"
	"belay/engine/internal/run/sandbox"
)

// entry is a program that one outside wants started in the sandbox. Its three streams come before it.
type entry struct {
	Program, Dir string
	Argv, Env    []string
}

// entryResult is the answer to an entry.
type entryResult struct {
	Code  int
	Error string
}

// Prefix returns the words that run a command in the scope's sandbox when put before it, for a program
// that runs Outside and starts others, as Git starts hooks. The working folder, streams and environment
// pass through. It is empty where Unisolated holds. Call release once the outer program has ended.
// repositories are further Git folders to open, with their config and hooks locked.
func (l *Launcher) Prefix(scope *Scope, repositories ...string) (prefix []string, release func(), err error) {
	if l.Unisolated(scope, "") {
		return nil, func() {}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	// No sandbox can reach a socket there, and the path is short enough for one.
	folder, err := os.MkdirTemp("/tmp", "belay-")
	if err != nil {
		return nil, nil, err
	}
	socket := filepath.Join(folder, "enter")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, nil, errors.Join(err, os.Remove(folder))
	}
	spec := Spec{Scope: scope.ForGit(), Git: sandbox.Git{Folders: repositories}}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			serving.Go(func() { l.serveEntry(ctx, conn, spec) })
		}
	})
	return []string{self, enterArgument, socket}, func() {
		cancel()
		_ = listener.Close() // which removes the socket
		serving.Wait()
		_ = os.Remove(folder)
	}, nil
}

func (l *Launcher) serveEntry(ctx context.Context, conn *net.UnixConn, spec Spec) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if _, err := process.Peer(conn); err != nil {
		return
	}
	streams := receiveFiles(conn)
	defer func() {
		for _, file := range streams {
			_ = file.Close() // only passed on
		}
	}()
	var e entry
	if len(streams) != 3 || gob.NewDecoder(conn).Decode(&e) != nil {
		return
	}
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // it returns when the caller has gone, or the connection is closed
		cancel()
	}()
	spec.Program = e.Program
	spec.Argv = e.Argv
	spec.Dir = e.Dir
	spec.CallerEnv = e.Env
	spec.NoAllowance = true
	spec.Stdin = streams[0]
	spec.Stdout = streams[1]
	spec.Stderr = streams[2]
	exit, err := l.Run(ctx, spec)
	result := entryResult{Code: exit.Code}
	if err != nil {
		result.Error = err.Error()
	}
	_ = gob.NewEncoder(conn).Encode(result) // the caller may have gone
}

func receiveFiles(conn *net.UnixConn) (files []*os.File) {
	control := make([]byte, unix.CmsgSpace(3*4))
	_, length, _, _, _ := conn.ReadMsgUnix(make([]byte, 1), control) // after an error there are none
	messages, _ := unix.ParseSocketControlMessage(control[:max(length, 0)])
	for i := range messages {
		descriptors, _ := unix.ParseUnixRights(&messages[i])
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "stream"))
		}
	}
	return files
}

// enter is the process that a prefix starts. It returns the program's exit code.
func enter(socket string, argv []string) (int, error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return 0, err
	}
	dir, err := unix.Getwd()
	if err != nil {
		return 0, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close() //nolint:errcheck // the answer has come, or cannot
	if _, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(0, 1, 2), nil); err != nil {
		return 0, err
	}
	wanted := entry{Program: program, Dir: dir, Argv: argv, Env: os.Environ()}
	if err := gob.NewEncoder(conn).Encode(wanted); err != nil {
		return 0, err
	}
	var result entryResult
	if err := gob.NewDecoder(conn).Decode(&result); err != nil {
		return 0, fmt.Errorf("the sandbox ended before %s did: %w", argv[0], err)
	}
	if result.Error != "" {
		return 0, errors.New(result.Error)
	}
	return result.Code, nil
}
