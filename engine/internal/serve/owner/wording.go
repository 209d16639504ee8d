package owner

import (
	"fmt"
	"strings"

	"belay/engine/hostproto"
)

// answerSentence says what the owner did with a request.
func answerSentence(request hostproto.Request, answer hostproto.Answer) string {
	choice := answer.Choice
	name := hostproto.SessionName(request.Label, request.Number)
	switch {
	case request.Kind == hostproto.KindCall && (choice == hostproto.Deny || choice == hostproto.Once):
		return "" // the call's own entry says so
	case choice == hostproto.Deny:
		return "denied: " + request.Summary
	case request.Kind == hostproto.KindPairing && choice == hostproto.Remember:
		return "approved and remembered: " + request.Summary
	case request.Kind == hostproto.KindCall && answer.Contained:
		return fmt.Sprintf("allowed %s contained work for the session", name)
	case request.Kind != hostproto.KindCall:
		return "approved: " + request.Summary
	case choice == hostproto.Remember:
		return "remembered " + request.Remembers
	}
	return fmt.Sprintf("allowed %s for the session: %s", name, request.Grants)
}

func revokedSentence(_ grantChoice, out revokedGrants) string {
	var grants []string
	for _, g := range out.grants {
		grants = append(grants, g.Covers+" for "+hostproto.SessionName(g.Label, g.Number))
	}
	switch len(grants) {
	case 0:
		return ""
	case 1:
		return "revoked the session grant of " + grants[0]
	}
	return fmt.Sprintf("revoked %d session grants: %s", len(grants), strings.Join(grants, "; "))
}
