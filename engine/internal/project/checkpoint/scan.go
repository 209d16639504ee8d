package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/treewatch"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/project/files"
)

// manyPaths is how many new paths a strict scan collects before it knows that there are not too many.
const manyPaths = 50_000

var errTooManyPaths = fmt.Errorf("it has more than %d files and folders", MaxPaths)

// scan compares a folder on the disk with its index. It changes neither.
type scan struct {
	ctx     context.Context
	root    string
	index   *index
	skipped []string
	// strict is set before a command, when all that should be kept must be, or the scan fails. After a
	// command, what cannot be kept is noted as not kept, so that the rest of its change is still recorded.
	strict bool
	// ignoreRulesChanged says that ignore rules may have changed, so that a folder that was not kept may now be.
	ignoreRulesChanged bool
	// counted says that an earlier scan has found no more than MaxPaths.
	counted bool
	// since, unless it is zero, is the time from which to look for changes in folders that are not kept.
	since time.Time

	updates []update // folders before their content
	linked  []string // files with several hard links
	partial bool     // something that should be kept was not
	added   int
	// dropped says that it has only counted the paths, to save memory on a workspace that may be too large.
	dropped bool
	closed  closedFolders
	ignored worktree.IgnoredFolders
	err     error
}

// update is a path whose entry may be out of date.
type update struct {
	entry
	old     state
	when    int64 // the change time, in nanoseconds; 0 for a path that is gone
	unread  bool  // state is still only the file's identity
	touched bool  // something changed inside a folder that is not kept
	quiet   bool  // only the way in which it is kept has changed
}

func (u *update) isChange() bool { return !u.quiet && (u.touched || !u.old.same(u.state)) }

// hints is what the watcher knows of a path.
type hints struct {
	written bool // read it again whatever its times say, which a write through mmap may not have changed
	touched bool // something inside has changed
	shallow bool // nothing else inside has
	quiet   bool
}

// all walks the whole folder.
func (sc *scan) all() {
	dir, err := files.OpenFolder(sc.root)
	switch {
	case isGone(err) && !sc.strict:
		sc.removeBelow("", &sc.index.top)
	case err != nil:
		sc.err = err
	default:
		sc.visitFolder(dir, "", &sc.index.top, false)
	}
}

// at looks at one path and all below it, with an index that is empty.
func (sc *scan) at(rel string) {
	if rel == "." {
		sc.all()
		return
	}
	err := inFolder(filepath.Join(sc.root, rel), func(dir int, _ string) error {
		sc.visit(dir, rel, nil, hints{})
		return nil
	})
	if err != nil && !isGone(err) {
		sc.err = err
	}
}

// pathsToVisit returns the paths of the index at which to look for what the watcher named.
func (sc *scan) pathsToVisit(changes []treewatch.Change) map[string]hints {
	wanted := map[string]hints{}
	for _, c := range changes {
		n, at := sc.index.find(c.Path)
		switch {
		case at == c.Path:
			wanted[at] = hints{written: !c.Below, touched: wanted[at].touched}
		case n.kind == unkeptFolder:
			h, known := wanted[at]
			h.shallow = h.shallow || !known
			h.touched = h.touched || sc.changedSince(filepath.Join(sc.root, c.Path))
			wanted[at] = h
		case at != "" && n.kind != folder:
			wanted[at] = hints{}
		default: // the outermost folder that the index lacks
			name, _, _ := strings.Cut(strings.TrimPrefix(c.Path[len(at):], "/"), "/")
			wanted[path.Join(at, name)] = hints{}
		}
	}
	return wanted
}

// some looks at the paths that the watcher named.
func (sc *scan) some(changes []treewatch.Change) {
	wanted := sc.pathsToVisit(changes)
	ordered := slices.SortedFunc(maps.Keys(wanted), paths.Compare)
	last := ""
	for _, rel := range ordered {
		if last != "" && paths.Inside(last, rel) {
			continue
		}
		last = rel
		n, at := sc.index.find(rel)
		if at != rel {
			n = nil
		}
		err := inFolder(filepath.Join(sc.root, rel), func(dir int, _ string) error {
			sc.visit(dir, rel, n, wanted[rel])
			return nil
		})
		// A folder above that has just gone or been closed is a change of its own, which the next scan sees.
		if err != nil && !isGone(err) && !errors.Is(err, os.ErrPermission) {
			sc.err = err
		}
	}
}

// visitFolder compares the content of an open folder, and closes it. n is nil for a new folder.
func (sc *scan) visitFolder(dir *os.File, rel string, n *node, quiet bool) {
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(-1)
	if isGone(err) {
		err = nil
	}
	if err := errors.Join(err, sc.ctx.Err()); err != nil {
		sc.err = err
		return
	}
	var known map[string]*node
	if n != nil {
		known = n.children
	}
	slices.Sort(names)
	fd := int(dir.Fd())
	for _, name := range names {
		if sc.err == nil {
			sc.visit(fd, path.Join(rel, name), known[name], hints{quiet: quiet})
		}
	}
	for name, child := range known {
		if _, found := slices.BinarySearch(names, name); !found {
			sc.remove(path.Join(rel, name), child)
		}
	}
}

// visit compares one path, and all below it. n is nil if the index lacks it.
func (sc *scan) visit(dir int, rel string, n *node, h hints) {
	stat, err := statAt(dir, path.Base(rel))
	switch {
	case isGone(err):
		sc.remove(rel, n)
		return
	case errors.Is(err, os.ErrPermission):
		return // its folder can be listed but not entered; what is known of it stays
	case err != nil:
		sc.err = fmt.Errorf("%s: %w", rel, err)
		return
	}
	u := update{entry: entry{rel, unkept(&stat), trustedStamp(&stat)}, when: stat.Ctim.Nano(), quiet: h.quiet}
	if n != nil {
		u.old = n.state
	} else {
		sc.added++
	}
	if hasType(&stat, unix.S_IFDIR) {
		sc.visitFolderEntry(dir, u, n, h)
		return
	}
	if stat.Nlink > 1 && !isGitObject(rel) {
		sc.linked = append(sc.linked, rel)
	}
	if n != nil && n.stamp == stampOf(&stat) && !h.written {
		return
	}
	u.unread = hasType(&stat, unix.S_IFLNK) || hasType(&stat, unix.S_IFREG) && stat.Size <= sizeLimit(rel)
	if n == nil && sc.isFull() {
		u.unread, u.stamp = false, 0
	}
	u.quiet = u.quiet || u.old.same(u.state)
	sc.updates = append(sc.updates, u)
	if n != nil {
		sc.removeBelow(rel, n)
	}
}

// visitFolderEntry is visit for a path that is a folder now. A folder that is kept stays kept, so no
// command can make the next one's damage final by editing .gitignore.
func (sc *scan) visitFolderEntry(dir int, u update, n *node, h hints) {
	full := filepath.Join(sc.root, u.rel)
	if slices.Contains(sc.skipped, full) {
		return
	}
	wasUnkept := u.old.kind == unkeptFolder
	var opened *os.File
	if sc.keepsFolder(u, full) {
		if !sc.since.IsZero() && (u.old.kind != folder || u.old.mode != u.mode) {
			sc.closed.open(full, u.mode)
		}
		var err error
		opened, err = openAt(dir, path.Base(u.rel), unix.O_RDONLY|unix.O_DIRECTORY)
		if isGone(err) {
			sc.remove(u.rel, n)
			return
		}
		if err != nil && !errors.Is(err, os.ErrPermission) {
			sc.err = fmt.Errorf("%s: %w", u.rel, err)
			return
		}
	}
	u.stamp = 0
	if opened == nil && u.old.kind != folder {
		u.touched = wasUnkept && h.touched
		if wasUnkept && !h.touched && !h.shallow {
			u.touched = sc.changedInside(full)
		}
		if u.touched || !u.old.same(u.state) {
			sc.updates = append(sc.updates, u)
		}
		return
	}
	u.state = state{kind: folder, mode: u.mode}
	u.quiet = u.quiet || wasUnkept
	if !u.old.same(u.state) {
		sc.updates = append(sc.updates, u)
	}
	if opened != nil {
		sc.visitFolder(opened, u.rel, n, u.quiet)
	}
}

// keepsFolder reports whether the checkpoint holds what is inside a folder.
func (sc *scan) keepsFolder(u update, full string) bool {
	switch {
	case u.old.kind == folder:
		return true
	case u.old.kind == unkeptFolder && !sc.ignoreRulesChanged:
		return false
	case isRebuildable(u.rel) && sc.ignored.Has(full):
		return false
	}
	return !sc.isFull()
}

// isFull reports whether the index can take no more paths.
func (sc *scan) isFull() bool {
	if sc.strict && !sc.counted && len(sc.updates) >= manyPaths {
		sc.updates, sc.dropped = sc.updates[:0], true
	}
	if sc.index.paths+sc.added <= MaxPaths {
		return false
	}
	sc.partial = true
	if sc.strict {
		sc.err = errTooManyPaths
	}
	return true
}

func (sc *scan) remove(rel string, n *node) {
	if n != nil {
		sc.updates = append(sc.updates, update{entry: entry{rel: rel}, old: n.state})
		sc.removeBelow(rel, n)
	}
}

func (sc *scan) removeBelow(rel string, n *node) {
	n.each(rel, func(rel string, n *node) {
		sc.updates = append(sc.updates, update{entry: entry{rel: rel}, old: n.state})
	})
}

func (sc *scan) changedSince(path string) bool {
	var stat unix.Stat_t
	return !sc.since.IsZero() && (unix.Lstat(path, &stat) != nil || isNewer(&stat, sc.since))
}

func (sc *scan) changedInside(folder string) bool {
	return !sc.since.IsZero() && changedAtOrBelow(folder, sc.since)
}
