package blobs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/store"
)

// A pack is a row of records, and is only ever appended to. A record is a header and a body:
//
//	checksum  4 bytes   CRC-32 of the rest of the record
//	hash     20 bytes
//	length    4 bytes   of the body; the top bit says that the body is a list of hashes, and not S2 data
//
// A pack that is finished is sealed: a table beside it lists the hash, length and offset of each record.
const (
	headerSize     = 28
	tableEntrySize = 28
	listBit        = 1 << 31
	packSize       = 64 << 20
	// tableSize ends a pack of small records early, since its table is in memory until it is sealed.
	tableSize = 1 << 20
)

type location struct {
	pack, offset, length uint32 // length includes the header
	isList               bool
}

// pack is a pack that has no table on disk yet.
type pack struct {
	number uint32
	file   *os.File
	table  []byte
	dirty  bool // it was written since the last sync
	named  bool // its folder has been synced since it was made
}

func (s *Store) path(number uint32, extension string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%08d.%s", number, extension))
}

// Open opens the packs in a folder that exists. It seals those that a crash left open.
func Open(dir string) (*Store, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, sizes: map[uint32]int64{}}
	for _, entry := range entries {
		var number uint32
		if _, err := fmt.Sscanf(entry.Name(), "%d.pack", &number); err != nil {
			continue
		}
		s.last = max(s.last, number)
		if err := s.load(number); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Store) load(number uint32) error {
	file, err := os.Open(s.path(number, "pack"))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	s.sizes[number] = info.Size()
	table, err := os.ReadFile(s.path(number, "table"))
	if err != nil || len(table)%tableEntrySize != 0 {
		table = rebuildTable(file)
		if err := unix.Fsync(int(file.Fd())); err != nil {
			return err
		}
		_ = store.WriteFile(s.path(number, "table"), table) // it only saves time
	}
	for entry := range slices.Chunk(table, tableEntrySize) {
		if hash, at := parseEntry(number, entry); int64(at.offset)+int64(at.length) <= info.Size() {
			s.index.set(hash, at)
		}
	}
	return nil
}

func appendEntry(table, record []byte, offset int64) []byte {
	return binary.LittleEndian.AppendUint32(append(table, record[4:headerSize]...), uint32(offset))
}

func parseEntry(number uint32, entry []byte) (Hash, location) {
	length := binary.LittleEndian.Uint32(entry[20:])
	offset := binary.LittleEndian.Uint32(entry[24:])
	return Hash(entry), location{number, offset, headerSize + length&^listBit, length&listBit != 0}
}

// rebuildTable lists a pack's records, up to the first one that is not whole.
func rebuildTable(file *os.File) (table []byte) {
	r := bufio.NewReaderSize(file, 64<<10)
	var record []byte
	for offset := int64(0); ; offset += int64(len(record)) {
		header, err := r.Peek(headerSize)
		if err != nil {
			return table
		}
		length := headerSize + int(binary.LittleEndian.Uint32(header[24:])&^listBit)
		if length > packSize {
			return table
		}
		record = slices.Grow(record[:0], length)[:length]
		if _, err := io.ReadFull(r, record); err != nil || !isWhole(record) {
			return table
		}
		table = appendEntry(table, record, offset)
	}
}

func isWhole(record []byte) bool {
	return binary.LittleEndian.Uint32(record) == crc32.ChecksumIEEE(record[4:])
}

// add fills in a record's header, and appends the record.
func (s *Store) add(hash Hash, isList bool, record []byte) error {
	length := uint32(len(record) - headerSize)
	if isList {
		length |= listBit
	}
	copy(record[4:], hash[:])
	binary.LittleEndian.PutUint32(record[24:], length)
	binary.LittleEndian.PutUint32(record, crc32.ChecksumIEEE(record[4:]))

	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.filling()
	if p == nil {
		file, err := os.OpenFile(s.path(s.last+1, "pack"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		s.last++
		_ = os.Remove(s.path(s.last, "table")) // a crash can leave the table of a pack that was removed
		p = &pack{number: s.last, file: file}
		s.unsealed = append(s.unsealed, p)
		s.sizes[p.number] = 0
	}
	offset := s.sizes[p.number]
	if _, err := p.file.WriteAt(record, offset); err != nil {
		return err // the next record goes to the same place
	}
	p.table = appendEntry(p.table, record, offset)
	p.dirty = true
	s.sizes[p.number] += int64(len(record))
	s.index.set(hash, location{p.number, uint32(offset), uint32(len(record)), isList})
	return nil
}

// filling returns the pack that takes the next record, or nil if that needs a new one.
func (s *Store) filling() *pack {
	if len(s.unsealed) == 0 {
		return nil
	}
	last := s.unsealed[len(s.unsealed)-1]
	if s.sizes[last.number] >= packSize || len(last.table) >= tableSize {
		return nil
	}
	return last
}

// read returns a whole record. One that is damaged is forgotten, so that the next Put stores it again.
func (s *Store) read(hash Hash) ([]byte, location, error) {
	s.mu.RLock()
	at, stored := s.index.get(hash)
	if !stored {
		s.mu.RUnlock()
		return nil, at, ErrDamaged
	}
	file, err := os.Open(s.path(at.pack, "pack"))
	s.mu.RUnlock()
	record := make([]byte, at.length)
	if err == nil {
		_, err = file.ReadAt(record, int64(at.offset))
		_ = file.Close()
	}
	missing := errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist)
	damaged := err == nil && (!isWhole(record) || Hash(record[4:]) != hash)
	if missing || damaged {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.index.forget(hash, at)
		return nil, at, ErrDamaged
	}
	return record, at, err
}

// Sync returns once all that was put before is on the disk. With nothing new it makes no system call.
func (s *Store) Sync() error { return s.flush(false) }

// Close syncs and seals every pack.
func (s *Store) Close() error { return s.flush(true) }

// flush syncs the unsealed packs. It seals those that are full, or with sealAll all of them.
func (s *Store) flush(sealAll bool) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.mu.Lock()
	packs, filling := s.unsealed, s.filling()
	s.unsealed = nil
	if filling != nil && !sealAll {
		s.unsealed = []*pack{filling}
	}
	dirty := slices.DeleteFunc(slices.Clone(packs), func(p *pack) bool { return !p.dirty })
	for _, p := range dirty {
		p.dirty = false
	}
	s.mu.Unlock()

	var failure error
	for _, p := range dirty {
		if err := s.syncPack(p); err != nil {
			failure = err
		}
	}
	if failure != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, p := range dirty {
			p.dirty = true
		}
		s.unsealed = append(slices.DeleteFunc(packs, func(p *pack) bool { return slices.Contains(s.unsealed, p) }),
			s.unsealed...)
		return failure
	}
	for _, p := range packs {
		if p != filling || sealAll {
			_ = store.WriteFile(s.path(p.number, "table"), p.table) // Open rebuilds a table that is missing
			_ = p.file.Close()
		}
	}
	return nil
}

func (s *Store) syncPack(p *pack) error {
	// File.Sync would flush a Mac's whole drive, which takes tens of milliseconds.
	if err := unix.Fsync(int(p.file.Fd())); err != nil || p.named {
		return err
	}
	err := SyncPath(s.dir)
	p.named = err == nil
	return err
}

// SyncPath syncs a file or folder.
func SyncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return unix.Fsync(int(file.Fd()))
}
