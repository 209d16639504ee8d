package git

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/files"
)

// Route is a remote as one fetch or push would reach it.
type Route struct {
	Remote    string
	Addresses []string // without credentials
	Folder    string   // the Git folder of a remote on this machine
}

// Route picks the remote that was named, or else the one that Git would use for a branch.
func (r *Repo) Route(ctx context.Context, remote, branch string, push bool) (*Route, error) {
	names := r.RemoteNames()
	if len(names) == 0 {
		return nil, fault.TargetNotFound.Errorf("this repository has no remote; add one with git remote add")
	}
	var options []string
	if push {
		options = []string{"--push", "--all"}
	}
	remote = cmp.Or(remote, r.DefaultRemote(branch, push))
	if !slices.Contains(names, remote) || strings.HasPrefix(remote, "-") {
		return nil, fault.TargetNotFound.Errorf("there is no remote %q; give as remote one of %s",
			clip.Line(withoutCredentials(remote), 80), strings.Join(names, ", "))
	}
	addresses, err := r.addresses(ctx, remote, options...)
	if err != nil {
		return nil, err
	}
	route := &Route{Remote: remote}
	for _, address := range addresses {
		route.Addresses = append(route.Addresses, withoutCredentials(address))
		if path, local := r.localPath(address); local {
			if len(addresses) > 1 {
				return nil, fault.Unsupported.Errorf(
					"the remote %s has several addresses, and one is a folder; give that a remote of its own", remote)
			}
			route.Folder = gitFolder(path)
			if route.Folder == "" {
				return nil, fault.TargetNotFound.Errorf("the remote %s is at %s, where there is no repository",
					remote, path)
			}
		}
	}
	return route, nil
}

// DefaultRemote returns the name of the remote that Git would use for a branch. It need not exist.
func (r *Repo) DefaultRemote(branch string, push bool) string {
	return r.config.defaultRemote(branch, push)
}

func (c config) defaultRemote(branch string, push bool) (remote string) {
	if push {
		remote = cmp.Or(c.get("branch."+branch+".pushremote"), c.get("remote.pushdefault"))
	}
	remote = cmp.Or(remote, c.get("branch."+branch+".remote"))
	if names := c.remoteNames(); remote == "" && len(names) == 1 {
		return names[0]
	}
	return cmp.Or(remote, "origin")
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "git": "9418"}

// Destinations returns the route's addresses on other machines, as name:port.
func (route *Route) Destinations() (all []string) {
	for _, address := range route.Addresses {
		if _, rest, viaHelper := strings.Cut(address, "::"); viaHelper && strings.Contains(rest, "://") {
			address = rest
		}
		if !strings.Contains(address, "://") { // as in user@host:path
			host, _, _ := strings.Cut(address, ":")
			address = "ssh://" + host
		}
		if parsed, err := url.Parse(address); err == nil && route.Folder == "" {
			port := cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme], "22")
			all = append(all, net.JoinHostPort(parsed.Hostname(), port))
		}
	}
	return all
}

// localPath returns the path in an address that is not a URL and not host:path.
func (r *Repo) localPath(address string) (path string, local bool) {
	if rest, ok := strings.CutPrefix(address, "file://"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		if plain, err := url.PathUnescape(rest); err == nil {
			rest = plain
		}
		return resolve("/", rest), true
	}
	if before, _, ok := strings.Cut(address, ":"); ok && !strings.Contains(before, "/") {
		return "", false
	}
	return resolve(r.Top, r.expand(address)), true
}

func gitFolder(path string) string {
	for _, suffix := range []string{"/.git", "", ".git/.git", ".git"} {
		if folder := resolve("/", path+suffix); files.Exists(filepath.Join(folder, "HEAD")) &&
			files.Exists(filepath.Join(folder, "objects")) {
			return folder
		}
	}
	return ""
}

// Upstream returns the full name, on a remote, of the branch that a local one follows there, or "".
func (r *Repo) Upstream(branch, remote string) string {
	if r.config.get("branch."+branch+".remote") != remote {
		return ""
	}
	return r.config.get("branch." + branch + ".merge")
}

// Known returns the commit that a remote's branch had at the last fetch, or "".
func (r *Repo) Known(ctx context.Context, remote, ref string) (string, error) {
	return r.lookUp(ctx, "refs/remotes/"+remote+"/"+strings.TrimPrefix(ref, "refs/heads/"))
}

// PushPlan is what one push sends.
type PushPlan struct {
	From, To string // full names of refs
	Commit   string
	Follow   bool // the branch has no upstream, and gets this one
}

// PlanPush plans the push of a local branch or tag to the ref of the same name, or to the branch's
// upstream if push.default says so.
func (r *Repo) PlanPush(ctx context.Context, route *Route, name string) (PushPlan, error) {
	id, err := r.BranchCommit(ctx, name)
	s := PushPlan{From: "refs/heads/" + name, Commit: id, Follow: r.config.get("branch."+name+".merge") == ""}
	if err == nil && id == "" {
		s = PushPlan{From: "refs/tags/" + name}
		s.Commit, err = r.lookUp(ctx, s.From)
	}
	if err == nil && s.Commit == "" {
		err = fault.TargetNotFound.Errorf("there is no branch or tag %q with a commit to push", name)
	}
	s.To = s.From
	if upstream := r.Upstream(name, route.Remote); upstream != "" &&
		slices.Contains([]string{"upstream", "tracking"}, r.config.get("push.default")) {
		s.To = upstream
	}
	return s, err
}

// Outgoing returns up to limit commits that a remote is not known to have, and the paths that they change.
func (r *Repo) Outgoing(
	ctx context.Context, route *Route, commit string, limit int,
) (records []Record, changed []string, err error) {
	revisions := []string{commit, "--not", "--remotes=" + route.Remote, "--"}
	records, err = r.log(ctx, limit, revisions...)
	if err != nil {
		return nil, nil, err
	}
	listing, err := r.read(ctx,
		slices.Concat([]string{"log", "--format=", "-z", "--name-only", "--no-renames", "--root", "--max-count=1000"},
			plainDiff, revisions)...)
	changed = fields(listing)
	slices.Sort(changed)
	return records, slices.Compact(changed), err
}
