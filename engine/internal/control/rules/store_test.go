package rules

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/store"
	"belay/engine/internal/policy"
)

type fixture struct {
	*Store
	t       *testing.T
	notices chan string
	confirm func() error
}

func open(t *testing.T, dir string, fresh bool) *fixture {
	f := &fixture{t: t, notices: make(chan string, 10), confirm: func() error { return nil }}
	var err error
	f.Store, err = Open(Options{
		Dir: dir, Key: []byte("key"), FreshKey: fresh, Notice: func(text string) { f.notices <- text },
		Confirm: func(context.Context, hostproto.Confirmation) error { return f.confirm() },
	})
	must(t, err)
	t.Cleanup(f.Close)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) change(folder string, change hostproto.RuleChange) error {
	op := Op{RuleChange: change, Folder: folder, UserHome: "/home/u"}
	return f.Apply(f.t.Context(), op.Change())
}

func furnished(t *testing.T) (f *fixture, older []byte) {
	f = open(t, t.TempDir(), true)
	must(t, f.change("/auto", hostproto.RuleChange{Op: "mode.set", Mode: "auto"}))
	older, err := os.ReadFile(filepath.Join(f.Dir, fileName))
	must(t, err)
	must(t, f.change("/ask", hostproto.RuleChange{Op: "mode.set", Mode: "ask"}))
	must(t, f.change("", hostproto.RuleChange{Op: "block.add", Class: "change", Pattern: "docs/**"}))
	must(t, f.change("", hostproto.RuleChange{Op: "allowance.add", Class: "change", Pattern: "src/**"}))
	must(t, f.change("", hostproto.RuleChange{Op: "switch.set", Name: "shell", On: new(true)}))
	return f, older
}

// rewrite replaces a file in one step, so that the watcher cannot find it empty on the way.
func rewrite(path string, edit func([]byte) []byte) error {
	data, err := os.ReadFile(path)
	return errors.Join(err, store.WriteFile(path, edit(data)))
}

func TestAFileThatCannotBeTrustedLeavesOnlyProtections(t *testing.T) {
	for want, damage := range map[string]func(data, older []byte) []byte{
		"was altered":  func(data, _ []byte) []byte { return bytes.ReplaceAll(data, []byte("docs/"), []byte("none/")) },
		"was damaged":  func(data, _ []byte) []byte { return data[:len(data)/2] },
		"was replaced": func(_, older []byte) []byte { return older },
		"was deleted":  nil,
	} {
		for _, running := range []bool{true, false} {
			f, older := furnished(t)
			path := filepath.Join(f.Dir, fileName)
			if !running {
				f.Close()
			}
			if damage == nil {
				must(t, os.Remove(path))
			} else {
				must(t, rewrite(path, func(data []byte) []byte { return damage(data, older) }))
			}
			if !running {
				f = open(t, f.Dir, false)
			}
			select {
			case notice := <-f.notices:
				if !strings.Contains(notice, want) {
					t.Errorf("%s: %s", want, notice)
				}
			case <-time.After(time.Minute):
				t.Fatalf("%s: no notice", want)
			}
			f.Close()
			again := open(t, f.Dir, false)
			for _, r := range []*policy.CompiledRules{f.Current(), again.Current()} {
				if r.Mode("/auto") != policy.Smart || r.Mode("/ask") != policy.AlwaysAsk || r.On("shell") ||
					len(r.Allowances) != 0 || len(r.Blocks) != 1 || r.Blocks[0].Pattern != "docs/**" {
					t.Errorf("%s: %+v", want, r.Rules)
				}
			}
			if aside, _ := filepath.Glob(path + ".bad-*"); (len(aside) == 1) != (damage != nil) ||
				len(again.notices) > 0 {
				t.Errorf("%s: kept aside %q, with %d more notices", want, aside, len(again.notices))
			}
		}
	}
}

func TestLineEndsAndALostCopyChangeNothing(t *testing.T) {
	f, _ := furnished(t)
	f.Close()
	must(t, rewrite(filepath.Join(f.Dir, fileName), func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}))
	must(t, os.Remove(filepath.Join(f.Dir, lastGoodName)))
	f = open(t, f.Dir, false)
	if f.Current().Mode("/auto") != policy.Auto || len(f.notices) > 0 {
		t.Errorf("%+v", f.Current().Rules)
	}
}

func TestTighteningGoesOnWhileADialogIsOpen(t *testing.T) {
	f, _ := furnished(t)
	f.confirm = func() error {
		return f.change("", hostproto.RuleChange{Op: "block.add", Class: "read", Pattern: "~/late"})
	}
	if err := f.change("", hostproto.RuleChange{Op: "reset.all"}); err == nil || len(f.Current().Blocks) != 2 {
		t.Fatalf("a block that the dialog never named was dropped: %v", err)
	}
	must(t, f.change("", hostproto.RuleChange{Op: "yolo.set", On: new(true)}))
	if r := f.Current(); !r.YOLO || len(r.Blocks) != 2 || r.Blocks[1].Pattern != "/home/u/late" {
		t.Errorf("%+v", r.Rules)
	}
}

func TestResets(t *testing.T) {
	f, _ := furnished(t)
	must(t, f.change("/auto", hostproto.RuleChange{Op: "sandbox.set", On: new(false)}))
	f.confirm = func() error { return errors.New("declined") }
	must(t, f.change("/auto", hostproto.RuleChange{Op: "reset.workspace"}))
	if r := f.Current(); r.Mode("/auto") != policy.Smart || !r.Sandboxed("/auto") || len(r.Blocks) != 1 {
		t.Errorf("%+v", r.Rules)
	}
	if f.change("/ask", hostproto.RuleChange{Op: "reset.workspace"}) == nil {
		t.Error("Always ask was dropped unconfirmed")
	}
	empty := open(t, t.TempDir(), true)
	empty.confirm = f.confirm
	if empty.change("", hostproto.RuleChange{Op: "reset.all"}) == nil {
		t.Error("reset.all did not confirm")
	}
}

func TestRulesAreLimited(t *testing.T) {
	f := open(t, t.TempDir(), true)
	f.setCurrent(policy.Rules{Added: make([]policy.AddedProgram, MaxRules-1)})
	must(t, f.change("", hostproto.RuleChange{Op: "sensitive.add", Pattern: "last"}))
	if err := f.change("", hostproto.RuleChange{Op: "sensitive.add", Pattern: "more"}); err == nil ||
		!strings.Contains(err.Error(), "20000 rules") {
		t.Errorf("%v", err)
	}
}

// The store holds this many rules already. Each step adds one more to them.
func BenchmarkAddRule(b *testing.B) {
	for _, count := range []int{200, 2000, 20_000 - 1} {
		b.Run(fmt.Sprint(count, " rules"), func(b *testing.B) {
			s, err := Open(Options{Dir: b.TempDir(), Key: []byte("key"), FreshKey: true})
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			var stored policy.Rules
			for i := range count {
				pattern := fmt.Sprintf("**/private%d/*.dat", i)
				block := policy.PathRule{ID: "blk_0123456789", Class: "read", Pattern: pattern}
				stored.Blocks = append(stored.Blocks, block)
			}
			before := policy.Compile(stored)
			op := Op{RuleChange: hostproto.RuleChange{Op: "block.add", Class: "read", Pattern: "one-more"}}
			for b.Loop() {
				s.current.Store(before)
				if err := s.Apply(b.Context(), op.Change()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
