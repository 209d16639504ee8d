package git

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/area"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

const maxPanel = 2 << 20

// subject is what a diff panel shows. As JSON it is the panel's Ref.
type subject struct {
	Root   string `json:"root"`
	Path   string `json:"path"`
	Staged bool   `json:"staged,omitempty"`
	Commit string `json:"commit,omitempty"`
}

type openArguments struct {
	Staged bool   `json:"staged,omitempty"`
	Commit string `json:"commit,omitempty"`
	Path   string `json:"path,omitempty"`
}

func (t *tools) openPanel(_ context.Context, call *tool.Call, in openArguments) (*tool.Plan, error) {
	open := func(ctx context.Context, v *view, _ io.Writer) (err error) {
		v.fields["panelId"], err = t.addPanel(ctx, call.Workspace.ID, v.repo,
			subject{v.repo.Workspace, v.path, in.Staged, in.Commit})
		return err
	}
	return t.reading(call, "show you the Git diff", listing{Path: in.Path}, "", open)
}

func (t *tools) addPanel(ctx context.Context, workspaceID string, repo *git.Repo, s subject) (id string, err error) {
	title := "Changes"
	switch {
	case s.Staged && s.Commit != "":
		return "", fault.InvalidArgument.Errorf("give staged or commit, not both")
	case s.Staged:
		title = "Staged changes"
	case s.Commit != "":
		record, err := repo.Record(ctx, s.Commit)
		if err != nil {
			return "", err
		}
		s.Commit = record.ID
		title = git.Short(record.ID) + " " + clip.Line(record.Subject, 60)
	}
	if s.Path != s.Root {
		title += ": " + filepath.Base(s.Path)
	}
	ref, _ := json.Marshal(s) // strings and a boolean
	panel, err := t.Layout.AddPanel(workspaceID, hostproto.Panel{
		Kind: hostproto.PanelDiff, Title: title, Ref: string(ref),
	}, true)
	return panel.ID, err
}

func (t *tools) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[openParams, byPanel]{
			Name:        "git.open",
			Description: "Shows the changes, the staged changes or a commit in a panel.",
			Serve:       t.hostOpen,
			Unlogged:    true,
		},
		area.Method[showParams, panelText]{
			Name:        "git.show",
			Description: "The text of such a panel, with nothing hidden.",
			Serve:       t.hostShow,
			Unlogged:    true,
		},
		area.Method[historyParams, panelHistory]{
			Name:        "git.history",
			Description: "The commits that changed what such a panel shows, newest first.",
			Serve:       t.hostHistory,
			Unlogged:    true,
		},
	}
}

type openParams struct {
	WorkspaceID string `json:"workspaceId"`
	Staged      bool   `json:"staged,omitempty"`
	Commit      string `json:"commit,omitempty"`
}

type byPanel struct {
	PanelID string `json:"panelId"`
}

type showParams struct {
	PanelID string `json:"panelId"`
	Show    string `json:"show,omitempty" help:"changes, staged or a commit's id; by default the panel's own"`
}

type panelText struct {
	Title     string `json:"title"`
	Text      string `json:"text" help:"the commit, the staged changes, or the changes that are not staged"`
	Staged    string `json:"staged,omitempty" help:"beside the changes that are not staged, those that are"`
	Untracked string `json:"untracked,omitempty" help:"beside them too, the untracked files as a patch"`
	Truncated bool   `json:"truncated"`
}

type historyParams struct {
	PanelID string `json:"panelId"`
	Limit   int    `json:"limit,omitempty"`
}

type panelHistory struct {
	Commits []panelCommit `json:"commits"`
	More    bool          `json:"more"`
}

type panelCommit struct {
	ID      string `json:"id"`
	Date    string `json:"date"`
	Subject string `json:"subject"`
}

func (t *tools) hostOpen(ctx context.Context, in openParams) (byPanel, error) {
	space, err := t.Layout.Workspace(in.WorkspaceID)
	if err != nil {
		return byPanel{}, err
	}
	repo, err := t.open(ctx, nil, paths.Path{Root: space.Path, Real: space.Path})
	if err != nil {
		return byPanel{}, err
	}
	id, err := t.addPanel(ctx, space.ID, repo, subject{space.Path, space.Path, in.Staged, in.Commit})
	return byPanel{id}, err
}

func (t *tools) openForPanel(ctx context.Context, id string) (*git.Repo, hostproto.Panel, subject, error) {
	var s subject
	panel, _, err := t.Layout.Panel(id)
	if err != nil {
		return nil, panel, s, err
	}
	if panel.Kind != hostproto.PanelDiff || json.Unmarshal([]byte(panel.Ref), &s) != nil {
		return nil, panel, s, fault.InvalidArgument.Errorf("the panel %s shows no diff", panel.ID)
	}
	repo, err := t.open(ctx, nil, paths.Path{Root: s.Root, Real: s.Path})
	return repo, panel, s, err
}

// hostShow hides nothing: the text goes to the owner alone.
func (t *tools) hostShow(ctx context.Context, in showParams) (panelText, error) {
	repo, panel, s, err := t.openForPanel(ctx, in.PanelID)
	if err != nil {
		return panelText{}, err
	}
	switch in.Show {
	case "":
	case "changes", "staged":
		s.Staged, s.Commit = in.Show == "staged", ""
	default:
		s.Staged, s.Commit = false, in.Show
	}
	text := panelText{Title: panel.Title}
	if s.Commit != "" {
		record, err := repo.Record(ctx, s.Commit)
		if err != nil {
			return text, err
		}
		text.Text = header(record)
	}
	within := []string{s.Path}
	patch, err := repo.Patch(ctx, git.Diff{Staged: s.Staged, Commit: s.Commit, Within: within}, maxPanel)
	text.Text += patch.Text
	text.Truncated = patch.Cut
	if err != nil || s.Staged || s.Commit != "" {
		return text, err
	}
	staged, err := repo.Patch(ctx, git.Diff{Staged: true, Within: within}, maxPanel)
	if err != nil {
		return text, err
	}
	untracked, err := repo.Untracked(ctx, s.Path, maxPanel)
	text.Staged = staged.Text
	text.Untracked = untracked.Text
	text.Truncated = patch.Cut || staged.Cut || untracked.Cut
	return text, err
}

func (t *tools) hostHistory(ctx context.Context, in historyParams) (history panelHistory, _ error) {
	repo, _, s, err := t.openForPanel(ctx, in.PanelID)
	if err != nil {
		return history, err
	}
	limit := min(max(in.Limit, defaultCommits), maxSkip)
	records, err := repo.History(ctx, "", s.Path, limit+1)
	history.More = len(records) > limit
	for _, record := range records[:min(len(records), limit)] {
		history.Commits = append(history.Commits, panelCommit{record.ID, record.Date, clip.Line(record.Subject, 80)})
	}
	return history, err
}
