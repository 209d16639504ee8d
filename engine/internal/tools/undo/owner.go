package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/area"
	"belay/engine/internal/project/checkpoint"
)

func (t tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[area.None, projectList]{
			Name: "changes.projects",
			Description: "Lists the projects that have checkpoints, with their live and ended sessions, " +
				"and the progress of a large checkpoint.",
			Serve: t.projects, Unlogged: true,
		},
		area.Method[hostproto.TimelineQuery, hostproto.Timeline]{
			Name:        "changes.timeline",
			Description: "Lists the steps that changed files, newest first.",
			Serve:       t.Undo.Timeline, Unlogged: true,
		},
		area.Method[hostproto.ChangeSelection, hostproto.ChangeList]{
			Name:        "changes.list",
			Description: "Gives the net change of some steps, without folders or Git's own files.",
			Serve:       t.changes, Unlogged: true,
		},
		area.Method[diffParams, diffResult]{
			Name:        "changes.diff",
			Description: "Gives the net change of one file as a unified diff.",
			Serve:       t.diff, Unlogged: true,
		},
		area.Method[area.None, hostproto.UndoList]{
			Name:        "undo.list",
			Description: "Lists the operations that can be undone, newest first.",
			Serve:       t.list, Unlogged: true, CommandLine: true,
		},
		area.Method[hostproto.UndoRequest, hostproto.UndoPreview]{
			Name:        "undo.preview",
			Description: "Says what undo.apply would do, and does nothing.",
			Serve:       t.preview, Unlogged: true, CommandLine: true,
		},
		area.Method[hostproto.UndoRequest, applied]{
			Name:        "undo.apply",
			Description: "Takes changes back, all or none unless partial. To take back an undo is to redo.",
			Serve:       t.apply,
			Log:         func(_ hostproto.UndoRequest, out applied) string { return out.logged },
			Operation:   func(out applied) string { return out.OperationID },
			Ask:         t.ask, CanPartlyFail: true, CommandLine: true,
		},
		area.Method[settingsParams, hostproto.CheckpointUsage]{
			Name:        "checkpoints.settings",
			Description: "Gives the disk space that checkpoints take, and their limits. Params set those limits.",
			Serve:       t.settings,
			Log: func(in settingsParams, out hostproto.CheckpointUsage) string {
				if in == (settingsParams{}) {
					return ""
				}
				return fmt.Sprintf("set checkpoints to keep at most %d MiB and %d days",
					out.BudgetBytes>>20, out.MaxAgeDays)
			},
		},
	}
}

type projectList struct {
	Projects []hostproto.ReviewProject `json:"projects"`
}

func (t tools) projects(ctx context.Context, _ area.None) (projectList, error) {
	projects, err := t.Undo.Projects(ctx)
	for _, project := range projects {
		for i, s := range project.Sessions {
			_, ended := t.Sessions.Live(s.ID)
			project.Sessions[i].Live = ended == nil
		}
	}
	return projectList{projects}, err
}

func selectionOf(in hostproto.ChangeSelection) (checkpoint.Selection, error) {
	ids := []string{in.OperationID, in.SessionID, in.Since}
	given := slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	if len(given) != 1 {
		return checkpoint.Selection{}, fault.InvalidArgument.Errorf(
			"name one operation, one session, or one operation to go back to; belay undo lists them")
	}
	return checkpoint.Selection{
		Operation: in.OperationID, Session: in.SessionID, Since: in.Since, Root: in.Project,
	}, nil
}

func (t tools) changes(ctx context.Context, in hostproto.ChangeSelection) (hostproto.ChangeList, error) {
	selection, err := selectionOf(in)
	if err != nil {
		return hostproto.ChangeList{}, err
	}
	return t.Undo.List(ctx, selection)
}

type diffParams struct {
	hostproto.ChangeSelection
	Path string `json:"path"`
}

type diffResult struct {
	Patch string `json:"patch"`
}

func (t tools) diff(ctx context.Context, in diffParams) (diffResult, error) {
	selection, err := selectionOf(in.ChangeSelection)
	if err != nil {
		return diffResult{}, err
	}
	patch, err := t.Undo.Diff(ctx, selection, in.Path)
	return diffResult{patch}, err
}

func (t tools) list(ctx context.Context, _ area.None) (list hostproto.UndoList, err error) {
	timeline, err := t.Undo.Timeline(ctx, hostproto.TimelineQuery{Limit: maxListed})
	for _, step := range timeline.Steps {
		if step.State == "undone" || step.State == "pruned" {
			continue
		}
		path := cmp.Or(step.Path, append(step.NotKept, ".git")[0])
		if !filepath.IsAbs(path) {
			path = filepath.Join(step.Project, path)
		}
		list.Operations = append(list.Operations, hostproto.Undoable{
			OperationID: step.OperationID, SessionID: step.SessionID, Time: step.Time.Truncate(time.Millisecond),
			Path: path, Changes: max(step.Files, 1), Summary: step.Summary, IsUndo: step.Kind == "undo",
		})
	}
	return list, err
}

// planned plans an undo that the owner asks for, and refuses one that has nothing to take back.
func (t tools) planned(ctx context.Context, in hostproto.UndoRequest) (checkpoint.Request, *checkpoint.Plan, error) {
	selection, err := selectionOf(in.ChangeSelection)
	isEmptyList := in.Paths != nil && len(in.Paths) == 0
	if err == nil && (isEmptyList || slices.Contains(in.Paths, "")) {
		err = fault.InvalidArgument.Errorf("paths is empty or has an empty name; leave it out to take back every file")
	}
	if err != nil {
		return checkpoint.Request{}, nil, err
	}
	selection.Paths = in.Paths
	request := t.request(selection, in.Partial)
	plan, err := t.Undo.Plan(ctx, request)
	if err != nil {
		return request, nil, err
	}
	if missing := plan.Unmatched(); len(missing) > 0 {
		return request, nil, fault.TargetNotFound.Errorf("%s has no change of %q left to undo", nameOf(in), missing[0])
	}
	if plan.Empty() {
		return request, nil, fault.TargetNotFound.Errorf("%s has no changes left to undo%s", nameOf(in),
			strings.Join(append([]string{""}, plan.Effect().Notes...), "; "))
	}
	return request, plan, nil
}

// kindOf says what is undone, for cards and the log, where an id would tell the owner nothing.
func kindOf(in hostproto.UndoRequest) string {
	switch {
	case in.Since != "":
		return "all steps since a moment"
	case in.SessionID != "":
		return "a session"
	}
	return "a step"
}

func nameOf(in hostproto.UndoRequest) string {
	switch {
	case in.Since != "":
		return "the time since " + in.Since
	case in.SessionID != "":
		return "the session " + in.SessionID
	}
	return in.OperationID
}

func (t tools) preview(ctx context.Context, in hostproto.UndoRequest) (hostproto.UndoPreview, error) {
	_, plan, err := t.planned(ctx, in)
	if err != nil {
		return hostproto.UndoPreview{}, err
	}
	return hostproto.UndoPreview{UndoEffect: plan.Effect(), Revision: plan.Revision()}, nil
}

type applied struct {
	hostproto.UndoResult
	logged string
}

func (t tools) apply(ctx context.Context, in hostproto.UndoRequest) (out applied, err error) {
	request, plan, err := t.planned(ctx, in)
	if err != nil {
		return out, err
	}
	by := checkpoint.Author{
		Session: checkpoint.Owner, Label: "Owner", Operation: store.NewID("op"), Tool: "undo.apply",
		Summary: fmt.Sprintf("undo %s, which %s", kindOf(in), describe(plan.Effect())),
	}
	out.OperationID = by.Operation
	out.UndoEffect, err = t.undo(ctx, request, by, in.Revision)
	if err == nil || errors.Is(err, checkpoint.ErrHalfDone) {
		out.logged = by.Summary
	}
	return out, err
}

// ask returns the text of the request that an undo from the command line raises, since any program can run that.
// The answer is void if these words are no longer the same, which the revision makes sure of.
func (t tools) ask(in hostproto.UndoRequest) (string, []hostproto.Detail, error) {
	_, plan, err := t.planned(t.Life, in)
	if err == nil {
		err = plan.Check()
	}
	if err != nil {
		return "", nil, err
	}
	effect := plan.Effect()
	all := details(effect)
	if diff := plan.Diff(); diff != "" {
		all = append(all, hostproto.Detail{Label: "Diff", Text: diff})
	}
	return fmt.Sprintf("undo %s, which %s", kindOf(in), describe(effect)),
		append(all, hostproto.Detail{Label: "Revision", Text: plan.Revision()}), nil
}

type settingsParams struct {
	BudgetBytes *int64 `json:"budgetBytes,omitempty" help:"at least 1 MiB"`
	MaxAgeDays  *int   `json:"maxAgeDays,omitempty" help:"from 1 to 3650"`
}

func (t tools) settings(ctx context.Context, in settingsParams) (_ hostproto.CheckpointUsage, err error) {
	limits := t.Undo.Settings()
	if in != (settingsParams{}) {
		limits.BudgetBytes = *cmp.Or(in.BudgetBytes, &limits.BudgetBytes)
		limits.MaxAgeDays = *cmp.Or(in.MaxAgeDays, &limits.MaxAgeDays)
		err = t.Undo.SetSettings(ctx, limits)
	}
	return hostproto.CheckpointUsage{
		UsedBytes: t.Undo.Used(), BudgetBytes: limits.BudgetBytes, MaxAgeDays: limits.MaxAgeDays,
	}, err
}
