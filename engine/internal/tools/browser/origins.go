package browser

import (
	"belay/engine/internal/integrations/browser"
	"belay/engine/internal/integrations/browser/origin"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

func loadingScope(to origin.Origin) string { return "loading pages on " + to.String() }

// checkOrigin says why the session may not load an origin. If the owner could grant it, the gate asks them.
func (t *tools) checkOrigin(call *tool.Call, to origin.Origin) error {
	if s, err := t.Sessions.Get(call.Session.ID); err == nil {
		s.WithdrawGrantedAccess() // an earlier try may have come before the session's server listened
	}
	refusal := t.browsers.Check(t.sessionOf(call), to)
	withAll := browser.Session{Origins: func() []string { return []string{"*"} }}
	if refusal == nil || t.browsers.Check(withAll, to) != nil {
		return refusal
	}
	lack := &tool.LacksOrigin{Refusal: refusal, Origin: to.String()}
	session := t.sessionOf(call)
	lack.IsOwn = func() bool { return session.Owns(to) }
	if !to.Loopback() {
		lack.Grants = []policy.SessionGrant{
			{Folder: call.Subject.Folder, Class: policy.External, Scope: loadingScope(to)},
		}
	}
	return lack
}
