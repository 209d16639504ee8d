package gate

import (
	"errors"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// refuseAndAsk refuses a judged call. If the session only lacks something that the owner could give it,
// they are asked for that.
func (a *attempt) refuseAndAsk(err error) (tool.Result, error) {
	err = a.refuse(err)
	code := fault.CodeOf(err)
	if a.call == nil || code != fault.ScopeDenied && code != fault.ToolOff {
		return tool.Result{}, err
	}
	tried := clip.Line(describeAttempt(a.tool.Name, a.sent), 300)
	id, denial := a.caller.AskForAccess(a.lackedAccess(err), a.call.Workspace.ID, tried)
	cause, _, _ := strings.Cut(err.Error(), "; ")
	switch {
	case errors.Is(denial, session.ErrNotAsked):
		return tool.Result{}, err
	case denial != nil:
		return tool.Result{}, code.Errorf("%s; %v", cause, denial)
	}
	return tool.Result{Fields: tool.Fields{"accessRequestId": id}}, code.Errorf(
		"%s; the owner is being asked for it: wait with belay_status and waitMs, then call again", cause)
}

// lackedAccess returns all that the call is known to lack, so that one card asks for it.
func (a *attempt) lackedAccess(err error) (access session.Access) {
	facts, rules := a.tool.Policy(), a.call.Rules
	off := rules.SwitchedOff(facts)
	if !rules.On(facts.Name) || off != "" && off != policy.ShellSwitch {
		return access // it would be refused anyway
	}
	access.Permissions = slices.Clone(a.decision.Lacks)
	if facts.StartsPrograms() && len(access.Permissions) > 0 &&
		!slices.Contains(slices.Concat(access.Permissions, a.call.Subject.Permissions), policy.FilesRead) {
		access.Permissions = append(access.Permissions, policy.FilesRead)
	}
	if facts.Permission == policy.Terminal {
		access.Shell = a.call.Session.Grant.Shell == ""
		access.Switch = off == policy.ShellSwitch
	}
	if lack, ok := errors.AsType[*tool.LacksOrigin](err); ok {
		access.Origin = lack.Origin
		access.OriginIsOwn = lack.IsOwn
		access.Grants = lack.Grants
	}
	return access
}

// watchAccess calls revoke once the owner takes away a permission, shell or switch that a call was let
// through with. A program also ends with any permission that its sandbox was built with.
func (g *Gate) watchAccess(
	s *session.Session, call *tool.Call, facts policy.Tool, also []policy.Permission, revoke func(error),
) (stop func()) {
	subject := *call.Subject
	shell := call.Session.Grant.Shell
	needed := slices.Clone(also)
	for _, permission := range policy.SandboxPermissions {
		if facts.StartsPrograms() && slices.Contains(subject.Permissions, permission) {
			needed = append(needed, permission)
		}
	}
	return s.Watch(func() {
		rules := g.Rules.Current()
		grant := s.Grant()
		now := subject
		now.Permissions = permissionsOf(grant.Permissions)
		denied := policy.Admit(rules, &now, facts, needed...).Verdict == policy.Deny
		shellChanged := facts.Permission == policy.Terminal && grant.Shell != shell
		if denied || shellChanged || rules.SwitchedOff(facts) != "" {
			revoke(errAccessRevoked)
		}
	})
}

var errAccessRevoked = fault.ControlRevoked.Errorf(
	"the owner took away a permission or switch that this call ran with; belay_status shows what is left")
