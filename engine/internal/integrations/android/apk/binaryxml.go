package apk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf16"
)

// Kinds of chunk, and types of value, in Android's compiled XML.
const (
	chunkStrings   = 0x0001
	chunkDocument  = 0x0003
	chunkFirstNode = 0x0100
	chunkStart     = 0x0102
	chunkEnd       = 0x0103
	chunkLastNode  = 0x017f
	chunkIDs       = 0x0180

	typeString   = 0x03
	typeFirstInt = 0x10

	noString = 0xffffffff
	maxText  = 4 << 20 // bytes of strings decoded, however often they are referred to
)

var errDamaged = errors.New("its manifest is damaged")

// document reads compiled XML. After a read out of bounds, err is set and results are meaningless.
type document struct {
	pool, ids []byte
	decoded   int
	err       error
}

func (d *document) slice(b []byte, at, n int) []byte {
	if at+n > len(b) {
		d.err = errDamaged
		return nil
	}
	return b[at : at+n]
}

// number reads a little-endian number of up to four bytes.
func (d *document) number(b []byte, at, size int) int {
	var word [4]byte
	copy(word[:], d.slice(b, at, size))
	return int(binary.LittleEndian.Uint32(word[:]))
}

// length reads a string's length: one unit, or two if the first has its top bit set.
func (d *document) length(at, unit int) (n, next int) {
	top := 1 << (8*unit - 1)
	n = d.number(d.pool, at, unit)
	if n < top {
		return n, at + unit
	}
	return (n-top)<<(8*unit) | d.number(d.pool, at+unit, unit), at + 2*unit
}

func (d *document) text(index int) string {
	if index == noString {
		return ""
	}
	if index >= d.number(d.pool, 8, 4) || d.decoded > maxText {
		d.err = errDamaged
		return ""
	}
	at := d.number(d.pool, 20, 4) + d.number(d.pool, d.number(d.pool, 2, 2)+4*index, 4)
	if isUTF8 := d.number(d.pool, 16, 4)&0x100 != 0; isUTF8 {
		_, at = d.length(at, 1) // the length in UTF-16 comes first
		n, at := d.length(at, 1)
		d.decoded += n
		return string(d.slice(d.pool, at, n))
	}
	n, at := d.length(at, 2)
	d.decoded += 2 * n
	raw := d.slice(d.pool, at, 2*n)
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}

// element is a start tag. Android knows its own attributes by resource id, whatever they are called.
type element struct {
	name  string
	depth int
	byID  map[int]string
	plain map[string]string // those with no namespace
}

// walk visits the root element and its children.
func walk(data []byte, visit func(element)) error {
	d := &document{}
	if d.number(data, 0, 2) != chunkDocument {
		return errors.New("its manifest is not compiled XML")
	}
	data = d.slice(data, 0, d.number(data, 4, 4))
	depth, inNodes := 0, false
	for at := d.number(data, 2, 2); d.err == nil; {
		chunk := d.slice(data, at, d.number(data, at+4, 4))
		if len(chunk) < 8 {
			return errDamaged
		}
		at += len(chunk)
		kind := d.number(chunk, 0, 2)
		switch kind {
		case chunkStrings, chunkIDs:
			table, content := &d.pool, chunk
			if kind == chunkIDs {
				header := min(d.number(chunk, 2, 2), len(chunk))
				table, content = &d.ids, chunk[header:]
			}
			// With a second or a late table, Android might read other names than the owner is shown.
			if *table != nil || inNodes {
				return errDamaged
			}
			*table = content
		case chunkStart:
			depth++
			if depth <= 2 {
				visit(d.element(chunk, depth))
			}
		case chunkEnd:
			depth--
			if depth < 0 {
				return errDamaged
			} else if depth == 0 {
				return nil
			}
		}
		inNodes = inNodes || kind >= chunkFirstNode && kind <= chunkLastNode
	}
	return d.err
}

func (d *document) element(chunk []byte, depth int) element {
	const attributeSize = 20
	body := d.number(chunk, 2, 2)
	e := element{
		name: d.text(d.number(chunk, body+4, 4)), depth: depth, byID: map[int]string{}, plain: map[string]string{},
	}
	first := body + d.number(chunk, body+8, 2)
	stride := d.number(chunk, body+10, 2)
	count := d.number(chunk, body+12, 2)
	for i := 0; i < count && d.err == nil; i++ {
		attribute := d.slice(chunk, first+i*stride, attributeSize)
		name := d.number(attribute, 4, 4)
		value := d.value(attribute)
		if 4*name < len(d.ids) {
			setOnce(d, e.byID, d.number(d.ids, 4*name, 4), value)
		}
		if d.number(attribute, 0, 4) == noString {
			setOnce(d, e.plain, d.text(name), value)
		}
	}
	return e
}

func setOnce[K comparable](d *document, values map[K]string, key K, value string) {
	var none K
	if _, twice := values[key]; twice && key != none {
		d.err = errDamaged
	}
	values[key] = value
}

func (d *document) value(attribute []byte) string {
	raw := d.number(attribute, 8, 4)
	kind := d.number(attribute, 15, 1)
	data := d.number(attribute, 16, 4)
	switch {
	case kind == typeString:
		// Android reads the source text of some attributes and the value of others, so they must agree.
		text := d.text(data)
		if raw != noString && d.text(raw) != text {
			d.err = errDamaged
		}
		return text
	case kind >= typeFirstInt:
		return fmt.Sprint(data)
	}
	return fmt.Sprintf("@0x%08x", data)
}
