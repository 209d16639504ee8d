package git

import (
	"context"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// BranchCommit returns the commit of a local branch, or "" if there is no such branch. A name that no branch
// could have is an error.
func (r *Repo) BranchCommit(ctx context.Context, branch string) (string, error) {
	if err := r.checkName(ctx, branch); err != nil {
		return "", err
	}
	return r.lookUp(ctx, "refs/heads/"+branch)
}

func (r *Repo) checkName(ctx context.Context, name string) error {
	if len(name) <= 255 && name != "HEAD" && name != "@" && !strings.HasPrefix(name, "-") {
		if _, err := r.read(ctx, "check-ref-format", "refs/heads/"+name); err == nil || ctx.Err() != nil {
			return err
		}
	}
	return fault.InvalidArgument.Errorf(
		"%q cannot be a branch's name; use letters, digits and - _ . / and start with a letter", clip.Line(name, 80))
}

// Tracked returns the full name of the one remote-tracking branch with this name, or "".
func (r *Repo) Tracked(ctx context.Context, branch string) (ref string, err error) {
	for _, remote := range r.RemoteNames() {
		candidate := "refs/remotes/" + remote + "/" + branch
		if id, err := r.lookUp(ctx, candidate); err != nil || id != "" && ref != "" {
			return "", err
		} else if id != "" {
			ref = candidate
		}
	}
	return ref, nil
}

// Branch makes a branch at a commit.
func (w *Writer) Branch(ctx context.Context, name, commit string) error {
	return w.run(ctx, step{args: []string{"branch", "--no-track", "--", name, commit}})
}

// Destination is where a switch goes. The caller sets a new branch's upstream.
type Destination struct {
	Branch string // "" to detach HEAD
	Commit string // "" only for a new branch where there is no commit yet
	Create bool
	Track  string // the remote-tracking branch that a new branch starts at and follows
}

// Switch changes branch. Git refuses if that would lose a change, or an untracked or ignored file.
// written are the paths that differ.
func (w *Writer) Switch(ctx context.Context, to Destination, written []string) error {
	args := []string{"switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules"}
	switch {
	case to.Branch == "":
		args = append(args, "--detach", to.Commit)
	case !to.Create:
		args = append(args, to.Branch)
	case to.Commit != "":
		args = append(args, "--no-track", "--create", to.Branch, to.Commit)
	default:
		args = append(args, "--create", to.Branch)
	}
	w.downloadLFS(ctx, to.Commit, written)
	return w.run(ctx, step{args: args, writes: written})
}

// FastForward moves the current branch and the working tree ahead to a commit, under the same conditions as Switch.
func (w *Writer) FastForward(ctx context.Context, commit string, written []string) error {
	w.downloadLFS(ctx, commit, written)
	args := []string{"merge", "--quiet", "--ff-only", "--no-stat", "--no-autostash", "--no-overwrite-ignore", commit}
	return w.run(ctx, step{args: args, writes: written})
}
