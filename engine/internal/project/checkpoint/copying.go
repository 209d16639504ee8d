package checkpoint

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"belay/engine/internal/project/checkpoint/blobs"
)

const (
	// largeCopy is the size from which a copy shows its progress, and checks first that the disk has room.
	largeCopy = 8 << 20
	// minFreeSpace is what copies leave free on the disk.
	minFreeSpace  = 256 << 20
	maxReaders    = 8
	progressEvery = 200 * time.Millisecond
)

// progress is how far a large copy has come.
type progress struct {
	totalFiles, totalBytes int64
	files, bytes           atomic.Int64
	lastReported           atomic.Int64 // when the host was last told of it
}

// isDue reports whether it is time to show the progress again. Only one of several callers gets true.
func (p *progress) isDue() bool {
	now := time.Now().UnixNano()
	last := p.lastReported.Load()
	return now-last > int64(progressEvery) && p.lastReported.CompareAndSwap(last, now)
}

// copyContents stores the content of the files that a scan found, so far as they fit in allowance bytes.
// show, which may be nil, is told of the progress of a large copy.
func (s *Store) copyContents(sc *scan, allowance int64, show func(*progress)) error {
	unread, size, err := s.chooseContents(sc, allowance)
	if err != nil || len(unread) == 0 {
		return err
	}
	contents, err := s.contents()
	if err != nil {
		return err
	}
	p := &progress{totalFiles: int64(len(unread)), totalBytes: size}
	var next atomic.Int64
	failures := make([]error, min(runtime.GOMAXPROCS(0), maxReaders, len(unread)))
	read := func(failure *error) {
		for i := next.Add(1) - 1; i < p.totalFiles && sc.ctx.Err() == nil; i = next.Add(1) - 1 {
			u := unread[i]
			p.files.Add(1)
			p.bytes.Add(u.size)
			if err := sc.read(u, contents); err != nil {
				*failure = fmt.Errorf("%s: %w", u.rel, err)
				if sc.strict {
					return
				}
			}
			if show != nil && size >= largeCopy && p.isDue() {
				show(p)
			}
		}
	}
	var readers sync.WaitGroup
	for i := range failures[1:] {
		readers.Go(func() { read(&failures[i+1]) })
	}
	read(&failures[0])
	readers.Wait()
	if err := cmp.Or(failures...); err != nil {
		if sc.strict {
			return err
		}
		sc.partial = true
	}
	return sc.ctx.Err()
}

// chooseContents returns the files to read, and their size. If not all fit, the largest are left out.
func (s *Store) chooseContents(sc *scan, allowance int64) (unread []*update, size int64, err error) {
	for i := range sc.updates {
		u := &sc.updates[i]
		if u.old.kind == file {
			allowance += u.old.size
		}
		if u.unread {
			unread, size = append(unread, u), size+u.size
		}
	}
	if size > max(allowance, 0) {
		err = fmt.Errorf("its files take more than the %s that checkpoints may use; the owner can raise that budget",
			humanize.IBytes(uint64(s.Settings().BudgetBytes)))
	}
	var disk unix.Statfs_t
	if size >= largeCopy && unix.Statfs(s.Home, &disk) == nil {
		if free := int64(disk.Bavail*uint64(disk.Bsize)) - minFreeSpace; size > free && err == nil {
			allowance = free
			err = fmt.Errorf("the disk has no room for a copy of %s", humanize.IBytes(uint64(size)))
		}
	}
	if err == nil || sc.strict {
		return unread, size, err
	}
	sc.partial = true
	slices.SortFunc(unread, func(a, b *update) int { return cmp.Compare(a.size, b.size) })
	for last := len(unread) - 1; last >= 0 && size > allowance; last-- {
		unread[last].stamp = 0
		unread, size = unread[:last], size-unread[last].size
	}
	return unread, size, nil
}

// read stores one file's content. If that fails, the file stays one that is not kept.
func (sc *scan) read(u *update, contents *blobs.Store) error {
	seen, err := readPath(filepath.Join(sc.root, u.rel), sizeLimit(u.rel), contents.Put)
	if err != nil || seen.kind == folder { // a folder has only just taken its place
		u.stamp = 0
		return err
	}
	u.state = seen.state
	if u.stamp != stampOf(&seen.stat) {
		u.stamp = 0
	}
	return nil
}
