// Package worktree answers questions about a folder that Git may manage: what is ignored, and what is tracked.
// It reads Git's files itself, so it is quick for one path and runs nothing that a repository configures.
package worktree

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/engine/internal/base/paths"
)

const maxSmallText = 1 << 20

// An agent can write .gitignore and Git's index. So that neither uncovers a secret, a file that was once seen
// ignored or untracked stays so until the index holds exactly its content, which only one who can read it can arrange.
var seenIgnored, seenUntracked sync.Map

// Tracked reports whether Git tracks the file at a real, absolute path. It is meant for secrets: see seenUntracked.
func Tracked(path string) bool {
	entry, listed := findInIndex(path)
	if !paths.Exists(path) {
		seenUntracked.Delete(path)
		return listed
	}
	if _, doubted := seenUntracked.Load(path); !listed || doubted && !entry.hasContentOf(path) {
		seenUntracked.Store(path, true)
		return false
	}
	seenUntracked.Delete(path)
	return true
}

// Disk is the file system, as policy asks about it.
type Disk struct{}

// Ignored reports whether Git ignores the file at an absolute path. Git ignores no file that it tracks.
func (Disk) Ignored(path string) bool {
	if !paths.Exists(path) {
		seenIgnored.Delete(path)
	}
	if _, seen := seenIgnored.Load(path); !seen && !matchesIgnoreRule(path) {
		return false
	}
	if Tracked(path) {
		seenIgnored.Delete(path)
		return false
	}
	if paths.Exists(path) {
		seenIgnored.Store(path, true)
	}
	return true
}

// Exists reports whether there is anything at an absolute path.
func (Disk) Exists(path string) bool { return paths.Exists(path) }

// Names returns the first names in a folder, and none for a file or a link.
func (Disk) Names(folder string, limit int) []string {
	file, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	names, _ := file.Readdirnames(limit)
	return names
}

func containsName(folder string) func(name string) bool {
	return func(name string) bool { return paths.Exists(filepath.Join(folder, name)) }
}

// repositoryTop returns the nearest folder at or above path that has a .git, or else the file system's root.
func repositoryTop(path string) (top string, found bool) {
	for !containsName(path)(".git") {
		if path == filepath.Dir(path) {
			return path, false
		}
		path = filepath.Dir(path)
	}
	return path, true
}

// gitFolders returns Git's folder for a working tree, and the one that it shares with linked working trees.
func gitFolders(top string) (own, shared string) {
	own = filepath.Join(top, ".git")
	target, linked := strings.CutPrefix(smallText(own), "gitdir:")
	if !linked {
		return own, own
	}
	own = relativeTo(top, target)
	return own, relativeTo(own, smallText(filepath.Join(own, "commondir")))
}

func relativeTo(folder, path string) string {
	path = strings.TrimSpace(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// smallText returns nothing for a file that cannot be read, as Git would.
func smallText(path string) string {
	file, _, err := paths.OpenRegularNoFollow(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, maxSmallText))
	data, _, _ = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	return string(data)
}
