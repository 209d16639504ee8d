package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/memory"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/redact"
)

const (
	// smallFile is the size up to which a file is read whole, and its revision comes from its content.
	smallFile = 1 << 20
	// margin is how far around a part of a larger file a secret is looked for; no key is longer.
	margin = 40 << 10
	block  = 256 << 10
)

var errLargeUTF16 = fault.LimitExceeded.Errorf(
	"UTF-16 is read and searched up to %d bytes; convert the file with iconv", MaxText)

func revision(info fs.FileInfo, data []byte) string {
	if info.Size() <= smallFile {
		return RevisionOf(data)
	}
	return RevisionOf(fmt.Append(nil, info.Size(), info.ModTime().UnixNano()))
}

// Version is a file as it was at one moment.
type Version struct {
	Exists   bool
	Revision string // what Read gives
	Size     int64
	Data     []byte // only the start, if Size is more than MaxText
}

// Current returns a file as it is now. One that is missing is no error.
func Current(p paths.Path) (Version, error) {
	file, info, err := Open(p)
	if Missing(err) {
		return Version{}, nil
	} else if err != nil {
		return Version{}, err
	}
	defer func() { _ = file.Close() }()
	size := info.Size()
	if size > MaxText {
		size = headSize
	}
	data, err := readStart(file, size)
	if size < info.Size() {
		data = wholeCharacters(data)
	}
	return Version{true, revision(info, data), info.Size(), data}, explain(p, err)
}

// copiesOfText is how many times its size a text takes while it is decoded, changed, encoded and kept for undo.
const copiesOfText = 6

// SizeToLoad returns how many bytes Current would load of the file at an absolute path.
func SizeToLoad(path string) int64 {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return 0
	case info.Size() > MaxText:
		return headSize
	}
	return info.Size()
}

// ReserveForText waits for the memory to work on a text of this size. See memory.Reserve.
func ReserveForText(ctx context.Context, size int64) (release func(), err error) {
	return memory.Reserve(ctx, copiesOfText*size)
}

// RevisionAfter returns the revision of a file that has just been given this content.
func RevisionAfter(p paths.Path, data []byte) string {
	if info, err := os.Lstat(p.Real); err == nil && info.Size() == int64(len(data)) {
		return revision(info, data)
	}
	return RevisionOf(data) // another program has changed it already
}

func readStart(file *os.File, size int64) ([]byte, error) {
	data := make([]byte, size)
	n, err := file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// Read returns a part of a text file of any size.
func Read(ctx context.Context, p paths.Path, part Part) (Excerpt, error) {
	file, info, err := Open(p)
	if err != nil {
		return Excerpt{}, err
	}
	defer func() { _ = file.Close() }()
	size := info.Size()
	need := 3 * min(size, smallFile)
	if size > smallFile {
		if mark, _ := readStart(file, 2); !encodingOf(mark).isUTF16() {
			size = headSize
		} else if size > MaxText {
			return Excerpt{}, errLargeUTF16
		} else {
			need = copiesOfText * size
		}
	}
	release, err := memory.Reserve(ctx, need)
	if err != nil {
		return Excerpt{}, err
	}
	defer release()
	data, err := readStart(file, size)
	if err != nil {
		return Excerpt{}, explain(p, err)
	}
	text, err := Decode(p.Rel, data)
	if err != nil {
		return Excerpt{}, err
	}
	var e Excerpt
	if size == info.Size() {
		e, err = part.Of(text.Content)
	} else {
		e, err = large{
			file: file, start: int64(len(data) - len(text.Content)), size: info.Size(),
			endsInCR: LineEnds(strings.TrimSuffix(text.Content, "\r")) == "cr",
		}.read(ctx, part)
	}
	e.Encoding = text.Encoding
	e.LineEnds = LineEnds(text.Content)
	e.Size = info.Size()
	e.Revision = revision(info, data)
	return e, explain(p, err)
}

// large is a file that is not loaded. Its text is between start and size.
type large struct {
	file        *os.File
	start, size int64
	endsInCR    bool // its lines do
}

// readAt reads as if each line ended in LF.
func (l large) readAt(into []byte, from int64) ([]byte, error) {
	n, err := l.file.ReadAt(into, from)
	if l.endsInCR {
		endLinesWithLF(into[:n])
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return into[:n], err
}

func (l large) read(ctx context.Context, part Part) (Excerpt, error) {
	from := max(l.start, l.size-int64(part.Bytes)-utf8.UTFMax)
	if part.Tail == 0 {
		lineStart, err := l.afterLines(ctx, l.start, part.Line-1, l.size)
		if err != nil {
			return Excerpt{}, err
		}
		if lineStart.at == l.size {
			return Excerpt{}, lineOutOfRange(part.Line, lineStart.lines+l.unendedLines())
		}
		from = lineStart.at + min(int64(part.Offset), l.size)
		lineEnd, err := l.afterLines(ctx, lineStart.at, 1, min(from, l.size))
		if err != nil {
			return Excerpt{}, err
		}
		if lineEnd.lines > 0 || from >= l.size {
			return Excerpt{}, offsetOutOfRange(part)
		}
	}
	lead := min(from-l.start, margin)
	window, err := l.readAt(make([]byte, lead+min(l.size-from, int64(part.Bytes)+2*margin)), from-lead)
	if err != nil {
		return Excerpt{}, err
	}
	if int64(len(window)) < lead {
		return Excerpt{}, fault.RevisionConflict.Errorf("the file shrank while it was read; call again")
	}
	text := view(window)
	more := from-lead+int64(len(window)) < l.size
	secrets := 0
	if !part.Raw {
		text, secrets = redact.MaskInPlace(text)
	}
	// Masking keeps every length, so that nextOffset counts the file's own bytes.
	var e Excerpt
	if part.Tail > 0 {
		e = part.tail(text[lead:], true)
	} else {
		e = part.head(text[lead:], more)
	}
	if secrets > 0 {
		if part.Offset > 0 && text[lead-1] == redact.Filler { // the page before has the mark of this secret
			e.Text = strings.TrimLeft(e.Text, string(redact.Filler))
		}
		e.Text, e.Redacted = redact.MarkMasked(e.Text)
	}
	return e, nil
}

type position struct {
	at    int64
	lines int
}

// afterLines finds the place after n line ends, or else limit.
func (l large) afterLines(ctx context.Context, from int64, n int, limit int64) (position, error) {
	p := position{at: from}
	if n == 0 || from == limit {
		return p, nil
	}
	buffer := make([]byte, block)
	for p.lines < n && p.at < limit && ctx.Err() == nil {
		data, err := l.readAt(buffer[:min(block, limit-p.at)], p.at)
		read := len(data)
		if read == 0 {
			return p, err
		}
		count := bytes.Count(data, []byte{'\n'})
		if p.lines+count >= n {
			count = n - p.lines
			read = skipLines(view(data), n-p.lines)
		}
		p.at, p.lines = p.at+int64(read), p.lines+count
	}
	return p, ctx.Err()
}

// unendedLines is 1 if the last line has no line end.
func (l large) unendedLines() int {
	if last, _ := l.readAt(make([]byte, 1), l.size-1); string(last) == "\n" {
		return 0
	}
	return 1
}
