package guard

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/policy"
)

type fataler interface{ Fatal(...any) }

func touch(t fataler, path string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
}

func termsFor(root string, blocks ...string) Terms {
	var rules policy.Rules
	for _, pattern := range blocks {
		rules.Blocks = append(rules.Blocks, policy.PathRule{Folder: root, Class: policy.Read, Pattern: pattern})
	}
	t := Terms{
		Rules: policy.Compile(rules), Writable: []string{root}, Home: "/nowhere",
		Subject: &policy.Subject{Folder: root, Roots: []string{root}, Disk: worktree.Disk{}},
		Visible: func(string) bool { return true },
	}
	t.Unreadable = t.Rules.BlockGlobs(t.Subject, "", policy.Read)
	return t
}

func masksOf(t fataler, g *Guard) *Masks {
	masks, err := g.Masks(true, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return masks
}

func realTempDir(t testing.TB) string { return paths.RealOf(t.TempDir()) }

func TestMasksAgreeWithTheGateAfterAnyChanges(t *testing.T) {
	top := realTempDir(t)
	folders := rapid.SampledFrom([]string{"a", "a/b", "secrets", "node_modules/x", ".claude", ".vscode", "private"})
	names := rapid.SampledFrom([]string{
		"f", ".env", ".env.example", "k.pem", "secrets.py", ".envrc", "tasks.json", "d.db",
	})
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(top, "w[1]")
		if err != nil {
			t.Fatal(err)
		}
		terms := termsFor(root, "private", "**/*.db")
		g := new(Indexes).New(terms)
		defer g.Close()
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			folder := filepath.Join(root, folders.Draw(t, "folder"))
			switch rapid.IntRange(0, 4).Draw(t, "change") {
			case 0:
				_ = os.Rename(folder, filepath.Join(root, folders.Draw(t, "to"))) // it may not be there
			case 1:
				_ = os.RemoveAll(folder)
			default:
				touch(t, filepath.Join(folder, names.Draw(t, "name")))
			}
			masks := masksOf(t, g)
			_ = filepath.WalkDir(root, func(path string, entry os.DirEntry, _ error) error {
				hides := terms.Rules.Hides(terms.Subject, "", path)
				runs := terms.Rules.RunsByItself(terms.Subject, path) && !strings.Contains(path, "/node_modules/")
				wrong := hides != within(masks.Hidden, path) || !hides && runs != within(masks.Locked, path)
				if wrong && !entry.IsDir() {
					t.Fatalf("%s: the gate hides it %t, it runs %t; masks %v", path, hides, runs, masks)
				}
				return nil
			})
		}
	})
}

func TestABlockOutsideIsSoughtWhereItLeadsByName(t *testing.T) {
	top := realTempDir(t)
	for _, name := range []string{"w/x/a.db", "elsewhere/x/a.db", "named/x/a.db"} {
		touch(t, filepath.Join(top, name))
	}
	terms := termsFor(top + "/w")
	terms.Unreadable = []policy.Glob{{Base: top, Pattern: "**/*.db"}, {Base: top, Pattern: "named/**"}}
	g := new(Indexes).New(terms)
	defer g.Close()
	if hidden := masksOf(t, g).Hidden; len(hidden) != 2 || !hidden[top+"/named"] || !hidden[top+"/w/x/a.db"] {
		t.Errorf("hidden: %v", hidden)
	}
}

func TestNoFileIsRemovedThroughALink(t *testing.T) {
	root := realTempDir(t)
	touch(t, root+"/owners/.envrc")
	if err := os.Symlink("owners", root+"/link"); err != nil {
		t.Fatal(err)
	}
	if remove(root, root+"/link/.envrc", false) == nil || !paths.Exists(root+"/owners/.envrc") {
		t.Error("it followed the link")
	}
}

// BenchmarkMasks guards 50,000 files in 2,500 folders.
func BenchmarkMasks(b *testing.B) {
	root := realTempDir(b)
	for dir := range 2500 {
		first := fmt.Sprintf("%s/p%d/m%d/index.js", root, dir/50, dir%50)
		touch(b, first)
		for file := range 19 {
			if err := os.Link(first, fmt.Sprintf("%s/chunk%d.js", filepath.Dir(first), file)); err != nil {
				b.Fatal(err)
			}
		}
	}
	var all Indexes
	kept := all.New(termsFor(root))
	defer kept.Close()
	masksOf(b, kept)
	b.Run("again", func(b *testing.B) {
		for b.Loop() {
			masksOf(b, kept)
		}
	})
	for _, count := range []int{200, 2000} {
		var blocks []string
		for i := range count / 2 {
			blocks = slices.Concat(blocks, []string{fmt.Sprint("**/*.kind", i), fmt.Sprint("folder", i)})
		}
		b.Run(fmt.Sprint("first with ", count, " blocks"), func(b *testing.B) {
			terms := termsFor(root, blocks...)
			for b.Loop() {
				g := all.New(terms)
				masksOf(b, g)
				g.Close()
			}
		})
	}
}

func takeAtOnce(_, _ string, remove func() error) error { return remove() }

func TestARenameThatFailsMakesNothingOfTheOwnersACommands(t *testing.T) {
	root := realTempDir(t)
	for _, name := range []string{"sub/.mcp.json", "sub/a.db", "sub/.git/HEAD", "sub/.git/config", "sub/.git/hooks/x"} {
		touch(t, filepath.Join(root, name))
	}
	g := new(Indexes).New(termsFor(root, "**/*.db"))
	defer g.Close()
	before := masksOf(t, g)
	g.Note(1, []string{root + "/sub/.git"}, []string{root + "/sub", root})
	touch(t, root+"/.gitignore") // so that the masks are made again
	after := masksOf(t, g)
	taken, _ := g.Sweep(1, takeAtOnce)
	if len(taken) > 0 || !maps.Equal(before.Locked, after.Locked) || !maps.Equal(before.Hidden, after.Hidden) {
		t.Errorf("taken %v, masks %v and then %v", taken, before, after)
	}
}

func TestAPlantedFileGoesThoughAnotherCommandHasHiddenItMeanwhile(t *testing.T) {
	root := realTempDir(t)
	g := new(Indexes).New(termsFor(root))
	defer g.Close()
	masksOf(t, g)
	planted := []string{root + "/.envrc", root + "/secrets/.mcp.json"}
	g.Note(1, planted, nil)
	for _, path := range planted {
		touch(t, path)
	}
	masksOf(t, g)
	if taken, _ := g.Sweep(1, takeAtOnce); len(taken) != 2 || slices.ContainsFunc(planted, paths.Exists) {
		t.Errorf("taken %v", taken)
	}
}

func TestABareRepositoryIsNotLockedWhileItsCommandMakesIt(t *testing.T) {
	root := realTempDir(t)
	g := new(Indexes).New(termsFor(root))
	defer g.Close()
	masksOf(t, g)
	for _, name := range []string{"hooks/update.sample", "config", "HEAD", "refs/a", "objects/a"} {
		touch(t, root+"/bare/"+name)
	}
	// Git made the hooks a while ago, and no sweep has seen the rest yet.
	g.Note(1, []string{root + "/bare/config", root + "/bare/HEAD"}, nil)
	if masks := masksOf(t, g); len(masks.Locked) > 0 {
		t.Errorf("locked: %v", masks.Locked)
	}
}
