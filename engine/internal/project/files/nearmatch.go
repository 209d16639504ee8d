package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/redact"
)

// maxNamesCompared bounds the search for a near match in one folder.
const maxNamesCompared = 20_000

// plainForm returns the ASCII character that a model types for one that looks like it, or -1 for an invisible one.
func plainForm(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("‘’‚ʼ′´", r):
		return '\''
	case strings.ContainsRune("“”„″", r):
		return '"'
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Cf, r), unicode.Is(unicode.Variation_Selector, r):
		return -1
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	return r
}

// lookalikeKey is equal for names that look alike, or differ by the quoting of a shell.
func lookalikeKey(name string) string {
	name = strings.ReplaceAll(strings.Map(plainForm, name), `\`, "")
	return paths.Fold(strings.Trim(norm.NFKC.String(name), " \t\r\n\"'`"))
}

// NearMatch returns the real path of something that exists and whose name only looks like that of p, or "".
func NearMatch(p paths.Path, hides func(path string) bool) string {
	if p.Root == "" {
		return ""
	}
	at := p.Root
	for name := range strings.SplitSeq(p.Rel, "/") {
		if !Exists(filepath.Join(at, name)) {
			name = nameLike(at, name)
		}
		at = filepath.Join(at, name)
		if info, err := os.Lstat(at); name == "" || err != nil || info.Mode()&os.ModeSymlink != 0 || hides(at) {
			return ""
		}
	}
	if at == p.Real {
		return ""
	}
	return at
}

func nameLike(folder, name string) (like string) {
	file, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	names, _ := file.Readdirnames(maxNamesCompared)
	want := lookalikeKey(name)
	for _, other := range names {
		if lookalikeKey(other) == want && (like == "" || other < like) {
			like = other
		}
	}
	return like
}

// WithNearMatch adds the near match, if there is one, to an error which says that p does not exist.
func WithNearMatch(err error, p paths.Path, hides func(path string) bool) error {
	if !Missing(err) {
		return err
	}
	near, found := paths.Below(p.Root, NearMatch(p, hides))
	if !found || near == "" {
		return err
	}
	return fault.TargetNotFound.Errorf("%s does not exist, but %s does and looks like it; its exact spelling is %+q",
		p.Rel, near, near)
}

// invisibleDifference names the invisible difference between old and the text, if that is all there is.
// It quotes nothing from the file.
func invisibleDifference(plain, old string) string {
	for _, loose := range []struct {
		form       func(string) string
		difference string
	}{
		{singleSpaced, "spaces, tabs or no-break spaces"},
		{norm.NFC.String, "Unicode form (composed or decomposed accents)"},
		{
			func(text string) string { return strings.Map(plainForm, text) },
			"characters that look alike or are invisible, such as curly quotes and dashes",
		},
		{strings.NewReplacer("\r", "\n").Replace, `line ends: a lone CR (\r) is not LF`},
	} {
		want := loose.form(old)
		if strings.TrimSpace(want) == "" {
			continue
		}
		if before, _, found := strings.Cut(loose.form(plain), want); found {
			return fmt.Sprintf("the text at line %d differs only in %s; read it and copy it exactly",
				1+strings.Count(before, "\n"), loose.difference)
		}
	}
	switch {
	case strings.Contains(old, redact.Mark):
		return redact.Mark + " stands for a secret and is not in the file; choose text beside it"
	case !utf8.ValidString(plain):
		return notUTF8 + ", so only its ASCII parts can be matched; convert it with iconv first"
	}
	return "read the file again and copy the text exactly"
}

// singleSpaced returns the lines of a text with one space between words, and none around them.
func singleSpaced(text string) string {
	var out strings.Builder
	out.Grow(len(text) + 1)
	for line := range strings.Lines(text) {
		gap := ""
		for word := range strings.FieldsSeq(line) {
			out.WriteString(gap)
			out.WriteString(word)
			gap = " "
		}
		out.WriteByte('\n')
	}
	return strings.TrimSuffix(out.String(), "\n")
}
