package terminal

import "golang.org/x/sys/unix"

const (
	getModes = unix.TIOCGETA
	// longestLine is how much of one line the system keeps for a program that reads whole lines.
	longestLine = 1023
	readQueue   = 1 // FREAD
)

func (d device) discardInput() {
	control(d.slave, func(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, readQueue) })
}

// readerBlocked is always false: macOS does not tell, so a question is known only by its text.
func (d device) readerBlocked() bool { return false }
