package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

// view is a reading call that the gate let through.
type view struct {
	call   *tool.Call
	repo   *git.Repo
	path   string // what the call is limited to
	fields tool.Fields
}

// reading plans a call that reads below a path, and returns a page of what write writes. options are its other
// arguments. Sensitive files show only if the path itself is sensitive, since only then was the owner asked.
func (t *tools) reading(
	call *tool.Call, summary string, in listing, options string, write func(context.Context, *view, io.Writer) error,
) (*tool.Plan, error) {
	if in.Offset < 0 {
		return nil, fault.InvalidArgument.Errorf("offset is negative; give the nextOffset of an earlier reply")
	}
	at, err := call.ResolveLink(in.Path)
	if err != nil {
		return nil, err
	}
	if at.Real != call.Workspace.Path {
		summary += " of " + call.Name(at.Real)
	}
	act := func(ctx context.Context, run *tool.Run) (tool.Result, error) {
		q := query{call.Session.ID, call.Workspace.Path, call.Tool, at.Written, options, call.Rules, run.Sensitive}
		if result, found := t.snapshots.page(q, in.Offset); found {
			return result, nil
		}
		select {
		case t.readers <- struct{}{}:
			defer func() { <-t.readers }()
		case <-ctx.Done():
			return tool.Result{}, ctx.Err()
		}
		repo, err := t.open(ctx, call, at)
		if err != nil {
			return tool.Result{}, err
		}
		repo.Hides = call.Visibility(run, at).Hides
		v := &view{call, repo, at.Real, tool.Fields{}}
		if !paths.Inside(repo.Top, call.Workspace.Path) {
			v.fields["repository"] = call.Name(repo.Top)
		}
		return t.paged(v, q, in.Offset, func(out io.Writer) error { return write(ctx, v, out) })
	}
	return &tool.Plan{
		Effect: policy.Effect{Paths: []policy.Access{tool.Access(policy.Read, at)}}, Summary: summary, Act: act,
	}, nil
}

func writeText(out io.Writer, text string) error {
	_, err := io.WriteString(out, text)
	return err
}

// listing is the arguments of the tools that list what is below a path.
type listing struct {
	Path   string `json:"path,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

func (t *tools) status(_ context.Context, call *tool.Call, in listing) (*tool.Plan, error) {
	return t.reading(call, "read the Git status", in, "", writeStatus)
}

func writeStatus(ctx context.Context, v *view, out io.Writer) error {
	status, err := v.repo.Status(ctx, v.path)
	if err != nil {
		return err
	}
	var changed, hidden, conflicts int
	var unsure []string
	for _, e := range status.Entries {
		if v.repo.Hidden(e.From) || v.repo.Hidden(e.Path) && !paths.Inside(v.repo.Abs(e.Path), v.path) {
			hidden++
			continue
		}
		changed++
		if e.Conflict {
			conflicts++
		}
		if e.Unsure && len(unsure) < maxLeftOut {
			unsure = append(unsure, shown(v.call, v.repo, e.Path))
		}
		if err := writeText(out, statusLine(v.call, v.repo, e)); err != nil {
			return err
		}
	}
	describeHead(v.fields, status.Branch, status.Head)
	v.fields["changed"] = changed
	addIfSet(v.fields, "upstream", status.Upstream)
	addIfSet(v.fields, "ahead", status.Ahead)
	addIfSet(v.fields, "behind", status.Behind)
	addIfSet(v.fields, "hidden", hidden)
	addIfSet(v.fields, "conflicts", conflicts)
	addIfSet(v.fields, "inProgress", v.repo.InProgress())
	if len(unsure) > 0 {
		v.fields["unsure"] = unsure
		v.fields["note"] = "the files in unsure have a filter, which reading does not run; " +
			"they may only have been touched"
	}
	return nil
}

func statusLine(call *tool.Call, repo *git.Repo, e git.Entry) string {
	line := strings.ReplaceAll(string([]byte{e.Staged, e.Unstaged, ' '}), ".", " ")
	if e.From != "" {
		line += shown(call, repo, e.From) + " -> "
	}
	return line + shown(call, repo, e.Path) + "\n"
}

func describeHead(fields tool.Fields, branch, commit string) {
	addIfSet(fields, "branch", branch)
	addIfSet(fields, "head", git.Short(commit))
	addIfSet(fields, "detached", branch == "")
	addIfSet(fields, "unborn", commit == "")
}

type diffArguments struct {
	Staged bool   `json:"staged,omitempty"`
	Ref    string `json:"ref,omitempty" help:"compare with this commit, or A..B, A...B"`
	listing
}

func (t *tools) diff(_ context.Context, call *tool.Call, in diffArguments) (*tool.Plan, error) {
	if in.Staged && strings.Contains(in.Ref, "..") {
		return nil, fault.InvalidArgument.Errorf("a range compares two commits, so leave staged out")
	}
	write := func(ctx context.Context, v *view, out io.Writer) error {
		err := v.writePatch(ctx, git.Diff{Staged: in.Staged, Against: in.Ref}, out)
		if v.fields["files"] == 0 && !in.Staged && in.Ref == "" {
			v.fields["note"] = "staged changes and untracked files are not in this diff; git_status lists them"
		}
		return err
	}
	return t.reading(call, "read the Git diff", in.listing, fmt.Sprint(in.Staged, in.Ref), write)
}

func (v *view) writePatch(ctx context.Context, d git.Diff, out io.Writer) error {
	d.Within = []string{v.path}
	patch, err := v.repo.WritePatch(ctx, d, out)
	v.fields["files"] = patch.Files
	addIfSet(v.fields, "hidden", patch.Hidden)
	return err
}

type showArguments struct {
	Ref string `json:"ref,omitempty" help:"default HEAD"`
	listing
}

func (t *tools) show(_ context.Context, call *tool.Call, in showArguments) (*tool.Plan, error) {
	write := func(ctx context.Context, v *view, out io.Writer) error {
		record, err := v.repo.Record(ctx, cmp.Or(in.Ref, "HEAD"))
		if err != nil {
			return err
		}
		v.fields["commit"] = record.ID
		if err := writeText(out, header(record)); err != nil {
			return err
		}
		return v.writePatch(ctx, git.Diff{Commit: record.ID}, out)
	}
	return t.reading(call, "read a Git commit", in.listing, in.Ref, write)
}

func header(r git.Record) string {
	text := "commit " + r.ID + "\n"
	if len(r.Parents) > 1 {
		text += "Merge:  " + strings.Join(r.Parents, " ") + "\n"
	}
	message := strings.ReplaceAll(strings.TrimRight(r.Message, "\n"), "\n", "\n    ")
	return fmt.Sprintf("%sAuthor: %s <%s>\nDate:   %s\n\n    %s\n\n", text, r.Author, r.Email, r.Date, message)
}

const (
	defaultCommits = 20
	maxCommits     = 200
	maxSkip        = 20_000
)

type historyArguments struct {
	Ref   string `json:"ref,omitempty" help:"commit or range"`
	Path  string `json:"path,omitempty"`
	Limit int    `json:"limit,omitempty"`
	Skip  int    `json:"skip,omitempty"`
}

func (t *tools) history(_ context.Context, call *tool.Call, in historyArguments) (*tool.Plan, error) {
	if in.Limit < 0 || in.Skip < 0 || in.Skip > maxSkip {
		return nil, fault.InvalidArgument.Errorf(
			"limit is 1 to %d, and skip 0 to %d; to go further back, give an older ref", maxCommits, maxSkip)
	}
	limit := min(cmp.Or(in.Limit, defaultCommits), maxCommits)
	write := func(ctx context.Context, v *view, out io.Writer) error {
		records, err := v.repo.History(ctx, in.Ref, v.path, in.Skip+limit+1)
		records = records[min(in.Skip, len(records)):]
		var lines strings.Builder
		count := 0
		for ; count < min(limit, len(records)) && lines.Len() < clip.Body-maxHistoryLine; count++ {
			lines.WriteString(historyLine(records[count]))
		}
		v.fields["commits"] = count
		if count < len(records) {
			v.fields["truncated"] = true
			v.fields["nextSkip"] = in.Skip + count
		}
		return cmp.Or(err, writeText(out, lines.String()))
	}
	return t.reading(call, "read the Git history", listing{Path: in.Path}, "", write)
}

const maxHistoryLine = 512

func historyLine(r git.Record) string {
	day, _, _ := strings.Cut(r.Date, "T")
	line := fmt.Sprintf("%s %s %s: %s", git.Short(r.ID), day, clip.Line(r.Author, 60), clip.Line(r.Subject, 200))
	if r.Refs != "" {
		line += " (" + clip.Line(r.Refs, 200) + ")"
	}
	return line + "\n"
}

func (t *tools) remotes(_ context.Context, call *tool.Call, in listing) (*tool.Plan, error) {
	return t.reading(call, "read the Git remotes and branches", in, "", writeRemotes)
}

func writeRemotes(ctx context.Context, v *view, out io.Writer) (err error) {
	v.fields["remotes"], err = v.repo.Remotes(ctx)
	if err != nil {
		return err
	}
	branches, err := v.repo.Branches(ctx)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, b := range branches {
		mark := "  "
		if b.Current {
			mark = "* "
		}
		lines.WriteString(mark + b.Name)
		if b.Upstream != "" {
			fmt.Fprintf(&lines, " [%s]", strings.TrimSuffix(b.Upstream+": "+b.Track, ": "))
		}
		lines.WriteByte('\n')
	}
	return writeText(out, lines.String())
}
