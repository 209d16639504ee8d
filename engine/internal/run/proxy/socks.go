package proxy

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"

	"belay/engine/internal/policy"
)

// The numbers of SOCKS5 (RFC 1928).
const (
	socksVersion = 5

	methodNone          = 0
	methodNotAcceptable = 0xff

	commandConnect = 1

	addressIPv4 = 1
	addressName = 3
	addressIPv6 = 4

	replyOK             = 0
	replyFailure        = 1
	replyNotAllowed     = 2
	replyUnreachable    = 4
	replyRefused        = 5
	replyUnknownCommand = 7
	replyUnknownAddress = 8
)

// serveSOCKS answers a client whose first byte, the version, has been read.
func (l *Link) serveSOCKS(conn net.Conn) {
	methods, err := readCounted(conn)
	if err != nil {
		return
	}
	if !slices.Contains(methods, methodNone) {
		_, _ = conn.Write([]byte{socksVersion, methodNotAcceptable})
		return
	}
	if _, err := conn.Write([]byte{socksVersion, methodNone}); err != nil {
		return
	}
	d, reply := readSOCKSRequest(conn)
	var out *outbound
	if reply == replyOK {
		out, err = l.connect(l.ctx, d)
		l.Browser.reportDial(d, out, err)
		reply = socksReply(err)
	}
	// If the client has gone, join notices.
	_, _ = conn.Write([]byte{socksVersion, reply, 0, addressIPv4, 0, 0, 0, 0, 0, 0})
	if reply == replyOK {
		join(conn, out)
	}
}

// readSOCKSRequest reads no byte beyond the request. The destination is valid if the reply is replyOK.
func readSOCKSRequest(r io.Reader) (d policy.Destination, reply byte) {
	head, err := readBytes(r, 4)
	if err != nil || head[0] != socksVersion {
		return d, replyFailure
	}
	command, addressType := head[1], head[3]
	var raw []byte
	switch addressType {
	case addressIPv4:
		raw, err = readBytes(r, net.IPv4len)
	case addressIPv6:
		raw, err = readBytes(r, net.IPv6len)
	case addressName:
		raw, err = readCounted(r)
	default:
		return d, replyUnknownAddress
	}
	if err != nil {
		return d, replyFailure
	}
	host := string(raw)
	if addressType != addressName {
		address, _ := netip.AddrFromSlice(raw)
		host = address.String()
	}
	port, err := readBytes(r, 2)
	if err != nil {
		return d, replyFailure
	}
	if command != commandConnect {
		return d, replyUnknownCommand
	}
	d, err = policy.ParseDestination(net.JoinHostPort(host, strconv.Itoa(int(binary.BigEndian.Uint16(port)))))
	if err != nil {
		return d, replyFailure
	}
	return d, replyOK
}

func socksReply(err error) byte {
	switch {
	case err == nil:
		return replyOK
	case errors.Is(err, syscall.ECONNREFUSED):
		return replyRefused
	case errors.As(err, &unreachable{}):
		return replyUnreachable
	}
	return replyNotAllowed
}

func readBytes(r io.Reader, count int) ([]byte, error) {
	data := make([]byte, count)
	_, err := io.ReadFull(r, data)
	return data, err
}

// readCounted reads a length of one byte, and then that many bytes.
func readCounted(r io.Reader) ([]byte, error) {
	count, err := readBytes(r, 1)
	if err != nil {
		return nil, err
	}
	return readBytes(r, int(count[0]))
}
