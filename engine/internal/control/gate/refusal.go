package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/activity"
	"belay/engine/internal/policy"
)

// maxDescribed is the most bytes of arguments in which describeAttempt looks for a command or path.
const maxDescribed = 1 << 20

var toolVerbs = map[string]string{
	"files_read": "read", "files_write": "write", "files_edit": "edit", "files_list": "list",
	"files_search": "search", "browser_open": "open", "project_open": "open the project",
}

// describeAttempt says what a call tried that was refused before it had a plan. It takes only the arguments that
// name something, never those that hold a file's text.
func describeAttempt(tool string, arguments json.RawMessage) string {
	var named struct {
		Argv, Paths                []string
		Command, Action, Path, URL string
	}
	if len(arguments) <= maxDescribed {
		_ = json.Unmarshal(arguments, &named) // arguments of the wrong type are left out
	}
	if command := cmp.Or(policy.QuoteArgv(named.Argv), named.Command); command != "" {
		return "run " + command
	}
	target := cmp.Or(named.Path, named.URL, strings.Join(named.Paths, ", "))
	if verb, ok := toolVerbs[tool]; ok && target != "" {
		return verb + " " + target
	}
	sentence := "use " + tool
	if named.Action != "" {
		sentence += " to " + named.Action
	}
	if target != "" {
		sentence += ": " + target
	}
	return sentence
}

// refusalReason says in the owner's words why the call was refused with err. An error's own message is
// written for the agent: it has the cause, and then advice after a semicolon.
func (a *attempt) refusalReason(err error) string {
	code := fault.CodeOf(err)
	cause, _, _ := strings.Cut(clip.Line(err.Error(), 1000), "; ")
	switch code {
	case fault.Blocked:
		if block, ok := a.decidingBlock(); ok {
			return "you block " + block.String()
		}
	case fault.ToolOff:
		return a.switchedOff()
	case fault.ScopeDenied:
		if len(a.decision.Lacks) > 0 {
			return "the session has no permission to " + a.decision.Lacks[0].Title()
		}
	case fault.LevelDenied, fault.PathDenied, fault.LimitExceeded, fault.Unsupported, fault.TargetNotFound:
		cause = strings.TrimPrefix(cause, "belay_")
	default:
		return activity.ReasonFor(code) // other messages may quote a file, or hold ids
	}
	if strings.Contains(cause, "the owner") || strings.HasPrefix(cause, "you ") {
		return activity.ReasonFor(code)
	}
	return cause
}

func (a *attempt) decidingBlock() (policy.PathRule, bool) {
	if a.call != nil {
		for _, block := range a.call.Rules.Blocks {
			if block.ID == a.decision.Rule {
				return block, true
			}
		}
	}
	return policy.PathRule{}, false
}

func (a *attempt) switchedOff() string {
	switch a.gate.Rules.Current().SwitchedOff(a.tool.Policy()) {
	case policy.ShellSwitch:
		return "terminals are switched off"
	case policy.PythonSwitch:
		return "Python is switched off"
	}
	return fmt.Sprintf("%s is switched off", a.tool.Name)
}
