package launch

import (
	"cmp"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/run/keeper"
)

// keeperTree is a tree under a keeper of its own.
type keeperTree struct {
	keeper   *exec.Cmd
	line     *net.UnixConn
	messages *json.Decoder
	program  int
	ended    chan struct{}
}

// startUnderKeeper starts a keeper and has it start a program.
func startUnderKeeper(p *Process, spec *Spec, path string, argv, env []string) error {
	k := &keeperTree{ended: make(chan struct{})}
	var s streams
	var complaint strings.Builder
	p.atEnd(s.close)
	if err := k.spawn(spec, &s, &complaint); err != nil {
		return cannotStart(spec, err.Error())
	}
	// A keeper that cannot take the order has died, and its complaint says why.
	_ = json.NewEncoder(k.line).Encode(keeper.StartRequest{
		Path: path, Argv: keeper.Bytes(argv), Env: keeper.Bytes(env), Dir: spec.Dir,
		Extra: len(spec.Files), Terminal: spec.Terminal != nil, Linger: spec.Linger,
	})
	var started keeper.Started
	_ = k.messages.Decode(&started)
	k.program = started.PID
	if k.program <= 0 {
		k.end()
		k.awaitEnd()
		return cannotStart(spec, cmp.Or(started.Error, clip.Line(complaint.String(), 500), "it was stopped"))
	}
	p.started(k)
	return nil
}

func (k *keeperTree) spawn(spec *Spec, s *streams, complaint *strings.Builder) error {
	defer s.closeChildEnds()
	self, err := keeper.Self()
	if err := cmp.Or(err, s.open(spec)); err != nil {
		return err
	}
	line, far, err := socketPair()
	if err != nil {
		return err
	}
	s.theirs = append(s.theirs, far)
	// The program's environment travels on the line: LD_PRELOAD in it must not reach the keeper.
	k.line = line
	k.messages = json.NewDecoder(line)
	k.keeper = &exec.Cmd{
		Path: self, Args: []string{self, keepArgument}, Dir: "/", Env: []string{"GOMAXPROCS=1"},
		Stdin: s.stdin, Stdout: s.stdout, Stderr: complaint,
		ExtraFiles:  append([]*os.File{far, s.stderr}, spec.Files...),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   drainLimit,
	}
	if err = k.keeper.Start(); err != nil {
		_ = line.Close()
	}
	return err
}

func (k *keeperTree) pid() int { return k.program }

func (k *keeperTree) signal(signal syscall.Signal) { _ = json.NewEncoder(k.line).Encode(int(signal)) }

func (k *keeperTree) end() {
	_ = k.line.CloseWrite() // the keeper may be gone already
	go func() {
		select {
		case <-k.ended:
		case <-time.After(10 * keeper.GracePeriod):
			_ = k.keeper.Process.Kill() // it does nothing once the keeper has been waited for
		}
	}()
}

func (k *keeperTree) awaitExit() keeper.Ended {
	ended := keeper.Ended{Status: syscall.WaitStatus(syscall.SIGKILL)}
	if k.messages.Decode(&ended) != nil {
		// Something has just killed the keeper. The program's group is all that can still be reached.
		keeper.SignalGroup(k.program, syscall.SIGKILL)
	}
	return ended
}

func (k *keeperTree) awaitEnd() {
	_ = k.keeper.Wait() // its own status says nothing about the program
	_ = k.line.Close()
	close(k.ended)
}
