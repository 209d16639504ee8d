package attach

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// endTimeout is how long a program has to end by itself after this process was told to.
	endTimeout = 3 * time.Second
	// redrawTime lets a program see a changed size before it is put back.
	redrawTime = 150 * time.Millisecond
	// lastOutputTime lets what a program wrote before it stopped reach the terminal.
	lastOutputTime = 50 * time.Millisecond
)

func resizeSoon(t *terminal) { time.AfterFunc(redrawTime, t.resize) }

func isInterrupted(err error) bool { return errors.Is(err, syscall.EINTR) }

// forwardSignals passes this process's signals on to the program. It calls end if the program does not end when it is
// told to.
func (s *Streams) forwardSignals(end func()) {
	for received := range s.signals {
		number, _ := received.(syscall.Signal)
		switch {
		case s.terminal == nil:
		case number == syscall.SIGWINCH:
			s.terminal.resize() // that signals the program
			continue
		case number == syscall.SIGCONT:
			s.terminal.take()
		case number == syscall.SIGINT && s.terminal.leaveConsole():
			continue
		}
		_, _ = s.line.Write([]byte{byte(number)}) // the program may have ended
		if number == syscall.SIGTERM || number == syscall.SIGHUP {
			time.AfterFunc(endTimeout, end)
		}
	}
}

func (s *Streams) catchSignals() {
	signal.Notify(s.signals, syscall.SIGWINCH, syscall.SIGCONT, syscall.SIGTSTP,
		syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
}

// followStops stops this process whenever the program stops, so that the person's shell gets its terminal back.
func (s *Streams) followStops() {
	for {
		if _, err := s.line.Read(make([]byte, 1)); err != nil {
			return
		}
		time.Sleep(lastOutputTime)
		if s.terminal != nil && s.terminal.restore() {
			// A raw terminal sent no signal for Ctrl-Z, and the shell waits until all of the job has stopped.
			signal.Ignore(syscall.SIGTSTP)
			_ = syscall.Kill(0, syscall.SIGTSTP)
			s.catchSignals()
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
}

// leaveConsole goes back to the program, and reports whether the console was open.
func (t *terminal) leaveConsole() (wasOpen bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wasOpen = t.console != nil && t.console.open
	t.closeConsole()
	return wasOpen
}
