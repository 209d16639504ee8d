package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"belay/engine/hostproto"
	"belay/engine/internal/base/store"
)

// MaxList is the most entries that one List returns.
const MaxList = 5_000

// maxFolded is how many repeats one List folds, since hosts ask again after every call.
const maxFolded = 500

const damagedSummary = "this entry is damaged"

const listQuery = `
SELECT seq, time, entry,
	coalesce((SELECT entry FROM activity WHERE about = a.seq AND about != 0 ORDER BY seq DESC LIMIT 1), '{}')
FROM activity AS a WHERE +about = 0 AND seq < ?1 AND seq > ?2
	AND (?3 = '' OR entry ->> 'sessionId' = ?3)
	AND (?4 = '' OR entry ->> 'tool' IN (?4, 'belay_' || ?4))
	AND (?5 = '' OR entry ->> 'decision' = ?5)
	AND (NOT ?6 OR coalesce(entry ->> 'summary', entry ->> 'code') NOT NULL
		AND (entry ->> 'sessionId' NOT NULL OR entry ->> 'decision' = 'deny'))
ORDER BY seq DESC LIMIT ?7`

// List returns entries in their latest state, newest first.
func (l *Log) List(ctx context.Context, q hostproto.ActivityQuery) ([]hostproto.Entry, error) {
	_ = l.Flush() // with a full disk, what was written can still be read
	if err := checkQuery(q); err != nil {
		return nil, err
	}
	if q.Limit <= 0 {
		q.Limit = 100
	}
	q.Limit = min(q.Limit, MaxList)
	wanted := newFilter(q)
	var entries []hostproto.Entry
	folded := 0
	for row, err := range l.newestRows(ctx, q) {
		if err != nil {
			return nil, err
		}
		if !wanted.mayMatch(row) {
			continue
		}
		entry := l.entryOf(row)
		// Asking about undo costs more than the rest, so it comes last unless it can change the match.
		if wanted.dependsOnUndo {
			l.addUndoState(&entry)
		}
		if !wanted.matches(&entry) {
			continue
		}
		if !wanted.dependsOnUndo {
			l.addUndoState(&entry)
		}
		last := len(entries) - 1
		if q.Notable && last >= 0 && repeats(&entry, &entries[last]) {
			entries[last].Repeats++
			folded++
		} else {
			entries = append(entries, entry)
		}
		// A notable entry can still gain repeats when the page has reached its limit.
		pageIsFull := len(entries) > q.Limit || (len(entries) == q.Limit && !q.Notable)
		if pageIsFull || folded == maxFolded {
			break
		}
	}
	return entries[:min(len(entries), q.Limit)], nil
}

func checkQuery(q hostproto.ActivityQuery) error {
	if !slices.Contains([]string{"", "run", "ask", "deny"}, q.Decision) {
		return fmt.Errorf("decision must be run, ask or deny, not %q", q.Decision)
	}
	known := hostproto.Enumerations["Outcome"]
	for _, outcome := range q.Outcomes {
		if !slices.Contains(known, outcome) {
			return fmt.Errorf("there is no outcome %q; they are %s", outcome, strings.Join(known, ", "))
		}
	}
	return nil
}

func repeats(a, b *hostproto.Entry) bool {
	return !a.Undoable && !b.Undoable && a.SessionID == b.SessionID && a.Tool == b.Tool && a.Summary == b.Summary &&
		a.Project == b.Project && a.Outcome == b.Outcome && a.Reason == b.Reason
}

func (l *Log) addUndoState(e *hostproto.Entry) {
	if e.OperationID == "" || l.UndoState == nil {
		return
	}
	e.Undoable, e.Undone = l.UndoState(e.OperationID)
	if e.Undone && e.Outcome != "" {
		e.Outcome = hostproto.OutcomeUndone
	}
}

// filter is the part of a query that is about what a row shows.
type filter struct {
	outcomes      []string
	texts         []string // in lower case; an entry must hold them all
	stored        [][]byte // words of texts that only a row's own text can supply
	dependsOnUndo bool
}

func newFilter(q hostproto.ActivityQuery) filter {
	f := filter{outcomes: q.Outcomes}
	f.dependsOnUndo = slices.ContainsFunc(q.Outcomes, func(outcome string) bool {
		return !slices.Contains(hostproto.NotRun, outcome)
	})
	if text := strings.TrimSpace(q.Text); text != "" {
		f.texts = append(f.texts, strings.ToLower(text))
	}
	for word := range strings.FieldsSeq(strings.ToLower(q.Search)) {
		f.texts = append(f.texts, strings.TrimPrefix(word, "~")) // hosts show the home folder as ~
	}
	wordsThatUndoChanges := hostproto.OutcomeUndone + " " + hostproto.OutcomeApproved
	for _, text := range f.texts {
		if len(text) > 2 && strings.Contains(wordsThatUndoChanges, text) {
			f.dependsOnUndo = true
		}
		for word := range strings.FieldsFuncSeq(text, separatesWords) {
			if !strings.Contains(addedWords(), word) {
				f.stored = append(f.stored, []byte(word))
			}
		}
	}
	return f
}

// separatesWords is true of all that JSON may write in another form.
func separatesWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// addedWords holds, in lower case, all that an entry can show without its row holding it.
var addedWords = sync.OnceValue(func() string {
	all := slices.Concat(hostproto.Enumerations["Outcome"], []string{damagedSummary},
		slices.Collect(maps.Values(outcomeReasons)), slices.Collect(maps.Values(codeReasons)))
	return strings.ToLower(strings.Join(all, " "))
})

// mayMatch rules out most rows of a search without decoding them, which would take most of its time.
func (f filter) mayMatch(row listedRow) bool {
	if len(f.stored) == 0 {
		return true
	}
	text := bytes.ToLower(slices.Concat(row.entry, row.latest))
	return !slices.ContainsFunc(f.stored, func(word []byte) bool { return !bytes.Contains(text, word) })
}

func (f filter) matches(e *hostproto.Entry) bool {
	if len(f.outcomes) > 0 && !slices.Contains(f.outcomes, e.Outcome) {
		return false
	}
	if len(f.texts) == 0 {
		return true
	}
	name := hostproto.SessionName(e.Label, e.Number)
	parts := []string{name, e.Tool, e.Summary, e.Code, e.Outcome, e.Reason, e.Project}
	shown := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(f.texts, func(text string) bool { return !strings.Contains(shown, text) })
}

// listedRow is an entry with its latest update.
type listedRow struct {
	seq, time     int64
	entry, latest []byte
}

func (l *Log) entryOf(row listedRow) (e hostproto.Entry) {
	var latest hostproto.Entry
	if json.Unmarshal(row.entry, &e) != nil || json.Unmarshal(row.latest, &latest) != nil {
		e.Summary = damagedSummary
	}
	e.Seq, e.Time = row.seq, time.UnixMilli(row.time)
	if latest.State != "" {
		e.State = latest.State
		e.EffectState = latest.EffectState
		e.Code = latest.Code
		e.Outcome = latest.Outcome
	}
	fromEarlierRun := row.seq <= l.opened
	if fromEarlierRun && e.State == "running" {
		e.State, e.EffectState = "outcome_unknown", "unknown"
	} else if fromEarlierRun && e.State == "awaiting_user" {
		e.State, e.EffectState = "cancelled", "none"
	}
	describe(&e)
	return e
}

// newestRows yields the rows that the database can select by itself. It reads few at first, since most lists
// are short, and never more than rowsPerQuery at a time.
func (l *Log) newestRows(ctx context.Context, q hostproto.ActivityQuery) iter.Seq2[listedRow, error] {
	return func(yield func(listedRow, error) bool) {
		before := q.Before
		if before <= 0 {
			before = math.MaxInt64
		}
		for batch := q.Limit + 1; before > max(q.After, 0); batch = min(4*batch, rowsPerQuery) {
			rows, next, err := l.readBatch(ctx, q, before, batch)
			if err != nil {
				yield(listedRow{}, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			before = next
		}
	}
}

// readBatch returns at most batch rows that come before a seq, and the seq to go on from.
func (l *Log) readBatch(
	ctx context.Context, q hostproto.ActivityQuery, before int64, batch int,
) (rows []listedRow, next int64, err error) {
	err = l.db.QueryRowContext(ctx,
		"SELECT coalesce((SELECT seq FROM activity WHERE seq < ? ORDER BY seq DESC LIMIT 1 OFFSET ?), 0)",
		before, rowsPerQuery).Scan(&next)
	if err != nil {
		return nil, 0, err
	}
	columns := func(r *listedRow) []any { return []any{&r.seq, &r.time, &r.entry, &r.latest} }
	rows, err = store.Collect(ctx, l.db, columns, listQuery,
		before, max(q.After, next-1), q.SessionID, q.Tool, q.Decision, q.Notable, batch)
	if len(rows) == batch {
		next = rows[batch-1].seq
	}
	return rows, next, err
}
