// Package artifacts declares the tools that import, read and export artifacts.
package artifacts

import (
	"context"
	"path/filepath"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

type tools struct{ *area.Parts }

// New returns the artifacts area.
func New(p *area.Parts) (area.Area, error) {
	t := tools{p}
	reads := []policy.Class{policy.Read, policy.Sensitive}
	return area.Area{Name: "Artifacts", Tools: []*tool.Tool{
		tool.New(tool.Spec{
			Name: "artifact_import", Permission: policy.FilesRead, Classes: reads, ReadOnly: true,
			Description: "Keep a private, immutable copy of a file, to upload or install.",
		}, t.importFile),
		tool.New(tool.Spec{
			Name: "artifact_read", Classes: reads, ReadOnly: true, Needs: tool.NeedsPairing,
			Description: "Read an artifact's text or picture. With no artifactId, list this session's.",
		}, t.read),
		tool.New(tool.Spec{
			Name: "artifact_export", Permission: policy.FilesWrite,
			Classes:     []policy.Class{policy.Read, policy.Sensitive, policy.Change, policy.Execute},
			Description: "Save an artifact as a new file. Never overwrites.",
		}, t.export),
	}}, nil
}

type importArguments struct {
	Path string `json:"path"`
}

func (t tools) importFile(_ context.Context, call *tool.Call, in importArguments) (*tool.Plan, error) {
	p, err := call.Resolve(in.Path)
	if err != nil {
		return nil, err
	}
	return &tool.Plan{
		Effect:  policy.Effect{Paths: []policy.Access{tool.Access(policy.Read, p)}},
		Summary: "keep a copy of " + call.Name(p.Real),
		Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
			file, info, err := files.Open(p)
			if err != nil {
				return tool.Result{}, files.WithNearMatch(err, p, call.Hides)
			}
			defer func() { _ = file.Close() }()
			if info.Size() > artifact.MaxSize {
				return tool.Result{}, fault.LimitExceeded.Errorf("%s has %d bytes; an artifact has at most %d",
					in.Path, info.Size(), artifact.MaxSize)
			}
			a, err := t.Artifacts.Put(ctx, artifact.Source{
				Session: call.Session.ID, Life: call.Session.Life, Name: filepath.Base(p.Written),
				Written: p.Written, Real: p.Real, Sensitive: run.Sensitive,
			}, file)
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Fields: a.Fields()}, nil
		},
	}, nil
}
