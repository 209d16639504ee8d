// Package checkpoint records what calls change in a workspace, and takes it back.
//
// A command runs between Start and End, which compare the whole workspace with an index of it. A tool that
// knows its paths uses Write, Move, Trash, MakeFolder, or Begin and Done. Both record steps: lists of paths,
// each with what it held before and after. Steps and indexes are in the database, and contents in package blobs.
//
// Paths are absolute and real, but for the last name: a link stands for itself.
package checkpoint

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/project/checkpoint/blobs"
	"belay/engine/internal/tool"
)

// The limits of what is kept.
const (
	// MaxFile is the size of the largest file that is kept. Git's own files have no limit.
	MaxFile = 100 << 20
	// MaxPaths is how many files and folders a workspace can have and still get checkpoints.
	MaxPaths = 500_000
	// maxReplaced is the size of the largest file that an undo replaces or removes. It keeps a copy first.
	maxReplaced = 1 << 30
)

// Options is what a Store is handed.
type Options struct {
	DB       *sql.DB
	Database string   // the file of DB, whose log is synced with the copies
	Home     string   // Belay's
	Skipped  []string // Belay's own folders, should a workspace contain them
	Known    []string // every folder ever opened
	// Changed, which may be nil, is called when there is something new for the review.
	Changed func()
}

// Store is the record of changes.
type Store struct {
	Options
	// contents opens the packs when they are first needed.
	contents func() (*blobs.Store, error)
	opened   atomic.Bool
	// inherited is the last step that an earlier engine recorded.
	inherited int64

	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	// storing is read-locked from when a content is put until the database names it. It is only ever
	// write-locked with TryLock, so a reader may lock it twice.
	storing sync.RWMutex
	// rewriting is held by an undo and by pruning, which both change steps that are recorded.
	rewriting  sync.Mutex
	pruning    sync.Mutex
	syncing    sync.Mutex
	unsynced   atomic.Bool // the database has been written since the last sync
	syncQueued atomic.Bool
	records    atomic.Int64 // since the start
	prepared   sync.Map     // the pairs of root and session that Prepare was called for

	mu         sync.Mutex
	trees      map[string]*tree
	edits      []*Edit // under way
	settings   Settings
	pruneAbove int64 // the size of the packs at which to prune next
	pruneTimer *time.Timer
}

// Owner stands for the session of what the owner does.
const Owner = "owner"

// Author is who makes a change, and where.
type Author struct {
	Root      string // the workspace's folder
	Session   string
	Label     string
	Operation string
	Tool      string
	Summary   string
}

// AuthorOf returns the author of what a call changes.
func AuthorOf(call *tool.Call, run *tool.Run) Author {
	return Author{
		Root: call.Workspace.Path, Session: call.Session.ID, Label: call.Session.Label,
		Operation: run.Operation, Tool: tool.Prefix + call.Tool, Summary: run.Summary,
	}
}

// Open opens the store, and settles what a crash interrupted.
func Open(options Options) (*Store, error) {
	s := &Store{Options: options, trees: map[string]*tree{}, settings: defaults}
	if s.Changed == nil {
		s.Changed = func() {}
	}
	for _, dir := range []string{s.folder("packs"), s.folder("running")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	s.contents = sync.OnceValues(func() (*blobs.Store, error) {
		contents, err := blobs.Open(s.folder("packs"))
		s.opened.Store(err == nil)
		return contents, err
	})
	if err := store.Load(s.DB, settingsName, &s.settings); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	// A full disk must not stop a start. What fails here is tried again at the next one.
	for _, recoverPart := range []func() error{s.importJournal, s.recoverSteps, s.recoverTrees} {
		if err := recoverPart(); err != nil {
			slog.Warn("earlier changes are not yet ready for undo", "error", err)
		}
	}
	if err := s.DB.QueryRow("SELECT coalesce(max(seq), 0) FROM checkpoint_steps").Scan(&s.inherited); err != nil {
		s.Close()
		return nil, err
	}
	s.pruneByAge()
	return s, nil
}

func (s *Store) folder(name string) string { return filepath.Join(s.Home, "checkpoints", name) }

// Close ends the work in the background. Every step has ended before.
func (s *Store) Close() {
	s.mu.Lock()
	s.end()
	if s.pruneTimer != nil {
		s.pruneTimer.Stop()
	}
	s.mu.Unlock()
	s.work.Wait()
	for _, t := range s.openTrees() {
		t.close()
	}
	if s.opened.Load() {
		contents, _ := s.contents()
		_ = contents.Close() // Open seals what this could not
	}
}

// inBackground runs work unless the store is closing.
func (s *Store) inBackground(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() == nil {
		s.work.Go(work)
	}
}

func (s *Store) openTrees() []*tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.trees), func(a, b *tree) int { return paths.Compare(a.root, b.root) })
}

// sync returns once all that was recorded is on the disk. With nothing new it makes no system call.
func (s *Store) sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	written := s.unsynced.Swap(false)
	contents, err := s.contents()
	if err == nil {
		err = contents.Sync()
	}
	if err == nil && written {
		// SQLite syncs its log only now and then. It holds no lock on that file, so it can be opened here.
		err = blobs.SyncPath(s.Database + "-wal")
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil && written {
		s.unsynced.Store(true)
	}
	return err
}

func (s *Store) transact(work func(*sql.Tx) error) error {
	defer s.unsynced.Store(true)
	return store.Transact(context.Background(), s.DB, work)
}

// recorded follows a step's record. It syncs in the background, so that the next command need not wait.
func (s *Store) recorded() {
	s.Changed()
	if s.records.Add(1)%recordsPerCount == 0 {
		s.inBackground(s.pruneOldSteps)
	}
	if s.syncQueued.Swap(true) {
		return
	}
	s.inBackground(func() {
		_ = s.sync() // Start tries again, and reports it
		s.syncQueued.Store(false)
		s.pruneBySize()
	})
}
