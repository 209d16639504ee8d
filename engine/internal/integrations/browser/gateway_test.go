package browser

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/browsertest"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/proxy"
)

// denyingOwner has no rules, and denies every card.
type denyingOwner struct{ *Gateway }

func (o denyingOwner) Decide(d policy.Destination) policy.Decision {
	return o.Judge(d, policy.Decision{Verdict: policy.Ask})
}

func (denyingOwner) Ask(context.Context, policy.Destination, string) error {
	return fault.UserDenied.Errorf("the owner said no")
}

func (denyingOwner) Record(policy.Destination, string, policy.Decision) error { return nil }

func linkThatDenies(g *Gateway) (*proxy.Link, error) {
	return proxy.NewLink(g.session.Life, denyingOwner{g}, nil), nil
}

func (s scenes) SceneALocalPageReachesOnlyGrantedOrigins() {
	elsewhere, api := browsertest.NewSite(s.T, ""), browsertest.NewSite(s.T, "")
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		s.Fatal(err)
	}
	defer func() { _ = udp.Close() }()
	site := s.site(strings.NewReplacer("THERE", elsewhere.URL, "API", api.URL, "UDP", udp.LocalAddr().String()).Replace(
		`<p id=out></p><script>
		async function call() {
			if (!window.RTCPeerConnection) return;
			const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:UDP'}]});
			peer.createDataChannel('');
			await peer.setLocalDescription();
			await new Promise(done => setTimeout(done, 1000));
		}
		navigator.sendBeacon('THERE/beacon');
		Promise.allSettled([
			fetch('API/granted', {mode: 'no-cors'}), fetch('THERE/fetch', {mode: 'no-cors'}), call(),
			new Promise(done => Object.assign(new Image, {onerror: done, src: 'THERE/image'})),
			new Promise(done => new WebSocket('THERE/socket'.replace('http', 'ws')).onerror = done),
			new Promise(done => new Worker(URL.createObjectURL(new Blob(
				["fetch('THERE/worker', {mode: 'no-cors'}).finally(() => postMessage(0))"]))).onmessage = done),
		]).then(() => out.append('tried'))</script>`))
	s.granted.set(site.URL, api.URL)
	s.open(site.URL).waitFor("tried")
	if seen := fmt.Sprint(elsewhere.Seen(), api.Seen()); seen != "[] [/granted]" {
		s.Errorf("the other server and the granted one saw %s", seen)
	}
	_ = udp.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	if n, _, _ := udp.ReadFrom(make([]byte, 100)); n > 0 {
		s.Error("WebRTC sent a packet")
	}
}

func TestOutsideSitesLoadTheirPartsUntilALocalPageHasRun(t *testing.T) {
	g := &Gateway{
		browsers: New(nil, ""), failures: map[policy.Destination]error{},
		session: Session{Origins: func() []string { return []string{"shop.example", "app.localhost:3000"} }},
	}
	ask, block := policy.Decision{Verdict: policy.Ask}, policy.Decision{Verdict: policy.Deny, Code: fault.Blocked}
	off := policy.Decision{Verdict: policy.Deny, Code: fault.Blocked, Precedence: policy.BySwitch}
	check := func(destination string, byRules policy.Decision, want policy.Verdict) {
		t.Helper()
		d, _ := policy.ParseDestination(destination)
		if got := g.Judge(d, byRules).Verdict; got != want {
			t.Errorf("%s gets %s, not %s", destination, got, want)
		}
	}
	check("cdn.example:443", ask, policy.Run)
	check("cdn.example:443", block, policy.Deny)
	check("shop.example:443", off, policy.Deny)
	check("localhost:3000", off, policy.Run)
	check("localhost:3000", block, policy.Deny)
	check("localhost:3001", off, policy.Deny)
	service, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	check(service.Addr().String(), ask, policy.Ask)
	_ = service.Close() // it has served nothing
	if runtime.GOOS == "linux" {
		check(service.Addr().String(), ask, policy.Deny)
	}
	check("192.0.2.1:80", ask, policy.Ask)
	g.noteDial(policy.Destination{Name: "shop.example", Port: 443}, netip.MustParseAddr("127.0.0.1"), nil)
	check("cdn.example:443", ask, policy.Ask)
	check("shop.example:443", ask, policy.Run)
}

func TestOutsideSitesAskOnceTheAgentCouldHaveGivenThemData(t *testing.T) {
	cdn, ask := policy.Destination{Name: "cdn.example", Port: 443}, policy.Decision{Verdict: policy.Ask}
	for address, want := range map[string]policy.Verdict{
		"https://shop.example": policy.Run,
		"https://shop.example/docs/v1.2/getting-started.html#install": policy.Run,
		"https://shop.example/preview?text=a":                         policy.Ask,
		"https://shop.example/#<img src=//other.example/a>":           policy.Ask,
		"https://shop.example/show/%3Cimg":                            policy.Ask,
		"https://shop.example/show/PGltZyBzcmM9Ly9vdGhlci5leGFtcGxl":  policy.Ask,
		"https://a:b@shop.example/":                                   policy.Ask,
	} {
		g := &Gateway{browsers: New(nil, ""), session: Session{Origins: func() []string { return nil }}}
		g.expectAddress(address)
		if got := g.Judge(cdn, ask).Verdict; got != want {
			t.Errorf("after %s, another name gets %s", address, got)
		}
	}
}

func (s scenes) SceneTypingCountsAsTheAgentsData() {
	page := s.show(`<input aria-label=Name>`)
	g := page.page.profile.gateway
	marks := func(action func() (Observation, error)) bool {
		g.mu.Lock()
		g.holdsData = false // the page came from this machine
		g.mu.Unlock()
		page.ok(action())
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.holdsData
	}
	if !marks(func() (Observation, error) { return page.fill("textbox", "a") }) ||
		!marks(func() (Observation, error) { return page.press("", "b") }) {
		s.Error("the text went unnoticed")
	}
}

func (s scenes) SceneOnlyTheBrowserCanUseItsProxy() {
	if s.webKit || runtime.GOOS != "linux" {
		return // web views have no proxy, and on a Mac the profiles close its port
	}
	site := s.site("Hello")
	port, err := s.open(site.URL).page.profile.gateway.open()
	if err != nil {
		s.Fatal(err)
	}
	// A sandbox's connection would come from this process too.
	via := &url.URL{Scheme: "socks5", Host: fmt.Sprint("127.0.0.1:", port)}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via)}}
	if answer, err := client.Get(site.URL); err == nil {
		_ = answer.Body.Close()
		s.Error("the proxy has served another than the browser")
	}
}
