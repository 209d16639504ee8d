package inside

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"belay/engine/internal/run/glob"
)

// view is a mount namespace, and a thread in it that has given up its rights. Commands are forked from that thread,
// and so inherit its mounts, its Landlock rules and its seccomp filter.
type view struct {
	work    chan func() // runs on the thread
	calls   *os.File    // the seccomp listener
	refused glob.Matcher
	sockets []string
	offline bool
	unswept unswept

	root, namespace int
	places          map[string]place // by path; it does not change once the view is built

	masking sync.Mutex      // one change of masks at a time
	mounted Masks           // under masking
	pinned  map[string]bool // under masking

	mu         sync.RWMutex
	masks      Masks           // what is wanted
	aboveLocks map[string]bool // the folders above the masks that are Readable
}

// place is a mount.
type place struct {
	access Access
	// underMount is, for a writable folder, the same folder where no command can reach it. See pin.
	underMount int
	private    bool // it is a folder of Belay's own, in which mount points may be made
	guarded    bool // commands write here only through this process. See write.
}

func newView(order *OpenView, mode Network) (*view, error) {
	v := &view{
		work: make(chan func()), sockets: order.Sockets, offline: order.Offline, root: -1, namespace: -1,
		places: map[string]place{"/": {access: Readable, underMount: -1}}, mounted: Masks{}, pinned: map[string]bool{},
	}
	v.unswept.handover = order.Handover
	v.refused.Add(1, order.Refused...)
	ready := make(chan error)
	onOwnThread(func() {
		err := v.enter(order)
		if err == nil {
			v.markGuarded(order.Guarded)
			err = v.confine(order, mode)
		}
		ready <- err
		for work := range v.work {
			work()
		}
	})
	if err := <-ready; err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

func (v *view) close() {
	close(v.work)
	v.masking.Lock()
	defer v.masking.Unlock()
	closeAll(v.root, v.namespace)
	v.namespace = -1 // a late change of masks then fails
	for _, p := range v.places {
		closeAll(p.underMount)
	}
}

// enter moves the calling thread into new namespaces, and makes the mounts.
func (v *view) enter(order *OpenView) (err error) {
	namespaces := unix.CLONE_NEWNS
	if order.Offline {
		namespaces |= unix.CLONE_NEWNET
	}
	if err := unix.Unshare(namespaces); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making the mounts private: %w", err)
	}
	v.namespace, err = unix.Open("/proc/thread-self/ns/mnt", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	v.root, err = openPath(unix.AT_FDCWD, "/")
	if err != nil {
		return err
	}
	return v.mountAll(order)
}

// placeOf returns the mount that holds a path.
func (v *view) placeOf(path string) (top string, p place) {
	for top = path; ; top = filepath.Dir(top) {
		if p, found := v.places[top]; found {
			return top, p
		}
	}
}

// maskOf returns the access that a mask gives to a path.
func (v *view) maskOf(path string) (access Access, masked bool) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for ; path != "/" && !masked; path = filepath.Dir(path) {
		access, masked = v.masks[path]
	}
	return access, masked
}

// isAboveLock reports whether a locked path is below this one. If that path is not there, no mount holds its place.
func (v *view) isAboveLock(path string) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.aboveLocks[path]
}

// join moves the calling thread into the view's mount namespace, with a umask of its own.
func (v *view) join() error {
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	return unix.Setns(v.namespace, unix.CLONE_NEWNS)
}

// openPath opens a path without following any link. A link in the last place stands for itself.
func openPath(from int, path string) (int, error) {
	return unix.Openat2(from, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_CLOEXEC | unix.O_NOFOLLOW, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

func isFolder(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

// isGone reports whether an error says that a path was removed or replaced since the engine saw it.
func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
