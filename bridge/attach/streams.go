// Package attach joins the person's terminal or pipes to a program in the sandbox. The program never gets their
// terminal or their files themselves, only a PTY and pipes.
package attach

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// drainTime is how long output may still come after the program has ended.
const drainTime = 10 * time.Second

// Streams is the person's side of a run.
type Streams struct {
	// Inside are the program's input, output and error output, and its parent's line for signals.
	Inside []*os.File

	terminal *terminal // nil if none of the three streams is one
	stderr   *os.File
	signals  chan os.Signal
	line     *os.File
	ownFiles []*os.File // those of Inside that are not the caller's own
	copies   []func()
	input    func()
	copying  sync.WaitGroup
}

// Prepare makes the streams for a program. Nothing is read or changed until Start.
func Prepare(stdin, stdout, stderr *os.File) (_ *Streams, err error) {
	s := &Streams{stderr: stderr, signals: make(chan os.Signal, 16)}
	for i, outer := range []*os.File{stdin, stdout, stderr} {
		var inner *os.File
		if i == 2 && sameFile(stdout, stderr) {
			inner = s.Inside[1] // so that the two keep their order
		} else {
			inner, err = s.substituteFor(outer, i == 0)
		}
		if err != nil {
			return nil, err
		}
		s.Inside = append(s.Inside, inner)
	}
	if s.terminal != nil {
		s.terminal.hasInput = isTerminal(stdin)
		s.terminal.hasOutput = isTerminal(stdout)
		if err := s.terminal.setUp(); err != nil {
			return nil, err
		}
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	s.line = os.NewFile(uintptr(pair[0]), "line")
	s.ownFiles = append(s.ownFiles, os.NewFile(uintptr(pair[1]), "line"))
	s.Inside = append(s.Inside, s.ownFiles[len(s.ownFiles)-1])
	return s, nil
}

// substituteFor returns what the program gets in place of one of the caller's streams.
func (s *Streams) substituteFor(outer *os.File, isInput bool) (*os.File, error) {
	if isTerminal(outer) {
		return s.innerTerminal(outer)
	}
	if info, err := outer.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return outer, nil // a pipe leads nowhere else
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if isInput {
		s.input = func() { copyAndClose(writer, outer, writer) }
		return s.prepareForProgram(reader), nil
	}
	s.copies = append(s.copies, func() { copyAndClose(outer, reader, reader) })
	return s.prepareForProgram(writer), nil
}

// prepareForProgram makes a file ready for the program, which expects its reads and writes to wait.
func (s *Streams) prepareForProgram(file *os.File) *os.File {
	_ = syscall.SetNonblock(int(file.Fd()), false) // it is open, so this cannot fail
	s.ownFiles = append(s.ownFiles, file)
	return file
}

// copyAndClose closes the pipe after a failure too, so that the program learns of it.
func copyAndClose(to io.Writer, from io.Reader, pipe io.Closer) {
	_, _ = io.Copy(to, from)
	_ = pipe.Close()
}

func (s *Streams) innerTerminal(outer *os.File) (*os.File, error) {
	if s.terminal != nil {
		return s.terminal.slave, nil
	}
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	s.terminal = newTerminal(outer, master, s.prepareForProgram(slave))
	s.copies = append(s.copies, s.terminal.copyOutput)
	return slave, nil
}

// Start begins to copy, once the program has started. It calls end if the program has to be ended.
func (s *Streams) Start(end func()) {
	for _, file := range s.ownFiles {
		_ = file.Close() // the engine has its own copies
	}
	s.catchSignals()
	if s.terminal != nil {
		s.terminal.leaveConsole()
		s.terminal.take()
	}
	for _, copyStream := range s.copies {
		s.copying.Go(copyStream)
	}
	// These end with the process.
	if s.input != nil {
		go s.input()
	}
	go s.forwardSignals(end)
	go s.followStops()
}

// Finish waits for the program's last output, and leaves the terminal as it was found.
func (s *Streams) Finish() {
	copied := make(chan struct{})
	go func() {
		s.copying.Wait()
		close(copied)
	}()
	if s.terminal != nil {
		s.terminal.leaveConsole()
	}
	// A slow reader may take its time. But on a Mac a process may have left the tree, and hold a stream for ever.
	var giveUp <-chan time.Time
	if runtime.GOOS == "darwin" {
		giveUp = time.After(drainTime)
	}
	select {
	case <-copied:
	case <-giveUp:
	}
	signal.Stop(s.signals)
	if t := s.terminal; t != nil {
		t.screen.finish()
		t.restore()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.started = false
	}
}

func isTerminal(file *os.File) (is bool) {
	_ = control(file, func(fd int) error {
		is = term.IsTerminal(fd)
		return nil
	})
	return is
}

// control uses a file's descriptor. Fd would change the mode of a file that other processes share.
func control(file *os.File, use func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var failed error
	err = raw.Control(func(fd uintptr) { failed = use(int(fd)) })
	return errors.Join(err, failed)
}

func sameFile(a, b *os.File) bool {
	first, errFirst := a.Stat()
	second, errSecond := b.Stat()
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
