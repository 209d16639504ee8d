package blobs

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
)

// smallPack is the size below which packs are merged. Each run of the engine starts a pack.
const smallPack = 1 << 20

// Live is a set of contents that a sweep must keep. There is one at a time.
type Live struct {
	store  *Store
	hashes map[Hash]bool
	// Size is how many bytes they take in the packs.
	Size int64
}

// Track returns an empty set. Whatever is put from now until its Close is kept too.
func (s *Store) Track() *Live {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = map[Hash]bool{}
	return &Live{store: s, hashes: map[Hash]bool{}}
}

// Close ends the tracking.
func (l *Live) Close() {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.store.recent = nil
}

// Add adds all of some contents, or none if Size would then pass limit.
func (l *Live) Add(hashes []Hash, limit int64) (added bool, err error) {
	more, size := map[Hash]bool{}, l.Size
	for queue := slices.Clone(hashes); len(queue) > 0; queue = queue[1:] {
		hash := queue[0]
		l.store.mu.RLock()
		at, stored := l.store.index.get(hash)
		l.store.mu.RUnlock()
		if !stored || l.hashes[hash] || more[hash] {
			continue
		}
		more[hash], size = true, size+int64(at.length)
		if !at.isList {
			continue
		}
		record, _, err := l.store.read(hash)
		if errors.Is(err, ErrDamaged) {
			continue
		} else if err != nil {
			return false, err
		}
		for chunk := range slices.Chunk(record[headerSize:], len(hash)) {
			queue = append(queue, Hash(chunk))
		}
	}
	if size > limit && size > l.Size {
		return false, nil
	}
	maps.Copy(l.hashes, more)
	l.Size = size
	return true, nil
}

// Sweep removes every other content from the disk, by moving what is live out of the packs that hold any.
func (l *Live) Sweep(ctx context.Context) error {
	s := l.store
	if err := s.flush(true); err != nil {
		return err
	}
	kept := map[uint32][]Hash{}
	used := map[uint32]int64{}
	sizes := map[uint32]int64{}
	s.mu.Lock()
	maps.Copy(sizes, s.sizes)
	for _, p := range s.unsealed {
		delete(sizes, p.number)
	}
	s.index.keepOnly(func(hash Hash, at location) bool {
		if !l.hashes[hash] && !s.recent[hash] {
			return false
		}
		kept[at.pack] = append(kept[at.pack], hash)
		used[at.pack] += int64(at.length)
		return true
	})
	s.mu.Unlock()
	// The emptiest go first: on a full disk they make room for the others.
	emptiest := func(a, b uint32) int { return int(used[a] - used[b]) }
	for _, number := range slices.SortedFunc(maps.Keys(sizes), emptiest) {
		if used[number] == sizes[number] && sizes[number] >= smallPack {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.removePack(number, kept[number]); err != nil {
			return err
		}
	}
	return nil
}

// removePack removes a sealed pack, once the contents to keep are synced in another.
func (s *Store) removePack(number uint32, keep []Hash) error {
	for _, hash := range keep {
		record, at, err := s.read(hash)
		if err == nil {
			err = s.add(hash, at.isList, record)
		}
		if err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	if err := s.Sync(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sizes, number)
	_ = os.Remove(s.path(number, "table"))
	return os.Remove(s.path(number, "pack"))
}
