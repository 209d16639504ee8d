package browser

import (
	"context"
	"encoding/json"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

const (
	maxAddress    = 8000 // bytes
	maxDialogText = 1000
	// maxAlerts is how many alerts in a row are closed without asking. The next stays open, which ends a loop of them.
	maxAlerts = 20
)

// Dialog is an alert, confirm or prompt.
type Dialog struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Default string `json:"default,omitempty"` // a prompt's answer, unless another is given
	// Open says that the page waits for an answer. An alert has only one, so it is given at once.
	Open   bool `json:"open"`
	answer func(yes bool, text string)
}

// OfferedFile is a file that a page wanted saved.
type OfferedFile struct {
	URL  string
	Name string
}

// recentEvents is what has happened since the last action began.
type recentEvents struct {
	refused string // an address
	failure string
	popup   string // an address
	offer   *OfferedFile
	alert   *Dialog
	alerts  int
}

// state is what the view's events have said.
type state struct {
	url, title string
	asked      string // the last address that the page was sent to
	status     int
	documents  int       // how many have committed
	steps      int       // how many times a navigation has begun or ended
	expected   time.Time // until when one is waited for that has not started
	navigating bool
	fetching   int // scripts and frames on their way
	fetched    int
	dialog     *Dialog
	stuck      bool
	crashed    bool
	gone       bool
	owner      ownersGesture
	recentEvents
}

func (s state) mayNavigate() bool { return s.navigating || time.Now().Before(s.expected) }

// expectNavigation waits at least so long for a navigation to start.
func (s *state) expectNavigation(within time.Duration) {
	if until := time.Now().Add(within); until.After(s.expected) {
		s.expected = until
	}
}

func (p *Page) now() state {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

func (p *Page) update(edit func(*state)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.state)
	close(p.progress)
	p.progress = make(chan struct{})
}

// until waits for a state in which holds is true.
func (p *Page) until(ctx context.Context, holds func(state) bool) error {
	for {
		p.mu.Lock()
		now, progress := p.state, p.progress
		p.mu.Unlock()
		var lapsed <-chan time.Time
		if left := time.Until(now.expected); left > 0 {
			lapsed = time.After(left)
		}
		if holds(now) {
			return nil
		}
		select {
		case <-progress:
		case <-lapsed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// watch takes an event of the page's view with this number.
func (p *Page) watch(number int, e driver.Event) {
	p.update(func(s *state) {
		if number != p.views {
			return
		}
		if e.Kind == driver.Message {
			e = p.readMessage(e)
		}
		p.apply(s, e)
	})
}

// readMessage turns what the script posted into the event that it stands for. It needs p.mu.
func (p *Page) readMessage(e driver.Event) driver.Event {
	var message struct{ Kind, Text string }
	_ = json.Unmarshal([]byte(e.Text), &message) // anything else is an empty log entry, which is dropped
	switch message.Kind {
	case "moved":
		return driver.Event{Kind: driver.Moved}
	case "picker":
		return driver.Event{Kind: driver.Picker, From: e.From}
	case "refused":
		return driver.Event{Kind: driver.Refused, URL: message.Text}
	}
	var entry struct{ Level, Text string }
	_ = json.Unmarshal([]byte(message.Text), &entry) // the page can forge these
	if entry.Level == driver.RequestLevel && p.view != nil && p.view.SeesRequests() {
		entry.Level = ""
	}
	return driver.Event{Kind: driver.Log, Type: entry.Level, Text: entry.Text}
}

// apply needs p.mu.
func (p *Page) apply(s *state, e driver.Event) {
	if e.Kind != driver.Download {
		e.URL = clip.Head(e.URL, maxAddress)
	}
	switch e.Kind {
	case driver.NavigationExpected:
		if !s.navigating {
			s.expectNavigation(p.browsers.timeouts.start)
		}
	case driver.Moved:
		s.expected = time.Time{}
	case driver.Started, driver.Stopped:
		s.navigating = e.Kind == driver.Started
		s.expected = time.Time{}
		s.failure = e.Text
		s.steps++
	case driver.Committed:
		s.navigating = false
		s.url = e.URL
		s.title = ""
		s.status = e.Status
		s.stuck = false
		if e.Text != "" {
			s.failure = e.Text
		}
		s.documents++
		s.steps++
		s.owner.picking = false
		clear(p.lines)
		clear(p.frames)
		p.log.add(navigatedLevel, e.URL)
	case driver.Refused:
		s.refused, s.expected = e.URL, time.Time{}
		if s.owner.recent() {
			s.owner.refused = e.URL
		}
		p.log.add(driver.RequestLevel, "GET "+e.URL+" refused: its origin is not granted")
	case driver.Popup:
		s.popup = e.URL
		if s.owner.recent() {
			s.owner.newTab, s.owner.at = e.URL, time.Time{} // one tab for one gesture
		}
	case driver.Picker:
		s.owner.pickers++
		s.owner.picking = s.owner.recent()
		s.owner.pickerIn = e.From
	case driver.Download:
		s.offer = &OfferedFile{URL: e.URL, Name: e.Text}
	case driver.Dialog:
		p.dialogOpened(s, e)
	case driver.Log:
		p.log.add(e.Type, e.Text)
	case driver.Fetching:
		s.fetching++
	case driver.Fetched:
		s.fetching--
		s.fetched++
	case driver.Crashed:
		s.crashed, s.dialog = true, nil
		p.failWaits(fault.Failed.Errorf("the page has crashed or closed itself; belay_browser_navigate opens it again"))
	}
}

func (p *Page) dialogOpened(s *state, e driver.Event) {
	dialog := &Dialog{
		Type: e.Type, Text: clip.Head(e.Text, maxDialogText), Default: clip.Head(e.Default, maxAddress),
		answer: e.Answer,
	}
	if e.Type == "beforeunload" {
		e.Answer(true, "") // leaving is what was asked for, and WKWebView never asks this
		return
	}
	p.log.add("log", e.Type+" dialog: "+dialog.Text)
	if e.Type == "alert" && s.alerts < maxAlerts {
		s.alert = dialog
		s.alerts++
		e.Answer(true, "")
		return
	}
	dialog.Open, s.dialog = true, dialog
	p.failWaits(errDialog)
}

// answer answers the open dialog, and reports whether there was one.
func (p *Page) answer(yes bool, text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	dialog := p.dialog
	if dialog == nil || p.view == nil {
		return false
	}
	p.dialog = nil
	p.resume()
	dialog.answer(yes, text)
	return true
}

// Dialog returns the dialog that the page waits on, or nil.
func (p *Page) Dialog() *Dialog { return p.now().dialog }
