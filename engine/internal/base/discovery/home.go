package discovery

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"belay/engine/internal/base/paths"
)

// maxSocket is the longest socket path that macOS takes.
const maxSocket = 103

// Home is the folder that holds an engine's state.
type Home struct {
	Path  string // canonical
	Moved bool   // not the usual place, so its keys stay out of the keyring
}

// FindHome returns the home at path, else at $BELAY_HOME, else in the usual place. It need not exist.
func FindHome(path string) (Home, error) {
	if path == "" {
		path = os.Getenv("BELAY_HOME")
	}
	moved := path != ""
	if !moved {
		user, err := os.UserHomeDir()
		if err != nil {
			return Home{}, fmt.Errorf("%w; name Belay's home with --home", err)
		}
		path = filepath.Join(user, ".local/state/belay")
		if runtime.GOOS == "darwin" {
			path = filepath.Join(user, "Library/Application Support/Belay")
		}
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return Home{}, err
	}
	resolved, err := paths.Resolve("/", abs, true, nil)
	return Home{Path: resolved.Real, Moved: moved}, err
}

// Socket returns where the home's engine listens: in the home, unless that path would be too long.
func (h Home) Socket() string {
	if path := filepath.Join(h.Path, "run", "engine.sock"); len(path) <= maxSocket {
		return path
	}
	tmp := "/tmp"
	if runtime.GOOS == "darwin" {
		tmp = "/private/tmp"
	}
	sum := sha256.Sum256([]byte(h.Path))
	return fmt.Sprintf("%s/belay-%d/%x.sock", tmp, os.Geteuid(), sum[:10])
}

// Folders returns the folders that no agent may reach.
func (h Home) Folders() []string {
	if run := filepath.Dir(h.Socket()); !paths.Inside(h.Path, run) {
		return []string{h.Path, run}
	}
	return []string{h.Path}
}

// lockTimeout is longer than a belay command keeps the home open for one call.
const lockTimeout = 2 * time.Second

// Lock makes the home if needed, and takes it for this process.
func (h Home) Lock() (unlock func(), err error) {
	if err := h.createFolders(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(h.Path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(20 * time.Millisecond) {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return unlock, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			unlock()
			return nil, fmt.Errorf(
				"another engine is already running in %s; quit it, or choose another home with --home (%w)",
				h.Path, err)
		}
	}
}

// createFolders creates the home's folders, and checks that only the owner can use them.
func (h Home) createFolders() error {
	for _, dir := range []string{h.Path, filepath.Dir(h.Socket()), filepath.Join(h.Path, "data")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		info, err := os.Lstat(dir)
		if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() {
			return fmt.Errorf("%s is not a folder of your own; remove it, or choose another home with --home", dir)
		}
		if err := os.Chmod(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}
