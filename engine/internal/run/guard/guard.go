// Package guard decides which files in a sandbox's folders are hidden or read-only, and takes out the files that run
// by themselves when a command has made them.
package guard

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/glob"
	"belay/profiles"
)

// Terms say what a guard guards.
type Terms struct {
	Rules   *policy.CompiledRules
	Subject *policy.Subject
	Tool    string

	Writable, Readable []string // the folders to search; no folder is in another of its list
	GitFolders         []string // writable Git folders that are in none of Writable
	OtherWritable      []string // what commands can write besides, such as caches
	Home               string   // the owner's
	// Visible reports whether a command could see a path, if there were no guard.
	Visible func(path string) bool

	Unreadable, Unwritable []policy.Glob // blocks
	// OnlyReads hides the secrets that Git tracks too, but only those in Searched.
	OnlyReads bool
	Searched  []string
	// Read and Write were approved by name. One that is a secret, or runs by itself, is not guarded as such.
	Read, Write          []string
	GitHidden, GitLocked bool // the session lacks git.read, or git.write
}

// Guard guards the files of one view of a sandbox.
type Guard struct {
	terms    Terms
	all      *Indexes
	indexes  []*index
	approved []string // of terms.Write, those that run by themselves
	running  atomic.Int32
	changed  chan struct{}

	mu          sync.Mutex
	masks       *Masks
	found       map[string]glob.Tags // what masks was made from
	generation  int
	postponed   bool // masks lacks something that the next command's must have
	outside     []outsideBlock
	writes      commandWrites
	secretNames map[string]linkState // as they were when masks was made
}

// New returns a guard. It reads no folder until Masks is called.
func (all *Indexes) New(t Terms) *Guard {
	g := &Guard{terms: t, all: all, changed: make(chan struct{}, 1), writes: newCommandWrites()}
	t.Unreadable = throughLinks(t.Unreadable)
	t.Unwritable = throughLinks(t.Unwritable)
	for _, root := range slices.Concat(t.Writable, t.GitFolders, t.Readable) {
		if wanted := t.patternsFor(root); len(wanted) > 0 {
			g.indexes = append(g.indexes, all.open(g, root, wanted))
		}
	}
	for _, path := range t.Write {
		if t.Rules.RunsByItself(t.Subject, path) {
			g.approved = append(g.approved, path)
		}
	}
	g.outside = t.blocksOutside()
	return g
}

// Close releases the indexes.
func (g *Guard) Close() {
	for _, x := range g.indexes {
		g.all.release(g, x)
	}
}

// Changed receives a value when files have changed while a command runs.
func (g *Guard) Changed() <-chan struct{} { return g.changed }

// Enter counts a running command, until leave is called.
func (g *Guard) Enter() (leave func()) {
	g.running.Add(1)
	return func() { g.running.Add(-1) }
}

func (g *Guard) filesChanged() {
	if g.running.Load() == 0 {
		return
	}
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

func (t *Terms) patternsFor(root string) patterns {
	wanted := patterns{}
	add := func(tag glob.Tags, globs ...policy.Glob) {
		for _, g := range globs {
			if paths.Overlap(root, g.Base) {
				wanted[tag] = append(wanted[tag], g)
			}
		}
	}
	writable := slices.Contains(t.Writable, root)
	gitFolder := slices.Contains(t.GitFolders, root)
	add(unreadable, t.Unreadable...)
	if writable || gitFolder {
		add(unwritable, t.Unwritable...)
	}
	if writable || gitFolder || t.GitHidden {
		add(gitPart, policy.Glob{Base: root, Pattern: "**/{.git,HEAD}"})
	}
	if writable {
		add(runsByItself, SelfRunning(t.selfRunningBase(root))...)
	}
	sensitiveBlocked := len(t.Rules.BlockGlobs(t.Subject, t.Tool, policy.Sensitive)) > 0
	searched := slices.ContainsFunc(t.Searched, func(folder string) bool { return paths.Overlap(root, folder) })
	needsNoSecretMasks := t.OnlyReads && !searched && !sensitiveBlocked
	if gitFolder || needsNoSecretMasks {
		return wanted
	}
	for _, g := range Secrets(t.Rules, root) {
		namesDependency := slices.ContainsFunc(profiles.Paths().DependencyFolders, func(name string) bool {
			return strings.Contains(g.Pattern, name)
		})
		if g.Base != root || namesDependency {
			add(secretAnywhere, g)
		} else {
			add(secret, g)
		}
	}
	return wanted
}

// selfRunningBase returns where the patterns start for a folder. In ~/.config, autostart runs by itself. A workspace
// counts from its own top, since agents keep checkouts in .claude/worktrees.
func (t *Terms) selfRunningBase(root string) string {
	if !slices.Contains(t.Subject.Roots, root) && root != t.Subject.Folder && paths.Inside(t.Home, root) {
		return t.Home
	}
	return root
}

// Secrets returns the patterns for the names of secrets below a folder.
func Secrets(rules *policy.CompiledRules, root string) []policy.Glob {
	globs := rules.SensitiveGlobs(root)
	for i, g := range globs {
		if !strings.HasSuffix(g.Pattern, "**") {
			globs[i].Pattern += "/**" // a folder with such a name is judged with all that is in it
		}
	}
	return globs
}

// SelfRunning returns the patterns for the files that run by themselves below a folder, except Git's own.
func SelfRunning(root string) (globs []policy.Glob) {
	for _, pattern := range profiles.Paths().SelfRunning {
		if pattern != ".git/" {
			globs = append(globs, policy.Glob{Base: root, Pattern: "**/" + strings.TrimSuffix(pattern, "/") + "/**"})
		}
	}
	return globs
}

// throughLinks adds, for each pattern that names a link, the same pattern at the link's target.
func throughLinks(globs []policy.Glob) []policy.Glob {
	all := slices.Clone(globs)
	for _, g := range globs {
		for _, names := range glob.Alternatives(g.Pattern) {
			if written, rest := glob.Anchor(g.Base, names); paths.RealOf(written) != written {
				all = append(all, policy.Glob{Base: paths.RealOf(written), Pattern: strings.Join(rest, "/")})
			}
		}
	}
	return all
}

// maxFoldersOutside bounds the search for one block outside the guarded folders.
const maxFoldersOutside = 20_000

// outsideBlock is a block that leads by name to a place that no index covers.
type outsideBlock struct {
	top     string
	matcher *glob.Matcher
}

func (t *Terms) blocksOutside() (all []outsideBlock) {
	roots := slices.Concat(t.Writable, t.Readable)
	byTop := map[string]*glob.Matcher{}
	for tag, globs := range (patterns{unreadable: t.Unreadable, unwritable: t.Unwritable}) {
		for _, g := range globs {
			for _, names := range glob.Alternatives(g.Pattern) {
				top, rest := glob.Anchor(g.Base, names)
				atAnyDepth := len(rest) > 0 && rest[0] == "**"
				covered := slices.ContainsFunc(roots, func(root string) bool {
					return paths.Inside(root, top) || (atAnyDepth && paths.Inside(top, root))
				})
				if covered || !t.Visible(top) {
					continue
				}
				if byTop[top] == nil {
					byTop[top] = &glob.Matcher{}
					all = append(all, outsideBlock{top, byTop[top]})
				}
				byTop[top].Add(tag, g)
			}
		}
	}
	return all
}

func (b outsideBlock) find(found map[string]glob.Tags) {
	w := walker{found: found, foldersLeft: maxFoldersOutside}
	w.from(b.matcher, filepath.Dir(b.top), b.top)
}
