package git

import (
	"os"

	"golang.org/x/sys/unix"
)

// linkOpenFile makes a clone of an open file, which shares its blocks. It fails unless both are on one APFS volume.
func linkOpenFile(file *os.File, path string) error {
	return unix.Fclonefileat(int(file.Fd()), unix.AT_FDCWD, path, 0)
}
