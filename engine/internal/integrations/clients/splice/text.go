package splice

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
)

const (
	blanks = " \t"
	breaks = "\r\n"
)

// lineEnd returns the line end that a text uses first.
func lineEnd(text string) string {
	at := strings.IndexAny(text, breaks)
	if at < 0 {
		return "\n"
	}
	return text[at:afterBreak(text, at)]
}

// afterBreak returns the offset past the line end at this offset, if one is there.
func afterBreak(text string, at int) int {
	if strings.HasPrefix(text[at:], "\r\n") {
		return at + 2
	} else if at < len(text) && strings.Contains(breaks, text[at:at+1]) {
		return at + 1
	}
	return at
}

func startOfLine(text string, at int) int { return strings.LastIndexAny(text[:at], breaks) + 1 }

func endOfLine(text string, at int) int {
	if n := strings.IndexAny(text[at:], breaks); n >= 0 {
		return at + n
	}
	return len(text)
}

func nextLine(text string, at int) int { return afterBreak(text, endOfLine(text, at)) }

// skip returns the first offset from at whose byte is not in set.
func skip(text string, at int, set string) int {
	return len(text) - len(strings.TrimLeft(text[at:], set))
}

// indentation returns the blanks that start the line of this offset.
func indentation(text string, at int) string {
	start := startOfLine(text, at)
	return text[start:skip(text, start, blanks)]
}

func startsLine(text string, at int) bool { return skip(text, startOfLine(text, at), blanks) == at }

func errorAt(text string, at int, format string, args ...any) error {
	line := 1 + strings.Count(text[:at], lineEnd(text)[len(lineEnd(text))-1:])
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

// insertLines puts lines, each ending in LF, at the start of a line or the end of the text.
func insertLines(text string, at int, lines string) string {
	if startOfLine(text, at) != at {
		lines = "\n" + lines
	}
	return text[:at] + strings.ReplaceAll(lines, "\n", lineEnd(text)) + text[at:]
}

// cut removes a span, and its line too if nothing else is on it.
func cut(text string, from, to int) string {
	to = skip(text, to, blanks)
	if startsLine(text, from) && to == endOfLine(text, to) {
		from = startOfLine(text, from)
		to = nextLine(text, to)
	}
	return text[:from] + text[to:]
}

// maxBraces bounds the search for the end of an entry that is written in braces.
const maxBraces = 32

// cutsToBrace removes from an offset to each closing brace in turn, with a comma on either side. It serves
// the parsers that say where an inline table starts, but not where it ends.
func cutsToBrace(text string, from int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for to, tries := from, 0; tries < maxBraces && strings.Contains(text[to:], "}"); tries++ {
			to += strings.Index(text[to:], "}") + 1
			next := skip(text, to, blanks+breaks)
			before := strings.TrimRight(text[:from], blanks)
			edited := cut(text, from, to)
			if strings.HasPrefix(text[next:], ",") {
				edited = cut(text, from, next+1)
			} else if strings.HasSuffix(before, ",") {
				edited = before[:len(before)-1] + text[to:]
			}
			if !yield(edited) {
				return
			}
		}
	}
}

// difference returns the span in which after differs from before, in whole characters.
func difference(before, after string) Undo {
	head, tail := 0, 0
	for head < len(before) && head < len(after) && before[head] == after[head] {
		head++
	}
	for head > 0 && head < len(after) && !utf8.RuneStart(after[head]) {
		head--
	}
	before, after = before[head:], after[head:]
	for tail < len(before) && tail < len(after) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(after[len(after)-tail]) {
		tail--
	}
	return Undo{Added: after[:len(after)-tail], Replaced: before[:len(before)-tail]}
}
