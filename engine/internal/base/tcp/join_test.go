package tcp

import (
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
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
	client, near := connected(t)
	far, server := connected(t)
	go Join(near, far)
	return client, server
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
	for _, size := range []int64{1, bulkAfter - 1, 1, 3<<20 + 7, 1, bulkAfter + 5<<20, 1} {
		transfer(t, server, client, size)
		transfer(t, client, server, 3)
	}
}

func TestAnEndAndAResetArePassedOn(t *testing.T) {
	for _, size := range []int64{1, bulkAfter, bulkAfter + 3<<20} {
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

func TestAnIdleConnectionHoldsNoPipe(t *testing.T) {
	countPipes := func() (pipes int) {
		entries, err := os.ReadDir("/dev/fd")
		must(t, err)
		for _, entry := range entries {
			if target, _ := os.Readlink("/dev/fd/" + entry.Name()); strings.HasPrefix(target, "pipe:") {
				pipes++
			}
		}
		return pipes
	}
	before := countPipes()
	for range 10 {
		client, server := joined(t)
		transfer(t, server, client, 100_000)
	}
	if after := countPipes(); after > before {
		t.Fatalf("%d ends of pipes were open, and now %d", before, after)
	}
}
