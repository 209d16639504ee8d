package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	socksclient "golang.org/x/net/proxy"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

// owner is a Decider whose rules and answers a test sets. What has no rule asks.
type owner struct {
	mu       sync.Mutex
	rules    map[string]policy.Decision
	log      []string
	resolved []string
	cards    chan card
}

type card struct {
	ctx    context.Context
	answer chan error
}

var (
	allowed = policy.Decision{Verdict: policy.Run}
	blocked = policy.Decision{Verdict: policy.Deny, Code: fault.Blocked, Reason: "it is blocked"}
	asks    = policy.Decision{Verdict: policy.Ask}
)

func (o *owner) set(name string, decision policy.Decision) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.rules[name] = decision
}

func (o *owner) Decide(d policy.Destination) policy.Decision {
	o.mu.Lock()
	defer o.mu.Unlock()
	if decision, ok := o.rules[d.Name]; ok {
		return decision
	}
	return asks
}

func (o *owner) Ask(ctx context.Context, _ policy.Destination, _ string) error {
	c := card{ctx, make(chan error)}
	o.cards <- c
	select {
	case err := <-c.answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (o *owner) Record(d policy.Destination, _ string, decision policy.Decision) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log = append(o.log, fmt.Sprint(decision.Verdict, " ", d.Name))
	return nil
}

// newLink gives a link whose resolver knows only the given names, so that nothing leaves this machine.
func newLink(t testing.TB, names map[string]string, env ...string) (*Link, *owner) {
	o := &owner{rules: map[string]policy.Decision{}, cards: make(chan card, 100)}
	l := NewLink(t.Context(), o, env)
	l.resolve = func(_ context.Context, name string) (addresses []netip.Addr, err error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.resolved = append(o.resolved, name)
		for field := range strings.FieldsSeq(names[name]) {
			addresses = append(addresses, netip.MustParseAddr(field))
		}
		if addresses == nil {
			return nil, errors.New("no such name")
		}
		return addresses, nil
	}
	return l, o
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t testing.TB, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func echo(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	_, _ = io.Copy(conn, conn)
}

type client struct {
	*net.TCPConn
	replies *bufio.Reader
}

func dialLink(t testing.TB, l *Link) client {
	conn, err := net.Dial("tcp", listen(t, l.Serve))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return client{conn.(*net.TCPConn), bufio.NewReader(conn)}
}

func (c client) get(t testing.TB, url string, headers ...string) (status int, body string) {
	t.Helper()
	fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: other.test\r\n%s\r\n", url, strings.Join(append(headers, ""), "\r\n"))
	response, err := http.ReadResponse(c.replies, nil)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func (c client) connect(t testing.TB, destination, early string) {
	t.Helper()
	fmt.Fprintf(c, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n%s", destination, early)
	for line := ""; line != "\r\n"; {
		var err error
		line, err = c.replies.ReadString('\n')
		must(t, err)
		if strings.HasPrefix(line, "HTTP/") && !strings.Contains(line, " 200 ") {
			t.Fatalf("the answer is %q", line)
		}
	}
}

func TestEachRequestOnOneConnectionIsJudged(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, r.RequestURI, r.Header)
	}))
	defer site.Close()
	l, o := newLink(t, nil)
	o.set("localhost", allowed)
	o.set("two.test", blocked)
	c := dialLink(t, l)
	for range 2 {
		want := site.Listener.Addr().String() + "/a%2Fb?x=1;y=%zzmap[X-Forwarded-For:[me]]"
		_, body := c.get(t, site.URL+"/a%2Fb?x=1;y=%zz", "X-Forwarded-For: me", "Proxy-Authorization: Basic eA==")
		if body != want {
			t.Errorf("the site saw %s, not %s", body, want)
		}
		if status, body := c.get(t, "http://TWO.test./"); status != 403 || !strings.Contains(body, "it is blocked") {
			t.Errorf("a blocked name gives %d %s", status, body)
		}
	}
	if status, _ := c.get(t, "/"); status != 400 {
		t.Errorf("a request that names no destination gives %d", status)
	}
	if want := []string{"run localhost", "deny two.test"}; !slices.Equal(o.log, want) || o.resolved != nil {
		t.Errorf("logged %q, resolved %q", o.log, o.resolved)
	}
	if refused := l.TakeRefused(); len(refused) != 1 || refused[0].Destination != "two.test:80" {
		t.Errorf("refused %v", refused)
	}
}

func TestATunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	l, o := newLink(t, nil)
	o.set("localhost", allowed)
	c := dialLink(t, l)
	c.connect(t, listen(t, echo), "early ")
	fmt.Fprint(c, "late")
	must(t, c.CloseWrite())
	if got, err := io.ReadAll(c.replies); string(got) != "early late" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnUpgradedRequestBecomesAStream(t *testing.T) {
	site := listen(t, func(conn net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		echo(conn)
	})
	l, o := newLink(t, nil)
	o.set("localhost", allowed)
	c := dialLink(t, l)
	if status, _ := c.get(t, "http://"+site, "Connection: Upgrade", "Upgrade: websocket"); status != 101 {
		t.Fatalf("status %d", status)
	}
	fmt.Fprint(c, "frame\n")
	if line, err := c.replies.ReadString('\n'); line != "frame\n" {
		t.Errorf("got %q, %v", line, err)
	}
	o.set("localhost", blocked)
	l.Recheck()
	if _, err := c.replies.ReadByte(); err == nil {
		t.Error("the stream outlived its allowance")
	}
}

func TestSOCKS(t *testing.T) {
	l, o := newLink(t, nil)
	o.set("localhost", allowed)
	o.set("two.test", blocked)
	dialer, err := socksclient.SOCKS5("tcp", listen(t, l.Serve), nil, &net.Dialer{})
	must(t, err)
	conn, err := dialer.Dial("tcp", listen(t, echo))
	must(t, err)
	defer func() { _ = conn.Close() }()
	fmt.Fprint(conn, "hello\n")
	if line, err := bufio.NewReader(conn).ReadString('\n'); line != "hello\n" {
		t.Errorf("got %q, %v", line, err)
	}
	if _, err := dialer.Dial("tcp", "two.test:22"); err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("a blocked name gives %v", err)
	}
}

func TestOneCardServesManyConnectionsAndALateAnswerCounts(t *testing.T) {
	l, o := newLink(t, nil)
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	if err := l.AllowLocal(impatient, 1); fault.CodeOf(err) != fault.OutcomeUnknown {
		t.Fatalf("with no answer: %v", err)
	}
	results := make(chan error)
	for range 30 {
		go func() { results <- l.AllowLocal(t.Context(), 1) }()
	}
	(<-o.cards).answer <- nil
	for range 30 {
		must(t, <-results)
	}
	if refused := l.TakeRefused(); len(o.cards) > 0 || len(refused) > 0 || len(o.log) > 0 {
		t.Errorf("%d more cards, refused %v, logged again %v", len(o.cards), refused, o.log)
	}

	l.NextCommand()
	go func() { (<-o.cards).answer <- fault.UserDenied.Errorf("no") }()
	for range 2 {
		if err := l.AllowLocal(t.Context(), 1); fault.CodeOf(err) != fault.UserDenied {
			t.Errorf("in the next command: %v", err)
		}
	}
}

func TestANameIsNotResolvedBeforeTheAnswerAndTheCardEndsWithTheCommand(t *testing.T) {
	l, o := newLink(t, nil)
	c := dialLink(t, l)
	fmt.Fprint(c, "CONNECT secret.one.test:443 HTTP/1.1\r\n\r\n")
	waiting := <-o.cards
	if refused := l.TakeRefused(); len(refused) != 1 || len(l.Waiting()) != 1 {
		t.Errorf("refused %v, waiting %v", refused, l.Waiting())
	}
	l.Close()
	<-waiting.ctx.Done()
	if line, _ := c.replies.ReadString('\n'); strings.Contains(line, "200") || o.resolved != nil {
		t.Errorf("answered %q, resolved %q", line, o.resolved)
	}
}

func TestOnlySoManyCardsWait(t *testing.T) {
	l, _ := newLink(t, nil)
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	for port := range MaxWaiting {
		_ = l.AllowLocal(impatient, port+1)
	}
	if err := l.AllowLocal(t.Context(), 100); fault.CodeOf(err) != fault.LimitExceeded {
		t.Errorf("got %v", err)
	}
}

func TestWithdrawingEndsOpenConnectionsButNotThoseAllowedOnce(t *testing.T) {
	l, o := newLink(t, nil)
	server := listen(t, echo)
	once, granted := dialLink(t, l), dialLink(t, l)
	go func() { (<-o.cards).answer <- nil }()
	once.connect(t, server, "")
	o.set("localhost", allowed)
	granted.connect(t, server, "")
	alive := func(c client) bool {
		fmt.Fprint(c, "x")
		_, err := c.replies.ReadByte()
		return err == nil
	}
	o.set("localhost", asks)
	l.Recheck()
	if alive(granted) || !alive(once) {
		t.Error("exactly the connection that the allowance covered should have ended")
	}
	o.set("localhost", blocked)
	l.Recheck()
	if alive(once) {
		t.Error("a connection outlived a block")
	}
}

func TestWhereANameMayLead(t *testing.T) {
	wildcard := policy.Decision{Verdict: policy.Run, Wildcard: true}
	for addresses, want := range map[string]struct{ byName, byWildcard bool }{
		"192.0.2.1": {true, true}, "2001:db8::1": {true, true},
		"10.0.0.1": {true, false}, "100.64.0.1": {true, false}, "fd00::1": {true, false},
		"127.0.0.2": {}, "::1": {}, "::ffff:127.0.0.1": {}, "0.0.0.0": {}, "0.1.2.3": {}, "::": {},
		"169.254.0.9": {}, "fe80::1": {}, "64:ff9b::7f00:1": {}, "224.0.0.1": {},
		"192.0.2.1 127.0.0.1": {}, "192.0.2.66": {},
	} {
		l, o := newLink(t, map[string]string{"one.test": addresses})
		o.set("192.0.2.66", blocked)
		leads := func(decision policy.Decision) bool {
			o.set("one.test", decision)
			_, err := l.findRoute(t.Context(), policy.Destination{Name: "one.test", Port: 443}, "https")
			return err == nil
		}
		if leads(allowed) != want.byName || leads(wildcard) != want.byWildcard {
			t.Errorf("%s: by name %v, by wildcard %v", addresses, leads(allowed), leads(wildcard))
		}
	}
}

func TestItChainsToTheOwnersProxy(t *testing.T) {
	seen := make(chan string, 2)
	theirs := listen(t, func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		r, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			return
		}
		seen <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.Header.Get("Proxy-Authorization"))
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nhello")
	})
	l, o := newLink(t, nil, "ALL_PROXY=http://a:b@"+theirs)
	o.set("one.test", allowed)
	c := dialLink(t, l)
	if _, body := c.get(t, "http://one.test/x"); body != "hello" || <-seen != "GET http://one.test/x Basic YTpi" {
		t.Errorf("got %q", body)
	}
	c = dialLink(t, l)
	c.connect(t, "one.test:443", "")
	if got, _ := io.ReadAll(c.replies); string(got) != "hello" || <-seen != "CONNECT one.test:443 Basic YTpi" {
		t.Errorf("got %q", got)
	}
}

func TestTheOwnersProxyIsNotShownToACommand(t *testing.T) {
	env := Environment([]string{"HTTPS_PROXY=http://a:PASSWORD@x", "npm_config_proxy=PASSWORD", "MAVEN_OPTS=-Xmx1g"}, 9)
	maven := lookup(env, "MAVEN_OPTS")
	if strings.Contains(fmt.Sprint(env), "PASSWORD") || lookup(env, "HTTPS_PROXY") != "http://127.0.0.1:9" ||
		!strings.HasPrefix(maven, "-Xmx1g -D") {
		t.Errorf("got %q", env)
	}
}

func FuzzSOCKSRequest(f *testing.F) {
	f.Add([]byte("\x05\x01\x00\x03\x08one.test\x01\xbbrest"))
	f.Add([]byte("\x05\x01\x00\x01\xc0\x00\x02\x01\x00\x50"))
	f.Fuzz(func(t *testing.T, request []byte) {
		d, reply := readSOCKSRequest(bytes.NewReader(request))
		if again, err := policy.ParseDestination(d.String()); reply == replyOK && (err != nil || again != d) {
			t.Fatalf("%q gives %v", request, d)
		}
	})
}

// refusing is a Decider that allows nothing.
type refusing struct{ *owner }

func (refusing) Decide(policy.Destination) policy.Decision { return blocked }

// script is a connection that says its bytes and then ends.
type script struct {
	net.Conn
	input io.Reader
}

func (s script) Read(p []byte) (int, error)  { return s.input.Read(p) }
func (s script) Write(p []byte) (int, error) { return len(p), nil }

func FuzzWhateverIsSentNothingIsResolved(f *testing.F) {
	f.Add([]byte("GET http://one.test/ HTTP/1.1\r\nHost: x\r\n\r\nCONNECT [::1]:1 HTTP/1.1\r\n\r\n"))
	f.Add([]byte("POST http://a@one.test:1/ HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"))
	f.Add([]byte("\x05\x01\x00\x05\x01\x00\x03\x08one.test\x01\xbb"))
	f.Fuzz(func(t *testing.T, input []byte) {
		l, o := newLink(t, nil)
		l.decider = refusing{o}
		conn, _ := net.Pipe()
		l.Serve(script{conn, bytes.NewReader(input)})
		if o.resolved != nil || len(l.open) > 0 || l.clients != 0 {
			t.Fatalf("resolved %q, %d open, %d clients", o.resolved, len(l.open), l.clients)
		}
	})
}
