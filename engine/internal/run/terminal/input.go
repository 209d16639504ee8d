package terminal

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"belay/engine/internal/base/fault"
)

const (
	// MaxInput is the most that can be typed at once.
	MaxInput = 64 << 10
	// writeTime is how long one write may hold up the terminal's output.
	writeTime = 20 * time.Millisecond
	// inputFullTimeout is how long input waits for a program that reads none.
	inputFullTimeout = 5 * time.Second
)

func (t *Terminal) write(text string) (int, error) {
	_ = t.device.master.SetWriteDeadline(time.Now().Add(writeTime))
	n, err := t.device.master.WriteString(text)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	return n, err
}

// send types a few bytes of the engine's own. They are lost only if the input queue is full.
func (t *Terminal) send(text string) {
	// A deadline can pass before the first attempt on a busy machine, so none is used.
	control(t.device.master, func(fd int) { _, _ = syscall.Write(fd, []byte(text)) })
}

// feed types text piece by piece. allow is called before each with mu held, and no command can end between.
func (t *Terminal) feed(ctx context.Context, typedBy, text string, allow func() error) error {
	for sent, progress := 0, time.Now(); sent < len(text); {
		t.typing.Lock()
		t.mu.Lock()
		err, n := allow(), 0
		if err == nil && sent == 0 {
			t.noteTyped(typedBy, text)
		}
		t.lastActive = time.Now()
		t.mu.Unlock()
		if err == nil {
			n, err = t.write(text[sent:])
		}
		t.typing.Unlock()
		sent += n
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case n > 0:
			progress = time.Now()
		case time.Since(progress) > inputFullTimeout:
			return fault.TargetBusy.Errorf("the program is not reading its input; it was sent %d of %d bytes",
				sent, len(text))
		}
	}
	return nil
}

// Begun waits until the shell has taken a command, or says why it never will.
func (t *Terminal) Begun(ctx context.Context, c *Command) (err error) {
	waited := t.await(ctx, func() bool {
		if !c.begun {
			err = c.outcome.Err
		}
		return c.begun || c.ended
	})
	return errors.Join(waited, err)
}

// Input types into a running command. None of it ever reaches the shell's prompt.
func (t *Terminal) Input(ctx context.Context, c *Command, keys Keys) error {
	if err := t.Begun(ctx, c); err != nil {
		return err
	}
	if keys.Interrupts() {
		t.mu.Lock()
		t.lastInput = t.text.End()
		t.mu.Unlock()
		t.signal(c, false)
		return nil
	}
	interrupts := strings.ContainsAny(keys.encode(false), interrupt+quit)
	return t.input(ctx, keys, func() bool {
		t.findPrompt(c)
		c.interrupted = c.interrupted || interrupts
		return !c.ended && !c.missedMark
	})
}

// InputOwners types into what the owner has started, whose process group is job.
func (t *Terminal) InputOwners(ctx context.Context, job int, keys Keys) error {
	return t.input(ctx, keys, func() bool { return t.state().OwnersJob == job })
}

func (t *Terminal) input(ctx context.Context, keys Keys, running func() bool) error {
	t.mu.Lock()
	text := keys.encode(t.modes.cursorKeys)
	t.lastInput = t.text.End()
	t.mu.Unlock()
	if !t.device.readsSingleKeys() {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if len(line) > longestLine {
				return fault.LimitExceeded.Errorf(
					"a terminal cuts a line of input at %d bytes; write it to a file instead", longestLine)
			}
		}
	}
	return t.feed(ctx, keys.By, text, func() error {
		if !running() {
			return fault.RevisionConflict.Errorf(
				"the command ended before it took this input; belay_terminal_read shows how")
		}
		t.changeWhoTypes(keys.By)
		t.hasLeftoverInput = true
		return nil
	})
}

// Type passes on the owner's keys as they are.
func (t *Terminal) Type(ctx context.Context, data string) error {
	return t.feed(ctx, owner, data, func() error {
		if t.gone {
			return fault.TargetNotFound.Errorf("this terminal's shell has exited")
		}
		waiting := t.running() && !t.command.begun
		if waiting {
			t.end(Outcome{
				Err: fault.ControlRevoked.Errorf("the owner took over this terminal before the command began"),
			})
		}
		if waiting || t.triggered {
			t.show(t.stopHidingEcho())
		}
		t.ownerTyped, t.triggered = true, false
		t.prompting = t.prompting && !strings.ContainsAny(data, "\r\n")
		t.takeOver()
		return nil
	})
}

var reports = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\x1b\[[?>]?[\d;]*(\$y|[cnRIO])|\x1b[\]P][^\a\x1b]*(\a|\x1b\\))+$`)
})

// IsReport reports whether data is what an emulator says by itself, such as the cursor's position, and not
// a person's typing.
func IsReport(data string) bool {
	return strings.HasPrefix(data, "\x1b") && reports().MatchString(data)
}
