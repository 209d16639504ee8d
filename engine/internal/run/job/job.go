// Package job is the parent of the program that belay run starts, inside the sandbox. It does for the program what a
// shell does for a job. Without a parent in its own session a program cannot be suspended: the system drops Ctrl-Z.
package job

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Argument marks a start of the belay program as a job's parent. The program's path and its argv follow.
const Argument = "--belay-job"

// lineFD leads to belay run. Each byte from there is a signal for the program. A byte to there says that the program
// has stopped.
const lineFD = 3

const cannotStart = 126 // as in a shell

// Main runs the program and exits with its status, if this process was started with Argument.
func Main() {
	if len(os.Args) < 4 || os.Args[1] != Argument {
		return
	}
	code, err := run(os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "belay: %s cannot be started in the sandbox: %v\n", os.Args[2], err)
		code = cannotStart
	}
	os.Exit(code)
}

func run(program string, argv []string) (code int, err error) {
	syscall.CloseOnExec(lineFD)
	line := os.NewFile(lineFD, "line")
	// What is sent to the whole tree reaches the program too, and this process stays to report its end.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)

	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)

	attributes := &syscall.SysProcAttr{Setpgid: true}
	attributes.Ctty, attributes.Foreground = takeTerminal()
	pid, err := syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes,
	})
	if err != nil {
		return 0, err
	}
	signals := make(chan syscall.Signal)
	go readSignals(line, signals)
	// One loop both waits and signals, so that no signal is sent once the program's id may be another's.
	for {
		var status syscall.WaitStatus
		changed, err := syscall.Wait4(pid, &status, syscall.WUNTRACED|syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case changed == 0:
			select {
			case <-children:
			case number := <-signals:
				_ = syscall.Kill(-pid, number) // all of the group may have ended
			}
		case status.Exited():
			return status.ExitStatus(), nil
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		default:
			_, _ = line.Write([]byte{0}) // if belay run has gone, the engine ends the tree
		}
	}
}

// takeTerminal makes the first of the three streams that is a terminal the controlling one.
func takeTerminal() (fd int, found bool) {
	for fd := range 3 {
		if unix.IoctlSetInt(fd, unix.TIOCSCTTY, 0) == nil {
			return fd, true
		}
	}
	return 0, false
}

func readSignals(line *os.File, signals chan<- syscall.Signal) {
	number := make([]byte, 1)
	for {
		if _, err := line.Read(number); err != nil {
			return
		}
		signals <- syscall.Signal(number[0])
	}
}
