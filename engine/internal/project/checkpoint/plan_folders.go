package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/project/checkpoint/blobs"
	"belay/engine/internal/project/files"
)

// checkFoldersAbove makes sure that each path that is written has a real, writable folder to be in.
func (p *Plan) checkFoldersAbove() {
	known := map[string]string{}
	for _, it := range slices.Clone(p.items) {
		if !it.writes() || it.from.sameContent(it.to) {
			continue
		}
		if why := p.ensureFolder(filepath.Dir(it.path), it, known); why != "" {
			it.leaveAlone(inConflict, why)
		}
	}
	slices.SortFunc(p.items, compareItems)
	// A rename needs both of its ends.
	ends := map[blobs.Hash]int{}
	for _, it := range p.items {
		if it.moves {
			ends[movedOf(it.from, it.to)]++
		}
	}
	for _, it := range p.items {
		if it.moves && ends[movedOf(it.from, it.to)] != 2 {
			it.leaveAlone(inConflict, "cannot be moved back")
		}
	}
}

// movedOf returns the identity of what is renamed, from either end of the rename.
func movedOf(from, to state) blobs.Hash {
	if from.exists() {
		return from.hash
	}
	return to.hash
}

// ensureFolder plans to make a folder again if it is missing. It says why the folder cannot be used, or returns "".
func (p *Plan) ensureFolder(dir string, inside *item, known map[string]string) (why string) {
	planned := p.byPath[dir]
	if planned != nil && planned.writes() {
		switch {
		case planned.to.kind == folder || !inside.to.exists():
			return ""
		case planned.from.kind == folder && !planned.to.exists():
			return "" // checkRemovedFolders lets it stay
		}
		return "has a file in place of its folder"
	}
	if why, checked := known[dir]; checked {
		return why
	}
	now, err := readPath(dir, 0, hashOnly)
	switch {
	case err != nil:
		why = "cannot be reached: " + reasonOf(err)
	case now.kind == folder && unix.Access(dir, unix.W_OK|unix.X_OK) != nil:
		why = "is in a folder that is read-only"
	case now.kind == folder:
	case now.exists():
		why = "has a file or a link in place of its folder"
	default:
		why = p.ensureFolder(filepath.Dir(dir), inside, known)
		if why == "" && planned == nil {
			planned = &item{history: &history{path: dir, step: inside.step}}
			p.items = append(p.items, planned)
			p.byPath[dir] = planned
		}
		if why == "" {
			planned.from = state{}
			planned.to = state{kind: folder, mode: 0o755}
		}
	}
	known[dir] = why
	return why
}

// checkRemovedFolders lets a folder stay if it holds anything that is not removed with it.
func (p *Plan) checkRemovedFolders() {
	needed := map[string]bool{}
	for _, it := range slices.Backward(p.items) {
		removesFolder := it.from.kind == folder && it.to.kind != folder
		if removesFolder && (needed[it.path] || !p.isEmptied(it.path)) {
			if it.to.exists() {
				it.leaveAlone(inConflict, "is now a folder with other files in it")
			} else {
				it.leaveAlone(notInvolved, "")
			}
		}
		if it.to.exists() {
			needed[filepath.Dir(it.path)] = true
		}
	}
}

func (p *Plan) isEmptied(path string) bool {
	dir, err := files.OpenFolder(path)
	if err != nil {
		return errors.Is(err, os.ErrPermission) // the undo opens it first, and fails if it is not empty
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(-1)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool {
		it := p.byPath[filepath.Join(path, name)]
		return it == nil || !it.writes() || it.to.exists()
	})
}
