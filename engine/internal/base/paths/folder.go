package paths

import (
	"errors"
	"io/fs"
	"syscall"

	"belay/engine/internal/base/fault"
)

// FolderID tells a folder from another that later has its path, as after a project is deleted and cloned again.
// The inode alone does not, since it is given out again at once. It can be compared with == and stored, but Device
// may differ after the machine restarts.
type FolderID struct {
	Device, Inode uint64
	Created       int64 // in nanoseconds; 0 if the file system does not say
}

// IdentifyFolder returns the identity of the workspace folder at a real path, or says that it is gone.
func IdentifyFolder(path string) (FolderID, error) {
	id, isFolder, err := identify(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), err == nil && !isFolder:
		return FolderID{}, FolderGone(path)
	case err != nil:
		return FolderID{}, fault.Failed.Errorf("cannot open the folder %s: %v", path, err)
	}
	return id, nil
}

// FolderGone is the error for a granted folder that is no longer at its path.
func FolderGone(path string) error {
	return fault.TargetNotFound.Errorf("the folder %s is gone: it was renamed, moved or deleted; "+
		"ask the owner to put it back, or open its new place with belay_project_open", path)
}
