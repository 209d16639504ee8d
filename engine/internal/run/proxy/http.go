package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

const maxHeaderBytes = 128 << 10

// What goes wrong is told to the client, which is the one that can act on it.
var noLog = log.New(io.Discard, "", 0)

// httpClient is one client's connection. It may carry requests for several destinations, and each is judged.
type httpClient struct {
	net.Conn
	link      *Link
	first     []byte // read already, to tell HTTP from SOCKS5
	transport *http.Transport
	closed    chan struct{}
	closing   sync.Once
}

func (c *httpClient) Read(p []byte) (int, error) {
	if len(c.first) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.first)
	c.first = c.first[n:]
	return n, nil
}

func (c *httpClient) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// oneConnection is a listener that gives one connection, and ends when that has.
type oneConnection struct {
	client *httpClient
	given  bool
}

func (o *oneConnection) Accept() (net.Conn, error) {
	if o.given {
		<-o.client.closed
		return nil, net.ErrClosed
	}
	o.given = true
	return o.client, nil
}

func (o *oneConnection) Close() error   { return nil }
func (o *oneConnection) Addr() net.Addr { return o.client.LocalAddr() }

func (l *Link) serveHTTP(conn net.Conn, first []byte) {
	client := &httpClient{Conn: conn, link: l, first: first, closed: make(chan struct{})}
	client.transport = &http.Transport{Proxy: plainProxy, DialContext: client.dial, DisableCompression: true}
	defer client.transport.CloseIdleConnections()
	server := http.Server{
		Handler:        client,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       noLog,
		BaseContext:    func(net.Listener) context.Context { return l.ctx },
	}
	_ = server.Serve(&oneConnection{client: client}) // it ends only when the connection has
}

func (c *httpClient) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d, err := destinationOf(r)
	switch {
	case err != nil:
		writeError(w, err)
	case r.Method == http.MethodConnect:
		c.serveConnect(w, r, d)
	default:
		c.forward(w, r, d)
	}
}

// destinationOf reads the destination from the request line. The Host header is ignored.
func destinationOf(r *http.Request) (policy.Destination, error) {
	if r.Method == http.MethodConnect {
		return policy.ParseDestination(r.URL.Host)
	}
	port, known := map[string]string{"http": "80", "https": "443"}[r.URL.Scheme]
	if !known {
		return policy.Destination{}, fault.InvalidArgument.Errorf("this is a proxy; send CONNECT or a whole URL")
	}
	if r.URL.Port() != "" {
		port = r.URL.Port()
	}
	return policy.ParseDestination(net.JoinHostPort(r.URL.Hostname(), port))
}

func (c *httpClient) serveConnect(w http.ResponseWriter, r *http.Request, d policy.Destination) {
	out, err := c.link.connect(r.Context(), d)
	if err != nil {
		writeError(w, err)
		return
	}
	defer func() { _ = out.Close() }()
	_, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = c.Close() }()
	if _, err := io.WriteString(c.Conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	// Some clients send on before they have the answer.
	if _, err := io.CopyN(out, buffered, int64(buffered.Reader.Buffered())); err != nil {
		return
	}
	join(c.Conn, out)
}

type routeKey struct{}

func routeOf(ctx context.Context) route {
	r, _ := ctx.Value(routeKey{}).(route)
	return r
}

// forward passes on a request that is not in a tunnel, changed as little as a proxy may.
func (c *httpClient) forward(w http.ResponseWriter, r *http.Request, d policy.Destination) {
	found, err := c.link.findRoute(r.Context(), d, r.URL.Scheme)
	if err != nil {
		writeError(w, err)
		return
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:       keepAsSent,
		Transport:     c.transport,
		FlushInterval: -1,
		ErrorLog:      noLog,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { writeError(w, unreachable{err}) },
	}
	w.Header()["Content-Type"] = nil // or the server would guess one where the answer has none
	forwarder.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, found)))
}

// keepAsSent puts back what ReverseProxy takes out.
func keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, sent := r.In.Header[name]; sent {
			r.Out.Header[name] = values
		}
	}
}

// plainProxy sends a request to the owner's proxy as it is, since many allow no tunnel to port 80.
func plainProxy(r *http.Request) (*url.URL, error) {
	return routeOf(r.Context()).via, nil
}

// dial opens the connection for a request that forward has judged.
func (c *httpClient) dial(ctx context.Context, network, address string) (net.Conn, error) {
	r := routeOf(ctx)
	var out *outbound
	var err error
	if r.via == nil {
		out, err = c.link.dial(ctx, r)
	} else {
		out, err = c.link.dialOwnersProxy(ctx, network, address, r)
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusForbidden
	switch {
	case errors.As(err, &unreachable{}):
		status = http.StatusBadGateway
	case fault.CodeOf(err) == fault.InvalidArgument:
		status = http.StatusBadRequest
	}
	http.Error(w, "Belay: "+err.Error(), status)
}
