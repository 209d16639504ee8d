package sandbox

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/glob"
)

// parentPatterns returns filters for the folders that patterns lead through, and pins their bases.
func parentPatterns(pinned map[string]bool, globs []policy.Glob) (all []string) {
	for _, g := range globs {
		pin(pinned, filepath.Join(g.Base, "*"))
		for _, names := range glob.Alternatives(g.Pattern) {
			for n := 1; n < len(names) && !glob.Whole(names[n:]); n++ {
				if names[n-1] != "**" {
					all = append(all,
						"(require-all (vnode-type DIRECTORY) (regex "+quote(expression(g.Base, names[:n]))+"))")
				}
			}
		}
	}
	return all
}

func patterns(globs []policy.Glob) (all []string) {
	for _, g := range globs {
		for _, names := range glob.Alternatives(g.Pattern) {
			all = append(all, "(regex "+quote(expression(g.Base, names))+")")
			// Seatbelt sees real paths only, so a pattern that names a link must follow it.
			if written, rest := glob.Anchor(g.Base, names); paths.RealOf(written) != written {
				all = append(all, "(regex "+quote(expression(paths.RealOf(written), rest))+")")
			}
		}
	}
	return all
}

// expression returns a regular expression for a pattern. Seatbelt's have no flag for ignoring case.
func expression(base string, names []string) string {
	var re strings.Builder
	re.WriteString("^" + regexp.QuoteMeta(strings.TrimSuffix(base, "/")))
	for _, name := range names {
		if name == "**" {
			re.WriteString("(/[^/]+)*")
			continue
		}
		re.WriteByte('/')
		for i := 0; i < len(name); {
			if name[i] == '[' {
				end := glob.ClassEnd(name, i)
				re.WriteString(class(name[i+1 : end]))
				i = end + 1
				continue
			}
			if letters := joinable().FindString(name[i:]); letters != "" {
				re.WriteString(joinedSpellings(paths.Fold(letters)))
				i += len(letters)
				continue
			}
			escaped := name[i] == '\\' && i+1 < len(name)
			if escaped {
				i++
			}
			_, size := utf8.DecodeRuneInString(name[i:])
			re.WriteString(character(name[i:i+size], escaped))
			i += size
		}
	}
	return re.String() + "$"
}

// joinedLetters are the characters that a Mac's disk takes for several ASCII letters: .proﬁle is .profile there.
var joinedLetters = []struct{ letters, characters string }{
	{"ff", "ﬀ"}, {"fi", "ﬁ"}, {"fl", "ﬂ"}, {"ffi", "ﬃ"}, {"ffl", "ﬄ"}, {"ss", "(ß|ẞ)"}, {"st", "(ﬅ|ﬆ)"},
}

// joinable matches letters of which any two neighbours may be written as one character.
var joinable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([fﬀ]*[fﬀ][il]?[ﬁﬂﬃﬄ]?|[ﬁﬂﬃﬄ]|[sß]+[tﬅﬆ]?|[ﬅﬆ])`)
})

// joinedSpellings returns an expression for every way to write some folded letters.
func joinedSpellings(letters string) string {
	const longest = 4 // the number of ways grows quickly
	if letters == "" {
		return ""
	}
	if len(letters) > longest {
		return "[^/]+" // which hides more
	}
	ways := []string{character(letters[:1], false) + joinedSpellings(letters[1:])}
	for _, joined := range joinedLetters {
		if rest, found := strings.CutPrefix(letters, joined.letters); found {
			ways = append(ways, joined.characters+joinedSpellings(rest))
		}
	}
	if len(ways) == 1 {
		return ways[0]
	}
	return "(" + strings.Join(ways, "|") + ")"
}

func character(c string, escaped bool) string {
	lower := strings.ToLower(c)
	upper := strings.ToUpper(c)
	switch {
	case c == "*" && !escaped:
		return "[^/]*"
	case c == "?" && !escaped:
		return "[^/]"
	case lower == "s":
		return "([sS]|\u017f)" // the long s
	case lower == "k":
		return "([kK]|\u212a)" // the Kelvin sign
	case len(c) > 1:
		spellings := []string{c, lower, upper, norm.NFD.String(lower), norm.NFD.String(upper)}
		slices.Sort(spellings)
		return "(" + strings.Join(slices.Compact(spellings), "|") + ")"
	case lower != upper:
		return "[" + lower + upper + "]"
	}
	return regexp.QuoteMeta(c)
}

// class translates the inside of brackets. One that is not plain becomes any character, which hides more.
func class(inside string) string {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	inside = strings.ToLower(inside)
	if inside == "" || strings.Trim(inside, plain) != "" {
		return "[^/]"
	}
	var members strings.Builder
	for _, c := range plain {
		if matched, err := filepath.Match("["+inside+"]", string(c)); err != nil {
			return "[^/]"
		} else if matched && c >= 'a' {
			members.WriteString(string(c) + strings.ToUpper(string(c)))
		} else if matched {
			members.WriteRune(c)
		}
	}
	if members.Len() == 0 {
		return "[^/]"
	}
	return "[" + members.String() + "]"
}
