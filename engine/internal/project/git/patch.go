package git

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
)

// Diff says which changes a patch is to show. The zero value is the working tree against the index.
type Diff struct {
	Staged  bool     // the index instead of the working tree
	Against string   // a revision to compare with, or two as A..B or A...B
	Commit  string   // one commit against its first parent, instead of the above
	Within  []string // absolute paths; by default the workspace
}

// Patch is a diff without its hidden files. Its paths start at the workspace or the working tree's root,
// whichever is deeper.
type Patch struct {
	Text          string
	Files, Hidden int
	Cut           bool // there was more than the limit
}

// Patch returns the changes that d names, in at most limit bytes.
func (r *Repo) Patch(ctx context.Context, d Diff, limit int) (Patch, error) {
	out := &limitedText{limit: limit}
	patch, err := r.WritePatch(ctx, d, out)
	if err != nil && !out.full {
		return Patch{}, err
	}
	patch.Text = out.text.String()
	patch.Cut = out.full
	return patch, nil
}

// WritePatch writes the changes that d names as Git finds them, and returns only their counts.
func (r *Repo) WritePatch(ctx context.Context, d Diff, out io.Writer) (Patch, error) {
	args, err := r.diffArguments(ctx, d)
	if err != nil {
		return Patch{}, err
	}
	pathspecs := r.pathspecs(d.Within...)
	ofWorkingTree := !d.Staged && d.Commit == "" && !strings.Contains(d.Against, "..")
	var masked maskedChanges
	if ofWorkingTree && r.confined && r.Hides != nil {
		masked, err = r.maskedChanges(ctx, args, pathspecs)
		if err != nil {
			return Patch{}, err
		}
	}
	var renamed map[string]bool
	leavesPathsOut := len(pathspecs)+len(masked.excluded) > 1
	canHoldRenames := d.Staged || d.Against != "" || d.Commit != ""
	if leavesPathsOut && canHoldRenames && r.Hides != nil {
		renamed, err = r.hiddenRenames(ctx, args)
		if err != nil {
			return Patch{}, err
		}
	}
	base, _ := paths.Below(r.Top, r.Workspace)
	if base != "" {
		args = append(args, "--relative="+base+"/")
	}
	var touched map[string]bool
	if ofWorkingTree {
		touched, err = r.touchedOnly(ctx, d.Against, d.Within...)
		if err != nil {
			return Patch{}, err
		}
	}
	filter := Filter{out: out, hides: func(listed ...string) bool {
		return slices.ContainsFunc(listed, func(name string) bool {
			full := filepath.Join(base, name)
			if renamed[full] || r.Hidden(full) {
				return true
			}
			// Git ignores --relative in the patch of a conflict.
			return base != "" && paths.Inside(base, name) && r.Hidden(name)
		})
	}}
	filter.same = func(name string) bool { return touched[filepath.Join(base, name)] }
	args = slices.Concat(args, []string{"--patch"}, pathspecs)
	diff := command{args: slices.Concat(args, masked.excluded), secrets: masked.approved}
	if r.Hides == nil {
		diff.sees = everything
	}
	patch, err := r.filtered(ctx, filter, diff)
	if err == nil && masked.some {
		filter.out = io.Discard
		var whole Patch
		whole, err = r.filtered(ctx, filter, command{args: args, sees: everything})
		patch.Hidden = whole.Hidden
	}
	return patch, err
}

func (r *Repo) filtered(ctx context.Context, filter Filter, c command) (Patch, error) {
	c.out = &filter
	err := r.stream(ctx, c)
	if err == nil {
		err = filter.Close()
	}
	return Patch{Files: filter.Files, Hidden: filter.Hidden}, err
}

// maskedChanges is what a diff of the working tree needs in a sandbox that hides files. Git cannot tell there whether
// a hidden file has changed, and stops at one that it cannot read.
type maskedChanges struct {
	some     bool     // hidden files may have changed, and must be counted by a run that sees them
	excluded []string // pathspecs that leave them out
	approved []string // the secrets that the caller may see
}

func (r *Repo) maskedChanges(ctx context.Context, diff, pathspecs []string) (m maskedChanges, err error) {
	listing, err := r.read(ctx, slices.Concat(diff, []string{"--name-only", "--no-renames", "-z"}, pathspecs)...)
	for _, name := range fields(listing) {
		if r.Hidden(name) {
			m.excluded = append(m.excluded, ":(literal,exclude)"+r.outermostBlocked(name))
		} else {
			m.approved = append(m.approved, r.secretsAmong(name)...)
		}
	}
	m.excluded = slices.Compact(m.excluded)
	m.some = len(m.excluded) > 0 || r.blocksReading()
	return m, err
}

func (r *Repo) diffArguments(ctx context.Context, d Diff) ([]string, error) {
	options := append([]string{"--find-renames"}, plainDiff...)
	if d.Commit != "" {
		id, err := r.Commit(ctx, d.Commit)
		return slices.Concat([]string{
			"show", "--format=", "--root", "--no-notes", "--diff-merges=first-parent",
		}, options, []string{id}), err
	}
	args := append([]string{"diff"}, options...)
	if d.Staged {
		args = append(args, "--cached")
	}
	if d.Against == "" {
		return args, nil
	}
	ids, err := r.commits(ctx, d.Against)
	return append(args, ids), err
}

// hiddenRenames returns both names of each file that was renamed from or to a hidden path. A diff that
// is limited to the other name would show the whole file, as added or deleted.
func (r *Repo) hiddenRenames(ctx context.Context, diff []string) (map[string]bool, error) {
	listing, err := r.output(ctx, command{
		args: slices.Concat(diff, []string{"--name-status", "-z", "--diff-filter=R", "--"}), sees: everything,
	})
	names := map[string]bool{}
	for rename := range slices.Chunk(fields(listing), 3) {
		if len(rename) == 3 && (r.Hides(r.Abs(rename[1])) || r.Hides(r.Abs(rename[2]))) {
			names[rename[1]], names[rename[2]] = true, true
		}
	}
	return names, err
}

// Between returns the paths that differ between two commits. from is "" on a branch with no commit.
func (r *Repo) Between(ctx context.Context, from, to string) ([]string, error) {
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to, "--"}
	if from == "" {
		args = []string{"ls-tree", "-r", "-z", "--name-only", to}
	}
	listing, err := r.read(ctx, args...)
	return fields(listing), err
}

// Behind reports whether the commit to has all of from's history. from may be "".
func (r *Repo) Behind(ctx context.Context, from, to string) (bool, error) {
	if from == "" {
		return true, nil
	}
	own, err := r.read(ctx, "rev-list", "--max-count=1", from, "^"+to, "--")
	return strings.TrimSpace(own) == "", err
}
