package attach

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const endOfInput = 0x04 // Ctrl-D

// terminal joins the person's terminal to the program's PTY.
type terminal struct {
	outer, master, slave *os.File
	screen               *screen
	hasInput             bool // the program's input is the terminal
	hasOutput            bool // and so is its output; only then does it get each key as it is pressed

	reading sync.Once
	wake    chan struct{} // tells the reader that it may have something to do again

	mu      sync.Mutex
	started bool
	saved   *term.State // set while the person's terminal is raw
	console *Console    // nil unless this process is the engine's host
}

func newTerminal(outer, master, slave *os.File) *terminal {
	t := &terminal{outer: outer, master: master, slave: slave, wake: make(chan struct{}, 1)}
	t.screen = &screen{out: outer, modes: map[string]bool{}}
	return t
}

// setUp gives the PTY the settings and the size of the person's terminal.
func (t *terminal) setUp() error {
	var settings *unix.Termios
	err := control(t.outer, func(fd int) (err error) {
		settings, err = unix.IoctlGetTermios(fd, getSettings)
		return err
	})
	if err != nil {
		return err
	}
	if !t.hasOutput {
		// The person's terminal stays as it is, and does these two itself.
		settings.Lflag &^= unix.ECHO
		settings.Oflag &^= unix.OPOST
	}
	t.resize()
	return control(t.slave, func(fd int) error { return unix.IoctlSetTermios(fd, setSettings, settings) })
}

func (t *terminal) resize() { _ = pty.InheritSize(t.outer, t.master) } // the terminal may be gone

// inForeground reports whether this process may use the terminal. After & or bg the shell has it.
func (t *terminal) inForeground() bool {
	group := 0
	err := control(t.outer, func(fd int) (err error) {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	// Where it is not the controlling terminal there is no job control.
	return err != nil || group == syscall.Getpgrp()
}

// take gives the program the terminal, at its start and after it was suspended.
func (t *terminal) take() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.started = true
	if t.console == nil || !t.console.open {
		t.makeRaw()
		t.screen.resume()
	}
	t.resize()
	t.read()
}

func (t *terminal) makeRaw() {
	if t.saved != nil || !t.hasOutput || !t.inForeground() {
		return
	}
	_ = control(t.outer, func(fd int) (err error) { // without it, keys come a line at a time
		t.saved, err = term.MakeRaw(fd)
		return err
	})
}

func (t *terminal) restoreSettings() {
	if t.saved != nil {
		_ = control(t.outer, func(fd int) error { return term.Restore(fd, t.saved) }) // the terminal may be gone
		t.saved = nil
	}
}

// restore leaves the terminal as it was found, and reports whether it was raw.
func (t *terminal) restore() (wasRaw bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closeConsole()
	wasRaw = t.saved != nil
	t.screen.suspend()
	t.restoreSettings()
	return wasRaw
}

// copyOutput ends when nothing holds the PTY's other side any more.
func (t *terminal) copyOutput() {
	if _, err := io.Copy(t.screen, t.master); err != nil {
		_, _ = io.Copy(io.Discard, t.master) // the person's terminal has gone, and the program must not hang on it
	}
}

// programDraws reports whether the program reads key by key, as one that draws a screen does.
func (t *terminal) programDraws() bool {
	draws := true
	_ = control(t.master, func(fd int) error {
		settings, err := unix.IoctlGetTermios(fd, getSettings)
		draws = err != nil || settings.Lflag&unix.ICANON == 0
		return err
	})
	return draws
}

// read starts the one reader of the keyboard, or has it look again whether it should read.
func (t *terminal) read() {
	t.reading.Do(func() { go t.readKeys() }) // it ends with the process
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

func (t *terminal) readKeys() {
	buffer := make([]byte, 32<<10)
	for {
		// A read that is already waiting would stop this process if it were sent to the background meanwhile.
		err := control(t.outer, func(fd int) error {
			var readable unix.FdSet
			readable.Set(fd)
			_, err := unix.Select(fd+1, &readable, nil, nil, nil)
			return err
		})
		if err != nil && !isInterrupted(err) {
			return
		}
		if err != nil {
			continue
		}
		if !t.wantsKeys() {
			<-t.wake
			continue
		}
		n, err := t.outer.Read(buffer)
		switch {
		case errors.Is(err, io.EOF) && isTerminal(t.outer):
			t.deliver([]byte{endOfInput})
		case err != nil:
			return
		default:
			t.deliver(buffer[:n])
		}
	}
}

// wantsKeys is false where the keys are another program's, such as the shell's or a pager's further down the pipe.
func (t *terminal) wantsKeys() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	onlyInput := t.hasInput && !t.hasOutput
	forProgram := t.started && (t.saved != nil || onlyInput)
	forConsole := t.console != nil && (t.console.open || t.screen.hasNotice())
	return (forProgram || forConsole) && t.inForeground()
}

func (t *terminal) deliver(keys []byte) {
	t.mu.Lock()
	to := t.route(keys)
	t.mu.Unlock()
	_, _ = to.Write(keys) // whoever it was for may have ended
}
