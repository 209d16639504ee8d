package checkpoint

import "belay/engine/internal/project/checkpoint/blobs"

// keepGitObjects takes every removal of a Git object out of the plan: a commit made since may need it.
// A repository that was made in the chosen steps stays whole, unless it has only been moved.
func (p *Plan) keepGitObjects() {
	restored := map[blobs.Hash]bool{}
	for _, it := range p.items {
		if it.writes() && it.to.kind == file && isGitObject(it.path) {
			restored[it.to.hash] = true
		}
	}
	losesObject := map[string]bool{} // by .git
	for _, it := range p.items {
		if isGitObject(it.path) && it.from.kind == file && !it.to.exists() && !restored[it.from.hash] {
			losesObject[gitFolderOf(it.path)] = true
		}
	}
	const newRepository = "is a new Git repository, whose commits Belay never deletes"
	for _, it := range p.items {
		git := gitFolderOf(it.path)
		if git == "" || it.moves {
			continue
		}
		top := p.byPath[git]
		isNew := top != nil && top.from.kind == folder && top.first().kind != folder
		removesObject := isGitObject(it.path) && !it.to.exists()
		restoresLock := isGitLock(it.path) && it.to.exists()
		switch {
		case isNew && losesObject[git] && it == top:
			it.leaveAlone(leftAlone, newRepository)
		case isNew && losesObject[git]:
			it.leaveAlone(notInvolved, "")
		case !isNew && it.writes() && (removesObject || restoresLock):
			it.markAlreadyUndone()
		}
	}
}

// keepRepositoriesWhole leaves all of a repository's branches, logs and index if any has newer work.
// To take back only some of them could drop the owner's commit, or leave HEAD without its branch.
func (p *Plan) keepRepositoriesWhole() {
	newer := map[string]*item{} // by .git
	for _, it := range p.items {
		if git := gitFolderOf(it.path); git != "" && it.outcome == inConflict && newer[git] == nil {
			newer[git] = it
		}
	}
	for _, it := range p.items {
		first := newer[gitFolderOf(it.path)]
		switch {
		case first == nil:
		case it == first:
			it.leaveAlone(inConflict,
				"has changed since, so the branches and the index of its repository stay as they are")
		case isGitObject(it.path) && it.to.exists(), it.to.kind == folder && !it.from.exists():
		default:
			it.leaveAlone(notInvolved, "")
		}
	}
}
