package inside

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

const (
	emptyFolder = "/dev/.empty"
	blankFile   = "/dev/.blank"
	// closedFile is a device with no driver, which anyone may make and nobody can open. Programs that look for their
	// settings skip what is not a regular file. /dev/null would not work: a dev server would see it change all the
	// time.
	closedFile = "/dev/.closed"

	readOnly  = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID
	noDevices = unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOSUID
)

// pending is a mount whose source has been copied. All sources are copied first, since mounts cover them.
type pending struct {
	Mount
	tree       int // -1 for a hidden place
	underMount int
}

// mountAll makes the whole machine read-only, and puts the view's mounts on top.
func (v *view) mountAll(order *OpenView) error {
	devices, err := copyDevices(order.Terminal)
	defer func() {
		for _, tree := range devices {
			closeAll(tree)
		}
	}()
	if err != nil {
		return err
	}
	var all []pending
	defer func() {
		for _, p := range all {
			closeAll(p.tree, p.underMount)
		}
	}()
	for _, m := range order.Mounts {
		p, err := copySource(m)
		if err != nil && !isGone(err) && !errors.Is(err, unix.EACCES) {
			return fmt.Errorf("opening %s: %w", m.Path, err)
		}
		if err == nil {
			all = append(all, p)
		}
	}
	if err := setAttributes(v.root, readOnly|noDevices, unix.AT_RECURSIVE); err != nil {
		return fmt.Errorf("making the machine read-only: %w", err)
	}
	if err := mountDevices(devices); err != nil {
		return fmt.Errorf("making /dev: %w", err)
	}
	for _, path := range []string{"/dev", "/dev/shm"} {
		v.places[path] = place{access: Writable, underMount: -1, private: true}
	}
	for i := range all {
		if err := v.mountOne(&all[i]); err != nil {
			return fmt.Errorf("mounting %s: %w", all[i].Path, err)
		}
	}
	for _, link := range order.Links {
		v.makeLink(link)
	}
	return v.makeHiddenReadOnly()
}

func copySource(m Mount) (p pending, err error) {
	p = pending{Mount: m, tree: -1, underMount: -1}
	if m.Access >= Hidden {
		return p, nil
	}
	source, err := openPath(unix.AT_FDCWD, cmp.Or(m.Source, m.Path))
	if err != nil {
		return p, err
	}
	attributes := uint64(noDevices)
	if m.Access == Writable && paths.Inside("/dev", m.Path) {
		attributes = unix.MOUNT_ATTR_NOSUID
	}
	if m.Access == Readable && m.Source == "" { // a private folder may need mount points, and is sealed afterwards
		attributes |= readOnly
	}
	p.tree, err = copyTree(source, "", attributes)
	if err != nil || m.Access == Readable {
		closeAll(source)
		return p, err
	}
	p.underMount = source
	return p, nil
}

func (v *view) mountOne(p *pending) error {
	var target int
	var err error
	if p.tree >= 0 || p.Make {
		target, err = v.makeMountPoint(p.Path, p.Make || isFolder(p.tree))
	} else {
		target, err = openPath(unix.AT_FDCWD, p.Path)
	}
	if isGone(err) || p.tree < 0 && errors.Is(err, unix.EACCES) {
		return nil // there is nothing that a command could see
	}
	if err != nil {
		return err
	}
	defer closeAll(target)
	switch {
	case p.tree >= 0:
		err = attach(p.tree, target)
	case isFolder(target):
		err = unix.Mount("tmpfs", descriptorPath(target), "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755")
	default:
		err = cover(target, p.Access)
	}
	if err != nil {
		return err
	}
	for _, folder := range v.foldersAbove(p.Path) {
		if err := v.pin(folder); err != nil {
			return err
		}
	}
	v.places[p.Path] = place{access: p.Access, underMount: p.underMount, private: p.Source != "" || p.Access >= Hidden}
	p.underMount = -1
	return nil
}

// makeMountPoint opens a path, and makes it if it is in a hidden or temporary folder. A command may have left a
// link or a file of the wrong kind in its temporary folder, which is then removed.
func (v *view) makeMountPoint(path string, folder bool) (int, error) {
	if fd, err := openPath(unix.AT_FDCWD, path); err == nil {
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFLNK && isFolder(fd) == folder {
			return fd, nil
		}
		closeAll(fd)
	}
	if _, p := v.placeOf(filepath.Dir(path)); !p.private {
		return -1, unix.ENOENT
	}
	parent, err := v.makeMountPoint(filepath.Dir(path), true)
	if err != nil {
		return -1, err
	}
	defer closeAll(parent)
	name := filepath.Base(path)
	_ = unix.Unlinkat(parent, name, 0) // nearly always nothing is there
	if folder {
		err = unix.Mkdirat(parent, name, 0o755)
	} else {
		err = unix.Mknodat(parent, name, unix.S_IFREG|0o600, 0)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return -1, err
	}
	return openPath(parent, name)
}

// makeLink makes a link in a hidden folder. Where that fails, a program finds the file by its real path only.
func (v *view) makeLink(link Link) {
	if _, p := v.placeOf(link.Path); !p.private {
		return
	}
	if parent, err := v.makeMountPoint(filepath.Dir(link.Path), true); err == nil {
		_ = unix.Symlinkat(link.Target, parent, filepath.Base(link.Path))
		closeAll(parent)
	}
}

// makeHiddenReadOnly makes the hidden folders read-only, so that a write there fails and is not lost without an error.
func (v *view) makeHiddenReadOnly() error {
	for path, p := range v.places {
		if !p.private || p.access == Writable && path != "/dev" {
			continue
		}
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: readOnly}); err != nil {
			return fmt.Errorf("closing %s: %w", path, err)
		}
	}
	return nil
}

// plainDevices are those that every command gets.
var plainDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// copyDevices returns copies of the mounts of the devices that a command gets, by their names inside.
func copyDevices(terminal string) (map[string]int, error) {
	sources := map[string]string{}
	for _, path := range plainDevices {
		sources[path] = path
	}
	if terminal != "" {
		sources["/dev/console"] = terminal
	}
	trees := map[string]int{}
	for name, source := range sources {
		tree, err := copyTree(unix.AT_FDCWD, source, readOnly) // a device can be written anyway
		if err != nil {
			return trees, fmt.Errorf("opening %s: %w", source, err)
		}
		trees[name] = tree
	}
	return trees, nil
}

func mountDevices(devices map[string]int) error {
	if err := unix.Mount("tmpfs", "/dev", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
		return err
	}
	all := []error{
		os.Mkdir(emptyFolder, 0o555), os.WriteFile(blankFile, nil, 0o444),
		unix.Mknod(closedFile, unix.S_IFCHR|0o444, 0),
		os.Mkdir("/dev/shm", 0o755), os.Mkdir("/dev/pts", 0o755),
		unix.Mount("tmpfs", "/dev/shm", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"),
		unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=0666,mode=620"),
	}
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd",
		"stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2",
	} {
		all = append(all, os.Symlink(target, "/dev/"+name))
	}
	for name, tree := range devices {
		all = append(all, os.WriteFile(name, nil, 0o444),
			unix.MoveMount(tree, "", unix.AT_FDCWD, name, unix.MOVE_MOUNT_F_EMPTY_PATH))
	}
	return errors.Join(all...)
}

// copyTree returns a copy of the mounts at and below a path, which is not attached anywhere yet.
func copyTree(from int, path string, attributes uint64) (int, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_EMPTY_PATH
	tree, err := unix.OpenTree(from, path, flags)
	if err != nil {
		return -1, err
	}
	if err := setAttributes(tree, attributes, unix.AT_RECURSIVE); err != nil {
		closeAll(tree)
		return -1, err
	}
	return tree, nil
}

func setAttributes(tree int, attributes uint64, flags uint) error {
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|flags, &unix.MountAttr{Attr_set: attributes})
}

func attach(tree, target int) error {
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// cover mounts a file or folder on itself, read-only, or mounts something empty on it.
func cover(target int, access Access) error {
	source := ""
	switch {
	case access == Readable:
	case isFolder(target):
		source = emptyFolder
	case access == Blank:
		source = blankFile
	default:
		source = closedFile
	}
	tree, err := copyTree(target, source, readOnly|noDevices)
	if err != nil {
		return err
	}
	defer closeAll(tree)
	return attach(tree, target)
}

func descriptorPath(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }
