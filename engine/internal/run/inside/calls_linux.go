package inside

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is a system call that waits for an answer. It is struct seccomp_notif.
type call struct {
	id           uint64
	thread       uint32
	_            uint32
	number       uint32
	architecture uint32
	_            uint64
	arguments    [6]uint64
}

// answer is struct seccomp_notif_resp, less its id. The zero value says that the call has been carried out.
type answer struct {
	value int64
	errno int32
	flags uint32
}

var (
	// proceed lets the kernel carry the call out. The caller may have changed its arguments in between, so whatever
	// must hold is also held by a namespace, a mount or Landlock.
	proceed = answer{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	// answeredLater is not sent: whoever returns it sends the answer.
	answeredLater = answer{value: -1}
)

func fail(errno unix.Errno) answer { return answer{errno: -int32(errno)} }

// result returns the answer for a call that has been carried out.
func result(err error) answer {
	if err == nil {
		return answer{}
	}
	errno := unix.EIO
	errors.As(err, &errno)
	return fail(errno)
}

// answerCalls answers the calls of a view's commands, until the view is closed and they have all ended.
// It must run on a thread that has joined the view.
func (s *server) answerCalls(v *view) {
	defer v.calls.Close() //nolint:errcheck // nothing is written to it
	for listener := v.calls.Fd(); ; {
		c := &call{}
		if !c.receive(listener) {
			return
		}
		switch kind := callsByArchitecture[c.architecture][c.number]; kind {
		case callConnect:
			go func() { v.send(c, s.connect(v, c)) }()
		case callBind:
			go func() { v.send(c, s.network.bind(c)) }()
		case callListen:
			go func() { v.send(c, s.network.listen(c, s.commands.of(c))) }()
		default:
			if a := s.write(v, c, kind); a != answeredLater {
				v.send(c, a)
			}
		}
	}
}

// receive waits for the next call. It returns false once no process is left that could make one.
func (c *call) receive(listener uintptr) bool {
	for {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		_, err := unix.Poll(waiting, -1)
		if err != nil || waiting[0].Revents&unix.POLLERR != 0 {
			continue // a signal came
		}
		if waiting[0].Revents&unix.POLLIN == 0 {
			return false
		}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(c)))
		if errno == 0 {
			return true
		}
	}
}

// control makes a request of the view's listener, which may have been closed.
func (v *view) control(request uintptr, argument unsafe.Pointer) (value uintptr, errno unix.Errno) {
	errno = unix.EBADF
	if conn, err := v.calls.SyscallConn(); err == nil {
		_ = conn.Control(func(listener uintptr) { // if it is closed, errno stays
			for errno = unix.EINTR; errno == unix.EINTR; {
				value, _, errno = unix.Syscall(unix.SYS_IOCTL, listener, request, uintptr(argument))
			}
		})
	}
	return value, errno
}

func (v *view) send(c *call, a answer) {
	reply := struct {
		id uint64
		answer
	}{c.id, a}
	_, _ = v.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // it fails if the caller has been killed
}

func (v *view) isWaiting(c *call) bool {
	_, errno := v.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
	return errno == 0
}

// addDescriptor gives the caller a copy of a descriptor, and returns the answer that tells it the number.
func (v *view) addDescriptor(c *call, descriptor, flags int) answer {
	request := struct { // struct seccomp_notif_addfd
		id                  uint64
		_, source, _, flags uint32
	}{id: c.id, source: uint32(descriptor), flags: uint32(flags)}
	number, errno := v.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	if errno != 0 {
		return fail(errno)
	}
	return answer{value: int64(number)}
}

// status returns a field of the caller's status in /proc, or "".
func (c *call) status(field string) string {
	file, err := unix.Open(fmt.Sprintf("/proc/%d/status", c.thread), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer closeAll(file)
	var start [512]byte // the fields that are needed come first
	length, _ := unix.Read(file, start[:])
	_, rest, _ := bytes.Cut(start[:max(length, 0)], []byte("\n"+field+":\t"))
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(value)
}

// copyDescriptor returns a copy of one of the caller's descriptors.
func (c *call) copyDescriptor(descriptor int) (int, error) {
	pid, _ := strconv.Atoi(c.status("Tgid")) // no process has the id 0
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1, err
	}
	defer closeAll(process)
	return unix.PidfdGetfd(process, descriptor, 0)
}

func (c *call) integer(argument int) int { return int(int32(c.arguments[argument])) }

// read copies the caller's memory into buffer, and returns the part that could be read.
func (c *call) read(address uint64, buffer []byte) []byte {
	local := []unix.Iovec{{Base: &buffer[0]}}
	local[0].SetLen(len(buffer))
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}
	n, err := unix.ProcessVMReadv(int(c.thread), local, remote, 0)
	if err != nil {
		return nil
	}
	return buffer[:n]
}

// text returns the string that an argument points to.
func (c *call) text(argument int) (string, unix.Errno) {
	var text []byte
	page := uint64(os.Getpagesize())
	for address := c.arguments[argument]; len(text) < unix.PathMax; {
		// The next page may not exist.
		piece := c.read(address, make([]byte, min(page-address%page, 256)))
		if len(piece) == 0 {
			return "", unix.EFAULT
		}
		if before, _, ended := bytes.Cut(piece, []byte{0}); ended {
			return string(append(text, before...)), 0
		}
		text = append(text, piece...)
		address += uint64(len(piece))
	}
	return "", unix.ENAMETOOLONG
}
