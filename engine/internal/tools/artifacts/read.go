package artifacts

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/picture"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/project/files"
	"belay/engine/internal/tool"
)

const maxRead = 16 << 20

type readArguments struct {
	ArtifactID string `json:"artifactId,omitempty"`
	Offset     int    `json:"offset,omitempty"`
}

func (t tools) read(ctx context.Context, call *tool.Call, in readArguments) (*tool.Plan, error) {
	if in.Offset < 0 {
		return nil, fault.InvalidArgument.Errorf("offset is negative; give the nextOffset of an earlier reply")
	}
	if in.ArtifactID == "" {
		return tool.WithoutAsking("list its artifacts", func(ctx context.Context, _ *tool.Run) (tool.Result, error) {
			all, err := t.Artifacts.List(ctx, call.Session.ID)
			var lines strings.Builder
			for _, a := range all {
				fmt.Fprintf(&lines, "%s %d %s\n", a.ID, a.Size, a.Name)
			}
			return page(tool.Fields{"total": len(all)}, lines.String(), in.Offset), err
		}), nil
	}
	a, err := t.Artifacts.Get(ctx, call.Session.ID, in.ArtifactID)
	if err != nil {
		return nil, err
	}
	plan := &tool.Plan{
		Summary: "read the artifact " + a.Name,
		Act: func(_ context.Context, run *tool.Run) (tool.Result, error) {
			return content(a, in.Offset, run.Sensitive)
		},
	}
	a.ReadBy(&plan.Effect)
	return plan, nil
}

func content(a artifact.Artifact, offset int, sensitive bool) (tool.Result, error) {
	fields := a.Fields()
	described := func(why string) (tool.Result, error) {
		fields["note"] = why + "; artifact_export saves it as a file"
		return tool.Result{Fields: fields}, nil
	}
	if a.Size > maxRead {
		return described(fmt.Sprintf("it is larger than the %d MiB that can be read here", maxRead>>20))
	}
	file, err := a.Open()
	if err != nil {
		return tool.Result{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(file)
	if err != nil {
		return tool.Result{}, err
	}
	if strings.HasPrefix(a.MediaType, "image/") {
		if fitted, err := picture.Fit(data); err == nil {
			maps.Copy(fields, fitted.Fields())
			return tool.Result{Fields: fields, Image: fitted.PNG}, nil
		}
	}
	decoded, err := files.Decode(a.Name, data)
	if err != nil {
		return described("it is neither text nor a picture that can be shown")
	}
	// The gate would miss a secret that two pages share.
	clean := redact.Text
	if sensitive {
		clean = redact.OwnTokens
	}
	text, _ := clean(decoded.Content)
	return page(fields, text, offset), nil
}

func page(fields tool.Fields, text string, offset int) tool.Result {
	body, next := clip.Page(text, offset)
	if next > 0 {
		fields["truncated"], fields["nextOffset"] = true, next
	}
	return tool.Result{Fields: fields, Body: body}
}
