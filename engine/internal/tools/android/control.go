package android

import (
	"context"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/android"
	"belay/engine/internal/tool"
)

// panels returns every panel that shows a device. Each session has its own, so that no other learns of
// the device from it, but the device has one holder of input across them all.
func (t *tools) panels(deviceID string) (found []hostproto.Panel) {
	for _, space := range t.Layout.Workspaces() {
		for _, p := range space.Panels {
			if p.Kind == hostproto.PanelDevice && p.Ref == deviceID {
				found = append(found, p)
			}
		}
	}
	return found
}

func ownPanel(panels []hostproto.Panel, call *tool.Call) int {
	return slices.IndexFunc(panels, func(p hostproto.Panel) bool { return p.SessionID == call.Session.ID })
}

// panel returns a session's panel of a device, opening it if needed. The caller holds t.control.
func (t *tools) panel(call *tool.Call, device android.Device) (hostproto.Panel, error) {
	panels := t.panels(device.ID)
	if at := ownPanel(panels, call); at >= 0 {
		return panels[at], nil
	}
	panel := hostproto.Panel{
		Kind: hostproto.PanelDevice, Title: device.Name, Ref: device.ID, SessionID: call.Session.ID,
	}
	if slices.ContainsFunc(panels, func(p hostproto.Panel) bool { return p.Holder == hostproto.OwnerHolds }) {
		panel.Holder = hostproto.OwnerHolds
	}
	panel, err := t.Layout.AddPanel(call.Workspace.ID, panel, false)
	if err == nil {
		context.AfterFunc(call.Session.Life, func() { t.Layout.DropPanel(panel.ID) })
	}
	return panel, err
}

// mayControl says why a session cannot send a device input now, or returns nil.
func (t *tools) mayControl(call *tool.Call, device android.Device) error {
	if !granted(call.Session.Current(), device) {
		return fault.ScopeDenied.Errorf("the owner has taken %s from this session", device.ID)
	}
	panels := t.panels(device.ID)
	own := ownPanel(panels, call)
	for at, p := range panels {
		// Once the owner has handed the session's own panel back, the others need not be too.
		if own >= 0 && at != own && p.Holder == hostproto.OwnerHolds {
			continue
		}
		if err := t.Layout.CheckControl(p.ID, call.Session.ID); err != nil &&
			fault.CodeOf(err) != fault.TargetNotFound {
			return err
		}
	}
	return nil
}

// claim gives a session a device's input, unless somebody else holds it.
func (t *tools) claim(call *tool.Call, device android.Device) error {
	t.control.Lock()
	defer t.control.Unlock()
	if err := t.mayControl(call, device); err != nil {
		return err
	}
	panel, err := t.panel(call, device)
	if err != nil {
		return err
	}
	return t.Layout.Claim(panel.ID, call.Session.ID)
}

// controllable is online for a call that will claim the device, so that the owner is not asked about a call that
// would fail.
func (t *tools) controllable(ctx context.Context, call *tool.Call, id string) (android.Device, error) {
	device, err := t.online(ctx, call, id)
	if err == nil {
		err = t.mayControl(call, device)
	}
	return device, err
}

// setHolder hands all of a device's panels to the owner, or with "" frees them.
func (t *tools) setHolder(deviceID, holder string) {
	t.control.Lock()
	defer t.control.Unlock()
	for _, p := range t.panels(deviceID) {
		_, _ = t.Layout.SetHolder(p.ID, holder) // it may have been closed since
	}
}
