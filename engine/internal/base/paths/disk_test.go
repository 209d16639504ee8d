package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	err := errors.Join(os.WriteFile(at("file"), []byte("text"), 0o600), os.Symlink("file", at("link")),
		syscall.Mkfifo(at("pipe"), 0o600), os.Mkdir(at("folder"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	opened := func(file *os.File, _ fs.FileInfo, err error) bool { return err == nil && file.Close() == nil }
	for _, name := range []string{"file", "link", "pipe", "folder", "missing"} {
		if got := opened(OpenRegular(at(name))); got != (name == "file" || name == "link") {
			t.Errorf("OpenRegular(%s) opened it: %v", name, got)
		}
		if got := opened(OpenRegularNoFollow(at(name))); got != (name == "file") {
			t.Errorf("OpenRegularNoFollow(%s) opened it: %v", name, got)
		}
	}
	if got := ReadStart(at("link"), 2) + ReadStart(at("pipe"), 2); got != "te" {
		t.Errorf("read %q", got)
	}
}
