package files

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

const (
	maxPattern  = 4096
	maxLiterals = 16
	longLine    = 256 << 10 // an expression may take seconds on a longer one
)

// Pattern matches single lines.
type Pattern struct {
	// literals, if there are any, are texts of which every matching line holds one. Looking for them is
	// many times quicker than running the expression.
	literals    []literal
	lower       bool           // they are to be looked for in text whose ASCII letters were made small
	regexp      *regexp.Regexp // nil if finding the literal is enough
	beyondASCII bool
}

// NewPattern compiles a literal text, or with regex an RE2 expression.
func NewPattern(text string, regex, ignoreCase bool) (*Pattern, error) {
	switch {
	case text == "":
		return nil, fault.InvalidArgument.Errorf(
			"pattern is empty; to find files by name use belay_files_list with a glob")
	case len(text) > maxPattern:
		return nil, fault.LimitExceeded.Errorf("pattern is longer than %d bytes; search for a part of it", maxPattern)
	case strings.ContainsAny(text, "\n\x00"):
		return nil, fault.InvalidArgument.Errorf(
			"pattern holds a line break or NUL; lines of text are matched one at a time")
	case !regex && !ignoreCase:
		return &Pattern{literals: []literal{newLiteral(text)}, beyondASCII: !paths.IsASCII(text)}, nil
	case !regex && paths.IsASCII(text):
		return &Pattern{literals: []literal{newLiteral(strings.ToLower(text))}, lower: true}, nil
	case !regex:
		text = regexp.QuoteMeta(text)
	}
	if ignoreCase {
		text = "(?i)" + text
	}
	compiled, err := regexp.Compile(text)
	if err != nil {
		return nil, fault.InvalidArgument.Errorf("pattern: %v; the syntax is RE2, and without regex it is plain text",
			err)
	}
	p := &Pattern{regexp: compiled, beyondASCII: !paths.IsASCII(text)}
	parsed, _ := syntax.Parse(text, syntax.Perl) // it has just compiled
	texts := p.required(parsed)
	for _, text := range texts {
		if p.lower {
			text = string(lowerASCII(nil, []byte(text)))
		}
		p.literals = append(p.literals, newLiteral(text))
	}
	return p, nil
}

// required returns texts of which every match of re holds one, or nil if it knows none.
func (p *Pattern) required(re *syntax.Regexp) (texts []string) {
	shortest := func(texts []string) int {
		if texts == nil {
			return 0
		}
		return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	}
	switch re.Op {
	case syntax.OpLiteral:
		folded := re.Flags&syntax.FoldCase != 0
		p.lower = p.lower || folded
		unusable := func(r rune) bool {
			foldsBeyondASCII := folded && r >= utf8.RuneSelf
			return r == 0 || r == '\n' || r == utf8.RuneError || foldsBeyondASCII
		}
		for run := range strings.FieldsFuncSeq(string(re.Rune), unusable) {
			if len(run) > shortest(texts) {
				texts = []string{run}
			}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat, syntax.OpRepeat:
		for _, sub := range re.Sub {
			own := p.required(sub)
			optional := re.Op == syntax.OpRepeat && re.Min == 0
			if !optional && shortest(own) > shortest(texts) {
				texts = own
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			own := p.required(sub)
			texts = append(texts, own...)
			if own == nil || len(texts) > maxLiterals {
				return nil
			}
		}
	}
	return texts
}

func lowerASCII(into, text []byte) []byte {
	into = slices.Grow(into[:0], len(text))[:len(text)]
	for i, c := range text {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		into[i] = c
	}
	return into
}

// find returns where in a line the first match starts, or -1. The line has a literal, if there are any.
func (p *Pattern) find(ctx context.Context, line []byte, scratch *[]byte) int {
	var at []int
	switch {
	case p.regexp == nil && p.lower:
		*scratch = lowerASCII(*scratch, line)
		return bytes.Index(*scratch, p.literals[0].text)
	case p.regexp == nil:
		return bytes.Index(line, p.literals[0].text)
	case len(line) > longLine:
		at = p.regexp.FindReaderIndex(&cancellableRunes{ctx: ctx, text: line})
	default:
		at = p.regexp.FindIndex(line)
	}
	if at == nil || ctx.Err() != nil {
		return -1
	}
	return at[0]
}

// cancellableRunes ends a text early when its context ends, which is the only way to stop an expression.
type cancellableRunes struct {
	ctx  context.Context
	text []byte
}

func (c *cancellableRunes) ReadRune() (r rune, size int, err error) {
	if len(c.text) == 0 || len(c.text)%1024 < utf8.UTFMax && c.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRune(c.text)
	c.text = c.text[size:]
	return r, size, nil
}

// literal is a text that is found by scanning for its rarest byte, which the processor does 32 at a time.
type literal struct {
	text         []byte
	rarestByteAt int
}

// byFrequency lists the bytes of source code, roughly from the most common.
const byFrequency = " et\tarnsio0,lcud()pfm.x/_g1\"h=v:bA2Sy{}" +
	"RETIC-w3O46PLM8NDk5F[]*B97V;U'G&<>H+WX\\z!qjYK|%#`ZQ$J?@^~"

func newLiteral(text string) literal {
	l, rarest := literal{text: []byte(text)}, -1
	for i := range len(text) {
		rank := strings.IndexByte(byFrequency, text[i])
		if rank < 0 && text[i] < 0xc0 { // the first bytes of characters repeat throughout a script
			rank = len(byFrequency)
		}
		if rank > rarest {
			l.rarestByteAt, rarest = i, rank
		}
	}
	return l
}

// index returns where the literal first appears in text, or len(text).
func (l literal) index(text []byte) int {
	last := len(text) - len(l.text)
	for at, misses := 0, 0; at <= last; at, misses = at+1, misses+1 {
		if misses > 64+at/16 { // the byte is not rare here
			if found := bytes.Index(text[at:], l.text); found >= 0 {
				return at + found
			}
			break
		}
		skip := bytes.IndexByte(text[at+l.rarestByteAt:last+l.rarestByteAt+1], l.text[l.rarestByteAt])
		if skip < 0 {
			break
		}
		at += skip
		if text[at] == l.text[0] && bytes.HasPrefix(text[at:], l.text) {
			return at
		}
	}
	return len(text)
}

// candidates calls visit with the bounds of each line of text that may match, without its line end.
// scratch is reused between calls.
func (p *Pattern) candidates(text []byte, scratch *[]byte, visit func(start, end int) bool) {
	if p.lower && p.literals != nil {
		*scratch = lowerASCII(*scratch, text)
		text = *scratch
	}
	var next [maxLiterals]int // one past where each literal was last found
	for at := 0; at < len(text); {
		found := at
		if p.literals != nil {
			found = len(text)
			for i, l := range p.literals {
				if next[i] <= at {
					next[i] = 1 + at + l.index(text[at:])
				}
				found = min(found, next[i]-1)
			}
			if found == len(text) {
				return
			}
		}
		start := at + bytes.LastIndexByte(text[at:found], '\n') + 1
		end := len(text)
		if length := bytes.IndexByte(text[found:], '\n'); length >= 0 {
			end = found + length
		}
		if !visit(start, end) {
			return
		}
		at = end + 1
	}
}
