package inside

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

func (v *view) setMasks(masks Masks) error {
	v.masking.Lock()
	defer v.masking.Unlock()
	aboveLocks := map[string]bool{}
	for path, access := range masks {
		if access == Readable {
			for _, folder := range v.foldersAbove(path) {
				aboveLocks[folder] = true
			}
		}
	}
	v.mu.Lock()
	v.masks, v.aboveLocks = masks, aboveLocks
	v.mu.Unlock()
	return v.remount()
}

// restoreMasks mounts the masks that are missing. The kernel drops a mount when a program outside replaces the file.
func (v *view) restoreMasks() error {
	v.masking.Lock()
	defer v.masking.Unlock()
	if v.lacksMask() {
		return v.remount()
	}
	return nil
}

func (v *view) hasAllMasks() bool {
	v.masking.Lock()
	defer v.masking.Unlock()
	return !v.lacksMask()
}

// lacksMask is called with v.masking held.
func (v *view) lacksMask() bool {
	for path, access := range v.masks {
		mounted, exists := isMountPoint(v.root, path[1:])
		now, known := v.mounted[path]
		isInPlace := mounted && known && now == access
		if exists && !isInPlace {
			return true
		}
	}
	return false
}

func isMountPoint(from int, path string) (mounted, exists bool) {
	var stat unix.Statx_t
	err := unix.Statx(from, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0, !isGone(err)
}

// remount makes the mounts agree with v.masks. The view's own thread may not mount, so another one joins it.
func (v *view) remount() error {
	result := make(chan error)
	onOwnThread(func() {
		err := v.join()
		if err == nil {
			err = v.mountMasks()
		}
		result <- err
	})
	return <-result
}

func (v *view) mountMasks() error {
	for path, access := range v.mounted {
		// A mask that gets stricter is covered by the new one, so that the path is never open in between.
		if wanted, stays := v.masks[path]; !stays || wanted < access {
			unmount(unix.AT_FDCWD, path)
			delete(v.mounted, path)
		}
	}
	pins := map[string]bool{}
	for _, path := range slices.SortedFunc(maps.Keys(v.masks), paths.Compare) {
		if err := v.mountMask(path, v.masks[path]); err != nil {
			return fmt.Errorf("masking %s: %w", path, err)
		}
		for _, folder := range v.foldersAbove(path) {
			pins[folder] = true
		}
	}
	for path := range v.places {
		for _, folder := range v.foldersAbove(path) {
			pins[folder] = true
		}
	}
	return v.setPins(pins)
}

func (v *view) mountMask(path string, access Access) error {
	if now, known := v.mounted[path]; known && now == access {
		if mounted, _ := isMountPoint(unix.AT_FDCWD, path); mounted {
			return nil
		}
	}
	delete(v.mounted, path)
	target, err := openPath(unix.AT_FDCWD, path)
	if err == nil {
		err = cover(target, access)
		closeAll(target)
	}
	if err == nil {
		v.mounted[path] = access
	}
	if isGone(err) || errors.Is(err, unix.EACCES) && !v.inWritable(path) {
		return nil
	}
	return err
}

func (v *view) inWritable(path string) bool {
	_, p := v.placeOf(path)
	return p.access == Writable
}

// foldersAbove returns the folders that a command could rename to move a path from under its name, parents first.
func (v *view) foldersAbove(path string) (folders []string) {
	top, p := v.placeOf(filepath.Dir(path))
	for dir := filepath.Dir(path); p.underMount >= 0 && dir != top; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

func (v *view) setPins(wanted map[string]bool) error {
	for _, folder := range slices.Backward(slices.SortedFunc(maps.Keys(v.pinned), paths.Compare)) {
		if !wanted[folder] {
			unmount(v.underMount(folder))
			delete(v.pinned, folder)
		}
	}
	for _, folder := range slices.SortedFunc(maps.Keys(wanted), paths.Compare) {
		if err := v.pin(folder); err != nil {
			return fmt.Errorf("holding %s in place: %w", folder, err)
		}
	}
	return nil
}

// pin keeps a folder from being renamed. The kernel renames no folder that is a mount point anywhere in the
// namespace. So the mount is made under the writable one, where no command sees it. For commands the folder stays
// one file system with the rest, which git mv and hard links need.
func (v *view) pin(folder string) error {
	from, rel := v.underMount(folder)
	if mounted, _ := isMountPoint(from, rel); mounted {
		return nil
	}
	target, err := openPath(from, rel)
	if err == nil {
		err = cover(target, Readable)
		closeAll(target)
	}
	if err == nil {
		v.pinned[folder] = true
	}
	if isGone(err) {
		return nil
	}
	return err
}

func (v *view) underMount(folder string) (from int, rel string) {
	top, p := v.placeOf(folder)
	rel, _ = paths.Below(top, folder)
	return p.underMount, rel
}

// unmount takes a mask or a pin away. If that fails, the view stays stricter than needed.
func unmount(from int, path string) {
	if mounted, _ := isMountPoint(from, path); !mounted {
		return
	}
	if parent, err := openPath(from, filepath.Dir(path)); err == nil {
		_ = unix.Unmount(descriptorPath(parent)+"/"+filepath.Base(path), unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		closeAll(parent)
	}
}
