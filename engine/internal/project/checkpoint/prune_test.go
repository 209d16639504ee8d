package checkpoint

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"belay/engine/internal/project/files"
)

func randomText(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestTheBudgetHoldsWhileRunningAndWhatWasPrunedIsNamed(t *testing.T) {
	s := newScene(t)
	const budget = 4 << 20
	must(t, s.SetSettings(t.Context(), Settings{budget, 30}))
	s.put("untouched", "kept all along")
	s.write("notes", "the oldest change")
	var previous, last string
	for range 30 {
		previous, last = last, randomText(400<<10)
		s.command(func() { s.put("data", last) })
		s.work.Wait()
	}
	if used := s.Used(); used > budget {
		t.Errorf("%d bytes are used", used)
	}
	s.undo(Selection{Operation: s.timeline()[0].OperationID})
	s.holds("data", previous)
	s.run("rm untouched")
	_, effect := s.undo(session)
	s.holds("untouched", "kept all along")
	if effect.Complete || len(effect.Left) != 1 || !strings.Contains(effect.Left[0], "notes") {
		t.Errorf("%+v", effect.Left)
	}
}

func TestWhatIsTooOldLeavesTheDisk(t *testing.T) {
	s := newScene(t)
	s.put("secret", "an old password")
	old, _ := s.run("rm secret")
	fresh := s.write("b", "new")
	_, err := s.DB.Exec("UPDATE checkpoint_steps SET time = ? WHERE operation = ?",
		time.Now().Add(-31*day).UnixMilli(), old)
	must(t, err)
	inPacks := func() string { return s.sh("cat ../home/checkpoints/packs/*.pack | grep -ac 'old password' || true") }
	equal(t, inPacks(), "1")
	s.restart()
	s.work.Wait()
	equal(t, []any{inPacks(), s.timeline()[1].State}, []any{"0", "pruned"})
	s.undo(Selection{Operation: fresh})
	s.lacks("b")
	equal(t, s.sh("find ../home/checkpoints -perm -004 -o -perm -040"), "")
}

func TestABusyEnginePrunesWithoutWaitingForItsTimer(t *testing.T) {
	s := newScene(t)
	old := s.write("a", "1")
	s.work.Wait()
	// The old step comes after more newer ones than one query returns.
	_, err := s.DB.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <= ?1)
		INSERT INTO checkpoint_steps SELECT seq + i, time, root, folder, kind, session, 'copy' || i, unlisted,
		pending, pruned, total, undone, heading, changes FROM checkpoint_steps, n WHERE operation = ?2`,
		stepsPerQuery, old)
	must(t, err)
	_, err = s.DB.Exec("UPDATE checkpoint_steps SET time = 0 WHERE operation = ?", old)
	must(t, err)
	s.records.Store(recordsPerCount - 1)
	s.write("b", "2")
	s.work.Wait()
	oldStays, _ := s.Status(old)
	laterStays, _ := s.Status("copy1")
	equal(t, []bool{oldStays, laterStays}, []bool{false, true})
}

func TestUndoDoesNotReadEveryStep(t *testing.T) {
	s := newScene(t)
	for _, condition := range []string{removedSteps, stepsBesideOthers} {
		var plan string
		query := "EXPLAIN QUERY PLAN SELECT * FROM checkpoint_steps WHERE " + condition + " ORDER BY seq DESC"
		must(t, s.DB.QueryRow(query).Scan(new(int), new(int), new(int), &plan))
		if !strings.Contains(plan, "USING INDEX") {
			t.Errorf("%s: %s", condition, plan)
		}
	}
}

func TestAFullDiskDoesNotStopAStart(t *testing.T) {
	s := newScene(t)
	fresh := s.write("a", "1")
	s.start(s.next())
	s.put("b", "2")
	_, err := s.DB.Exec("PRAGMA query_only = on")
	must(t, err)
	s.crash()
	if undoable, _ := s.Status(fresh); !undoable {
		t.Error("a change was lost")
	}
	_, err = s.DB.Exec("PRAGMA query_only = off")
	must(t, err)
	s.restart()
	s.undo(session)
	equal(t, s.sh("ls"), "")
}

func TestTheJournalOfDatabase5IsTakenBack(t *testing.T) {
	s := newScene(t)
	s.put("d/a", "old")
	s.put("gone", "trashed")
	before := s.tree()
	stamp := func(text string) string { return fmt.Sprintf("file %x", sha256.Sum256([]byte(text))) }
	var inTrash string
	must(t, files.UserTrash(s.user).Put(s.at("gone"), func(to string) error { inTrash = to; return nil }))
	s.sh("mv d e; printf last > e/a; mkdir -m 755 n; printf made > n/new; mkdir ../home/undo")
	s.sh("cd ../home/undo; printf old > old_1; printf edited > old_2")
	for i, row := range [][]any{
		{s.path("d/a"), "", 0, stamp("old"), stamp("edited"), "old_1"},
		{s.path("d"), s.path("e"), 0, "", "", ""},
		{s.path("e/a"), "", 0, stamp("edited"), stamp("last"), "old_2"},
		{s.path("gone"), inTrash, 1, "", "", ""},
		{s.path("n"), "", 0, "absent", "folder", ""},
		{s.path("n/new"), "", 0, "absent", stamp("made"), ""},
	} {
		_, err := s.DB.Exec(`INSERT INTO undo (time, operation, session, mode, new_mode, size, pending, reversal,
			path, moved_to, trashed, before, after, copy) VALUES (?, ?, 's', 420, 420, 0, 0, 0, ?, ?, ?, ?, ?, ?)`,
			append([]any{time.Now().UnixMilli(), fmt.Sprint("old", min(i, 4))}, row...)...)
		must(t, err)
	}
	s.restart()
	s.restart()
	if _, err := os.Stat(s.Home + "/undo"); err == nil || len(s.timeline()) != 5 {
		t.Fatalf("the old copies are still there, or the steps are %+v", s.timeline())
	}
	s.undo(session)
	s.is(before)
}
