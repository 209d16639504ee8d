package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"belay/engine/internal/base/paths"
)

const maxGitFile = 256 << 10

// repositoryAround returns the working tree that holds a workspace, and the Git folder that a commit there writes
// to. Both are "" if there is none. A repository in the owner's home itself does not count.
func repositoryAround(workspace, userHome string) (top, gitFolder string) {
	for top = workspace; top != "" && !paths.Inside(top, userHome) && top != "/"; top = filepath.Dir(top) {
		if found := gitFolderOf(top); found != "" {
			return top, found
		}
	}
	return "", ""
}

// gitFolderOf returns the Git folder of a working tree. A command can write a .git file itself, so the folder that
// it names counts only if that points back.
func gitFolderOf(top string) string {
	dotGit := filepath.Join(top, ".git")
	info, err := os.Lstat(dotGit)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return dotGit
	}
	named := resolveFrom(top, strings.TrimPrefix(readGitFile(dotGit), "gitdir: "))
	pointsBack := resolveFrom(named, readGitFile(filepath.Join(named, "gitdir"))) == dotGit
	switch {
	case pointsBack && filepath.Base(filepath.Dir(named)) == "worktrees":
		return filepath.Dir(filepath.Dir(named))
	case checkoutOf(named) == top:
		return named
	}
	return ""
}

// checkoutOf returns the working tree that a submodule's config names, or "".
func checkoutOf(gitDir string) string {
	for line := range strings.Lines(readGitFile(filepath.Join(gitDir, "config"))) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == "worktree" {
			return resolveFrom(gitDir, strings.Trim(strings.TrimSpace(value), `"`))
		}
	}
	return ""
}

func resolveFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return paths.RealOf(path)
}

// readGitFile reads a small file that a command may have replaced with a FIFO or with something huge.
func readGitFile(path string) string { return strings.TrimSpace(paths.ReadStart(path, maxGitFile)) }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
