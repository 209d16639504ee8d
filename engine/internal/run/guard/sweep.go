package guard

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/run/glob"
)

// recentWriteTime is how long a path is looked at after a command has named it. The call itself takes effect a moment
// later, or fails. After that, a file that appears there is the owner's.
const recentWriteTime = 500 * time.Millisecond

// commandWrites is what a guard knows of its commands' writes. Only what they have named is ever taken out.
type commandWrites struct {
	made, moved  map[string]lastWrite
	madeSecrets  map[string]bool
	repositories map[string]int // new ones, which are checked after each change until this command has ended
	lastWriter   int            // the command that wrote last since the last sweep, or 0
}

// lastWrite says which command named a path, and when.
type lastWrite struct {
	command int
	at      time.Time
	masks   *Masks // as they were then. What they closed is the owner's, whatever the command named
}

func newCommandWrites() commandWrites {
	return commandWrites{
		made: map[string]lastWrite{}, moved: map[string]lastWrite{}, madeSecrets: map[string]bool{},
		repositories: map[string]int{},
	}
}

// recentlyWritten reports whether a command has just made a path, or moved it there.
func (w *commandWrites) recentlyWritten(path string) bool {
	if named, made := w.made[path]; made && !named.masks.covers(path) {
		return true
	}
	for above := path; len(w.moved) > 0 && above != "/"; above = filepath.Dir(above) {
		if named, moved := w.moved[above]; moved && !named.masks.covers(path) {
			return true
		}
	}
	return false
}

// anyRecentlyWritten is recentlyWritten for any of these names in a folder.
func (w *commandWrites) anyRecentlyWritten(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return w.recentlyWritten(filepath.Join(dir, name)) })
}

// indexOf returns the index of the writable folder that holds a path, or nil.
func (g *Guard) indexOf(path string) (innermost *index) {
	for _, x := range g.indexes {
		if !paths.Inside(x.root, path) || slices.Contains(g.terms.Readable, x.root) {
			continue
		}
		if innermost == nil || len(x.root) > len(innermost.root) {
			innermost = x
		}
	}
	return innermost
}

// Note takes the paths that a command has written, and those that it has renamed something to.
// A new link counts as renamed.
func (g *Guard) Note(command int, made, moved []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := &g.writes
	now := lastWrite{command, time.Now(), g.masks}
	w.lastWriter = command
	for i, path := range slices.Concat(made, moved) {
		x := g.indexOf(path)
		if x == nil {
			continue
		}
		state := x.matcher.At(path)
		if state.Matches()&(secret|secretAnywhere) != 0 {
			w.madeSecrets[path] = true
		}
		if i >= len(made) {
			w.moved[path] = now
		} else if (state.Matches()|state.PartlyMatched())&runsByItself != 0 || repositoryOf(x.root, path) != "" {
			w.made[path] = now
		}
	}
}

// TakeOut keeps a copy of a file for the owner's review, and calls remove.
type TakeOut func(root, path string, remove func() error) error

// Running is the argument of Sweep when no command has ended.
const Running = -1

// Sweep takes out what commands have made that would run by itself. It returns the paths, each with its command.
// With again, it must be called once more soon.
func (g *Guard) Sweep(ended int, takeOut TakeOut) (taken map[string]int, again bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := &g.writes
	if len(w.made)+len(w.moved)+len(w.repositories) == 0 && w.lastWriter == 0 {
		return nil, false
	}
	s := &sweep{Guard: g, takeOut: takeOut, touched: maps.Clone(w.repositories), taken: map[string]int{}}
	for path, named := range w.moved {
		s.command = named.command
		s.check(path, true)
	}
	for path, named := range w.made {
		s.command = named.command
		s.check(path, false)
	}
	for dir, command := range s.touched {
		s.command = command
		s.checkRepository(dir, command == ended)
	}
	if w.lastWriter != 0 {
		s.command, w.lastWriter = w.lastWriter, 0
		s.checkLinks()
	}
	s.removeEmptyFolders()
	over := func(path string, named lastWrite) bool {
		_, taken := s.taken[path]
		return taken || named.command == ended || time.Since(named.at) > recentWriteTime
	}
	maps.DeleteFunc(w.made, over)
	maps.DeleteFunc(w.moved, over)
	maps.DeleteFunc(w.repositories, func(_ string, command int) bool { return command == ended })
	return s.taken, len(w.made)+len(w.moved) > 0
}

type sweep struct {
	*Guard
	takeOut TakeOut
	command int            // whose path is being checked
	touched map[string]int // what may be a Git folder, and the command that changed it
	taken   map[string]int
	folders []string // to remove if they are empty
}

// isOwners reports whether a path was there, and closed to commands, before they named it.
func (g *Guard) isOwners(path string) bool {
	wasClosed := g.masks.covers(path) && !g.writes.recentlyWritten(path)
	return wasClosed || g.approvedToRun(path)
}

func (g *Guard) isOwnersRepository(dir string) bool {
	return slices.ContainsFunc(gitSettings, func(name string) bool { return g.isOwners(filepath.Join(dir, name)) })
}

// check looks at a path that a command named. With deep, all that is below it is the command's too.
func (s *sweep) check(path string, deep bool) {
	x := s.indexOf(path)
	info, err := lstatOpening(x.root, path)
	if err != nil || s.isOwners(path) {
		return
	}
	if dir := repositoryOf(x.root, path); dir != "" {
		s.touched[dir] = s.command
	}
	tags := tagsOfNew(x, path, info.Mode())
	switch {
	case tags == runsByItself && listsOnlySubmodules(path):
	case !info.IsDir() && tags != 0:
		s.take(path)
	case info.Mode().Type() == fs.ModeSymlink:
		if !inDependency(x.root, path) && s.isUnguarded(paths.RealOf(path)) {
			x.rememberLink(path)
		}
	case info.IsDir() && deep:
		entries, closed := list(path)
		if closed && restoreOwnerRights(x.root, path) == nil {
			entries, _ = list(path)
		}
		for _, entry := range entries {
			below := filepath.Join(path, entry.Name())
			if entry.Type() != 0 || repositoryOf(x.root, below) != "" || tagsOfNew(x, below, 0) != 0 {
				s.check(below, true)
			}
		}
	}
	if info.IsDir() && tags != 0 {
		s.folders = append(s.folders, path)
	}
}

// tagsOfNew returns why a command may not leave something at a path. For a folder, it is only about its name.
func tagsOfNew(x *index, path string, mode fs.FileMode) glob.Tags {
	state := x.matcher.At(path)
	tags := state.Matches() & (blocked | runsByItself)
	if glob.IsGitLock(path) {
		tags &^= unwritable
	}
	if mode.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
		tags |= state.PartlyMatched() & runsByItself
	}
	for dir := filepath.Dir(path); tags&runsByItself != 0 && len(dir) > len(x.root); dir = filepath.Dir(dir) {
		tags &= wantedIn(dir)
	}
	return tags
}

// checkRepository takes out the parts of a Git folder that a command has made and that would start a program.
func (s *sweep) checkRepository(dir string, finished bool) {
	w, x := &s.writes, s.indexOf(dir)
	if x == nil {
		return
	}
	_, err := lstatOpening(x.root, filepath.Join(dir, "hooks", "any"))
	if !isGitFolder(dir) || os.IsPermission(err) {
		return
	}
	known := s.isOwnersRepository(dir)
	_, isNew := w.repositories[dir]
	if !isNew && s.isJustMade(dir) {
		isNew, w.repositories[dir] = true, s.command
		s.markOwnRepository(dir)
	}
	if isNew && isFile(dir) {
		x.rememberLink(dir)
	}
	if isNew && finished {
		s.detachSettings(dir)
	}
	for _, part := range s.unsafeParts(dir, finished) {
		isAtTop := part == dir || filepath.Dir(part) == dir
		// A file that the command still has open changes without being named again.
		mayBeOpen := isNew && s.isNamedForGit(dir) && isAtTop
		switch {
		case s.isOwners(part):
		case w.recentlyWritten(part), mayBeOpen:
			s.take(part)
			s.folders = append(s.folders, filepath.Dir(part))
		case !known && !s.isNamedForGit(dir) && s.wroteGitMarkers(dir):
			// The part may be an ordinary file of the owner's, which the command's HEAD makes a setting.
			s.take(filepath.Join(dir, "HEAD"))
		}
	}
}

// isNamedForGit reports whether a folder is .git or is in one, and so holds nothing but Git's files.
func (s *sweep) isNamedForGit(dir string) bool {
	return strings.Contains(paths.Fold(dir)+"/", "/.git/") || paths.InsideAny(s.terms.GitFolders, dir)
}

func (s *sweep) wroteGitMarkers(dir string) bool {
	return s.writes.anyRecentlyWritten(dir, "HEAD", "objects", "refs", "commondir")
}

func (s *sweep) take(path string) {
	root := s.indexOf(path).root
	if !paths.Exists(path) {
		return
	}
	if isFolder(path) { // where Git expects a file; it starts nothing
		return
	}
	_ = s.takeOut(root, path, func() error { return remove(root, path, false) }) // what counts is whether it has gone
	s.taken[path] = s.command
}

// removeEmptyFolders removes the folders that a command made only to hold what was taken out.
func (s *sweep) removeEmptyFolders() {
	taken := slices.Collect(maps.Keys(s.taken))
	slices.SortFunc(s.folders, paths.Compare)
	for _, folder := range slices.Backward(s.folders) {
		held := slices.ContainsFunc(taken, func(path string) bool { return paths.Inside(folder, path) })
		if x := s.indexOf(folder); x != nil && held && s.writes.recentlyWritten(folder) {
			_ = remove(x.root, folder, true) // it may hold something else
		}
	}
}

// detachSettings gives a new repository's settings new files. A command may have kept the old ones open, or linked.
func (s *sweep) detachSettings(dir string) {
	x := s.indexOf(dir)
	parts := []string{dir}
	for _, name := range gitSettings {
		parts = append(parts, filepath.Join(dir, name))
	}
	for _, part := range parts {
		if text, whole := readSmall(part); whole && (s.isNamedForGit(dir) || s.writes.recentlyWritten(part)) {
			_ = replace(x.root, part, text) // it is checked again in any case
		}
	}
}

// NoteNewRepositories takes the Git folders that have come since the last Masks for a command's. It is for a system
// that does not say who wrote a file.
func (g *Guard) NoteNewRepositories(command int) {
	g.mu.Lock()
	before := g.found
	g.mu.Unlock()
	for _, x := range g.indexes {
		x.catchUp()
		for path, tags := range x.snapshot() {
			if dir := repositoryOf(x.root, path); tags&gitPart != 0 && before[path] == 0 && isGitFolder(dir) {
				g.Note(command, nil, []string{dir})
			}
		}
	}
}
