package checkpoint

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
	"belay/engine/internal/project/files"
)

// This file moves the undo journal of database 5 into steps: the table undo, and the copies in the folder undo.

type journalRow struct {
	time               int64
	session, operation string
	path, movedTo      string
	trashed            bool
	before, after      string // absent, folder, "file SHA-256", "link TARGET", or unknown
	mode, afterMode    uint16
	copy               string
	pending, reversal  bool
}

// journalImport goes through the rows from the newest, and so back in time.
type journalImport struct {
	store *Store
	keep  reader
	then  map[string]state // what paths held at that point, where it differs from the disk
}

func (s *Store) importJournal() error {
	rows, err := store.Collect(context.Background(), s.DB, func(r *journalRow) []any {
		return []any{
			&r.time, &r.session, &r.operation, &r.path, &r.movedTo, &r.trashed, &r.before, &r.after, &r.mode,
			&r.afterMode, &r.copy, &r.pending, &r.reversal,
		}
	}, `SELECT time, session, operation, path, moved_to, trashed, before, after, mode, new_mode, copy, pending, reversal
		FROM undo ORDER BY seq DESC`)
	if err != nil || len(rows) == 0 {
		return err
	}
	contents, err := s.contents()
	if err != nil {
		return err
	}
	in := journalImport{s, contents.Put, map[string]state{}}
	var steps []*step
	for _, row := range rows {
		changes, err := in.changesOf(row)
		if err != nil {
			return err
		}
		steps = in.add(steps, row, changes)
	}
	if err := contents.Sync(); err != nil {
		return err
	}
	err = store.Transact(context.Background(), s.DB, func(tx *sql.Tx) error {
		for _, st := range slices.Backward(steps) {
			if err := st.save(tx); err != nil {
				return err
			}
		}
		_, err := tx.Exec("DELETE FROM undo")
		return err
	})
	if err != nil {
		return err
	}
	s.unsynced.Store(true)
	if err := s.sync(); err != nil {
		return err
	}
	for _, row := range rows {
		if row.copy != "" {
			_ = os.Remove(s.journalCopy(row.copy))
			_ = os.Remove(s.journalCopy(row.copy + ".next"))
		}
	}
	_ = os.Remove(s.journalCopy("")) // it stays if it holds copies that no row named
	return nil
}

func (s *Store) journalCopy(name string) string {
	return filepath.Join(s.Home, "undo", filepath.Base("/"+name))
}

// add puts a row's changes into the step of its operation, or into an earlier one if that names a path already.
func (in journalImport) add(steps []*step, row journalRow, changes []change) []*step {
	if n := len(steps); n > 0 && steps[n-1].id == row.operation && len(changes) == 1 &&
		!slices.ContainsFunc(steps[n-1].changes, func(c change) bool { return c.path == changes[0].path }) {
		steps[n-1].changes = append(changes, steps[n-1].changes...)
		return steps
	}
	root := ""
	for _, known := range in.store.Known {
		if len(known) > len(root) && (paths.Inside(known, row.path) || paths.Inside(known, row.movedTo)) {
			root = known
		}
	}
	if root == "" {
		root = filepath.Dir(row.path)
	}
	st := newStep(kindEdit, Author{Root: root, Session: row.session, Operation: row.operation}, changes)
	st.time = row.time
	st.pending = row.pending
	st.heading.Summary = "change " + files.Quoted(relative(root, row.path))
	if row.reversal && !row.pending {
		st.kind, st.heading.Summary = kindUndo, "undo"
	}
	return append(steps, st)
}

func (in journalImport) changesOf(row journalRow) ([]change, error) {
	if row.movedTo != "" {
		return in.moveOf(row)
	}
	c := change{path: row.path}
	var err error
	c.before, err = in.stateOf(row.before, row.mode, in.store.journalCopy(row.copy))
	if err != nil {
		return nil, err
	}
	after := row.path // the new content is in the next row's copy, which is stored by now, or still in the file
	if row.pending && files.Exists(in.store.journalCopy(row.copy+".next")) {
		after = in.store.journalCopy(row.copy + ".next")
	}
	c.after, err = in.stateOf(row.after, row.afterMode, after)
	if now, _ := readPath(row.path, 0, hashOnly); c.after.kind == folder && now.kind == folder {
		c.after.mode = now.mode
	} else if c.after.kind == file {
		c.inPlace = hasOtherNames(&now.stat)
	}
	in.then[c.path] = c.before
	return []change{c}, err
}

// stateOf reads a stamp. The content of a file is stored from source, if that still has it.
func (in journalImport) stateOf(stamp string, mode uint16, source string) (s state, err error) {
	switch word, rest, _ := strings.Cut(stamp, " "); word {
	case "absent":
	case "folder":
		s = state{kind: folder, mode: 0o755}
	case "link":
		s.kind = link
		s.hash, s.size, err = in.keep(strings.NewReader(rest))
	case "file":
		s = state{kind: file, mode: mode}
		sum, _ := hex.DecodeString(rest)
		copy(s.hash[:], sum)
		if data, err := files.Load(files.At(source), MaxFile); err == nil {
			s.size = int64(len(data))
			_, _, err = in.keep(bytes.NewReader(data))
			return s, err
		}
	default:
		s.kind = unkeptFile
	}
	return s, err
}

// moveOf lists what was moved, since the row names only the top of it.
func (in journalImport) moveOf(row journalRow) (changes []change, err error) {
	onDisk, err := in.store.snapshot(row.movedTo)
	if err != nil && !os.IsPermission(err) {
		return nil, err
	}
	moved := map[string]state{}
	for _, c := range onDisk {
		moved[c.path] = c.before
	}
	for path, s := range in.then {
		if paths.Inside(row.movedTo, path) {
			moved[path] = s
		}
	}
	if !moved[row.movedTo].exists() { // the Trash has been emptied
		return []change{{path: row.path, before: state{kind: unkeptFile}}}, nil
	}
	for to, s := range moved {
		if from := row.path + to[len(row.movedTo):]; s.exists() {
			changes = append(changes, change{path: from, before: s, inTrash: row.trashed && row.reversal},
				change{path: to, after: s, inTrash: row.trashed && !row.reversal})
			in.then[from], in.then[to] = s, state{}
		}
	}
	if row.trashed && !row.reversal {
		changes = append(changes, trashNote(row.movedTo, in.keep)...)
	}
	slices.SortFunc(changes, func(a, b change) int { return paths.Compare(a.path, b.path) })
	return changes, nil
}
