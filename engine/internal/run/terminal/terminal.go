// Package terminal runs the user's shell on a pseudo-terminal, and knows where each command in it begins
// and ends.
package terminal

import (
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/output"
)

const (
	defaultCols, defaultRows = 120, 40
	maxCols, maxRows         = 500, 200
	keptText                 = 1 << 20
	// drainTime is how long output is awaited from a process that has survived its shell.
	drainTime = 2 * time.Second
)

// Options describe a terminal.
type Options struct {
	Shell  string // Bash or Zsh
	Dir    string // where Start starts it
	Owners bool   // a person sits at it: its history is saved, and its start-up files can ask questions
	Start  func(Shell) (Process, error)
}

// Terminal is one shell. It is safe for concurrent use.
type Terminal struct {
	shell   string
	device  device
	process Process
	mark    string        // how the shell's marks start
	answers chan answer   // to the shell's marks
	exited  chan struct{} // closed once the shell has gone and its output is in

	// typing is held while input is written, and while a command's end discards what is left of it.
	// It is taken before mu.
	typing sync.Mutex

	mu      sync.Mutex
	changed chan struct{} // closed at the next change; nil while nobody waits
	text    *output.Text
	raw     rawLog
	modes   modes
	cols    int
	rows    int
	// hidingEcho hides the echo of what the engine types. It is kept in hiddenEcho, in case it explains a failure.
	hidingEcho bool
	hiddenEcho []byte

	dir              string
	shellGroup       int      // the foreground process group at a prompt; 0 until the first
	prompting        bool     // the shell is at its prompt, and has not been sent a line
	triggered        bool     // a trigger is on its way; it fetches whichever command is waiting when it arrives
	ownerTyped       bool     // the owner has typed, so the shell's line may not be empty
	hasLeftoverInput bool     // input was written that must not reach the prompt
	command          *Command // the latest
	history          []string
	draft            Draft
	line             openLine
	droppedFrom      string    // the session whose unfinished line was dropped, until it is told
	lastInput        int64     // the end of the text when a command or input was last sent
	lastActive       time.Time // of the latest input or output
	closed           bool
	gone             bool
	exitCode         int

	screen screen
}

// Open starts a shell. It does not wait for the start-up files; a command can be given at once.
func Open(o Options) (_ *Terminal, err error) {
	secret := rand.Text()
	t := &Terminal{
		shell: o.Shell, mark: markStart + secret + ";", answers: make(chan answer, 64), exited: make(chan struct{}),
		text: output.New(keptText), cols: defaultCols, rows: defaultRows, hidingEcho: true, dir: o.Dir,
	}
	var tty *os.File
	t.device, tty, err = openDevice()
	if err != nil {
		return nil, fault.LimitExceeded.Errorf("the system gives no more terminals (%v); close some", err)
	}
	defer func() { _ = tty.Close() }()
	defer func() {
		if err != nil {
			t.device.close()
		}
	}()
	t.device.resize(t.cols, t.rows)
	argv, file, typed := startup(o, secret)
	start, err := filledPipe(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = start.Close() }()
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	t.process, err = o.Start(Shell{Argv: argv, TTY: tty, Files: []*os.File{start, theirs}})
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	t.send(typed)
	go t.runUntilExit(ours)
	return t, nil
}

// runUntilExit owns the terminal's goroutines, and ends with the shell.
func (t *Terminal) runUntilExit(answers *os.File) {
	var reader, writer sync.WaitGroup
	reader.Go(t.read)
	writer.Go(func() {
		for answer := range t.answers {
			time.Sleep(answer.delay)
			_, _ = answers.WriteString(answer.text) // only a shell that has gone does not read it
		}
	})
	code, ended := t.process.Wait()
	t.process.End()
	_ = t.device.slave.Close()
	_ = t.device.master.SetReadDeadline(time.Now().Add(drainTime))
	reader.Wait()
	close(t.answers)
	_ = answers.Close()
	writer.Wait()
	t.device.close()

	t.mu.Lock()
	defer t.mu.Unlock()
	t.show(t.stopHidingEcho())
	t.gone = true
	t.exitCode = code
	t.prompting = false
	switch c := t.command; {
	case c == nil || c.ended:
	case !c.begun:
		t.end(Outcome{Err: t.notStarted(fmt.Sprintf("the shell ended with status %d", code))})
	case ended != nil:
		t.end(Outcome{Err: ended})
	case t.closed:
		t.end(Outcome{Err: fault.OutcomeUnknown.Errorf("the terminal was closed before the command ended")})
	default:
		t.end(Outcome{ExitCode: code, ShellExited: true})
	}
	t.notify()
	close(t.exited)
}

// Close ends the shell and all that it started. What it wrote stays readable.
func (t *Terminal) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.process.End()
	<-t.exited
	t.screen.release()
}

// Exited is closed once the shell has gone.
func (t *Terminal) Exited() <-chan struct{} { return t.exited }

// PID returns the process that was started.
func (t *Terminal) PID() int { return t.process.PID() }

// State is a terminal at one moment.
type State struct {
	Dir         string   // the shell's working folder at its latest prompt, as the shell spells it
	Command     *Command // the latest, if there has been one
	Running     bool     // Command has not ended
	OwnersJob   int      // while something that the owner typed runs, the foreground process group
	FullScreen  bool
	Exited      bool
	ExitCode    int // the shell's
	Draft       Draft
	DroppedFrom string // the session that has yet to learn that its unfinished line was dropped
	LastInput   int64  // where the output since the latest command or input begins
	End         int64
}

// Idle reports whether the terminal would take a command.
func (s State) Idle() bool { return !s.Running && s.OwnersJob == 0 && !s.Exited }

// State returns the terminal's state.
func (t *Terminal) State() State {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state()
}

func (t *Terminal) state() State {
	s := State{
		Dir: t.dir, Command: t.command, Running: t.running(), FullScreen: t.modes.fullScreen,
		Exited: t.gone, ExitCode: t.exitCode, Draft: t.draft, LastInput: t.lastInput, End: t.text.End(),
		DroppedFrom: t.droppedFrom,
	}
	s.Draft.history = t.history
	if t.ownerTyped && !s.Running && !s.Exited && t.shellGroup != 0 {
		// A line that the owner typed ahead starts after the prompt's mark, so prompting alone cannot tell.
		if group := t.device.foreground(); !t.prompting || group != t.shellGroup {
			s.OwnersJob = group
		}
	}
	return s
}

func (t *Terminal) running() bool { return t.command != nil && !t.command.ended }

// Resize changes the size of the screen.
func (t *Terminal) Resize(cols, rows int) error {
	if cols < 2 || cols > maxCols || rows < 1 || rows > maxRows {
		return fault.InvalidArgument.Errorf("a terminal has 2 to %d columns and 1 to %d rows", maxCols, maxRows)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cols, t.rows = cols, rows
	t.device.resize(cols, rows)
	return nil
}

func (t *Terminal) notify() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// nextChange returns a channel that is closed at the next change. mu is held.
func (t *Terminal) nextChange() <-chan struct{} {
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.changed
}
