package artifact

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
)

func newStore(t *testing.T) *Store {
	t.Helper()
	home := t.TempDir()
	db, err := store.Open(t.Context(), filepath.Join(home, "db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	s, err := Open(db, filepath.Join(home, "artifacts"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func put(t *testing.T, s *Store, session, text string) Artifact {
	t.Helper()
	a, err := s.Put(t.Context(), Source{Session: session, Name: "a.txt"}, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAFullDiskDoesNotStopAStart(t *testing.T) {
	s := newStore(t)
	put(t, s, "earlier", "text")
	if _, err := s.db.Exec("PRAGMA query_only = on"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(s.db, s.dir); err != nil || stored(s) != 0 {
		t.Errorf("%d artifacts are left, %v", stored(s), err)
	}
}

func stored(s *Store) int {
	entries, _ := os.ReadDir(s.dir)
	return len(entries)
}

func TestAnArtifactIsItsSessionsOwn(t *testing.T) {
	s := newStore(t)
	a := put(t, s, "one", "abc")
	if a.SHA256 != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" || a.Size != 3 ||
		!strings.HasPrefix(a.MediaType, "text/plain") {
		t.Fatalf("got %+v", a)
	}
	if again, err := s.Get(t.Context(), "one", a.ID); err != nil || again != a {
		t.Fatalf("got %+v, %v", again, err)
	}
	if _, err := s.Get(t.Context(), "two", a.ID); fault.CodeOf(err) != fault.TargetNotFound {
		t.Fatalf("another session got %v", err)
	}
	if put(t, s, "one", "abc") != a || put(t, s, "two", "abc").ID == a.ID || stored(s) != 2 {
		t.Fatal("the same content must be one artifact in a session, and another in the next")
	}
}

func TestNamesStayInTheirFolder(t *testing.T) {
	for name, want := range map[string]string{
		"../../x.apk": "x.apk", `a\b.txt`: "b.txt", "..": "artifact", "": "artifact", "a\x00\n\u202e": "a___",
	} {
		if got := fileName(name); got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestAFailedPutLeavesNothing(t *testing.T) {
	s := newStore(t)
	if _, err := s.Put(t.Context(), Source{Limit: 3},
		strings.NewReader("abcd")); fault.CodeOf(err) != fault.LimitExceeded {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := s.Put(t.Context(), Source{},
		io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil {
		t.Error("a broken download was kept")
	}
	if stored(s) != 0 {
		t.Error("files are left")
	}
}

func TestQuotasPruneOnlyASessionsOwnStaleArtifacts(t *testing.T) {
	s := newStore(t)
	s.quota = quota{each: 10, session: 10, all: 100, count: 3, minAge: time.Hour}
	other, first, second := put(t, s, "two", "other"), put(t, s, "one", "1111"), put(t, s, "one", "2222")
	if _, err := s.Put(t.Context(), Source{Session: "one"},
		strings.NewReader("3333")); fault.CodeOf(err) != fault.LimitExceeded {
		t.Fatalf("with fresh artifacts: %v", err)
	}
	s.quota.minAge = -time.Hour
	if _, err := s.Get(t.Context(), "one", first.ID); err != nil {
		t.Fatal(err)
	}
	put(t, s, "one", "3333")
	for a, kept := range map[Artifact]bool{other: true, first: true, second: false} {
		if _, err := os.Stat(a.Path); (err == nil) != kept {
			t.Errorf("%s: kept should be %v", a.SHA256, kept)
		}
	}
}

func TestArtifactsEndWithTheirSessionAndEngine(t *testing.T) {
	s := newStore(t)
	life, end := context.WithCancel(t.Context())
	defer end()
	if _, err := s.Put(t.Context(), Source{Session: "one", Life: life}, strings.NewReader("x")); err != nil {
		t.Fatal(err)
	}
	left := put(t, s, "two", "y")
	end()
	for deadline := time.Now().Add(time.Minute); stored(s) != 1; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the ended session's artifact is still there")
		}
	}
	next, err := Open(s.db, s.dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := next.Get(t.Context(), "two", left.ID); err == nil || stored(s) != 0 {
		t.Fatal("an artifact outlived its engine")
	}
}
