package files

import (
	"strings"
)

// LineEnds returns lf, crlf, cr or mixed.
func LineEnds(content string) string {
	if strings.IndexByte(content, '\r') < 0 {
		return "lf"
	}
	switch lf, crlf := strings.Count(content, "\n"), strings.Count(content, "\r\n"); {
	case lf == 0:
		return "cr"
	case crlf == 0:
		return "lf"
	case crlf == lf:
		return "crlf"
	}
	return "mixed"
}

// storedSize returns how many bytes of content make n bytes of its plain form.
func storedSize(content string, n int) int {
	for at := 0; ; {
		crlf := strings.Index(content[at:min(len(content), at+n+1)], "\r\n")
		if crlf < 0 || crlf >= n {
			return at + n
		}
		at, n = at+crlf+2, n-crlf-1
	}
}

func usualEnd(content string) string {
	switch {
	case LineEnds(content) == "cr":
		return "\r"
	case 2*strings.Count(content, "\r\n") > strings.Count(content, "\n"):
		return "\r\n"
	}
	return "\n"
}

// firstLine returns the size and the end of the first line of content. One with no end gets otherwise.
func firstLine(content, otherwise string) (size int, end string) {
	switch at := strings.IndexByte(content, '\n'); {
	case at < 0:
		return len(content), otherwise
	case at > 0 && content[at-1] == '\r':
		return at + 1, "\r\n"
	default:
		return at + 1, "\n"
	}
}

// withEnds gives next the line ends of the text that it replaces. Where those are mixed, a line that was
// there keeps its own, and another takes that of the line that it replaces.
func withEnds(next, old, usual string) string {
	if LineEnds(old) != "mixed" {
		return strings.ReplaceAll(next, "\n", usual)
	}
	c := &endCopier{old: old, next: next, end: usual}
	c.out.Grow(len(next) + strings.Count(next, "\n"))
	for s := range segments(strings.ReplaceAll(old, "\r\n", "\n"), next, sameRun) {
		for len(next)-len(c.next) < s.nextAt {
			c.keep()
		}
		c.follow(s)
	}
	for c.next != "" {
		c.keep()
	}
	return c.out.String()
}

// endCopier goes through an old text and a new one in step, and writes the new lines with the old ends.
type endCopier struct {
	old, next string // what is left of each
	end       string // of the last old line
	dropped   []string
	out       strings.Builder
}

// follow goes through the lines of a segment.
func (c *endCopier) follow(s segment) {
	oldLeft := countLines(s.old)
	nextLeft := countLines(s.next)
	if len(s.old)+len(s.next) <= maxCompared {
		done := 0 // old lines
		for _, h := range hunks(s.old, s.next) {
			for ; done < h.oldSkipped; done++ {
				c.keep()
				nextLeft--
			}
			for line := range strings.Lines(h.body) {
				switch line[0] {
				case ' ':
					c.keep()
					done, nextLeft = done+1, nextLeft-1
				case '-':
					c.drop()
					done++
				case '+':
					c.add()
					nextLeft--
				}
			}
		}
		oldLeft -= done
	}
	for ; oldLeft > 0 && nextLeft > 0; oldLeft, nextLeft = oldLeft-1, nextLeft-1 {
		c.keep()
	}
	for range oldLeft {
		c.drop()
	}
	for range nextLeft {
		c.add()
	}
	c.dropped = nil
}

func (c *endCopier) skipOldLine() {
	var size int
	size, c.end = firstLine(c.old, c.end)
	c.old = c.old[size:]
}

func (c *endCopier) keep() {
	c.skipOldLine()
	c.dropped = nil
	c.write(c.end)
}

func (c *endCopier) drop() {
	c.skipOldLine()
	c.dropped = append(c.dropped, c.end)
}

func (c *endCopier) add() {
	if len(c.dropped) == 0 { // it stands before an old line, which is not searched to its end if it is long
		_, end := firstLine(c.old[:min(len(c.old), 4096)], c.end)
		c.write(end)
		return
	}
	c.write(c.dropped[0])
	if len(c.dropped) > 1 {
		c.dropped = c.dropped[1:]
	}
}

func (c *endCopier) write(end string) {
	line, rest, ended := strings.Cut(c.next, "\n")
	c.out.WriteString(line)
	if ended {
		c.out.WriteString(end)
	}
	c.next = rest
}
