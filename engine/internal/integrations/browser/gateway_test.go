package browser

import (
	"context"
	"fmt"
	"net"
	"net/netip"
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
	g.dialled(policy.Destination{Name: "shop.example", Port: 443}, netip.MustParseAddr("127.0.0.1"), nil)
	check("cdn.example:443", ask, policy.Ask)
	check("shop.example:443", ask, policy.Run)
}
