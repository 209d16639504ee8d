// Package glob takes path patterns apart, and matches many of them at once.
package glob

import (
	"path/filepath"
	"strings"
)

const wildcards = `*?[\`

// Alternatives returns the patterns without braces that a pattern stands for, each cut into its names.
func Alternatives(pattern string) (all [][]string) {
	open, depth := -1, 0
	var commas []int
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			i = ClassEnd(pattern, i)
		case c == '{':
			depth++
			if depth == 1 {
				open = i
			}
		case c == ',' && depth == 1:
			commas = append(commas, i)
		case c == '}' && depth > 0:
			depth--
			if depth == 0 {
				from := open
				for _, to := range append(commas, i) {
					all = append(all, Alternatives(pattern[:open]+pattern[from+1:to]+pattern[i+1:])...)
					from = to
				}
				return all
			}
		}
	}
	return [][]string{strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })}
}

// ClassEnd returns the index of the bracket that closes the class opened at i, or the pattern's length.
func ClassEnd(pattern string, i int) int {
	for i++; i < len(pattern) && pattern[i] != ']'; i++ {
		if pattern[i] == '\\' {
			i++
		}
	}
	return min(i, len(pattern))
}

// Anchor moves a pattern's leading plain names onto its base.
func Anchor(base string, names []string) (string, []string) {
	for len(names) > 0 && !strings.ContainsAny(names[0], wildcards) {
		base = filepath.Join(base, names[0])
		names = names[1:]
	}
	return base, names
}

// Whole reports whether the rest of a pattern matches a folder and all that is in it.
func Whole(names []string) bool {
	for _, name := range names {
		if name != "**" {
			return false
		}
	}
	return len(names) > 0
}
