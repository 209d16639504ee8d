package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/git/gittest"
)

// options hides every path with "secret" in it below the workspace.
func options(t testing.TB, workspace string) Options {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	hides := func(path string) bool { return strings.Contains(strings.TrimPrefix(path, workspace), "secret") }
	return Options{Program: program, Env: gittest.Env(), Workspace: workspace, Scratch: t.TempDir(), Hides: hides}
}

func open(t testing.TB, tree gittest.Tree) *Repo {
	t.Helper()
	r, err := Open(t.Context(), options(t, tree.Dir), tree.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func observe(t *testing.T, tree gittest.Tree, args ...string) (text string, hidden int, err error) {
	t.Helper()
	o, err := open(t, tree).PrepareRead(t.Context(), tree.Dir, args)
	if err != nil {
		return "", 0, err
	}
	var out strings.Builder
	filter := o.Filter(&out)
	cmd := exec.CommandContext(t.Context(), o.Argv[0], o.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = tree.Dir, append(gittest.Env(), o.Env...), filter, filter
	if err := cmd.Run(); err != nil || filter.Close() != nil {
		t.Fatalf("git %v: %v\n%s", args, err, &out)
	}
	return out.String(), filter.Hidden, nil
}

func TestReadingRunsNoProgramOfTheRepositoryOrItsSubmodule(t *testing.T) {
	library := gittest.Init(t, t.TempDir())
	library.Commit("first", "in.txt", "one\n", ".gitattributes", "* filter=inner\n")
	tree := gittest.Init(t, t.TempDir())
	tree.Git("submodule", "add", "-q", library.Dir, "sub")
	tree.Commit("first",
		"a.txt", "one\n", "b.txt", "one\n", ".gitattributes", "a.txt filter=x=y diff=d\nb.txt filter=p\n")
	signed := strings.Replace(tree.Git("cat-file", "commit", "HEAD"), "\n\n",
		"\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1)
	tree.Write(".git/signed", signed+"\n")
	tree.Git("update-ref", "HEAD", tree.Git("hash-object", "-w", "-t", "commit", ".git/signed"))

	script, program := "#!/bin/sh\ntouch "+tree.Dir+"/ran\n", tree.Dir+"/.git/hooks/post-index-change"
	tree.Write(".git/hooks/post-index-change", script, ".git/more", "[filter \"p\"]\nprocess = "+program+"\nrequired\n")
	for _, key := range []string{
		"core.fsmonitor", "diff.external", "diff.d.textconv", "diff.d.command", "filter.x=y.clean",
		"gpg.openpgp.program", "core.pager",
	} {
		tree.Git("config", key, program)
	}
	tree.Git("config", "log.showSignature", "true")
	tree.Git("config", "diff.submodule", "diff")
	tree.Git("config", "status.submoduleSummary", "true")
	tree.Git("config", "include.path", "more")
	tree.At("sub").Git("config", "filter.inner.clean", program)
	tree.Write("a.txt", "two\n", "b.txt", "two\n", "sub/in.txt", "two\n")

	r := open(t, tree)
	status, err := r.Status(t.Context(), tree.Dir)
	if err != nil || len(status.Entries) != 3 || status.Entries[2].Unstaged != 'm' {
		t.Errorf("status: %+v, %v", status, err)
	}
	for _, d := range []Diff{{}, {Against: "HEAD"}, {Commit: "HEAD"}} {
		if patch, err := r.Patch(t.Context(), d, maxOutput); err != nil || patch.Files < 2 {
			t.Errorf("%+v: %+v, %v", d, patch, err)
		}
	}
	for _, args := range []string{
		"status", "diff", "diff --stat", "log -p", "show", "log --format=%G?", "show HEAD:a.txt",
	} {
		if _, _, err := observe(t, tree, strings.Fields(args)...); err != nil {
			t.Errorf("%s: %v", args, err)
		}
	}
	if tree.Read("ran") != "absent" {
		t.Fatal("a program ran")
	}
	if _, _ = tree.Try("status"); tree.Read("ran") == "absent" {
		t.Fatal("plain git runs none either, so this test proves nothing")
	}
}

func TestObservedOutputLeavesOutHiddenFiles(t *testing.T) {
	tree := gittest.Init(t, t.TempDir())
	long := strings.Repeat("folder/", 20)
	tree.Commit("first", "a.txt", "one\n", "secret", "CANARY\n", "secrets/"+long+"x", "CANARY 2\n")
	tree.Commit("second", "a.txt", "two\n", "secret", "CANARY 3\n", "secrets/"+long+"x", "CANARY 4\n")
	tree.Write("a.txt", "three\n", "secret", "CANARY 5\n", "secrets/new", "CANARY 6\n")
	for _, args := range []string{
		"diff", "diff -R", "diff HEAD~1", "diff --name-only", "diff --name-status", "diff --numstat", "diff --raw",
		"log -p", "log -p --oneline",
		"log --stat", "log --stat=20 --summary", "show", "show --stat -p", "status", "status -s",
		"status --porcelain=v2",
	} {
		text, hidden, err := observe(t, tree, strings.Fields(args)...)
		if err != nil || hidden == 0 || !strings.Contains(text, "a.txt") || strings.Contains(text, "CANARY") ||
			strings.Contains(text, "secret") {
			t.Errorf("git %s: %d hidden, %v\n%s", args, hidden, err, text)
		}
	}
	if text, _, err := observe(t, tree, "show", "HEAD~1:a.txt"); text != "one\n" {
		t.Errorf("a visible file: %q, %v", text, err)
	}
	blob, folder := tree.Git("rev-parse", "HEAD:secret"), tree.Git("rev-parse", "HEAD:secrets")
	tree.Git("tag", "-m", "x", "tagged", blob)
	for _, args := range []string{
		"show HEAD:secret", "show HEAD:./secret", "show :secret", "show :0:secret", "show " + blob, "show " + blob[:8],
		"show tagged",
		"diff " + blob + " a.txt", "diff HEAD~1:secrets HEAD:secrets", "diff HEAD.." + folder,
		"show " + folder + ":" + long + "x",
		"show HEAD:a.txt HEAD", "log -p --graph", "diff --word-diff", "log -L1,1:secret", "status -v",
		"diff --no-prefix", "diff a.txt ../other",
	} {
		if text, _, err := observe(t, tree, strings.Fields(args)...); err == nil {
			t.Errorf("git %s ran:\n%s", args, text)
		}
	}
}

func TestOddNamesAreJudgedByTheirOwnSpelling(t *testing.T) {
	tree := gittest.Init(t, t.TempDir())
	names := []string{"a b/c", "x b/x", `q"uo\te`, "tab\there", "line\nbreak", "-rf", "é", ":(top)x", "*", " lead"}
	spoof := "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n"
	for _, name := range names {
		tree.Write(name, "VISIBLE\n"+spoof, name+" secret",
			"CANARY\n"+spoof+"CANARY"+strings.Repeat("x", 2*maxLine)+"CANARY")
	}
	tree.Commit("first")
	patch, err := open(t, tree).Patch(t.Context(), Diff{Commit: "HEAD"}, maxOutput)
	if n := len(names); err != nil || patch.Files != n || patch.Hidden != n ||
		strings.Count(patch.Text, "+VISIBLE") != n || strings.Contains(patch.Text, "CANARY") {
		t.Fatalf("%d files, %d hidden, %v\n%.3000s", patch.Files, patch.Hidden, err, patch.Text)
	}
}

func TestARenameRevealsNothing(t *testing.T) {
	tree := gittest.Init(t, t.TempDir())
	tree.Commit("first",
		"secret", strings.Repeat("CANARY one\n", 20), "open", strings.Repeat("CANARY the second\n", 30))
	tree.Git("mv", "secret", "public")
	tree.Git("mv", "open", "now secret")
	for _, within := range []string{".", "public", "open"} {
		patch, err := open(t, tree).
			Patch(t.Context(), Diff{Staged: true, Within: []string{filepath.Join(tree.Dir, within)}}, maxOutput)
		if err != nil || patch.Text != "" || patch.Hidden == 0 {
			t.Errorf("in %s: %+v, %v", within, patch, err)
		}
	}
}

func TestAConflictInASubfolderIsJudgedByItsWholePath(t *testing.T) {
	tree := gittest.Init(t, t.TempDir())
	tree.Commit("first", "app/private", "0\n", "app/open", "0\n", "other", "0\n")
	tree.Git("switch", "-qc", "side")
	tree.Commit("side", "app/private", "CANARY\n", "app/open", "side\n", "other", "CANARY\n")
	tree.Git("switch", "-q", "main")
	tree.Commit("main", "app/private", "2\n", "app/open", "main\n", "other", "2\n")
	_, _ = tree.Try("merge", "side")
	r := open(t, tree.At("app"))
	r.Hides = func(path string) bool { return path == tree.Dir+"/app/private" }
	if patch, err := r.Patch(t.Context(), Diff{}, maxOutput); err != nil || strings.Contains(patch.Text, "CANARY") ||
		!strings.Contains(patch.Text, "side") {
		t.Fatalf("%+v, %v", patch, err)
	}
}

func TestAWorkspaceCannotBorrowAnotherRepository(t *testing.T) {
	other := gittest.Init(t, t.TempDir())
	other.Commit("first", "private", "CANARY\n")
	for name, link := range map[string]func(gittest.Tree){
		"gitdir file": func(w gittest.Tree) { w.Write(".git", "gitdir: "+other.Dir+"/.git\n") },
		"link":        func(w gittest.Tree) { _ = os.Symlink(other.Dir+"/.git", w.Dir+"/.git") },
		"commondir": func(w gittest.Tree) {
			w.Write(".git/HEAD",
				"ref: refs/heads/main\n", ".git/commondir", other.Dir+"/.git\n", ".git/gitdir", w.Dir+"/.git\n")
		},
	} {
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		link(gittest.Tree{T: t, Dir: dir})
		if _, err := Open(t.Context(), options(t, dir), dir); fault.CodeOf(err) != fault.PathDenied {
			t.Errorf("%s: %v", name, err)
		}
	}
	tree := gittest.Init(t, t.TempDir())
	tree.Commit("first", "private", "mine\n")
	tree.Git("config", "core.worktree", other.Dir)
	if patch, err := open(t, tree).Patch(t.Context(), Diff{}, maxOutput); err != nil || patch.Text != "" {
		t.Errorf("core.worktree: %+v, %v", patch, err)
	}
}
