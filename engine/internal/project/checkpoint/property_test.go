package checkpoint

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/engine/internal/project/files"
)

var anyName = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c\xff d"}), 1, 3).Draw(t, "names"), "/")
})

// isReal reports whether a name has no link above it, through which an operation could leave the project.
func (s *scene) isReal(name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(s.path(dir)); err == nil {
			return false
		}
	}
	return true
}

// anyOperation does one thing to the files. Many of them fail, and then change nothing.
func (s *scene) anyOperation(t *rapid.T) {
	name, other := anyName.Draw(t, "path"), anyName.Draw(t, "other")
	action := rapid.SampledFrom([]string{
		"write", "write", "write", "mkdir", "mkdir", "remove", "rename", "chmod", "symlink", "link", "keep times",
	}).Draw(t, "action")
	if !s.isReal(name) || !s.isReal(other) {
		return
	}
	path, text := s.path(name), []byte(fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "text")))
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode()&os.ModeSymlink != 0
	switch {
	case action == "write" && !isLink:
		_ = os.WriteFile(path, text, 0o644)
	case action == "keep times" && err == nil && info.Mode().IsRegular():
		_ = os.WriteFile(path, text, 0o644)
		_ = os.Chtimes(path, info.ModTime(), info.ModTime())
	case action == "mkdir" && !isLink:
		_ = os.MkdirAll(path, 0o755)
	case action == "remove":
		_ = os.RemoveAll(path)
	case action == "rename":
		_ = os.Rename(path, s.path(other))
	case action == "chmod" && !isLink:
		_ = os.Chmod(path, rapid.SampledFrom([]os.FileMode{0o700, 0o755}).Draw(t, "mode"))
	case action == "symlink":
		_ = os.Symlink(s.user+"/outside", path)
	case action == "link" && err == nil && info.Mode().IsRegular():
		_ = os.Link(path, s.path(other))
	}
}

// anyStep is a command or a tool's call.
func (s *scene) anyStep(t *rapid.T) {
	name, other := anyName.Draw(t, "path"), anyName.Draw(t, "other")
	kinds := []string{"command", "command", "command", "write", "move", "trash", "restart"}
	switch rapid.SampledFrom(kinds).Draw(t, "step") {
	case "command":
		s.command(func() {
			for range rapid.IntRange(1, 6).Draw(t, "operations") {
				s.anyOperation(t)
			}
		})
	case "write":
		// A write through a hard link changes paths that the tool does not know, which has a test of its own.
		if now, _ := readPath(s.path(name), 0, hashOnly); !hasOtherNames(&now.stat) {
			_ = s.Write(s.next(), s.at(name), files.Content{Data: []byte(other)})
		}
	case "move":
		_ = s.Move(s.next(), s.at(name), s.at(other))
	case "trash":
		_ = s.Trash(s.next(), files.UserTrash(s.user), s.at(name))
	case "restart":
		s.restart()
	}
}

// checkInFreshProjects runs a property in a new project each time, with the watcher or with walks.
func checkInFreshProjects(t *testing.T, property func(*rapid.T, *scene)) {
	s, runs := newScene(t), 0
	must(t, os.Mkdir(s.user+"/outside", 0o755))
	rapid.Check(t, func(t *rapid.T) {
		runs++
		s.t, s.root, s.walks = t, fmt.Sprint(s.user, "/project", runs), rapid.Bool().Draw(t, "walks")
		s.restart()
		_, err := s.DB.Exec("DELETE FROM checkpoint_steps")
		must(t, err)
		s.put("a/a/a", "one")
		s.put("a/b", "two")
		s.put("b", "three")
		property(t, s)
		if outside, err := os.ReadDir(s.user + "/outside"); len(outside) > 0 || err != nil {
			t.Fatalf("a link was followed out: %v, %v", outside, err)
		}
	})
}

func TestUndoGivesBackTheTreeAndRedoTheChanges(t *testing.T) {
	checkInFreshProjects(t, func(t *rapid.T, s *scene) {
		before := s.tree()
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			s.anyStep(t)
		}
		after := s.tree()
		for range 2 {
			undo, effect := s.undo(session)
			s.is(before)
			if !effect.Complete {
				t.Fatalf("%+v", effect)
			}
			if !maps.Equal(before, after) {
				s.undo(Selection{Operation: undo})
				s.is(after)
			}
		}
	})
}

// The owner works anywhere between the steps. What they wrote last stays, and so does what they removed.
// Every path that they left alone goes back, unless the result names it.
func TestUndoKeepsTheOwnersWork(t *testing.T) {
	checkInFreshProjects(t, func(t *rapid.T, s *scene) {
		before, owners, touched := s.tree(), map[string]string{}, map[string]bool{}
		for i := range rapid.IntRange(2, 8).Draw(t, "steps") {
			was, byOwner := s.tree(), rapid.IntRange(0, 2).Draw(t, "who") == 0
			name := anyName.Draw(t, "owner's")
			now, _ := readPath(s.path(name), 0, hashOnly)
			switch {
			case !byOwner:
				s.anyStep(t)
			case s.isReal(name) && now.kind != link && !hasOtherNames(&now.stat):
				_ = os.WriteFile(s.path(name), fmt.Append(nil, "the owner's ", i), 0o644)
			}
			is := s.tree()
			for path := range is {
				if byOwner && is[path] != was[path] {
					owners[path], touched[path] = is[path], true
				}
			}
		}
		last := s.tree()
		if _, _, err := s.try(session, false); err != nil {
			s.is(last) // all or nothing
		}
		_, effect, err := s.try(session, true)
		is := s.tree()
		for path, theirs := range owners {
			_, content, _ := strings.Cut(theirs, " ")
			if last[path] == theirs && !strings.HasSuffix(is[path], content) {
				t.Fatalf("%s holds %s, and the owner left %s", path, is[path], theirs)
			}
		}
		for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(is))) {
			nearOwners := slices.ContainsFunc(slices.Collect(maps.Keys(touched)), func(theirs string) bool {
				return strings.HasPrefix(theirs+"/", path+"/") || strings.HasPrefix(path, theirs+"/")
			})
			if is[path] != before[path] && !nearOwners && err == nil && effect.Complete {
				t.Fatalf("%s holds %q and not %q, yet the undo is %+v", path, is[path], before[path], effect)
			}
		}
	})
}
