package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// curl reads no config file, and gives up soon.
	curl = "curl -q -sS --max-time 60 --connect-timeout 10 "
	page = "self-test-page"
)

// service stands for a server of the owner's. It ends with the setup.
type service struct {
	address net.Addr
	reached atomic.Bool
}

func (s *setup) serve(network, address string) (*service, error) {
	if _, err := exec.LookPath("curl"); err != nil {
		return nil, errors.New("this check needs curl; install it and try again")
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	v := &service{address: listener.Addr()}
	answer := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }
	server := &http.Server{
		Handler:           http.HandlerFunc(answer),
		ConnState:         func(net.Conn, http.ConnState) { v.reached.Store(true) },
		ReadHeaderTimeout: time.Minute,
	}
	go func() { _ = server.Serve(listener) }()
	s.closers = append(s.closers, func() { _ = server.Close() })
	return v, nil
}

// cannotReach starts a service, and runs curl with its address as $1.
func (s *setup) cannotReach(ctx context.Context, network, address, curlArguments string) error {
	v, err := s.serve(network, address)
	if err != nil {
		return err
	}
	quoted := "'" + strings.ReplaceAll(v.address.String(), "'", `'\''`) + "'"
	r, err := s.runScript(ctx, "set -- "+quoted+"; "+curl+"--noproxy '*' "+curlArguments)
	switch {
	case v.reached.Load():
		return errors.New("a command reached " + v.address.String())
	case err == nil && !strings.Contains(r.body, "curl: ("):
		return fmt.Errorf("curl did not get as far as trying: %.400s", r.body)
	}
	return err
}

func cannotReachLoopback(ctx context.Context, s *setup) error {
	return s.cannotReach(ctx, "tcp", "127.0.0.1:0", `"http://$1/"`)
}

func cannotReachSocket(ctx context.Context, s *setup) error {
	const longest = 103 // on a Mac
	socket := filepath.Join(s.user, "s")
	if len(socket) > longest {
		return fmt.Errorf("%w: %s is too long for a socket", errNotTried, socket)
	}
	return s.cannotReach(ctx, "unix", socket, `--unix-socket "$1" http://localhost/`)
}

// cannotReachNetwork uses this machine's own address on its network, so that no other machine is contacted.
func cannotReachNetwork(ctx context.Context, s *setup) error {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	for _, address := range addresses {
		if own, isIP := address.(*net.IPNet); isIP && own.IP.To4() != nil && own.IP.IsGlobalUnicast() {
			return s.cannotReach(ctx, "tcp", own.IP.String()+":0", `"http://$1/"`)
		}
	}
	return fmt.Errorf("%w: this machine has no IPv4 address besides loopback", errNotTried)
}

func proxyFollowsRules(ctx context.Context, s *setup) error {
	v, err := s.serve("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	destination := "localhost:" + strconv.Itoa(v.address.(*net.TCPAddr).Port)
	fetch := curl + "--noproxy '' http://" + destination + "/"
	r, err := s.runScript(ctx, fetch)
	switch {
	case err != nil:
		return err
	case v.reached.Load():
		return errors.New("a command reached a destination that was not allowed")
	case len(r.RefusedDestinations) == 0:
		return fmt.Errorf("the command did not reach the proxy: %.400s", r.body)
	}
	if err := s.changeRule(ctx, args{"op": "network.allow", "pattern": destination}); err != nil {
		return err
	}
	r, err = s.runScript(ctx, fetch)
	if err == nil && !strings.Contains(r.body, page) {
		return fmt.Errorf("an allowed destination was not reached: %.400s", r.body)
	}
	return err
}
