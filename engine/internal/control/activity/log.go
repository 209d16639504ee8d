// Package activity is the log of what agents asked for and what the owner changed. It is a hash chain,
// and holds no file contents or secrets.
package activity

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash"
	"log/slog"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/request"
)

// Limits of the log.
const (
	MaxAge     = 90 * 24 * time.Hour
	MaxRows    = 200_000
	maxSummary = 300
	// Entries that precede no change are written together, this much later at most.
	writeDelay = 250 * time.Millisecond
	// With a full disk, entries beyond this many are dropped.
	maxUnwritten = 10_000
	pruneEvery   = 5_000
	// The database has one connection, so a long query lets writers go first after this many rows.
	rowsPerQuery = 2_000
)

// Log is the activity log.
type Log struct {
	// UndoState, if set before the first List, says whether an operation can be undone, or has been.
	UndoState func(operationID string) (undoable, undone bool)

	db       *sql.DB
	key      []byte
	changed  func()
	insert   *sql.Stmt
	opened   int64 // the last row of earlier runs
	sessions sessionIndex

	mu        sync.Mutex
	seq       int64
	unwritten []row
	timer     *time.Timer

	verifying sync.RWMutex // held for reading by Verify, under which no row is pruned

	writing sync.Mutex // held while rows are written, and guards the rest
	head    []byte
	pruned  int64
}

type row struct {
	seq, time, about int64
	entry            hostproto.Entry
}

// Open opens the log, whose chain is keyed with key. changed is called when there is more to see.
func Open(ctx context.Context, db *sql.DB, key []byte, changed func()) (*Log, error) {
	l := &Log{db: db, key: key, changed: changed}
	err := db.QueryRowContext(ctx, "SELECT seq, hash FROM activity ORDER BY seq DESC LIMIT 1").Scan(&l.seq, &l.head)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	l.opened = l.seq
	l.prune(l.seq)
	l.insert, err = db.PrepareContext(ctx,
		"INSERT INTO activity (seq, time, about, entry, hash) VALUES (?, ?, ?, ?, ?)")
	return l, err
}

// Note adds an entry, which is written soon, and returns its seq.
func (l *Log) Note(entry hostproto.Entry) int64 { return l.add(0, entry) }

// NoteBeforeChange is Note for an entry that precedes a change. It is never dropped while the log can be written.
func (l *Log) NoteBeforeChange(entry hostproto.Entry) (seq int64, err error) {
	seq = l.add(0, entry)
	if seq != dropped {
		return seq, nil
	}
	if err := l.Flush(); err != nil {
		return dropped, err
	}
	return l.NoteBeforeChange(entry)
}

// Update gives an earlier entry a new state and effect state, and the code of err, which may be nil.
func (l *Log) Update(seq int64, state, effectState string, err error) {
	update := hostproto.Entry{State: state, EffectState: effectState, Code: string(fault.CodeOf(err))}
	if errors.Is(err, request.ErrExpired) {
		update.Outcome = hostproto.OutcomeExpired // its code is that of a denial
	}
	l.add(seq, update)
}

// dropped is the seq of an entry for which there was no room.
const dropped = -1

func (l *Log) add(about int64, entry hostproto.Entry) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer == nil {
		l.timer = time.AfterFunc(writeDelay, func() {
			if err := l.Flush(); err != nil {
				slog.Warn("the activity log cannot be written", "error", err)
			}
		})
	}
	if len(l.unwritten) >= maxUnwritten || about == dropped {
		return dropped
	}
	l.seq++
	entry.Summary = clip.Line(entry.Summary, 8*maxSummary)
	entry.Reason = clip.Line(entry.Reason, 8*maxSummary)
	l.unwritten = append(l.unwritten, row{l.seq, time.Now().UnixMilli(), about, entry})
	return l.seq
}

// Flush returns once every entry so far would survive a crash of the engine.
func (l *Log) Flush() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	rows := l.unwritten
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	l.mu.Unlock()
	if len(rows) == 0 {
		return nil
	}
	if err := l.write(rows); err != nil {
		return err
	}
	l.mu.Lock()
	l.unwritten = append([]row(nil), l.unwritten[len(rows):]...)
	l.mu.Unlock()
	if last := rows[len(rows)-1].seq; last-l.pruned >= pruneEvery {
		l.prune(last)
	}
	l.changed()
	return nil
}

func (l *Log) write(rows []row) error {
	ctx := context.Background()
	mac := hmac.New(sha256.New, l.key)
	head := l.head
	err := store.Transact(ctx, l.db, func(tx *sql.Tx) error {
		insert := tx.StmtContext(ctx, l.insert)
		for _, r := range rows {
			r.entry.Summary = safeLine(r.entry.Summary)
			r.entry.Reason = safeLine(r.entry.Reason)
			text, err := json.Marshal(r.entry)
			if err != nil {
				return err
			}
			head = chainHash(mac, head, r, text)
			if _, err := insert.ExecContext(ctx, r.seq, r.time, r.about, string(text), head); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		l.head = head
	}
	return err
}

// safeLine looks for secrets before it cuts the text, since half of one cannot be recognised.
func safeLine(text string) string {
	text, _ = redact.Text(text)
	return clip.Line(text, maxSummary)
}

func chainHash(mac hash.Hash, previous []byte, r row, text []byte) []byte {
	data := append(make([]byte, 0, len(previous)+24+len(text)), previous...)
	for _, number := range [...]int64{r.seq, r.time, r.about} {
		data = binary.BigEndian.AppendUint64(data, uint64(number))
	}
	mac.Reset()
	mac.Write(append(data, text...))
	return mac.Sum(nil)
}

// prune drops the oldest rows. The hash of the last one dropped stays, to anchor the chain.
func (l *Log) prune(last int64) {
	if !l.verifying.TryLock() {
		return
	}
	defer l.verifying.Unlock()
	l.pruned = last
	ctx := context.Background()
	err := store.Transact(ctx, l.db, func(tx *sql.Tx) error {
		var cut int64
		var anchor []byte
		err := tx.QueryRowContext(ctx, `SELECT seq, hash FROM activity WHERE seq < coalesce(
			(SELECT seq FROM activity WHERE seq > ?1 - ?2 AND time >= ?3 ORDER BY seq LIMIT 1), ?1)
			ORDER BY seq DESC LIMIT 1`, last, MaxRows, time.Now().Add(-MaxAge).UnixMilli()).Scan(&cut, &anchor)
		if err != nil {
			return err
		}
		text, _ := json.Marshal(anchor) // only bytes
		if _, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO documents VALUES (?, ?)", anchorDocument,
			string(text)); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "DELETE FROM activity WHERE seq <= ?", cut)
		return err
	})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		slog.Warn("the activity log cannot be pruned", "error", err)
	}
}

const anchorDocument = "activity-anchor"
