package activity

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reopen(t testing.TB, db *sql.DB) *Log {
	l, err := Open(t.Context(), db, []byte("key"), func() {})
	must(t, err)
	return l
}

func filled(t testing.TB) *Log {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	l := reopen(t, db)
	l.Note(hostproto.Entry{Tool: "belay_files_read", Decision: "deny", Code: "BLOCKED", SessionID: "one"})
	l.Update(l.Note(hostproto.Entry{Tool: "belay_files_edit", Decision: "ask", State: "awaiting_user"}), "failed",
		"none", fault.UserDenied.Errorf("no"))
	l.Note(hostproto.Entry{
		Tool:     "belay_exec_run",
		Decision: "run",
		State:    "running",
		Summary:  "run x ghp_" + strings.Repeat("a", 400) + "\nmore",
	})
	must(t, l.Flush())
	return l
}

func TestListFiltersAndShowsTheLatestState(t *testing.T) {
	l := filled(t)
	for want, query := range map[string]hostproto.ActivityQuery{
		"exec_run:running files_edit:failed files_read:": {},
		"exec_run:running":              {Limit: 1},
		"files_edit:failed":             {Text: "user_denied"},
		"files_read:":                   {Tool: "files_read", Decision: "deny", SessionID: "one"},
		"files_edit:failed files_read:": {Before: 4},
		"":                              {Text: "%' OR 1 --"},
	} {
		entries, err := l.List(t.Context(), query)
		var got []string
		for _, e := range entries {
			got = append(got, strings.TrimPrefix(e.Tool, "belay_")+":"+e.State)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%+v: %q, %v", query, got, err)
		}
	}
}

func TestAfterACrashARunningChangeIsUnknown(t *testing.T) {
	entries, err := reopen(t, filled(t).db).List(t.Context(), hostproto.ActivityQuery{})
	must(t, err)
	if e := entries[0]; e.State != "outcome_unknown" || e.EffectState != "unknown" || e.Summary != "run x [redacted]…" {
		t.Errorf("%+v", e)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	for _, statement := range []string{
		"SELECT 1", "DELETE FROM activity WHERE seq = 1", "DELETE FROM activity WHERE seq = 3",
		"DELETE FROM activity WHERE seq = 4",
		"UPDATE activity SET entry = replace(entry, 'deny', 'run')",
		"UPDATE activity SET time = time + 1 WHERE seq = 2",
	} {
		l := filled(t)
		_, err := l.db.Exec(statement)
		must(t, err)
		if verdict, err := l.Verify(t.Context()); err != nil || verdict.OK != (statement == "SELECT 1") {
			t.Errorf("%s: %+v, %v", statement, verdict, err)
		}
	}
}

func TestPruningKeepsTheChainWhole(t *testing.T) {
	l := filled(t)
	l.seq += MaxRows - 2
	l.Note(hostproto.Entry{Tool: "last"})
	if verdict, err := l.Verify(t.Context()); err != nil || !verdict.OK || verdict.Entries != 2 {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestALookAtALongLogMissesNothing(t *testing.T) {
	l := filled(t)
	for range rowsPerQuery + 10 {
		l.Note(hostproto.Entry{Tool: "again"})
	}
	for query, want := range map[*hostproto.ActivityQuery]int{
		{Limit: MaxList}:           rowsPerQuery + 13,
		{Limit: rowsPerQuery + 5}:  rowsPerQuery + 5,
		{Limit: MaxList, After: 5}: rowsPerQuery + 9,
		{SessionID: "one"}:         1,
	} {
		if entries, err := l.List(t.Context(), *query); err != nil || len(entries) != want {
			t.Errorf("%+v: %d entries, want %d (%v)", query, len(entries), want, err)
		}
	}
	if verdict, err := l.Verify(t.Context()); err != nil || !verdict.OK || verdict.Entries != rowsPerQuery+13 {
		t.Errorf("%+v, %v", verdict, err)
	}
	_, err := l.db.Exec("DELETE FROM activity WHERE seq = ?", rowsPerQuery+1)
	must(t, err)
	if verdict, _ := l.Verify(t.Context()); verdict.OK {
		t.Error("a row that is missing between two queries went unnoticed")
	}
}

func TestEntriesPastTheirAgeArePruned(t *testing.T) {
	l := filled(t)
	_, err := l.db.Exec("UPDATE activity SET time = ? WHERE seq = 1", time.Now().Add(-MaxAge-time.Hour).UnixMilli())
	must(t, err)
	if verdict, err := reopen(t, l.db).Verify(t.Context()); err != nil || !verdict.OK || verdict.Entries != 2 {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestAChangeIsRecordedEvenAfterAFullDiskHasFilledTheQueue(t *testing.T) {
	l, change := filled(t), hostproto.Entry{Tool: "belay_files_write"}
	_, err := l.db.Exec("PRAGMA query_only = on")
	must(t, err)
	for l.Note(hostproto.Entry{}) != dropped {
	}
	if _, err := l.NoteBeforeChange(change); err == nil {
		t.Error("the change would have gone ahead unrecorded")
	}
	_, err = l.db.Exec("PRAGMA query_only = off")
	must(t, err)
	_, err = l.NoteBeforeChange(change)
	must(t, err)
	if entries, err := l.List(t.Context(), hostproto.ActivityQuery{Limit: 1}); err != nil ||
		entries[0].Tool != change.Tool {
		t.Errorf("%+v, %v", entries, err)
	}
}

func BenchmarkRecordBeforeAChange(b *testing.B) {
	l := filled(b)
	for b.Loop() {
		l.Note(hostproto.Entry{Tool: "belay_files_edit", Decision: "run", State: "running", Summary: "edit src/a.go"})
		must(b, l.Flush())
	}
}
