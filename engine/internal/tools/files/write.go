package files

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

type writeInput struct {
	Path             string `json:"path"`
	Text             string `json:"text"`
	ExpectedRevision string `json:"expectedRevision,omitempty"`
}

func (t *tools) write(_ context.Context, call *tool.Call, in writeInput) (*tool.Plan, error) {
	if in.Path == "" || strings.HasSuffix(in.Path, "/") {
		return nil, fault.InvalidArgument.Errorf("path must name a file; belay_files_mutate makes folders")
	}
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	r := &rewrite{tools: t, call: call, file: p, class: t.Undo.Class(p.Real), expected: in.ExpectedRevision}
	r.growth = func(int64) int64 { return int64(len(in.Text)) }
	r.draft = func(_ context.Context, now files.Version) (draft, error) {
		old, _ := files.Decode(p.Rel, now.Data) // what is not text has no form to keep
		next, err := old.Rewrite(in.Text)
		if err == nil {
			err = files.KeepsSecrets(old.Content, in.Text)
		}
		fields := tool.Fields{"created": !now.Exists}
		if near := files.NearMatch(p, call.Hides); near != "" {
			fields["note"] = fmt.Sprintf("a new file; %+q, whose name looks alike, is unchanged", call.Name(near))
		}
		return draft{old, next, fields}, err
	}
	return r.plan("write"), nil
}

type editInput struct {
	Path             string              `json:"path"`
	Old              string              `json:"old,omitempty"`
	New              *string             `json:"new,omitempty"`
	Edits            []files.Replacement `json:"edits,omitempty" help:"In order, all or none"`
	All              bool                `json:"all,omitempty" help:"Replace every match"`
	ExpectedRevision string              `json:"expectedRevision,omitempty"`
}

// replacements returns the edits of either form.
func (in editInput) replacements() ([]files.Replacement, error) {
	hasNew := in.New != nil && *in.New != ""
	switch {
	case len(in.Edits) == 0 && in.New == nil:
		return nil, fault.InvalidArgument.Errorf("give old and new, or edits")
	case len(in.Edits) == 0:
		return []files.Replacement{{Old: in.Old, New: *in.New, All: in.All}}, nil
	case in.Old != "" || hasNew || in.All:
		return nil, fault.InvalidArgument.Errorf("with edits, put old, new and all inside each edit")
	}
	return in.Edits, files.CheckReplacements(in.Edits)
}

func (t *tools) edit(_ context.Context, call *tool.Call, in editInput) (*tool.Plan, error) {
	edits, err := in.replacements()
	if err != nil {
		return nil, err
	}
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	r := &rewrite{tools: t, call: call, file: p, class: policy.Change, expected: in.ExpectedRevision}
	r.growth = func(size int64) int64 { return files.Growth(size, edits) }
	r.draft = func(ctx context.Context, now files.Version) (d draft, err error) {
		if !now.Exists {
			return d, files.WithNearMatch(files.NotFound(p), p, call.Hides)
		}
		if now.Size > files.MaxText {
			return d, fault.LimitExceeded.Errorf("%s has %d bytes and files are edited up to %d; use a command",
				p.Rel, now.Size, files.MaxText)
		}
		d.old, err = files.Decode(p.Rel, now.Data)
		if err != nil {
			return d, err
		}
		next, line, count, err := d.old.EditInOrder(ctx, edits)
		return draft{d.old, next, tool.Fields{"line": line, "replaced": count}}, err
	}
	plan := r.plan("edit")
	plan.Paths = append(plan.Paths, call.ReadIfHidden(p)...)
	return plan, nil
}

// rewrite is a call that gives one file new text, made from the text that it has when its turn comes.
type rewrite struct {
	*tools
	call     *tool.Call
	file     paths.Path
	class    policy.Class
	expected string
	growth   func(size int64) int64 // the most that draft adds
	draft    func(ctx context.Context, now files.Version) (draft, error)
}

type draft struct {
	old, next files.Text
	fields    tool.Fields
}

func (r *rewrite) plan(verb string) *tool.Plan {
	return &tool.Plan{
		Effect: uses(r.class, r.file), Summary: verb + " " + r.call.Name(r.file.Real), Evidence: r.evidence, Act: r.act,
	}
}

// load waits for the file's turn and for the memory to change it, and reads it. Both are held until done is called.
func (r *rewrite) load(ctx context.Context) (now files.Version, done func(), err error) {
	unlock, err := files.Lock(ctx, r.file.Real)
	if err != nil {
		return now, nil, err
	}
	if err := r.Buffers.Unsaved(r.file.Real); err != nil {
		unlock()
		return now, nil, err
	}
	size := files.SizeToLoad(r.file.Real)
	release, err := files.ReserveForText(ctx, size+r.growth(size))
	if err != nil {
		unlock()
		return now, nil, err
	}
	done = func() {
		release()
		unlock()
	}
	now, err = files.Current(r.file)
	if err == nil && r.expected != "" && r.expected != now.Revision {
		err = fault.RevisionConflict.Errorf("%s has changed since revision %s; read it again", r.file.Rel, r.expected)
	}
	if err != nil {
		done()
	}
	return now, done, err
}

func (r *rewrite) evidence(ctx context.Context) (tool.Evidence, error) {
	now, done, err := r.load(ctx)
	if err != nil {
		return tool.Evidence{}, err
	}
	defer done()
	evidence := tool.Evidence{Revision: now.Revision}
	d, err := r.draft(ctx, now)
	switch {
	case err != nil:
		evidence.HoldsSecret = files.HoldsSecret(d.old.Content)
		return evidence, err
	case now.Size > files.MaxText || now.Exists && d.old.Encoding == "":
		evidence.Details = []hostproto.Detail{
			{Label: "Replaces", Text: fmt.Sprintf("%d bytes, which are not shown", now.Size)},
		}
		evidence.Diff = files.Diff(r.call.Name(r.file.Real), "", d.next.Plain())
	default:
		evidence.Diff = files.Diff(r.call.Name(r.file.Real), d.old.Plain(), d.next.Plain())
		from := files.LineEnds(d.old.Content)
		to := files.LineEnds(d.next.Content)
		if now.Exists && from != to {
			evidence.Details = []hostproto.Detail{{Label: "Line ends", Text: from + " become " + to}}
		}
	}
	return evidence, nil
}

func (r *rewrite) act(ctx context.Context, run *tool.Run) (tool.Result, error) {
	if err := files.NoteSecretsBefore(ctx, r.file, r.call.Hides); err != nil {
		return tool.Result{}, err
	}
	now, done, err := r.load(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	defer done()
	if run.Approved != nil && run.Approved.Revision != now.Revision {
		return tool.Result{}, fault.RevisionConflict.Errorf(
			"%s changed after the owner saw the diff; read it and call again", r.file.Rel)
	}
	d, err := r.draft(ctx, now)
	if err != nil {
		return tool.Result{}, err
	}
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	data := d.next.Bytes()
	if now.Exists && int64(len(data)) == now.Size && bytes.Equal(data, now.Data) {
		return tool.Result{Fields: tool.Fields{"revision": now.Revision, "unchanged": true}}, nil
	}
	write := r.Undo.Writer(checkpoint.AuthorOf(r.call, run), r.class)
	if err := write(r.file, files.Content{Data: data, Replaces: &now}); err != nil {
		return tool.Result{}, err
	}
	d.fields["revision"] = files.RevisionAfter(r.file, data)
	return tool.Result{Fields: d.fields}, nil
}
