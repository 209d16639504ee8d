// Package loopback opens, on the owner's loopback, the ports on which sandboxed programs listen.
package loopback

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"belay/engine/internal/base/tcp"
)

// Sandbox is where a port leads.
type Sandbox struct {
	Session, Workspace string
	// Dial connects to an address inside. It is nil for a sandbox that shares the owner's network.
	Dial func(netip.AddrPort) (net.Conn, error)
}

// Ports are one engine's open ports. The zero value has none.
type Ports struct {
	mu   sync.Mutex
	open map[netip.AddrPort]*port
}

type port struct {
	sandbox  *Sandbox
	sockets  []int        // the listeners inside that it stands for
	listener net.Listener // nil where the sandbox shares the owner's network
}

// UsedOutside reports whether a program outside a sandbox listens at one of some addresses.
func (p *Ports) UsedOutside(s *Sandbox, addresses []netip.AddrPort) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(addresses, func(address netip.AddrPort) bool {
		if known := p.open[address]; known != nil {
			return known.sandbox != s
		}
		listener, err := net.Listen("tcp", address.String())
		if err == nil {
			_ = listener.Close() // it was only a trial
		}
		return errors.Is(err, syscall.EADDRINUSE)
	})
}

// Open opens addresses for a listening socket in a sandbox, until Close. An address that is taken stays as it is.
func (p *Ports) Open(s *Sandbox, socket int, addresses []netip.AddrPort) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[netip.AddrPort]*port{}
	}
	for _, address := range addresses {
		if known := p.open[address]; known != nil {
			if known.sandbox == s {
				known.sockets = append(known.sockets, socket)
			}
			continue
		}
		opened := &port{sandbox: s, sockets: []int{socket}}
		if s.Dial != nil {
			listener, err := net.Listen("tcp", address.String())
			if err != nil {
				continue
			}
			opened.listener = listener
			go opened.accept(address)
		}
		p.open[address] = opened
	}
}

// Close closes what was opened for one socket.
func (p *Ports) Close(s *Sandbox, socket int) {
	p.close(s, func(other int) bool { return other == socket })
}

// CloseAll closes a sandbox's ports.
func (p *Ports) CloseAll(s *Sandbox) { p.close(s, func(int) bool { return true }) }

func (p *Ports) close(s *Sandbox, gone func(socket int) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, known := range p.open {
		if known.sandbox != s {
			continue
		}
		known.sockets = slices.DeleteFunc(known.sockets, gone)
		if len(known.sockets) > 0 {
			continue
		}
		delete(p.open, address)
		if known.listener != nil {
			_ = known.listener.Close() // its connections go on
		}
	}
}

// Listens reports whether a session's own sandbox, and nothing else, listens on a port.
func (p *Ports) Listens(session string, number int) bool {
	own, addresses := false, 0
	p.mu.Lock()
	for address, known := range p.open {
		if int(address.Port()) == number && known.sandbox.Session == session {
			own = true
			addresses++
		}
	}
	p.mu.Unlock()
	return own && countListeners(number) <= addresses
}

// Join joins a connection to a sandbox of a workspace that listens on a port. It reports false, and leaves the
// connection alone, if none does. It returns when the connection has ended.
func (p *Ports) Join(conn net.Conn, workspace string, number int) bool {
	var found *port
	var at netip.AddrPort
	p.mu.Lock()
	for address, known := range p.open {
		if int(address.Port()) == number && known.sandbox.Workspace == workspace && known.listener != nil {
			found, at = known, address
		}
	}
	p.mu.Unlock()
	if found != nil {
		found.forward(conn, at)
	}
	return found != nil
}

// accept ends when the listener is closed.
func (p *port) accept(address netip.AddrPort) {
	for {
		conn, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			go p.forward(conn, address)
		}
	}
}

// forward ends when both ends have closed, and at the latest when the sandbox's end is gone.
func (p *port) forward(outer net.Conn, address netip.AddrPort) {
	defer outer.Close() //nolint:errcheck // all has been written, or cannot be
	inner, err := p.sandbox.Dial(address)
	if err != nil {
		return
	}
	defer inner.Close() //nolint:errcheck // the same
	tcp.Join(inner, outer)
}

// InUse reports whether anything can be reached at a port of the owner's loopback. It makes no connection.
func InUse(number int) bool { return countListeners(number) > 0 }

// countListeners reads Linux's tables of sockets, in which those that listen come first.
func countListeners(number int) (count int) {
	const listening = "0A"
	// Any address, 127.0.0.1, ::1 and ::ffff:127.0.0.1, as the tables spell them.
	reachable := []string{
		"00000000", strings.Repeat("0", 32), "0100007F", strings.Repeat("0", 24) + "01000000",
		strings.Repeat("0", 16) + "FFFF00000100007F",
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		lines := bufio.NewScanner(file)
		for lines.Scan(); lines.Scan(); {
			fields := strings.Fields(lines.Text())
			if len(fields) < 4 || fields[3] != listening {
				break
			}
			address, port, _ := strings.Cut(fields[1], ":")
			if port == fmt.Sprintf("%04X", number) && slices.Contains(reachable, address) {
				count++
			}
		}
		_ = file.Close() // only read
	}
	return count
}
