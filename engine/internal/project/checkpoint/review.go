package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
	"belay/engine/internal/project/checkpoint/blobs"
	"belay/engine/internal/project/files"
)

const (
	// maxDiffed is the size of the largest file whose lines are compared.
	maxDiffed = 4 << 20
	// maxListed is how many files a list of changes names.
	maxListed = 5000
)

// shown returns the net changes that a review shows. One operation shows what it did even after an undo.
func (s *Store) shown(ctx context.Context, sel Selection) (c chosen, histories []*history, err error) {
	if err := s.catchUp(ctx); err != nil {
		return c, nil, err
	}
	c, err = s.choose(sel)
	if err != nil {
		return c, nil, err
	}
	return c, c.histories(sel.Operation != ""), nil
}

// List returns the net change of a selection.
func (s *Store) List(ctx context.Context, sel Selection) (list hostproto.ChangeList, err error) {
	c, histories, err := s.shown(ctx, sel)
	if err != nil {
		return list, err
	}
	net := make([]change, 0, len(histories))
	for _, h := range histories {
		net = append(net, change{path: h.path, before: h.first(), after: h.last(), inTrash: h.changes[0].inTrash})
	}
	moved := movedUnkept(net)
	for i, n := range net {
		deleted := !n.after.exists() && !moved[n.before.hash]
		removedByBelay := histories[i].step.kind == kindRemoved
		switch {
		case n.losesContent() && (deleted || histories[i].touchedUnkept()):
			list.NotKept = append(list.NotKept, c.name(n.path))
		case gitFolderOf(n.path) != "" && !removedByBelay:
			list.Git = list.Git || !n.before.same(n.after)
		case !n.isFile() && (!removedByBelay || !n.before.hasContent()):
			// Only files are listed.
		case len(list.Files) == maxListed:
			list.More++
		default:
			list.Files = append(list.Files, hostproto.ChangedFile{Path: c.name(n.path), Change: n.verb()})
		}
	}
	list.Pruned = len(c.pruned())
	return list, nil
}

func (c change) verb() string {
	switch {
	case !c.before.exists() || c.before.isFolder():
		return "added"
	case !c.after.exists() || c.after.isFolder():
		return "deleted"
	}
	return "modified"
}

// Diff returns the net change of one file in a selection.
func (s *Store) Diff(ctx context.Context, sel Selection, path string) (string, error) {
	sel.Paths = []string{path}
	c, histories, err := s.shown(ctx, sel)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(histories, func(h *history) bool { return h.path == absolute(h.step.root, path) })
	if at < 0 {
		return "", fault.TargetNotFound.Errorf("%s is not among these changes", files.Quoted(path))
	}
	h := histories[at]
	return patch(c.name(h.path), s.stored(h.first()), s.stored(h.last())), nil
}

// version is one side of a diff.
type version struct {
	state
	load func() ([]byte, error)
}

func (s *Store) stored(of state) version {
	return version{of, func() ([]byte, error) { return s.content(of.hash) }}
}

// text returns a version's lines, or else says why it has none to show.
func (v version) text(name string) (text, why string) {
	switch {
	case v.isUnkept():
		return "", "Belay has no copy of it"
	case !v.hasContent():
		return "", ""
	case v.size > maxDiffed:
		return "", "it is too large to compare"
	}
	data, err := v.load()
	if err != nil {
		return "", err.Error()
	}
	if v.kind == link {
		return "a link to " + files.Quoted(string(data)) + "\n", ""
	}
	decoded, err := files.Decode(name, data)
	if err != nil {
		return "", "it is not text"
	}
	return decoded.Plain(), ""
}

// patch returns a unified diff. What lines cannot show is said in a line that starts with a backslash.
func patch(name string, from, to version) string {
	old, whyOld := from.text(name)
	next, whyNext := to.text(name)
	quoted := files.Quoted(name)
	diff := fmt.Sprintf("--- a/%s\n+++ b/%s\n", quoted, quoted)
	switch why := cmp.Or(whyOld, whyNext); {
	case from.sameContent(to.state):
	case whyOld == "" && whyNext == blobs.ErrDamaged.Error() && old != "":
		diff = files.Diff(name, old, "") + "\\ Only the earlier text is shown; Belay has no copy of the later one\n"
	case why != "":
		diff += fmt.Sprintf("\\ Changed from %d to %d bytes; %s\n", from.size, to.size, why)
	case old != next:
		diff = files.Diff(name, old, next)
	case from.hasContent() && to.hasContent():
		diff += "\\ Only the line ends or the encoding changed\n"
	default:
		diff += "\\ The file is empty\n"
	}
	if from.kind == to.kind && from.mode != to.mode {
		diff += fmt.Sprintf("\\ Mode changed from %v to %v\n", fs.FileMode(from.mode&0o777), fs.FileMode(to.mode&0o777))
	}
	return diff
}

// Status reports whether an operation has changes that can be undone, and whether all of them have been.
func (s *Store) Status(operation string) (undoable, undone bool) {
	var total, taken, open int
	_ = s.DB.QueryRow(`SELECT coalesce(sum(total), 0), coalesce(sum(undone), 0),
		coalesce(sum(NOT pruned AND undone < total), 0)
		FROM checkpoint_steps WHERE operation = ? AND NOT pending AND NOT unlisted`, operation).
		Scan(&total, &taken, &open) // after a failure there is no button to press
	return open > 0, total > 0 && taken == total
}

// Timeline returns steps, newest first. The parts of an operation that ran beside others count as one.
func (s *Store) Timeline(ctx context.Context, query hostproto.TimelineQuery) (line hostproto.Timeline, err error) {
	if err := s.catchUp(ctx); err != nil {
		return line, err
	}
	limit := min(cmp.Or(max(query.Limit, 0), 100), 1000)
	const listed = "NOT pending AND NOT unlisted"
	newest, err := s.firstHeadings(limit+1, listed+` AND ?1 IN ('', root) AND ?2 IN ('', session) AND
		(?3 = 0 OR seq < ?3) AND NOT EXISTS (SELECT 1 FROM checkpoint_steps AS later
		WHERE later.operation = checkpoint_steps.operation AND later.seq > checkpoint_steps.seq AND NOT later.pending)`,
		query.Project, query.SessionID, query.Before)
	if err != nil {
		return line, err
	}
	if len(newest) > limit {
		newest = newest[:limit]
		line.Next = newest[limit-1].seq
	}
	for _, st := range newest {
		parts, err := s.headings("operation = ? AND "+listed, st.id)
		if err != nil {
			return line, err
		}
		if len(parts) > 0 {
			line.Steps = append(line.Steps, s.describe(ctx, parts))
		}
	}
	return line, nil
}

func (s *Store) describe(ctx context.Context, parts []*step) hostproto.Step {
	st := parts[0]
	d := hostproto.Step{
		OperationID: st.id, SessionID: st.session, Label: st.heading.Label, Tool: st.heading.Tool,
		Summary: st.heading.Summary, Project: st.root, Time: time.UnixMilli(st.time), Kind: st.kind, State: "done",
	}
	total, undone, pruned := 0, 0, false
	for _, part := range parts {
		h := part.heading
		total += part.total
		undone += part.undone
		pruned = pruned || part.pruned
		d.Files += h.Files
		d.Path = cmp.Or(h.Path, d.Path)
		d.Git = d.Git || h.Git
		d.NotKept = append(d.NotKept, h.NotKept...)
		d.Interrupted = d.Interrupted || h.Interrupted
	}
	if len(parts) > 1 && !pruned { // a file can be in several
		if list, err := s.List(ctx, Selection{Operation: st.id}); err == nil {
			d.Files = len(list.Files) + list.More
			d.NotKept = list.NotKept
		}
	}
	switch {
	case undone == total:
		d.State = "undone"
	case pruned:
		d.State = "pruned"
	case undone > 0:
		d.State = "partlyUndone"
	}
	return d
}

// Projects returns the workspaces that have steps or are in use, with their sessions. The newest come first.
func (s *Store) Projects(ctx context.Context) (projects []hostproto.ReviewProject, err error) {
	type row struct {
		root        string
		session     hostproto.ReviewSession
		first, last int64
	}
	rows, err := store.Collect(ctx, s.DB, func(r *row) []any {
		return []any{&r.root, &r.session.ID, &r.session.Label, &r.session.Steps, &r.first, &r.last}
	}, `SELECT root, session, coalesce(max(heading ->> 'label'), ''), count(DISTINCT operation), min(time), max(time)
		FROM checkpoint_steps WHERE NOT pending AND NOT unlisted AND json_valid(heading)
		GROUP BY root, session ORDER BY max(seq) DESC`)
	project := func(root string) *hostproto.ReviewProject {
		at := slices.IndexFunc(projects, func(p hostproto.ReviewProject) bool { return p.Path == root })
		if at < 0 {
			at = len(projects)
			projects = append(projects, hostproto.ReviewProject{Path: root, Name: filepath.Base(root)})
		}
		return &projects[at]
	}
	for _, r := range rows {
		p := project(r.root)
		if r.session.ID != "" && r.session.ID != Owner {
			r.session.Start = time.UnixMilli(r.first)
			r.session.End = time.UnixMilli(r.last)
			p.Sessions = append(p.Sessions, r.session)
		}
	}
	for _, t := range s.openTrees() {
		p := project(t.root)
		p.Problem = s.Problem(t.root)
		if now := t.progress.Load(); now != nil {
			p.Progress = &hostproto.CheckpointProgress{
				Files: now.files.Load(), TotalFiles: now.totalFiles,
				Bytes: now.bytes.Load(), TotalBytes: now.totalBytes,
			}
		}
	}
	return projects, err
}
