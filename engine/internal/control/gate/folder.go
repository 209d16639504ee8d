package gate

import (
	"slices"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// needFolder are the permissions whose tools cannot work without the workspace's folder. Terminals check for
// themselves, since one that is open can still be read and interrupted.
var needFolder = []policy.Permission{
	policy.FilesRead, policy.FilesWrite, policy.Exec, policy.GitRead, policy.GitWrite,
}

// findFolder notes which folder is at the workspace's path now, and fails if the call needs one and there is none.
func (a *attempt) findFolder() (err error) {
	if a.tool.Needs != tool.NeedsWorkspace {
		return nil
	}
	a.call.Folder, err = paths.IdentifyFolder(a.call.Workspace.Path)
	if slices.Contains(needFolder, a.tool.Permission) {
		return err
	}
	return nil
}
