package files

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

// Query is a search.
type Query struct {
	Tree
	Pattern   *Pattern
	Context   int // lines before and after each hit
	Limit     int
	Raw       bool          // match and show secrets too
	FilesOnly bool          // keep one hit of each file
	Timeout   time.Duration // from when its turn comes; 0 for none
	// Closed reports whether a folder must not even be looked into.
	Closed func(path string) bool
}

// Hit is a matching line.
type Hit struct {
	Path          string
	Line          int
	Text          string
	Before, After []string
}

func (h Hit) size() int {
	size := len(h.Path) + len(h.Text)
	for _, line := range slices.Concat(h.Before, h.After) {
		size += len(line)
	}
	return size
}

// Skipped is the files of one kind that could not be searched in full.
type Skipped struct {
	Count int
	First []string // a few of their paths
}

type skippedFiles struct {
	count atomic.Int64
	first firstItems[string]
}

func (s *skippedFiles) add(path string) {
	s.count.Add(1)
	s.first.add(path)
}

func (s *skippedFiles) sum() Skipped { return Skipped{int(s.count.Load()), s.first.items} }

// SearchResult is the first hits, in order, and counts of the rest.
type SearchResult struct {
	Hits          []Hit
	Total, Hidden int // lines
	Files         int // with a hit
	Binary        Skipped
	NotUTF8       Skipped // counted only if the pattern is not ASCII, since it then cannot match in them
	LongLines     Skipped
	Unreadable    int  // files and folders
	Redacted      bool // a line that is shown had a secret
}

type search struct {
	Query
	ctx                              context.Context
	hits                             firstItems[Hit]
	total, files, hidden, unreadable atomic.Int64
	binary, notUTF8, longLines       skippedFiles
	redacted                         atomic.Bool
}

var buffers = sync.Pool{New: func() any { return new([2 * block]byte) }}

// Search finds the matching lines of the text files in a tree, or of one file. If ctx ends, it returns
// what it had found with the error.
func Search(ctx context.Context, q Query) (SearchResult, error) {
	if err := searches.Acquire(ctx, 1); err != nil {
		return SearchResult{}, err
	}
	defer searches.Release(1)
	if q.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, q.Timeout)
		defer cancel()
	}
	s := &search{Query: q, ctx: ctx}
	for _, skipped := range []*skippedFiles{&s.binary, &s.notUTF8, &s.longLines} {
		skipped.first.limit, skipped.first.compare = 3, paths.Compare
	}
	s.hits.limit, s.hits.size = q.Limit, Hit.size
	s.hits.compare = func(a, b Hit) int { return cmp.Or(paths.Compare(a.Path, b.Path), a.Line-b.Line) }
	var err error
	if IsFolder(q.Top) {
		err = s.folder()
	} else {
		err = s.file()
	}
	return SearchResult{
		Hits: s.hits.items, Total: int(s.total.Load()), Files: int(s.files.Load()), Hidden: int(s.hidden.Load()),
		Binary: s.binary.sum(), NotUTF8: s.notUTF8.sum(), LongLines: s.longLines.sum(),
		Unreadable: int(s.unreadable.Load()), Redacted: s.redacted.Load(),
	}, err
}

func (s *search) folder() error {
	w, selects := &walk{Tree: s.Tree}, s.selector()
	borrowed := make(chan *[2 * block]byte, maxWorkers)
	err := w.run(s.ctx, func() visitor {
		buffer := buffers.Get().(*[2 * block]byte)
		borrowed <- buffer
		scan := &scanner{search: s, buffer: buffer[:]}
		return func(e entry) bool {
			if e.kind.IsRegular() && selects(e) {
				scan.entry(e)
			}
			return e.kind.IsDir() && !s.Closed(e.path)
		}
	})
	for len(borrowed) > 0 {
		buffers.Put(<-borrowed)
	}
	s.unreadable.Add(w.unreadable.Load())
	return err
}

func (s *scanner) entry(e entry) {
	fd, err := openAt(e.folder, e.name, unix.O_RDONLY, 0)
	if err == nil {
		err = s.scan(fd, e.path)
		_ = unix.Close(fd)
	}
	switch {
	case err == nil, s.ctx.Err() != nil, s.Hides(e.path):
	case errors.Is(err, errBinary):
		s.binary.add(e.path)
	case errors.Is(err, errLongLine):
		s.longLines.add(e.path)
	default:
		s.unreadable.Add(1)
	}
}

func (s *search) file() error {
	file, _, err := Open(s.Top)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	err = (&scanner{search: s, buffer: make([]byte, 2*block)}).scan(int(file.Fd()), s.Top.Real)
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case errors.Is(err, errBinary):
		return notText(s.Top.Rel)
	}
	return explain(s.Top, err)
}
