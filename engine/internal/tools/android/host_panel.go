package android

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/area"
	"belay/engine/internal/integrations/android"
)

type openParams struct {
	named
	WorkspaceID string `json:"workspaceId,omitempty" help:"by default, the one in front"`
}

type openedPanel struct {
	PanelID string `json:"panelId"`
}

func (t *tools) hostOpen(ctx context.Context, in openParams) (openedPanel, error) {
	device, err := t.devices.Find(ctx, in.ID)
	if err != nil {
		return openedPanel{}, err
	}
	panel := hostproto.Panel{Kind: hostproto.PanelDevice, Title: device.Name, Ref: device.ID}
	panel, err = t.Layout.AddPanel(cmp.Or(in.WorkspaceID, t.Layout.All().Selected), panel, true)
	return openedPanel{panel.ID}, err
}

type frameParams struct {
	named
	Digest string `json:"digest,omitempty"`
}

type frame struct {
	State  string `json:"state"`
	Digest string `json:"digest,omitempty"`
	PNG    []byte `json:"png,omitempty"`
	Width  int    `json:"width,omitempty" help:"of the device; the picture may be smaller"`
	Height int    `json:"height,omitempty"`
}

func (t *tools) hostFrame(ctx context.Context, in frameParams) (frame, error) {
	device, err := t.devices.Find(ctx, in.ID)
	if err != nil {
		return frame{}, err
	}
	f := frame{State: device.State}
	if device.State != android.Online {
		return f, nil
	}
	shot, _, err := device.Screenshot(ctx)
	if err != nil {
		return frame{}, err
	}
	f.Digest = fmt.Sprintf("%x", sha256.Sum256(shot.PNG))
	f.Width, f.Height = shot.Source.X, shot.Source.Y
	if f.Digest != in.Digest {
		f.PNG = shot.PNG
	}
	return f, nil
}

type controlParams struct {
	named
	Take bool `json:"take"`
}

func (t *tools) hostControl(_ context.Context, in controlParams) (area.None, error) {
	holder := ""
	if in.Take {
		holder = hostproto.OwnerHolds
	}
	t.setHolder(in.ID, holder)
	return area.None{}, nil
}

type inputParams struct {
	named
	gesture
}

func (t *tools) hostInput(ctx context.Context, in inputParams) (area.None, error) {
	if in.Ref != "" || in.Direction != "" {
		return area.None{}, fault.InvalidArgument.Errorf("the owner's input goes by points")
	}
	if err := in.check(); err != nil {
		return area.None{}, err
	}
	t.setHolder(in.ID, hostproto.OwnerHolds)
	device, err := t.devices.Find(ctx, in.ID)
	if err = cmp.Or(err, device.Check()); err != nil {
		return area.None{}, err
	}
	var at gesturePoints
	at.from, _ = pointOf(in.X, in.Y)
	at.to, _ = pointOf(in.ToX, in.ToY)
	steps, err := in.inputCommands(at)
	for i := 0; i < len(steps) && err == nil; i++ {
		err = device.Send(ctx, steps[i])
	}
	return area.None{}, err
}
