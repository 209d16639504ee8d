package paths

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func identify(path string) (id FolderID, isFolder bool, err error) {
	var stat unix.Stat_t
	err = unix.Lstat(path, &stat)
	id = FolderID{Device: uint64(stat.Dev), Inode: stat.Ino, Created: stat.Btim.Nano()}
	return id, stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}

// spellingOnDisk returns a real folder's path in the letter case that the disk has stored, so that a folder has one
// path however it was typed. Seatbelt sees that spelling too.
func spellingOnDisk(folder string) string {
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return folder
	}
	defer func() { _ = unix.Close(fd) }()
	buffer := new([unix.PathMax]byte)
	var pinner runtime.Pinner // the address is passed as a number, so the buffer must not move
	pinner.Pin(buffer)
	defer pinner.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(buffer)))); err != nil {
		return folder
	}
	stored := unix.ByteSliceToString(buffer[:])
	if Fold(stored) != Fold(folder) {
		return folder // another way to the same folder, as through /System/Volumes/Data
	}
	return stored
}
