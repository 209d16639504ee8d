package guard

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/glob"
)

const maxMasks = 30_000

// Masks are the paths that are closed to commands. A value never changes.
type Masks struct {
	Hidden, Locked map[string]bool
	// Withheld are the secrets among Hidden, sorted, and Spared those that only have the name of one.
	Withheld, Spared []string
}

func (m *Masks) covers(path string) bool {
	return m != nil && (within(m.Locked, path) || within(m.Hidden, path))
}

// Masks returns the masks for the files as they are now. It returns the same pointer as long as nothing has changed.
//
// With newCommand false, a secret that a running command has made stays readable, so that it can use it.
// flush must pass to Note all that commands have written until now.
func (g *Guard) Masks(newCommand bool, flush func()) (*Masks, error) {
	generation := 0
	for _, x := range g.indexes {
		generation += x.catchUp()
	}
	g.mu.Lock()
	mustLookAgain := newCommand && (g.postponed || len(g.outside) > 0 || g.linksChanged())
	current := g.masks != nil && generation == g.generation && !mustLookAgain
	masks := g.masks
	g.mu.Unlock()
	if current {
		return masks, nil
	}
	found := map[string]glob.Tags{}
	for _, x := range g.indexes {
		for path, tags := range x.snapshot() {
			found[path] |= tags
		}
	}
	for _, block := range g.outside {
		block.find(found)
	}
	flush() // whatever a command made of found is known to be a command's from here on

	g.mu.Lock()
	defer g.mu.Unlock()
	b := &maskBuilder{Guard: g, newCommand: newCommand}
	b.Hidden = map[string]bool{}
	b.Locked = map[string]bool{}
	g.postponed = false
	for path, tags := range found {
		b.add(path, tags)
	}
	b.hideOtherNames()
	b.keepGitLocks()
	b.dropCovered()
	if count := len(b.Hidden) + len(b.Locked); count > maxMasks {
		return nil, fault.LimitExceeded.Errorf("%d files match blocks or sensitive patterns, "+
			"and a sandbox can mask %d; "+
			"work in a smaller folder, or ask the owner to block whole folders", count, maxMasks)
	}
	if newCommand {
		clear(g.writes.madeSecrets)
	}
	g.masks = &b.Masks
	g.found = found
	g.generation = generation
	return g.masks, nil
}

type maskBuilder struct {
	*Guard
	Masks
	newCommand  bool
	secretFiles []string // each file that is withheld, also in a folder that is hidden as a whole
}

func (b *maskBuilder) add(path string, tags glob.Tags) {
	t := &b.terms
	if b.writes.recentlyWritten(path) && tags&^(secret|secretAnywhere|gitPart) != 0 {
		b.postponed = true // it is about to be taken out
		tags &= secret | secretAnywhere
	}
	if tags&(unreadable|unlistable) != 0 {
		b.Hidden[paths.RealOf(path)] = true
	}
	if tags&unwritable != 0 {
		b.lock(path)
	}
	if tags&(secret|secretAnywhere) != 0 {
		hidden, _ := b.secretsAt(path)
		for _, each := range hidden {
			b.withhold(each)
		}
	}
	if tags&runsByItself != 0 {
		b.lockUnless(t.Write, path)
		for _, link := range worktree.LinksToFiles(path) {
			b.lockUnless(t.Write, link)
		}
	}
	if tags&gitPart != 0 {
		b.guardGit(path)
	}
}

// lock locks a path, what it leads to, and the links in between.
func (b *maskBuilder) lock(path string) {
	b.Locked[path] = true
	if real := paths.RealOf(path); real != path && !paths.Inside(real, path) {
		b.Locked[real] = true
		for _, link := range linksOnWay(path) {
			if b.indexOf(link) != nil {
				b.Locked[link] = true
			}
		}
	}
}

// lockUnless locks a path, except for the parts of it that were approved.
func (b *maskBuilder) lockUnless(approved []string, path string) {
	switch {
	case b.approvedToRun(path), b.approvedToRun(paths.RealOf(path)) || slices.Contains(approved, paths.RealOf(path)):
	case slices.ContainsFunc(approved, func(part string) bool { return paths.Inside(path, part) }):
		entries, _ := list(path)
		for _, entry := range entries {
			b.lockUnless(approved, filepath.Join(path, entry.Name()))
		}
	default:
		b.lock(path)
	}
}

// approvedToRun reports whether the owner approved writing a path, knowing that it runs by itself.
func (g *Guard) approvedToRun(path string) bool {
	return paths.InsideAny(g.approved, path)
}

// secretsAt returns what must be hidden at and below a path with the name of a secret. With whole, that is all of it.
func (b *maskBuilder) secretsAt(path string) (hidden []string, whole bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, true
	}
	if !info.IsDir() {
		if b.isWithheld(path) {
			b.secretFiles = append(b.secretFiles, path)
			return []string{path}, true
		}
		b.Spared = append(b.Spared, path)
		return nil, false
	}
	entries, closed := list(path)
	whole = len(entries) > 0 || closed
	for _, entry := range entries {
		below, all := b.secretsAt(filepath.Join(path, entry.Name()))
		hidden = append(hidden, below...)
		whole = whole && all
	}
	if whole {
		return []string{path}, true
	}
	return hidden, false
}

func (b *maskBuilder) isWithheld(path string) bool {
	t := &b.terms
	switch {
	case !t.Rules.IsSensitive(t.Subject, path):
		return false
	case t.Rules.Block(t.Subject, t.Tool, policy.Sensitive, path) != nil:
		return true
	case t.OnlyReads:
		return paths.InsideAny(t.Searched, path)
	case worktree.Tracked(path):
		return false // history holds it anyway, and a hidden file would look modified
	case !b.newCommand && within(b.writes.madeSecrets, path):
		b.postponed = true
		return false
	}
	return !slices.Contains(slices.Concat(t.Read, t.Write), paths.RealOf(path)) && !b.approvedAsSecret(path)
}

// withhold hides a secret. Of a link it hides the target, if that is a file: a command can point one anywhere.
func (b *maskBuilder) withhold(path string) {
	target := path
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target = paths.RealOf(path)
		if !isFile(target) {
			return
		}
	}
	b.Hidden[target] = true
	b.Withheld = append(b.Withheld, path)
}

// dropCovered leaves out the masks that a wider one makes unnecessary, and those where a command sees nothing.
func (b *maskBuilder) dropCovered() {
	maps.DeleteFunc(b.Locked, func(path string, _ bool) bool {
		return within(b.Hidden, path) || within(b.Locked, filepath.Dir(path)) || !b.terms.Visible(path)
	})
	maps.DeleteFunc(b.Hidden, func(path string, _ bool) bool {
		return within(b.Hidden, filepath.Dir(path)) || !b.terms.Visible(path)
	})
	slices.Sort(b.Withheld)
	slices.Sort(b.Spared)
	b.Withheld = slices.Compact(b.Withheld)
}
