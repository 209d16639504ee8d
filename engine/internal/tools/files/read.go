package files

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

type readInput struct {
	Path string `json:"path"`
	files.Range
}

func (t *tools) read(_ context.Context, call *tool.Call, in readInput) (*tool.Plan, error) {
	part, err := in.Part()
	if err != nil {
		return nil, err
	}
	p, err := t.Launcher.ResolveToRead(call, in.Path)
	if err != nil {
		return nil, err
	}
	return &tool.Plan{
		Effect:  uses(policy.Read, p),
		Summary: "read " + call.Name(p.Real),
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			part.Raw = run.Sensitive
			if part.Bytes > clip.Body {
				if err := call.Memory.Need(ctx, int64(part.Bytes)); err != nil {
					return tool.Result{}, err
				}
			}
			excerpt, err := files.Read(ctx, p, part)
			if err != nil {
				return tool.Result{}, files.WithNearMatch(err, p, call.Hides)
			}
			fields := excerpt.Fields()
			if t.Buffers.Dirty(p.Real) {
				fields["unsavedInEditor"] = true
			}
			return tool.Result{Fields: fields, Body: excerpt.Text}, nil
		},
	}, nil
}

const (
	maxListed = 5000
	// maxBody bounds a listing or search whose caller set a limit.
	maxBody = 100_000
)

func bodySize(limit *int) int {
	if limit == nil {
		return clip.Body
	}
	return maxBody
}

type listInput struct {
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty" help:"Such as *.go or src/**/a*"`
	Depth   *int   `json:"depth,omitempty" help:"Default 1, with glob any"`
	Ignored bool   `json:"ignored,omitempty" help:"Include ignored files"`
	Limit   *int   `json:"limit,omitempty"`
	After   string `json:"after,omitempty"`
}

func (t *tools) list(_ context.Context, call *tool.Call, in listInput) (*tool.Plan, error) {
	usualDepth := 1
	if in.Glob != "" {
		usualDepth = 0
	}
	depth, badDepth := countWithinLimit("depth", in.Depth, usualDepth, 1, 1000)
	limit, badLimit := countWithinLimit("limit", in.Limit, 1000, 1, maxListed)
	p, badPath := t.Launcher.ResolveToRead(call, in.Path)
	if err := errors.Join(badDepth, badLimit, badPath, files.CheckGlob(in.Glob)); err != nil {
		return nil, err
	}
	after := in.After
	if after != "" && !filepath.IsAbs(after) {
		after = filepath.Join(call.Workspace.Path, after)
	}
	return &tool.Plan{
		Effect:  uses(policy.Read, p),
		Summary: "list " + call.Name(p.Real),
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			if files.Exists(p.Real) && !files.IsFolder(p) {
				return tool.Result{}, fault.InvalidArgument.Errorf("%s is not a folder; read it with belay_files_read",
					p.Rel)
			}
			listing, err := files.List(ctx, tree(call, run, p, in.Glob, in.Ignored), depth, limit, after)
			if err != nil {
				return tool.Result{}, files.WithNearMatch(err, p, call.Hides)
			}
			return listed(call, listing, bodySize(in.Limit)), nil
		},
	}, nil
}

func listed(call *tool.Call, listing files.Listing, size int) tool.Result {
	var body strings.Builder
	shown := 0
	for _, item := range listing.Items {
		line := files.Quoted(call.Name(item.Path))
		if item.Folder {
			line += "/"
		} else if item.Link != "" {
			line += " -> " + files.Quoted(item.Link)
		}
		if body.Len()+len(line) >= size && shown > 0 {
			break
		}
		body.WriteString(line + "\n")
		shown++
	}
	fields := tool.Fields{"total": listing.Total}
	addCounts(fields, map[string]int{
		"hidden": listing.Hidden, "ignored": listing.Ignored, "unreadable": listing.Unreadable,
	})
	if shown < listing.Total {
		fields["truncated"], fields["after"] = true, call.Name(listing.Items[shown-1].Path)
	}
	return tool.Result{Fields: fields, Body: body.String()}
}
