// Package gittest sets up repositories for tests, with the real git and none of this machine's config.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tree is a folder in which a test runs git.
type Tree struct {
	T   testing.TB
	Dir string
}

// Env is an environment with no config.
func Env() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
}

// Init makes dir a repository on the branch main, which has no commit yet.
func Init(t testing.TB, dir string) Tree {
	t.Helper()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	tree := Tree{t, real}
	tree.Git("init", "-q", "-b", "main")
	tree.Write(".git/config", tree.Read(".git/config")+"[user]\n\tname = Test\n\temail = test@example.com\n")
	return tree
}

// At returns the folder with this path in the tree.
func (tree Tree) At(name string) Tree { return Tree{tree.T, filepath.Join(tree.Dir, name)} }

// Try runs git, which may fail, and returns all that it printed without the last line end.
func (tree Tree) Try(args ...string) (string, error) {
	cmd := exec.CommandContext(tree.T.Context(), "git", append([]string{
		"-c", "protocol.file.allow=always", "-c", "user.name=Test", "-c", "user.email=test@example.com",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args...)...)
	cmd.Dir, cmd.Env = tree.Dir, Env()
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

// Git is Try for a command that must succeed.
func (tree Tree) Git(args ...string) string {
	tree.T.Helper()
	out, err := tree.Try(args...)
	if err != nil {
		tree.T.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

// Write writes files, given as names and texts in turn. One that starts with #! is executable.
func (tree Tree) Write(pairs ...string) {
	tree.T.Helper()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		path := filepath.Join(tree.Dir, pairs[0])
		mode := os.FileMode(0o644)
		if strings.HasPrefix(pairs[1], "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tree.T.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pairs[1]), mode); err != nil {
			tree.T.Fatal(err)
		}
	}
}

// Read returns a file's text, or "absent".
func (tree Tree) Read(name string) string {
	text, err := os.ReadFile(filepath.Join(tree.Dir, name))
	if err != nil {
		return "absent"
	}
	return string(text)
}

// Commit writes files as Write does, and commits everything.
func (tree Tree) Commit(message string, pairs ...string) {
	tree.T.Helper()
	tree.Write(pairs...)
	tree.Git("add", "-A")
	tree.Git("commit", "-q", "-m", message)
}
