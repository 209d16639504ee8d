package browser

import (
	"fmt"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/integrations/browser/driver"
)

const (
	maxEntries   = 1000
	maxEntryText = 4000 // bytes
	// navigatedLevel marks where a new document begins.
	navigatedLevel = "page"
)

var (
	errorLevels = []string{"error", "exception", "rejection", driver.RequestLevel}
	otherLevels = []string{"log", "warn", navigatedLevel}
)

type entry struct {
	seq     int
	level   string
	text    string
	repeats int
}

func (e entry) isError() bool { return slices.Contains(errorLevels, e.level) }

// String indents further lines, so that a page cannot make one look like an entry of its own.
func (e entry) String() string {
	line := "[" + e.level + "] " + strings.NewReplacer("\n", "\n  ", "\r", "").Replace(e.text)
	if e.repeats > 1 {
		line += fmt.Sprintf(" (%d times)", e.repeats)
	}
	return line + "\n"
}

// log is a page's latest entries. Page.mu guards it.
type log struct {
	entries []entry
	lastSeq int
	dropped int
	errors  int // since takeErrors
}

func (l *log) add(level, text string) {
	added := entry{level: level, text: strings.Clone(clip.Head(text, maxEntryText)), repeats: 1}
	if added.isError() {
		l.errors++
	} else if !slices.Contains(otherLevels, level) {
		return
	}
	l.lastSeq++
	added.seq = l.lastSeq
	if last := len(l.entries) - 1; last >= 0 && l.entries[last].level == level && l.entries[last].text == added.text {
		l.entries[last].seq = added.seq
		l.entries[last].repeats++
		return
	}
	if len(l.entries) == maxEntries {
		// Ordinary messages are dropped first, so that they cannot push out an error.
		oldest := max(0, slices.IndexFunc(l.entries[:maxEntries/2], func(e entry) bool { return !e.isError() }))
		l.entries = slices.Delete(l.entries, oldest, oldest+1)
		l.dropped++
	}
	l.entries = append(l.entries, added)
}

func (l *log) takeErrors() (count int) {
	count, l.errors = l.errors, 0
	return count
}

// LogQuery chooses log entries.
type LogQuery struct {
	After  int // a cursor
	Errors bool
	Find   string
}

// Logs is the newest of the entries asked for, oldest first.
type Logs struct {
	Text    string
	Cursor  int
	Omitted int // older ones that did not fit
	Dropped int // those that the page's log no longer holds
}

// Logs returns the page's log. It asks nothing of the page, so it works on one that hangs.
func (p *Page) Logs(query LogQuery) Logs {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log.takeErrors()
	return p.log.read(query)
}

func (l *log) read(query LogQuery) Logs {
	logs := Logs{Cursor: l.lastSeq, Dropped: l.dropped}
	find := strings.ToLower(query.Find)
	var lines []string
	size := 0
	for _, e := range slices.Backward(l.entries) {
		if query.Errors && !e.isError() {
			continue
		}
		if e.seq <= query.After || !strings.Contains(strings.ToLower(e.text), find) {
			continue
		}
		line := clip.Head(e.String(), clip.Body)
		size += len(line)
		if size > clip.Body {
			logs.Omitted++
		} else {
			lines = append(lines, line)
		}
	}
	slices.Reverse(lines)
	logs.Text = strings.Join(lines, "")
	return logs
}
