package browser

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/integrations/browser/browsertest"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/webview"
	"belay/engine/internal/run/launch"
)

func TestMain(m *testing.M) {
	launch.Main()
	os.Exit(m.Run())
}

// scenes holds, as its Scene methods, the cases that both drivers must pass. They share one session, since
// a browser takes long to start.
type scenes struct {
	*testing.T
	browsers *Browsers
	session  Session
	granted  *granted
	webKit   bool
}

func TestChromium(t *testing.T) {
	rig.Need(t, "chromium")
	play(t, newBrowsers(t), false)
}

func TestWebKit(t *testing.T) {
	var host *webview.Host
	host = webview.NewHost(browsertest.StartBar(t, func(e hostproto.PageEvent) { host.Handle(e) }))
	b := newBrowsers(t)
	b.Attach(host)
	play(t, b, true)
}

func newBrowsers(t *testing.T) *Browsers {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("BELAY_BROWSER", "")
	launcher := launch.New(home)
	t.Cleanup(launcher.Close)
	b := New(launcher, filepath.Join(home, "browser"))
	// These bounds are reached only by a slow machine, or by the cases that shorten them.
	b.timeouts.answer, b.timeouts.settle, b.timeouts.start = 40*time.Second, 20*time.Second, 10*time.Second
	t.Cleanup(b.Close)
	return b
}

type granted struct{ atomic.Pointer[[]string] }

func (g *granted) set(origins ...string) { g.Store(&origins) }

func (g *granted) get() []string { return *g.Load() }

func play(t *testing.T, b *Browsers, webKit bool) {
	shared := scenes{browsers: b, granted: new(granted), webKit: webKit}
	shared.session = Session{ID: "shared", Life: t.Context(), Origins: shared.granted.get, NewLink: linkThatDenies}
	for scene := range reflect.TypeFor[scenes]().Methods() {
		if name, ok := strings.CutPrefix(scene.Name, "Scene"); ok {
			t.Run(name, func(t *testing.T) {
				s := shared
				s.T = t
				scene.Func.Call([]reflect.Value{reflect.ValueOf(s)})
			})
		}
	}
}

// site serves a page, and makes its origin the only one granted.
func (s scenes) site(html string) *browsertest.Site {
	site := browsertest.NewSite(s.T, html)
	s.granted.set(site.URL)
	return site
}

// tab is a page under test, with the last observed of it.
type tab struct {
	*testing.T
	page *Page
	Observation
}

func (s scenes) blank() *tab {
	s.Helper()
	page, err := s.browsers.NewPage(s.session, func(*Page) {}, func(*Page) {})
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(page.Close)
	return &tab{T: s.T, page: page}
}

func (s scenes) open(address string) *tab {
	s.Helper()
	t := s.blank()
	return t.ok(t.visit(address))
}

func (s scenes) show(html string) *tab {
	s.Helper()
	return s.open(s.site(html).URL)
}

func (t *tab) action() Action {
	on, _ := t.page.Origin()
	return Action{On: on, Allowed: func() error { return nil }, Began: func() {}}
}

func (t *tab) ref(words string) string {
	t.Helper()
	return browsertest.Ref(t.T, t.Text, words)
}

func (t *tab) visit(address string) (Observation, error) {
	return t.page.Navigate(t.Context(), t.action(), address, "")
}

func (t *tab) move(move string) (Observation, error) {
	return t.page.Navigate(t.Context(), t.action(), "", move)
}

func (t *tab) look(query Query) (Observation, error) { return t.page.Snapshot(t.Context(), query) }

func (t *tab) click(words string) (Observation, error) {
	t.Helper()
	return t.page.Click(t.Context(), t.action(), t.ref(words), driver.Pointer{Clicks: 1})
}

func (t *tab) fill(words, text string) (Observation, error) {
	t.Helper()
	return t.page.Fill(t.Context(), t.action(), t.ref(words), text, false)
}

func (t *tab) press(ref string, names ...string) (Observation, error) {
	t.Helper()
	keys, err := driver.ParseKeys(names)
	if err != nil {
		t.Fatal(err)
	}
	return t.page.Press(t.Context(), t.action(), ref, keys)
}

func (t *tab) ok(observed Observation, err error) *tab {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\nlog:\n%s", err, t.page.Logs(LogQuery{}).Text)
	}
	t.Observation = observed
	return t
}

func (t *tab) shows(parts ...string) *tab {
	t.Helper()
	holds(t.T, t.Text, parts...)
	return t
}

func (t *tab) hides(parts ...string) *tab {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(t.Text, part) {
			t.Errorf("%s is in\n%s", part, t.Text)
		}
	}
	return t
}

// refuses returns a check of an action's outcome.
func (t *tab) refuses(code fault.Code, words string) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if fault.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
			t.Errorf("got %s %v, want %s with %q", fault.CodeOf(err), err, code, words)
		}
	}
}

// await waits for a condition that comes about outside any action.
func (t *tab) await(holds func(state) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := t.page.until(ctx, holds); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in\n%s", part, text)
		}
	}
}
