package tcp

import (
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connected(t *testing.T) (a, b *net.TCPConn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer func() { _ = listener.Close() }()
	a, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	must(t, err)
	b, err = listener.AcceptTCP()
	must(t, err)
	t.Cleanup(func() { _, _ = a.Close(), b.Close() })
	return a, b
}

func joined(t *testing.T) (client, server *net.TCPConn) {
	client, server, _, _ = joinedThrough(t)
	return client, server
}

func joinedThrough(t *testing.T) (client, server, near, far *net.TCPConn) {
	client, near = connected(t)
	far, server = connected(t)
	var joining sync.WaitGroup
	joining.Go(func() { Join(near, far) })
	t.Cleanup(func() {
		_, _ = near.Close(), far.Close()
		joining.Wait()
	})
	return client, server, near, far
}

// transfer sends random bytes, and checks that just those arrive.
func transfer(t *testing.T, from, to net.Conn, size int64) {
	t.Helper()
	want, got := sha256.New(), sha256.New()
	sent := make(chan error)
	go func() {
		_, err := io.CopyN(from, io.TeeReader(rand.NewChaCha8([32]byte{}), want), size)
		sent <- err
	}()
	_, err := io.CopyN(got, to, size)
	must(t, errors.Join(err, <-sent))
	if string(got.Sum(nil)) != string(want.Sum(nil)) {
		t.Fatalf("%d bytes arrived changed", size)
	}
}

func TestTransfersOfAnySizeArriveWholeWhileTheConnectionStaysOpen(t *testing.T) {
	client, server := joined(t)
	for _, size := range []int64{1, bulkAfter - 1, 1, 3<<20 + 7, 1, bulkAfter + 21<<20 + 5, 1} {
		transfer(t, server, client, size)
		transfer(t, client, server, 3)
	}
}

func TestAnEndAndAResetArePassedOn(t *testing.T) {
	for _, size := range []int64{1, bulkAfter, bulkAfter + 3<<20, bulkAfter + 19<<20} {
		client, server := joined(t)
		transfer(t, server, client, size)
		must(t, server.CloseWrite())
		if _, err := client.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("after %d bytes and an end: %v", size, err)
		}
		transfer(t, client, server, 3)

		client, server = joined(t)
		transfer(t, server, client, size)
		Reset(server)
		if _, err := client.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("after %d bytes and a reset: %v", size, err)
		}
	}
}

func countPipeEnds(t *testing.T) (ends int) {
	entries, err := os.ReadDir("/dev/fd")
	must(t, err)
	for _, entry := range entries {
		if target, _ := os.Readlink("/dev/fd/" + entry.Name()); strings.HasPrefix(target, "pipe:") {
			ends++
		}
	}
	return ends
}

func TestManyStalledDownloadsHoldFewPipes(t *testing.T) {
	before := countPipeEnds(t)
	for range 24 {
		client, server := joined(t)
		go flood(server)
		_, err := io.CopyN(io.Discard, client, 4*bulkAfter)
		must(t, err)
	}
	if held := (countPipeEnds(t) - before) / 2; held > 8 {
		t.Errorf("%d pipes are held", held)
	}
}

func TestAnIdleConnectionHoldsNoPipe(t *testing.T) {
	before := countPipeEnds(t)
	for range 10 {
		client, server := joined(t)
		transfer(t, server, client, 100_000)
	}
	if after := countPipeEnds(t); after > before {
		t.Fatalf("%d ends of pipes were open, and now %d", before, after)
	}
}

func TestBothWaysCarryMuchAtOnceOnManyConnections(t *testing.T) {
	var ways sync.WaitGroup
	for range 6 {
		client, server := joined(t)
		ways.Go(func() { transfer(t, server, client, 12<<20) })
		ways.Go(func() { transfer(t, client, server, 12<<20) })
	}
	ways.Wait()
}

// flood writes until the connection fails.
func flood(conn net.Conn) {
	for piece := make([]byte, 1<<20); ; {
		if _, err := conn.Write(piece); err != nil {
			return
		}
	}
}

func TestARequestGetsThroughWhileNobodyReadsTheDownload(t *testing.T) {
	client, server := joined(t)
	go flood(server)
	_, err := io.CopyN(io.Discard, client, 8*bulkAfter)
	must(t, err)
	transfer(t, client, server, 8*bulkAfter)
}

func TestClosingEitherConnectionEndsATransferAtFullSpeed(t *testing.T) {
	for name, end := range map[string]func(near, far net.Conn){
		"close the source": func(_, far net.Conn) { _ = far.Close() },
		"reset the source": func(_, far net.Conn) { Reset(far) },
		"close the sink":   func(near, _ net.Conn) { _ = near.Close() },
		"reset the sink":   func(near, _ net.Conn) { Reset(near) },
	} {
		client, server, near, far := joinedThrough(t)
		var flooding sync.WaitGroup
		flooding.Go(func() { flood(server) })
		_, err := io.CopyN(io.Discard, client, 32*bulkAfter)
		must(t, err)
		flooding.Go(func() { end(near, far) })
		if _, err := io.CopyN(io.Discard, client, 16<<30); err == nil {
			t.Errorf("%s: the transfer goes on", name)
		}
		flooding.Wait()
	}
}
