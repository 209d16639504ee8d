package terminal

import (
	"errors"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// device is the engine's handle of a pseudo-terminal. Once it is closed, its methods return zero values.
type device struct {
	master *os.File
	slave  *os.File // opened apart from the shell's, so that it can be non-blocking
}

// openDevice returns a new pseudo-terminal, and the end that the shell gets.
func openDevice() (device, *os.File, error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return device{}, nil, err
	}
	defer func() { _ = blocking.Close() }()
	// Only a file that is non-blocking when Go first sees it has deadlines, and a Close that ends a Read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		_ = tty.Close()
		return device{}, nil, err
	}
	unblocked := unix.SetNonblock(fd, true)
	d := device{master: os.NewFile(uintptr(fd), blocking.Name())}
	d.slave, err = os.OpenFile(tty.Name(), os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err = errors.Join(unblocked, err); err != nil {
		d.close()
		_ = tty.Close()
		return device{}, nil, err
	}
	return d, tty, nil
}

func (d device) close() {
	_ = d.master.Close()
	_ = d.slave.Close()
}

// control calls use with f's descriptor, unless f is closed. File.Fd would make it blocking.
func control(f *os.File, use func(fd int)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

func (d device) resize(cols, rows int) {
	control(d.master, func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
}

// foreground returns the process group that has the terminal.
func (d device) foreground() (group int) {
	control(d.master, func(fd int) { group, _ = unix.IoctlGetInt(fd, unix.TIOCGPGRP) })
	return group
}

// readsSingleKeys reports whether the program has asked for each key as it is pressed, as editors and REPLs do.
func (d device) readsSingleKeys() (raw bool) {
	control(d.slave, func(fd int) {
		modes, err := unix.IoctlGetTermios(fd, getModes)
		raw = err == nil && modes.Lflag&unix.ICANON == 0
	})
	return raw
}

// unread reports whether input is ready that no program has read.
func (d device) unread() (waiting bool) {
	control(d.slave, func(fd int) {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(ready, 0)
		waiting = ready[0].Revents&unix.POLLIN != 0
	})
	return waiting
}

// sleep sleeps in the kernel. On Linux time.Sleep takes a millisecond at least, in which fast output fills the device.
func sleep(d time.Duration) {
	timeout := unix.NsecToTimeval(d.Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &timeout)
}
