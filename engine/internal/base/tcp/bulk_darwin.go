package tcp

import "net"

// copyBulk copies nothing, since macOS has no splice.
func copyBulk(_, _ net.Conn) error { return nil }
