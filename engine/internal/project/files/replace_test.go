package files

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/engine/internal/base/fault"
)

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = file.WriteString(text)
	return err
}

func TestASaveDuringAWriteStays(t *testing.T) {
	for want, save := range map[string]func(path string) error{
		"old, appended": func(path string) error { return appendTo(path, ", appended") },
		"own":           func(path string) error { return os.WriteFile(path, []byte("own"), 0o644) },
		"renamed": func(path string) error {
			must(t, os.WriteFile(path+"~", []byte("renamed"), 0o644))
			return os.Rename(path+"~", path)
		},
	} {
		for _, linked := range []bool{false, true} {
			f := scratch(t)
			p := f.put("a", "old")
			if linked {
				must(t, os.Link(p.Real, t.TempDir()+"/b"))
			}
			read, err := Current(p)
			must(t, err)
			meanwhile := func() error { return save(p.Real) }
			refused(t,
				Write(p, Content{Data: []byte("new"), Replaces: &read, Replacing: meanwhile, InPlace: meanwhile}),
				fault.RevisionConflict)
			f.holds("a", want)
			if left, _ := os.ReadDir(f.root); len(left) != 1 {
				t.Fatalf("the folder holds %v", left)
			}
		}
	}
}

func TestAWriteNoticesAFileThatCameOrWent(t *testing.T) {
	f := scratch(t)
	p := f.put("a", "the owner's")
	refused(t, Write(p, Content{Replaces: &Version{}}), fault.RevisionConflict)
	read, err := Current(p)
	must(t, err)
	must(t, os.Remove(p.Real))
	refused(t, Write(p, Content{Replaces: &read}), fault.RevisionConflict)
}

func TestNoAppendedLineIsLostAmongWrites(t *testing.T) {
	const lines = 500
	f := scratch(t)
	p := f.put("a", "")
	done := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			if read, err := Current(p); err == nil {
				_ = Write(p, Content{Data: append([]byte("#"), read.Data...), Replaces: &read}) // most are refused
			}
		}
	})
	for i := range lines {
		if err := appendTo(p.Real, fmt.Sprintln(i)); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Duration(i%20) * 100 * time.Microsecond)
	}
	close(done)
	writer.Wait()
	if data, _ := os.ReadFile(p.Real); strings.Count(string(data), "\n") != lines {
		t.Fatalf("%d of %d lines are left", strings.Count(string(data), "\n"), lines)
	}
}

func TestSavesOnBothSidesOfTheExchangeAreKept(t *testing.T) {
	f := scratch(t)
	at, err := enter(f.put("a", "second save"))
	must(t, err)
	defer at.close()
	f.put("next", "first save")
	err = at.swapBack(place{at.folder, at.fd, "next"}, []byte("Belay's"))
	f.holds("a", "first save")
	f.holds(strings.TrimPrefix(err.Error(), "a save was kept as "), "second save")
}

func TestAWriteDoesNotMakeItsRootAgain(t *testing.T) {
	f := scratch(t)
	top, deep := f.path("a"), f.path("x/y/a")
	must(t, os.Remove(f.root))
	for _, err := range []error{Write(top, Content{}), Write(deep, Content{}), MakeFolder(deep), MakeLink(top, "b")} {
		if !Missing(err) || !strings.Contains(err.Error(), "is gone") || Exists(f.root) {
			t.Fatal(err)
		}
	}
}
