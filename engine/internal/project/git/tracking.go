package git

import (
	"context"
	"slices"
	"strings"
)

// Upstream is a branch that a local one follows.
type Upstream struct {
	Remote string // "." for this repository
	Ref    string // its full name there
}

// UpstreamAt returns the upstream that a local or remote-tracking branch stands for. name may be short.
func (r *Repo) UpstreamAt(ctx context.Context, name string) (_ Upstream, found bool) {
	if strings.HasPrefix(name, "-") {
		return Upstream{}, false
	}
	ref, _ := r.read(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", name) // it fails for no branch
	ref = strings.TrimSuffix(ref, "\n")
	for _, s := range r.config {
		if s.kind() != "remote.*.fetch" {
			continue
		}
		_, remote, _ := s.parts()
		from, to, _ := strings.Cut(strings.TrimPrefix(s.value, "+"), ":")
		start, end, wild := strings.Cut(to, "*")
		middle, starts := strings.CutPrefix(ref, start)
		middle, ends := strings.CutSuffix(middle, end)
		matches := starts && ends && (wild || middle == "")
		if to != "" && matches {
			return Upstream{remote, strings.Replace(from, "*", middle, 1)}, true
		}
	}
	return Upstream{".", ref}, strings.HasPrefix(ref, "refs/heads/")
}

// Follow makes a branch follow an upstream.
func (r *Repo) Follow(ctx context.Context, branch string, upstream Upstream, approved ...string) error {
	return r.EditConfig(ctx, approved, r.FollowCommands(branch, upstream)...)
}

// FollowCommands returns the config commands that Follow runs.
func (r *Repo) FollowCommands(branch string, upstream Upstream) [][]string {
	set := func(name, value string) []string {
		return []string{"config", "--replace-all", "--", "branch." + branch + "." + name, value}
	}
	commands := [][]string{set("remote", upstream.Remote), set("merge", upstream.Ref)}
	kind := "remote"
	if upstream.Remote == "." {
		kind = "local"
	}
	if slices.Contains([]string{"always", kind}, r.config.get("branch.autosetuprebase")) {
		commands = append(commands, set("rebase", "true"))
	}
	return commands
}

// Ref is a branch, a tag or another ref.
type Ref struct {
	Name   string // in full
	ID     string
	Target string // of a symbolic one
}

// Refs lists the refs below a name such as refs/heads/.
func (r *Repo) Refs(ctx context.Context, below string) (refs []Ref, _ error) {
	listing, err := r.read(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "--", below)
	for line := range strings.Lines(listing) {
		if columns := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(columns) == 3 {
			refs = append(refs, Ref{columns[0], columns[1], columns[2]})
		}
	}
	return refs, err
}

// StartPoint returns the name at which a branch has just been created or reset, as its log has it, or "".
func (r *Repo) StartPoint(ctx context.Context, branch string) string {
	entry, _ := r.read(ctx, "log", "--walk-reflogs", "--max-count=1", "--no-patch", "--format=%gs",
		"refs/heads/"+branch, "--") // it fails for no branch
	for _, start := range []string{"branch: Created from ", "branch: Reset to "} {
		if name, ok := strings.CutPrefix(strings.TrimSuffix(entry, "\n"), start); ok {
			return name
		}
	}
	return ""
}
