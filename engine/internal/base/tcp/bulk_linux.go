package tcp

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pipeSize = 1 << 20
	// A transfer is bulk for as long as the next packet, or the next batch, arrives within maxPause.
	maxPause  = 5 * time.Millisecond
	batchSize = 2 << 20
	// batchAfter is how much is moved before batches start. It is large, since the last one waits for maxPause.
	batchAfter = 16 << 20
)

// pipes has a token for each pipe in use, so that most of the user's allowance is left to other programs.
var pipes = make(chan struct{}, 8)

// copyBulk moves data inside the kernel for as long as it comes fast, and then returns nil. In a long transfer it
// wakes once for a batch, not for each packet. At the end of the stream it returns io.EOF.
func copyBulk(to, from net.Conn) error {
	select {
	case pipes <- struct{}{}:
		defer func() { <-pipes }()
	default:
		return nil // the caller goes on with its buffer
	}
	sink, sinkIsTCP := to.(*net.TCPConn)
	source, sourceIsTCP := from.(*net.TCPConn)
	var pipe [2]int
	if !sinkIsTCP || !sourceIsTCP || unix.Pipe2(pipe[:], unix.O_CLOEXEC) != nil {
		return nil
	}
	defer func() { _, _ = unix.Close(pipe[0]), unix.Close(pipe[1]) }()
	_, _ = unix.FcntlInt(uintptr(pipe[0]), unix.F_SETPIPE_SZ, pipeSize) // a smaller pipe works too
	writer, _ := sink.SyscallConn()                                     // these fail only for a nil connection
	reader, _ := source.SyscallConn()
	untilBatches := batchAfter
	for {
		_ = source.SetReadDeadline(time.Now().Add(maxPause)) // if it is closed, the read fails too
		held, err := whenReady(reader.Read, func(socket int) (int, unix.Errno) { return splice(socket, pipe[1]) })
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return errors.Join(source.SetReadDeadline(time.Time{}), wakeAfter(reader, 1))
		case err != nil:
			return err
		case held == 0:
			return io.EOF
		}
		if untilBatches > 0 && untilBatches <= held {
			if err := wakeAfter(reader, batchSize); err != nil {
				return err
			}
		}
		untilBatches -= held
		for held > 0 {
			sent, err := whenReady(writer.Write, func(socket int) (int, unix.Errno) { return splice(pipe[0], socket) })
			if err != nil {
				return err
			}
			held -= sent
		}
	}
}

// wakeAfter sets how many bytes must have arrived before a socket counts as readable.
func wakeAfter(conn syscall.RawConn, bytes int) (err error) {
	closed := conn.Control(func(socket uintptr) {
		err = unix.SetsockoptInt(int(socket), unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes)
	})
	return errors.Join(closed, err)
}

// whenReady repeats a call on a socket until it does not have to wait. use is the socket's Read or Write.
func whenReady(use func(func(uintptr) bool) error, call func(socket int) (int, unix.Errno)) (n int, err error) {
	var errno unix.Errno
	err = use(func(socket uintptr) bool {
		n, errno = call(int(socket))
		for errno == unix.EINTR {
			n, errno = call(int(socket))
		}
		return errno != unix.EAGAIN
	})
	if err == nil && errno != 0 {
		return 0, errno
	}
	return n, err
}

// splice never waits, so it does not tell Go's scheduler, which would hand the processor to another thread each time.
func splice(from, to int) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(
		unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, batchSize, unix.SPLICE_F_NONBLOCK)
	return int(n), errno
}
