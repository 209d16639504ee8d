package files

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/worktree"
)

const (
	maxWorkers   = 8
	batch        = 32
	maxKeptBytes = 3 << 20
	// maxWalks bounds the listings, and apart from them the searches, that hold buffers and folders at one time.
	maxWalks = 3
)

var listings, searches = semaphore.NewWeighted(maxWalks), semaphore.NewWeighted(maxWalks)

// Tree is the part of a folder that a listing or search covers. Links are never followed.
type Tree struct {
	Top  paths.Path
	Glob string // without a slash, it is matched against names at any depth
	// Named, if set, selects entries by their names in place of Glob. It is called concurrently.
	Named func(name string) bool
	// All includes what ignore files name, and the content of .git.
	All bool
	// UserIgnore is the user's own ignore file for every repository, if any.
	UserIgnore string
	// Hides reports whether a rule keeps an absolute path from the caller. It is called concurrently.
	Hides func(path string) bool
}

// entry is something that a walk found.
type entry struct {
	folder     int // open while the entry is visited
	name, path string
	kind       fs.FileMode
	depth      int // 1 in the top folder
}

// visitor sees the entries that one worker gets, and says whether to go into a folder.
type visitor func(entry) (descend bool)

type openDir struct {
	file    *os.File
	fd      int
	prefix  string
	depth   int
	ignores worktree.Ignores
	batches atomic.Int32 // the last to be visited closes the folder
}

// folderEntry is an entry as its folder lists it.
type folderEntry struct {
	path string
	kind fs.FileMode
}

type work struct {
	in      *openDir
	entries []folderEntry
}

// walk shares a tree among workers. Its stack keeps the walk deep rather than wide, so few folders are open.
type walk struct {
	Tree
	ignored, unreadable atomic.Int64

	mu    sync.Mutex
	more  sync.Cond
	stack []work
	busy  int
}

func (w *walk) run(ctx context.Context, worker func() visitor) error {
	if w.Top.Root == "" {
		return fault.PathDenied.Errorf("%s is outside the granted folders", w.Top.Real)
	}
	top, err := openFolder(w.Top.Root, w.Top.Rel)
	if err != nil {
		return explain(w.Top, err)
	}
	var above worktree.Ignores
	if !w.All {
		above = worktree.IgnoresAbove(w.Top, w.UserIgnore)
	}
	w.more.L = &w.mu
	w.push(top, w.Top.Real, 1, above)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			visit := worker()
			for next, ok := w.take(false); ok; next, ok = w.take(true) {
				w.do(ctx, next, visit)
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

func (w *walk) push(file *os.File, path string, depth int, outer worktree.Ignores) {
	prefix := strings.TrimSuffix(path, "/") + "/"
	entries, err := readEntries(file, prefix)
	if err != nil {
		w.unreadable.Add(1)
	}
	if len(entries) == 0 {
		_ = file.Close()
		return
	}
	dir := &openDir{file: file, fd: int(file.Fd()), prefix: prefix, depth: depth}
	if !w.All {
		dir.ignores = outer.Enter(path, w.UserIgnore, func(name string) bool {
			return slices.ContainsFunc(entries, func(e folderEntry) bool { return e.path[len(prefix):] == name })
		})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for some := range slices.Chunk(entries, batch) {
		dir.batches.Add(1)
		w.stack = append(w.stack, work{dir, some})
		w.more.Signal()
	}
}

// take waits for work, until there is none and nobody who could add some.
func (w *walk) take(finished bool) (work, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if finished {
		w.busy--
	}
	for len(w.stack) == 0 {
		if w.busy == 0 {
			w.more.Broadcast()
			return work{}, false
		}
		w.more.Wait()
	}
	next := w.stack[len(w.stack)-1]
	w.stack = w.stack[:len(w.stack)-1]
	w.busy++
	return next, true
}

func (w *walk) do(ctx context.Context, next work, visit visitor) {
	dir := next.in
	for _, found := range next.entries {
		if ctx.Err() != nil {
			break
		}
		e := entry{dir.fd, found.path[len(dir.prefix):], found.path, found.kind, dir.depth}
		if !w.All && (e.name == ".git" || dir.ignores.Ignored(e.path, e.name, e.kind.IsDir())) {
			w.ignored.Add(1)
			continue
		}
		if !visit(e) || !e.kind.IsDir() {
			continue
		}
		fd, err := unix.Openat(dir.fd, e.name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			w.unreadable.Add(1)
			continue
		}
		w.push(os.NewFile(uintptr(fd), e.path), e.path, dir.depth+1, dir.ignores)
	}
	if dir.batches.Add(-1) == 0 {
		_ = dir.file.Close()
	}
}

// firstItems keeps the first few of what workers find, so that a result is the same every time and stays small.
type firstItems[T any] struct {
	limit   int
	compare func(a, b T) int
	size    func(T) int // if set, fewer are kept once they take maxKeptBytes

	mu    sync.Mutex
	items []T
	bytes int
}

// add reports whether the item is among the first so far.
func (f *firstItems[T]) add(item T) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	at, _ := slices.BinarySearchFunc(f.items, item, f.compare)
	if at >= f.limit {
		return false
	}
	f.items = slices.Insert(f.items, at, item)
	if f.size != nil {
		f.bytes += f.size(item)
	}
	for len(f.items) > f.limit || f.bytes > maxKeptBytes {
		f.limit = len(f.items) - 1
		if f.size != nil {
			f.bytes -= f.size(f.items[f.limit])
		}
		f.items = f.items[:f.limit]
	}
	return at < f.limit
}
