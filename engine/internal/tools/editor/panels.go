package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/editor"
	"belay/engine/internal/project/files"
	"belay/engine/internal/project/workspace"
)

const maxPicture = 8 << 20

// previewOf returns the media type under which a file is previewed, or "".
func previewOf(path string) (mediaType string, isText bool) {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".md", ".markdown":
		return "text/markdown", true
	case ".svg":
		return "image/svg+xml", true
	case ".jpg", ".jpeg":
		return "image/jpeg", false
	case ".png", ".gif", ".webp", ".bmp", ".avif":
		return "image/" + extension[1:], false
	}
	return "", false
}

func noPreview(p paths.Path) error {
	return fault.Unsupported.Errorf(
		"%s has no preview; those are for Markdown, SVG, PNG, JPEG, GIF, WebP, BMP and AVIF", p.Rel)
}

type showing struct{ preview, inFront bool }

// show adds a panel for a file that can be shown. A picture has no buffer.
func (t tools) show(
	ctx context.Context, workspaceID string, p paths.Path, how showing,
) (panel hostproto.Panel, buffer editor.Buffer, err error) {
	switch mediaType, isText := previewOf(p.Real); {
	case mediaType == "" && how.preview:
		err = noPreview(p)
	case mediaType != "" && !isText && how.inFront:
		how.preview = true
		_, err = files.Load(p, maxPicture)
	default:
		buffer, err = t.Buffers.Get(ctx, p)
	}
	if err != nil {
		return panel, buffer, err
	}
	panel = hostproto.Panel{Kind: hostproto.PanelEditor, Title: filepath.Base(p.Real), Ref: p.Real}
	if how.preview {
		panel.Kind = hostproto.PanelPreview
	}
	panel, err = t.Layout.AddPanel(workspaceID, panel, how.inFront)
	if err == nil {
		t.Buffers.Follow(p.Real)
	}
	return panel, buffer, err
}

// shown reports whether a panel of one of these kinds shows a file.
func (t tools) shown(path string, kinds ...string) bool {
	return slices.ContainsFunc(t.Layout.Workspaces(), func(space hostproto.Space) bool {
		return slices.ContainsFunc(space.Panels, func(p hostproto.Panel) bool {
			return p.Ref == path && slices.Contains(kinds, p.Kind)
		})
	})
}

func (t tools) handlePanels() {
	unfollow := func(panel hostproto.Panel) {
		if !t.shown(panel.Ref, hostproto.PanelEditor, hostproto.PanelPreview) {
			t.Buffers.Unfollow(panel.Ref)
		}
	}
	t.Layout.Handle(hostproto.PanelPreview, workspace.Kind{Closed: unfollow})
	t.Layout.Handle(hostproto.PanelEditor, workspace.Kind{
		Busy: func(panel hostproto.Panel) string {
			if t.Buffers.Dirty(panel.Ref) {
				return "has unsaved text"
			}
			return ""
		},
		Closed: func(panel hostproto.Panel) {
			// A panel with unsaved text closes only if the owner agrees to lose the text.
			if t.Buffers.Dirty(panel.Ref) && !t.shown(panel.Ref, hostproto.PanelEditor) {
				// Else it is there when the file is next opened.
				_ = t.Buffers.Revert(context.Background(), files.At(panel.Ref))
			}
			unfollow(panel)
		},
	})
}
