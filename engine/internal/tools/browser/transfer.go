package browser

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"path/filepath"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/artifact"
	"belay/engine/internal/tool"
)

// maxFiles is how many files one upload may have.
const maxFiles = 20

func (t *tools) download() *tool.Tool {
	type arguments struct {
		onPage
		Ref string `json:"ref,omitempty"`
		URL string `json:"url,omitempty"`
	}
	spec := inputSpec("browser_download",
		"Save as an artifact the file behind a link or button, or at url, with the page's cookies.")
	spec.Permission = policy.BrowserTransfer
	return tool.New(spec, func(_ context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.target(call, in.onPage, in.Ref)
		if err != nil {
			return nil, err
		}
		var details []hostproto.Detail
		if in.URL != "" {
			if err := t.checkFileAddress(call, in.Ref, in.URL); err != nil {
				return nil, err
			}
			details = append(details, hostproto.Detail{Label: "File", Text: in.URL})
		}
		effect := effectOnOrigin(policy.Change, page.on)
		effect.Scope = "downloads from " + page.on.String()
		effect.Permissions = []policy.Permission{policy.Browser}
		return &tool.Plan{
			Effect:   effect,
			Summary:  "download a file from " + page.on.String(),
			Evidence: page.evidence(in.Ref, details...),
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				file, err := page.Download(ctx, page.action(run), in.Ref, in.URL)
				if err != nil {
					return tool.Result{}, err
				}
				source := artifact.Source{Session: call.Session.ID, Life: call.Session.Life, Name: file.Name}
				source.MediaType, _, _ = mime.ParseMediaType(file.Type) // without one, it is taken from the content
				saved, err := t.Artifacts.Put(ctx, source, bytes.NewReader(file.Data))
				if err != nil {
					return tool.Result{}, err
				}
				return tool.Result{Fields: with(saved.Fields(), tool.Fields{"untrusted": true})}, nil
			},
		}, nil
	})
}

func (t *tools) checkFileAddress(call *tool.Call, ref, address string) error {
	if ref != "" {
		return fault.InvalidArgument.Errorf("give ref or url, not both")
	}
	from, err := origin.OfDocument(address)
	if err != nil {
		return err
	}
	return t.browsers.Check(t.sessionOf(call), from)
}

func (t *tools) upload() *tool.Tool {
	type arguments struct {
		onPage
		Ref         string   `json:"ref"`
		ArtifactIDs []string `json:"artifactIds" help:"from belay_artifact_import"`
	}
	spec := tool.Spec{
		Name:        "browser_upload",
		Description: "Give files to a file field, button or drop zone; returns the settled page.",
		Permission:  policy.BrowserTransfer,
		Classes:     []policy.Class{policy.Read, policy.Sensitive, policy.Change, policy.External},
	}
	return tool.New(spec, func(ctx context.Context, call *tool.Call, in arguments) (*tool.Plan, error) {
		page, err := t.target(call, in.onPage, in.Ref)
		if err != nil {
			return nil, err
		}
		chosen, err := t.uploadable(ctx, call, in.ArtifactIDs)
		if err != nil {
			return nil, err
		}
		// A page can send a file on to anywhere, even one on loopback. Each upload is asked for by itself.
		effect := policy.Effect{
			Classes: []policy.Class{policy.Change, policy.External}, Permissions: []policy.Permission{policy.Browser},
		}
		var names []string
		var details []hostproto.Detail
		for _, a := range chosen {
			a.ReadBy(&effect)
			names = append(names, a.Name)
			details = append(details, hostproto.Detail{
				Label: "File", Text: fmt.Sprintf("%s, %d bytes, SHA-256 %s", a.Name, a.Size, a.SHA256),
			})
		}
		return &tool.Plan{
			Effect:   effect,
			Summary:  "upload " + strings.Join(names, ", ") + " to " + page.on.String(),
			Evidence: page.evidence(in.Ref, details...),
			Act: func(ctx context.Context, run *tool.Run) (tool.Result, error) {
				files := make([]browser.File, len(chosen))
				for i, a := range chosen {
					var err error
					files[i], err = fileOf(a)
					if err != nil {
						return tool.Result{}, err
					}
				}
				observed, err := page.Upload(ctx, page.action(run), in.Ref, files)
				return t.resultAfterAction(ctx, call, page.Page, observed, err)
			},
		}, nil
	})
}

func (t *tools) uploadable(ctx context.Context, call *tool.Call, ids []string) (chosen []artifact.Artifact, err error) {
	if len(ids) == 0 || len(ids) > maxFiles {
		return nil, fault.InvalidArgument.Errorf("artifactIds takes 1 to %d ids", maxFiles)
	}
	var size int64
	for _, id := range ids {
		a, err := t.Artifacts.Get(ctx, call.Session.ID, id)
		if err != nil {
			return nil, err
		}
		size += a.Size
		if size > browser.MaxTransfer {
			return nil, fault.LimitExceeded.Errorf("the files are over %d MiB, the most that one upload may have",
				browser.MaxTransfer>>20)
		}
		chosen = append(chosen, a)
	}
	return chosen, nil
}

func fileOf(a artifact.Artifact) (browser.File, error) {
	content, err := a.Open()
	if err != nil {
		return browser.File{}, err
	}
	defer func() { _ = content.Close() }()
	file := browser.File{Name: a.Name}
	// Pages expect the type that a browser would give, which depends on the name.
	file.Type, _, _ = strings.Cut(cmp.Or(mime.TypeByExtension(filepath.Ext(a.Name)), a.MediaType), ";")
	file.Data, err = io.ReadAll(content)
	return file, err
}
