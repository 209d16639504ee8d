package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// reachedDirectly checks that an open folder is the one that real leads to without any link.
func reachedDirectly(folder *os.File, real string) error {
	direct, err := os.OpenFile(real, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW_ANY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = direct.Close() }()
	want, err := direct.Stat()
	if err != nil {
		return err
	}
	got, err := folder.Stat()
	if err == nil && !os.SameFile(want, got) {
		return unix.ELOOP
	}
	return err
}

func renameExclusive(from, to place) error {
	return unix.RenameatxNp(from.fd, from.name, to.fd, to.name, unix.RENAME_EXCL)
}

// macOS has no files without a name.
func openUnnamed(int, uint32) (int, error) { return -1, unix.ENOTSUP }

func giveName(int, place) error { return unix.ENOTSUP }

func exchange(a, b place) error {
	return unix.RenameatxNp(a.fd, a.name, b.fd, b.name, unix.RENAME_SWAP)
}

// macOS gives ordinary programs no file leases, so it cannot say who has a file open, nor make them wait.
func hasWriters(*os.File) bool { return false }

func blockOtherOpens(*os.File) {}
