package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/worktree"
	"belay/engine/internal/project/checkpoint/blobs"
)

// maxGitIndex is the size of the largest index of Git's whose entries are compared.
const maxGitIndex = 64 << 20

// gitFolderOf returns the .git that a path is or is in, or "".
func gitFolderOf(path string) string {
	at := strings.Index("/"+path+"/", "/.git/")
	if at < 0 {
		return ""
	}
	return path[:at+len(".git")]
}

// inGitFolder returns the names that lead from its .git to a path. A submodule's and a linked worktree's
// folder are further down in it.
func inGitFolder(path string) []string {
	git := gitFolderOf(path)
	if git == "" || git == path {
		return nil
	}
	return strings.Split(path[len(git)+1:], "/")
}

// isGitObject reports whether a path is in a repository's store of objects, or Git LFS's.
func isGitObject(path string) bool {
	names := inGitFolder(path)
	at := slices.Index(names, "objects")
	return at >= 0 && !slices.Contains(names[:at], "refs")
}

func isGitIndex(path string) bool {
	names := inGitFolder(path)
	return len(names) > 0 && names[len(names)-1] == "index" && !slices.Contains(names, "refs")
}

func isGitLock(path string) bool { return gitFolderOf(path) != "" && strings.HasSuffix(path, ".lock") }

// isGitNote reports whether Git rewrites a path as it goes, as when an editor fetches. It holds nobody's work.
func isGitNote(path string) bool {
	notes := []string{"FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE", "gc.log", "gc.pid"}
	if gitFolderOf(path) == "" {
		return false
	}
	isRemoteBranch := strings.Contains(path, "/refs/remotes/")
	return slices.Contains(notes, filepath.Base(path)) || isGitLock(path) || isGitObject(path) || isRemoteBranch
}

// IsGitHistory reports whether a path is one of a repository's own files that start no program:
// anything in .git but its settings and hooks.
func IsGitHistory(path string) bool {
	names := inGitFolder(path)
	if len(names) == 0 || slices.Contains(names, "refs") && !slices.Contains(names, "modules") {
		return len(names) > 0
	}
	name := names[len(names)-1]
	if slices.Contains(names, "hooks") {
		return strings.HasSuffix(name, ".sample")
	}
	return !slices.Contains([]string{"config", "config.worktree", "commondir", "git-rebase-todo"}, name)
}

// equivalent is sameContent, except that two indexes of Git's are alike if they stage the same. `git status`
// rewrites the index with new file times, and editors run it all the time.
func (s *Store) equivalent(path string, a, b state) bool {
	if a.sameContent(b) {
		return true
	}
	if a.kind != file || b.kind != file || !isGitIndex(path) || max(a.size, b.size) > maxGitIndex {
		return false
	}
	first, known := s.staged(a.hash)
	second, _ := s.staged(b.hash)
	return known && first == second
}

func (s *Store) staged(index blobs.Hash) (digest [32]byte, known bool) {
	data, err := s.content(index)
	if err != nil {
		return digest, false
	}
	return worktree.StagedDigest(data)
}

func (s *Store) content(hash blobs.Hash) ([]byte, error) {
	contents, err := s.contents()
	if err != nil {
		return nil, err
	}
	return contents.Bytes(hash)
}
