package checkpoint

import (
	"encoding/binary"
	"errors"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"belay/engine/internal/base/paths"
)

// A step's changes and an index's entries are stored as rows of numbers and names, compressed.
// A name is any bytes, as on the disk.

var errUnreadable = errors.New("a record of the checkpoints is damaged")

// The bits of a change's stored flags.
const (
	undoneBit = 1 << iota
	inTrashBit
	inPlaceBit
)

func appendName(data []byte, name string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(name))), name...)
}

func appendState(data []byte, s state) []byte {
	data = binary.AppendUvarint(data, uint64(s.kind))
	if !s.exists() {
		return data
	}
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(s.mode)), uint64(s.size))
	return append(data, s.hash[:]...)
}

type decoder struct {
	rest []byte
	err  error
}

func newDecoder(stored []byte) *decoder {
	data, err := s2.Decode(nil, stored)
	if err != nil {
		return &decoder{err: errUnreadable}
	}
	return &decoder{rest: data}
}

func (d *decoder) more() bool { return d.err == nil && len(d.rest) > 0 }

func (d *decoder) bytes(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.err = errUnreadable
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) number() uint64 {
	value, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.err = errUnreadable
		return 0
	}
	d.rest = d.rest[n:]
	return value
}

func (d *decoder) name() string { return string(d.bytes(d.number())) }

func (d *decoder) state() (s state) {
	s.kind = kind(d.number())
	if s.exists() {
		s.mode, s.size = uint16(d.number()), int64(d.number())
		copy(s.hash[:], d.bytes(uint64(len(s.hash))))
	}
	return s
}

func bit(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}

// encodeChanges stores paths below root as relative ones, so that they follow a project that is renamed.
func encodeChanges(root string, changes []change) []byte {
	var data []byte
	for _, c := range changes {
		data = appendState(appendState(appendName(data, relative(root, c.path)), c.before), c.after)
		flags := bit(c.undone, undoneBit) | bit(c.inTrash, inTrashBit) | bit(c.inPlace, inPlaceBit)
		data = binary.AppendUvarint(data, flags)
		data = binary.AppendUvarint(data, uint64(len(c.reverses)))
		for _, seq := range c.reverses {
			data = binary.AppendUvarint(data, uint64(seq))
		}
	}
	return s2.Encode(nil, data)
}

func decodeChanges(root string, stored []byte) (changes []change, err error) {
	d := newDecoder(stored)
	for d.more() {
		c := change{path: absolute(root, d.name()), before: d.state(), after: d.state()}
		flags := d.number()
		c.undone = flags&undoneBit != 0
		c.inTrash = flags&inTrashBit != 0
		c.inPlace = flags&inPlaceBit != 0
		for n := d.number(); n > 0 && d.err == nil; n-- {
			c.reverses = append(c.reverses, int64(d.number()))
		}
		changes = append(changes, c)
	}
	return changes, d.err
}

// relative returns a path relative to root if it is inside, and otherwise as it is.
func relative(root, path string) string {
	if rel, inside := paths.Below(root, path); inside && root != "" {
		return filepath.Clean(rel)
	}
	return path
}

func absolute(root, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}
