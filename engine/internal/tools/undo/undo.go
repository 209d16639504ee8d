// Package undo declares session_undo, and the owner's ways to review changes and take them back.
package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/tool"
)

// maxNamed is how many paths a list in an agent's result has.
const maxNamed = 50

type tools struct{ *area.Parts }

// New returns undo's part of the Connection area.
func New(p *area.Parts) (area.Area, error) {
	t := tools{p}
	return area.Area{Name: "Connection", Methods: t.methods(), Tools: []*tool.Tool{
		tool.New(tool.Spec{
			Name: "session_undo",
			Description: "Take back what one operation or this whole session changed, commands included. " +
				"Never writes over newer edits.",
			Permission: policy.FilesWrite,
			Classes:    []policy.Class{policy.Change, policy.Read, policy.Sensitive, policy.Execute},
		}, t.plan),
	}}, nil
}

type input struct {
	OperationID string `json:"operationId,omitempty" blank:"refused"`
	Partial     bool   `json:"partial,omitempty" help:"Skip files changed since"`
}

func (t tools) request(selection checkpoint.Selection, partial bool) checkpoint.Request {
	rules := t.Rules.Current()
	return checkpoint.Request{Selection: selection, Partial: partial, RunsByItself: func(root, path string) bool {
		return rules.RunsByItself(&policy.Subject{Folder: root}, path)
	}}
}

func (t tools) plan(ctx context.Context, call *tool.Call, in input) (*tool.Plan, error) {
	selection := checkpoint.Selection{Session: call.Session.ID, Agent: call.Session.ID}
	what := "all of its changes"
	if in.OperationID != "" {
		selection.Session = ""
		selection.Operation = in.OperationID
		what = "one step"
	}
	request := t.request(selection, in.Partial)
	planned, err := t.Undo.Plan(ctx, request)
	if err != nil {
		return nil, err
	}
	targets, err := planned.Targets(ctx)
	if err != nil {
		return nil, err
	}
	return &tool.Plan{
		Effect:  effectOf(call, targets),
		Summary: fmt.Sprintf("undo %s, which %s", what, describe(planned.Effect())),
		Evidence: func(context.Context) (tool.Evidence, error) {
			return tool.Evidence{
				Details: details(planned.Effect()), Diff: planned.Diff(), Revision: planned.Revision(),
			}, planned.Check()
		},
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			done, err := t.undo(ctx, request, checkpoint.AuthorOf(call, run), planned.Revision())
			if errors.Is(err, checkpoint.ErrHalfDone) {
				run.Effect(tool.Partial)
			}
			if err != nil {
				return tool.Result{}, err
			}
			return resultOf(call, done), nil
		},
	}, nil
}

// effectOf names the paths for the gate to judge. It leaves out what only seems to be a file that runs by
// itself, such as Git's history, unless a rule is against it; the gate would ask for each of those.
func effectOf(call *tool.Call, targets []checkpoint.Target) (effect policy.Effect) {
	s := call.Subject
	for _, target := range targets {
		path := target.Path
		if checkpoint.IsGitHistory(path) {
			effect.Permissions = []policy.Permission{policy.GitWrite}
		}
		granted := paths.InsideAny(s.Roots, path)
		if target.Harmless && granted && call.Rules.Block(s, call.Tool, policy.Change, path) == nil &&
			!call.Rules.IsSensitive(s, path) {
			effect.Classes = []policy.Class{policy.Change}
			continue
		}
		effect.Paths = append(effect.Paths, policy.Access{Class: policy.Change, Written: path, Real: path})
		effect.NeedsConsent = effect.NeedsConsent || target.RestoresSelfRunning
		if target.Moved {
			effect.Paths = append(effect.Paths, policy.Access{Class: policy.Read, Written: path, Real: path})
		}
	}
	effect.NeverAsks = len(targets) == 0
	return effect
}

// undo takes changes back. With a revision, it does so only if that is still the plan's.
func (t tools) undo(
	ctx context.Context, request checkpoint.Request, by checkpoint.Author, revision string,
) (hostproto.UndoEffect, error) {
	done, err := t.Undo.Undo(ctx, request, by, func(plan *checkpoint.Plan) error {
		if revision != "" && revision != plan.Revision() {
			return fault.RevisionConflict.Errorf("nothing was undone: files have changed since this undo was planned")
		}
		return t.Buffers.Unsaved(plan.Written()...)
	})
	if err != nil {
		return hostproto.UndoEffect{}, err
	}
	effect := done.Effect()
	effect.Left = slices.Concat(effect.Conflicts, effect.Left)
	effect.Conflicts = nil
	return effect, nil
}

func resultOf(call *tool.Call, effect hostproto.UndoEffect) tool.Result {
	fields := tool.Fields{"restored": []string{}}
	for name, list := range map[string][]string{
		"restored": effect.Restored, "removed": effect.Removed, "left": effect.Left, "notKept": effect.NotKept,
		"note": effect.Notes,
	} {
		var shown []string
		for _, item := range list[:min(len(list), maxNamed)] {
			shown = append(shown, call.Name(item))
		}
		if shown != nil {
			fields[name] = shown
		}
		if len(list) > maxNamed {
			fields[name+"Total"] = len(list)
		}
	}
	if effect.Git {
		fields["git"] = true
	}
	return tool.Result{Fields: fields, Incomplete: !effect.Complete}
}
