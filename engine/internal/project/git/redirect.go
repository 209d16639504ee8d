package git

import (
	"cmp"
	"slices"

	"belay/engine/internal/base/gitconfig"
	"belay/engine/internal/base/paths"
)

// redirect is a change after which the owner's own Git would reach another address outside the workspace, without
// the owner naming a new remote.
type redirect struct {
	line, address string
	known         bool // the owner has given that address to a remote, or has approved it
}

// redirects compares where remotes and branches lead under two versions of the repository's own config.
func (r *Repo) redirects(ownBefore, ownAfter []gitconfig.Setting) (found []redirect, _ error) {
	if r.madeByCommand {
		return nil, nil // commands can write this config themselves, and git_mutate trusts none of its addresses
	}
	record, err := r.Addresses.load()
	if err != nil {
		return nil, err
	}
	others := r.config.only(func(s setting) bool {
		return !s.local || !slices.Contains(ownBefore, gitconfig.Setting{Key: s.key, Value: s.value})
	})
	before := others.with(ownBefore)
	after := others.with(ownAfter)
	var had []string
	for _, remote := range before.remoteNames() {
		had = slices.Concat(had, before.fetchAddresses(remote), before.pushAddresses(remote))
	}
	compare := func(what string, old, now []string) {
		for _, address := range now {
			named := slices.ContainsFunc(found, func(other redirect) bool { return other.address == address })
			if !named && !slices.Contains(old, address) && r.leavesWorkspace(address) {
				found = append(found, redirect{
					line: what + " " + withoutCredentials(address), address: address,
					known: slices.Contains(had, address) && !record.unapproved(r, address),
				})
			}
		}
	}
	for _, remote := range before.remoteNames() {
		compare("make the remote "+remote+" push to", before.pushAddresses(remote), after.pushAddresses(remote))
		compare("make the remote "+remote+" fetch from", before.fetchAddresses(remote), after.fetchAddresses(remote))
	}
	// A repository's first remote replaces nothing that the owner relies on.
	first := len(had) == 0 && !slices.Contains(record.HadRemote, hashOf(r.Common))
	// "" stands for the branches that have no settings.
	for _, branch := range append([]string{""}, slices.Concat(before, after).subsections("branch")...) {
		if first && slices.Contains(after.remoteNames(), after.defaultRemote(branch, true)) {
			continue
		}
		what := "make git push on " + cmp.Or(branch, "a branch with no upstream") + " go to"
		compare(what, before.pushAddressesOfBranch(branch), after.pushAddressesOfBranch(branch))
	}
	return found, nil
}

func (c config) with(own []gitconfig.Setting) config {
	c = slices.Clone(c)
	for _, s := range own {
		c = append(c, setting{key: s.Key, value: s.Value, local: true})
	}
	return c
}

func (c config) fetchAddresses(remote string) []string { return c.all("remote." + remote + ".url") }

func (c config) pushAddresses(remote string) []string {
	if addresses := c.all("remote." + remote + ".pushurl"); len(addresses) > 0 {
		return addresses
	}
	return c.fetchAddresses(remote)
}

// pushAddressesOfBranch returns where a plain git push goes. Git takes a name that is not a remote's as an address.
func (c config) pushAddressesOfBranch(branch string) []string {
	remote := c.defaultRemote(branch, true)
	if addresses := c.pushAddresses(remote); len(addresses) > 0 || remote == "origin" || remote == "." {
		return addresses
	}
	return []string{remote}
}

func (r *Repo) leavesWorkspace(address string) bool {
	path, local := r.localPath(address)
	return !local || !paths.Inside(r.Workspace, path)
}
