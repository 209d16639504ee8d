package launch

import "net"

// ListenForProxy opens a port on loopback. Any port works, since a sandbox has a loopback of its own.
func ListenForProxy() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }
