package checkpoint

import (
	"os"
	"strings"
	"testing"
	"time"

	"belay/engine/hostproto"
)

func (s *scene) timeline() []hostproto.Step {
	line, err := s.Timeline(s.life, hostproto.TimelineQuery{Project: s.root})
	must(s.t, err)
	return line.Steps
}

// withAndWithoutWatcher shows that a walk gives the same result.
func withAndWithoutWatcher(t *testing.T, test func(t *testing.T, s *scene)) {
	for name, walks := range map[string]bool{"watcher": false, "walk": true} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.walks = walks
			test(t, s)
		})
	}
}

// letClockTick makes what follows newer than what came before, by the disk's clock.
func letClockTick() { time.Sleep(3 * clockTick) }

func TestOnlyIgnoredDependencyAndBuildFoldersAreLeftOut(t *testing.T) {
	withAndWithoutWatcher(t, func(t *testing.T, s *scene) {
		s.put(".gitignore", "node_modules\ndata/\n/dist\n")
		s.put(".venv/.gitignore", "*\n")
		for _, name := range []string{"node_modules/x/a", ".venv/a", "data/a", "dist/a", "build/a"} {
			s.put(name, "old")
		}
		s.sh("git init -q; git add -f dist")
		letClockTick()
		_, report := s.run("true")
		equal(t, report, Report{})
		_, report = s.run("echo more >> node_modules/x/a")
		equal(t, report.NotKept, []string{"node_modules"})
		s.run("echo build >> .gitignore")
		s.restart()
		_, report = s.run("rm -r node_modules .venv data dist build")
		equal(t, report, Report{Changed: 3, NotKept: []string{".venv", "node_modules"}})
		_, effect := s.undo(session)
		equal(t, []any{effect.NotKept, effect.Complete}, []any{report.NotKept, false})
		equal(t, s.sh("cat data/a dist/a build/a"), "oldoldold")
	})
}

func TestAFolderThatIsNoLongerIgnoredIsKeptAndIsNobodysChange(t *testing.T) {
	withAndWithoutWatcher(t, func(t *testing.T, s *scene) {
		s.put(".gitignore", "build\n")
		s.put("build/a", "old")
		letClockTick()
		long := s.start(s.next())
		s.put(".gitignore", "")
		s.run("true")
		s.run("rm -r build")
		long.End()
		s.undo(session)
		s.holds("build/a", "old")
	})
}

func TestWhatIsNotKeptComesBackIfItWasOnlyMoved(t *testing.T) {
	withAndWithoutWatcher(t, func(t *testing.T, s *scene) {
		s.put(".gitignore", "node_modules\n")
		s.put("web/node_modules/x/a", "old")
		s.put("large", "")
		must(t, os.Truncate(s.path("large"), MaxFile+1))
		letClockTick()
		s.run("mv web site; mv large renamed")
		undo, effect := s.undo(session)
		equal(t, []any{effect.Complete, s.sh("ls")}, []any{true, "large\nweb"})
		s.holds("web/node_modules/x/a", "old")
		s.undo(Selection{Operation: undo})
		s.holds("site/node_modules/x/a", "old")
		letClockTick() // the redo has only just moved the folder
		_, report := s.run("rm renamed")
		equal(t, report, Report{NotKept: []string{"renamed"}})
	})
}

func TestChangesBesideARunningProgramAreRecordedApart(t *testing.T) {
	s := newScene(t)
	s.put("draft", "old")
	server := s.start(s.next())
	s.put("pid", "1")
	server.Pause()
	s.sh("printf mine > mine; rm draft")
	equal(t, server.End().Changed, 1)
	_, effect := s.undo(session)
	equal(t, []any{s.sh("ls"), len(effect.Notes)}, []any{"mine", 1})
	between := s.timeline()[1]
	equal(t, between.Kind, kindBetween)
	s.undo(Selection{Operation: between.OperationID, Paths: []string{"draft"}})
	equal(t, s.sh("ls"), "draft\nmine")
}

func TestWhatOthersDoDuringALongCommandIsNotItsWork(t *testing.T) {
	withAndWithoutWatcher(t, func(t *testing.T, s *scene) {
		by := s.next()
		by.Session = "long"
		long := s.start(by)
		s.put("first", "long's")
		s.write("edited", "a tool's")
		short, _ := s.run("echo short > short")
		s.put("last", "long's")
		s.forgetEvents()
		equal(t, long.End().Changed, 2)
		equal(t, len(s.timeline()), 3)
		_, effect := s.undo(Selection{Session: "long"})
		equal(t, s.sh("ls"), "edited\nshort")
		if len(effect.Notes) != 1 || !strings.Contains(effect.Notes[0], short) {
			t.Errorf("the overlap is not named: %q", effect.Notes)
		}
	})
}

func TestACommandThatWasKilledWithTheEngineIsTakenBack(t *testing.T) {
	s := newScene(t)
	s.sh("mkdir d; printf old > d/a; printf old > b; printf old > mine")
	s.start(s.next())
	s.sh("rm -r d; printf new > b; printf new > c")
	marker := s.openTrees()[0].marker
	marker.close(false)
	must(t, os.Chtimes(marker.file.Name(), time.Time{}, time.Now()))
	time.Sleep(2 * maxWriteGapAtKill)
	s.put("mine", "after the crash")
	s.crash()
	_, effect := s.undo(session)
	equal(t, s.sh("cat d/a b mine; ls | wc -l | tr -d ' '"), "oldoldafter the crash3")
	equal(t, len(effect.Notes), 1)
}

func TestACommandThatChangesNothingWritesNothing(t *testing.T) {
	s := newScene(t)
	s.put("a", "old")
	letClockTick()
	s.run("true")
	s.work.Wait()
	writes := func() (count int) {
		must(t, s.DB.QueryRow("SELECT total_changes()").Scan(&count))
		return count
	}
	before := writes()
	step := s.start(s.next())
	unsynced := s.unsynced.Load()
	step.End()
	if writes() != before || unsynced || s.unsynced.Load() {
		t.Error("it wrote to the database, or left something to sync")
	}
}

func TestAWorkspacePastTheBudgetHasNoCheckpoint(t *testing.T) {
	s := newScene(t)
	must(t, s.SetSettings(t.Context(), Settings{minBudget, 30}))
	s.put("a", "old")
	_, report := s.run("rm a; head -c 2000000 /dev/zero > large")
	equal(t, report.Changed, 2)
	_, err := s.Start(t.Context(), s.next())
	if err == nil || !strings.Contains(s.Problem(s.root), "budget") || s.Keeps(s.root, s.path("large")) {
		t.Fatal(err, s.Problem(s.root))
	}
	must(t, s.RecordUnkept(s.next()))
	_, effect := s.undo(session)
	equal(t, []any{s.sh("ls"), effect.NotKept}, []any{"a", []string{"."}})
	s.run("true")
	equal(t, s.Problem(s.root), "")
}

func TestWritesOutsideTheWorkspaceAreNamed(t *testing.T) {
	s := newScene(t)
	s.sh("mkdir ../used ../unused")
	letClockTick()
	step, err := s.Start(t.Context(), s.next(), s.user+"/used", s.user+"/unused")
	must(t, err)
	s.put("../used/a", "new")
	equal(t, step.End().NotKept, []string{s.user + "/used"})
}

func TestTheReviewShowsTheNetChange(t *testing.T) {
	s := newScene(t)
	s.sh(`printf 'one\r\n' > crlf; printf '\0a' > binary; echo x > script; echo gone > gone`)
	s.write("new", "new\n")
	s.run(`printf 'two\r\n' >> crlf; printf '\0ab' > binary; chmod 755 script; rm gone; ln -s new link; echo x > brief`)
	s.run("rm brief")
	list, err := s.List(t.Context(), session)
	must(t, err)
	equal(t, list.Files, []hostproto.ChangedFile{
		{Path: "binary", Change: "modified"}, {Path: "crlf", Change: "modified"}, {Path: "gone", Change: "deleted"},
		{Path: "link", Change: "added"}, {Path: "new", Change: "added"}, {Path: "script", Change: "modified"},
	})
	for path, want := range map[string]string{
		"binary": "from 2 to 3 bytes", "crlf": "\n one\n+two\n", "gone": "\n-gone\n", "link": "+a link to new",
		"new": "\n+new\n", "script": "to -rwxr-xr-x",
	} {
		if patch, err := s.Diff(t.Context(), session, path); err != nil || !strings.Contains(patch, want) {
			t.Errorf("%s: %v\n%s", path, err, patch)
		}
	}
	first, err := s.Timeline(t.Context(), hostproto.TimelineQuery{Limit: 2})
	must(t, err)
	rest, err := s.Timeline(t.Context(), hostproto.TimelineQuery{Limit: 2, Before: first.Next})
	must(t, err)
	equal(t, []any{len(first.Steps), rest.Steps[0].Path, rest.Next}, []any{2, "new", 0})
	projects, err := s.Projects(t.Context())
	must(t, err)
	equal(t, []any{len(projects), projects[0].Sessions[0].Steps}, []any{1, 3})
}
