package attach

import (
	"bytes"
	"io"
	"slices"

	"github.com/creack/pty"
)

const maxBacklog = 32 << 10

// consoleKeys are Ctrl-], in the plain form, in kitty's keyboard protocol and in xterm's.
var consoleKeys = []string{"\x1d", "\x1d\n", "\x1b[93;5u", "\x1b[27;5;93~"}

// Console is the engine's terminal, for a belay run that has started the engine itself. It shares the person's
// terminal with the program: it has it until the program starts, and afterwards when the person presses Ctrl-].
type Console struct {
	io.Reader // the lines that are typed for it
	terminal  *terminal
	typed     io.Writer

	// The terminal's lock guards these.
	open          bool
	coversProgram bool   // it is shown in place of what the program has drawn
	backlog       []byte // what it wrote while it was not open
}

// Console gives the terminal to the engine's host, or returns nil if there is no terminal.
func (s *Streams) Console() *Console {
	t := s.terminal
	if t == nil {
		return nil
	}
	reader, writer := io.Pipe()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.console = &Console{Reader: reader, terminal: t, typed: writer}
	return t.console
}

// DropConsole says that this process is no host after all.
func (s *Streams) DropConsole() {
	if t := s.terminal; t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.console = nil
	}
}

// HasTerminal reports whether one of the person's streams is a terminal.
func (s *Streams) HasTerminal() bool { return s.terminal != nil }

// OpenConsole gives the console the terminal while no program runs, so that cards can be answered.
func (s *Streams) OpenConsole() {
	if t := s.terminal; t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.openConsole()
	}
}

func (c *Console) Write(p []byte) (int, error) {
	c.terminal.mu.Lock()
	defer c.terminal.mu.Unlock()
	if c.open {
		return c.terminal.outer.Write(p)
	}
	c.backlog = append(c.backlog, p...)
	if over := len(c.backlog) - maxBacklog; over > 0 {
		_, c.backlog, _ = bytes.Cut(c.backlog[over:], []byte("\n"))
	}
	return len(p), nil
}

// route says who gets what was typed. The caller holds the lock, as for the rest of this file.
func (t *terminal) route(keys []byte) io.Writer {
	c := t.console
	switch {
	case c == nil:
		return t.master
	case c.open && t.started && (string(keys) == "\n" || keys[0] == endOfInput):
		t.closeConsole()
		return io.Discard
	case c.open:
		return c.typed
	case slices.Contains(consoleKeys, string(keys)):
		t.openConsole()
		return io.Discard
	}
	return t.master
}

func (t *terminal) openConsole() {
	c := t.console
	if c == nil || c.open {
		return
	}
	c.open, c.coversProgram = true, t.saved != nil
	var text string
	if c.coversProgram {
		t.screen.hold()
		t.restoreSettings()
		text = "\x1b[?1049h\x1b[2J\x1b[H"
	}
	if t.started {
		text += "This is Belay. An empty line goes back to the program, and \"help\" lists the rest.\n"
	}
	_, _ = t.outer.Write(append([]byte(text), c.backlog...)) // the terminal may be gone
	c.backlog = nil
	t.read()
}

func (t *terminal) closeConsole() {
	c := t.console
	if c == nil || !c.open {
		return
	}
	c.open = false
	if !c.coversProgram {
		return
	}
	_, _ = io.WriteString(t.outer, "\x1b[?1049l") // the terminal may be gone
	t.makeRaw()
	if drawnOver := t.screen.release(); drawnOver {
		t.askToRedraw()
	}
}

// askToRedraw changes the PTY's size and puts it back, since programs ignore SIGWINCH while the size is the same.
func (t *terminal) askToRedraw() {
	size, err := pty.GetsizeFull(t.master)
	if err != nil || size.Cols < 2 {
		return
	}
	size.Cols--
	_ = pty.Setsize(t.master, size) // the program may have ended
	resizeSoon(t)
}
