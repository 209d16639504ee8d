package files

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"belay/engine/internal/base/fault"
)

func TestAWriteKeepsModeLinksAndAttributes(t *testing.T) {
	for _, mode := range []fs.FileMode{0o755, 0o600} {
		f := scratch(t)
		p := f.put("a", "old")
		must(t, os.Chmod(p.Real, mode))
		must(t, os.Symlink("a", f.root+"/link"))
		tagged := unix.Setxattr(p.Real, "user.tag", []byte("red"), 0) == nil
		must(t, Write(f.path("link"), Content{Data: []byte("new")}))
		f.holds("a", "new")
		if info, _ := os.Stat(p.Real); info.Mode() != mode {
			t.Errorf("mode %v became %v", mode, info.Mode())
		}
		if target, _ := os.Readlink(f.root + "/link"); target != "a" {
			t.Error("the link was replaced")
		}
		if size, _ := unix.Getxattr(p.Real, "user.tag", nil); tagged && size != len("red") {
			t.Error("the extended attribute was lost")
		}
	}
}

func TestBothNamesOfAHardLinkShowAWrite(t *testing.T) {
	f := scratch(t)
	must(t, os.Link(f.put("a", "some text").Real, f.root+"/b"))
	for _, text := range []string{"a longer text", "short", ""} {
		must(t, Write(f.path("a"), Content{Data: []byte(text)}))
		f.holds("b", text)
	}
}

func TestAWriteMakesItsFoldersAndLeavesNothingElse(t *testing.T) {
	f := scratch(t)
	must(t, Write(f.path("x/y/a"), Content{Data: []byte("new")}))
	f.holds("x/y/a", "new")
	if left, _ := os.ReadDir(f.root + "/x/y"); len(left) != 1 {
		t.Fatalf("the folder holds %v", left)
	}
	refused(t, Write(f.path("x"), Content{}), fault.InvalidArgument)
	refused(t, Write(f.path("."), Content{}), fault.InvalidArgument)
}

// writer runs the named part of a test in a process of its own, on the file at path.
func writer(t *testing.T, path string) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "FILE_TO_WRITE="+path)
	return child
}

func TestAKillNeverTearsAFile(t *testing.T) {
	versions := [][]byte{bytes.Repeat([]byte("a"), 1<<20), bytes.Repeat([]byte("b"), 2<<20)}
	if path := os.Getenv("FILE_TO_WRITE"); path != "" {
		for i := range 1000 {
			fmt.Println("writing")
			must(t, Write(At(path), Content{Data: versions[i%2]}))
		}
		return
	}
	p := scratch(t).put("a", string(versions[0]))
	for round := range 6 {
		child := writer(t, p.Real)
		out, _ := child.StdoutPipe()
		must(t, child.Start())
		for lines, n := bufio.NewScanner(out), 0; n <= round && lines.Scan(); {
			n++
		}
		time.Sleep(time.Duration(round) * 300 * time.Microsecond) // only varies where the kill lands
		must(t, child.Process.Kill())
		_ = child.Wait()
		if got, _ := os.ReadFile(p.Real); !bytes.Equal(got, versions[0]) && !bytes.Equal(got, versions[1]) {
			t.Fatalf("the file is torn, at %d bytes", len(got))
		}
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	if root := os.Getenv("FILE_TO_WRITE"); root != "" {
		signal.Ignore(unix.SIGXFSZ)
		must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		for _, name := range []string{"plain", "linked", "new"} {
			refused(t, Write(At(filepath.Join(root, name)), Content{Data: make([]byte, 2<<20)}), fault.Failed)
		}
		return
	}
	f := scratch(t)
	f.put("plain", "kept")
	must(t, os.Link(f.put("linked", "kept").Real, f.root+"/twin"))
	if out, err := writer(t, f.root).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	f.holds("plain", "kept")
	f.holds("twin", "kept")
	if left, _ := os.ReadDir(f.root); len(left) != 3 {
		t.Fatalf("the folder holds %v", left)
	}
}

func TestPermissionsAreHonoured(t *testing.T) {
	if root := os.Getenv("FILE_TO_WRITE"); root != "" {
		if os.Getuid() == 0 { // to whom they would not apply
			must(t, syscall.Setuid(65534))
		}
		refused(t, Write(At(root+"/read-only"), Content{Data: []byte("new")}), fault.Failed)
		must(t, Write(At(root+"/shared"), Content{Data: []byte("new")}))
		must(t, Write(At(root+"/closed/a"), Content{Data: []byte("new")}))
		return
	}
	root, err := os.MkdirTemp("/tmp", "belay-") // where another user can reach it
	must(t, err)
	defer func() { _ = os.RemoveAll(root) }()
	root, _ = filepath.EvalSymlinks(root)
	f := folder{t, root}
	for _, name := range []string{"read-only", "shared", "closed/a"} {
		f.put(name, "old")
	}
	for name, mode := range map[string]fs.FileMode{
		".": 0o777, "read-only": 0o444, "shared": 0o666, "closed/a": 0o666, "closed": 0o555,
	} {
		must(t, os.Chmod(filepath.Join(f.root, name), mode))
	}
	defer func() { _ = os.Chmod(f.root+"/closed", 0o755) }()
	if out, err := writer(t, f.root).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	f.holds("read-only", "old")
	f.holds("shared", "new")
	f.holds("closed/a", "new")
	if info, _ := os.Stat(f.root + "/shared"); int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		t.Fatal("the file changed hands")
	}
}

func TestEveryStageOfAWriteInPlaceIsKnownAsTorn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, next := rapid.StringMatching(`[ab]{0,8}`).Draw(t, "old"), rapid.StringMatching(`[bc]{0,8}`).Draw(t, "next")
		shared := min(len(old), len(next))
		grown := rapid.IntRange(shared, len(next)).Draw(t, "grown")
		now := old + next[shared:grown]
		if grown == len(next) {
			head := rapid.IntRange(0, shared).Draw(t, "head")
			now = next[:head] + now[head:]
		}
		if IsHalfWritten([]byte(now), []byte(old), []byte(next)) != (now != old && now != next) {
			t.Fatalf("wrong about %q", now)
		}
		if IsHalfWritten([]byte(now+"x"), []byte(old), []byte(next)) {
			t.Fatal("someone's edit was taken for a tear")
		}
	})
}

func TestAMoveNeverReplacesAnything(t *testing.T) {
	f := scratch(t)
	a, b := f.put("d/a", "one"), f.put("b", "two")
	refused(t, Move(a, b), fault.RevisionConflict)
	refused(t, Move(f.path("d"), f.path("d/e")), fault.InvalidArgument)
	refused(t, Move(f.path("none"), f.path("c")), fault.TargetNotFound)
	must(t, Move(a, f.path("x/y/A")))
	f.holds("b", "two")
	f.holds("x/y/A", "one")
}

func TestTheTrashKeepsNamesakesApart(t *testing.T) {
	for _, mac := range []bool{false, true} {
		f := scratch(t)
		trash := Trash{f.root + "/Trash", mac}
		for _, text := range []string{"one", "two"} {
			must(t, trash.Put(f.put("my é.txt", text), func(string) error { return nil }))
		}
		if mac {
			f.holds("Trash/my é.txt", "one")
			f.holds("Trash/my é 2.txt", "two")
			continue
		}
		f.holds("Trash/files/my é.txt", "one")
		f.holds("Trash/files/my é 2.txt", "two")
		note, _ := os.ReadFile(f.root + "/Trash/info/my é 2.txt.trashinfo")
		if !strings.HasPrefix(string(note), "[Trash Info]\nPath=/") ||
			!strings.Contains(string(note), "/my%20%C3%A9.txt\nDeletionDate=20") {
			t.Fatalf("the note is %q", note)
		}
	}
}

func TestALockCoversFoldersAndOtherNames(t *testing.T) {
	f := scratch(t)
	a := f.put("d/a", "")
	must(t, os.Link(a.Real, f.root+"/twin"))
	unlock, err := Lock(t.Context(), a.Real)
	must(t, err)
	defer unlock()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, waits := range map[string]bool{"d": true, "D/A": true, "twin": true, "d/ab": false} {
		unlock, err := Lock(ended, filepath.Join(f.root, name))
		if (err != nil) != waits {
			t.Errorf("%s: %v", name, err)
		} else if err == nil {
			unlock()
		}
	}
}

func TestOnlyAFilesOwnLeftoversAreDropped(t *testing.T) {
	f := scratch(t)
	own, other := nextPrefix("a")+"KILLED"+nextSuffix, nextPrefix("b")+"BUSY"+nextSuffix
	f.put(own, "half")
	f.put(other, "half")
	RemoveTemporaryFiles(f.put("a", "kept").Real)
	if left, _ := os.ReadDir(f.root); len(left) != 2 || left[0].Name() != other {
		t.Errorf("the folder holds %v", left)
	}
}
