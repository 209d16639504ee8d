package files

import (
	"iter"
	"strings"
)

const (
	contextLines = 3
	// sameRun is how many equal lines end a segment: the context of two, and one between.
	sameRun     = 2*contextLines + 1
	firstWindow = 32
	lastWindow  = 16384
)

// segment is a run of whole lines in which two texts differ.
type segment struct {
	old, next     string
	oldAt, nextAt int // where it starts in each text
}

// segments finds where two texts differ, in linear time and little memory however large they are.
// Between segments the texts are equal. A segment may hold equal lines too, and ends in this many of them,
// which is at most sameRun.
func segments(old, next string, equalLines int) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		tail := sameLinesAtEnd(old, next)
		for oldAt, nextAt := 0, 0; ; {
			same := strings.LastIndexByte(old[oldAt:oldAt+samePrefix(old[oldAt:], next[nextAt:])], '\n') + 1
			oldAt, nextAt = oldAt+same, nextAt+same
			if oldAt == len(old) && nextAt == len(next) {
				return
			}
			oldSize, nextSize, found := differingLines(old[oldAt:], next[nextAt:])
			if found {
				equal := skipLines(old[oldAt+oldSize:], equalLines)
				oldSize, nextSize = oldSize+equal, nextSize+equal
			} else { // a very long change does not take in the equal end of the texts
				equal := min(tail, len(old)-oldAt, len(next)-nextAt)
				oldSize = min(oldSize, len(old)-oldAt-equal)
				nextSize = min(nextSize, len(next)-nextAt-equal)
			}
			if !yield(segment{old[oldAt : oldAt+oldSize], next[nextAt : nextAt+nextSize], oldAt, nextAt}) {
				return
			}
			oldAt, nextAt = oldAt+oldSize, nextAt+nextSize
		}
	}
}

func samePrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func sameSuffix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// sameLinesAtEnd returns the size of the whole lines in which both texts end.
func sameLinesAtEnd(a, b string) int {
	n := sameSuffix(a, b)
	startsLine := func(text string) bool { return n == len(text) || text[len(text)-n-1] == '\n' }
	if startsLine(a) && startsLine(b) {
		return n
	}
	return n - skipLines(a[len(a)-n:], 1)
}

// differingLines returns how many bytes of each text come before the nearest run of equal lines, or the end.
// It looks in a window that grows, and if the last has no such run, it returns that window.
func differingLines(old, next string) (oldSize, nextSize int, found bool) {
	for window := firstWindow; ; window *= 8 {
		oldStarts := lineStarts(old, window)
		nextStarts := lineStarts(next, window)
		firstLineOf := map[string]int{}
		for i := len(oldStarts) - 1 - sameRun; i >= 0; i-- {
			firstLineOf[old[oldStarts[i]:oldStarts[i+sameRun]]] = i
		}
		oldSize = oldStarts[len(oldStarts)-1]
		nextSize = nextStarts[len(nextStarts)-1]
		fewest := 2 * window
		for j := 0; j+sameRun < len(nextStarts) && j < fewest; j++ {
			if i, same := firstLineOf[next[nextStarts[j]:nextStarts[j+sameRun]]]; same && i+j < fewest {
				oldSize = oldStarts[i]
				nextSize = nextStarts[j]
				fewest = i + j
				found = true
			}
		}
		found = found || oldSize == len(old) && nextSize == len(next)
		if found || window >= lastWindow {
			return oldSize, nextSize, found
		}
	}
}

// lineStarts returns where the first lines of a text start, and where the last of them ends.
func lineStarts(text string, lines int) []int {
	starts := []int{0}
	for at := 0; at < len(text) && len(starts) <= lines; {
		at += skipLines(text[at:], 1)
		starts = append(starts, at)
	}
	return starts
}
