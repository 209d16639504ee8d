package loopback

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// socketID is struct inet_diag_sockid.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// socketQuestion is a netlink header and struct inet_diag_req_v2.
type socketQuestion struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                [2]uint8
	States           uint32
	ID               socketID
}

// socketAnswer is a netlink header and struct inet_diag_msg.
type socketAnswer struct {
	Header      unix.NlMsghdr
	_           [4]uint8
	ID          socketID
	_           [3]uint32
	User, Inode uint32
}

// CheckPeer returns nil if a connection to 127.0.0.1 comes from one of the owner's programs outside the sandboxes.
// Whatever comes from a sandbox is passed on by this process.
func CheckPeer(conn net.Conn) error {
	peer, err := describePeer(conn)
	if err != nil {
		return fmt.Errorf("asking the system whose connection it is: %w", err)
	}
	if int(peer.User) != os.Geteuid() || peer.Inode == 0 { // a socket that was closed has no inode
		return errors.New("the connection is another user's")
	}
	descriptors, err := os.ReadDir("/proc/self/fd")
	for _, entry := range descriptors {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); target == fmt.Sprintf("socket:[%d]", peer.Inode) {
			return errors.New("the connection comes from a sandbox or from a page")
		}
	}
	return err
}

func describePeer(conn net.Conn) (answer socketAnswer, err error) {
	here := conn.LocalAddr().(*net.TCPAddr)
	there := conn.RemoteAddr().(*net.TCPAddr)
	const all = ^uint32(0)
	question := socketQuestion{
		Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: all, ID: socketID{Cookie: [2]uint32{all, all}},
	}
	question.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(question)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST,
	}
	binary.BigEndian.PutUint16(question.ID.LocalPort[:], uint16(there.Port))
	binary.BigEndian.PutUint16(question.ID.RemotePort[:], uint16(here.Port))
	copy(question.ID.Local[:], there.IP.To4())
	copy(question.ID.Remote[:], here.IP.To4())

	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return answer, err
	}
	kernel := os.NewFile(uintptr(fd), "netlink")
	defer kernel.Close() //nolint:errcheck // the answer has come, or cannot
	if err := binary.Write(kernel, binary.NativeEndian, question); err != nil {
		return answer, err
	}
	message := make([]byte, 1024)
	if _, err := kernel.Read(message); err != nil {
		return answer, err
	}
	_, err = binary.Decode(message, binary.NativeEndian, &answer)
	if err != nil || answer.Header.Type != unix.SOCK_DIAG_BY_FAMILY || answer.ID.RemotePort != question.ID.RemotePort {
		return answer, errors.New("it does not know the socket")
	}
	return answer, nil
}
