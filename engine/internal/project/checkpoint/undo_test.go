package checkpoint

import (
	"os"
	"strings"
	"testing"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/files"
)

func (s *scene) refused(sel Selection, partial bool, why string) {
	s.t.Helper()
	before := s.tree()
	if _, _, err := s.try(sel, partial); err == nil || !strings.Contains(err.Error(), why) {
		s.t.Fatalf("got %v, want %q", err, why)
	}
	s.is(before)
}

func TestNewerWorkIsNeverWrittenOver(t *testing.T) {
	s := newScene(t)
	s.put("a", "old")
	s.put("b", "old")
	first := s.write("a", "first")
	s.run("printf second > a; printf new > b; printf made > c")
	s.refused(Selection{Operation: first}, false, "a has changed since")
	s.put("a", "mine")
	s.refused(session, false, "a partial undo takes back the rest")
	must(t, os.Chmod(s.path("b"), 0o600))
	_, effect, err := s.try(session, true)
	must(t, err)
	equal(t, [][]string{effect.Restored, effect.Removed, effect.Conflicts},
		[][]string{{"b"}, {"c"}, {"a has changed since"}})
	s.holds("a", "mine")
	s.holds("b", "old")
	if info, _ := os.Stat(s.path("b")); info.Mode() != 0o600 || effect.Complete {
		t.Fatal("a newer mode was lost, or the undo calls itself complete")
	}
}

func TestAFileGoesBackOnlyAsFarAsTheOwnersEditAndIsListedOnce(t *testing.T) {
	s := newScene(t)
	s.write("a", "first")
	s.put("a", "mine")
	s.write("a", "second")
	_, effect, err := s.try(session, true)
	must(t, err)
	s.holds("a", "mine")
	equal(t, []int{len(effect.Restored), len(effect.Conflicts)}, []int{0, 1})
}

func TestWhatWasUndoneIsNotUndoneAgain(t *testing.T) {
	s := newScene(t)
	made := s.write("a", "same")
	undo, _ := s.undo(Selection{Operation: made})
	if undoable, undone := s.Status(made); undoable || !undone {
		t.Fatal("it does not read as undone")
	}
	s.put("a", "same")
	s.undo(session)
	s.holds("a", "same")
	s.undo(Selection{Operation: undo})
	if undoable, undone := s.Status(made); !undoable || undone {
		t.Fatal("after a redo it still reads as undone")
	}
}

func TestSinceTakesBackAllAgentsButNotTheOwner(t *testing.T) {
	s := newScene(t)
	earlier := s.write("early", "1")
	from, _ := s.run("echo 2 > second")
	s.put("mine", "mine")
	s.undo(Selection{Operation: earlier})
	other := s.next()
	other.Session = "other"
	must(t, s.Write(other, s.at("third"), files.Content{Data: []byte("3")}))
	s.undo(Selection{Since: from})
	equal(t, s.sh("ls"), "early\nmine")
}

func TestADamagedCopyStopsTheUndoBeforeAnythingChanges(t *testing.T) {
	s := newScene(t)
	s.put("a", "the first file")
	s.put("z", "what is going to be damaged")
	s.run("rm a z; echo new > new")
	s.restart()
	pack := s.folder("packs") + "/00000001.pack"
	data, err := os.ReadFile(pack)
	must(t, err)
	must(t, os.WriteFile(pack, []byte(strings.Replace(string(data), "damaged", "DAMAGED", 1)), 0o600))
	s.refused(session, false, "damaged")
	_, effect, err := s.try(session, true)
	must(t, err)
	equal(t, effect.Conflicts, []string{"z has a copy that is missing or damaged"})
	s.holds("a", "the first file")
}

func TestAnUndoThatFailsHalfwayIsRolledBack(t *testing.T) {
	s := newScene(t)
	s.sh("echo old > a; echo old > z; mkdir d; echo old > d/gone")
	s.run("echo new > a; echo new > z; rm -r d; echo made > made")
	want := s.tree()
	plan, err := s.Plan(t.Context(), Request{Selection: session})
	must(t, err)
	st, w, err := plan.record(s.next())
	must(t, err)
	s.put("z", "the owner's save") // the last file to be replaced
	want["z"] = s.tree()["z"]
	if err := w.apply(t.Context()); fault.CodeOf(err) != fault.RevisionConflict || !s.rollBack(st) {
		t.Fatal(err)
	}
	s.is(want)
}

func TestAnUndoThatWasKilledIsFinishedAtTheNextStart(t *testing.T) {
	s := newScene(t)
	s.sh("echo old > a; echo old > mine; mkdir d; echo old > d/gone")
	want := s.tree()
	operation, _ := s.run("echo new > a; echo new > mine; rm -r d; echo file > d; echo made > made")
	plan, err := s.Plan(t.Context(), Request{Selection: session})
	must(t, err)
	_, w, err := plan.record(s.next())
	must(t, err)
	for _, stage := range []func(*write) error{w.prepare, w.removeFile} {
		for _, one := range w.writes {
			must(t, stage(one))
		}
	}
	s.put("mine", "since the crash")
	want["mine"] = s.tree()["mine"]
	s.crash()
	s.is(want)
	if undoable, _ := s.Status(operation); !undoable {
		t.Error("the file that was left counts as undone")
	}
}

func TestALinkInPlaceOfAFolderIsNotFollowed(t *testing.T) {
	s := newScene(t)
	s.put("d/a", "old")
	s.run("rm d/a")
	s.sh("rmdir d; mkdir ../outside; ln -s ../outside d")
	s.refused(session, true, "a link in place of its folder")
	s.lacks("../outside/a")
}

func TestHardLinks(t *testing.T) {
	s := newScene(t)
	s.sh("printf old > a; ln a twin; printf alone > b; printf other > c")
	s.undo(Selection{Operation: s.write("a", "new")})
	s.holds("twin", "old")
	before := s.tree()
	_, report := s.run("ln b second; echo more >> second; rm second")
	equal(t, report.Changed, 1)
	s.run("echo more >> a; ln -f b c")
	s.undo(session)
	s.is(before)
}

func TestAWriteInPlaceThatWasKilledIsFinishedAtTheNextStart(t *testing.T) {
	for now, want := range map[string]string{
		"NEW text": "NEW TEXT", "the owner's": "the owner's", "old text": "old text",
	} {
		s := newScene(t)
		s.put("a", "old text")
		s.write("a", "NEW TEXT")
		_, err := s.DB.Exec("UPDATE checkpoint_steps SET pending = 1")
		must(t, err)
		s.put("a", now)
		s.restart()
		s.holds("a", want)
	}
}

func TestWhatACommandPlantedComesBackOnlyByName(t *testing.T) {
	s := newScene(t)
	s.put("own/.envrc", "the owner's")
	s.run("echo planted > .envrc; echo x > x; rm own/.envrc")
	undo, _ := s.undo(session)
	s.holds("own/.envrc", "the owner's")

	plan, err := s.Plan(t.Context(), Request{
		Selection:    Selection{Operation: undo, Agent: "s"},
		RunsByItself: func(_, path string) bool { return strings.HasSuffix(path, ".envrc") },
	})
	must(t, err)
	targets, err := plan.Targets(t.Context())
	must(t, err)
	equal(t, targets[0], Target{Path: s.path(".envrc"), RestoresSelfRunning: true}) // so the gate asks

	_, effect := s.undo(Selection{Operation: undo})
	s.lacks(".envrc")
	equal(t, []any{len(effect.Left), effect.Restored}, []any{1, []string{"x"}})
	s.undo(Selection{Operation: undo, Paths: []string{".envrc"}})
	s.holds(".envrc", "planted\n")
}

func TestWhatTheSandboxRemovedIsOnlyTheOwnersToBringBack(t *testing.T) {
	s := newScene(t)
	s.command(func() {
		s.put(".envrc", "planted")
		must(t, s.KeepRemoved(s.root, "s", s.path(".envrc"), func() error { return os.Remove(s.path(".envrc")) }))
	})
	s.undo(session)
	removed := s.timeline()[0]
	equal(t, removed.Kind, kindRemoved)
	s.refused(Selection{Operation: removed.OperationID, Agent: "s"}, false, "there are no changes")
	s.lacks(".envrc")
	s.undo(Selection{Operation: removed.OperationID})
	s.holds(".envrc", "planted")
}

func TestAnAgentCannotUndoTheRemovalOfWhatItPlanted(t *testing.T) {
	s := newScene(t)
	s.run("echo planted > config") // the checkpoint came before the sandbox had taken it out
	next, _ := s.command(func() {
		must(t, s.KeepRemoved(s.root, "s", s.path("config"), func() error { return os.Remove(s.path("config")) }))
	})
	if _, effect := s.undo(Selection{Operation: next, Agent: "s"}); effect.Complete {
		t.Errorf("%+v", effect)
	}
	s.lacks("config")
}

// Only a user other than root is kept out by these modes.
func TestWhatACommandClosesOrMakesReadOnlyComesBack(t *testing.T) {
	for _, closing := range []string{"chmod 0 d/e/b d/e d", "chmod -R a-w d", "mkdir n; echo x > n/x; chmod 0 n"} {
		s := newScene(t)
		s.sh("mkdir -p d/e; echo old > d/a; echo old > d/e/b")
		before := s.tree()
		s.run("rm d/a; echo new > d/e/b; " + closing)
		s.run("true")
		s.undo(session)
		s.is(before)
	}
}

func TestASaveThroughBelayDuringACommandIsTheOwners(t *testing.T) {
	s := newScene(t)
	s.command(func() {
		must(t, s.ByOwner(s.path("mine"), func() error { return os.WriteFile(s.path("mine"), nil, 0o600) }))
		s.put("theirs", "")
	})
	s.undo(session)
	equal(t, s.sh("ls"), "mine")
}

func TestChangesThatCouldNotBeRecordedAreNamedAndRecordedLater(t *testing.T) {
	s := newScene(t)
	s.put("a", "old")
	step := s.start(s.next())
	s.sh("rm a")
	_, err := s.DB.Exec("PRAGMA query_only = on")
	must(t, err)
	if _, effect := s.undo(session); step.End().Err == nil || effect.Complete {
		t.Fatalf("the failure is not named: %+v", effect)
	}
	_, err = s.DB.Exec("PRAGMA query_only = off")
	must(t, err)
	s.undo(session)
	s.holds("a", "old")
}

func TestTheTrashIsLeftAsItWasAndIsNotNeeded(t *testing.T) {
	for _, emptied := range []bool{false, true} {
		s := newScene(t)
		s.put("d/a", "one")
		before := s.tree()
		must(t, s.Trash(s.next(), files.UserTrash(s.user), s.at("d")))
		if emptied {
			s.sh("rm -rf ../.local/share/Trash/*/* ../.Trash/*")
		}
		s.undo(session)
		s.is(before)
		equal(t, s.sh("find .. -path '*Trash/*' -type f"), "")
	}
}

func TestAnUndoFollowsARenamedProjectAndKeepsOutOfANewClone(t *testing.T) {
	s := newScene(t)
	s.put("a", "old")
	s.run("rm a")
	s.restart()
	s.sh("cd ..; mv project renamed; mkdir project")
	s.refused(session, true, "moved, removed or replaced")
	s.root = s.user + "/renamed"
	s.run("true")
	s.undo(session)
	s.holds("a", "old")
}
