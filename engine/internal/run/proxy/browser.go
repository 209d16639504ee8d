package proxy

import (
	"net"
	"net/netip"

	"belay/engine/internal/policy"
)

// Browser is what a link needs if it serves a browser and not a command.
type Browser struct {
	// Named reports whether the owner has given a destination as an origin. Its name may then lead to their own
	// machine, as names for development servers do.
	Named func(policy.Destination) bool
	// OnDial is told how each attempt ended, since a browser shows only that its proxy failed. The address is not
	// valid after a failure, or behind the owner's own proxy.
	OnDial func(policy.Destination, netip.Addr, error)
}

// ServeBrowser is Serve for SOCKS5 alone, which no page can speak itself.
func (l *Link) ServeBrowser(conn net.Conn) {
	leave, ok := l.enter(conn)
	if !ok {
		return
	}
	defer leave()
	if first, err := readBytes(conn, 1); err == nil && first[0] == socksVersion {
		l.serveSOCKS(conn)
	}
}

func (b Browser) names(d policy.Destination) bool { return b.Named != nil && b.Named(d) }

func (b Browser) reportDial(d policy.Destination, out *outbound, err error) {
	switch {
	case b.OnDial == nil:
	case err != nil:
		b.OnDial(d, netip.Addr{}, err)
	default:
		b.OnDial(d, out.address.Unmap(), nil)
	}
}
