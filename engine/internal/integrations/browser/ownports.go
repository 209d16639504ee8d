package browser

import (
	"fmt"
	"slices"

	"belay/engine/internal/integrations/browser/origin"
)

// maxOwnPorts is how many of its own servers a session's browser remembers.
const maxOwnPorts = 64

// Owns reports whether an origin is a server in the session's own sandbox, which needs no grant.
func (s Session) Owns(to origin.Origin) bool {
	return s.Listens != nil && to.Loopback() && s.Listens(to.Port)
}

// noteOwnPort records that a session's pages use one of its own servers.
func (b *Browsers) noteOwnPort(sessionID string, port int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.profiles[sessionID]; p != nil && !slices.Contains(p.ownPorts, port) {
		p.ownPorts = append(slices.Clone(p.ownPorts[max(0, len(p.ownPorts)+1-maxOwnPorts):]), port)
	}
}

// originsOf returns the granted origins, and the session's own servers that its pages have used.
// A web view needs them as a list.
func (b *Browsers) originsOf(p *profile) []string {
	b.mu.Lock()
	ports := p.ownPorts
	b.mu.Unlock()
	origins := slices.Clone(p.Origins())
	for _, port := range ports {
		if p.Listens(port) {
			origins = append(origins, fmt.Sprint("localhost:", port))
		}
	}
	return origins
}
