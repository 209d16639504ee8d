package git

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

const (
	maxPagedText = 128 << 20
	maxSnapshots = 8
	// snapshotLife is how long a text is kept after its last page was read.
	snapshotLife = 5 * time.Minute
	// pageWindow is enough to cut a page from: Page skips a partial character, and must see that more follows.
	pageWindow = clip.Body + 8
)

// query tells one paged text from another. New rules can hide more, so they are part of it.
type query struct {
	session, workspace, tool, path string
	options                        string
	rules                          *policy.CompiledRules
	sensitive                      bool
}

// snapshot is a long, redacted text whose first page has been sent. Its other pages come from here, so Git
// runs once and the pages fit together even if the files change meanwhile.
type snapshot struct {
	query
	file    *os.File // it has no name, so it goes when it is closed
	size    int
	fields  tool.Fields
	expiry  *time.Timer
	unwatch func() bool
}

// snapshots holds the most recently read ones, oldest first.
type snapshots struct {
	mu   sync.Mutex
	kept []*snapshot
}

// keep holds a snapshot until it expires or the session's life ends.
func (all *snapshots) keep(life context.Context, s *snapshot) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.kept) == maxSnapshots {
		all.remove(0)
	}
	drop := func() { all.drop(func(other *snapshot) bool { return other == s }) }
	s.expiry = time.AfterFunc(snapshotLife, drop)
	s.unwatch = context.AfterFunc(life, drop)
	all.kept = append(all.kept, s)
}

func (all *snapshots) drop(matches func(*snapshot) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if at := slices.IndexFunc(all.kept, matches); at >= 0 {
		all.remove(at)
	}
}

func (all *snapshots) remove(at int) {
	s := all.kept[at]
	s.expiry.Stop()
	s.unwatch()
	_ = s.file.Close()
	all.kept = slices.Delete(all.kept, at, at+1)
}

// page returns a later page of a text, if that is still kept.
func (all *snapshots) page(q query, offset int) (result tool.Result, found bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	at := slices.IndexFunc(all.kept, func(s *snapshot) bool { return s.query == q })
	if at < 0 || offset <= 0 {
		return result, false
	}
	s := all.kept[at]
	all.kept = append(slices.Delete(all.kept, at, at+1), s)
	s.expiry.Reset(snapshotLife)
	window := make([]byte, max(0, min(pageWindow, s.size-offset)))
	if _, err := s.file.ReadAt(window, int64(offset)); err != nil {
		return result, false
	}
	result.Fields = maps.Clone(s.fields)
	result.Body = cutPage(result.Fields, window, offset, s.size)
	return result, true
}

// cutPage returns the page at the start of window, which starts at offset in a text of this size.
func cutPage(fields tool.Fields, window []byte, offset, size int) string {
	page, next := clip.Page(string(window), 0)
	if next > 0 {
		fields["truncated"] = true
		fields["nextOffset"] = offset + next
		fields["totalBytes"] = size
	}
	return page
}

// spool takes a text as it is made. It keeps one page in memory, and a long text in a file if there is room.
type spool struct {
	folder string
	offset int // of the page
	window []byte
	size   int
	file   *os.File
}

var errTooLong = fault.LimitExceeded.Errorf(
	"the text is longer than %d MiB, and the rest is left out; name a narrower path", maxPagedText>>20)

func (s *spool) Write(p []byte) (int, error) {
	if s.size == 0 && len(p) > clip.Body { // the redactor writes a short text all at once
		s.file = unnamedFile(s.folder)
	}
	if s.file != nil {
		if _, err := s.file.Write(p); err != nil {
			s.close() // with a full disk, each page runs Git again
		}
	}
	inWindow := p[min(len(p), max(0, s.offset-s.size)):]
	s.window = append(s.window, inWindow[:min(len(inWindow), pageWindow-len(s.window))]...)
	s.size += len(p)
	if s.size > maxPagedText {
		return len(p), errTooLong
	}
	return len(p), nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		s.file = nil
	}
}

// unnamedFile returns nil if it cannot make one.
func unnamedFile(folder string) *os.File {
	_ = os.MkdirAll(folder, 0o700) // CreateTemp fails too if this does
	file, err := os.CreateTemp(folder, "")
	if err != nil {
		return nil
	}
	_ = os.Remove(file.Name()) // the next engine clears what is left
	return file
}

// paged has write make a text, and returns the page at offset. It redacts first, as the gate would miss a secret
// that two pages share.
func (t *tools) paged(v *view, q query, offset int, write func(io.Writer) error) (tool.Result, error) {
	t.snapshots.drop(func(s *snapshot) bool { return s.query == q })
	text := &spool{folder: t.opener.Scratch(), offset: offset}
	defer text.close()
	clean := redact.Text
	if q.sensitive {
		clean = redact.OwnTokens
	}
	redactor := &redact.Writer{Out: text, Clean: func(part string) (string, int) {
		if text.size == 0 && offset == 0 && len(part) <= clip.Body {
			return part, 0 // the gate redacts a whole text, and says how much
		}
		return clean(part)
	}}
	err := write(redactor)
	if err == nil {
		err = redactor.Close()
	}
	if text.size > maxPagedText {
		v.fields["note"] = errTooLong.Error()
	} else if err != nil {
		return tool.Result{}, err
	}
	if text.file != nil {
		t.snapshots.keep(v.call.Session.Life,
			&snapshot{query: q, file: text.file, size: text.size, fields: maps.Clone(v.fields)})
		text.file = nil
	}
	return tool.Result{Fields: v.fields, Body: cutPage(v.fields, text.window, offset, text.size)}, nil
}
