// Package output turns what a program writes into the text that a person would have seen, in bounded memory.
//
// It knows lines, not a screen: colours and titles are dropped, a redrawn line keeps its last form, and tabs and
// long lines stay as they were written. That makes it some hundred times faster than a terminal emulator,
// so it can keep up with very fast output.
package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
)

// headSize is how much of a section's beginning is kept when the rest is dropped.
const headSize = 32 << 10

// Text is an io.Writer that renders a stream. Positions in it are byte offsets into the rendered text
// since the start. It is not safe for concurrent use.
type Text struct {
	keep    int
	buf     []byte // the latest text
	base    int64  // the position of buf[0]
	at      int    // the cursor, as an index into buf
	section int64  // where the latest section begins; nothing before it is redrawn
	head    []byte // the section's beginning, once buf has lost it
	partial []byte // an unfinished character
	escape  escape
}

// New returns a Text that holds at least the last keep bytes, and at most twice that.
func New(keep int) *Text { return &Text{keep: max(keep, headSize)} }

// Begin starts a section, such as one command's output, on a new line, and returns its position.
func (t *Text) Begin() int64 {
	t.partial = nil
	t.escape = escape{}
	t.head = nil
	if n := len(t.buf); n > 0 && t.buf[n-1] != '\n' {
		t.buf = append(t.buf, '\n')
	}
	t.at, t.section = len(t.buf), t.End()
	return t.section
}

// Start returns the earliest position that is still held.
func (t *Text) Start() int64 { return t.base }

// End returns the position after the last byte.
func (t *Text) End() int64 { return t.base + int64(len(t.buf)) }

// Cursor returns the position at which the next character would be written.
func (t *Text) Cursor() int64 { return t.base + int64(t.at) }

// Between returns what is still held of a range. It may begin or end inside a character.
func (t *Text) Between(from, to int64) []byte {
	index := func(position int64) int64 { return min(max(position-t.base, 0), int64(len(t.buf))) }
	return t.buf[min(index(from), index(to)):index(to)]
}

// Excerpt is a part of a Text.
type Excerpt struct {
	Text string
	Cut  int64 // how many bytes were left out
	Next int64 // the position of the first byte left out, or else the end of the range
}

// Summary returns the latest section in about limit bytes.
func (t *Text) Summary(limit int) Excerpt { return t.HeadAndTail(t.section, t.End(), limit) }

// HeadAndTail returns a range in about limit bytes: if it is longer, its head and its tail with a note between.
func (t *Text) HeadAndTail(from, to int64, limit int) Excerpt {
	held := t.Between(from, to)
	if from >= t.base && len(held) <= limit {
		return Excerpt{Text: valid(string(held)), Next: to}
	}
	var head string
	switch room := limit * 2 / 5; {
	case from >= t.base:
		head, _ = clip.Lines(string(held[:room+1]), room)
	case from == t.section:
		head, _ = clip.Lines(string(t.head), room)
	}
	room := min(limit-len(head), len(held))
	tail := clip.Tail(string(held[max(len(held)-room-1, 0):]), room)
	if _, whole, _ := strings.Cut(tail, "\n"); len(whole) > room/2 {
		tail = whole
	}
	e := Excerpt{Cut: to - from - int64(len(head)+len(tail)), Next: from + int64(len(head))}
	if head != "" && !strings.HasSuffix(head, "\n") {
		head += "\n"
	}
	e.Text = valid(fmt.Sprintf("%s[… %d bytes left out …]\n%s", head, e.Cut, tail))
	return e
}

// Unseen follows a reader who is given a section again and again while it grows.
type Unseen struct{ from int64 }

// Next returns what the reader has not had of the latest section, in about limit bytes, and takes that as read.
// A line that was unfinished is given again, since it may have been redrawn. earlier counts the bytes before it.
func (u *Unseen) Next(t *Text, limit int) (e Excerpt, earlier int64) {
	from := min(max(u.from, t.section), t.End())
	held := t.Between(from, t.Cursor())
	if last := bytes.LastIndexByte(held, '\n'); last >= 0 {
		u.from = max(from, t.base) + int64(last) + 1
	}
	return t.HeadAndTail(from, t.End(), limit), from - t.section
}

// Page returns at most limit bytes from a position on. Cut counts those that were no longer held.
func (t *Text) Page(from int64, limit int) Excerpt {
	start := min(max(from, t.base), t.End())
	page, _ := clip.Lines(string(t.Between(start, start+int64(limit)+1)), limit)
	return Excerpt{Text: valid(page), Cut: max(start-from, 0), Next: start + int64(len(page))}
}

// LastLine returns the line that is still being written.
func (t *Text) LastLine() string {
	reach := t.buf[t.earliestIndex():]
	return valid(string(reach[bytes.LastIndexByte(reach, '\n')+1:]))
}

func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// trim forgets the oldest text once there is twice as much as must be kept.
func (t *Text) trim() {
	if len(t.buf) < 2*t.keep {
		return
	}
	drop := len(t.buf) - t.keep
	if from := t.section - t.base; from >= 0 && from < int64(drop) {
		t.head = bytes.Clone(t.buf[from : from+headSize])
	}
	t.buf = slices.Delete(t.buf, 0, drop)
	t.base += int64(drop)
	t.at = max(t.at-drop, 0)
}
