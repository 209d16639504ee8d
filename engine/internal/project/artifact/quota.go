package artifact

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"belay/engine/internal/base/fault"
)

// MaxSize is the size of the largest artifact, in bytes.
const MaxSize = 512 << 20

type quota struct {
	each, session, all int64 // bytes
	count              int   // artifacts of one session
	// minAge is how long after its last use an artifact is safe from being pruned to make room.
	minAge time.Duration
}

var defaultQuota = quota{each: MaxSize, session: 1 << 30, all: 4 << 30, count: 256, minAge: 10 * time.Minute}

// makeRoom prunes a session's least recently used artifacts until one more fits. It prunes nothing if
// that would not help, and never another session's.
func (s *Store) makeRoom(ctx context.Context, session string, size int64) error {
	var all, own int64
	var count int
	if err := s.db.QueryRowContext(ctx, `SELECT coalesce(sum(size), 0), coalesce(sum(size * (session = ?1)), 0),
		coalesce(sum(session = ?1), 0) FROM artifacts`, session).Scan(&all, &own, &count); err != nil {
		return err
	}
	stale, err := s.query(ctx, "SELECT "+columns+" FROM artifacts WHERE session = ? AND used < ? ORDER BY used",
		session, time.Now().Add(-s.quota.minAge).UnixNano())
	if err != nil {
		return err
	}
	excess := size + max(own-s.quota.session, all-s.quota.all)
	pruned := 0
	for ; excess > 0 || count-pruned >= s.quota.count; pruned++ {
		if pruned == len(stale) {
			return fault.LimitExceeded.Errorf("no room for another artifact: a session holds %d artifacts and %d MiB "+
				"at most, and all "+
				"sessions %d MiB; those unused for %v are removed, so try again later", s.quota.count,
				s.quota.session>>20, s.quota.all>>20, s.quota.minAge)
		}
		excess -= stale[pruned].Size
	}
	for _, a := range stale[:pruned] {
		if err := s.remove(ctx, "id", a.ID); err != nil {
			return err
		}
	}
	return nil
}

// removeWhenSessionEnds arranges for a session's artifacts to go when it ends.
func (s *Store) removeWhenSessionEnds(from Source) {
	if from.Life == nil || s.followed[from.Session] {
		return
	}
	s.followed[from.Session] = true
	context.AfterFunc(from.Life, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.followed, from.Session)
		_ = s.remove(context.Background(), "session", from.Session) // the next Open removes what is left
	})
}

func (s *Store) remove(ctx context.Context, column, value string) error {
	removed, err := s.query(ctx, "DELETE FROM artifacts WHERE "+column+" = ? RETURNING "+columns, value)
	for _, a := range removed {
		if err := os.RemoveAll(filepath.Dir(a.Path)); err != nil {
			return err
		}
	}
	return err
}
