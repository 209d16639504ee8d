package output

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	// maxCursorBack is how far from the end the cursor can go back, which bounds the cost of every edit.
	maxCursorBack = 8 << 10
	// maxCursorMove bounds a cursor movement, and so the spaces that it can leave.
	maxCursorMove = 500
	// longestString ends a title or the like whose terminator never comes, as in a binary file.
	longestString = 64 << 10
	esc           = 0x1b
)

// escape is the state of an unfinished escape sequence.
type escape struct {
	kind               byte // 0 outside one; esc after ESC; '[' in a control sequence; ']' in a string
	number             int  // the first parameter, or a string's length
	pastFirstParameter bool // past the first parameter
	private            bool
}

// Write renders p, which may end anywhere. It never fails.
func (t *Text) Write(p []byte) (int, error) {
	n := len(p)
	if len(t.partial) > 0 {
		p, t.partial = append(t.partial, p...), nil
	}
	for len(p) > 0 {
		if t.escape.kind != 0 {
			t.escaped(p[0])
			p = p[1:]
			continue
		}
		run := 0
		isText := func(c byte) bool { return c == '\t' || (c >= ' ' && c != 0x7f) }
		for run < len(p) && isText(p[run]) {
			run++
		}
		if run == len(p) {
			whole := wholeCharacters(p)
			t.print(p[:whole])
			t.partial = bytes.Clone(p[whole:])
			break
		}
		t.print(p[:run])
		if p[run] == '\r' && run+1 < len(p) && p[run+1] == '\n' {
			run++
		}
		t.control(p[run])
		p = p[run+1:]
	}
	t.trim()
	return n, nil
}

// wholeCharacters returns the length of p without an unfinished last character.
func wholeCharacters(p []byte) int {
	for i := len(p) - 1; i >= max(len(p)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}

func (t *Text) print(run []byte) {
	if t.at == len(t.buf) {
		t.buf = append(t.buf, run...)
	} else {
		end, _ := t.ahead(utf8.RuneCount(run))
		t.buf = slices.Replace(t.buf, t.at, end, run...)
	}
	t.at += len(run)
}

func (t *Text) control(c byte) {
	switch c {
	case '\n':
		t.nextLine()
	case '\r':
		t.at = t.lineStart()
	case '\b':
		t.toColumn(t.column() - 1)
	case esc:
		t.escape = escape{kind: esc}
	}
}

func (t *Text) escaped(c byte) {
	switch e := &t.escape; {
	case c == esc: // which also begins the terminator of a string
		*e = escape{kind: esc}
	case e.kind == ']':
		e.number++
		if c == '\a' || e.number > longestString {
			e.kind = 0
		}
	case c < ' ':
		t.control(c)
	case e.kind == esc:
		switch {
		case c == '[':
			e.kind = '['
		case c == ']' || c == 'P' || c == '_' || c == '^':
			e.kind = ']'
		case c >= '0':
			e.kind = 0
		}
	case c >= '0' && c <= '9':
		if !e.pastFirstParameter {
			e.number = min(e.number*10+int(c-'0'), maxCursorMove)
		}
	case c == ';' || c == ':':
		e.pastFirstParameter = true
	case c < '@':
		e.private = true
	default:
		e.kind = 0
		if !e.private {
			t.sequence(c, e.number)
		}
	}
}

// sequence carries out the control sequences with which programs redraw their last few lines.
func (t *Text) sequence(final byte, number int) {
	count := max(number, 1)
	switch final {
	case 'A', 'B':
		column := t.column()
		t.moveLines(count, final == 'A')
		t.toColumn(column)
	case 'F', 'E':
		t.moveLines(count, final == 'F')
	case 'C':
		t.toColumn(t.column() + count)
	case 'D':
		t.toColumn(t.column() - count)
	case 'G':
		t.toColumn(count - 1)
	case 'H', 'f': // without a screen, the best that can be said is that this is another line
		t.at = len(t.buf)
		if t.at > t.lineStart() {
			t.nextLine()
		}
	case 'J':
		if number == 0 {
			t.buf = t.buf[:t.at]
		}
	case 'K':
		end := t.lineEnd()
		switch number {
		case 1:
			end, t.at = t.at, t.lineStart()
		case 2:
			t.at = t.lineStart()
		}
		t.buf = slices.Delete(t.buf, t.at, end)
	case 'P':
		end, _ := t.ahead(count)
		t.buf = slices.Delete(t.buf, t.at, end)
	}
}

// earliestIndex is the earliest index that the cursor can move to.
func (t *Text) earliestIndex() int {
	return min(int(max(t.section-t.base, int64(len(t.buf)-maxCursorBack), 0)), t.at)
}

func (t *Text) lineStart() int {
	floor := t.earliestIndex()
	return floor + bytes.LastIndexByte(t.buf[floor:t.at], '\n') + 1
}

func (t *Text) lineEnd() int {
	if n := bytes.IndexByte(t.buf[t.at:], '\n'); n >= 0 {
		return t.at + n
	}
	return len(t.buf)
}

func (t *Text) column() int { return utf8.RuneCount(t.buf[t.lineStart():t.at]) }

// ahead returns the index n characters past the cursor, and by how many the line falls short of that.
func (t *Text) ahead(n int) (index, short int) {
	for index = t.at; n > 0 && index < len(t.buf) && t.buf[index] != '\n'; n-- {
		_, size := utf8.DecodeRune(t.buf[index:])
		index += size
	}
	return index, max(n, 0)
}

func (t *Text) toColumn(column int) {
	t.at = t.lineStart()
	index, short := t.ahead(column)
	t.at = index
	t.print(bytes.Repeat([]byte{' '}, min(short, maxCursorMove)))
}

func (t *Text) nextLine() {
	if t.at < len(t.buf) {
		t.at = t.lineEnd()
	}
	if t.at == len(t.buf) {
		t.buf = append(t.buf, '\n')
	}
	t.at++
}

func (t *Text) moveLines(count int, up bool) {
	for range count {
		t.at = t.lineStart()
		switch {
		case up && t.at > t.earliestIndex():
			t.at--
		case !up && t.lineEnd() < len(t.buf):
			t.nextLine()
		}
	}
	t.at = t.lineStart()
}
