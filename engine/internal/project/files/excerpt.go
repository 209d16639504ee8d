package files

import (
	"strings"
	"unicode/utf8"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
)

// Part says which part of a text is wanted.
type Part struct {
	Line   int  // the first, from 1
	Offset int  // bytes of that line to leave out
	Lines  int  // how many; 0 for all that fit
	Tail   int  // instead of the above: this many from the end
	Bytes  int  // the most to return
	Raw    bool // leave secrets in
}

// Range is how a caller asks for a Part. It is embedded in the arguments of the tools that read.
type Range struct {
	Line     *int `json:"line,omitempty" help:"From 1"`
	Lines    *int `json:"lines,omitempty"`
	Tail     *int `json:"tail,omitempty" help:"Last N lines"`
	Offset   int  `json:"offset,omitempty" help:"Bytes into line"`
	MaxBytes *int `json:"maxBytes,omitempty"`
}

const maxExcerpt = 256 << 10

// Part checks the range and fills in its defaults.
func (r Range) Part() (Part, error) {
	part := Part{Line: 1, Offset: r.Offset, Bytes: clip.Body}
	for _, field := range []struct {
		name        string
		given, into *int
	}{
		{"line", r.Line, &part.Line}, {"lines", r.Lines, &part.Lines}, {"tail", r.Tail, &part.Tail},
		{"maxBytes", r.MaxBytes, &part.Bytes},
	} {
		if field.given == nil {
			continue
		}
		*field.into = *field.given
		if *field.given < 1 {
			return part, fault.InvalidArgument.Errorf(
				"%s is %d and must be at least 1; for the end of a file use tail", field.name, *field.given)
		}
	}
	switch {
	case r.Offset < 0:
		return part, fault.InvalidArgument.Errorf("offset is negative; use the nextOffset of the last read")
	case r.Tail != nil && (r.Line != nil || r.Lines != nil || r.Offset > 0):
		return part, fault.InvalidArgument.Errorf("tail cannot be combined with line, lines or offset")
	}
	part.Bytes = min(max(part.Bytes, utf8.UTFMax), maxExcerpt)
	return part, nil
}

// Excerpt is a part of a text.
type Excerpt struct {
	Text       string
	Line       int // 0 where finding out would mean reading all of a large file
	TotalLines int // the same
	Truncated  bool
	// NextLine and NextOffset are where a truncated excerpt goes on, unless it is a tail.
	NextLine, NextOffset int
	Redacted             int
	Invalid              bool // bytes that are not UTF-8 were replaced

	Revision string
	Encoding Encoding
	LineEnds string
	Size     int64
}

// Fields returns what a caller needs to know beside the text, leaving out what is as usual.
func (e Excerpt) Fields() map[string]any {
	fields := map[string]any{"revision": e.Revision}
	set := func(name string, value any, matters bool) {
		if matters {
			fields[name] = value
		}
	}
	set("line", e.Line, e.Line > 1)
	set("totalLines", e.TotalLines, e.TotalLines > 0)
	set("size", e.Size, e.TotalLines == 0)
	set("truncated", true, e.Truncated)
	set("nextLine", e.NextLine, e.NextLine > 0)
	set("nextOffset", e.NextOffset, e.NextOffset > 0)
	set("note", "only the end of the tail fits; raise maxBytes, or read by line", e.Truncated && e.NextLine == 0)
	set("redacted", e.Redacted, e.Redacted > 0)
	set("lineEnds", e.LineEnds, e.LineEnds != "" && e.LineEnds != "lf")
	set("encoding", e.Encoding, e.Encoding != "" && e.Encoding != UTF8)
	set("encoding", "not UTF-8 (Latin-1 or Shift-JIS, perhaps): other bytes show as U+FFFD, and edits keep them",
		e.Invalid)
	return fields
}

// Of cuts the part from a whole text. That is redacted first, since half a secret is not recognised.
func (part Part) Of(content string) (e Excerpt, err error) {
	if LineEnds(content) == "cr" {
		content = Text{Content: content}.Plain()
	}
	secrets := 0
	if !part.Raw {
		content, secrets = redact.Text(content)
	}
	total := countLines(content)
	if part.Tail > 0 {
		e = part.tail(content, false)
		e.Line = min(total, total-countLines(e.Text)+1)
	} else {
		if part.Line > max(total, 1) {
			return e, lineOutOfRange(part.Line, total)
		}
		rest := content[skipLines(content, part.Line-1):]
		if part.Offset > 0 && part.Offset >= skipLines(rest, 1) {
			return e, offsetOutOfRange(part)
		}
		e = part.head(rest[part.Offset:], false)
	}
	e.TotalLines = total
	e.Redacted = min(e.Redacted, secrets)
	return e, nil
}

func lineOutOfRange(line, total int) error {
	return fault.InvalidArgument.Errorf("line %d is past the end: there are %d lines", line, total)
}

func offsetOutOfRange(part Part) error {
	return fault.InvalidArgument.Errorf("offset %d is past the end of line %d", part.Offset, part.Line)
}

// head cuts the part from the start of text, after which there may be more.
func (part Part) head(text string, more bool) Excerpt {
	if part.Lines > 0 {
		end := skipLines(text, part.Lines)
		text, more = text[:end], more && strings.Count(text[:end], "\n") < part.Lines
	}
	shown, cut := clip.Lines(text, part.Bytes)
	if cut && shown == "" {
		shown = text[:part.Bytes] // no character starts here
	}
	e := part.excerpt(shown)
	e.Line, e.Truncated = part.Line, cut || more
	if e.Truncated {
		e.NextLine = part.Line + strings.Count(shown, "\n")
		e.NextOffset = len(shown) - strings.LastIndexByte(shown, '\n') - 1
		if e.NextLine == part.Line {
			e.NextOffset += part.Offset
		}
	}
	return e
}

// tail cuts the part from the end of text, before which there may be more.
func (part Part) tail(text string, more bool) Excerpt {
	from := len(strings.TrimSuffix(text, "\n"))
	for n := 0; n < part.Tail && from >= 0; n++ {
		from = strings.LastIndexByte(text[:from], '\n')
	}
	text = text[from+1:]
	truncated := len(text) > part.Bytes || more && from < 0
	if truncated {
		text = clip.Tail(text, part.Bytes)
		if second := skipLines(text, 1); second < len(text) {
			text = text[second:]
		}
	}
	e := part.excerpt(text)
	e.Truncated = truncated
	return e
}

func (part Part) excerpt(text string) Excerpt {
	// The copy keeps a part from holding the whole text in memory.
	e := Excerpt{Text: strings.Clone(text), Invalid: !utf8.ValidString(text)}
	if !part.Raw {
		e.Redacted = strings.Count(text, redact.Mark)
	}
	if e.Invalid {
		e.Text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	return e
}

// skipLines returns the place after n lines, or the end.
func skipLines(text string, n int) (at int) {
	for ; n > 0; n-- {
		end := strings.IndexByte(text[at:], '\n')
		if end < 0 {
			return len(text)
		}
		at += end + 1
	}
	return at
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return 1 + strings.Count(text[:len(text)-1], "\n")
}
