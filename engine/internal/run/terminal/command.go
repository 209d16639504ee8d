package terminal

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/output"
)

const (
	// MaxCommand is the size of the longest command line.
	MaxCommand = 1 << 20
	// startTime is how long start-up files and prompt hooks may keep a command waiting.
	startTime   = 30 * time.Second
	keptHistory = 50
)

// Job is a command line to run.
type Job struct {
	Line string
	Dir  string // State.Dir when the line was judged; it runs nowhere else
	By   string // whose command it is
	// Shell says that the line starts another shell or replaces this one.
	Shell bool
}

// Command is a job that a terminal has taken.
type Command struct {
	Job
	done    chan struct{}
	outcome Outcome

	// The terminal's mu guards the rest.
	begun, ended            bool
	interrupted, missedMark bool // missedMark: the shell has reached its prompt without a mark
	startTimer              *time.Timer
	from, to                int64 // its output
	unseen                  output.Unseen
}

// Outcome is how a command ended.
type Outcome struct {
	ExitCode    int
	ShellExited bool // the command ended the shell too, whose exit code this is
	Output      output.Excerpt
	Unseen      Unseen
	Err         error // why there is no exit code
	Ran         bool
}

// Done is closed when the command has ended.
func (c *Command) Done() <-chan struct{} { return c.done }

// Outcome waits for the command's end.
func (c *Command) Outcome() Outcome {
	<-c.done
	return c.outcome
}

// Run gives the shell a command, and does not wait for it.
func (t *Terminal) Run(job Job) (*Command, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch s := t.state(); {
	case !s.Idle():
		return nil, s.NotIdle()
	case job.Dir != t.dir:
		return nil, fault.RevisionConflict.Errorf("the shell has changed folder, to %s; send the command again", t.dir)
	}
	c := &Command{Job: job, done: make(chan struct{}), from: t.text.End()}
	c.startTimer = time.AfterFunc(startTime, func() { t.closeUnresponsive(c) })
	t.command, t.lastInput = c, c.from
	t.draft = Draft{}
	t.line = openLine{typedBy: job.By}
	t.droppedFrom = ""
	if t.prompting {
		t.advance()
	}
	return c, nil
}

// NotIdle says why a terminal that is not Idle takes no command.
func (s State) NotIdle() error {
	switch {
	case s.Exited:
		return fault.TargetNotFound.Errorf(
			"this terminal's shell has exited with status %d; leave out terminalId to get a new one", s.ExitCode)
	case s.Running:
		return fault.TargetBusy.Errorf("this terminal is running %q; leave out terminalId to get another, "+
			"or use belay_terminal_input or belay_terminal_interrupt", clip.Line(s.Command.Line, 80))
	}
	return fault.TargetBusy.Errorf(
		"this terminal is running something that the owner started; leave out terminalId to get another")
}

// advance takes a waiting command one step from the prompt to its start.
func (t *Terminal) advance() {
	t.prompting = false
	if t.ownerTyped {
		t.ownerTyped = false
		t.emptyLine(t.command, 250*time.Millisecond)
		return
	}
	t.triggered, t.hidingEcho = true, true
	t.send(trigger)
}

// emptyLine presses Ctrl-C, which empties the shell's line and brings another prompt. A shell that is just
// starting its line editor can miss that, or lose the trigger to it, so it is repeated until c has begun.
func (t *Terminal) emptyLine(c *Command, pause time.Duration) {
	t.triggered = false
	t.send(interrupt)
	time.AfterFunc(pause, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if !c.begun && !c.ended {
			t.emptyLine(c, 2*pause)
		}
	})
}

// begin returns the line that the shell is to run now.
func (t *Terminal) begin() string {
	t.stopHidingEcho()
	c, triggered := t.command, t.triggered
	t.prompting, t.triggered = false, false
	if !t.running() || !triggered || c.begun {
		return ""
	}
	c.startTimer.Stop()
	_, _ = t.text.Write([]byte(clearLine))
	// The line editor's last output was hidden, so the modes that it had set are reset here.
	t.showOnScreen("\x1b[?2004l\x1b[?1l\x1b>" + clearLine + promptSign + visible(clip.Head(c.Line, 4096)) + "\r\n")
	c.begun, c.from = true, t.text.Begin()
	t.lastInput, t.lastActive = c.from, time.Now()
	if len(c.Line) <= maxDraft {
		t.history = append(slices.Clip(t.history[max(len(t.history)-keptHistory+1, 0):]), c.Line)
	}
	return c.Line
}

// prompt notes that the shell is about to show its prompt. It comes twice after most commands.
func (t *Terminal) prompt(status int, dir string) {
	c, first := t.command, t.shellGroup == 0
	if t.triggered {
		return
	}
	if t.hasLeftoverInput {
		t.hasLeftoverInput, t.line.keys = false, ""
		t.device.discardInput()
	}
	t.dir, t.prompting, t.shellGroup = dir, true, t.device.foreground()
	t.show(t.stopHidingEcho())
	switch {
	case !t.running():
	case c.begun:
		t.end(Outcome{ExitCode: status})
	case dir != c.Dir && !first:
		t.end(Outcome{
			Err: fault.RevisionConflict.Errorf("the shell has changed folder, to %s; send the command again", dir),
		})
	case dir != c.Dir:
		// A start-up file has gone elsewhere, but the line was judged for the folder that was asked for.
		c.Line = `\builtin cd -- '` + strings.ReplaceAll(c.Dir, "'", `'\''`) + "' >/dev/null || \\builtin exit\n" +
			c.Line
		t.dir = c.Dir
		fallthrough
	default:
		t.advance()
	}
}

func (t *Terminal) end(o Outcome) {
	c := t.command
	c.startTimer.Stop()
	o.Ran = c.begun
	if c.begun {
		o.Output, o.Unseen = t.text.Summary(clip.Body), t.unseen(c)
	}
	c.outcome, c.ended, c.to = o, true, t.text.Begin()
	close(c.done)
}

// closeUnresponsive closes a terminal whose shell never came for its command.
func (t *Terminal) closeUnresponsive(c *Command) {
	t.mu.Lock()
	stuck := !c.begun && !c.ended
	if stuck {
		t.show(t.stopHidingEcho())
		t.end(Outcome{Err: t.notStarted("the shell did not reach its prompt in " + startTime.String())})
	}
	t.mu.Unlock()
	if stuck {
		t.Close()
	}
}

func (t *Terminal) notStarted(why string) error {
	last := t.text.Page(max(t.text.End()-600, 0), 600).Text
	return fault.Failed.Errorf("the command did not run: %s. Check the shell's start-up files, or use belay_exec_run. "+
		"Its last output: %q", why, strings.TrimSpace(last))
}

// Interrupt presses Ctrl-C for a command, or with force kills its foreground processes, and waits for its end
// as long as timeout. It reports whether it has ended.
func (t *Terminal) Interrupt(ctx context.Context, c *Command, force bool, timeout time.Duration) bool {
	t.signal(c, force)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		select {
		case <-c.done:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(pause):
			if force { // the line may have gone on to its next program
				t.signal(c, force)
			}
			t.mu.Lock()
			t.findPrompt(c)
			t.mu.Unlock()
		}
	}
}

func (t *Terminal) signal(c *Command, force bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch group := t.device.foreground(); {
	case c.ended:
	case !c.begun:
		t.end(Outcome{Err: fault.Failed.Errorf("the command was interrupted before it began")})
	case force && group > 1 && t.shellGroup > 1 && group != t.shellGroup:
		_ = syscall.Kill(-t.shellGroup, syscall.SIGINT) // so that it abandons the rest of the line
		_ = syscall.Kill(-group, syscall.SIGKILL)
	default:
		t.hasLeftoverInput = true
		t.lastActive = time.Now()
		c.interrupted = true
		t.line.keys = ""
		t.send(interrupt)
	}
}

// findPrompt ends an interrupted command whose mark has not come, though the shell itself reads key by key.
// Bash is then at its prompt without its hook, which sourcing .bashrc can remove. Zsh is waiting for the
// answer to a mark that the interrupt has discarded with the rest of the terminal's output.
func (t *Terminal) findPrompt(c *Command) {
	if c.interrupted && !c.ended && !c.missedMark && !c.Shell && t.device.foreground() == t.shellGroup &&
		t.device.readsSingleKeys() {
		t.hidingEcho, c.missedMark = true, true
		if t.shell == Zsh {
			t.send(interrupt)
		} else {
			t.send("\x15__belay_prompt\n")
		}
	}
}

const (
	interrupt  = "\x03"
	quit       = "\x1c"
	clearLine  = "\r\x1b[K"
	promptSign = "\x1b[0;2m$\x1b[m "
)

// visible returns text in a form that cannot move the cursor or hide itself.
func visible(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text), "\n", "\r\n")
}
