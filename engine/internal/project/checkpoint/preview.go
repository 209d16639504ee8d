package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/checkpoint/blobs"
	"belay/engine/internal/project/files"
)

// maxPreviewDiff is about the most that a plan shows of its changes.
const maxPreviewDiff = 200 << 10

// Empty reports whether the plan has nothing to take back, and nothing to name as left.
func (p *Plan) Empty() bool {
	return len(p.pruned())+len(p.unrecorded) == 0 && !slices.ContainsFunc(p.items, func(it *item) bool {
		return it.outcome != notInvolved && !it.inTrash()
	})
}

// Unmatched returns those of the request's Paths that have no change to take back.
func (p *Plan) Unmatched() []string {
	return slices.DeleteFunc(slices.Clone(p.Paths), func(wanted string) bool {
		return slices.ContainsFunc(p.items, func(it *item) bool {
			return paths.Inside(absolute(it.step.root, wanted), it.path)
		})
	})
}

// Written returns the paths that would be written.
func (p *Plan) Written() (written []string) {
	for _, it := range p.items {
		if it.writes() && (it.from.kind != folder || it.to.kind != folder) {
			written = append(written, it.path)
		}
	}
	return written
}

// Effect lists what the plan does. No path is in more than one list.
func (p *Plan) Effect() (e hostproto.UndoEffect) {
	for _, it := range p.items {
		name := p.name(it.path)
		switch {
		case it.inTrash():
		case it.outcome == inConflict:
			e.Conflicts = append(e.Conflicts, files.Quoted(name)+" "+it.why)
		case it.outcome == leftAlone:
			e.Left = append(e.Left, files.Quoted(name)+" "+it.why)
		case it.outcome == notKept:
			e.NotKept = append(e.NotKept, name)
		case !it.writes():
		case gitFolderOf(it.path) != "":
			e.Git = true
		case it.to.kind == folder && p.writesBelow(it), it.from.kind == folder && !it.to.exists() && p.writesBelow(it):
			// The files in the folder are named instead.
		case it.to.exists():
			e.Restored = append(e.Restored, name)
		default:
			e.Removed = append(e.Removed, name)
		}
		if it.moves && it.to.exists() && it.touchedUnkept() {
			e.Notes = append(e.Notes, files.Quoted(name)+" was moved back, but the changes inside it stay")
		}
	}
	if pruned := p.pruned(); len(pruned) > 0 {
		e.Left = append(e.Left, prunedNote(pruned))
	}
	for _, operation := range p.unrecorded {
		e.Left = append(e.Left, "the changes of "+operation+" could not be recorded yet; is the disk full?")
	}
	e.Notes = append(e.Notes, p.notes...)
	e.Complete = len(e.Conflicts)+len(e.Left)+len(e.NotKept) == 0
	return e
}

// writesBelow reports whether a folder is made or removed only along with its content.
func (p *Plan) writesBelow(it *item) bool {
	at, _ := slices.BinarySearchFunc(p.items, it, compareItems)
	return at+1 < len(p.items) && filepath.Dir(p.items[at+1].path) == it.path && it.from.kind != it.to.kind
}

// findNotes names the changes whose author is not certain, because something else ran at the same time.
func (p *Plan) findNotes() (notes []string, err error) {
	isChosen := func(by peer) bool {
		return p.Session != "" && by.Session == p.Session ||
			slices.ContainsFunc(p.steps, func(st *step) bool { return st.id == by.Operation })
	}
	doubtful, err := p.store.headings(stepsBesideOthers)
	for _, st := range doubtful {
		changed := files.Quoted(st.heading.Path)
		if st.heading.Files > 1 {
			changed += fmt.Sprintf(" and %d more", st.heading.Files-1)
		}
		itself := slices.ContainsFunc(p.steps, func(other *step) bool { return other.seq == st.seq })
		beside := slices.ContainsFunc(st.heading.Beside, isChosen)
		switch {
		case st.heading.Files == 0 || len(notes) >= 10 || itself == beside:
		case st.kind == kindBetween && beside:
			notes = append(notes, fmt.Sprintf("%s changed after a call had returned or was cut off. That may be the "+
				"owner's work, so it stays; the owner can take it back as %s", changed, st.id))
		case st.kind == kindBetween:
		case beside:
			notes = append(notes, fmt.Sprintf("%s changed while %s ran too. It counts as that operation's, and stays",
				changed, st.id))
		default:
			notes = append(notes, changed+" changed while another command ran too, and may be its work")
		}
	}
	return notes, err
}

// Check fails if newer work is in the way, unless the request says to leave it.
func (p *Plan) Check() error {
	conflicts := p.Effect().Conflicts
	possible := slices.ContainsFunc(p.items, func(it *item) bool { return it.writes() && !it.inTrash() })
	if len(conflicts) == 0 || p.request.Partial && possible {
		return nil
	}
	next := "newer work is never written over"
	if possible {
		next = "a partial undo takes back the rest"
	}
	return fault.RevisionConflict.Errorf("nothing was undone: %s; %s", clip.Join(conflicts, 5), next)
}

// Revision stands for all that the plan would write.
func (p *Plan) Revision() string {
	sum := sha256.New()
	for _, it := range p.items {
		from := it.from
		if isGitIndex(it.path) {
			from = state{} // see equivalent
		}
		if it.writes() || it.outcome == inConflict {
			sum.Write(appendState(appendState(appendName(nil, it.path), from), it.to))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:10])
}

// Target is a path that a plan writes.
type Target struct {
	Path string
	// Moved says that what it holds now will be at another path.
	Moved bool
	// Harmless says that it may match a pattern of files that run by themselves, but gets nothing that a
	// command wrote: it is Git's history, or the owner's own content comes back.
	Harmless bool
	// RestoresSelfRunning says that it runs by itself, and gets back a content that a command gave it.
	RestoresSelfRunning bool
}

// Targets returns every path that would be written, with the content of folders that are renamed.
func (p *Plan) Targets(ctx context.Context) (targets []Target, err error) {
	comesBack := map[blobs.Hash]bool{}
	inside := map[blobs.Hash][]string{} // the contents of moved folders that are not kept
	for _, it := range p.items {
		if it.writes() && !it.inTrash() && it.to.exists() {
			comesBack[it.to.hash] = true
		}
		if it.moves && it.from.kind == unkeptFolder {
			inside[it.from.hash], err = files.Contents(ctx, files.At(it.path))
			if err != nil {
				return nil, err
			}
		}
	}
	for _, it := range p.items {
		if !it.writes() || it.inTrash() {
			continue
		}
		moved := it.from.exists() && it.from.kind != folder && !it.from.sameContent(it.to) && comesBack[it.from.hash]
		harmless := IsGitHistory(it.path)
		if !harmless && !it.restoresSelfRunning && !it.moves {
			harmless = p.runsByItself(it)
		}
		targets = append(targets, Target{
			Path: it.path, Moved: moved, Harmless: harmless, RestoresSelfRunning: it.restoresSelfRunning,
		})
		if it.moves {
			for _, rel := range inside[movedOf(it.from, it.to)] {
				targets = append(targets, Target{Path: filepath.Join(it.path, rel), Moved: moved})
			}
		}
	}
	return targets, nil
}

// Diff shows what the plan does to the text of each file, as far as a card has room.
func (p *Plan) Diff() string {
	var diff strings.Builder
	more := 0
	for _, it := range p.items {
		hasContent := it.from.hasContent() || it.to.hasContent()
		switch {
		case !it.writes() || it.inTrash() || IsGitHistory(it.path) || !hasContent:
		case diff.Len() > maxPreviewDiff:
			more++
		default:
			diff.WriteString(patch(p.name(it.path), onDisk(it.path, it.from), p.store.stored(it.to)))
		}
	}
	if more > 0 {
		fmt.Fprintf(&diff, "\\ %d more files are not shown\n", more)
	}
	return diff.String()
}

func onDisk(path string, s state) version {
	return version{s, func() (data []byte, err error) {
		_, err = readPath(path, maxDiffed, func(r io.Reader) (_ blobs.Hash, _ int64, err error) {
			data, err = io.ReadAll(r)
			return blobs.Hash{}, 0, err
		})
		return data, err
	}}
}

func prunedNote(pruned []*step) string {
	const maxNames = 10
	var names []string
	for _, st := range slices.Backward(pruned) {
		name := files.Quoted(cmp.Or(st.heading.Path, ".git"))
		if len(names) < maxNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return fmt.Sprintf("the copies of %d older steps have been pruned, so their changes stay: %s",
		len(pruned), strings.Join(names, ", "))
}
