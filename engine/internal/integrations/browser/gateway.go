package browser

// An agent can write the pages that it opens, so they must not reach what its commands cannot. Every connection of
// a session's Chromium goes through a gateway, which is a port on loopback with the commands' proxy behind it.

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/loopback"
	"belay/engine/internal/run/proxy"
)

// maxFailures is how many destinations' failures a gateway remembers.
const maxFailures = 256

// Gateway is the way out for one session's pages.
type Gateway struct {
	browsers *Browsers
	session  Session
	serving  sync.WaitGroup

	mu       sync.Mutex
	link     *proxy.Link // nil until it is opened
	listener net.Listener
	folders  []string
	// holdsData says that the agent may have put data into a page: it has typed, uploaded or written some into an
	// address, or the browser has reached a server on this machine.
	holdsData bool
	failures  map[policy.Destination]error
}

// Folders returns the workspaces in which pages have been opened.
func (g *Gateway) Folders() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clip(g.folders)
}

// newPage notes a page's workspace. As for a terminal's next command, the owner's Once and Deny end here.
func (g *Gateway) newPage(folder string) {
	g.mu.Lock()
	link := g.link
	added := !slices.Contains(g.folders, folder)
	if added {
		g.folders = append(g.folders, folder)
	}
	g.mu.Unlock()
	if link != nil {
		link.NextCommand()
	}
	if added {
		g.recheck()
	}
}

// Judge returns the decision for a destination, given that of the rules for commands.
func (g *Gateway) Judge(d policy.Destination, byRules policy.Decision) policy.Decision {
	if slices.Contains(g.browsers.ports(), d.Port) {
		return policy.Decision{Verdict: policy.Deny, Code: fault.ScopeDenied, Reason: ownWindowError(d.Port).Error()}
	}
	if Refuses(d, byRules) != nil {
		return byRules
	}
	g.mu.Lock()
	holdsData := g.holdsData
	g.mu.Unlock()
	_, isAddress := d.Address()
	switch {
	case g.isGranted(d):
		return policy.Decision{Verdict: policy.Run, Reason: "it is among the session's origins"}
	case byRules.Verdict == policy.Ask && isClosedPort(d):
		// A dev server's page keeps trying to reconnect after the server has stopped. There is nothing to ask about.
		return policy.Decision{Verdict: policy.Deny, Code: fault.TargetNotFound, Reason: "nothing listens there"}
	case byRules.Verdict == policy.Ask && !holdsData && !isAddress && d.Name != policy.Localhost:
		// Only outside sites that the owner granted have run here, so this is one of their own scripts or pictures.
		// Like an allowance with a wildcard, this leads to no private address.
		return policy.Decision{Verdict: policy.Run, Wildcard: true, Reason: "a granted site has asked for it"}
	}
	return byRules
}

// isClosedPort reports whether d is a port on loopback where nothing listens. Only Linux can tell.
func isClosedPort(d policy.Destination) bool {
	return runtime.GOOS == "linux" && d.Name == policy.Localhost && !loopback.InUse(d.Port)
}

// Refuses returns why the rules for commands keep pages from a destination even if its origin is granted, or nil.
// A folder whose network is off keeps its loopback.
func Refuses(d policy.Destination, byRules policy.Decision) error {
	if byRules.Verdict != policy.Deny || d.Name == policy.Localhost && byRules.Precedence == policy.BySwitch {
		return nil
	}
	return byRules.Err()
}

func (g *Gateway) isGranted(d policy.Destination) bool {
	for _, scheme := range []string{"http", "https"} {
		to := origin.Origin{Scheme: scheme, Host: d.Name, Port: d.Port}
		if g.browsers.Check(g.session, to) == nil || to.Loopback() && to.SharesLoopbackPort(g.session.Origins()) {
			return true
		}
	}
	return false
}

// open starts the gateway if it is not running, and returns its port.
func (g *Gateway) open() (port int, err error) {
	g.mu.Lock()
	listener := g.listener
	g.mu.Unlock()
	if listener != nil {
		return listener.Addr().(*net.TCPAddr).Port, nil
	}
	link, err := g.session.NewLink(g)
	if err != nil {
		return 0, err
	}
	link.Browser = proxy.Browser{Named: g.isGranted, OnDial: g.noteDial}
	listener, err = launch.ListenForProxy()
	if err != nil {
		link.Close()
		return 0, err
	}
	g.mu.Lock()
	g.link, g.listener = link, listener
	g.mu.Unlock()
	g.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err == nil:
				go serveBrowser(link, conn) // it ends with the link
			default:
				time.Sleep(50 * time.Millisecond) // the engine is out of descriptors
			}
		}
	})
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// serveBrowser keeps others from using what the session may reach. A password would not work: Chromium gives none over
// SOCKS5, and forgets that of an HTTP proxy when a site clears its cookies.
func serveBrowser(link *proxy.Link, conn net.Conn) {
	if err := loopback.CheckPeer(conn); err != nil {
		slog.Warn("refused a connection to a browser's proxy", "error", err)
		_ = conn.Close()
		return
	}
	link.ServeBrowser(conn)
}

// noteDial is told of each attempt, before the browser is.
func (g *Gateway) noteDial(d policy.Destination, address netip.Addr, err error) {
	g.mu.Lock()
	if len(g.failures) >= maxFailures {
		clear(g.failures)
	}
	g.failures[d] = err
	g.mu.Unlock()
	if err == nil && address.IsLoopback() {
		g.expectData()
	}
}

// expectData is called before the agent's data can reach a page. Many sites show what they are given, with its
// pictures, so from then on the agent could choose where a request goes.
func (g *Gateway) expectData() {
	g.mu.Lock()
	first := !g.holdsData
	g.holdsData = true
	g.mu.Unlock()
	if first {
		g.recheck() // what outside sites had opened is not for the agent to use
	}
}

var (
	// plainAddress matches an address of ordinary words, with no query.
	plainAddress = regexp.MustCompile(`^https?://[\w.:-]+(/[\w./@-]{0,200})?(#[\w.-]{0,60})?$`)
	// encodedText matches what is too long for a word.
	encodedText = regexp.MustCompile(`[A-Za-z0-9]{24}`)
)

// expectAddress is called before a page is sent to an address that the agent wrote.
func (g *Gateway) expectAddress(address string) {
	if address != "" && (!plainAddress.MatchString(address) || encodedText.MatchString(address)) {
		g.expectData()
	}
}

func (g *Gateway) recheck() {
	g.mu.Lock()
	link := g.link
	g.mu.Unlock()
	if link != nil {
		link.Recheck()
	}
}

// whyFailed says why the last connection for an address failed. The browser learns only that it did.
func (g *Gateway) whyFailed(address string) string {
	to, _ := origin.Of(address)
	d, _ := to.Destination() // an address that is none has no failure either
	g.mu.Lock()
	defer g.mu.Unlock()
	switch err := g.failures[d]; {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case err != nil:
		return err.Error()
	case g.link != nil && slices.Contains(g.link.Waiting(), d.String()):
		return "the owner has not answered the card for " + d.String()
	}
	return "the connection timed out"
}

// Waiting returns the destinations for which the session's pages wait on the owner's answer.
func (p *Page) Waiting() []string {
	g := p.profile.gateway
	g.mu.Lock()
	link := g.link
	g.mu.Unlock()
	if link == nil {
		return nil
	}
	return link.Waiting()
}

func (g *Gateway) close() {
	g.mu.Lock()
	link, listener := g.link, g.listener
	g.mu.Unlock()
	if link != nil {
		_ = listener.Close()
		link.Close()
		g.serving.Wait()
	}
}
