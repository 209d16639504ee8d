package terminal

import (
	_ "embed"
	"os"
	"strings"
)

// The shell is a real interactive one, at its real prompt, with two functions added. Each writes a mark to
// the terminal, in order with the output around it, and waits for the engine's answer on a pipe:
//
//	ESC _ secret ; count ; kind ; status ; folder NUL        answered with        secret ; count ; text NUL
//
// The secret reaches the shell on a pipe and marks are taken out of the stream, so no output can hold one.
// "prompt" says that a command has ended; while the shell waits, the engine discards leftover input.
// "begin" fetches the next command. Only the trigger is ever typed, so a command passes through no line editor,
// completion or history expansion, and can have any length. The count lets the shell skip an answer that an
// interrupt kept it from reading.
const (
	markStart = "\x1b_"
	// trigger is an alias. So is the rest of it after the i, for a vi keymap that starts in command mode.
	trigger = "i__belay\n"
	// pagers are set for the time of each command, over whatever the user's files say.
	pagers = "PAGER=cat GIT_PAGER=cat MANPAGER=cat GH_PAGER=cat SYSTEMD_PAGER=cat BAT_PAGER=cat AWS_PAGER="
)

// The shells that a terminal can run.
const (
	Bash = "bash"
	Zsh  = "zsh"
)

var (
	//go:embed start.bash
	bashStart string
	//go:embed start.zsh
	zshStart string
)

// Shell is a shell that is ready to be started.
type Shell struct {
	Argv  []string
	TTY   *os.File   // its three standard streams, and the controlling terminal of its new session
	Files []*os.File // its descriptors 3 and 4
}

// Process is a started shell.
type Process struct {
	PID  func() int
	Wait func() (exitCode int, ended error) // ended says why, if the shell did not exit by itself
	End  func()                             // ends it and all that it started; it is called more than once
}

// startup returns how a shell is called, its start-up file, and what must be typed to make it read that.
func startup(o Options, secret string) (argv []string, file, typed string) {
	argv = []string{Bash, "--rcfile", "/dev/fd/3", "-i"}
	file = bashStart
	if o.Shell == Zsh {
		argv = []string{Zsh, "-f", "-i", "-o", "hist_ignore_space"}
		file = zshStart
		typed = " . /dev/fd/3\n"
	}
	agent, stdin := "1", "</dev/null" // nobody is there to answer a start-up file's questions
	if o.Owners {
		agent, stdin = "0", ""
	}
	return argv, strings.NewReplacer("@SECRET@", secret, "@PAGERS@", pagers, "@AGENT@", agent, "@STDIN@", stdin).
		Replace(file), typed
}

// filledPipe returns a pipe that holds text, which is far smaller than any pipe's buffer.
func filledPipe(text string) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.Close() }()
	if _, err := w.WriteString(text); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}
