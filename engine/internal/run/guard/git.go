package guard

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/gitconfig"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/worktree"
)

const maxGitFile = 256 << 10

var (
	// gitSettings are the parts of a Git folder that make Git start programs, or take its settings from elsewhere.
	gitSettings = []string{"config", "config.worktree", "hooks", "commondir", "gitdir"}
	// gitMarkers are the parts by which Git recognises its own folder.
	gitMarkers = []string{"head", "objects", "refs"}
)

func isGitFolder(dir string) bool {
	if paths.Fold(filepath.Base(dir)) == ".git" {
		return true
	}
	has := func(name string) bool { return paths.Exists(filepath.Join(dir, name)) }
	if !has("HEAD") {
		return false
	}
	return has("commondir") || (has("objects") && has("refs"))
}

// guardGit guards what a path called .git or HEAD belongs to.
func (b *maskBuilder) guardGit(path string) {
	t := &b.terms
	dir := path
	if paths.Fold(filepath.Base(path)) == "head" {
		dir = filepath.Dir(path)
	}
	if !isGitFolder(dir) {
		return
	}
	beingMade := b.writes.repositories[dir] != 0 || b.isJustMade(dir)
	// If a command made it and it starts nothing, the next can change or delete it, and is checked too.
	harmless := !beingMade && b.isOwnRepository(dir) && len(b.unsafeParts(dir, true)) == 0
	if !beingMade && !harmless && filepath.Base(dir) == ".git" {
		for _, program := range worktree.GitPrograms(filepath.Dir(dir)) {
			b.lockUnless(t.Write, program)
		}
	}
	switch {
	case t.GitHidden && isFolder(dir):
		b.Hidden[dir] = true
	case t.GitLocked:
		b.lock(dir)
	case beingMade:
		b.postponed = true
	case harmless:
	case !isFolder(dir):
		if !b.approvedToRun(dir) {
			b.Locked[dir] = true
		}
	default:
		for _, name := range gitSettings {
			if part := filepath.Join(dir, name); paths.Exists(part) && !b.writes.recentlyWritten(part) {
				b.lockUnless(t.Write, part)
			}
		}
	}
}

// isJustMade reports whether a command has just made a Git folder, or the settings in one that had none of the owner's.
func (g *Guard) isJustMade(dir string) bool {
	if g.isOwnersRepository(dir) {
		return false
	}
	return g.writes.recentlyWritten(dir) || g.writes.anyRecentlyWritten(dir, gitSettings...)
}

// keepGitLocks keeps a lock on Git's settings when a command has removed the markers of their folder.
func (b *maskBuilder) keepGitLocks() {
	if b.masks == nil {
		return
	}
	for path := range b.masks.Locked {
		if slices.Contains(gitSettings, filepath.Base(path)) && paths.Exists(path) && !isGitFolder(filepath.Dir(path)) {
			b.Locked[path] = true
		}
	}
}

func (g *Guard) isOwnRepository(dir string) bool {
	x := g.indexOf(dir)
	if x == nil {
		return false
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.ownRepositories[dir]
}

func (g *Guard) markOwnRepository(dir string) {
	if g.all.NewRepository != nil {
		g.all.NewRepository(dir)
	}
	if x := g.indexOf(dir); x != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.ownRepositories[dir] = true
	}
}

// repositoryOf returns the Git folder, or the file called .git, whose safety depends on a path, or "".
func repositoryOf(root, path string) string {
	name := paths.Fold(filepath.Base(path))
	switch {
	case name == ".git":
		return path
	case slices.Contains(gitSettings, name) || slices.Contains(gitMarkers, name):
		return filepath.Dir(path)
	case paths.Fold(filepath.Base(filepath.Dir(path))) == "hooks" && filepath.Dir(path) != root:
		return filepath.Dir(filepath.Dir(path))
	}
	return ""
}

// isWorktreesCommonDir reports whether a commondir file is as Git makes it. Only a worktree's own folder has one, and
// it names the repository that holds that folder.
func (g *Guard) isWorktreesCommonDir(file string, finished bool) bool {
	dir := filepath.Dir(file)
	worktrees := filepath.Dir(dir)
	if filepath.Base(worktrees) != "worktrees" {
		return false
	}
	target := readGitFile(file)
	if target == "" && !finished {
		return true
	}
	return fromFolder(dir, target) == filepath.Dir(worktrees) && g.leadsInside(file, target, finished)
}

// unsafeParts returns what in a Git folder could make Git start a program. Unless finished, Git may still be
// writing it.
func (g *Guard) unsafeParts(dir string, finished bool) (parts []string) {
	if !isFolder(dir) {
		target, isPointer := strings.CutPrefix(readGitFile(dir), "gitdir: ")
		wellFormed := isPointer || target == ""
		safe := isFile(dir) && wellFormed && g.leadsInside(dir, target, finished)
		if paths.Exists(dir) && !safe {
			return []string{dir}
		}
		return nil
	}
	for _, name := range gitSettings {
		part := filepath.Join(dir, name)
		safe := isFile(part)
		switch {
		case !paths.Exists(part):
			continue
		case name == "hooks" && isFolder(part):
			parts = append(parts, activeHooks(part)...)
			continue
		case name == "commondir":
			safe = safe && g.isWorktreesCommonDir(part, finished)
		case name != "gitdir":
			text, whole := readSmall(part)
			safe = safe && whole && gitconfig.StartsNoProgram(dir, text)
		}
		if !safe {
			parts = append(parts, part)
		}
	}
	return parts
}

// submoduleLine matches the lines that git submodule add writes.
var submoduleLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^\s*(\[submodule "[^"\\]*"\]|(path|url|branch|shallow|ignore)\s*=\s*[\w./][^\\]*|[#;].*)?\s*$`)
})

// listsOnlySubmodules reports whether a file is a .gitmodules that holds only names and addresses.
func listsOnlySubmodules(path string) bool {
	if filepath.Base(path) != ".gitmodules" {
		return false
	}
	text, whole := readSmall(path)
	for line := range strings.Lines(string(text)) {
		whole = whole && submoduleLine().MatchString(line) && !strings.Contains(line, "::")
	}
	return whole
}

func activeHooks(folder string) (hooks []string) {
	entries, _ := list(folder)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".sample") && !entry.IsDir() {
			hooks = append(hooks, filepath.Join(folder, entry.Name()))
		}
	}
	return hooks
}

// leadsInside reports whether a file points to a Git folder that is guarded, by a path that no command can redirect.
func (g *Guard) leadsInside(file, target string, finished bool) bool {
	if target == "" {
		return !finished
	}
	// After a link, .. leads elsewhere than it seems to.
	if strings.Contains(strings.TrimLeft(target, "./"), "/..") {
		return false
	}
	dir := fromFolder(filepath.Dir(file), target)
	if g.indexOf(dir) == nil || paths.RealOf(dir) != dir {
		return false
	}
	if g.isUnguarded(dir) && !g.isUnguarded(file) {
		return false
	}
	return !finished || isGitFolder(dir)
}

func fromFolder(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func readGitFile(path string) string {
	text, _ := readSmall(path)
	return strings.TrimRight(string(text), "\r\n")
}

// readSmall reads a file that a command may have replaced with a FIFO or with something huge.
func readSmall(path string) (text []byte, whole bool) {
	file, _, err := paths.OpenRegularNoFollow(path)
	if err != nil {
		return nil, false
	}
	defer file.Close() //nolint:errcheck // only read
	text, err = io.ReadAll(io.LimitReader(file, maxGitFile))
	return text, err == nil && len(text) < maxGitFile
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
