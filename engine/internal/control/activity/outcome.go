package activity

import (
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
)

// outcomeOf says in one word how an entry ended. It is "" for something that the owner did.
func outcomeOf(e *hostproto.Entry) string {
	code := fault.Code(e.Code)
	switch {
	case e.Outcome != "":
		return e.Outcome
	case e.Tool == "request.answer" && strings.HasPrefix(e.Summary, "denied: "), code == fault.UserDenied:
		return hostproto.OutcomeDenied
	case code == fault.Blocked:
		return hostproto.OutcomeBlocked
	case e.Decision == "deny":
		return hostproto.OutcomeRefused
	case e.Decision == "ask" && code == fault.RevisionConflict && e.EffectState == "none":
		return hostproto.OutcomeVoid
	case e.State == "outcome_unknown":
		return hostproto.OutcomeUnknown
	case e.State == "cancelled":
		return hostproto.OutcomeCancelled
	case e.State == "failed" || code != "":
		return hostproto.OutcomeFailed
	case e.State == "awaiting_user":
		return hostproto.OutcomeWaiting
	case e.State == "running":
		return hostproto.OutcomeRunning
	case e.Decision == "ask":
		return hostproto.OutcomeApproved
	case e.SessionID == "" && !strings.HasPrefix(e.Tool, "belay_"):
		return ""
	}
	return hostproto.OutcomeDone
}

var outcomeReasons = map[string]string{
	hostproto.OutcomeExpired: "nobody answered in time, so nothing was done",
	hostproto.OutcomeVoid:    "a file or rule changed while you were being asked, so nothing was done",
	hostproto.OutcomeUnknown: "it may or may not have been done",
}

var codeReasons = map[fault.Code]string{
	fault.AppUnavailable:      "the server is off",
	fault.RegistrationInvalid: "its registration was revoked",
	fault.PairingRequired:     "you had not approved its connection",
	fault.WorkspaceDenied:     "the session does not have that workspace",
	fault.ProfileDenied:       "the tool is not in its profile",
	fault.LevelDenied:         "its level does not allow that",
	fault.ScopeDenied:         "the session does not have permission for that",
	fault.PathDenied:          "the path is outside what it may reach",
	fault.ToolOff:             "the tool is switched off",
	fault.Blocked:             "one of your blocks covers it",
	fault.ControlRevoked:      "its session had ended, or you had taken over",
	fault.InvalidArgument:     "the agent's arguments were not valid",
	fault.TargetNotFound:      "what it named does not exist",
	fault.TargetBusy:          "what it named was in use",
	fault.RevisionConflict:    "it had changed since the agent looked",
	fault.StaleSnapshot:       "the screen had changed since the agent looked",
	fault.IdempotencyConflict: "it was sent as a retry of a different call",
	fault.RetryWindowExpired:  "it was a retry from an earlier connection",
	fault.LimitExceeded:       "it went over a limit",
	fault.Unsupported:         "that cannot be done here",
}

// describe fills in an entry's outcome, and its reason if none was stored.
func describe(e *hostproto.Entry) {
	e.Outcome = outcomeOf(e)
	if reason, ok := outcomeReasons[e.Outcome]; ok {
		e.Reason = reason
	} else if e.Reason == "" {
		e.Reason = codeReasons[fault.Code(e.Code)]
	}
}

// ReasonFor says in the owner's words why a call with this code was refused or failed.
func ReasonFor(code fault.Code) string { return codeReasons[code] }
