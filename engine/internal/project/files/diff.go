package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/redact"
)

const (
	maxDiff = 200 << 10
	// maxCompared is the most text that is compared line by line in one piece, which takes many times its size.
	maxCompared = 256 << 10
	// shownAround is how much of a very long line is shown on each side of a change.
	shownAround = 200
)

// hunk is one part of a unified diff.
type hunk struct {
	oldSkipped, oldLines, nextSkipped, nextLines int
	body                                         string
}

// hunks compares two texts of at most maxCompared bytes together.
func hunks(old, next string) (all []hunk) {
	patch := strings.TrimSuffix(string(diff.Diff("a", []byte(old), "b", []byte(next))), "\n")
	for _, text := range strings.Split(patch, "\n@@ ")[1:] {
		header, body, _ := strings.Cut(text, "\n")
		h := hunk{body: body + "\n"}
		_, _ = fmt.Sscanf(header, "-%d,%d +%d,%d", &h.oldSkipped, &h.oldLines, &h.nextSkipped, &h.nextLines)
		// A side with lines is numbered by its first, and one without by the line before.
		h.oldSkipped -= min(h.oldLines, 1)
		h.nextSkipped -= min(h.nextLines, 1)
		all = append(all, h)
	}
	return all
}

// Diff returns a unified diff for a card. It needs little memory for texts of any size.
// Whatever it leaves out, a line that starts with a backslash says so.
func Diff(name, old, next string) string {
	if old == next {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "--- a/%s\n+++ b/%[1]s\n", Quoted(name))
	parts := segments(old, next, 0)
	if len(old)+len(next) <= maxCompared {
		parts = slices.Values([]segment{{old: old, next: next}})
	}
	var last segment
	oldLine, nextLine := 0, 0
	for s := range parts {
		if out.Len() > maxDiff {
			break
		}
		s = s.withContext(old, next)
		oldLine += countBetween(old, last.oldAt, s.oldAt)
		nextLine += countBetween(next, last.nextAt, s.nextAt)
		last = s
		s, shortened := s.shortened()
		for _, h := range hunks(s.old, s.next) {
			fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s", oldLine+h.oldSkipped+min(h.oldLines, 1), h.oldLines,
				nextLine+h.nextSkipped+min(h.nextLines, 1), h.nextLines, h.body)
		}
		if shortened != "" {
			out.WriteString("\\ " + shortened + "\n")
		}
	}
	shown, cut := clip.Lines(out.String(), maxDiff)
	if cut {
		shown += fmt.Sprintf("\\ the rest of this change is not shown; the text goes from %d to %d bytes\n",
			len(old), len(next))
	}
	return strings.Clone(strings.ToValidUTF8(shown, "\ufffd"))
}

// countBetween counts the line ends between two places, and is negative if to comes first.
func countBetween(text string, from, to int) int {
	if to < from {
		return -countBetween(text, to, from)
	}
	return strings.Count(text[from:to], "\n")
}

// withContext adds the equal lines around a segment of old and next, unless they are very long.
func (s segment) withContext(old, next string) segment {
	const longest = 4 << 10
	oldEnd := s.oldAt + len(s.old)
	nextEnd := s.nextAt + len(s.next)
	for range contextLines {
		before := old[max(s.oldAt-longest, 0):s.oldAt]
		line := before[strings.LastIndexByte(strings.TrimSuffix(before, "\n"), '\n')+1:]
		earlier, shared := strings.CutSuffix(next[:s.nextAt], line)
		startsLine := earlier == "" || strings.HasSuffix(earlier, "\n")
		if len(line) < longest && shared && startsLine {
			s.oldAt -= len(line)
			s.nextAt -= len(line)
		}
		after := old[oldEnd:min(oldEnd+longest, len(old))]
		line = after[:skipLines(after, 1)]
		later, shared := strings.CutPrefix(next[nextEnd:], line)
		endsLine := later == "" || strings.HasSuffix(line, "\n")
		if len(line) < longest && shared && endsLine {
			oldEnd += len(line)
			nextEnd += len(line)
		}
	}
	s.old = old[s.oldAt:oldEnd]
	s.next = next[s.nextAt:nextEnd]
	return s
}

// shortened cuts a segment that is too large to compare, and says what it left out.
func (s segment) shortened() (_ segment, note string) {
	if len(s.old)+len(s.next) <= maxCompared {
		return s, ""
	}
	start := samePrefix(s.old, s.next)
	lineStart := strings.LastIndexByte(s.old[:start], '\n') + 1
	end := max(sameSuffix(s.old[start:], s.next[start:])-shownAround, 0)
	hidden := 0
	shorten := func(text string) string {
		changed := text[max(lineStart, start-shownAround) : len(text)-end]
		shown := changed[:min(len(changed), maxDiff/3)]
		hidden += len(changed) - len(shown)
		if end > 0 || len(shown) < len(changed) {
			shown += "…\n"
		}
		if start-shownAround > lineStart {
			shown = "…" + shown
		}
		return text[:lineStart] + shown
	}
	s.old, s.next = shorten(s.old), shorten(s.next)
	if hidden > 0 {
		return s, fmt.Sprintf("%d more bytes of this change are not shown", hidden)
	}
	return s, "… stands for text that does not change"
}

// Quoted returns a name as it is, or in quotes if it could be read as more than a name in a list of lines.
func Quoted(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0x7f || r == '"' || r == '\ufffd' }) {
		return fmt.Sprintf("%q", name)
	}
	return name
}

// HoldsSecret reports whether a read of this text would be redacted.
func HoldsSecret(text string) bool {
	_, secrets := redact.Text(text)
	return secrets > 0
}
