package bar

import (
	"fmt"
	"strconv"

	"belay/bridge/bar/icon"
	"belay/bridge/console"
)

// Action is what a menu item stands for.
type Action string

// The actions. Those that open a view or a section have its name.
const (
	OpenPopover   Action = Popover
	OpenSettings  Action = Settings
	OpenWorkbench Action = Workbench
	OpenReview    Action = "review"
	Serve         Action = "serve"
	Pause         Action = "pause"
	StopAll       Action = "stop-all"
	Retry         Action = "retry"
	ToggleLogin   Action = "login"
	Quit          Action = "quit"
)

// Menu is the status item. It always has the same items in the same places, since systray can remove none.
type Menu struct {
	Look  icon.Look
	Badge string // beside the icon: the count of waiting requests
	Items []Item
}

// Item is a line of the menu. One with no title is a separator, and one with no action is greyed out.
type Item struct {
	Title     string
	Action    Action
	Checkable bool
	Checked   bool
}

// Menu returns the menu that shows s. Its first item is the status in a sentence.
func (s Status) Menu(startsAtLogin bool) Menu {
	menu := Menu{Look: icon.Idle}
	open := Item{Title: "Open Belay", Action: OpenPopover}
	if waiting := len(s.State.Requests); waiting > 0 {
		menu.Badge = strconv.Itoa(waiting)
		open.Title = "Answer " + count(waiting, "request") + "…"
	}
	status := "Starting…"
	power := Item{Title: "Start serving agents"}
	switch {
	case s.Phase == Failed:
		status = "Stopped: " + shorten(console.Visible(s.Cause), 80)
		power = Item{Title: "Start the engine again", Action: Retry}
		menu.Badge = "!"
	case s.Phase == Up && s.State.Running:
		status = "Serving agents: " + count(len(s.State.Sessions), "session")
		power = Item{Title: "Pause serving agents", Action: Pause}
		menu.Look = icon.Serving
		if s.State.YOLO {
			menu.Look = icon.Unlocked
		}
	case s.Phase == Up:
		status, power.Action = "Paused", Serve
	}
	if s.State.YOLO {
		status += " (YOLO is on)"
	}
	// The count may be out of date when the engine is stuck, which is when this item matters most.
	stop := Item{Title: "Stop all sessions"}
	if s.Phase == Up {
		stop.Action = StopAll
	}
	menu.Items = []Item{
		{Title: status}, open, {},
		power, stop, {},
		{Title: "Review changes", Action: OpenReview},
		{Title: "Workbench", Action: OpenWorkbench},
		{Title: "Settings…", Action: OpenSettings},
		{Title: "Start at login", Action: ToggleLogin, Checkable: true, Checked: startsAtLogin}, {},
		{Title: "Quit Belay", Action: Quit},
	}
	return menu
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
