package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

const (
	dialTimeout = 30 * time.Second
	// nextAddressAfter is how long one address has before the next is tried beside it, as RFC 8305 advises.
	nextAddressAfter = 250 * time.Millisecond
)

var (
	loopback = []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}
	// carrierNAT is private too: carriers and VPNs use it (RFC 6598).
	carrierNAT  = netip.MustParsePrefix("100.64.0.0/10")
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	// An address in nat64 leads to the IPv4 address in its last four bytes (RFC 6052).
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// unreachable is a failure to connect to a destination that is allowed.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

func systemResolve(ctx context.Context, name string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

// route is an allowed destination with the way to it.
type route struct {
	admission
	addresses []netip.Addr // checked; may be empty with via
	via       *url.URL     // the owner's own proxy, or nil
}

// connect judges a destination and opens a connection to it.
func (l *Link) connect(ctx context.Context, d policy.Destination) (*outbound, error) {
	r, err := l.findRoute(ctx, d, "https")
	if err != nil {
		return nil, err
	}
	return l.dial(ctx, r)
}

// findRoute judges a destination, and only then resolves its name. The scheme chooses among the owner's proxies.
func (l *Link) findRoute(ctx context.Context, d policy.Destination, scheme string) (route, error) {
	p, err := l.admit(ctx, d)
	if err != nil {
		return route{}, err
	}
	r := route{admission: p}
	r.via, err = l.upstream(&url.URL{Scheme: scheme, Host: d.String()})
	if err != nil {
		return r, unreachable{errors.New("the address of the owner's own proxy is not valid")}
	}
	addresses, lookupErr := l.addressesOf(ctx, d)
	for _, address := range addresses {
		if err := l.checkAddress(p, address); err != nil {
			denial := policy.Decision{Verdict: policy.Deny, Code: fault.CodeOf(err), Reason: err.Error()}
			return r, l.refuse(d, denial)
		}
	}
	r.addresses = addresses
	if err := l.recordAllowed(p); err != nil {
		return r, err
	}
	// Behind a proxy it is usual that outside names cannot be resolved here.
	if lookupErr != nil && r.via == nil {
		return r, unreachable{lookupErr}
	}
	return r, nil
}

func (l *Link) addressesOf(ctx context.Context, d policy.Destination) ([]netip.Addr, error) {
	if d.Name == policy.Localhost {
		return loopback, nil
	}
	if address, ok := d.Address(); ok {
		return []netip.Addr{address}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addresses, err := l.resolve(ctx, d.Name)
	if err != nil {
		return nil, fmt.Errorf("the name %s could not be resolved", d.Name)
	}
	return addresses, nil
}

// checkAddress refuses an address to which an allowed name must not lead.
func (l *Link) checkAddress(p admission, address netip.Addr) error {
	d := p.destination
	if d.Name == policy.Localhost {
		return nil
	}
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.String() == d.Name {
		return nil // the address itself was judged
	}
	private := address.IsPrivate() || carrierNAT.Contains(address)
	switch {
	case address.IsLoopback() && l.Browser.names(d):
		return l.decider.Decide(policy.Destination{Name: policy.Localhost, Port: d.Port}).Err()
	case address.IsLoopback(), address.IsUnspecified(), thisNetwork.Contains(address):
		return fault.Blocked.Errorf("%s leads to the owner's own machine, which no name may do; "+
			"connect to localhost:%d to ask the owner for that port", d.Name, d.Port)
	case !address.IsGlobalUnicast():
		return fault.Blocked.Errorf("%s leads to the link-local or group address %s, which no name may do",
			d.Name, address)
	case private && p.decision.Wildcard && !p.once:
		return fault.Blocked.Errorf("%s leads to the private address %s, which an allowance with * does not cover; "+
			"the owner can allow %s by its full name", d.Name, address, d)
	}
	return l.decider.Decide(policy.Destination{Name: address.String(), Port: d.Port}).Err()
}

// dial opens a connection along a route.
func (l *Link) dial(ctx context.Context, r route) (*outbound, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	var conn net.Conn
	var err error
	if r.via != nil {
		conn, err = tunnel(ctx, r.via, r.destination)
	} else {
		conn, err = dialFirst(ctx, r.addresses, r.destination.Port)
	}
	if err != nil {
		return nil, unreachable{err}
	}
	return l.track(conn, r)
}

// dialFirst returns a connection to the first of the addresses that answers.
func dialFirst(ctx context.Context, addresses []netip.Addr, port int) (net.Conn, error) {
	type attempt struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt)
	try := func(address netip.Addr) {
		var dialer net.Dialer
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address.Unmap(), uint16(port)).String())
		select {
		case attempts <- attempt{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // another address was faster
			}
		}
	}
	var failures []error
	for started := 0; len(failures) < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go try(addresses[started])
			started++
			next = time.After(nextAddressAfter)
		}
		select {
		case result := <-attempts:
			if result.err == nil {
				return result.conn, nil
			}
			failures = append(failures, result.err)
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if len(failures) == 0 {
		return nil, errors.New("the name has no address")
	}
	return nil, failures[0]
}
