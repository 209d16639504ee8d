// Package tcp joins two connections.
package tcp

import (
	"errors"
	"io"
	"net"
	"sync"
)

const (
	bufferSize = 64 << 10
	// bulkAfter is how much is copied through a buffer before copyBulk is tried, and between its tries.
	bulkAfter = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Join copies both ways until both have ended. An end or an error on one side is passed on to the other.
func Join(a, b net.Conn) {
	var ways sync.WaitGroup
	ways.Go(func() { forward(a, b) })
	forward(b, a)
	ways.Wait()
}

// Reset closes a connection so that the other side sees an error, and not a normal end.
func Reset(conn net.Conn) {
	if socket, ok := conn.(*net.TCPConn); ok {
		_ = socket.SetLinger(0) // it may be closed already
	}
	_ = conn.Close()
}

func forward(to, from net.Conn) {
	if err := copyAll(to, from); err != nil {
		Reset(to)
		Reset(from)
		return
	}
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // the other side may be gone
	} else {
		_ = to.Close()
	}
}

// copyAll is not io.Copy, which on Linux holds a 1 MiB pipe even while a connection is idle. After 64 of those, the
// kernel gives all of the user's programs only small pipes.
func copyAll(to, from net.Conn) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	plainWriter := struct{ io.Writer }{to}
	for {
		n, err := io.CopyBuffer(plainWriter, io.LimitReader(from, bulkAfter), buffer[:])
		if err != nil || n < bulkAfter {
			return err
		}
		err = copyBulk(to, from)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
