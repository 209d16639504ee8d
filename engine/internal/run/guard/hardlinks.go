package guard

import (
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
)

// maxWatchedSecrets is how many secrets are looked at before each command, to see if they have got another name.
// The watcher does not say so.
const maxWatchedSecrets = 200

// inode says which file a name stands for.
type inode struct{ device, number uint64 }

// linkState changes whenever a file gets or loses a name.
type linkState struct {
	inode
	names   uint64
	changed unix.Timespec // only of a file with several names, one of which may have been moved
}

//nolint:unconvert // the fields' types differ between systems
func linkStateOf(path string) (state linkState) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return state
	}
	state = linkState{inode: inode{uint64(stat.Dev), stat.Ino}, names: uint64(stat.Nlink)}
	if state.names > 1 {
		state.changed = stat.Ctim
	}
	return state
}

// linksChanged reports whether the names of the secrets are no longer those that the masks were made for.
func (g *Guard) linksChanged() bool {
	for path, state := range g.secretNames {
		if linkStateOf(path) != state {
			return true
		}
	}
	return false
}

// hideOtherNames hides the hard links of the files that are withheld.
func (b *maskBuilder) hideOtherNames() {
	b.secretNames = map[string]linkState{}
	var linked []linkState
	for _, path := range b.secretFiles {
		state := linkStateOf(path)
		if state.names > 1 {
			linked = append(linked, state)
		}
		if len(b.secretNames) < maxWatchedSecrets {
			b.secretNames[path] = state
		}
	}
	if len(linked) == 0 {
		return
	}
	for _, x := range b.indexes {
		for _, path := range x.namesOf(linked) {
			if !b.approvedAsSecret(path) {
				b.Hidden[path] = true
				b.secretNames[path] = linkStateOf(path)
			}
		}
	}
}

// namesOf returns the names that some files have in the folder. That takes a look at every file there, so the answer is
// kept while it holds.
func (x *index) namesOf(files []linkState) (all []string) {
	x.searching.Lock()
	defer x.searching.Unlock()
	isUnknown := func(file linkState) bool {
		names, known := x.names[file]
		return !known || slices.ContainsFunc(names, func(path string) bool { return linkStateOf(path) != file })
	}
	if slices.ContainsFunc(files, isUnknown) {
		x.names = findNames(x.root, files)
	}
	for _, file := range files {
		all = append(all, x.names[file]...)
	}
	return all
}

func findNames(root string, files []linkState) map[linkState][]string {
	names := map[linkState][]string{}
	byInode := map[inode]linkState{}
	for _, file := range files {
		names[file], byInode[file.inode] = nil, file
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // it returns no error
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // a folder that cannot be listed is hidden as a whole
		}
		if file, sought := byInode[linkStateOf(path).inode]; sought {
			names[file] = append(names[file], path)
		}
		return nil
	})
	return names
}

// approvedAsSecret reports whether the owner approved a path, knowing that it is a secret.
func (g *Guard) approvedAsSecret(path string) bool {
	t := &g.terms
	return slices.ContainsFunc(slices.Concat(t.Read, t.Write), func(approved string) bool {
		return paths.Inside(approved, path) && t.Rules.IsSensitive(t.Subject, approved)
	})
}
