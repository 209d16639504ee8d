package door

import (
	"belay/engine/hostproto"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/session"
)

// HookCommand is the one command of a door inside a sandbox.
const HookCommand = "hook"

// How much of the engine a sandboxed program can use through its door.
const (
	maxInsideConnections = 128
	maxInsideGreeting    = 1 << 20
)

// OpenInside listens at path for a program under belay run. Every connection there is that program's session: it can
// call tools and report hooks, and reaches none of the belay command's methods.
func OpenInside(parts *area.Parts, s *session.Session, path string, hook hostproto.Method) (*Door, error) {
	d := &Door{parts: parts, session: s, commands: map[string]area.Command{HookCommand: {Method: hook}}}
	return d, d.listen(s.Life, path)
}

func hasSmallGreeting(conn *wire.Conn) bool {
	size, err := conn.NextSize()
	return err == nil && size <= maxInsideGreeting
}
