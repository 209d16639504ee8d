package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/paths"
)

const (
	maxPattern = 1024
	wildcards  = `*?[]{}\`
)

// CleanPattern returns the stored form of a pattern that the owner typed, or says what is wrong with it.
func CleanPattern(typed string) (string, error) {
	text := strings.TrimPrefix(norm.NFC.String(strings.TrimSpace(typed)), "./")
	switch {
	case text == "" || text == ".":
		return "", errors.New("the pattern is empty; use ** for every path")
	case len(text) > maxPattern || strings.Count(text, "{") > 4 || strings.Count(text, "**") > 8:
		return "", fmt.Errorf("a pattern has at most %d bytes, 4 pairs of braces and 8 **", maxPattern)
	case strings.ContainsAny(text, "\x00\n\r"), !doublestar.ValidatePattern(text):
		return "", fmt.Errorf("the pattern %q is malformed; check its brackets, and keep it on one line", typed)
	case strings.Contains(text, "//"), slices.ContainsFunc(strings.Split(text, "/"), isDots):
		return "", fmt.Errorf("the pattern %q would never match; take //, . and .. out of it", typed)
	}
	return text, nil
}

func isDots(segment string) bool { return segment == "." || segment == ".." }

// pattern is a glob with the literal parts that let most paths be rejected without matching it.
type pattern struct {
	glob           string
	prefix, suffix string
	inner          string
	byLetter       bool // it is for paths as paths.FoldLetters spells them
}

// hasOneLetterWildcard reports whether a pattern has a place for exactly one letter. paths.Fold turns ß into two, which
// would no longer fit there.
func hasOneLetterWildcard(text string) bool { return strings.ContainsAny(text, "?[") }

func withOneLetterWildcard(rules []PathRule) (counting []PathRule) {
	for _, rule := range rules {
		if hasOneLetterWildcard(rule.Pattern) {
			counting = append(counting, rule)
		}
	}
	return counting
}

// compile prepares text. A pattern that ends in a slash or a plain name covers all that is below it.
func compile(text string) pattern {
	glob := strings.TrimPrefix(text, "/")
	last := glob[strings.LastIndexByte(glob, '/')+1:]
	if !strings.ContainsAny(last, wildcards) {
		glob = strings.TrimPrefix(strings.TrimSuffix(glob, "/")+"/**", "/")
	}
	p := pattern{glob: glob}
	p.prefix = strings.TrimSuffix(glob[:strings.IndexAny(glob, wildcards)], "/")
	if strings.ContainsAny(glob, `[{\`) {
		return p
	}
	p.suffix = strings.Trim(glob[strings.LastIndexAny(glob, wildcards)+1:], "/")
	for part := range strings.FieldsFuncSeq(glob[len(p.prefix):], func(r rune) bool {
		return r == '*' || r == '?' || r == '/'
	}) {
		if len(part) > len(p.inner) {
			p.inner = part
		}
	}
	return p
}

// matches tests a path relative to the pattern's anchor, where "" is the anchor itself.
func (p *pattern) matches(rel string) bool {
	if rel == "" {
		return p.glob == "**"
	}
	return strings.HasPrefix(rel, p.prefix) && strings.HasSuffix(rel, p.suffix) && strings.Contains(rel, p.inner) &&
		doublestar.MatchUnvalidated(p.glob, rel)
}

// anchored is the rules that share one anchor.
type anchored struct {
	base     string // "" for rules that hold in all folders
	rules    []PathRule
	patterns []pattern
}

// groupByAnchor sorts rules by anchor, putting folder and pattern through spell. old is the result for oldRules.
func groupByAnchor(old []anchored, oldRules, rules []PathRule, spell func(string) string) []anchored {
	var groups []anchored
	index := map[string]int{}
	if added, grown := addedTo(oldRules, rules); grown {
		rules = added
		for at, g := range old {
			groups = append(groups, anchored{g.base, slices.Clip(g.rules), slices.Clip(g.patterns)})
			index[g.base] = at
		}
	}
	for _, rule := range rules {
		base := spell(rule.anchor())
		at, ok := index[base]
		if !ok {
			at, index[base] = len(groups), len(groups)
			groups = append(groups, anchored{base: base})
		}
		groups[at].rules = append(groups[at].rules, rule)
		groups[at].patterns = append(groups[at].patterns, compile(spell(rule.Pattern)))
	}
	return groups
}

func (r PathRule) anchor() string {
	if strings.HasPrefix(r.Pattern, "/") {
		return "/"
	}
	return r.Folder
}

// find returns the first rule that applies and whose pattern, anchored at base, matches path.
func (g *anchored) find(base, path string, applies func(*PathRule) bool) *PathRule {
	rel, ok := paths.Below(base, path)
	if !ok {
		return nil
	}
	for i := range g.patterns {
		if g.patterns[i].matches(rel) && applies(&g.rules[i]) {
			return &g.rules[i]
		}
	}
	return nil
}

// anywhere turns a sensitive or self-running pattern into one that matches at any depth.
func anywhere(text string) string {
	if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "**/") {
		return text
	}
	return "**/" + text
}
