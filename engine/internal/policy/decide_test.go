package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/engine/internal/base/fault"
)

const project = "/home/u/project"

var writer = Tool{Name: "files_write", Permission: FilesWrite, Level: Develop}

func subject() *Subject {
	return &Subject{
		Paired: true, Level: Develop, Profile: "all", Permissions: Develop.Permissions(),
		Folder: project, Roots: []string{project}, Known: []string{project}, Protected: []string{project + "/.belay"},
	}
}

func touching(class Class, rel string) *Effect {
	return &Effect{Paths: []Access{{Class: class, Written: project + "/" + rel, Real: project + "/" + rel}}}
}

func running(line string) *Effect {
	e := &Effect{}
	for part := range strings.SplitSeq(line, "|") {
		argv := strings.Fields(part)
		e.Commands = append(e.Commands, Command{Argv: argv, Dir: project, Program: "/usr/bin/" + argv[0]})
	}
	return e
}

// Every line applies at first. Each step removes the one that won, so each adjacent pair is tested.
func TestOrderOfPrecedence(t *testing.T) {
	s, e := subject(), running("make")
	s.Paired, s.Profile, s.Level, s.Permissions = false, "none", Observe, nil
	e.Paths, e.Licence, e.Unisolated = touching(Read, ".belay/keys").Paths, true, true
	r := Rules{
		YOLO:     true,
		Switches: map[string]bool{"files_write": false},
		Folders:  map[string]Folder{project: {Mode: AlwaysAsk}},
		Blocks:   []PathRule{{ID: "b", Class: Execute, Pattern: "**"}},
		Commands: []Remembered{{"c", project, project, []string{"make"}}},
	}
	for i, step := range []struct {
		line    Precedence
		verdict Verdict
		code    fault.Code
		lift    func()
	}{
		{BySession, Deny, fault.PairingRequired, func() { s.Paired = true }},
		{BySession, Deny, fault.ProfileDenied, func() { s.Profile = "coding" }},
		{BySession, Deny, fault.LevelDenied, func() { s.Level = Full }},
		{BySession, Deny, fault.ScopeDenied, func() { s.Permissions = Full.Permissions() }},
		{ByPlace, Deny, fault.PathDenied, func() {
			e.Paths = []Access{{Class: Read, Written: project + "/link", Real: "/etc/passwd"}}
		}},
		{ByPlace, Deny, fault.PathDenied, func() { s.Roots = append(s.Roots, "/etc") }},
		{BySwitch, Deny, fault.ToolOff, func() { r.Switches = nil }},
		{ByBlock, Deny, fault.Blocked, func() { r.Blocks = nil }},
		{ByOwnerOnly, Ask, "", func() { e.Licence, e.TakesInput = false, true }},
		{ByOwnerOnly, Ask, "", func() { e.TakesInput = false }},
		{ByYOLO, Run, "", func() { r.YOLO = false }},
		{ByAlwaysAsk, Ask, "", func() { r.Folders = map[string]Folder{"/": {Mode: Auto}} }},
		{
			ByUnisolated, Ask, "",
			func() { r.Programs = []ProgramAllowance{{Program: "/usr/bin/make", Unisolated: true}} },
		},
		{ByAuto, Run, "", func() { r.Folders = nil }},
		{BySmart, Run, "", func() { r.Commands = nil }},
		{BySmart, Ask, "", func() {}},
	} {
		if d := Decide(Compile(r), s, writer, e); d.Precedence != step.line || d.Verdict != step.verdict ||
			d.Code != step.code || d.Reason == "" {
			t.Fatalf("step %d: got %+v, want %+v", i, d, step)
		}
		step.lift()
	}
}

func TestBlockPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, hits, misses string }{
		{"docs/*", "docs/a DOCS/A docs/.x", "docs/a/b docs src/docs/a"},
		{"docs/**", "docs docs/a/b", "docsx/a a/docs/b"},
		{"docs", "docs docs/a/b", "docs2"},
		{"docs/", "docs/a/b", "doc"},
		{"*.md", "a.md A.MD", "sub/a.md a.mdx"},
		{"**/*.md", "a.md sub/deep/a.md", "a.txt"},
		{"caf\u00e9/**", "cafe\u0301/a CAF\u00c9/a", "cafe/a"},
		{"{a,b}/?.txt", "a/x.txt b/y.txt", "c/x.txt a/xy.txt"},
		{project + "/out/**", "out/a", "in/out/a"},
	} {
		for _, folder := range []string{"", project} {
			book := Compile(Rules{Blocks: []PathRule{{ID: "b", Folder: folder, Class: Change, Pattern: c.pattern}}})
			for rel := range strings.FieldsSeq(c.hits + " " + c.misses) {
				blocked := Decide(book, subject(), writer, touching(Overwrite, rel)).Code == fault.Blocked
				if blocked != slices.Contains(strings.Fields(c.hits), rel) {
					t.Errorf("%q in %q at %q: blocked is %v", c.pattern, folder, rel, blocked)
				}
			}
		}
	}
}

func TestANewWorkspaceShedsNoBlock(t *testing.T) {
	for _, folder := range []string{"", project} {
		book := Compile(Rules{Blocks: []PathRule{{ID: "b", Folder: folder, Class: Read, Pattern: "docs/private/**"}}})
		for _, root := range []string{project + "/docs", "/home/u"} {
			s := subject()
			s.Folder, s.Roots = root, []string{root}
			if d := Decide(book, s, writer, touching(Read, "docs/private/a")); d.Rule != "b" {
				t.Errorf("a block in %q, seen from %s: %+v", folder, root, d)
			}
		}
	}
}

func TestAutoDoesNotReachIntoAFolderThatAsks(t *testing.T) {
	book := Compile(Rules{Folders: map[string]Folder{project: {Mode: Auto}, project + "/vault": {Mode: AlwaysAsk}}})
	for rel, want := range map[string]Verdict{"a": Run, "vault/deep/a": Ask} {
		if d := Decide(book, subject(), writer, touching(Change, rel)); d.Verdict != want {
			t.Errorf("%s: %+v", rel, d)
		}
	}
}

func TestClassesThatPathsAdd(t *testing.T) {
	book := Compile(Rules{Sensitive: []SensitivePattern{{Pattern: "private/**"}}})
	for rel, want := range map[string]string{
		"a.go": "[change]", "environment": "[change]", "valid_id": "[change]", ".github/x": "[change]",
		".env": "[sensitive change]", "a/.ENV.local": "[sensitive change]", "a/b.pem": "[sensitive change]",
		"id_ed25519":        "[sensitive change]",
		"x/.ssh/config":     "[sensitive change]",
		"secrets/db.txt":    "[sensitive change]",
		"private/a":         "[sensitive change]",
		".git/hooks/commit": "[change execute]",
		"sub/.git":          "[change execute]",
		".zshrc":            "[change execute]",
		".mcp.json":         "[change execute]",
	} {
		if got := fmt.Sprint(Decide(book, subject(), writer, touching(Change, rel)).Classes); got != want {
			t.Errorf("%s: %s, want %s", rel, got, want)
		}
	}
	for _, folder := range []string{"/home/u/secrets-manager", "/home/u/p/.claude/worktrees/fix"} {
		s := subject()
		s.Folder, s.Roots = folder, []string{folder}
		if d := Decide(book, s, writer, &Effect{
			Paths: []Access{{Class: Change, Written: folder + "/a", Real: folder + "/a"}},
		}); len(d.Classes) != 1 {
			t.Errorf("the name of %s counts against its files: %v", folder, d.Classes)
		}
	}
}

func TestAnAllowanceNeedsBothFormsExactly(t *testing.T) {
	book := Compile(Rules{Allowances: []PathRule{{ID: "a", Class: Change, Pattern: "src/**"}}})
	for want, effects := range map[Verdict][]*Effect{
		Run: {touching(Change, "src/a")},
		Ask: {
			touching(Change, "SRC/a"), touching(Overwrite, "src/a"), touching(Change, "src/.env"),
			touching(Change, "src/.git/config"),
			{Paths: []Access{{Class: Change, Written: project + "/src/link", Real: project + "/Makefile"}}},
			{Paths: []Access{{Class: Change, Written: project + "/link", Real: project + "/src/a"}}},
		},
	} {
		for _, e := range effects {
			if d := Decide(book, subject(), writer, e); d.Verdict != want {
				t.Errorf("%v: %+v", e.Paths, d)
			}
		}
	}
}

func TestCompoundLinesAreJudgedPartByPart(t *testing.T) {
	book := Compile(Rules{
		Commands: []Remembered{{"1", project, project, []string{"ls"}}, {"2", project, project, []string{"wc", "-l"}}},
	})
	if d := Decide(book, subject(), writer, running("ls | wc -l")); d.Verdict != Run {
		t.Errorf("%+v", d)
	}
	d := Decide(book, subject(), writer, running("ls | make | wc -l"))
	if d.Verdict != Ask || !strings.HasSuffix(d.Reason, "`make`") || len(d.Offer.Remember) != 1 {
		t.Errorf("%+v", d)
	}
	opaque := running("ls")
	opaque.Commands[0].Opaque = true
	if d := Decide(book, subject(), writer, opaque); d.Verdict != Ask || d.Offer.Grants != nil ||
		d.Offer.Remember != nil {
		t.Errorf("an opaque command: %+v", d)
	}
}

func TestWhatASessionGrantCovers(t *testing.T) {
	book := Compile(Rules{})
	for _, c := range []struct {
		asked          *Effect
		says           string
		covers, leaves *Effect
	}{
		{
			running("go test ./a"),
			"`go test` with any arguments but destructive ones, in any folder of this workspace",
			running("go test -v ./..."), running("go run ."),
		},
		{running("rm -f a"), "exactly `rm -f a`", running("rm -f a"), running("rm -f a b")},
		{
			touching(Change, "a"), "all changes to files in this workspace, also moving and deleting them",
			touching(Change, "b/c"), touching(Change, ".git/config"),
		},
		{
			touching(Read, ".env"), "access to the sensitive file " + project + "/.env", touching(Read, ".env"),
			touching(Read, "a.pem"),
		},
		{
			&Effect{Classes: []Class{External}, Scope: "one"}, "one",
			&Effect{Classes: []Class{External}, Scope: "one"}, &Effect{Classes: []Class{External}, Scope: "two"},
		},
	} {
		s := subject()
		s.Grants = Decide(book, s, writer, c.asked).Offer.Grants
		if len(s.Grants) != 1 || s.Grants[0].String() != c.says {
			t.Fatalf("offered %v, want %s", s.Grants, c.says)
		}
		s.Grants[0].ID = "g"
		if Decide(book, s, writer, c.covers).Verdict != Run || Decide(book, s, writer, c.leaves).Verdict != Ask {
			t.Errorf("%s covers the wrong calls", c.says)
		}
	}
}

func TestPatternsThatCouldNeverMatchAreRefused(t *testing.T) {
	for _, bad := range []string{
		"", " ", "a/../b", "a//b", "[a", "a\nb", strings.Repeat("a", 2000), strings.Repeat("{a,b}", 9),
	} {
		if _, err := CleanPattern(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	if clean, err := CleanPattern(" ./src/** \r\n"); clean != "src/**" || err != nil {
		t.Errorf("%q, %v", clean, err)
	}
}

// No rule matches until the last allowance, so every one is looked at.
func BenchmarkDecide(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		var r Rules
		for i := range count / 2 {
			pattern := fmt.Sprintf([]string{"dir%d/**", "**/*.ext%d", "src/*/name%d*", "**/gen%d/**"}[i%4], i)
			folder := []string{"", project}[i%3%2]
			r.Blocks = append(r.Blocks, PathRule{ID: "b", Folder: folder, Class: Change, Pattern: pattern})
			r.Allowances = append(r.Allowances, PathRule{ID: "a", Folder: folder, Class: Change, Pattern: pattern})
		}
		r.Allowances = append(r.Allowances, PathRule{ID: "last", Folder: project, Class: Change, Pattern: "src/**"})
		book, s, e := Compile(r), subject(), touching(Change, "src/server/handlers/login.go")
		b.Run(fmt.Sprint(count, " rules"), func(b *testing.B) {
			for b.Loop() {
				if Decide(book, s, writer, e).Rule != "last" {
					b.Fatal("the wrong rule decided")
				}
			}
		})
	}
}
