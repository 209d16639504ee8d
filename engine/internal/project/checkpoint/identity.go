package checkpoint

import (
	"context"
	"fmt"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/store"
)

// folderID tells a folder from another that has or had its name. It is "" for one that is gone.
func folderID(root string) string {
	id, err := paths.IdentifyFolder(root)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", id.Inode, id.Created)
}

// followRename gives a workspace the steps that were recorded under its folder's earlier name.
func (s *Store) followRename(root string) {
	// Without its creation time, a folder cannot be told from a later one with the same inode.
	if id, err := paths.IdentifyFolder(root); err != nil || id.Created == 0 {
		return
	}
	id := folderID(root)
	earlier, _ := store.Collect(context.Background(), s.DB, func(name *string) []any { return []any{name} },
		"SELECT DISTINCT root FROM checkpoint_steps WHERE folder = ? AND root != ?", id, root)
	for _, name := range earlier {
		if folderID(name) != id { // else it is mounted in both places
			// If this fails, an undo says that the folder is gone, and the next start tries again.
			_, _ = s.DB.Exec("UPDATE checkpoint_steps SET root = ? WHERE folder = ? AND root = ?", root, id, name)
		}
	}
}
