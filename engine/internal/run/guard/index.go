package guard

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/treewatch"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/glob"
	"belay/profiles"
)

// What a path can be found for.
const (
	secret         glob.Tags = 1 << iota // it has the name of a secret
	secretAnywhere                       // the same, also in a dependency folder
	runsByItself
	gitPart // it is called .git or HEAD
	unreadable
	unwritable
	// unlistable is a folder that cannot be searched. A command can close one, and open it again in the next sandbox.
	unlistable

	blocked = unreadable | unwritable
)

// watchPause lets changes gather, so that a busy program does not keep the engine busy too.
const watchPause = 20 * time.Millisecond

// decidingFiles are the names of the files that decide whether another file is a secret, or how a repository is
// guarded.
var decidingFiles = []string{
	".gitignore", ".ignore", "exclude", "index", "pyvenv.cfg", "modules.txt", "autoload.php", "bundle",
	"config", "config.worktree", "commondir", "gitdir", "hooks", "objects", "refs",
}

// patterns are globs by their tag.
type patterns map[glob.Tags][]policy.Glob

// Indexes holds what has been found in folders, for all the guards that look for the same patterns there.
// The zero value is ready for use.
type Indexes struct {
	// NewRepository, if set, is told each Git folder that a command makes.
	NewRepository func(dir string)

	mu    sync.Mutex
	byKey map[[sha256.Size]byte]*index
}

// index is what some patterns match below one folder. It follows the folder's changes, so only its first use walks.
type index struct {
	key     [sha256.Size]byte
	root    string
	wanted  patterns
	matcher glob.Matcher
	changes *treewatch.Reader
	closed  chan struct{}

	mu         sync.Mutex
	guards     []*Guard
	found      map[string]glob.Tags // a folder stands for all that is in it
	generation int                  // grows with each change that can alter a mask
	// ownRepositories are the Git folders that commands have made.
	ownRepositories map[string]bool
	ownLinks        map[string]string // what they point to, by their paths. See rememberLink.

	searching sync.Mutex
	names     map[linkState][]string // under searching. See namesOf.
}

func newIndex(root string, wanted patterns) *index {
	x := &index{root: root, wanted: wanted, closed: make(chan struct{}), ownRepositories: map[string]bool{}}
	for tag, globs := range wanted {
		x.matcher.Add(tag, globs...)
	}
	return x
}

func (all *Indexes) open(g *Guard, root string, wanted patterns) *index {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", root, map[glob.Tags][]policy.Glob(wanted)))
	all.mu.Lock()
	defer all.mu.Unlock()
	x := all.byKey[key]
	if x == nil {
		x = newIndex(root, wanted)
		x.key, x.changes = key, treewatch.Open(root)
		if all.byKey == nil {
			all.byKey = map[[sha256.Size]byte]*index{}
		}
		all.byKey[key] = x
		go x.watch()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.guards = append(x.guards, g)
	return x
}

func (all *Indexes) release(g *Guard, x *index) {
	all.mu.Lock()
	x.mu.Lock()
	x.guards = slices.DeleteFunc(slices.Clone(x.guards), func(other *Guard) bool { return other == g })
	last := len(x.guards) == 0
	x.mu.Unlock()
	if last {
		delete(all.byKey, x.key)
	}
	all.mu.Unlock()
	if last {
		close(x.closed)
	}
}

// watch tells the guards whose commands are running about changes, until the last guard has gone.
func (x *index) watch() {
	defer x.changes.Close()
	for {
		select {
		case <-x.closed:
			return
		case <-x.changes.Wake():
		}
		x.mu.Lock()
		guards := x.guards
		x.mu.Unlock()
		for _, g := range guards {
			g.filesChanged()
		}
		time.Sleep(watchPause)
	}
}

// catchUp takes in all changes until now, and returns the generation.
func (x *index) catchUp() int {
	x.mu.Lock()
	defer x.mu.Unlock()
	changes, complete := x.changes.Drain()
	if !complete {
		x.found = map[string]glob.Tags{}
		x.scanPath(x.root)
		x.generation++
		return x.generation
	}
	matters, replaced := false, map[string]bool{}
	for _, change := range changes {
		path := filepath.Join(x.root, change.Path)
		matters = matters || x.holds(path) || slices.Contains(decidingFiles, filepath.Base(path)) ||
			strings.Contains(path, "/.git/hooks/")
		if change.Below {
			replaced[path] = true
		} else {
			delete(x.found, path)
		}
	}
	if len(replaced) > 0 {
		before := len(x.found)
		maps.DeleteFunc(x.found, func(path string, _ glob.Tags) bool { return within(replaced, path) })
		matters = matters || len(x.found) < before
	}
	before := len(x.found)
	for _, change := range changes {
		x.scanPath(filepath.Join(x.root, change.Path))
	}
	if matters || len(x.found) > before {
		x.generation++
		x.wakeGuards()
	}
	return x.generation
}

// wakeGuards tells the other guards of a change that one of them has taken from the watcher.
func (x *index) wakeGuards() {
	for _, g := range x.guards {
		g.filesChanged()
	}
}

// holds reports whether a path was found, or is in a folder that was. Changes in a Git folder do not count.
func (x *index) holds(path string) bool {
	if x.found[path] != 0 {
		return true
	}
	for ; path != x.root && path != "/"; path = filepath.Dir(path) {
		if x.found[path]&^gitPart != 0 {
			return true
		}
	}
	return false
}

// within reports whether a path, or a folder above it, is in a set.
func within(set map[string]bool, path string) bool {
	for ; len(set) > 0; path = filepath.Dir(path) {
		if set[path] || path == "/" {
			return set[path]
		}
	}
	return false
}

func (x *index) snapshot() map[string]glob.Tags {
	x.mu.Lock()
	defer x.mu.Unlock()
	return maps.Clone(x.found)
}

// scanPath records what is found at and below one path.
func (x *index) scanPath(path string) {
	w := walker{found: x.found, foldersLeft: -1}
	w.from(&x.matcher, x.root, path)
}

// walker searches a tree for what patterns match.
type walker struct {
	found       map[string]glob.Tags
	foldersLeft int // negative for no limit
}

// from searches at and below a path in root.
func (w *walker) from(matcher *glob.Matcher, root, path string) {
	state, wanted := matcher.At(root), ^glob.Tags(0)
	if path == root {
		w.visit(root, fs.ModeDir, state, wanted)
		return
	}
	rel, _ := paths.Below(root, path)
	for at := root; ; {
		var name string
		name, rel, _ = strings.Cut(rel, "/")
		wanted &= wantedIn(at) &^ state.MatchesAll()
		at = filepath.Join(at, name)
		state = state.Step(name, nil)
		if wanted&(state.Matches()|state.Below()) == 0 {
			return
		}
		if rel == "" {
			break
		}
	}
	if info, err := os.Lstat(path); err == nil {
		w.visit(path, info.Mode().Type(), state, wanted)
	}
}

// wantedIn returns what to look for inside a folder. Packages bring files of every name, and so do Git's branches.
func wantedIn(folder string) glob.Tags {
	switch name := filepath.Base(folder); {
	case name == ".git":
		return blocked | gitPart
	case name == "objects" && strings.Contains(folder, ".git/") && isGitFolder(filepath.Dir(folder)):
		return blocked
	case slices.Contains(profiles.Paths().DependencyFolders, name):
		return blocked | secretAnywhere
	}
	return ^glob.Tags(0)
}

func (w *walker) visit(path string, kind fs.FileMode, state glob.State, wanted glob.Tags) {
	tags := state.Matches()
	if kind.IsDir() {
		tags = state.MatchesAll() | tags&gitPart
	} else if kind&fs.ModeSymlink != 0 {
		tags |= state.PartlyMatched() & runsByItself // .vscode as a link holds tasks.json too
	}
	if glob.IsGitLock(path) {
		tags &^= unwritable
	}
	if tags&wanted != 0 {
		w.found[path] |= tags & wanted
	}
	if !kind.IsDir() || tags&wanted&unreadable != 0 {
		return
	}
	wanted &= state.Below() &^ state.MatchesAll() & wantedIn(path)
	if wanted == 0 || w.foldersLeft == 0 {
		return
	}
	w.foldersLeft--
	entries, closed := list(path)
	if closed {
		w.found[path] |= unlistable
	}
	var next glob.State
	for _, entry := range entries {
		next = state.Step(entry.Name(), next)
		if entry.Type() != 0 || next.Matches()&wanted != 0 {
			w.visit(filepath.Join(path, entry.Name()), entry.Type(), next, wanted)
		}
	}
}

// list returns a folder's entries. With closed, the folder is the owner's and a command could open it.
func list(folder string) (entries []fs.DirEntry, closed bool) {
	// With the dot, this needs the right to enter the folder as well as to read it.
	file, err := os.OpenFile(folder+"/.", os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		entries, _ = file.ReadDir(-1) // what was read before an error still counts
		_ = file.Close()
		return entries, false
	}
	var stat syscall.Stat_t
	return nil, os.IsPermission(err) && syscall.Lstat(folder, &stat) == nil && int(stat.Uid) == os.Getuid()
}
