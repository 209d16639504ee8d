package paths

import "golang.org/x/sys/unix"

func identify(path string) (id FolderID, isFolder bool, err error) {
	var stat unix.Statx_t
	err = unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW,
		unix.STATX_TYPE|unix.STATX_INO|unix.STATX_BTIME, &stat)
	id = FolderID{Device: unix.Mkdev(stat.Dev_major, stat.Dev_minor), Inode: stat.Ino}
	if stat.Mask&unix.STATX_BTIME != 0 {
		id.Created = stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
	}
	return id, stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}

// spellingOnDisk has nothing to do on Linux, where two spellings are two folders.
func spellingOnDisk(folder string) string { return folder }
