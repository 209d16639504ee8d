// Package blobs stores contents under their hash, compressed, in a few large files called packs.
// Storing ten thousand files then takes one sync and not ten thousand.
package blobs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// chunkSize is the most that one record holds. A larger content is a list of chunks, so that a log or a
// database that changes in one place is not stored whole again.
const chunkSize = 256 << 10

// Hash is the first 160 bits of a content's SHA-256.
type Hash [20]byte

// ErrDamaged says that a content is missing from the store, or no longer matches its hash.
var ErrDamaged = errors.New("the stored copy is missing or damaged")

// Sum returns the hash of some content.
func Sum(data []byte) Hash {
	sum := sha256.Sum256(data)
	return Hash(sum[:])
}

// SumOf returns the hash of all that r gives.
func SumOf(r io.Reader) (Hash, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	return Hash(sum.Sum(nil)), err
}

// Store is a folder of packs. It is safe for concurrent use.
type Store struct {
	dir     string
	syncing sync.Mutex

	mu       sync.RWMutex
	index    index
	sizes    map[uint32]int64 // of each pack
	last     uint32           // the highest number that a pack has had
	unsealed []*pack          // the last one is being filled
	recent   map[Hash]bool    // what has been put since Track; nil otherwise
}

type buffers struct{ plain, record []byte }

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{make([]byte, chunkSize), make([]byte, headerSize+s2.MaxEncodedLen(chunkSize))}
}}

// Put stores all that r gives. It is safe from a power cut only after Sync.
func (s *Store) Put(r io.Reader) (hash Hash, size int64, err error) {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	whole := sha256.New()
	var list []byte
	for n := chunkSize; n == chunkSize; size += int64(n) {
		n, err = io.ReadFull(r, b.plain)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return hash, 0, err
		}
		if n == 0 && size > 0 {
			break
		}
		chunk := b.plain[:n]
		hash = Sum(chunk)
		if !s.reuse(hash) {
			packed := s2.Encode(b.record[headerSize:], chunk)
			if err := s.add(hash, false, append(b.record[:headerSize], packed...)); err != nil {
				return hash, 0, err
			}
		}
		if size == 0 && n < chunkSize {
			return hash, int64(n), nil
		}
		whole.Write(chunk)
		list = append(list, hash[:]...)
	}
	hash = Hash(whole.Sum(nil))
	if s.reuse(hash) {
		return hash, size, nil
	}
	return hash, size, s.add(hash, true, append(make([]byte, headerSize), list...))
}

// reuse reports whether a content is stored, and protects it from a sweep that is running.
func (s *Store) reuse(hash Hash) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent != nil {
		s.recent[hash] = true
	}
	_, stored := s.index.get(hash)
	return stored
}

// Has reports whether a content is stored.
func (s *Store) Has(hash Hash) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, stored := s.index.get(hash)
	return stored
}

// Size returns how many bytes the packs take.
func (s *Store) Size() (total int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, size := range s.sizes {
		total += size
	}
	return total
}

// Copy writes a content to w. After an error, what was written must not be used.
func (s *Store) Copy(w io.Writer, hash Hash) error {
	record, at, err := s.read(hash)
	if err != nil {
		return err
	}
	if at.isList {
		for chunk := range slices.Chunk(record[headerSize:], len(hash)) {
			if err := s.Copy(w, Hash(chunk)); err != nil {
				return err
			}
		}
		return nil
	}
	plain, err := s2.Decode(nil, record[headerSize:])
	if err != nil || Sum(plain) != hash {
		return ErrDamaged
	}
	_, err = w.Write(plain)
	return err
}

// Bytes returns a content.
func (s *Store) Bytes(hash Hash) ([]byte, error) {
	var content bytes.Buffer
	err := s.Copy(&content, hash)
	return content.Bytes(), err
}
