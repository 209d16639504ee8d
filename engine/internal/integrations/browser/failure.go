package browser

import (
	"strings"

	"belay/engine/internal/base/fault"
)

// loadFailureCauses explain why a page did not load. Each has parts of what Chromium and WebKit say in that case, in
// lower case. The first that matches is taken.
var loadFailureCauses = []struct {
	signs []string
	words string
}{
	{[]string{"the owner", "no name may"}, "Belay's rules do not allow it"},
	{[]string{"client_auth", "client certificate"},
		"its server wants a client certificate, which Belay's browser does not have"},
	{[]string{"err_cert_date"}, "its certificate has expired or is not valid yet; renew it"},
	{[]string{"err_cert_common_name"},
		"its certificate is for another name; use that name, or correct the certificate"},
	{[]string{"err_cert", "certificate"},
		"its certificate is not trusted; have the owner trust it, or use http"},
	{[]string{"err_ssl", "tls", "ssl error", "secure connection"},
		"no secure connection could be made; if its server speaks plain http, write http://"},
	{[]string{"name_not_resolved", "name_resolution", "resolving", "not be resolved", "hostname could not be found"},
		"its host name is unknown; check the spelling"},
	{[]string{"refused", "could not connect"}, "nothing listens at that address; start its server, or check the port"},
	{[]string{"redirect"}, "its server redirects in a loop, or to an address that no page may go to"},
	{[]string{"unsafe_port", "restricted network port"}, "browsers refuse this port; run the server on another one"},
	{[]string{"auth"}, "its server asks for a user name and password; write them as http://user:password@host/"},
	{[]string{"timed_out", "timed out", "timeout"}, "its server did not answer in time"},
	{[]string{"internet_disconnected", "unreachable", "no route", "offline"},
		"this machine has no route to its server"},
	{[]string{"empty_response", "connection_reset", "connection_closed", "terminated", "reset by", "was lost"},
		"its server closed the connection without an answer; see the server's log, and if it speaks https, " +
			"write https://"},
	{[]string{"invalid_http", "invalid_response", "headers", "decoding", "parse response"},
		"its server's answer is not valid HTTP"},
}

// loadFailure puts into words what the browser said of a page that did not load.
func loadFailure(said string) error {
	lower := strings.ToLower(said)
	for _, cause := range loadFailureCauses {
		for _, sign := range cause.signs {
			if strings.Contains(lower, sign) {
				return fault.Failed.Errorf("the page did not load: %s (%s)", cause.words, said)
			}
		}
	}
	return fault.Failed.Errorf("the page did not load: %s", said)
}
