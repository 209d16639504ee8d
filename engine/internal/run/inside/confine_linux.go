package inside

import (
	"errors"
	"fmt"
	"os"
	"slices"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

// rootCapabilities are the capabilities that root's commands keep: its rights over other users' files, which a checkout
// mounted into a container needs.
var rootCapabilities = []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}

// confine takes from the calling thread all that its children must not have.
func (v *view) confine(order *OpenView, mode Network) (err error) {
	if err := passOnNoCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := v.restrictWithLandlock(order, mode); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	v.calls, err = installFilter()
	if err != nil {
		return fmt.Errorf("installing the seccomp filter: %w", err)
	}
	return nil
}

// passOnNoCapabilities lets the thread keep its capabilities, and has every program that it starts lose them.
func passOnNoCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if slices.Contains(rootCapabilities, capability) {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) && capability > unix.CAP_SYS_ADMIN { // past the last one
			break
		}
		if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	sets := [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// ViewsAreIsolated reports whether the kernel keeps the commands of one view from entering another through /proc.
// Landlock does that. Its first version cannot be used, since it forbids moving a file to another folder.
func ViewsAreIsolated() bool { return landlockVersion() >= 2 }

func landlockVersion() int {
	version, _ := landlock.LandlockGetABIVersion() // without Landlock it is below 1
	return version
}

// restrictWithLandlock repeats what the mounts say about writing, and adds what they cannot: no mounting, no unix
// socket outside the writable folders, no look into another view's processes, and no write of a command's own in a
// guarded place.
func (v *view) restrictWithLandlock(order *OpenView, mode Network) error {
	if !ViewsAreIsolated() {
		return nil
	}
	version := landlockVersion()
	var onFiles, onSockets uint64 = landlock.AccessFSWriteFile, 0
	if version >= 3 {
		onFiles |= landlock.AccessFSTruncate
	}
	if version >= 9 {
		onSockets = landlock.AccessFSResolveUnix
	}
	const (
		onGuardedFolders = landlock.AccessFSRemoveDir | landlock.AccessFSRemoveFile | landlock.AccessFSMakeSock
		onFolders        = onGuardedFolders | landlock.AccessFSMakeChar | landlock.AccessFSMakeDir |
			landlock.AccessFSMakeReg | landlock.AccessFSMakeFifo | landlock.AccessFSMakeBlock |
			landlock.AccessFSMakeSym | landlock.AccessFSRefer
	)
	attributes := landlock.RulesetAttr{HandledAccessFS: onFiles | onSockets | onFolders}
	if version >= 6 && mode == Open { // otherwise the network namespace holds the abstract sockets
		attributes.Scoped = landlock.ScopeAbstractUnixSocket
	}
	rules, err := landlock.LandlockCreateRuleset(&attributes, 0)
	if err != nil {
		return err
	}
	defer closeAll(rules)
	var all []error
	for path, p := range v.places {
		switch {
		case p.access != Writable, path == "/dev":
		case p.guarded:
			all = append(all, allow(rules, path, (onFiles|onSockets)&^landlock.AccessFSWriteFile, onGuardedFolders))
		default:
			all = append(all, allow(rules, path, onFiles|onSockets, onFolders))
		}
	}
	for _, path := range order.Sockets {
		all = append(all, allow(rules, path, onSockets, 0))
	}
	// Each device has its own rule. One on /dev would also hold for a workspace in /dev/shm. And /dev/stdout leads to
	// the terminal by its name outside.
	for _, path := range slices.Concat(plainDevices, []string{"/dev/console", "/dev/pts"}) {
		all = append(all, allow(rules, path, onFiles, 0))
	}
	return errors.Join(append(all, landlock.LandlockRestrictSelf(rules, 0))...)
}

// markGuarded marks the writable places that hold a guarded folder or are in one. A rule of Landlock holds for all that
// is mounted below its folder, and for each path of that folder: /var/tmp is the same one as /tmp.
func (v *view) markGuarded(folders []string) {
	if !ViewsAreIsolated() {
		return
	}
	var guarded []os.FileInfo
	writable := map[string]os.FileInfo{}
	for path, p := range v.places {
		if p.access != Writable || path == "/dev" {
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() {
			continue
		}
		writable[path] = info
		if slices.ContainsFunc(folders, func(folder string) bool { return paths.Overlap(folder, path) }) {
			guarded = append(guarded, info)
		}
	}
	for path, info := range writable {
		p := v.places[path]
		p.guarded = slices.ContainsFunc(guarded, func(other os.FileInfo) bool { return os.SameFile(info, other) })
		v.places[path] = p
	}
}

func allow(rules int, path string, access, moreForFolder uint64) error {
	fd, err := openPath(unix.AT_FDCWD, path)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer closeAll(fd)
	if isFolder(fd) {
		access |= moreForFolder
	}
	if access == 0 {
		return nil
	}
	return landlock.LandlockAddPathBeneathRule(rules, &landlock.PathBeneathAttr{AllowedAccess: access, ParentFd: fd}, 0)
}
