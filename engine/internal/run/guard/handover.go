package guard

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/glob"
)

// Handover is what a process that outlives the engine needs to finish a guard's sweep.
type Handover struct {
	Patterns      map[string]map[glob.Tags][]policy.Glob // by writable folder
	GitFolders    []string
	OtherWritable []string
	Approved      []string // they may run by themselves
	KeepIn        string   // the folder for copies of what is taken out
}

// Unswept is what commands wrote, as Note takes it, and what was closed to them at that time.
type Unswept struct {
	Made, Moved []string
	Closed      map[string]bool
}

// Handover returns the part of a guard's terms that a sweep needs.
func (g *Guard) Handover(keepIn string) Handover {
	h := Handover{
		Patterns: map[string]map[glob.Tags][]policy.Glob{}, GitFolders: g.terms.GitFolders,
		OtherWritable: g.terms.OtherWritable, Approved: g.approved, KeepIn: keepIn,
	}
	for _, x := range g.indexes {
		if !slices.Contains(g.terms.Readable, x.root) {
			wanted := maps.Clone(x.wanted)
			delete(wanted, secret)
			delete(wanted, secretAnywhere)
			h.Patterns[x.root] = wanted
		}
	}
	return h
}

// NewRepositories returns the Git folders that running commands have made. They can change without being named again.
func (g *Guard) NewRepositories() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Sorted(maps.Keys(g.writes.repositories))
}

// Sweep takes out what the engine would have taken out. All commands must have ended.
func (h *Handover) Sweep(writes []Unswept, newRepositories []string, closedNow map[string]bool) {
	const command = 1
	g := &Guard{
		terms: Terms{GitFolders: h.GitFolders, OtherWritable: h.OtherWritable}, all: &Indexes{}, approved: h.Approved,
		writes: newCommandWrites(),
	}
	for root, wanted := range h.Patterns {
		g.indexes = append(g.indexes, newIndex(root, wanted))
	}
	for _, w := range writes {
		g.masks = &Masks{Locked: w.Closed}
		g.Note(command, w.Made, w.Moved)
	}
	for _, dir := range newRepositories {
		g.writes.repositories[dir] = command
	}
	g.masks = &Masks{Locked: closedNow}
	g.Sweep(command, h.takeOut)
}

// takeOut keeps a copy of a small file. Nobody is left to receive an error, and the file must go in any case.
func (h *Handover) takeOut(_, path string, remove func() error) error {
	if text, whole := readSmall(path); whole {
		kept := filepath.Join(h.KeepIn, path) + ".txt"
		_ = os.MkdirAll(filepath.Dir(kept), 0o700)
		_ = os.WriteFile(kept, text, 0o600)
	}
	return remove()
}
