package worktree

import (
	"crypto/sha1"
	"os"
	"testing"
)

func FuzzIgnore(f *testing.F) {
	f.Add("a/**\n!*.go\n[\n\\", "a/b.go")
	f.Fuzz(func(t *testing.T, content, name string) {
		file := &ignoreFile{folder: "/", rules: parseIgnore(content + "\n!*\n")}
		if ignored, _ := file.lastMatch("/"+name, "name", false); ignored {
			t.Fatal("the last rule did not win")
		}
	})
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte("DIRC\x00\x00\x00\x04\xff\xff\xff\xff" + string(make([]byte, 200))))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := t.TempDir() + "/index"
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		in := &index{newHash: sha1.New, objects: map[uint64]uint64{}}
		in.read(path)
		if len(in.objects)*statBytes > len(content) {
			t.Fatalf("%d entries came from %d bytes", len(in.objects), len(content))
		}
	})
}
