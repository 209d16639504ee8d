package inside

import (
	"errors"
	"maps"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// callKind is a system call that the filter treats specially, whatever its number is.
type callKind int

const (
	callOpen callKind = iota + 1
	callOpenat
	callOpenat2
	callCreat
	callMkdir
	callMkdirat
	callMknod
	callMknodat
	callRename
	callRenameat
	callRenameat2
	callLink
	callLinkat
	callSymlink
	callSymlinkat
	callConnect
	callBind
	callListen
	callSocket
	// callMissing fails as if the kernel lacked it: io_uring would bypass the filter, and keyrings hold credentials.
	callMissing
)

// nativeCalls have these names on every 64-bit architecture.
var nativeCalls = map[uint32]callKind{
	unix.SYS_OPENAT: callOpenat, unix.SYS_OPENAT2: callOpenat2, unix.SYS_MKDIRAT: callMkdirat,
	unix.SYS_MKNODAT: callMknodat, unix.SYS_RENAMEAT: callRenameat, unix.SYS_RENAMEAT2: callRenameat2,
	unix.SYS_LINKAT: callLinkat, unix.SYS_SYMLINKAT: callSymlinkat,
	unix.SYS_CONNECT: callConnect, unix.SYS_BIND: callBind, unix.SYS_LISTEN: callListen, unix.SYS_SOCKET: callSocket,
	unix.SYS_IO_URING_SETUP: callMissing, unix.SYS_KEYCTL: callMissing, unix.SYS_ADD_KEY: callMissing,
	unix.SYS_REQUEST_KEY: callMissing,
}

const (
	writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT

	// Offsets in struct seccomp_data. An argument's low half comes first.
	numberAt, architectureAt, argumentsAt = 0, 4, 16
	x32Calls                              = 0x40000000
)

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func verdict(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// when runs body if the loaded value passes a test. Body must end in a verdict.
func when(test uint16, value uint32, body ...unix.SockFilter) []unix.SockFilter {
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}
	return append([]unix.SockFilter{jump}, body...)
}

func filterProgram() []unix.SockFilter {
	pass := verdict(unix.SECCOMP_RET_ALLOW)
	stop := verdict(unix.SECCOMP_RET_USER_NOTIF)
	missing := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	byArgument := func(index uint32, test []unix.SockFilter) []unix.SockFilter {
		return slices.Concat([]unix.SockFilter{load(argumentsAt + 8*index)}, test, []unix.SockFilter{pass})
	}
	special := map[callKind][]unix.SockFilter{
		callOpen:   byArgument(1, when(unix.BPF_JSET, writeFlags, stop)),
		callOpenat: byArgument(2, when(unix.BPF_JSET, writeFlags, stop)),
		// A virtual machine's sockets to its host belong to no network namespace.
		callSocket: byArgument(0,
			when(unix.BPF_JEQ, unix.AF_VSOCK, verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT)))),
		callMissing: {missing},
	}
	program := []unix.SockFilter{load(architectureAt)}
	for architecture, calls := range callsByArchitecture {
		body := append([]unix.SockFilter{load(numberAt)}, when(unix.BPF_JGE, x32Calls, missing)...)
		for _, number := range slices.Sorted(maps.Keys(calls)) {
			treatment, found := special[calls[number]]
			if !found {
				treatment = []unix.SockFilter{stop}
			}
			body = append(body, when(unix.BPF_JEQ, number, treatment...)...)
		}
		program = append(program, when(unix.BPF_JEQ, architecture, append(body, pass)...)...)
	}
	return append(program, missing)
}

// installFilter filters the calling thread and its children, and returns the file on which their calls arrive.
func installFilter() (*os.File, error) {
	instructions := filterProgram()
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	install := func(flags uintptr) (int, error) {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(&program)))
		if errno != 0 {
			return -1, errno
		}
		return int(fd), nil
	}
	// With this flag, which came with Linux 5.19, a signal does not interrupt a call that is being answered.
	fd, err := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		fd, err = install(0)
	}
	if err != nil {
		return nil, err
	}
	// Only for speed, and only from Linux 6.6.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return os.NewFile(uintptr(fd), "calls"), nil
}
