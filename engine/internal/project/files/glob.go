package files

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

const (
	maxGlob            = 512
	maxInterpretations = 64
)

var (
	// brackets matches an escaped character, or a name in brackets such as [id] or [[...slug]].
	brackets = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\.|\[+[^][/]*\]+`)
	})
	escapeBracket = strings.NewReplacer("[", `\[`, "]", `\]`)
)

// interpretations returns the well-formed ways to read a glob. Web frameworks have folders such as [locale], so each
// pair of brackets stands both for itself and for one of the characters in it.
func interpretations(glob string) []string {
	glob = strings.TrimPrefix(norm.NFC.String(glob), "./")
	all := []string{glob}
	for _, at := range slices.Backward(brackets().FindAllStringIndex(glob, -1)) {
		from, to := at[0], at[1]
		if glob[from] != '[' {
			continue
		}
		for i, reading := range all {
			literal := reading[:from] + escapeBracket.Replace(glob[from:to]) + reading[to:]
			if len(all) < maxInterpretations {
				all = append(all, literal)
			} else {
				all[i] = literal
			}
		}
	}
	return slices.DeleteFunc(all, func(reading string) bool { return !doublestar.ValidatePattern(reading) })
}

// CheckGlob says what is wrong with a glob.
func CheckGlob(glob string) error {
	if len(glob) > maxGlob || strings.Count(glob, "{") > 4 || len(interpretations(glob)) == 0 {
		return fault.InvalidArgument.Errorf(
			"glob is malformed, or has more than %d bytes or 4 pairs of braces; an example is **/*.go", maxGlob)
	}
	return nil
}

// selector returns the test of the tree's glob.
func (t Tree) selector() func(entry) bool {
	if t.Named != nil {
		return func(e entry) bool { return t.Named(e.name) }
	}
	if t.Glob == "" {
		return func(entry) bool { return true }
	}
	globs := interpretations(t.Glob)
	matches := func(name string) bool {
		name = norm.NFC.String(name)
		return slices.ContainsFunc(globs, func(glob string) bool {
			return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "/"), name)
		})
	}
	if !strings.Contains(t.Glob, "/") {
		return func(e entry) bool { return matches(e.name) }
	}
	bases := slices.Compact([]string{t.Top.Real, t.Top.Root, ""})
	return func(e entry) bool {
		return slices.ContainsFunc(bases, func(base string) bool {
			rel, _ := paths.Below(base, e.path)
			return matches(rel)
		})
	}
}
