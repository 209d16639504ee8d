package paths

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

var errNotRegular = errors.New("it is not a file")

// Exists reports whether anything is at a path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RealOf resolves the links in an absolute path, which need not exist. If that fails it returns the path as it is.
func RealOf(path string) string {
	if p, err := Resolve("/", path, true, nil); err == nil {
		return p.Real
	}
	return path
}

// OpenRegular opens a file for reading. It refuses a folder, a pipe or a device, and never waits.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	return openRegular(os.Stat, os.OpenFile, path, 0)
}

// OpenRegularNoFollow is OpenRegular, but it also refuses a link.
func OpenRegularNoFollow(path string) (*os.File, fs.FileInfo, error) {
	return openRegular(os.Lstat, os.OpenFile, path, syscall.O_NOFOLLOW)
}

// OpenRegularIn is OpenRegular for a path that must stay inside root.
func OpenRegularIn(root *os.Root, path string) (*os.File, fs.FileInfo, error) {
	return openRegular(root.Stat, root.OpenFile, path, 0)
}

func openRegular(
	stat func(string) (fs.FileInfo, error), open func(string, int, fs.FileMode) (*os.File, error),
	path string, flags int,
) (*os.File, fs.FileInfo, error) {
	// Even opening a pipe or a device has effects, so look first.
	info, err := stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errNotRegular
	}
	// Another program may replace the file at this moment, so look again.
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK|flags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err = file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close() // it was only opened
		return nil, nil, errNotRegular
	}
	return file, info, nil
}

// ReadStart returns at most limit bytes from the start of a regular file, or "" if it cannot be read.
func ReadStart(path string, limit int64) string {
	file, _, err := OpenRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	start, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(start)
}
