package keeper

import (
	"os"
	"syscall"
	"time"
)

// tree is a program and everything that it started.
type tree struct {
	pid    int
	exited bool
	status syscall.WaitStatus
	// signals are those that the engine wants sent.
	signals chan syscall.Signal
}

// reap collects the children that have ended, and reports whether any is left.
func (t *tree) reap() (left bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case err == syscall.EINTR:
		case pid <= 0:
			return err == nil
		case pid == t.pid:
			t.exited, t.status = true, status
		}
	}
}

// await waits until done holds or the keeper is told to stop.
func (t *tree) await(children, stop <-chan os.Signal, done func() bool) (stopped bool) {
	for !done() {
		select {
		case <-children:
		case <-t.recheck():
		case signal := <-t.signals:
			t.forward(signal)
		case <-stop:
			return true
		}
	}
	return false
}

// end asks every member to stop, and kills those that are left after GracePeriod. It gives up on a member that
// it may not signal or that is stuck in the kernel.
func (t *tree) end(terminal bool) {
	if !t.alive() {
		return
	}
	if terminal {
		t.signal(syscall.SIGHUP) // an interactive shell ignores SIGTERM
	}
	t.signal(syscall.SIGTERM, syscall.SIGCONT)
	began := time.Now()
	const maxPause = 50 * time.Millisecond
	for pause := time.Millisecond; t.alive() && time.Since(began) < 5*GracePeriod; pause = min(2*pause, maxPause) {
		if time.Since(began) > GracePeriod {
			t.signal(syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
}

func (t *tree) signal(signals ...syscall.Signal) {
	Signal(t.members(), signals...)
	if !t.exited && signals[0] == syscall.SIGKILL {
		SignalGroup(t.pid, syscall.SIGKILL) // even if the processes could not be listed
	}
}

// forward passes on a signal from the engine. Once the program has been waited for, its number may be another's.
func (t *tree) forward(signal syscall.Signal) {
	if t.exited {
		t.signal(signal)
	} else {
		SignalGroup(t.pid, signal)
	}
}

// descendantsOf returns the descendants of the given processes, from a table of each process's children.
func descendantsOf(children map[int][]int, roots ...int) (found []int) {
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		next := children[queue[0]]
		delete(children, queue[0]) // a table read while ids are reused could hold a cycle
		found = append(found, next...)
		queue = append(queue, next...)
	}
	return found
}
