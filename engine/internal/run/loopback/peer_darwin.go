package loopback

import "net"

// CheckPeer returns nil, since a Mac does not say whose a TCP connection is. There the profiles close the port.
func CheckPeer(net.Conn) error { return nil }
