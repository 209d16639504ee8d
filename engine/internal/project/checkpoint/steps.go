package checkpoint

import (
	"context"
	"database/sql"
	"encoding/json"
	"strconv"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/store"
)

// The kinds of step.
const (
	kindEdit    = "edit"    // a tool's own write
	kindCommand = "command" // what changed while a command ran
	kindUndo    = "undo"
	kindBetween = "between" // what changed while no call ran: the owner's work, or a program's that was left running
	kindRemoved = "removed" // a file that runs by itself, which a command made and the sandbox took out
)

// Conditions that every undo asks for. Each has an index, which repeats its words.
const (
	removedSteps      = "kind = 'removed'"
	stepsBesideOthers = `undone < total AND NOT unlisted AND heading LIKE '%"beside":%'`
)

// maxNamed is how many paths a step's heading names.
const maxNamed = 50

// change is what a step did to one path.
type change struct {
	path          string
	before, after state
	undone        bool
	inTrash       bool    // the path is in the user's Trash, and is shown to nobody
	inPlace       bool    // a tool wrote the file through one of its hard links, and an undo does the same
	reverses      []int64 // in an undo: the steps whose change of this path it took back
}

// losesContent reports whether something that is not kept was changed or removed.
func (c change) losesContent() bool { return c.before.isUnkept() && !c.inTrash }

// isFile reports whether the change counts as one of a file, for people.
func (c change) isFile() bool {
	isFile := func(s state) bool { return s.hasContent() || s.kind == unkeptFile }
	if c.inTrash || c.before.same(c.after) || c.before.isUnkept() || gitFolderOf(c.path) != "" {
		return false
	}
	return isFile(c.before) || isFile(c.after)
}

// step is a row of checkpoint_steps. An operation has several if others ran beside it.
type step struct {
	seq      int64
	time     int64
	root     string
	folderID string // tells the root from another folder of the same name
	kind     string
	session  string
	id       string // the operation's
	unlisted bool
	pending  bool
	pruned   bool
	total    int // changes
	undone   int
	heading  heading
	changes  []change
}

// heading is what the timeline shows of a step. It stays when the step is pruned.
type heading struct {
	Label       string   `json:"label,omitempty"`
	Tool        string   `json:"tool,omitempty"`
	Summary     string   `json:"summary,omitempty"`
	Files       int      `json:"files,omitempty"`
	Path        string   `json:"path,omitempty"`
	Git         bool     `json:"git,omitempty"`
	NotKept     []string `json:"notKept,omitempty"`
	Interrupted bool     `json:"interrupted,omitempty"`
	// Beside lists the other operations that were running, and so may have made these changes.
	Beside []peer `json:"beside,omitempty"`
}

type peer struct {
	Session   string `json:"session"`
	Operation string `json:"operation"`
}

func newStep(kind string, by Author, changes []change) *step {
	return &step{
		time: time.Now().UnixMilli(), root: by.Root, folderID: folderID(by.Root), kind: kind, session: by.Session,
		id: by.Operation, changes: changes,
		heading: heading{Label: by.Label, Tool: by.Tool, Summary: shortened(by.Summary)},
	}
}

func shortened(summary string) string { return clip.Line(summary, 300) }

// count brings what the row says of its changes up to date.
func (st *step) count() {
	h := &st.heading
	st.total = 0
	st.undone = 0
	h.Files = 0
	h.Path = ""
	h.Git = false
	h.NotKept = nil
	moved := movedUnkept(st.changes)
	for _, c := range st.changes {
		if c.inTrash {
			continue
		}
		st.total++
		if c.undone {
			st.undone++
		}
		name := relative(st.root, c.path)
		switch {
		case c.losesContent() && !moved[c.before.hash]:
			if len(h.NotKept) < maxNamed {
				h.NotKept = append(h.NotKept, name)
			}
		case gitFolderOf(c.path) != "":
			h.Git = h.Git || !c.before.same(c.after)
		case c.isFile():
			h.Files++
			if h.Files == 1 {
				h.Path = name
			}
		case h.Path == "":
			h.Path = name
		}
	}
}

// save inserts or replaces the step's row. A step with no changes has none.
func (st *step) save(tx *sql.Tx) error {
	if len(st.changes) == 0 {
		_, err := tx.Exec("DELETE FROM checkpoint_steps WHERE seq = ?", st.seq)
		return err
	}
	st.count()
	heading, err := json.Marshal(st.heading)
	if err != nil {
		return err
	}
	return tx.QueryRow(`INSERT OR REPLACE INTO checkpoint_steps
		(seq, time, root, folder, kind, session, operation, unlisted, pending, pruned, total, undone, heading, changes)
		VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?) RETURNING seq`,
		st.seq, st.time, st.root, st.folderID, st.kind, st.session, st.id, st.unlisted, st.pending, st.total,
		st.undone, string(heading), encodeChanges(st.root, st.changes)).Scan(&st.seq)
}

func (s *Store) record(st *step) error {
	err := s.transact(st.save)
	if err == nil && !st.pending {
		s.recorded()
	}
	return err
}

// headings returns the steps that a condition selects, newest first, without their changes.
func (s *Store) headings(where string, args ...any) ([]*step, error) {
	return s.firstHeadings(-1, where, args...)
}

func (s *Store) firstHeadings(limit int, where string, args ...any) (steps []*step, err error) {
	type row struct {
		step
		text []byte
	}
	rows, err := store.Collect(context.Background(), s.DB, func(r *row) []any {
		return []any{
			&r.seq, &r.time, &r.root, &r.folderID, &r.kind, &r.session, &r.id, &r.unlisted, &r.pending, &r.pruned,
			&r.total, &r.undone, &r.text,
		}
	}, `SELECT seq, time, root, folder, kind, session, operation, unlisted, pending, pruned, total, undone, heading
		FROM checkpoint_steps WHERE `+where+` ORDER BY seq DESC LIMIT `+strconv.Itoa(limit), args...)
	for _, r := range rows {
		_ = json.Unmarshal(r.text, &r.heading) // a damaged heading only lacks its words
		steps = append(steps, &r.step)
	}
	return steps, err
}

// loadChanges reads a step's changes. A step whose record is damaged counts as pruned.
func (s *Store) loadChanges(st *step) error {
	stored, err := store.Collect(context.Background(), s.DB, func(data *[]byte) []any { return []any{data} },
		"SELECT changes FROM checkpoint_steps WHERE seq = ? AND NOT pruned", st.seq)
	if err != nil {
		return err
	}
	st.changes, st.pruned = nil, true
	if len(stored) == 1 {
		if changes, err := decodeChanges(st.root, stored[0]); err == nil {
			st.changes, st.pruned = changes, false
		}
	}
	return nil
}

// steps is headings with the changes.
func (s *Store) steps(where string, args ...any) ([]*step, error) {
	steps, err := s.headings(where, args...)
	for _, st := range steps {
		if err := s.loadChanges(st); err != nil {
			return nil, err
		}
	}
	return steps, err
}
