package gate

import (
	"context"
	"encoding/json"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// planAndDecide plans the call with the current rules and files, and decides it. A denial is an error.
func (a *attempt) planAndDecide(ctx context.Context) (err error) {
	current := a.gate.Rules.Current()
	facts := a.tool.Policy()
	a.plan, a.decision = nil, policy.Decision{}
	a.call, err = a.newCall(current)
	if err != nil {
		return err
	}
	a.decision = policy.Admit(current, a.call.Subject, facts)
	if a.decision.Verdict == policy.Deny {
		return a.decision.Err()
	}
	if err := a.findFolder(); err != nil {
		return err
	}
	plan, err := catchPanic(func() (*tool.Plan, error) { return a.tool.Plan(ctx, a.call, a.arguments) })
	if err != nil {
		// That the tool is off matters more than what is wrong with its arguments.
		if code := fault.CodeOf(err); code != fault.LevelDenied && code != fault.ScopeDenied {
			if d := policy.Decide(current, a.call.Subject, facts, &policy.Effect{}); d.Verdict == policy.Deny {
				a.decision, err = d, d.Err()
			}
		}
		return err
	}
	a.setClassesByCheckpoint(plan)
	a.plan = plan
	a.decision = policy.Decide(current, a.call.Subject, facts, &plan.Effect)
	return a.decision.Err()
}

func (a *attempt) newCall(current *policy.CompiledRules) (*tool.Call, error) {
	c := a.caller
	call := &tool.Call{Tool: a.tool.Name, Session: c.Describe(), Rules: current, Wait: a.arguments.Wait}
	call.Memory = c.Memory
	subject := a.gate.SubjectOf(c.Session, call.Session.Grant)
	subject.Paired = subject.Paired || a.tool.Needs == tool.NeedsNothing
	granted := c.Workspaces()
	if c.OnBehalfOf != nil {
		tools, all, _ := current.ProfileTools(c.OnBehalfOf.Registration.Profile)
		if !all && !slices.Contains(tools, call.Tool) {
			return nil, fault.ProfileDenied.Errorf("%s%s is not in the profile of the agent that started this turn",
				tool.Prefix, call.Tool)
		}
	}
	workspace, err := c.PickWorkspace(granted, a.arguments.WorkspaceID)
	if a.tool.Needs == tool.NeedsWorkspace && subject.Paired {
		if err != nil {
			return nil, err
		}
		call.Workspace = workspace
	}
	subject.Folder = workspace.Path
	g, facts := a.gate, a.tool.Policy()
	call.WatchAccess = func(revoke func(error)) func() { return g.watchAccess(c.Session, call, facts, nil, revoke) }
	for _, w := range granted {
		subject.Roots = append(subject.Roots, w.Path)
	}
	subject.Roots = append(subject.Roots, call.Session.Roots...)
	call.Subject = subject
	return call, nil
}

// Explain says what would happen to a call, and does nothing. Only a call that is not even well-formed
// is an error.
func (g *Gate) Explain(
	ctx context.Context, caller Caller, name string, arguments json.RawMessage,
) (_ hostproto.Explanation, err error) {
	a := &attempt{gate: g, caller: caller}
	a.tool, err = g.Tool(name)
	if err != nil {
		return hostproto.Explanation{}, err
	}
	a.arguments, err = a.tool.Validate(arguments)
	if err != nil {
		return hostproto.Explanation{}, err
	}
	err = a.planAndDecide(ctx)
	e := hostproto.Explanation{
		Decision:    string(a.decision.Verdict),
		Reason:      a.decision.Reason,
		OwnerReason: a.decision.Reason,
		Rule:        a.decision.Rule,
		Classes:     policy.ClassNames(a.decision.Classes),
	}
	if err != nil {
		e.Decision = string(policy.Deny)
		e.Reason = err.Error()
		e.Code = string(fault.CodeOf(err))
		e.OwnerReason = a.refusalReason(err)
		if fault.CodeOf(err) == fault.InvalidArgument || e.OwnerReason == "" {
			e.OwnerReason = e.Reason // here the owner wrote the arguments
		}
	} else {
		e.Summary = a.plan.Summary
	}
	return e, nil
}
