package bar

import (
	"context"
	"fmt"
	"slices"

	"belay/bridge/console"
	"belay/engine/hostproto"
)

// Note is a system notification. Clicking one opens a view; it can never answer a request.
type Note struct{ ID, Title, Body string }

// There is one note for all requests, so that an agent cannot fill the screen with them.
const (
	requestNote = "requests"
	problemNote = "trouble"
	offerNote   = "offer"
)

// offer takes the engine's notification show, which an agent causes. A window that came up would take the
// keyboard from whatever the owner is typing in, so they get a notification that leads to it.
func (b *Bar) offer(_ context.Context, view hostproto.Show) (any, error) {
	if view.View != Settings && view.View != Workbench {
		return nil, &hostproto.Error{Code: hostproto.CodeBadParams, Message: "view is settings or workbench"}
	}
	b.update(func() { b.offered = &view })
	b.screen.Notify(Note{offerNote, "An agent wants to show you Belay's " + view.View, "Click to open."})
	return nil, nil
}

// FollowNote shows what a clicked notification is about. A waiting request comes before all else.
func (b *Bar) FollowNote() {
	view := hostproto.Show{View: Popover}
	b.update(func() {
		if b.offered != nil && len(b.status.State.Requests) == 0 {
			view, b.offered = *b.offered, nil
		}
	})
	b.screen.Show(view)
}

// notifier tells the owner what is new since the last status.
type notifier struct {
	last  Status
	wasUp bool
}

func (a *notifier) notifyOfNew(screen Screen, status Status) {
	last, waiting := a.last, status.State.Requests
	a.last = status
	firstNew := slices.IndexFunc(waiting, func(request hostproto.Request) bool {
		return !slices.ContainsFunc(last.State.Requests,
			func(old hostproto.Request) bool { return old.ID == request.ID })
	})
	switch {
	case firstNew >= 0:
		title := fmt.Sprintf("Belay: %s waiting", count(len(waiting), "request"))
		screen.Notify(Note{requestNote, title, shorten(console.Visible(waiting[firstNew].Summary), 200)})
	case len(waiting) == 0 && len(last.State.Requests) > 0:
		screen.Withdraw(requestNote)
	}
	if status.Phase == Failed && last.Phase != Failed {
		screen.Notify(Note{problemNote, "Belay's engine has stopped", console.Visible(status.Cause)})
	}
	// With no Dock icon and no window, a first launch would look as if nothing had started. The popover asks the
	// question.
	if status.Phase == Up && !a.wasUp {
		a.wasUp = true
		if status.State.AutoStart == nil {
			screen.Show(hostproto.Show{View: Popover})
		}
	}
}
