// Package editor holds the text buffers that agents and the owner share.
//
// A buffer with no unsaved text is simply its file, read when it is asked for. Unsaved text is in the
// database from the moment it is accepted, so it survives a crash.
package editor

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/project/files"
)

// The editor's limits.
const (
	MaxText    = 2 << 20
	maxUnsaved = 100
)

// Buffers are the open files.
type Buffers struct {
	db      *sql.DB
	changed func()
	watch   watch

	mu      sync.Mutex
	unsaved map[string]bool // the paths whose row in the buffers table counts
}

// Buffer is a file's current text. Its lines end in LF, whatever the file's do.
type Buffer struct {
	Text     string `json:"text"`
	Revision string `json:"revision"`
	Dirty    bool   `json:"dirty"`
	// Conflict says that the file has changed, or gone, since the unsaved text was begun.
	Conflict bool    `json:"conflict"`
	DiskText *string `json:"diskText,omitempty"` // if it is dirty

	base   string         // the revision that the unsaved text was made from
	disk   files.Text     // the zero value if there is no such text file any more
	stored *files.Version // the file that disk was read from; nil if it could not be read
}

// Open returns the buffers. changed is called after any of them changes.
func Open(db *sql.DB, changed func()) (*Buffers, error) {
	stored, err := store.Collect(context.Background(), db, func(path *string) []any { return []any{path} },
		"SELECT path FROM buffers")
	b := &Buffers{db: db, changed: changed, unsaved: map[string]bool{}}
	b.watch.changed = changed
	for _, path := range stored {
		b.unsaved[path] = true
	}
	return b, err
}

// OnWatchError has tell called when a file cannot be followed. Call it before the first Follow.
func (b *Buffers) OnWatchError(tell func(message string)) { b.watch.failed = tell }

// Close stops following the files.
func (b *Buffers) Close() { b.watch.close() }

// UnsavedPaths returns the files that have unsaved text.
func (b *Buffers) UnsavedPaths() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.unsaved))
}

// Dirty reports whether the file at a real path has unsaved text.
func (b *Buffers) Dirty(real string) bool {
	_, unsaved := b.key(files.At(real))
	return unsaved
}

// Unsaved returns an error if a file at or below one of these real paths has unsaved text. The answer
// holds for as long as the caller holds files.Lock on them.
func (b *Buffers) Unsaved(real ...string) error {
	for _, dirty := range b.UnsavedPaths() {
		for _, path := range real {
			if !paths.Inside(path, dirty) && !files.SameName(path, dirty) {
				continue
			}
			if buffer, err := b.load(files.At(dirty)); err != nil || buffer.Dirty {
				return fault.TargetBusy.Errorf("%s has unsaved text in the editor; work on that with "+
					"belay_editor_apply_edits, or save it with belay_editor_save", dirty)
			}
		}
	}
	return nil
}

func revisionOf(text string) string { return files.RevisionOf([]byte(text)) }

func readDisk(p paths.Path) (files.Text, *files.Version, error) {
	data, err := files.Load(p, MaxText)
	if files.Missing(err) {
		return files.Text{}, &files.Version{}, err
	} else if err != nil {
		return files.Text{}, nil, err
	}
	stored := &files.Version{Exists: true, Size: int64(len(data)), Data: data}
	text, err := files.Decode(p.Rel, data)
	if err == nil && !utf8.ValidString(text.Content) {
		return files.Text{}, stored, fault.Unsupported.Errorf("%s is not UTF-8 or UTF-16, "+
			"and the editor would damage it; convert it with iconv first", p.Rel)
	}
	return text, stored, err
}

// key is the path under which a file's unsaved text is kept, if it has any.
func (b *Buffers) key(p paths.Path) (path string, unsaved bool) {
	for _, path := range b.UnsavedPaths() {
		if path == p.Real || files.SameName(path, p.Real) {
			return path, true
		}
	}
	return p.Real, false
}

// load needs the file's lock.
func (b *Buffers) load(p paths.Path) (Buffer, error) {
	disk, stored, diskErr := readDisk(p)
	plain := disk.Plain()
	saved := Buffer{Text: plain, Revision: revisionOf(plain), disk: disk}
	saved.base = saved.Revision
	path, unsaved := b.key(p)
	if !unsaved {
		return saved, diskErr
	}
	buffer := Buffer{Dirty: true, disk: disk, stored: stored}
	if err := b.db.QueryRow("SELECT text, base FROM buffers WHERE path = ?", path).
		Scan(&buffer.Text, &buffer.base); err != nil {
		return buffer, err
	}
	if diskErr == nil && buffer.Text == plain { // it was saved just before a crash, or by another program
		b.dropSaved(p)
		return saved, nil
	}
	buffer.Revision = revisionOf(buffer.Text)
	buffer.Conflict = diskErr != nil || buffer.base != saved.Revision
	buffer.DiskText = &plain
	return buffer, nil
}

func (b *Buffers) keep(p paths.Path, text, base string) error {
	path, _ := b.key(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.unsaved[path] && len(b.unsaved) >= maxUnsaved {
		return fault.LimitExceeded.Errorf("%d files have unsaved text; save some first", maxUnsaved)
	}
	if _, err := b.db.Exec("INSERT OR REPLACE INTO buffers (path, text, base) VALUES (?, ?, ?)",
		path, text, base); err != nil {
		return err
	}
	b.unsaved[path] = true
	return nil
}

func (b *Buffers) drop(p paths.Path) error {
	path, unsaved := b.key(p)
	if !unsaved {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := b.db.Exec("DELETE FROM buffers WHERE path = ?", path)
	if err == nil {
		delete(b.unsaved, path)
	}
	return err
}

// dropSaved drops unsaved text that the file now holds. A full disk can keep the row, which does no harm: it is
// ignored from now on, and compared with the file again after a restart.
func (b *Buffers) dropSaved(p paths.Path) {
	if b.drop(p) != nil {
		path, _ := b.key(p)
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.unsaved, path)
	}
}

// View calls look with a file's buffer, while nothing in Belay changes it and memory is reserved to work on it.
func (b *Buffers) View(ctx context.Context, p paths.Path, look func(Buffer) error) error {
	unlock, err := files.Lock(ctx, p.Real)
	if err != nil {
		return err
	}
	defer unlock()
	size := min(files.SizeToLoad(p.Real), MaxText)
	if path, unsaved := b.key(p); unsaved {
		var unsavedSize int64
		if err := b.db.QueryRow("SELECT octet_length(text) FROM buffers WHERE path = ?", path).
			Scan(&unsavedSize); err != nil {
			return err
		}
		size += unsavedSize
	}
	release, err := files.ReserveForText(ctx, size)
	if err != nil {
		return err
	}
	defer release()
	buffer, err := b.load(p)
	if err != nil {
		return err
	}
	return look(buffer)
}

// Get returns a file's buffer.
func (b *Buffers) Get(ctx context.Context, p paths.Path) (buffer Buffer, err error) {
	err = b.View(ctx, p, func(loaded Buffer) error {
		buffer = loaded
		return nil
	})
	return buffer, err
}

// Expect fails unless the buffer has this revision; "" stands for any.
func (buffer Buffer) Expect(revision string) error {
	if revision != "" && revision != buffer.Revision {
		return fault.RevisionConflict.Errorf("the buffer has changed and is at revision %s; read it again",
			buffer.Revision)
	}
	return nil
}

// change runs work on a buffer of the expected revision, and returns the buffer as work left it.
func (b *Buffers) change(
	ctx context.Context, p paths.Path, expected string, work func(Buffer) error,
) (after Buffer, err error) {
	err = b.View(ctx, p, func(buffer Buffer) (err error) {
		if err := buffer.Expect(expected); err != nil {
			return err
		}
		if err := work(buffer); err != nil {
			return err
		}
		defer b.changed()
		after, err = b.load(p)
		return err
	})
	return after, err
}

// Edit replaces a buffer's text with what edit makes of it, and leaves that unsaved.
func (b *Buffers) Edit(
	ctx context.Context, p paths.Path, expected string, edit func(text string) (string, error),
) (Buffer, error) {
	return b.change(ctx, p, expected, func(buffer Buffer) error {
		text, err := edit(buffer.Text)
		text = strings.ReplaceAll(text, "\r\n", "\n")
		switch {
		case err != nil:
			return err
		case len(text) > MaxText:
			return errTooLarge
		case strings.Contains(text, "\x00"):
			return fault.InvalidArgument.Errorf("the text holds a NUL character, which would make the file binary")
		}
		return b.keep(p, text, buffer.base)
	})
}

var errTooLarge = &fault.Error{
	Code: fault.LimitExceeded, Message: "the file would be larger than the editor's 2 MiB; use belay_files_edit",
}

// CheckSave says why a buffer cannot be saved without loss, or returns nil.
func (buffer Buffer) CheckSave() error {
	if buffer.Conflict {
		return fault.RevisionConflict.Errorf("the file has changed on disk since this text was begun, " +
			"and both are kept; the owner chooses between them in the editor")
	}
	return nil
}

// Save has write store that revision in the file's own encoding and line ends. Only with overwrite does it
// write over a file that has changed.
func (b *Buffers) Save(
	ctx context.Context, p paths.Path, expected string, overwrite bool, write func(paths.Path, files.Content) error,
) (Buffer, error) {
	if expected == "" {
		return Buffer{}, fault.InvalidArgument.Errorf(
			"expectedRevision is empty; give the revision that is to be saved")
	}
	return b.change(ctx, p, expected, func(buffer Buffer) error {
		if err := buffer.CheckSave(); !buffer.Dirty || err != nil && !overwrite {
			return err
		}
		text, err := buffer.disk.Rewrite(buffer.Text)
		if err != nil {
			return err
		}
		data := text.Bytes()
		if len(data) > MaxText {
			return errTooLarge
		}
		if err := write(p, files.Content{Data: data, Replaces: buffer.stored}); err != nil {
			return err
		}
		b.dropSaved(p)
		return nil
	})
}

// Revert drops a file's unsaved text.
func (b *Buffers) Revert(ctx context.Context, p paths.Path) error {
	unlock, err := files.Lock(ctx, p.Real)
	if err != nil {
		return err
	}
	defer unlock()
	defer b.changed()
	return b.drop(p)
}

// Follow has changed called whenever a file changes on disk, until Unfollow.
func (b *Buffers) Follow(real string) { b.watch.add(real) }

// Unfollow ends Follow.
func (b *Buffers) Unfollow(real string) { b.watch.remove(real) }
