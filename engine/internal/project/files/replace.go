package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Another program can save a file at any moment, and takes no lock of Belay's. So a write looks at the old file
// just before it replaces it, exchanges the two in one step, and then looks at what it took out.

var (
	errSavedMeanwhile = errors.New("another program changed the file")
	errOpenElsewhere  = errors.New("another program is writing the file")
)

// keptBeside is the name under which a save of another program's was kept.
type keptBeside string

func (name keptBeside) Error() string { return "a save was kept as " + string(name) }

// isIn reports whether an open file is still this version.
func (v *Version) isIn(file *os.File) bool {
	if int64(len(v.Data)) == v.Size && !startsWith(file, v.Data) {
		return false
	}
	info, err := file.Stat()
	if err != nil || info.Size() != v.Size {
		return false
	}
	return int64(len(v.Data)) == v.Size || revision(info, nil) == v.Revision
}

func startsWith(file *os.File, data []byte) bool {
	buffer := make([]byte, min(len(data), block))
	for at := 0; at < len(data); at += len(buffer) {
		want := data[at:min(len(data), at+len(buffer))]
		if n, _ := file.ReadAt(buffer[:len(want)], int64(at)); !bytes.Equal(buffer[:n], want) {
			return false
		}
	}
	return true
}

// awaitWriters gives a save that is under way a moment to end.
func awaitWriters(file *os.File) {
	for pause := time.Millisecond; pause < 200*time.Millisecond && hasWriters(file); pause *= 2 {
		time.Sleep(pause)
	}
}

func sameState(a, b *unix.Stat_t) bool { return a.Ino == b.Ino && a.Size == b.Size && a.Mtim == b.Mtim }

// swapIn gives next the name of at, if old is still there and is the version that content was made from.
// Whatever then has the name of next is for the caller to remove.
func (at place) swapIn(next place, old *os.File, content Content) error {
	awaitWriters(old)
	var before unix.Stat_t
	if err := unix.Fstat(int(old.Fd()), &before); err != nil {
		return err
	}
	if !content.Replaces.isIn(old) {
		return errSavedMeanwhile
	}
	if hasWriters(old) {
		return errOpenElsewhere
	}
	if now, err := at.stat(); err != nil || !sameState(&now, &before) {
		return errSavedMeanwhile
	}
	switch err := exchange(next, at); {
	case errors.Is(err, unix.EINVAL), errors.Is(err, errors.ErrUnsupported): // a network or FUSE file system
		return unix.Renameat(next.fd, next.name, at.fd, at.name)
	case errors.Is(err, unix.ENOENT):
		return errSavedMeanwhile
	case err != nil:
		return err
	}
	isOpen := hasWriters(old)
	taken, err := next.stat()
	looksUnchanged := err == nil && !isOpen && sameState(&taken, &before)
	// A save within one tick of the clock changes no time, so a small file is compared again.
	if looksUnchanged && (before.Size > smallFile || content.Replaces.isIn(old)) {
		return nil
	}
	return at.swapBack(next, content.Data)
}

// swapBack undoes the exchange. In the moment between the two, the other program may have saved once more.
func (at place) swapBack(next place, data []byte) error {
	if exchange(next, at) != nil {
		return at.keepBeside(next)
	}
	ours, _, err := next.open(unix.O_RDONLY)
	if err != nil {
		return at.keepBeside(next)
	}
	defer func() { _ = ours.Close() }()
	awaitWriters(ours)
	if !startsWith(ours, data) {
		return at.keepBeside(next)
	}
	added, err := io.ReadAll(io.NewSectionReader(ours, int64(len(data)), MaxText))
	if err != nil || len(added) > 0 && at.addToEnd(added) != nil {
		return at.keepBeside(next)
	}
	return errSavedMeanwhile
}

func (at place) addToEnd(data []byte) error {
	file, _, err := at.open(unix.O_WRONLY | unix.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// keepBeside gives next a name that the owner sees.
// It starts and ends with the file's own, so the same patterns hide it.
func (at place) keepBeside(next place) error {
	kept := place{at.folder, at.fd, at.name + ".saved-" + rand.Text()[:6] + "." + at.name}
	if renameNew(next, kept) != nil {
		return keptBeside(next.name)
	}
	return keptBeside(kept.name)
}
