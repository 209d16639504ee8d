package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"belay/engine/internal/project/files"
)

// Changes returns every changed file below some absolute paths, or in the whole working tree, one by one:
// a rename is two entries, and an untracked folder is its files. Hidden entries are in it.
func (r *Repo) Changes(ctx context.Context, untracked bool, within ...string) (Status, error) {
	args := []string{"--no-renames", "--no-ahead-behind", "--untracked-files=no"}
	if untracked {
		args[2] = "--untracked-files=all"
	}
	if len(within) > 0 {
		args = append(args, r.pathspecs(within...)...)
	}
	return r.status(ctx, args...)
}

// Ignores reports whether an untracked file at an absolute path is ignored.
func (r *Repo) Ignores(ctx context.Context, path string) bool {
	rel, _ := filepath.Rel(r.Top, path) // both are absolute
	_, err := r.read(ctx, "check-ignore", "--quiet", "--", "./"+rel)
	return err == nil
}

// Contains reports whether an absolute path belongs to this working tree, and not to one nested in it.
func (r *Repo) Contains(path string) bool {
	var other Repo
	return path == r.Top || other.find(filepath.Dir(path)) == nil && other.Top == r.Top
}

// Fingerprint changes when any of these entries does, in the index or in the working tree.
func (r *Repo) Fingerprint(entries []Entry, onDisk bool) string {
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintln(&text, e.Path, e.headID, e.indexMode, e.indexID)
		if onDisk {
			fmt.Fprintln(&text, files.Identity(r.Abs(e.Path)))
		}
	}
	return text.String()
}

func pathsOf(entries []Entry) (listed []string) {
	for _, e := range entries {
		listed = append(listed, e.Path)
	}
	return listed
}

func listOf(entries []Entry, line func(Entry) string) string {
	var list strings.Builder
	for _, e := range entries {
		if text := line(e); text != "" {
			list.WriteString(text + "\x00")
		}
	}
	return list.String()
}

// ChangedIndex reports whether something has been staged or unstaged, even if a later step failed.
func (w *Writer) ChangedIndex() bool { return w.changedIndex }

// Stage stages exactly these entries. git add would match each against every file, and would run Git in
// each submodule under that one's own config.
func (w *Writer) Stage(ctx context.Context, entries []Entry) error {
	for _, deleted := range []bool{true, false} {
		list := listOf(entries, func(e Entry) string {
			if (e.Unstaged == 'D' && !e.Conflict) != deleted {
				return ""
			}
			return strings.TrimSuffix(e.Path, "/")
		})
		args := []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}
		if deleted {
			args = []string{"update-index", "--force-remove", "-z", "--stdin"}
		}
		if list != "" {
			if err := w.run(ctx, step{args: args, input: list, reads: pathsOf(entries)}); err != nil {
				return err
			}
			w.changedIndex = true
		}
	}
	return nil
}

// Unstage gives these entries in the index what HEAD has, which may be nothing.
func (w *Writer) Unstage(ctx context.Context, entries []Entry) error {
	list := listOf(entries, func(e Entry) string { return e.headMode + " " + e.headID + "\t" + e.Path })
	if err := w.run(ctx, step{args: []string{"update-index", "-z", "--index-info"}, input: list}); err != nil {
		return err
	}
	w.changedIndex = true
	return w.run(ctx, step{args: []string{"update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"}})
}

// Restore gives these entries in the working tree what the index has.
func (w *Writer) Restore(ctx context.Context, entries []Entry) error {
	w.downloadLFS(ctx, "", pathsOf(entries))
	return w.run(ctx, step{
		args:  []string{"checkout-index", "--force", "--index", "-z", "--stdin"},
		input: listOf(entries, pathOf), writes: pathsOf(entries),
	})
}

// Commit commits what is staged or, if there are entries, only those.
// With amend it replaces the last commit, and keeps that one's message if message is "".
func (w *Writer) Commit(ctx context.Context, message string, amend bool, only []Entry) error {
	args := []string{"commit", "--quiet", "--no-edit"}
	if message != "" {
		args = append(args, "--message="+message)
	}
	if amend {
		args = append(args, "--amend")
	}
	if len(only) > 0 {
		args = append(args, "--only", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	list := listOf(only, func(e Entry) string { return ":(literal)" + strings.TrimSuffix(e.Path, "/") })
	commit := step{args: args, input: list, reads: pathsOf(only)}
	if w.uses.Signing {
		return w.runSigning(ctx, commit)
	}
	return w.run(ctx, commit)
}
