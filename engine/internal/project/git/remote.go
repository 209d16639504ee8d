package git

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Remote is a named remote. Its addresses hold no credentials.
type Remote struct {
	Name     string   `json:"name"`
	URL      string   `json:"url"`
	PushURLs []string `json:"pushUrls,omitempty"` // if they differ from URL
}

// Remotes lists the remotes, with their addresses as Git would use them.
func (r *Repo) Remotes(ctx context.Context) ([]Remote, error) {
	remotes := []Remote{}
	for _, name := range r.RemoteNames() {
		fetch, err := r.addresses(ctx, name)
		if err != nil {
			return nil, err
		}
		push, err := r.addresses(ctx, name, "--push", "--all")
		if err != nil {
			return nil, err
		}
		remote := Remote{Name: name, URL: withoutCredentials(fetch[0])}
		if len(push) > 1 || push[0] != fetch[0] {
			remote.PushURLs = strings.Split(withoutCredentials(strings.Join(push, "\n")), "\n")
		}
		remotes = append(remotes, remote)
	}
	return remotes, nil
}

// RemoteNames lists the remotes that have an address.
func (r *Repo) RemoteNames() []string { return r.config.remoteNames() }

func (c config) remoteNames() (names []string) {
	for _, name := range c.subsections("remote") {
		if c.get("remote."+name+".url") != "" {
			names = append(names, name)
		}
	}
	return names
}

// addresses returns a remote's addresses under the config that a fetch or a push would get.
func (r *Repo) addresses(ctx context.Context, remote string, options ...string) ([]string, error) {
	private, err := r.privateRepository(r.config.only(appliesToTransfer).text())
	if err != nil {
		return nil, err
	}
	defer private.remove()
	listing, err := private.read(ctx, slices.Concat([]string{"remote", "get-url"}, options, []string{"--", remote})...)
	return strings.Split(strings.TrimSuffix(listing, "\n"), "\n"), err
}

var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://\S+|[^\s:/@']+:[^\s/]+@[^\s/]+:`)
})

// withoutCredentials removes from each address in a text its password and query. Over HTTP the user's name
// goes too, since tokens are put there.
func withoutCredentials(text string) string {
	return addressPattern().ReplaceAllStringFunc(text, func(address string) string {
		scheme, rest, ok := strings.Cut(address, "://")
		if !ok { // user:password@host:path
			return address[strings.LastIndexByte(address, '@')+1:]
		}
		host, _, _ := strings.Cut(rest, "/")
		at := strings.LastIndexByte(host, '@')
		// A password with a slash in it is not a valid address, but people write them.
		if _, port, ok := strings.Cut(host, ":"); at < 0 && ok && strings.Trim(port, "0123456789:]") != "" {
			at = strings.LastIndexByte(rest, '@')
		}
		if at >= 0 && (!strings.Contains(scheme, "ssh") || strings.Contains(rest[:at], ":")) {
			rest = rest[at+1:]
		}
		rest, _, _ = strings.Cut(rest, "?")
		return scheme + "://" + rest
	})
}
