package inside

import (
	"errors"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The descriptors that the process inside is started with.
const (
	lineFD = 3
	// SelfFD is the belay binary, which is started through it even if its file has been replaced.
	SelfFD = 4
)

var errNoView = errors.New("the sandbox has no such view")

type server struct {
	line     *Line
	network  *network
	commands *commands

	mu    sync.Mutex
	views map[int]*view
}

// Serve is the process inside. It returns when the engine has gone.
func Serve(mode Network) error {
	// Commands run as the same user. This closes the memory, the descriptors and the mounts of this process to them.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	// No signal from a command ends the sandbox. Catching them also resets those that the engine ignores.
	for number := syscall.SIGHUP; number <= syscall.SIGSYS; number++ {
		if number != syscall.SIGURG && number != syscall.SIGCHLD {
			signal.Notify(make(chan os.Signal, 1), number)
		}
	}
	file := os.NewFile(lineFD, "line")
	conn, err := net.FileConn(file)
	if err := errors.Join(err, file.Close(), unix.Close(SelfFD)); err != nil {
		return err
	}
	s := &server{line: NewLine(conn.(*net.UnixConn)), views: map[int]*view{}}
	s.network = newNetwork(mode, s.line)
	s.commands = newCommands(s.line, s.network)
	// The goroutines of this process end with it.
	s.line.Serve(s.receive)
	s.commands.killAll()
	s.commands.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.views {
		v.finishSweep()
	}
	return nil
}

// receive takes in Swept before the next message, and so before the end of the line.
func (s *server) receive(m *Message) {
	swept, isSwept := m.Body.(Swept)
	if !isSwept {
		go s.handle(m)
	} else if v := s.view(swept.View); v != nil {
		v.forgetSwept(swept)
	}
}

func (s *server) handle(m *Message) {
	switch body := m.Body.(type) {
	case OpenView:
		s.line.Reply(m, nil, s.openView(&body))
	case CloseView:
		s.closeView(body.View)
	case SetMasks:
		s.line.Reply(m, nil, s.setMasks(body))
	case Start:
		pid, err := s.start(&body, m.files)
		closeAll(m.files...)
		s.line.Reply(m, pid, err)
	case Signal:
		s.commands.signalGroup(body.Command, body.Signal)
	case End:
		s.commands.end(body.Command)
	case Flush:
		s.commands.flush()
		v := s.view(body.View)
		s.line.Reply(m, v != nil && v.hasAllMasks(), nil)
	case Dial:
		fd, err := dial(body.Address)
		if err != nil {
			s.line.Reply(m, nil, err)
			return
		}
		s.line.Reply(m, nil, nil, fd)
		closeAll(fd)
	}
}

func (s *server) view(id int) *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.views[id]
}

func (s *server) openView(order *OpenView) error {
	v, err := newView(order, s.network.mode)
	if err != nil {
		return err
	}
	joined := make(chan error)
	onOwnThread(func() {
		err := v.join()
		joined <- err
		if err == nil {
			s.answerCalls(v)
		}
	})
	if err := <-joined; err != nil {
		v.close()
		return errors.Join(err, v.calls.Close())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.views[order.View] = v
	return nil
}

func (s *server) closeView(id int) {
	s.mu.Lock()
	v := s.views[id]
	delete(s.views, id)
	s.mu.Unlock()
	if v != nil {
		v.close()
	}
}

func (s *server) setMasks(order SetMasks) error {
	v := s.view(order.View)
	switch {
	case v == nil:
		return errNoView
	case order.Same:
		return v.restoreMasks()
	}
	return v.setMasks(order.Masks)
}

func (s *server) start(order *Start, files []int) (pid int, err error) {
	v := s.view(order.View)
	if v == nil {
		return 0, errNoView
	}
	if err := v.restoreMasks(); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	v.work <- func() {
		defer close(done)
		pid, err = s.commands.fork(v, order, files)
	}
	<-done
	return pid, err
}

// onOwnThread runs work on a thread that ends with it, so that work may change the thread's namespaces and rights.
func onOwnThread(work func()) {
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			work()
			return
		}
		// The first thread cannot end. It is held until the work has another.
		placed := make(chan struct{})
		onOwnThread(func() {
			close(placed)
			work()
		})
		<-placed
		runtime.UnlockOSThread()
	}()
}
