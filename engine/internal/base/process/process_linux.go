package process

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func describe(pid int) (name string, parent int, err error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", 0, err
	}
	// The name is in parentheses, and may hold some itself.
	stat := string(data)
	from := strings.IndexByte(stat, '(')
	to := strings.LastIndexByte(stat, ')')
	var state string
	if _, err := fmt.Sscan(stat[to+1:], &state, &parent); err != nil {
		return "", 0, err
	}
	return stat[from+1 : to], parent, nil
}

func credentials(fd int) (pid, uid int, err error) {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(peer.Pid), int(peer.Uid), nil
}
