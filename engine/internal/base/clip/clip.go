// Package clip cuts text to a size without splitting a character.
package clip

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Body is the default size of a result's body, in bytes.
const Body = 10_000

// Head returns at most n bytes from the start of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Tail returns at most n bytes from the end of s.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	at := len(s) - n
	for at < len(s) && !utf8.RuneStart(s[at]) {
		at++
	}
	return s[at:]
}

// Lines returns at most n bytes from the start of s, ending at a line end where there is one.
func Lines(s string, n int) (head string, cut bool) {
	if len(s) <= n {
		return s, false
	}
	head = Head(s, n)
	if end := strings.LastIndexByte(head, '\n'); end >= 0 {
		head = head[:end+1]
	}
	return head, true
}

// LinesWithNote is Lines, with a last line that says how much was left out.
func LinesWithNote(s string, n int) string {
	head, cut := Lines(s, n)
	if !cut {
		return s
	}
	return fmt.Sprintf("%s\n[%d more bytes are not shown]", head, len(s)-len(head))
}

// Line returns the first line of s in at most n bytes, with an ellipsis if anything was left out.
func Line(s string, n int) string {
	first, rest, _ := strings.Cut(s, "\n")
	if rest == "" && len(first) <= n {
		return first
	}
	return Head(first, n) + "…"
}
