package glob

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

// Tags is a set of bits. Each pattern is added with a tag, and a match says which tags matched.
type Tags uint8

// Matcher is a tree of patterns, name by name. Matching a name costs about the same for any number of patterns.
// It ignores letter case. The zero value is empty.
type Matcher struct{ top node }

type node struct {
	ends    Tags  // of the patterns that end here
	further Tags  // of the patterns that go on from here
	repeats bool  // it stands for **, so any name leads to it again
	anyDeep *node // where ** leads

	children map[string]*node // by the text of the next name or wildcard pattern
	// Wildcard patterns are filed under a piece of plain text that a matching name must hold.
	byPrefix, bySuffix, byInner pieces
}

type pieces struct {
	lengths  []int
	patterns map[string][]string
}

func (p *pieces) add(piece, pattern string) {
	if p.patterns == nil {
		p.patterns = map[string][]string{}
	}
	p.patterns[piece] = append(p.patterns[piece], pattern)
	if !slices.Contains(p.lengths, len(piece)) {
		p.lengths = append(p.lengths, len(piece))
	}
}

// Add adds patterns. It must not be called once the matcher is in use.
func (m *Matcher) Add(tag Tags, globs ...policy.Glob) {
	for _, g := range globs {
		base := &m.top
		for name := range strings.FieldsFuncSeq(paths.Fold(g.Base), isSlash) {
			base.further |= tag
			base = base.plain(name)
		}
		folded := paths.Fold(g.Pattern)
		alternatives := Alternatives(folded)
		if byLetter := paths.FoldLetters(g.Pattern); byLetter != folded {
			alternatives = append(alternatives, Alternatives(byLetter)...)
		}
		for _, names := range alternatives {
			at := base
			for _, name := range names {
				at.further |= tag
				at = at.child(name)
				if at.repeats {
					at.further |= tag
				}
			}
			at.ends |= tag
		}
	}
}

func isSlash(r rune) bool { return r == '/' }

func (n *node) plain(name string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	if n.children[name] == nil {
		n.children[name] = &node{}
	}
	return n.children[name]
}

// wildKey keeps a wildcard pattern apart from a file that has the same text as its name.
func wildKey(pattern string) string { return "/" + pattern }

func (n *node) child(name string) *node {
	switch {
	case name == "**" && n.repeats:
		return n
	case name == "**":
		if n.anyDeep == nil {
			n.anyDeep = &node{repeats: true}
		}
		return n.anyDeep
	case !strings.ContainsAny(name, wildcards):
		return n.plain(name)
	case n.children[wildKey(name)] == nil:
		n.file(name)
	}
	return n.plain(wildKey(name))
}

// file files a wildcard pattern under its longest piece of plain text.
func (n *node) file(pattern string) {
	prefix := pattern[:strings.IndexAny(pattern, wildcards)]
	suffix := pattern[strings.LastIndexAny(pattern, wildcards+"]")+1:]
	inner := ""
	if !strings.ContainsAny(pattern, `[\`) {
		for piece := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '*' || r == '?' }) {
			if len(piece) > len(inner) {
				inner = piece
			}
		}
	}
	switch {
	case len(inner) > max(len(prefix), len(suffix)):
		n.byInner.add(inner, pattern)
	case len(suffix) > len(prefix):
		n.bySuffix.add(suffix, pattern)
	default:
		n.byPrefix.add(prefix, pattern)
	}
}

// State is what remains of the patterns at one path.
type State []*node

// At returns the state at an absolute path.
func (m *Matcher) At(path string) State {
	state := State{}.with(&m.top)
	for name := range strings.FieldsFuncSeq(path, isSlash) {
		state = state.Step(name, nil)
	}
	return state
}

func (s State) with(n *node) State {
	if n == nil || slices.Contains(s, n) {
		return s
	}
	return append(s, n).with(n.anyDeep) // ** may match nothing
}

// Step returns the state one name further down. It reuses the memory of spare, which may be nil.
func (s State) Step(name string, spare State) State {
	folded := paths.Fold(name)
	next := s.follow(folded, spare[:0])
	if folded == name {
		return next
	}
	if byLetter := paths.FoldLetters(name); byLetter != folded { // ? matches ß, but not ss
		next = s.follow(byLetter, next)
	}
	return next
}

// follow adds to next the nodes that a folded name leads to.
func (s State) follow(name string, next State) State {
	for _, n := range s {
		if n.repeats {
			next = next.with(n)
		}
		next = next.with(n.children[name])
		try := func(patterns []string) {
			for _, pattern := range patterns {
				if doublestar.MatchUnvalidated(pattern, name) {
					next = next.with(n.children[wildKey(pattern)])
				}
			}
		}
		for _, length := range n.byPrefix.lengths {
			try(n.byPrefix.patterns[name[:min(length, len(name))]])
		}
		for _, length := range n.bySuffix.lengths {
			try(n.bySuffix.patterns[name[max(len(name)-length, 0):]])
		}
		for _, length := range n.byInner.lengths {
			for at := 0; at+length <= len(name); at++ {
				try(n.byInner.patterns[name[at:at+length]])
			}
		}
	}
	return next
}

// Matches returns the tags that match the path itself.
func (s State) Matches() (tags Tags) {
	for _, n := range s {
		tags |= n.ends
	}
	return tags
}

// MatchesAll returns the tags that match the path and all that is below it.
func (s State) MatchesAll() (tags Tags) {
	for _, n := range s {
		if n.repeats {
			tags |= n.ends
		}
	}
	return tags
}

// Below returns the tags that can match something below the path.
func (s State) Below() (tags Tags) {
	for _, n := range s {
		tags |= n.further
	}
	return tags
}

// PartlyMatched returns the tags of the patterns that the path's last name has begun to match, as .vscode begins
// **/.vscode/tasks.json.
func (s State) PartlyMatched() (tags Tags) {
	for _, n := range s {
		if !n.repeats {
			tags |= n.further
		}
	}
	return tags
}
