package workspace

import (
	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
)

// CheckControl says why a session cannot send input to a panel now, or returns nil.
func (l *Layout) CheckControl(panelID, sessionID string) error {
	panel, _, err := l.Panel(panelID)
	if err != nil {
		return err
	}
	return mayHold(panel, sessionID)
}

func mayHold(p hostproto.Panel, sessionID string) error {
	switch p.Holder {
	case "", sessionID:
		return nil
	case hostproto.OwnerHolds:
		return fault.ControlRevoked.Errorf(
			"the owner has taken over this %s; ask for it back with belay_panel_control", p.Kind)
	}
	return fault.TargetBusy.Errorf("another session holds this %s's input", p.Kind)
}

// Claim gives a panel's input to a session, unless somebody else holds it.
func (l *Layout) Claim(panelID, sessionID string) error {
	_, err := l.hold(panelID, sessionID, func(p hostproto.Panel) error { return mayHold(p, sessionID) })
	return err
}

// SetHolder makes holder the holder of a panel's input, whoever had it, and returns the previous one.
// The owner's typing calls it with hostproto.OwnerHolds; "" leaves the panel free.
func (l *Layout) SetHolder(panelID, holder string) (previous string, err error) {
	return l.hold(panelID, holder, func(hostproto.Panel) error { return nil })
}

// Release frees a panel's input if the session holds it.
func (l *Layout) Release(panelID, sessionID string) error {
	_, err := l.hold(panelID, "", func(p hostproto.Panel) error { return mayHold(p, sessionID) })
	return err
}

// ReleaseAll frees whatever an ended session held.
func (l *Layout) ReleaseAll(sessionID string) {
	for _, space := range l.Workspaces() {
		for _, p := range space.Panels {
			if p.Holder == sessionID {
				_ = l.Release(p.ID, sessionID) // it may have been closed or taken over since
			}
		}
	}
}

func (l *Layout) hold(panelID, holder string, may func(hostproto.Panel) error) (previous string, err error) {
	if panel, _, err := l.Panel(panelID); err != nil || panel.Holder == holder {
		return panel.Holder, err
	}
	err = l.publish(func(s *snapshot) error {
		space, at, err := s.panel(panelID)
		if err != nil {
			return err
		}
		panel := &space.Panels[at]
		if err := may(*panel); err != nil {
			return err
		}
		previous, panel.Holder = panel.Holder, holder
		return nil
	})
	return previous, err
}
