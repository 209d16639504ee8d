package chromium

import (
	"os"
	"path/filepath"
)

// Sweep removes the profiles that a killed engine left below parent.
func Sweep(parent string) {
	profiles, _ := os.ReadDir(parent) // there may be none
	for _, profile := range profiles {
		removeProfile(filepath.Join(parent, profile.Name()))
	}
}

// removeProfile removes a browser's folder. A browser that was killed has also left a folder with a socket in the
// system's temporary folder, which only a link in its profile leads to.
func removeProfile(dir string) {
	const socket, cookie = "SingletonSocket", "SingletonCookie"
	if target, err := os.Readlink(filepath.Join(dir, socket)); err == nil && filepath.IsAbs(target) {
		temporary := filepath.Dir(target)
		_ = os.Remove(filepath.Join(temporary, socket))
		_ = os.Remove(filepath.Join(temporary, cookie))
		_ = os.Remove(temporary) // it stays if it holds anything else
	}
	_ = os.RemoveAll(dir) // the next engine sweeps up what is left
}
