package inside

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

// network joins the sandbox's loopback to the engine. The empty network namespace is the guarantee; a command that
// bypasses this code reaches nothing.
type network struct {
	mode Network
	line *Line

	listenOnceMu sync.Mutex // one listenOnce at a time

	mu          sync.Mutex
	listeners   map[int]listener // by their inotify watch
	closeEvents int              // an inotify instance, or -1 before the first listener
}

type listener struct {
	command int
	port    uint16
}

func newNetwork(mode Network, line *Line) *network {
	return &network{mode: mode, line: line, listeners: map[int]listener{}, closeEvents: -1}
}

func (n *network) ask(question any) bool {
	reply, err := n.line.Ask(question)
	return err == nil && reply.Body == true
}

func (s *server) connect(v *view, c *call) answer {
	raw := c.socketAddress()
	if family(raw) == unix.AF_UNIX {
		return v.connectUnix(c, raw)
	}
	address := parseAddress(raw)
	if !address.IsValid() || s.network.mode == Open || v.offline {
		return proceed
	}
	socket := c.tcpSocket()
	if socket < 0 {
		return proceed
	}
	defer closeAll(socket)
	return s.network.connect(s.commands.of(c), socket, address)
}

// connectUnix keeps a command from the sockets of other programs. From Linux 7.1 on, Landlock does so too.
func (v *view) connectUnix(c *call, raw []byte) answer {
	written, _, _ := strings.Cut(string(raw[2:]), "\x00")
	found, err := v.resolve(c, name{unix.AT_FDCWD, written}, true)
	if written == "" || err != nil || !found.exists || v.inWritable(found.path) {
		return proceed
	}
	if paths.InsideAny(v.sockets, found.path) {
		return proceed
	}
	return fail(unix.EACCES)
}

func (n *network) connect(command, socket int, address netip.AddrPort) answer {
	ip := address.Addr().Unmap()
	port := address.Port()
	switch {
	case ip == netip.IPv4Unspecified():
		ip = loopback4
	case ip.IsUnspecified():
		ip = loopback6
	case !ip.IsLoopback():
		n.line.Notify(Unproxied{Command: command, Address: netip.AddrPortFrom(ip, port)})
	}
	mayLeave := n.mode != Off || port == ProxyPort
	isLocalhost := ip == loopback4 || ip == loopback6
	if !mayLeave || !isLocalhost || command == 0 {
		return proceed
	}
	// Some programs call connect again to learn how it went.
	if info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO); err != nil ||
		info.State != unix.BPF_TCP_CLOSE {
		return proceed
	}
	if port != ProxyPort && (n.listensInside(port) || !n.ask(Reachable{Port: int(port)})) {
		return proceed
	}
	return n.handOver(command, socket, address, netip.AddrPortFrom(ip, port))
}

// handOver connects a command's socket, and gives the other end to the engine. So the engine knows whose connection
// it is, and no data passes through this process. The command does not wait here for the owner's answer.
func (n *network) handOver(command, socket int, written, address netip.AddrPort) answer {
	n.listenOnceMu.Lock()
	defer n.listenOnceMu.Unlock()
	listener, err := listenOnce(address)
	if err != nil {
		return proceed // a command has the port
	}
	defer closeAll(listener)
	_, sockaddr := toSockaddr(written)
	var result answer
	if errno, failed := errors.AsType[unix.Errno](unix.Connect(socket, sockaddr)); failed {
		result = fail(errno)
		if errno != unix.EINPROGRESS {
			return result
		}
	}
	if accepted, err := acceptFrom(listener, socket); err == nil {
		n.line.Notify(Connection{Command: command, Port: int(address.Port())}, accepted)
		closeAll(accepted)
	}
	return result
}

// bind fails where the port is taken outside, as it would without the sandbox.
func (n *network) bind(c *call) answer {
	address := parseAddress(c.socketAddress())
	if n.mode != Filtered || address.Port() == 0 {
		return proceed
	}
	socket := c.tcpSocket()
	if socket < 0 {
		return proceed
	}
	defer closeAll(socket)
	if address.Port() == ProxyPort || n.ask(Taken{Addresses: onLoopback(socket, address)}) {
		return fail(unix.EADDRINUSE)
	}
	return proceed
}

// listen has the engine open the port outside before the call returns.
func (n *network) listen(c *call, command int) answer {
	if n.mode == Off {
		return proceed
	}
	socket := c.tcpSocket()
	if socket < 0 {
		return proceed
	}
	defer closeAll(socket)
	// Only then does a socket that was never bound have a port.
	if errno, failed := errors.AsType[unix.Errno](unix.Listen(socket, c.integer(1))); failed {
		return fail(errno)
	}
	address := localAddress(socket)
	if id, isNew := n.watch(socket, listener{command, address.Port()}); isNew {
		n.ask(Listen{Listener: id, Addresses: onLoopback(socket, address)})
	}
	return answer{}
}

// watch records a listener. Inotify says when its last descriptor is closed, so nothing has to poll.
func (n *network) watch(socket int, l listener) (id int, isNew bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closeEvents < 0 {
		n.closeEvents, _ = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if n.closeEvents >= 0 {
			go n.awaitCloseEvents(os.NewFile(uintptr(n.closeEvents), "inotify"))
		}
	}
	id, err := unix.InotifyAddWatch(n.closeEvents, descriptorPath(socket), unix.IN_CLOSE|unix.IN_ONESHOT)
	if err != nil {
		id = -(l.command<<16 | int(l.port)) // the user has no watches left, so it counts until its command ends
	}
	_, known := n.listeners[id]
	n.listeners[id] = l
	return id, !known
}

func (n *network) awaitCloseEvents(file *os.File) {
	conn, err := file.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Read(func(uintptr) bool { // it never ends
		n.mu.Lock()
		defer n.mu.Unlock()
		n.readCloseEvents()
		return false
	})
}

func (n *network) readCloseEvents() {
	var events [16 * unix.SizeofInotifyEvent]byte // a socket's events have no name
	for {
		length, _ := unix.Read(n.closeEvents, events[:])
		if length <= 0 {
			return
		}
		for event := range slices.Chunk(events[:length], unix.SizeofInotifyEvent) {
			n.drop(int(int32(binary.NativeEndian.Uint32(event))))
		}
	}
}

func (n *network) drop(id int) {
	if _, known := n.listeners[id]; known {
		delete(n.listeners, id)
		n.line.Notify(Unlisten{Listener: id})
	}
}

func (n *network) listensInside(port uint16) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.readCloseEvents()
	for _, l := range n.listeners {
		if l.port == port {
			return true
		}
	}
	return false
}

func (n *network) commandEnded(command int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, l := range n.listeners {
		if l.command == command {
			n.drop(id)
		}
	}
}
