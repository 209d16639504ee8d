package sandbox

import (
	"os"
	"path/filepath"
	"syscall"

	"belay/engine/internal/base/paths"
)

// stamp is how a path looked when a description was made.
type stamp struct {
	inode   uint64
	changed int64 // 0 where only the identity counts
}

func stampOf(path string, withChanges bool) (s stamp) {
	info, err := os.Stat(path)
	if err != nil {
		return s
	}
	s.inode = info.Sys().(*syscall.Stat_t).Ino
	if withChanges {
		s.changed = info.ModTime().UnixNano()
	}
	return s
}

// stampIdentity makes the description out of date once one of the paths is another file or folder.
func (d *Description) stampIdentity(names ...string) {
	for _, path := range names {
		if _, known := d.stamps[path]; !known && path != "" {
			d.stamps[path] = stampOf(path, false)
		}
	}
}

// stampChanges makes the description out of date once a name comes to a folder, or goes.
func (d *Description) stampChanges(folder string) {
	for !isFolder(folder) {
		folder = filepath.Dir(folder)
	}
	if d.isClosed(paths.RealOf(folder)) {
		d.stamps[folder] = stampOf(folder, true)
	}
}

// Current reports whether the description still fits the disk.
func (d *Description) Current() bool {
	for path, then := range d.stamps {
		if stampOf(path, then.changed != 0) != then {
			return false
		}
	}
	// A folder that is deleted and made again often gets the same inode.
	now, _ := paths.IdentifyFolder(d.request.Subject.Folder)
	return now == d.workspace
}
