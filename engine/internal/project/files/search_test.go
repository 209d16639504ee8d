package files

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/engine/internal/base/paths"
)

func never(string) bool { return false }

func (f folder) search(text string, adjust func(*Query)) SearchResult {
	f.Helper()
	pattern, err := NewPattern(strings.TrimPrefix(text, "re:"), strings.HasPrefix(text, "re:"), false)
	must(f, err)
	q := Query{Tree: Tree{Top: f.path("."), Hides: never}, Pattern: pattern, Limit: 100, Closed: never}
	if adjust != nil {
		adjust(&q)
	}
	found, err := Search(f.Context(), q)
	must(f, err)
	return found
}

func (f folder) lines(found SearchResult) (lines []string) {
	for _, hit := range found.Hits {
		rel, _ := paths.Below(f.root, hit.Path)
		lines = append(lines, fmt.Sprintf("%s:%d:%s", rel, hit.Line, hit.Text))
	}
	return lines
}

func TestSearchShowsWholeLinesInOrderWithinOneLimit(t *testing.T) {
	f := scratch(t)
	for i := range 60 {
		f.put(fmt.Sprintf("d%02d/a", i), "x\nthe needle, the needle\nneedle")
	}
	found := f.search("needle", func(q *Query) { q.Limit = 3 })
	want := []string{"d00/a:2:the needle, the needle", "d00/a:3:needle", "d01/a:2:the needle, the needle"}
	if got := f.lines(found); !slices.Equal(got, want) || found.Total != 120 {
		t.Fatalf("got %q of %d", got, found.Total)
	}
}

func TestSearchReadsFilesAsPeopleSaveThem(t *testing.T) {
	f := scratch(t)
	f.put("bom", bom+"né\n")
	f.put("cr", "x\rné\r")
	f.put("crlf", "x\r\nné\r\n")
	f.put("wide", string(Text{"né\r\n", UTF16LE}.Bytes()))
	f.put("binary", "né\n\x00")
	must(t, os.Symlink("bom", f.root+"/link"))
	for _, pattern := range []string{"né", "re:^né$", "re:(?i)^NÉ$", `re:^\pL\pL$`} {
		if got := f.lines(f.search(pattern, nil)); !slices.Equal(got,
			[]string{"bom:1:né", "cr:2:né", "crlf:2:né", "wide:1:né"}) {
			t.Errorf("%s: %q", pattern, got)
		}
	}
}

func TestEveryLineOfALargeFileIsSearchedOnce(t *testing.T) {
	f := scratch(t)
	f.put("log", numbered(1, 40_000)+strings.Repeat("y", 1<<20)+"39999 z\n")
	if found := f.search(" ", nil); found.Total != 40_001 {
		t.Fatalf("found %d lines", found.Total)
	}
	found := f.search("39999 ", func(q *Query) { q.Context = 1 })
	line := func(n int) string { return strings.TrimSuffix(numbered(n, n), "\n") }
	want := Hit{f.root + "/log", 39_999, line(39_999), []string{line(39_998)}, []string{line(40_000)}}
	if len(found.Hits) != 2 || !reflect.DeepEqual(found.Hits[0], want) {
		t.Fatalf("found %+v", found)
	}
	if long := found.Hits[1]; long.Line != 40_001 || len(long.Text) > 600 || !strings.HasSuffix(long.Text, "39999 z") {
		t.Fatalf("the long line is shown as %+v", long)
	}
}

func TestSearchIsNoOracleForSecrets(t *testing.T) {
	for _, lead := range []int{1, 8860, 8880, 9600} { // the larger ones put the key near a window's edge
		f := scratch(t)
		f.put("a", numbered(1, lead)+privateKey()+"after\n"+numbered(1, 2000))
		f.put("b", "token ghp_"+strings.Repeat("Zq9", 12)+"\nnext\n")
		for _, pattern := range []string{
			keyLine[:9], "re:^MII", "re:^[A-Z]{4}[a-z]", "re:(?i)miiev", "ghp_Z", "re:MIIE|redacted", `re:Zq9|\x00`,
		} {
			right := f.search(pattern, nil)
			wrong := f.search(strings.NewReplacer("MII", "NII", "mii", "nii", "Z", "Y").Replace(pattern), nil)
			if !reflect.DeepEqual(right, wrong) {
				t.Errorf("%s tells: %q", pattern, f.lines(right))
			}
		}
		found := f.search("re:^after|^next|^token", func(q *Query) { q.Context = 5 })
		if shown := fmt.Sprint(found); found.Total != 3 || found.Hits[0].Line != lead+23 ||
			strings.Contains(shown, "MII") || strings.Contains(shown, "Zq9") {
			t.Errorf("found %s", shown)
		}
		if found := f.search(keyLine, func(q *Query) { q.Raw = true }); found.Total != 20 {
			t.Errorf("an approved search found %d", found.Total)
		}
	}
}

func TestHiddenHitsAreCountedAndNotShown(t *testing.T) {
	f := scratch(t)
	f.put("a", "x\n")
	f.put(".env", "x\nx\ny\n")
	found := f.search("x", func(q *Query) {
		q.Hides = func(path string) bool { return strings.HasSuffix(path, ".env") }
	})
	if found.Total != 1 || found.Hidden != 2 || len(found.Hits) != 1 {
		t.Fatalf("found %+v", found)
	}
}

func FuzzPattern(f *testing.F) {
	for _, pattern := range []string{
		"ab", "a|bc", "(?i)AB", "x(ab|c)+", "a{0,2}b", "^$", "(ab)?c", `(?i)é\w`, "a|.", "(?i:a)B",
	} {
		f.Add(pattern, "ab\nAB\n\nxc\nÉa\nbc\naB")
	}
	f.Fuzz(func(t *testing.T, expression, text string) {
		pattern, err := NewPattern(expression, true, false)
		if err != nil || strings.ContainsAny(text, "\u017f\u212a") { // these two fold to ASCII letters
			return
		}
		var got, want []string
		pattern.candidates([]byte(text), new([]byte), func(start, end int) bool {
			if pattern.find(t.Context(), []byte(text[start:end]), new([]byte)) >= 0 {
				got = append(got, text[start:end])
			}
			return true
		})
		plain := regexp.MustCompile(expression)
		for line := range strings.Lines(text) {
			line = strings.TrimSuffix(line, "\n")
			if plain.MatchString(line) {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkSearchGoSource(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	source, err := paths.Canonical(strings.TrimSpace(string(root)) + "/src")
	must(b, err)
	for _, pattern := range []string{"ErrUnexpectedEOF", "return", `re:func \w+Reader\(`, "re:(?i)unexpectedeof"} {
		b.Run(pattern, func(b *testing.B) {
			for b.Loop() {
				folder{b, source}.search(pattern, nil)
			}
		})
	}
}
