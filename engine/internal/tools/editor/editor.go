// Package editor declares the four editor tools, and the host methods behind editor and preview panels.
package editor

import (
	"context"
	"fmt"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/project/editor"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

type tools struct{ *area.Parts }

// New returns the Editor area.
func New(p *area.Parts) (area.Area, error) {
	t := tools{p}
	t.handlePanels()
	reads := []policy.Class{policy.Read, policy.Sensitive}
	writes := []policy.Class{policy.Change, policy.Sensitive, policy.Execute}
	return area.Area{Name: "Editor", Methods: t.methods(), Tools: []*tool.Tool{
		tool.New(tool.Spec{
			Name:        "editor_open",
			Description: "Show the owner a file in the editor, or a Markdown, SVG or picture preview.",
			Permission:  policy.FilesRead, Classes: reads, ReadOnly: true,
		}, t.open),
		tool.New(tool.Spec{
			Name: "editor_read", Description: "Read a file's live buffer, unsaved text included.",
			Permission: policy.FilesRead, Classes: reads, ReadOnly: true,
		}, t.read),
		tool.New(tool.Spec{
			Name:        "editor_apply_edits",
			Description: "Edit the buffer in order, all or none; each old must match once. Stays unsaved.",
			Permission:  policy.FilesWrite, Classes: append([]policy.Class{policy.Read}, writes...),
		}, t.applyEdits),
		tool.New(tool.Spec{
			Name:        "editor_save",
			Description: "Save exactly that revision of the buffer. Refuses if the file changed on disk.",
			Permission:  policy.FilesWrite, Classes: writes,
		}, t.save),
	}}, nil
}

func planOn(call *tool.Call, class policy.Class, p paths.Path, summary string) *tool.Plan {
	return &tool.Plan{
		Effect:  policy.Effect{Paths: []policy.Access{tool.Access(class, p)}},
		Summary: fmt.Sprintf(summary, call.Name(p.Real)),
	}
}

func state(buffer editor.Buffer, fields tool.Fields) tool.Result {
	fields["revision"], fields["dirty"] = buffer.Revision, buffer.Dirty
	if buffer.Conflict {
		fields["conflict"] = true
	}
	return tool.Result{Fields: fields}
}

type openInput struct {
	Path    string `json:"path"`
	Preview bool   `json:"preview,omitempty"`
}

func (t tools) open(_ context.Context, call *tool.Call, in openInput) (*tool.Plan, error) {
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	plan := planOn(call, policy.Read, p, "show %s")
	plan.Act = func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
		panel, buffer, err := t.show(ctx, call.Workspace.ID, p, showing{preview: in.Preview, inFront: true})
		if err != nil {
			return tool.Result{}, files.WithNearMatch(err, p, call.Hides)
		}
		fields := tool.Fields{"panelId": panel.ID, "kind": panel.Kind}
		if buffer.Revision == "" { // a picture
			return tool.Result{Fields: fields}, nil
		}
		return state(buffer, fields), nil
	}
	return plan, nil
}

type readInput struct {
	Path string `json:"path"`
	files.Range
}

func (t tools) read(_ context.Context, call *tool.Call, in readInput) (*tool.Plan, error) {
	part, err := in.Part()
	if err != nil {
		return nil, err
	}
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	plan := planOn(call, policy.Read, p, "read %s in the editor")
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		part.Raw = run.Sensitive
		var result tool.Result
		err := t.Buffers.View(ctx, p, func(buffer editor.Buffer) error {
			excerpt, err := part.Of(buffer.Text)
			if err == nil {
				result = state(buffer, excerpt.Fields())
				result.Body = excerpt.Text
			}
			return err
		})
		return result, files.WithNearMatch(err, p, call.Hides)
	}
	return plan, nil
}

type editsInput struct {
	Path  string `json:"path"`
	Edits []struct {
		Old string `json:"old"`
		New string `json:"new"`
	} `json:"edits"`
	ExpectedRevision string `json:"expectedRevision,omitempty"`
}

func (in editsInput) apply(content string) (string, error) {
	text := files.Text{Content: content}
	for i, edit := range in.Edits {
		var err error
		if text.Content == "" && edit.Old == "" { // an empty buffer has nothing else to match
			text.Content = edit.New
		} else {
			text, _, _, err = text.Edit(edit.Old, edit.New, false)
		}
		if err != nil {
			return "", fault.CodeOf(err).Errorf("edits[%d]: %v; none was applied", i, err)
		}
		if len(text.Content) > editor.MaxText {
			break // the buffer refuses it
		}
	}
	return text.Content, nil
}

func (t tools) applyEdits(_ context.Context, call *tool.Call, in editsInput) (*tool.Plan, error) {
	if len(in.Edits) == 0 {
		return nil, fault.InvalidArgument.Errorf("edits is empty; give at least one {old, new}")
	} else if len(in.Edits) > files.MaxReplacements {
		return nil, fault.LimitExceeded.Errorf("edits has %d entries and the limit is %d; send them in several calls",
			len(in.Edits), files.MaxReplacements)
	}
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	plan := planOn(call, policy.Change, p, "edit %s in the editor, without saving")
	plan.Paths = append(plan.Paths, call.ReadIfHidden(p)...)
	plan.Evidence = func(ctx context.Context) (evidence tool.Evidence, err error) {
		err = t.Buffers.View(ctx, p, func(buffer editor.Buffer) error {
			if err := buffer.Expect(in.ExpectedRevision); err != nil {
				return err
			}
			evidence.Revision = buffer.Revision
			text, err := in.apply(buffer.Text)
			if err != nil {
				evidence.HoldsSecret = files.HoldsSecret(buffer.Text)
				return err
			}
			evidence.Diff = files.Diff(call.Name(p.Real), buffer.Text, text)
			return nil
		})
		return evidence, files.WithNearMatch(err, p, call.Hides)
	}
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		expected := in.ExpectedRevision
		if run.Approved != nil {
			expected = run.Approved.Revision
		}
		// Unsaved text is never left where the owner cannot see it, and it does not push aside what they are typing in.
		panel, _, err := t.show(ctx, call.Workspace.ID, p, showing{})
		if err != nil {
			return tool.Result{}, files.WithNearMatch(err, p, call.Hides)
		}
		buffer, err := t.Buffers.Edit(ctx, p, expected, in.apply)
		if err != nil {
			return tool.Result{}, err
		}
		return state(buffer, tool.Fields{"panelId": panel.ID}), nil
	}
	return plan, nil
}

type saveInput struct {
	Path             string `json:"path"`
	ExpectedRevision string `json:"expectedRevision"`
}

func (t tools) save(_ context.Context, call *tool.Call, in saveInput) (*tool.Plan, error) {
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	// A file too large for undo is too large for the editor, so the old content is always kept.
	plan := planOn(call, policy.Change, p, "save %s")
	plan.Evidence = func(ctx context.Context) (evidence tool.Evidence, err error) {
		err = t.Buffers.View(ctx, p, func(buffer editor.Buffer) error {
			if err := buffer.Expect(in.ExpectedRevision); err != nil || !buffer.Dirty {
				return err
			}
			evidence.Diff = files.Diff(call.Name(p.Real), *buffer.DiskText, buffer.Text)
			return buffer.CheckSave()
		})
		return evidence, err
	}
	plan.Act = func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		if err := files.NoteSecretsBefore(ctx, p, call.Hides); err != nil {
			return tool.Result{}, err
		}
		write := t.Undo.Writer(checkpoint.AuthorOf(call, run), policy.Change)
		buffer, err := t.Buffers.Save(ctx, p, in.ExpectedRevision, false, write)
		if err != nil {
			return tool.Result{}, err
		}
		return state(buffer, tool.Fields{}), nil
	}
	return plan, nil
}
