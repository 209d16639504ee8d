package checkpoint

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"math"
	"os"

	"belay/engine/internal/base/store"
	"belay/engine/internal/project/checkpoint/blobs"
)

// markLive fills the budget with the open workspaces, then with steps from the newest, then with the indexes
// of other workspaces. Indexes in use come before steps, because a content only ever moves from the former
// to the latter.
func (s *Store) markLive(ctx context.Context, live *blobs.Live) error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	limits := s.Settings()
	room := limits.BudgetBytes / 10 * 8
	type stored struct {
		root string
		time int64
	}
	indexes, err := store.Collect(ctx, s.DB, func(ix *stored) []any { return []any{&ix.root, &ix.time} },
		"SELECT root, max(time) FROM checkpoint_index GROUP BY root ORDER BY 2 DESC")
	if err != nil {
		return err
	}
	closed := map[string][]blobs.Hash{}
	for _, ix := range indexes {
		hashes, err := s.hashesInIndex(ix.root)
		if err == nil && s.isInUse(ix.root) {
			_, err = live.Add(hashes, math.MaxInt64)
		} else {
			closed[ix.root] = hashes
		}
		if err != nil {
			return err
		}
	}
	if err := s.markSteps(ctx, live, limits.oldest(), max(room, (live.Size+limits.BudgetBytes)/2)); err != nil {
		return err
	}
	for _, ix := range indexes {
		hashes, isClosed := closed[ix.root]
		kept := !isClosed
		if isClosed && ix.time >= limits.oldest() {
			kept, err = live.Add(hashes, room)
		}
		if err == nil && !kept && !s.dropIndex(ix.root) {
			_, err = live.Add(hashes, math.MaxInt64)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) hashesInIndex(root string) (hashes []blobs.Hash, err error) {
	ix, err := s.loadIndex(root)
	if err != nil {
		return nil, err
	}
	ix.top.each("", func(_ string, n *node) {
		if n.hasContent() {
			hashes = append(hashes, n.hash)
		}
	})
	return hashes, nil
}

// isInUse reports whether a workspace is open, or still has changes to recover.
func (s *Store) isInUse(root string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasUser(root)
}

func (s *Store) hasUser(root string) bool {
	_, err := os.Stat(s.markerPath(root))
	return s.trees[root] != nil || err == nil
}

// dropIndex forgets a workspace's index, unless it has just been opened. Its next checkpoint is a first one.
func (s *Store) dropIndex(root string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasUser(root) {
		return false
	}
	s.unsynced.Store(true)
	_, err := s.DB.Exec("DELETE FROM checkpoint_index WHERE root = ?", root)
	return err == nil
}

// markSteps keeps the newest steps that fit, and prunes the others. The last operation stays whatever its size.
func (s *Store) markSteps(ctx context.Context, live *blobs.Live, oldest, room int64) error {
	var pruneFrom int64
	last, seen := "", 0
	for st, err := range s.unprunedSteps() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		seen++
		if last == "" && st.kind != kindBetween {
			last = st.id
		}
		limit := room
		switch {
		case st.pending:
			limit = math.MaxInt64
		case pruneFrom > 0:
			continue
		case st.time < oldest || seen > maxSteps*9/10:
			pruneFrom = st.seq
			continue
		case last == "" || st.id == last:
			limit = math.MaxInt64
		}
		fits, err := s.markStep(live, st, limit)
		if err != nil {
			return err
		}
		if !fits {
			pruneFrom = st.seq
		}
	}
	s.unsynced.Store(true)
	return store.Transact(ctx, s.DB, func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE checkpoint_steps SET pruned = 1, changes = x''
			WHERE seq <= ? AND NOT pruned AND NOT pending`, pruneFrom)
		if err != nil {
			return err
		}
		// A session keeps its last pruned step, so that its undo never seems complete.
		_, err = tx.Exec(`DELETE FROM checkpoint_steps WHERE pruned AND (unlisted OR time < ?1 OR seq < ?2 AND
			seq NOT IN (SELECT max(seq) FROM checkpoint_steps WHERE pruned AND undone < total AND `+byAgents+`
			GROUP BY session))`, oldest-headingExtraAge.Milliseconds(), pruneFrom-maxSteps/10)
		return err
	})
}

// unprunedSteps yields steps without their changes, newest first. It holds few in memory at a time.
func (s *Store) unprunedSteps() iter.Seq2[*step, error] {
	return func(yield func(*step, error) bool) {
		for before := int64(math.MaxInt64); ; {
			steps, err := s.firstHeadings(stepsPerQuery, "NOT pruned AND seq < ?", before)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, st := range steps {
				before = st.seq
				if !yield(st, nil) {
					return
				}
			}
			if len(steps) < stepsPerQuery {
				return
			}
		}
	}
}

func (s *Store) markStep(live *blobs.Live, st *step, limit int64) (fits bool, err error) {
	if err := s.loadChanges(st); err != nil {
		return false, err
	}
	var hashes []blobs.Hash
	for _, c := range st.changes {
		for _, side := range []state{c.before, c.after} {
			if side.hasContent() {
				hashes = append(hashes, side.hash)
			}
		}
	}
	st.changes = nil
	return live.Add(hashes, limit)
}
