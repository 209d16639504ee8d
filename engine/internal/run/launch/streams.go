package launch

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// drainLimit bounds the wait for a pipe that a process outside the tree was handed.
const drainLimit = 2 * time.Second

// streams connects a program to the caller's readers and writers.
type streams struct {
	stdin, stdout, stderr *os.File
	theirs                []*os.File // closed once the program has them
	ours                  []*os.File
	copying               sync.WaitGroup
}

func (s *streams) open(spec *Spec) (err error) {
	if spec.Terminal != nil {
		s.stdin = spec.Terminal
		s.stdout = spec.Terminal
		s.stderr = spec.Terminal
		return nil
	}
	s.stdin, err = s.source(spec.Stdin)
	if err != nil {
		return err
	}
	s.stdout, err = s.sink(spec.Stdout)
	if err != nil {
		return err
	}
	s.stderr = s.stdout
	if spec.Stderr != spec.Stdout {
		s.stderr, err = s.sink(spec.Stderr)
	}
	return err
}

func (s *streams) source(from io.Reader) (*os.File, error) {
	if file, ok := from.(*os.File); ok {
		return file, nil
	}
	if from == nil {
		return s.null()
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.theirs = append(s.theirs, r)
	s.ours = append(s.ours, w)
	go func() {
		_, _ = io.Copy(w, from) // a program need not read all its input
		_ = w.Close()
	}()
	return r, nil
}

func (s *streams) sink(to io.Writer) (*os.File, error) {
	if file, ok := to.(*os.File); ok {
		return file, nil
	}
	if to == nil {
		return s.null()
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.theirs = append(s.theirs, w)
	s.ours = append(s.ours, r)
	s.copying.Go(func() {
		_, _ = io.Copy(to, r) // a writer that has had enough gives the program SIGPIPE
		_ = r.Close()
	})
	return w, nil
}

func (s *streams) null() (*os.File, error) {
	file, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	s.theirs = append(s.theirs, file)
	return file, err
}

// socketPair returns the two ends of the engine's line to a process of its own.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	far := os.NewFile(uintptr(fds[1]), "line")
	near, err := connOf(fds[0])
	if err != nil {
		return nil, nil, errors.Join(err, far.Close())
	}
	return near.(*net.UnixConn), far, nil
}

// connOf takes over a socket's descriptor.
func connOf(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close() //nolint:errcheck // the connection has a copy
	return net.FileConn(file)
}

func (s *streams) closeChildEnds() {
	for _, file := range s.theirs {
		_ = file.Close()
	}
	s.theirs = nil
}

// close waits until the output has been copied.
func (s *streams) close() {
	s.closeChildEnds()
	closeOurs := func() {
		for _, file := range s.ours {
			_ = file.Close()
		}
	}
	limit := time.AfterFunc(drainLimit, closeOurs)
	s.copying.Wait()
	limit.Stop()
	closeOurs()
}
