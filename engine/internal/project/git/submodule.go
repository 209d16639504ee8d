package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
)

// Submodule is an entry of .gitmodules.
type Submodule struct {
	Name                string
	Path                string // from the working tree's root
	URL, Branch, Update string // as .gitmodules has them
	Commit              string // set by RecordedSubmodules
}

// Submodules lists the submodules whose paths stay in the working tree and pass through no link.
func (r *Repo) Submodules(ctx context.Context) (all []Submodule) {
	if readSmallFile(r.Abs(".gitmodules")) == "" {
		return nil
	}
	// Git's status fails on a broken file, and says why.
	listing, _ := r.read(ctx, "config", "--file", ".gitmodules", "--no-includes", "--list", "--show-scope", "-z")
	declared := parseConfig(listing)
	for _, name := range declared.subsections("submodule") {
		key := "submodule." + name
		s := Submodule{
			Name: name, Path: declared.get(key + ".path"), URL: declared.get(key + ".url"),
			Branch: declared.get(key + ".branch"), Update: declared.get(key + ".update"),
		}
		if path := r.Abs(s.Path); path != r.Top && paths.Inside(r.Top, path) && path == resolve(r.Top, s.Path) {
			all = append(all, s)
		}
	}
	return all
}

// RecordedSubmodules lists the submodules that the index has, with their commits.
func (r *Repo) RecordedSubmodules(ctx context.Context) (recorded []Submodule, _ error) {
	for _, s := range r.Submodules(ctx) {
		listing, err := r.read(ctx, append([]string{"ls-files", "--stage", "-z"}, r.pathspecs(r.Abs(s.Path))...)...)
		if err != nil {
			return nil, err
		}
		if columns := strings.Fields(listing); len(columns) > 2 && columns[0] == "160000" && columns[2] == "0" {
			s.Commit = columns[1]
			recorded = append(recorded, s)
		}
	}
	return recorded, nil
}

// DirtySubmodules returns the submodules below some absolute paths that have changes inside. Git would find them by
// running itself there under each one's own config, so they are opened one by one instead.
func (r *Repo) DirtySubmodules(ctx context.Context, within ...string) (dirty []string, _ error) {
	for _, s := range r.Submodules(ctx) {
		path := r.Abs(s.Path)
		ignore := r.config.get("submodule." + s.Name + ".ignore")
		if !paths.InsideAny(within, path) ||
			ignore == "all" || ignore == "dirty" || !files.Exists(filepath.Join(path, ".git")) {
			continue
		}
		var inside Status
		submodule, err := Open(ctx, r.Options, path)
		if err == nil {
			inside, err = submodule.Status(ctx, path)
		}
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", s.Path, err)
		}
		if len(inside.Entries) > 0 {
			dirty = append(dirty, strings.TrimSuffix(s.Path, "/"))
		}
	}
	return dirty, nil
}
