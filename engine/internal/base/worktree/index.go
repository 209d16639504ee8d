package worktree

import (
	"bufio"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/paths"
)

const (
	maxCachedIndexes = 16
	maxIndexEntries  = 2_000_000
	maxNameLength    = 4096
	statBytes        = 40 // the times, inode, mode and size at the start of each entry
	extendedFlag     = 0x4000
)

// index is what is kept of one of Git's index files: for a hash of each name, the start of its object id.
type index struct {
	info    fs.FileInfo
	newHash func() hash.Hash
	objects map[uint64]uint64
}

type indexEntry struct {
	newHash func() hash.Hash
	object  uint64
}

var (
	nameSeed   = maphash.MakeSeed()
	usesSHA256 = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`)
	})

	indexesMu sync.Mutex
	indexes   = map[string]*index{}
)

func findInIndex(path string) (indexEntry, bool) {
	top, found := repositoryTop(filepath.Dir(path))
	if !found {
		return indexEntry{}, false
	}
	in := loadIndex(top)
	name, _ := paths.Below(top, path)
	object, listed := in.objects[maphash.String(nameSeed, norm.NFC.String(name))]
	return indexEntry{in.newHash, object}, listed
}

// hasContentOf reports whether the entry names the content that the file has now.
func (e indexEntry) hasContentOf(path string) bool {
	file, info, err := paths.OpenRegularNoFollow(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	sum := e.newHash()
	_, _ = fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, file)
	return err == nil && binary.BigEndian.Uint64(sum.Sum(nil)) == e.object
}

// loadIndex reads a working tree's index, unless it is the same as last time. A missing one lists nothing.
func loadIndex(top string) *index {
	own, shared := gitFolders(top)
	path := filepath.Join(own, "index")
	info, err := os.Lstat(path)
	if err != nil {
		return &index{}
	}
	indexesMu.Lock()
	defer indexesMu.Unlock()
	old := indexes[path]
	if old != nil && os.SameFile(old.info, info) && old.info.ModTime().Equal(info.ModTime()) &&
		old.info.Size() == info.Size() {
		return old
	}
	in := &index{info: info, newHash: sha1.New, objects: map[uint64]uint64{}}
	if usesSHA256().MatchString(smallText(filepath.Join(shared, "config"))) {
		in.newHash = sha256.New
	}
	if base := in.read(path); base != "" {
		in.read(filepath.Join(own, "sharedindex."+base))
	}
	if len(indexes) >= maxCachedIndexes {
		clear(indexes)
	}
	indexes[path] = in
	return in
}

// read adds the entries of an index file of version 2, 3 or 4, as far as it is whole.
// If the index is split, it returns the id of the file that has the other entries.
func (in *index) read(path string) (base string) {
	file, _, err := paths.OpenRegularNoFollow(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	r := bufio.NewReaderSize(file, 64<<10)
	idBytes := in.newHash().Size()
	whole := readEntries(r, idBytes, func(name, fixed []byte) {
		in.objects[maphash.Bytes(nameSeed, norm.NFC.Bytes(name))] = binary.BigEndian.Uint64(fixed[statBytes:])
	})
	if !whole {
		return ""
	}
	return readSplitBase(r, idBytes)
}

// readEntries gives visit each entry's name and the fields before it, and reports whether all could be read.
func readEntries(r *bufio.Reader, idBytes int, visit func(name, fixed []byte)) (whole bool) {
	var header struct {
		Signature        [4]byte
		Version, Entries uint32
	}
	if binary.Read(r, binary.BigEndian, &header) != nil || string(header.Signature[:]) != "DIRC" {
		return false
	}
	fixed := make([]byte, statBytes+idBytes+4)
	var name []byte
	for range min(header.Entries, maxIndexEntries) {
		length := len(fixed) - 2
		if _, err := io.ReadFull(r, fixed[:length]); err != nil {
			return false
		}
		if binary.BigEndian.Uint16(fixed[length-2:])&extendedFlag != 0 {
			_, _ = io.ReadFull(r, fixed[length:]) // the next read fails if this one did
			length += 2
		}
		kept := 0
		if header.Version == 4 {
			kept = max(len(name)-readDropCount(r), 0)
		}
		rest, err := r.ReadSlice(0)
		if err != nil || kept+len(rest) > maxNameLength {
			return false
		}
		name = append(name[:kept], rest[:len(rest)-1]...)
		if header.Version != 4 {
			_, _ = r.Discard(-(length + len(rest)) & 7) // entries are padded to a multiple of 8 bytes
		}
		visit(name, fixed[:length])
	}
	return true
}

// readDropCount reads how many bytes of the previous name an entry of version 4 does not share.
func readDropCount(r *bufio.Reader) (count int) {
	for range 3 {
		b, _ := r.ReadByte()
		count |= int(b & 0x7f)
		if b < 0x80 {
			break
		}
		count = (count + 1) << 7
	}
	return count
}

// readSplitBase looks through the extensions that follow the entries.
func readSplitBase(r *bufio.Reader, idBytes int) string {
	for {
		var extension struct {
			Name [4]byte
			Size uint32
		}
		if binary.Read(r, binary.BigEndian, &extension) != nil {
			return ""
		}
		if string(extension.Name[:]) == "link" {
			id, _ := r.Peek(idBytes)
			return hex.EncodeToString(id)
		}
		_, _ = r.Discard(int(extension.Size))
	}
}
