package proxy

import (
	"context"
	"net"
	"net/netip"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/tcp"
)

// outbound is an open connection to a destination. The link can end it.
type outbound struct {
	net.Conn
	link         *Link
	admission    admission
	address      netip.Addr // not valid if the owner's proxy chose it
	stopWatching func() bool
}

// track puts a new connection under the link's control.
func (l *Link) track(conn net.Conn, r route) (*outbound, error) {
	out := &outbound{Conn: conn, link: l, admission: r.admission}
	if remote, ok := conn.RemoteAddr().(*net.TCPAddr); ok && r.via == nil {
		out.address = remote.AddrPort().Addr()
	}
	out.stopWatching = context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	l.mu.Lock()
	if l.open == nil {
		l.open = map[*outbound]bool{}
	}
	l.open[out] = true
	l.mu.Unlock()
	// The rules may have changed while it was dialled, when Recheck could not see it.
	if !l.recheck(out) {
		return nil, fault.ControlRevoked.Errorf("the owner withdrew the permission for %s", r.destination)
	}
	return out, nil
}

func (o *outbound) Close() error {
	o.stopWatching()
	o.link.mu.Lock()
	delete(o.link.open, o)
	o.link.mu.Unlock()
	return o.Conn.Close()
}

// abort closes the connection, and drops what has not been sent yet.
func (o *outbound) abort() {
	tcp.Reset(o.Conn)
	_ = o.Close() // Reset has closed the socket
}

// join copies both ways until both have ended.
func join(client net.Conn, out *outbound) {
	defer func() { _ = out.Close() }()
	tcp.Join(client, out.Conn)
}
