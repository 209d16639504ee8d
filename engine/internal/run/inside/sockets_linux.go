package inside

import (
	"encoding/binary"
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

var (
	loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	loopback6 = netip.IPv6Loopback()
)

// socketAddress returns the bytes of the address that connect or bind was given.
func (c *call) socketAddress() []byte {
	length := min(c.integer(2), unix.SizeofSockaddrAny)
	if length < 2 {
		return nil
	}
	return c.read(c.arguments[1], make([]byte, length))
}

func family(raw []byte) uint16 {
	if len(raw) < 2 {
		return unix.AF_UNSPEC
	}
	return binary.NativeEndian.Uint16(raw)
}

// parseAddress returns an IP address and port, or the zero value for any other kind of address.
func parseAddress(raw []byte) netip.AddrPort {
	switch {
	case family(raw) == unix.AF_INET && len(raw) >= 8:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:8])), binary.BigEndian.Uint16(raw[2:]))
	case family(raw) == unix.AF_INET6 && len(raw) >= 24:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:24])), binary.BigEndian.Uint16(raw[2:]))
	}
	return netip.AddrPort{}
}

func toSockaddr(address netip.AddrPort) (domain int, sockaddr unix.Sockaddr) {
	if address.Addr().Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}

func fromSockaddr(sockaddr unix.Sockaddr) netip.AddrPort {
	switch a := sockaddr.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

func localAddress(socket int) netip.AddrPort {
	sockaddr, _ := unix.Getsockname(socket) // after an error it is nil, which gives the zero value
	return fromSockaddr(sockaddr)
}

// tcpSocket returns a copy of the call's socket if that is a TCP socket, or else -1.
func (c *call) tcpSocket() int {
	socket, err := c.copyDescriptor(c.integer(0))
	if err != nil {
		return -1
	}
	kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE)
	if kind != unix.SOCK_STREAM || !localAddress(socket).IsValid() {
		closeAll(socket)
		return -1
	}
	return socket
}

// onLoopback returns the loopback addresses at which a socket that is bound to address can be reached.
func onLoopback(socket int, address netip.AddrPort) (all []netip.AddrPort) {
	add := func(ip netip.Addr) { all = append(all, netip.AddrPortFrom(ip, address.Port())) }
	switch ip := address.Addr().Unmap(); {
	case ip.IsLoopback():
		add(ip)
	case ip == netip.IPv4Unspecified():
		add(loopback4)
	case ip.IsUnspecified():
		add(loopback6)
		if only, _ := unix.GetsockoptInt(socket, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY); only == 0 {
			add(loopback4)
		}
	}
	return all
}

// turnOffPacing is for a socket whose other end is in the sandbox too. BBR, which some systems use by default,
// spaces packets out with timers. That only costs time here. Reno does not, and every user may choose it.
func turnOffPacing(socket int) {
	_ = unix.SetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") // it works without, but slower
}

// dial connects to a listener inside, and does not wait for it to accept.
func dial(address netip.AddrPort) (int, error) {
	domain, sockaddr := toSockaddr(address)
	socket, err := unix.Socket(domain, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return -1, err
	}
	turnOffPacing(socket)
	if err := unix.Connect(socket, sockaddr); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		closeAll(socket)
		return -1, err
	}
	return socket, nil
}

// listenOnce returns a listener that lasts for one connection.
func listenOnce(address netip.AddrPort) (int, error) {
	domain, sockaddr := toSockaddr(address)
	listener, err := unix.Socket(domain, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	turnOffPacing(listener)
	err = errors.Join(
		unix.SetsockoptInt(listener, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
		unix.SetsockoptTimeval(listener, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: 2}),
		unix.Bind(listener, sockaddr))
	if err == nil {
		err = unix.Listen(listener, 16)
	}
	if err != nil {
		closeAll(listener)
		return -1, err
	}
	return listener, nil
}

// acceptFrom returns the other end of socket's connection, and drops any other that has reached the listener.
func acceptFrom(listener, socket int) (int, error) {
	for {
		accepted, peer, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return -1, err
		case fromSockaddr(peer) == localAddress(socket):
			return accepted, nil
		default:
			closeAll(accepted)
		}
	}
}
