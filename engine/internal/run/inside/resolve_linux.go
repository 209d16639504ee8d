package inside

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

const (
	maxLinks = 40
	// deletedMark is what the kernel adds to the path of an open file that has no name.
	deletedMark = " (deleted)"
)

// resolved is where a name leads.
type resolved struct {
	path   string
	exists bool
	// pathErr says why a folder on the way cannot be entered, or is nil.
	pathErr error
	// unnamed is set for a file that has no name. It is the link in /proc that stands for the caller's descriptor.
	unnamed string
}

// resolve returns the real path that a name has for the caller.
func (v *view) resolve(c *call, n name, follow bool) (found resolved, err error) {
	own := fmt.Sprintf("/proc/%d", c.thread)
	root, err := os.Readlink(own + "/root")
	at := root
	if err == nil && !filepath.IsAbs(n.written) {
		at, err = c.folderPath(n.folder)
	}
	if err != nil {
		return found, err
	}
	if !filepath.IsAbs(at) {
		return found, unix.ENOTDIR
	}
	buffer := make([]byte, unix.PathMax)
	var missing error // why at is not there
	for rest, links := strings.TrimRight(n.written, "/"), 0; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		aboveRoot := step == ".." && at == root
		if step == "" || step == "." || aboveRoot {
			continue
		}
		if found.pathErr == nil {
			found.pathErr = missing
		}
		parent := at
		at = filepath.Join(at, step)
		if at == "/proc/self" || at == "/proc/thread-self" {
			at = own
		}
		length, err := unix.Readlinkat(v.root, "."+at, buffer)
		if errors.Is(err, unix.ENAMETOOLONG) {
			return found, err
		}
		missing = nil
		if isGone(err) {
			missing = err
		}
		if err != nil || rest == "" && !follow {
			continue
		}
		links++
		if links > maxLinks {
			return found, unix.ELOOP
		}
		text := string(buffer[:length])
		if rest == "" && parent == own+"/fd" && isUnnamed(at) {
			return resolved{path: strings.TrimSuffix(text, deletedMark), exists: true, unnamed: at}, nil
		}
		if paths.Inside("/proc", parent) && strings.HasSuffix(text, deletedMark) {
			return found, unix.ENOENT // the text is no path
		}
		at = parent
		if text[0] == '/' && paths.Inside("/proc", parent) {
			at = "/" // such a link is shown as this process sees it
		} else if text[0] == '/' {
			at = root
		}
		rest = strings.TrimRight(text+"/"+rest, "/")
	}
	found.path, found.exists = at, missing == nil
	return found, nil
}

func isUnnamed(path string) bool {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Nlink > 0 {
		return false
	}
	kind := stat.Mode & unix.S_IFMT
	return kind == unix.S_IFREG || kind == unix.S_IFIFO
}

// folderPath returns the path of one of the caller's open folders, or of its working folder.
func (c *call) folderPath(descriptor int) (string, error) {
	folder, err := c.openFolder(descriptor)
	if err != nil {
		return "", err
	}
	defer closeAll(folder)
	return os.Readlink(descriptorPath(folder))
}

func (c *call) openFolder(descriptor int) (int, error) {
	link := fmt.Sprintf("/proc/%d/cwd", c.thread)
	if descriptor != unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/fd/%d", c.thread, descriptor)
	}
	folder, err := unix.Open(link, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil && descriptor != unix.AT_FDCWD {
		return c.copyDescriptor(descriptor) // a program that forbids debugging has closed its list in /proc
	}
	return folder, err
}
