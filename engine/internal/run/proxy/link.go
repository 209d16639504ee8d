// Package proxy is a sandboxed command's only way to the network. It speaks HTTP, CONNECT and SOCKS5 on one port,
// and asks its Decider about each destination before it resolves the name. It never looks inside TLS.
package proxy

import (
	"context"
	"io"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/tcp"
	"belay/engine/internal/policy"
)

// The limits of one link.
const (
	MaxConnections = 1024
	MaxWaiting     = 8    // destinations whose cards wait at one time
	MaxTried       = 4096 // destinations that one command may try
	MaxNamed       = 32   // refused destinations that a result names
)

const drainTime = 2 * time.Second

// Decider holds the owner's rules for one command or terminal.
type Decider interface {
	// Decide judges a destination by the rules as they are now.
	Decide(d policy.Destination) policy.Decision
	// Ask raises a card, waits and logs the answer. It returns nil if the owner allowed it.
	Ask(ctx context.Context, d policy.Destination, command string) error
	// Record logs a decision that needed no card. If it fails, the connection is refused.
	Record(d policy.Destination, command string, decision policy.Decision) error
}

// Link is the way out for one command, or for the commands of one terminal.
type Link struct {
	// Browser is set before the first connection, or never.
	Browser Browser

	decider Decider
	// upstream returns the owner's own proxy for an address, or nil.
	upstream func(*url.URL) (*url.URL, error)
	resolve  func(ctx context.Context, name string) ([]netip.Addr, error)

	ctx    context.Context // ends with the link
	cancel context.CancelFunc
	// asking ends before ctx does, when the command has ended.
	asking     context.Context
	stopAsking context.CancelFunc

	mu      sync.Mutex
	clients int
	command *command
	refused []Refusal
	open    map[*outbound]bool
}

// NewLink returns a link that lasts until ctx ends or it is closed. The owner's environment names their own proxy.
// A link costs almost nothing until it is used.
func NewLink(ctx context.Context, guard Decider, ownerEnv []string) *Link {
	l := &Link{decider: guard, resolve: systemResolve, command: &command{}}
	l.upstream = func(target *url.URL) (*url.URL, error) { return ownersProxy(ownerEnv)(target) }
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.asking, l.stopAsking = context.WithCancel(l.ctx)
	return l
}

// Close says that the command has ended. Its cards are withdrawn at once. Its connections end a moment later,
// because what it sent last may still be on its way.
func (l *Link) Close() {
	l.stopAsking()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.clients == 0 && len(l.command.logged) == 0 {
		l.cancel()
		return
	}
	time.AfterFunc(drainTime, l.cancel)
}

// Context ends when the link carries nothing any more.
func (l *Link) Context() context.Context { return l.ctx }

// Serve answers one connection to the sandbox's proxy port, and returns when it has ended.
func (l *Link) Serve(conn net.Conn) {
	leave, ok := l.enter(conn)
	if !ok {
		return
	}
	defer leave()
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return
	}
	if first[0] == socksVersion {
		l.serveSOCKS(conn)
	} else {
		l.serveHTTP(conn, first)
	}
}

// AllowLocal returns nil if the command may reach a port on the owner's loopback. It asks where it must.
func (l *Link) AllowLocal(ctx context.Context, port int) error {
	d := policy.Destination{Name: policy.Localhost, Port: port}
	pass, err := l.admit(ctx, d)
	if err != nil {
		return err
	}
	return l.recordAllowed(pass)
}

// ServeLocal joins a connection to a port on the owner's loopback, if that is allowed, and returns when it has ended.
func (l *Link) ServeLocal(conn net.Conn, port int) {
	leave, ok := l.enter(conn)
	if !ok {
		return
	}
	defer leave()
	out, err := l.connect(l.ctx, policy.Destination{Name: policy.Localhost, Port: port})
	if err != nil {
		tcp.Reset(conn)
		return
	}
	join(conn, out)
}

// enter counts a client's connection, and ties it to the link's life. Past the limit it closes the connection.
func (l *Link) enter(conn net.Conn) (leave func(), ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.clients >= MaxConnections {
		tcp.Reset(conn)
		return nil, false
	}
	l.clients++
	stop := context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	return func() {
		stop()
		_ = conn.Close() // it may be closed already
		l.mu.Lock()
		l.clients--
		l.mu.Unlock()
	}, true
}

// Recheck ends the open connections that the rules no longer allow. Call it when rules or grants have changed.
func (l *Link) Recheck() {
	l.mu.Lock()
	open := make([]*outbound, 0, len(l.open))
	for out := range l.open {
		open = append(open, out)
	}
	l.mu.Unlock()
	for _, out := range open {
		l.recheck(out)
	}
}

// recheck ends a connection if the rules no longer allow it, and reports whether it is still allowed.
func (l *Link) recheck(out *outbound) bool {
	err := l.stillAllowed(out.admission, out.address)
	if err != nil {
		l.noteRefusal(out.admission.destination, err)
		out.abort()
	}
	return err == nil
}

func (l *Link) stillAllowed(p admission, address netip.Addr) error {
	p.decision = l.decider.Decide(p.destination)
	switch {
	case p.decision.Verdict == policy.Deny:
		return p.decision.Err()
	case p.decision.Verdict == policy.Ask && !p.once:
		return fault.ControlRevoked.Errorf("the owner withdrew the permission for %s", p.destination)
	case !address.IsValid():
		return nil
	}
	return l.checkAddress(p, address)
}
