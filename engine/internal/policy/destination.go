package policy

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/idna"

	"belay/engine/internal/base/fault"
)

// Localhost is the one name for every way of writing the owner's own loopback.
const Localhost = "localhost"

const maxNameLength = 253

// Destination is where a command wants to connect. Two ways of writing one place give equal values.
type Destination struct {
	Name string // a lower-case ASCII name without a final dot, an address in its usual form, or Localhost
	Port int
}

func (d Destination) String() string { return net.JoinHostPort(d.Name, strconv.Itoa(d.Port)) }

// Address returns the address of a destination that has one in place of a name.
func (d Destination) Address() (address netip.Addr, ok bool) {
	address, err := netip.ParseAddr(d.Name)
	return address, err == nil
}

// ParseDestination reads "name:port", with an IPv6 address in brackets.
func ParseDestination(text string) (Destination, error) {
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		return Destination{}, fault.InvalidArgument.Errorf("%.80q is not a destination; write name:port", text)
	}
	name, err := canonicalName(host)
	if err != nil {
		return Destination{}, err
	}
	port, err := parsePort(portText)
	if err != nil {
		return Destination{}, err
	}
	return Destination{Name: name, Port: port}, nil
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fault.InvalidArgument.Errorf("%.20q is not a port; write a number from 1 to 65535", text)
	}
	return int(port), nil
}

var (
	// Underscores are not in the standard for names, but real servers have them.
	toASCII   = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	validName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
	})
	// Some resolvers read a name such as 2130706433, 127.1 or 0x7f.1 as an address.
	endsInNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	})
)

func canonicalName(host string) (string, error) {
	if len(host) > 4*maxNameLength {
		return "", fault.InvalidArgument.Errorf("%.80q… is too long for a host name", host)
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		address = address.Unmap()
		if address.IsLoopback() || address.IsUnspecified() {
			return Localhost, nil
		}
		return address.String(), nil
	}
	name, err := toASCII.ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	if err != nil || !isHostName(name) {
		return "", fault.InvalidArgument.Errorf("%.80q is neither a host name nor an address", host)
	}
	if strings.HasSuffix(name, "."+Localhost) {
		return Localhost, nil
	}
	return name, nil
}

func isHostName(name string) bool {
	if len(name) > maxNameLength || !validName().MatchString(name) || endsInNumber().MatchString(name) {
		return false
	}
	// Bytes that are not UTF-8 give a name that cannot be read again, so no rule could be written for it.
	again, err := toASCII.ToASCII(name)
	return err == nil && again == name
}

// DestinationPattern is the pattern of a network rule: a name, "*.domain" or an address, with a port or without.
type DestinationPattern struct {
	Name     string // as a Destination has it; for a wildcard, the domain
	Wildcard bool   // it covers the names below Name, and not Name itself
	Port     int    // 0 if none was given
}

// ParseDestinationPattern reads a pattern as the owner types it.
func ParseDestinationPattern(text string) (DestinationPattern, error) {
	var p DestinationPattern
	host := strings.TrimSpace(text)
	if strings.Contains(host, "/") {
		return p, fault.InvalidArgument.Errorf(
			"%.80q holds a slash; write only the name, as in example.com, *.example.com or example.com:8443", text)
	}
	if name, portText, err := net.SplitHostPort(host); err == nil {
		host = name
		p.Port, err = parsePort(portText)
		if err != nil {
			return DestinationPattern{}, err
		}
	} else if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	host, p.Wildcard = strings.CutPrefix(host, "*.")
	if strings.Contains(host, "*") {
		return DestinationPattern{}, fault.InvalidArgument.Errorf(
			"in %.80q, * is only allowed before a domain, as in *.example.com", text)
	}
	name, err := canonicalName(host)
	if err != nil {
		return DestinationPattern{}, err
	}
	p.Name = name
	_, isAddress := Destination{Name: name}.Address()
	if p.Wildcard && (isAddress || name == Localhost) {
		return DestinationPattern{}, fault.InvalidArgument.Errorf("in %.80q, what follows *. must be a domain", text)
	}
	return p, nil
}

func (p DestinationPattern) String() string {
	name := p.Name
	if p.Wildcard {
		name = "*." + name
	}
	if p.Port == 0 {
		return name
	}
	return net.JoinHostPort(name, strconv.Itoa(p.Port))
}

// Allows reports whether an allowance with this pattern covers d. Without a port it covers 80 and 443.
func (p DestinationPattern) Allows(d Destination) bool {
	webPort := d.Port == 80 || d.Port == 443
	coversPort := p.Port == d.Port || (p.Port == 0 && webPort)
	return coversPort && p.coversName(d)
}

// Blocks reports whether a block with this pattern covers d. Without a port it covers all.
func (p DestinationPattern) Blocks(d Destination) bool {
	return p.coversName(d) && (p.Port == d.Port || p.Port == 0)
}

func (p DestinationPattern) coversName(d Destination) bool {
	if p.Wildcard {
		return strings.HasSuffix(d.Name, "."+p.Name)
	}
	return d.Name == p.Name
}
