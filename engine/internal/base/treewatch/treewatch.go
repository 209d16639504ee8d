// Package treewatch says which paths below a folder have changed, so that nobody has to walk all of it again.
//
// All readers of one folder share one system watcher. Where there is none (on a Mac, on a network drive, or
// past the system's limit on watches), Drain says so and the reader walks the folder instead.
package treewatch

import (
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/paths"
)

// maxPending is how many paths a reader can fall behind. Past it, a walk is no slower.
const maxPending = 50_000

// Change names a path that may have been made, written, removed, renamed or given another mode.
// A file with several hard links is named only by the link through which it was changed.
type Change struct {
	Path  string // relative to the watched folder
	Below bool   // all that is or was below it may have changed too
	// Transient says that a file was made, written and deleted here. It may have been a hard link.
	Transient bool
}

// eventKinds is what is known to have happened at a path.
type eventKinds uint8

const (
	anythingBelow eventKinds = 1 << iota
	made
	written
	deleted
)

// Reader is one user's view of a watched folder.
type Reader struct {
	tree *tree
	wake chan struct{}

	// Guarded by tree.mu.
	pending      map[string]eventKinds
	missedEvents bool // pending is not the whole truth
}

// tree is a watched folder.
type tree struct {
	root string

	mu      sync.Mutex
	readers []*Reader
	system  system
}

// trees belong to the process, as the system's watches do.
var trees = struct {
	sync.Mutex
	byRoot map[string]*tree
}{byRoot: map[string]*tree{}}

// Open returns a new reader of a canonical folder. Watching starts with the first Drain.
func Open(root string) *Reader {
	trees.Lock()
	defer trees.Unlock()
	t := trees.byRoot[root]
	if t == nil {
		t = &tree{root: root}
		trees.byRoot[root] = t
	}
	r := &Reader{tree: t, wake: make(chan struct{}, 1), missedEvents: true}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readers = append(t.readers, r)
	return r
}

// Drain returns every change that was made between the last Drain and this call, parents first. Nothing
// below a change with Below is listed. If complete is false, anything may have changed and the caller must
// walk the whole folder. That is always so the first time.
func (r *Reader) Drain() (changes []Change, complete bool) {
	t := r.tree
	t.mu.Lock()
	if slices.Contains(t.readers, r) {
		t.catchUp()
	} else {
		r.missedEvents = true
	}
	pending, behind := r.pending, r.missedEvents
	r.pending, r.missedEvents = nil, false
	select {
	case <-r.wake:
	default:
	}
	t.mu.Unlock()
	if behind {
		return nil, false
	}
	return outermost(pending), true
}

func outermost(pending map[string]eventKinds) []Change {
	all := make([]Change, 0, len(pending))
	const transient = made | written | deleted
	for path, what := range pending {
		all = append(all, Change{path, what&anythingBelow != 0, what&transient == transient})
	}
	slices.SortFunc(all, func(a, b Change) int { return paths.Compare(a.Path, b.Path) })
	kept, covered := all[:0], ""
	for _, c := range all {
		if covered != "" && strings.HasPrefix(c.Path, covered) {
			continue
		}
		if c.Below {
			covered = c.Path + "/"
		}
		kept = append(kept, c)
	}
	return kept
}

// Wake receives a value soon after a change that Drain has not yet returned. It stays silent where no
// system watcher serves.
func (r *Reader) Wake() <-chan struct{} { return r.wake }

// Close ends the reader, and the system watcher if it was the last.
func (r *Reader) Close() {
	t := r.tree
	trees.Lock()
	t.mu.Lock()
	t.readers = slices.DeleteFunc(t.readers, func(other *Reader) bool { return other == r })
	last := len(t.readers) == 0 && trees.byRoot[t.root] == t
	if last {
		delete(trees.byRoot, t.root)
	}
	t.mu.Unlock()
	trees.Unlock()
	if last {
		t.stop()
	}
}

// report tells every reader of a change. The path "" stands for everything.
func (t *tree) report(path string, what eventKinds) {
	for _, r := range t.readers {
		switch {
		case r.missedEvents:
		case path == "" || len(r.pending) >= maxPending:
			r.pending, r.missedEvents = nil, true
		case r.pending == nil:
			r.pending = map[string]eventKinds{path: what}
		default:
			r.pending[path] |= what
		}
	}
}
