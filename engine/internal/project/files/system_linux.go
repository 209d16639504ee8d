package files

import (
	"errors"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

func procPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// reachedDirectly checks that the kernel knows an open folder by the path that was asked for.
func reachedDirectly(folder *os.File, real string) error {
	known, err := os.Readlink(procPath(int(folder.Fd())))
	if err == nil && known != real && paths.Fold(known) != paths.Fold(real) {
		return unix.ELOOP
	}
	return err
}

func renameExclusive(from, to place) error {
	return unix.Renameat2(from.fd, from.name, to.fd, to.name, unix.RENAME_NOREPLACE)
}

// openUnnamed makes a file that disappears if the process dies before giveName.
func openUnnamed(folder int, mode uint32) (int, error) {
	return unix.Openat(folder, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, mode)
}

func giveName(fd int, at place) error {
	return unix.Linkat(unix.AT_FDCWD, procPath(fd), at.fd, at.name, unix.AT_SYMLINK_FOLLOW)
}

func exchange(a, b place) error {
	return unix.Renameat2(a.fd, a.name, b.fd, b.name, unix.RENAME_EXCHANGE)
}

// hasWriters reports whether any program has a file open for writing: the kernel then gives no read lease on it.
// The file is open for reading only.
func hasWriters(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends it too
	}
	return errors.Is(err, unix.EAGAIN) && !isOnNetwork(file)
}

// isOnNetwork reports whether a file's server may refuse a lease for reasons of its own.
func isOnNetwork(file *os.File) bool {
	var disk unix.Statfs_t
	return unix.Fstatfs(int(file.Fd()), &disk) != nil || slices.Contains(
		[]uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}, uint32(disk.Type))
}

// blockOtherOpens makes other programs wait to open a file until it is closed, unless one has it open already.
func blockOtherOpens(file *os.File) { _, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK) }
