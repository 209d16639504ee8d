package worktree

import (
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"belay/profiles"
)

const (
	maxSearchedForLinks = 200_000 // files and folders
	// linksKeptFor bounds how long a folder that was moved in goes unnoticed. Its files' times do not show that.
	linksKeptFor = time.Minute
	// clockSlack is how far a file's time can be behind the clock.
	clockSlack = 20 * time.Millisecond
)

type inode struct{ device, number uint64 }

// linkedFile returns which file a path is and when it last changed, if it is a regular file with several names.
func linkedFile(path string) (file inode, changed time.Time, linked bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink < 2 {
		return file, changed, false
	}
	return inode{uint64(stat.Dev), stat.Ino}, time.Unix(stat.Ctim.Unix()), true //nolint:unconvert // not on a Mac
}

// lastSearch holds the files with several names in the folder that was searched last.
var lastSearch struct {
	sync.Mutex
	folder       string
	began, ended time.Time
	names        map[inode][]string
}

// HardLinks returns the names that a file has in a folder, outside .git and dependency folders. It returns none, and
// costs one system call, for a file that has only one name.
func (Disk) HardLinks(path, folder string) []string {
	file, changed, linked := linkedFile(path)
	if !linked {
		return nil
	}
	last := &lastSearch
	last.Lock()
	defer last.Unlock()
	isGone := func(name string) bool {
		now, _, _ := linkedFile(name)
		return now != file
	}
	// A new name changes a file's time.
	changedSince := changed.After(last.began.Add(-clockSlack)) && changed.Before(time.Now())
	isOld := time.Since(last.ended) > linksKeptFor
	if last.folder != folder || changedSince || isOld || slices.ContainsFunc(last.names[file], isGone) {
		last.folder, last.began = folder, time.Now()
		last.names = findLinkedFiles(folder)
		last.ended = time.Now()
	}
	return last.names[file]
}

func findLinkedFiles(folder string) map[inode][]string {
	names, seen := map[inode][]string{}, 0
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // it returns no error
		seen++
		switch {
		case seen > maxSearchedForLinks:
			return fs.SkipAll
		case err != nil, path == folder:
		case !entry.IsDir():
			if file, _, linked := linkedFile(path); linked {
				names[file] = append(names[file], path)
			}
		case entry.Name() == ".git", slices.Contains(profiles.Paths().DependencyFolders, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return names
}
