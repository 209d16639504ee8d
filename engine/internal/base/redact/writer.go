package redact

import (
	"io"
	"strings"
)

// chunk is how much text a Writer gathers before it passes most of it on.
const chunk = 256 << 10

// Writer redacts a text of any length in bounded memory. It cuts the text only between secrets.
type Writer struct {
	Out   io.Writer
	Clean func(string) (string, int) // Text or OwnTokens
	held  []byte
}

// Write takes the next part of the text.
func (w *Writer) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	if len(w.held) < chunk {
		return len(p), nil
	}
	text := string(w.held)
	cut := safeCut(text, len(text)-2*maxKey)
	w.held = append(w.held[:0], text[cut:]...)
	return len(p), w.writeClean(text[:cut])
}

// Close passes on the rest.
func (w *Writer) Close() error { return w.writeClean(string(w.held)) }

func (w *Writer) writeClean(text string) error {
	clean, _ := w.Clean(text)
	_, err := io.WriteString(w.Out, clean)
	return err
}

// safeCut returns a place near at that is inside no token and no private key.
func safeCut(text string, at int) int {
	at = betweenTokens(text, at)
	if !strings.Contains(text[at-maxKey-maxToken:], "PRIVATE KEY") {
		return at
	}
	var before, after []int // the nearest fences
	for _, fence := range keyBoundary().FindAllStringSubmatchIndex(text, -1) {
		if fence[0] >= at {
			after = fence
			break
		}
		before = fence
	}
	begins := func(fence []int) bool { return text[fence[2]] == 'B' }
	if before != nil && begins(before) && at <= before[1]+maxKey {
		return before[0]
	}
	if after != nil && !begins(after) { // a key whose start is missing
		at = min(at, betweenTokens(text, after[0]-maxKey))
	}
	if before != nil {
		return max(at, before[1])
	}
	return at
}

func betweenTokens(text string, at int) int {
	if gap := strings.LastIndexAny(text[at-maxToken:at], "\n\t \",;"); gap >= 0 {
		return at - maxToken + gap + 1
	}
	return at
}
