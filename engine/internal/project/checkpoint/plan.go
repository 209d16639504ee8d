package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/checkpoint/blobs"
)

// Request asks for an undo.
type Request struct {
	Selection
	// Partial leaves the paths that have newer work, and takes back the rest. Without it they stop the undo.
	Partial bool
	// RunsByItself reports whether another program executes the file at a path without being asked.
	RunsByItself func(root, path string) bool
}

// Plan is what an undo would do, as the disk is now.
type Plan struct {
	chosen
	store   *Store
	request Request
	items   []*item // folders before their content
	byPath  map[string]*item
	notes   []string
	closed  closedFolders
}

// outcome is what an undo does with a path.
type outcome int

const (
	takenBack   outcome = iota // it goes back; with nothing to write if it is there already
	inConflict                 // newer work is in the way
	leftAlone                  // it stays in any case, and the result says why
	notKept                    // there is no copy
	notInvolved                // it stays, and that concerns nobody
)

// item is the plan for one path.
type item struct {
	*history
	now                 diskEntry
	from, to            state   // equal if there is nothing to write
	reverses            []int64 // the steps whose change counts as undone afterwards
	outcome             outcome
	why                 string // completes a sentence that starts with the path
	moves               bool   // it is one end of a rename of something that is not kept
	restoresSelfRunning bool   // it runs by itself, and a command wrote the content that would come back
}

func (it *item) writes() bool  { return !it.from.same(it.to) }
func (it *item) inTrash() bool { return len(it.changes) > 0 && it.changes[0].inTrash }

func compareItems(a, b *item) int { return paths.Compare(a.path, b.path) }

// leaveAlone takes a path out of the plan.
func (it *item) leaveAlone(f outcome, why string) {
	it.to = it.from
	it.reverses = nil
	it.outcome = f
	it.why = why
	it.moves = false
	if it.inTrash() {
		it.outcome = notInvolved
	}
}

// markAlreadyUndone counts a path as taken back with nothing written.
func (it *item) markAlreadyUndone() {
	it.to = it.from
	it.reverses = it.seqs
	it.outcome = takenBack
	it.why = ""
}

// Plan says what an undo would do, and does nothing.
func (s *Store) Plan(ctx context.Context, request Request) (*Plan, error) {
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	p := s.newPlan(request)
	defer p.closed.close()
	return p, p.decide(ctx)
}

func (s *Store) newPlan(request Request) *Plan {
	return &Plan{store: s, request: request, byPath: map[string]*item{}}
}

// decide looks at the disk. Its caller closes p.closed.
func (p *Plan) decide(ctx context.Context) (err error) {
	p.chosen, err = p.store.choose(p.request.Selection)
	if err != nil {
		return err
	}
	spellings := map[string]int{}
	for _, h := range p.histories(false) {
		it := &item{history: h}
		p.items = append(p.items, it)
		p.byPath[h.path] = it
		spellings[paths.Fold(h.path)]++
	}
	for _, it := range p.items {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.walkBack(it, spellings[paths.Fold(it.path)] > 1)
		if it.from.kind == folder && it.writes() {
			p.closed.open(it.path, it.from.mode)
		}
	}
	p.findMoves()
	p.checkFolderIdentity()
	if err := p.checkCopies(); err != nil {
		return err
	}
	if err := p.checkSelfRunning(); err != nil {
		return err
	}
	p.keepGitObjects()
	p.checkFoldersAbove()
	p.keepRepositoriesWhole()
	p.keepTrashIfIncomplete()
	p.checkRemovedFolders()
	p.notes, err = p.findNotes()
	return err
}

// walkBack goes back through a path's changes, for as long as each one ended in what the path then holds.
func (p *Plan) walkBack(it *item, hasTwin bool) {
	if p.cancelsOut(it) {
		it.markAlreadyUndone()
		return
	}
	var err error
	limit := max(sizeLimit(it.path), maxReplaced)
	if it.first().isUnkept() {
		limit = MaxFile
	}
	it.now, err = readPath(it.path, limit, hashOnly)
	if err != nil {
		it.leaveAlone(inConflict, "cannot be read: "+reasonOf(err))
		return
	}
	if hasTwin && it.now.exists() && !hasExactCase(it.step.root, it.path) {
		it.now = diskEntry{} // the disk ignores letter case, and has found the other name
	}
	it.from, it.to = it.now.state, it.now.as(it.last())
	switch {
	case it.first().isUnkept() && !it.touchedUnkept() && it.now.as(it.first()).sameContent(it.first()):
		it.markAlreadyUndone()
		return
	case it.first().isUnkept():
		it.leaveAlone(notKept, "")
		return
	case it.last().kind == unkeptFolder && it.now.exists():
		it.leaveAlone(leftAlone, "is a dependency or build folder, which Belay does not keep and so does not remove")
		return
	}
	for i, c := range it.changes {
		switch {
		case p.store.equivalent(it.path, it.to, c.after):
			it.to = stateAfterUndo(it.to, c)
		case !p.store.equivalent(it.path, it.to, c.before):
			p.stopAtNewerWork(it)
			return
		}
		it.reverses = append(it.reverses, it.seqs[i])
	}
	p.checkWritable(it)
}

// stateAfterUndo returns what a path holds once a change is taken back. A mode that was set since is newer work.
func stateAfterUndo(now state, c change) state {
	back := c.before
	if back.kind == now.kind && now.mode != c.after.mode {
		back.mode = now.mode
	}
	return back
}

// cancelsOut reports whether a path's changes add up to none, as for a file that was made and removed again.
func (p *Plan) cancelsOut(it *item) bool {
	for i, c := range it.changes[1:] {
		if !c.after.same(it.changes[i].before) {
			return false
		}
	}
	return it.first().same(it.last()) && (!it.first().isUnkept() || !it.touchedUnkept())
}

// stopAtNewerWork ends walkBack at a change that somebody else has changed further.
func (p *Plan) stopAtNewerWork(it *item) {
	switch {
	case isGitNote(it.path):
		it.markAlreadyUndone()
	case it.to.isUnkept() || it.to.sameContent(it.from) || it.inTrash():
		it.leaveAlone(inConflict, "has changed since")
	default:
		it.outcome = inConflict
		it.why = "was edited by somebody else in between, and goes back only as far as that edit"
	}
}

func (p *Plan) checkWritable(it *item) {
	const ownerWrites = 0o200
	switch {
	case p.store.equivalent(it.path, it.from, it.to) && it.from.mode == it.to.mode:
		it.markAlreadyUndone()
	case it.from.kind == file && it.from.mode&ownerWrites == 0 && it.last().kind == file &&
		it.last().mode&ownerWrites != 0:
		it.leaveAlone(inConflict, "has been made read-only since")
	case it.from.kind == unkeptFile && (it.from.size > maxReplaced || !hasType(&it.now.stat, unix.S_IFREG)):
		it.leaveAlone(leftAlone, "is too large to keep or is not a regular file, so Belay does not remove it")
	}
}

// hasExactCase reports whether each name of a path below root is on the disk in just this letter case.
func hasExactCase(root, path string) bool {
	for ; path != root && path != "/"; path = filepath.Dir(path) {
		entries, _ := os.ReadDir(filepath.Dir(path))
		if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == filepath.Base(path) }) {
			return false
		}
	}
	return true
}

func reasonOf(err error) string {
	if number, isSystems := errors.AsType[unix.Errno](err); isSystems {
		return number.Error()
	}
	return err.Error()
}

// findMoves brings back what is not kept but has only been renamed, by renaming it again.
func (p *Plan) findMoves() {
	wanted := map[blobs.Hash]*item{}
	for _, it := range p.items {
		isNotRestored := it.outcome == notKept || it.outcome == notInvolved
		if it.first().isUnkept() && isNotRestored && !it.now.exists() {
			wanted[it.first().hash] = it
		}
	}
	source := ""
	for _, it := range p.items {
		if source != "" && paths.Inside(source, it.path) {
			it.markAlreadyUndone() // it moves with its folder
			continue
		}
		if len(wanted) == 0 || !it.now.exists() || it.first().exists() {
			continue
		}
		moved := unkept(&it.now.stat)
		if target := wanted[moved.hash]; target != nil {
			delete(wanted, moved.hash)
			it.markAlreadyUndone()
			target.markAlreadyUndone()
			it.from = moved
			it.to = state{}
			it.moves = true
			source = it.path
			target.to, target.moves = moved, true
		}
	}
}

// checkFolderIdentity keeps an undo out of a folder that only has the workspace's name, such as a new clone.
func (p *Plan) checkFolderIdentity() {
	now := map[string]string{}
	for _, root := range p.roots {
		now[root] = folderID(root)
	}
	for _, it := range p.items {
		root, then := it.step.root, it.step.folderID
		if it.writes() && then != "" && then != now[root] && paths.Inside(root, it.path) {
			it.leaveAlone(inConflict, "was changed in a project folder that has since been moved, removed or replaced")
		}
	}
}

func (p *Plan) checkCopies() error {
	for _, it := range p.items {
		if !it.writes() || !it.to.hasContent() {
			continue
		}
		contents, err := p.store.contents()
		if err != nil {
			return err
		}
		if !it.to.sameContent(it.from) && !contents.Has(it.to.hash) {
			it.leaveAlone(inConflict, "has a copy that is missing or damaged")
		}
	}
	return nil
}

// keepTrashIfIncomplete leaves an item in the Trash unless all of it comes back.
func (p *Plan) keepTrashIfIncomplete() {
	if !slices.ContainsFunc(p.items, func(it *item) bool { return it.outcome == inConflict || it.outcome == notKept }) {
		return
	}
	for _, it := range p.items {
		if it.inTrash() && !it.moves {
			it.leaveAlone(notInvolved, "")
		}
	}
}
