package relay

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/tool"
)

// Outcome is how a script's call ended. Its value is the exit code of belay call.
type Outcome int

// The outcomes. 2 is left for wrong usage.
const (
	Succeeded     Outcome = 0
	Failed        Outcome = 1
	Denied        Outcome = 3
	Unavailable   Outcome = 4
	CommandFailed Outcome = 5
)

var (
	deniedCodes = []fault.Code{
		fault.WorkspaceDenied, fault.ProfileDenied, fault.LevelDenied, fault.ScopeDenied, fault.PathDenied,
		fault.ToolOff, fault.Blocked, fault.UserDenied, fault.ControlRevoked,
	}
	unavailableCodes = []fault.Code{fault.AppUnavailable, fault.RegistrationInvalid, fault.PairingRequired}
)

// head is what Once reads of a reply.
type head struct {
	Code             fault.Code
	Phase, State     string
	OperationID      string
	PairingRequestID string
	ExitCode         int
}

// Once makes one call for a script, and returns its result with the body under "body". Since a session
// ends with its connection, it waits for the pairing and for the operation's end, unless the arguments
// hold a waitMs. tell is given a line whenever the owner is being asked.
func Once(
	ctx context.Context, token, name string, arguments json.RawMessage, tell func(string),
) (map[string]any, Outcome) {
	link := newLink(token)
	defer link.close()
	var reply wire.Reply
	var h head
	call := func(name string, arguments any) {
		encoded, _ := json.Marshal(arguments) // JSON already, or made of strings and numbers
		reply = link.call(ctx, tool.Prefix+strings.TrimPrefix(name, tool.Prefix), encoded, nil)
		h = head{}
		_ = json.Unmarshal(reply.Head, &h) // a field of another type is not one that matters here
	}
	var bounded struct{ WaitMs *int }
	_ = json.Unmarshal(arguments, &bounded) // the engine names what is wrong with them

	call(name, arguments)
	if h.Code == fault.PairingRequired && bounded.WaitMs == nil {
		tell("Approve the pairing request " + h.PairingRequestID + " in Belay.")
		unpaired := reply
		for asked := h.PairingRequestID; h.PairingRequestID == asked; {
			call("status", tool.Fields{"waitMs": tool.MaxWait.Milliseconds()})
		}
		if h.Phase == "connected" {
			call(name, arguments)
		} else {
			reply, h.Code = unpaired, fault.PairingRequired
		}
	}
	for bounded.WaitMs == nil &&
		slices.Contains([]string{"queued", "awaiting_user", "running", "cancelling"}, h.State) {
		if h.State == "awaiting_user" {
			tell("The call is waiting for your answer in Belay.")
		}
		call("operation_get", tool.Fields{"operationId": h.OperationID})
	}
	return flatten(reply), h.outcome()
}

func (h head) outcome() Outcome {
	switch {
	case slices.Contains(unavailableCodes, h.Code), h.Phase != "" && h.Phase != "connected":
		return Unavailable
	case slices.Contains(deniedCodes, h.Code):
		return Denied
	case h.Code != "", h.State != "" && h.State != "succeeded":
		return Failed
	case h.ExitCode != 0:
		return CommandFailed
	}
	return Succeeded
}

func flatten(reply wire.Reply) map[string]any {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(reply.Head, &members) // the engine wrote it
	result := make(map[string]any, len(members)+1)
	for name, value := range members {
		result[name] = value
	}
	if reply.Body != "" {
		result["body"] = reply.Body
	}
	if len(reply.Image) > 0 {
		result["image"], result["imageType"] = reply.Image, reply.ImageType
	}
	return result
}
