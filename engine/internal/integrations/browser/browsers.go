// Package browser keeps each session's pages: where they may go, what they show and how they are acted on.
package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
	"belay/engine/internal/integrations/browser/chromium"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/integrations/browser/webview"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/proxy"
)

// Limits on what is open at once.
const (
	MaxPages    = 16 // in one session
	MaxSessions = 16 // that have a browser
)

// startTimeout bounds the start of a browser and of a view.
const startTimeout = 60 * time.Second

// Session is whose pages they are.
type Session struct {
	ID      string
	Life    context.Context // its pages and its profile end with it
	Origins func() []string // as granted now
	Folder  string          // the workspace in which a page is being opened
	// Listens, which may be nil, reports whether only the session's own sandbox listens on a loopback port.
	Listens func(port int) bool
	// NewLink returns the proxy that judges its pages' connections.
	NewLink func(*Gateway) (*proxy.Link, error)
}

// Browsers holds every session's profile and pages. It starts nothing until a page is opened.
type Browsers struct {
	launcher        *launch.Launcher
	dir             string
	clearFolderOnce sync.Map // folder → func(), which empties it once
	ending          sync.WaitGroup
	timeouts        timeouts

	mu          sync.Mutex
	host        *webview.Host
	closedPorts []int
	profiles    map[string]*profile
	pages       map[string]*Page
}

// profile is a session's driver.Profile, which is started again if it has ended.
type profile struct {
	Session
	end      context.CancelFunc
	gateway  *Gateway
	ownPorts []int // guarded by the lock of Browsers; replaced, never changed in place

	mu      sync.Mutex // held while it starts
	running driver.Profile
}

// New returns Browsers that keep Chromium's folders in dir.
func New(launcher *launch.Launcher, dir string) *Browsers {
	return &Browsers{
		launcher: launcher,
		dir:      dir,
		timeouts: defaultTimeouts,
		profiles: map[string]*profile{},
		pages:    map[string]*Page{},
	}
}

// Attach has new profiles use the host's web views, unless the owner named a browser in BELAY_BROWSER.
func (b *Browsers) Attach(host *webview.Host) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.host = host
}

// ClosePort keeps every page from a port, whatever is granted. It holds for every host, since any name can
// be made to mean this machine.
func (b *Browsers) ClosePort(ctx context.Context, port int) (err error) {
	b.mu.Lock()
	if !slices.Contains(b.closedPorts, port) {
		b.closedPorts = append(b.closedPorts, port)
	}
	b.mu.Unlock()
	for _, p := range b.allProfiles() {
		p.gateway.recheck()
		p.mu.Lock()
		if p.running != nil && !p.running.Ended() {
			err = errors.Join(err, p.running.SetFence(ctx))
		}
		p.mu.Unlock()
	}
	return err
}

func (b *Browsers) ports() []int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.closedPorts)
}

func (b *Browsers) allProfiles() []*profile {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.profiles))
}

// Check says why a session's pages may not go to an origin, or returns nil.
func (b *Browsers) Check(s Session, to origin.Origin) error {
	if slices.Contains(b.ports(), to.Port) {
		return ownWindowError(to.Port)
	}
	granted := s.Origins()
	switch {
	case to.In(granted):
		return nil
	case s.Owns(to):
		b.noteOwnPort(s.ID, to.Port)
		return nil
	}
	return fault.ScopeDenied.Errorf(
		"%s is not among this session's origins %q; ask the owner to add it to the session", to, granted)
}

func ownWindowError(port int) error {
	return fault.ScopeDenied.Errorf("port %d is that of Belay's own window, which no page may reach", port)
}

func (b *Browsers) checkAddress(s Session, address string) error {
	to, err := origin.OfDocument(address)
	if err != nil {
		return fault.ScopeDenied.Errorf("%q is not an http or https address, and pages go to no other",
			clip.Line(address, 100))
	}
	return b.Check(s, to)
}

// NewPage returns an empty page, whose browser starts with its first navigation. changed is called when its
// title changes, and closed when it is closed.
func (b *Browsers) NewPage(s Session, changed, closed func(*Page)) (*Page, error) {
	p, err := b.addPage(s, changed, closed)
	if err == nil {
		p.profile.gateway.newPage(s.Folder)
	}
	return p, err
}

func (b *Browsers) addPage(s Session, changed, closed func(*Page)) (*Page, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	owner := b.profiles[s.ID]
	if owner == nil {
		if len(b.profiles) >= MaxSessions {
			return nil, fault.LimitExceeded.Errorf("%d sessions have a browser already; ask the owner to stop one",
				MaxSessions)
		}
		owner = &profile{Session: s}
		owner.gateway = &Gateway{browsers: b, session: s, failures: map[policy.Destination]error{}}
		owner.Life, owner.end = context.WithCancel(s.Life)
		b.profiles[s.ID] = owner
		b.ending.Add(1)
		context.AfterFunc(owner.Life, func() { b.endProfile(owner) })
	}
	if err := owner.Life.Err(); err != nil {
		return nil, err
	}
	if len(b.pagesOf(owner)) >= MaxPages {
		return nil, fault.LimitExceeded.Errorf(
			"this session has %d pages; reuse one with belay_browser_navigate, or close one with belay_panel_close",
			MaxPages)
	}
	p := newPage(store.NewID("pg"), b, owner, changed, closed)
	b.pages[p.ID] = p
	return p, nil
}

// pagesOf needs b.mu.
func (b *Browsers) pagesOf(owner *profile) (pages []*Page) {
	for _, p := range b.pages {
		if p.profile == owner {
			pages = append(pages, p)
		}
	}
	return pages
}

// Page returns one of a session's pages. Another session's is not found; with no session id, any is.
func (b *Browsers) Page(sessionID, id string) (*Page, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.pages[id]; p != nil && (sessionID == "" || p.profile.ID == sessionID) {
		return p, nil
	}
	return nil, notFound(id)
}

func notFound(id string) error {
	return fault.TargetNotFound.Errorf("there is no page %q; belay_browser_open opens one", clip.Line(id, 60))
}

func (b *Browsers) openView(
	ctx context.Context, p *profile, size driver.Size, watch func(driver.Event),
) (driver.View, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.Life.Err(); err != nil {
		return nil, err
	}
	if p.running == nil || p.running.Ended() {
		running, err := b.start(ctx, p)
		if err != nil {
			return nil, err
		}
		p.running = running
	}
	return p.running.Open(ctx, size, watch)
}

func (b *Browsers) start(ctx context.Context, p *profile) (driver.Profile, error) {
	fence := driver.Fence{
		Allows:      func(address string) bool { return b.checkAddress(p.Session, address) == nil },
		Origins:     func() []string { return b.originsOf(p) },
		ClosedPorts: b.ports, WhyFailed: p.gateway.whyFailed,
	}
	b.mu.Lock()
	host := b.host
	b.mu.Unlock()
	chosen := cmp.Or(os.Getenv("BELAY_BROWSER"), b.launcher.Getenv("BELAY_BROWSER"))
	if host != nil && chosen == "" {
		return host.NewProfile(ctx, fence)
	}
	programs, err := chromium.Find(b.launcher, chosen)
	if err != nil {
		return nil, err
	}
	fence.ProxyPort, err = p.gateway.open()
	if err != nil {
		return nil, err
	}
	userHome, _ := os.UserHomeDir() // with none, there is no snap either
	var failures []string
	for _, program := range programs {
		dir := chromium.FolderFor(program, userHome, b.dir)
		sweep, _ := b.clearFolderOnce.LoadOrStore(dir, sync.OnceFunc(func() { chromium.Sweep(dir) }))
		sweep.(func())()
		running, err := chromium.Start(ctx, b.launcher, program, dir, fence)
		if err == nil {
			return running, nil
		}
		failures = append(failures, err.Error())
		if ctx.Err() != nil {
			break
		}
	}
	return nil, fault.Failed.Errorf("%s", strings.Join(failures, "; and "))
}

func (b *Browsers) endProfile(p *profile) {
	defer b.ending.Done()
	b.mu.Lock()
	delete(b.profiles, p.ID)
	pages := b.pagesOf(p)
	b.mu.Unlock()
	for _, page := range pages {
		page.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running != nil {
		p.running.Close()
	}
	p.gateway.close()
}

// Close ends every browser and waits for them.
func (b *Browsers) Close() {
	for _, p := range b.allProfiles() {
		p.end()
	}
	b.ending.Wait()
}
