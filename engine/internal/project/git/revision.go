package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

type object struct {
	id, kind string
	size     int64
}

// objects looks names up, and gives the zero object for one that means nothing. The names go through
// standard input, where none can be mistaken for an option.
func (r *Repo) objects(ctx context.Context, names ...string) ([]object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	listing, err := r.output(ctx, command{
		args:  []string{"cat-file", "--batch-check=%(objectname) %(objecttype) %(objectsize)"},
		input: strings.Join(names, "\n") + "\n",
	})
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(listing, "\n"), "\n")
	if len(lines) != len(names) {
		return nil, fault.InvalidArgument.Errorf("a revision cannot hold a line break")
	}
	found := make([]object, len(names))
	for i, line := range lines {
		if !strings.HasSuffix(line, " missing") && !strings.HasSuffix(line, " ambiguous") {
			_, _ = fmt.Sscan(line, &found[i].id, &found[i].kind, &found[i].size) // a submodule has no size
		}
	}
	return found, nil
}

// Commit returns the id of the commit that a branch, tag or other revision names.
func (r *Repo) Commit(ctx context.Context, revision string) (string, error) {
	if revision == "" || revision[0] == '-' || len(revision) > 1024 || strings.ContainsAny(revision, "\x00\n\r") {
		return "", fault.InvalidArgument.Errorf("%q is not a revision; give a branch, a tag or a commit's id",
			clip.Line(revision, 80))
	}
	found, err := r.objects(ctx, revision+"^{commit}")
	// Git gives up on a missing upstream or log entry.
	if fault.CodeOf(err) == fault.Failed && strings.Contains(revision, "@{") {
		return "", fault.TargetNotFound.Errorf("%q names no commit: %v", revision, err)
	} else if err != nil {
		return "", err
	}
	if found[0].kind != "commit" {
		return "", fault.TargetNotFound.Errorf(
			"this repository has no commit %q; git_history and git_remotes show what it has", clip.Line(revision, 80))
	}
	return found[0].id, nil
}

// commits resolves one revision, or both ends of A..B or A...B.
func (r *Repo) commits(ctx context.Context, revisions string) (string, error) {
	for _, dots := range []string{"...", ".."} {
		from, to, ok := strings.Cut(revisions, dots)
		if !ok {
			continue
		}
		ends := []string{from, to}
		for i, end := range ends {
			if end == "" {
				end = "HEAD"
			}
			var err error
			ends[i], err = r.Commit(ctx, end)
			if err != nil {
				return "", err
			}
		}
		return strings.Join(ends, dots), nil
	}
	return r.Commit(ctx, revisions)
}

// lookUp returns the commit that a full ref names, or "" if there is no such ref.
func (r *Repo) lookUp(ctx context.Context, ref string) (string, error) {
	id, err := r.Commit(ctx, ref)
	if fault.CodeOf(err) == fault.TargetNotFound {
		return "", nil
	}
	return id, err
}

// RefsDigest changes when a branch, tag or other ref is made, moved or deleted.
func (r *Repo) RefsDigest(ctx context.Context) (string, error) {
	sum := sha256.New()
	err := r.stream(ctx, command{args: []string{"for-each-ref", "--format=%(objectname) %(refname)"}, out: sum})
	return string(sum.Sum(nil)), err
}

// Short abbreviates a commit's id.
func Short(id string) string { return id[:min(len(id), 12)] }
