package files

import (
	"context"
	"path/filepath"
	"slices"

	"belay/engine/internal/base/paths"
	"belay/profiles"
)

// NoteSecretsBefore is called before an agent changes the file at p. If that is a .gitignore, it has hides judge
// each file that it applies to. Those that are secret because Git ignores them then stay so: see worktree.Disk.
func NoteSecretsBefore(ctx context.Context, p paths.Path, hides func(path string) bool) error {
	if paths.Fold(filepath.Base(p.Real)) != ".gitignore" || !IsFolder(parent(p)) {
		return nil
	}
	visit := func(e entry) bool {
		hides(e.path)
		return e.name != ".git" && !slices.Contains(profiles.Paths().DependencyFolders, e.name)
	}
	w := &walk{Tree: Tree{Top: parent(p), All: true}}
	return w.run(ctx, func() visitor { return visit })
}
