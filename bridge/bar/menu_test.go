package bar

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	"belay/bridge/bar/icon"
	"belay/engine/hostproto"
)

func TestMenu(t *testing.T) {
	busy := hostproto.State{
		Running: true, Sessions: make([]hostproto.Session, 1), Requests: make([]hostproto.Request, 3),
	}
	for _, c := range []struct {
		status       Status
		look         icon.Look
		badge, first string
		actions      []Action // besides those that are always there
	}{
		{Status{}, icon.Idle, "", "Starting…", nil},
		{Status{Phase: Up}, icon.Idle, "", "Paused", []Action{Serve, StopAll}},
		{Status{Phase: Up, State: busy}, icon.Serving, "3", "Serving agents: 1 session", []Action{Pause, StopAll}},
		{
			Status{Phase: Up, State: hostproto.State{Running: true, YOLO: true}}, icon.Unlocked, "",
			"Serving agents: 0 sessions (YOLO is on)", []Action{Pause, StopAll},
		},
		{Status{Phase: Failed, Cause: "disk\nfull"}, icon.Idle, "!", "Stopped: disk<U+000A>full", []Action{Retry}},
	} {
		menu := c.status.Menu(true)
		var actions []Action
		for i, item := range menu.Items {
			if fixed := (Status{}).Menu(false).Items[i]; (item.Title == "") != (fixed.Title == "") ||
				item.Checkable != fixed.Checkable {
				t.Errorf("%s: item %d has changed its kind, which systray cannot show", c.first, i)
			}
			if item.Action != "" {
				actions = append(actions, item.Action)
			}
		}
		want := slices.Concat([]Action{OpenPopover}, c.actions,
			[]Action{OpenReview, OpenWorkbench, OpenSettings, ToggleLogin, Quit})
		if menu.Look != c.look || menu.Badge != c.badge || menu.Items[0].Title != c.first ||
			!slices.Equal(actions, want) {
			t.Errorf("%s: got %+v", c.first, menu)
		}
	}
}

func TestEachLookHasItsOwnIcon(t *testing.T) {
	idle, serving, unlocked := icon.Status(icon.Idle), icon.Status(icon.Serving), icon.Status(icon.Unlocked)
	if bytes.Equal(idle, serving) || bytes.Equal(serving, unlocked) {
		t.Error("two looks are the same picture")
	}
}

// recorder is a Screen that writes down what an announcer does.
type recorder struct {
	Screen
	lines []string
}

func (d *recorder) Notify(note Note)   { d.lines = append(d.lines, note.Title+": "+note.Body) }
func (d *recorder) Withdraw(id string) { d.lines = append(d.lines, "withdraw "+id) }
func (d *recorder) Show(view hostproto.Show) {
	d.lines = append(d.lines, "show "+path.Join(view.View, view.Section))
}

func TestOnlyNewsIsAnnounced(t *testing.T) {
	waiting := func(ids ...string) Status {
		status := Status{Phase: Up}
		for _, id := range ids {
			status.State.Requests = append(status.State.Requests, hostproto.Request{ID: id, Summary: "run " + id})
		}
		return status
	}
	var a notifier
	failed := Status{Phase: Failed, Cause: "no room"}
	for i, step := range []struct {
		status Status
		want   string
	}{
		{Status{}, ""},
		{waiting(), "show popover"},
		{waiting("a"), "Belay: 1 request waiting: run a"},
		{waiting("a"), ""},
		{waiting("a", "b\u202e"), "Belay: 2 requests waiting: run b<U+202E>"},
		{waiting("a"), ""},
		{Status{}, "withdraw requests"},
		{failed, "Belay's engine has stopped: no room"},
		{failed, ""},
		{waiting(), ""},
	} {
		var screen recorder
		a.notifyOfNew(&screen, step.status)
		if strings.Join(screen.lines, "|") != step.want {
			t.Errorf("step %d: got %q, want %q", i, screen.lines, step.want)
		}
	}
}

func TestEveryKindOfRequestIsAnnouncedAndCounted(t *testing.T) {
	for _, kind := range []string{
		hostproto.KindPairing, hostproto.KindCall, hostproto.KindAccess, hostproto.KindNetwork, hostproto.KindRun,
		hostproto.KindCommand,
	} {
		status := Status{Phase: Up}
		status.State.Requests = []hostproto.Request{{ID: "a", Kind: kind, Summary: "the question"}}
		var screen recorder
		(&notifier{wasUp: true}).notifyOfNew(&screen, status)
		if !slices.Equal(screen.lines, []string{"Belay: 1 request waiting: the question"}) ||
			status.Menu(false).Badge != "1" {
			t.Errorf("%s: got %q", kind, screen.lines)
		}
	}
}

func TestTheMenuOpensTheReview(t *testing.T) {
	var screen recorder
	(&Bar{screen: &screen}).Choose(OpenReview)
	if !slices.Equal(screen.lines, []string{"show workbench/review"}) {
		t.Errorf("got %q", screen.lines)
	}
	if address := Address(hostproto.Show{View: Workbench, Section: "review:s_1"}); !strings.HasSuffix(
		address, "#workbench/review:s_1") {
		t.Errorf("a session's review is at %s", address)
	}
}
