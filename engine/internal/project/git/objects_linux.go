package git

import (
	"fmt"
	"os"
)

// linkOpenFile makes a path lead to an open file, for as long as that stays open, whatever happens to the file's own
// name.
func linkOpenFile(file *os.File, path string) error {
	return os.Symlink(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()), path)
}
