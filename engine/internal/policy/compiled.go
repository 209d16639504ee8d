package policy

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/paths"
	"belay/profiles"
)

// CompiledRules is Rules made ready for lookups. It is never changed, so it can be shared.
type CompiledRules struct {
	Rules
	blocks      []anchored
	allowances  []anchored
	sensitive   secretPatterns
	selfRunning []pattern
	remembered  map[string]string

	// blocksByLetter has the blocks that count letters once more, as paths.FoldLetters spells them.
	blocksByLetter []anchored

	allowedDestinations destinationIndex
	blockedDestinations destinationIndex
}

// Compile prepares rules, whose patterns have been through CleanPattern.
func Compile(rules Rules) *CompiledRules { return new(CompiledRules).Recompile(rules) }

// Recompile is Compile for rules that are mostly those of b. It keeps b's work on the lists that are
// the same or have only grown, so that adding one rule to thousands is cheap.
func (b *CompiledRules) Recompile(rules Rules) *CompiledRules {
	next := &CompiledRules{
		Rules:      rules,
		blocks:     groupByAnchor(b.blocks, b.Blocks, rules.Blocks, paths.Fold),
		allowances: groupByAnchor(b.allowances, b.Allowances, rules.Allowances, norm.NFC.String),
		remembered: make(map[string]string, len(rules.Commands)),
	}
	next.blocksByLetter = groupByAnchor(
		b.blocksByLetter, withOneLetterWildcard(b.Blocks), withOneLetterWildcard(rules.Blocks), paths.FoldLetters)
	next.allowedDestinations = indexDestinations(rules.AllowedDestinations)
	next.blockedDestinations = indexDestinations(rules.BlockedDestinations)
	if added, grown := addedTo(b.Sensitive, rules.Sensitive); grown {
		next.sensitive = b.sensitive.with(added)
	} else {
		next.sensitive = compileSecrets(rules.Sensitive)
	}
	for _, text := range profiles.Paths().SelfRunning {
		addPattern(&next.selfRunning, text)
	}
	for _, c := range rules.Commands {
		next.remembered[commandKey(c.Folder, c.Dir, c.Argv)] = c.ID
	}
	return next
}

// addedTo returns the end of after, if its start is before and that is not empty.
func addedTo[R comparable](before, after []R) (added []R, grown bool) {
	if len(before) == 0 || len(before) > len(after) || !slices.Equal(before, after[:len(before)]) {
		return nil, false
	}
	return after[len(before):], true
}

func commandKey(folder, dir string, argv []string) string {
	return folder + "\x00" + dir + "\x00" + strings.Join(argv, "\x00")
}

// On reports whether a switch is on.
func (r *Rules) On(name string) bool {
	if on, set := r.Switches[name]; set {
		return on
	}
	return name != ShellSwitch && name != PythonSwitch
}

// Program adds up the allowances that a program has in a folder.
func (r *Rules) Program(folder, program string) (sum ProgramAllowance) {
	for _, p := range r.Programs {
		if p.Program == program && (p.Folder == "" || paths.Inside(p.Folder, folder)) {
			sum.Writable = append(sum.Writable, p.Writable...)
			sum.Unisolated = sum.Unisolated || p.Unisolated
		}
	}
	return sum
}

// ProfileTools returns the tools of a profile; all is true for the profile that holds every tool.
func (r *Rules) ProfileTools(name string) (tools []string, all, known bool) {
	if name == profiles.All {
		return nil, true, true
	}
	if tools, ok := profiles.Agents()[name]; ok {
		return tools, false, true
	}
	at := slices.IndexFunc(r.Profiles, func(p Profile) bool { return p.Name == name })
	if at < 0 {
		return nil, false, false
	}
	return r.Profiles[at].Tools, false, true
}

// SensitivePatterns returns the built-in patterns and the owner's, as they were written.
func (r *Rules) SensitivePatterns() []string {
	patterns := slices.Clone(profiles.Paths().Sensitive)
	for _, own := range r.Sensitive {
		patterns = append(patterns, own.Pattern)
	}
	return patterns
}

// RunsByItself reports whether something executes the file at an absolute path without being asked.
func (b *CompiledRules) RunsByItself(s *Subject, path string) bool {
	if s.Disk != nil && s.Disk.RunByGit(path) {
		return true
	}
	// Agent CLIs keep whole checkouts under their config folders, as in .claude/worktrees/NAME.
	if rel, ok := paths.Below(s.Folder, path); ok && strings.Contains(s.Folder, "/worktrees/") &&
		!strings.Contains(s.Folder, ".git/") {
		path = rel
	}
	return matchesAny(b.selfRunning, path)
}

func matchesAny(patterns []pattern, path string) bool {
	rel := strings.TrimPrefix(paths.Fold(path), "/")
	for i := range patterns {
		spelled := rel
		if patterns[i].byLetter {
			spelled = strings.TrimPrefix(paths.FoldLetters(path), "/")
		}
		if patterns[i].matches(spelled) {
			return true
		}
	}
	return false
}

// Block returns the block that stops a tool from using an absolute path in this class, or nil.
func (b *CompiledRules) Block(s *Subject, tool string, class Class, path string) *PathRule {
	if len(b.blocks) == 0 {
		return nil
	}
	applies := func(r *PathRule) bool { return r.stops(tool, class) }
	rule := s.findBlock(b.blocks, paths.Fold, path, applies)
	if rule == nil && len(b.blocksByLetter) > 0 {
		rule = s.findBlock(b.blocksByLetter, paths.FoldLetters, path, applies)
	}
	return rule
}

// findBlock looks among blocks that have been put through fold.
func (s *Subject) findBlock(
	blocks []anchored, fold func(string) string, path string, applies func(*PathRule) bool,
) *PathRule {
	path = fold(path)
	for i := range blocks {
		g := &blocks[i]
		if g.base != "" {
			if rule := g.find(g.base, path, applies); rule != nil {
				return rule
			}
			continue
		}
		if rule := g.find(path, path, applies); rule != nil {
			return rule // ** covers what is in no folder too
		}
		for _, base := range s.anchors() {
			if rule := g.find(fold(base), path, applies); rule != nil {
				return rule
			}
		}
	}
	return nil
}

// anchors returns the folders from which a block for all folders is matched.
func (s *Subject) anchors() []string {
	anchors := slices.Clip(s.Known)
	for _, folder := range append([]string{s.Folder}, s.Roots...) {
		if folder != "" && !slices.Contains(anchors, folder) {
			anchors = append(anchors, folder)
		}
	}
	return anchors
}

// Hides reports whether a listing, search or diff must leave an absolute path out: it is Belay's own,
// blocked for reading, or sensitive.
func (b *CompiledRules) Hides(s *Subject, tool, path string) bool {
	return s.Protects(path) || b.IsSensitive(s, path) || b.Block(s, tool, Read, path) != nil
}

// Protects reports whether a path is Belay's own.
func (s *Subject) Protects(path string) bool {
	path = paths.Fold(path)
	return slices.ContainsFunc(s.Protected, func(own string) bool { return paths.Inside(paths.Fold(own), path) })
}

// stops reports whether a block is meant for this tool or, if it names none, for this class.
func (r *PathRule) stops(tool string, class Class) bool {
	if r.Tool != "" {
		return r.Tool == tool
	}
	return r.Class.AlsoBlocks(class)
}

// BlockGlobs returns the patterns that stop a tool in this class, for a sandbox to enforce.
// They are to be matched without regard to letter case.
func (b *CompiledRules) BlockGlobs(s *Subject, tool string, class Class) (globs []Glob) {
	for _, rule := range b.Blocks {
		if !rule.stops(tool, class) {
			continue
		}
		bases := []string{rule.anchor()}
		if bases[0] == "" {
			bases = s.anchors()
		}
		for _, base := range bases {
			globs = append(globs, Glob{base, compile(rule.Pattern).glob})
		}
	}
	return globs
}

// SensitiveGlobs returns the sensitive patterns as they apply below a folder, like BlockGlobs.
func (b *CompiledRules) SensitiveGlobs(folder string) (globs []Glob) {
	for _, text := range b.SensitivePatterns() {
		base := folder
		if strings.HasPrefix(text, "/") {
			base = "/"
		}
		globs = append(globs, Glob{base, compile(anywhere(text)).glob})
	}
	return globs
}
