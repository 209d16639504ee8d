// Package origin says which origin an address has, and whether the owner has granted it.
package origin

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

// Origin is a scheme, host and port, spelled as a browser would.
type Origin struct {
	Scheme string
	Host   string
	Port   int
}

// Of returns the origin of an http or https address.
func Of(address string) (Origin, error) {
	// A browser lets through much after the host that url.Parse does not, such as a single percent sign.
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		rest = rest[:end]
	}
	parsed, err := url.Parse(scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:])
	if err != nil || parsed.Hostname() == "" || !utf8.ValidString(parsed.Hostname()) ||
		usualPort(strings.ToLower(scheme)) == 0 {
		return Origin{}, invalid(address)
	}
	o := Origin{Scheme: parsed.Scheme, Port: usualPort(parsed.Scheme)}
	if parsed.Port() != "" {
		port, err := strconv.ParseUint(parsed.Port(), 10, 16)
		if err != nil {
			return Origin{}, invalid(address)
		}
		o.Port = int(port)
	}
	if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil && ip.Zone() == "" {
		o.Host = ip.String()
		return o, nil
	}
	// Browsers allow underscores and any hyphens, which idna.Lookup refuses.
	o.Host, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).
		ToASCII(parsed.Hostname())
	if err != nil || o.Host == "" || strings.Trim(o.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return Origin{}, invalid(address)
	}
	return o, nil
}

// Complete returns an address that a person typed, with the scheme that they left out. That is the one that is
// granted. If both or neither are, it is http for this machine and for an address with a port, and else https.
func Complete(typed string, granted []string) string {
	plain, err := Of("http://" + typed)
	if scheme, _, found := strings.Cut(typed, "://"); err != nil || found && !strings.ContainsAny(scheme, "/?#") {
		return typed
	}
	secure, _ := Of("https://" + typed) // it is as valid as the other
	useHTTP := plain.Loopback() || plain.Port != usualPort("http")
	if plain.In(granted) != secure.In(granted) {
		useHTTP = plain.In(granted)
	}
	if useHTTP {
		return "http://" + typed
	}
	return "https://" + typed
}

// OfDocument is Of for what a page shows or offers, which may also be a blob that an origin made.
func OfDocument(address string) (Origin, error) { return Of(strings.TrimPrefix(address, "blob:")) }

func invalid(address string) error {
	return fault.InvalidArgument.Errorf("%q is not an http or https address; write one such as http://localhost:3000/",
		clip.Line(address, 100))
}

func usualPort(scheme string) int {
	switch scheme {
	case "http":
		return 80
	case "https":
		return 443
	}
	return 0
}

func (o Origin) String() string {
	address := o.Scheme + "://" + net.JoinHostPort(o.Host, strconv.Itoa(o.Port))
	return strings.TrimSuffix(address, ":"+strconv.Itoa(usualPort(o.Scheme)))
}

// Loopback reports whether the origin is clearly on this machine. Any other name for it counts as outside.
func (o Origin) Loopback() bool {
	if o.Host == "localhost" || strings.HasSuffix(o.Host, ".localhost") {
		return true
	}
	ip, err := netip.ParseAddr(o.Host)
	return err == nil && ip.IsLoopback()
}

// In reports whether one of the entries that the owner typed covers the origin. An entry without a scheme
// stands for both, a port of * for any port, and * alone for everything. A path is ignored.
func (o Origin) In(granted []string) bool {
	return slices.ContainsFunc(granted, func(entry string) bool {
		allowed, err := OfEntry(entry, o)
		return IsEverything(entry) || err == nil && allowed == o
	})
}

// IsEverything reports whether an entry grants every origin.
func IsEverything(entry string) bool { return strings.TrimSpace(entry) == "*" }

// OfEntry returns the origin that an entry grants. A scheme or port that it leaves open is taken from like.
func OfEntry(entry string, like Origin) (Origin, error) {
	entry = strings.TrimSpace(entry)
	if !strings.Contains(entry, "://") {
		entry = like.Scheme + "://" + entry
	}
	if host, anyPort := strings.CutSuffix(strings.TrimSuffix(entry, "/"), ":*"); anyPort {
		entry = host + ":" + strconv.Itoa(like.Port)
	}
	return Of(entry)
}

// SharesLoopbackPort reports whether an entry grants the origin's port under any name of this machine.
func (o Origin) SharesLoopbackPort(granted []string) bool {
	return slices.ContainsFunc(granted, func(entry string) bool {
		allowed, err := OfEntry(entry, o)
		d, _ := allowed.Destination() // one that is not valid has no name
		return err == nil && d.Name == policy.Localhost && d.Port == o.Port
	})
}

// Destination returns the origin as the rules for the network name it.
func (o Origin) Destination() (policy.Destination, error) {
	return policy.ParseDestination(net.JoinHostPort(o.Host, strconv.Itoa(o.Port)))
}
