// Package tool is how a tool is declared. Its schema, its reference entry, its approval card and its row
// on the security page all derive from that one declaration.
package tool

import (
	"context"
	"encoding/json"
	"reflect"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

// Prefix starts every tool's name in MCP. Inside Belay names go without it.
const Prefix = "belay_"

// Needs is what a session must have before a tool can be planned.
type Needs int

// What a tool needs, from the most.
const (
	NeedsWorkspace Needs = iota // Call.Workspace is set, from the workspaceId argument or the session
	NeedsPairing
	NeedsNothing
)

// Spec describes a tool.
type Spec struct {
	Name        string
	Description string
	Permission  policy.Permission // "" if any paired session may call it
	// Classes are all the classes that the tool's plans can have, those that Decide adds included.
	Classes []policy.Class
	Switch  string // policy.ShellSwitch or policy.PythonSwitch, if the tool is behind one
	Needs   Needs
	// ReadOnly tools change nothing. They work at the observe level, and are operations only if they ask.
	ReadOnly bool
	// AtObserve opens a tool that is not ReadOnly to the observe level.
	AtObserve bool
	// Waits lists waitMs for a ReadOnly tool that blocks for up to Call.Wait.
	Waits bool
	// Immediate keeps a tool that is not ReadOnly from being an operation itself.
	Immediate bool
}

// Tool is a declared tool.
type Tool struct {
	Spec
	Area   string // set when the catalogue is put together
	Schema *Schema
	plan   func(context.Context, *Call, map[string]any) (*Plan, error)
}

// New declares a tool whose arguments are the fields of In; see Schema for their tags.
//
// plan says what the call would do and does none of it: it also runs for policy_explain, and again after
// an approval. It runs before paths are judged, so its errors must not depend on a file's content.
func New[In any](spec Spec, plan func(ctx context.Context, call *Call, in In) (*Plan, error)) *Tool {
	return &Tool{
		Spec:   spec,
		Schema: schemaOf(reflect.TypeFor[In]()),
		plan: func(ctx context.Context, call *Call, values map[string]any) (*Plan, error) {
			var in In
			// What was validated is what is decoded: not the agent's spelling, with its 3.0 or its twice-given keys.
			clean, _ := json.Marshal(values) // they came from JSON
			if err := json.Unmarshal(clean, &in); err != nil {
				return nil, fault.InvalidArgument.Errorf("%v", err)
			}
			return plan(ctx, call, in)
		},
	}
}

// Plan plans a call whose arguments have passed Validate.
func (t *Tool) Plan(ctx context.Context, call *Call, arguments Arguments) (*Plan, error) {
	return t.plan(ctx, call, arguments.values)
}

// Policy returns what policy needs to know of the tool.
func (t *Tool) Policy() policy.Tool {
	level := policy.Develop
	if t.ReadOnly || t.AtObserve {
		level = policy.Observe
	}
	return policy.Tool{Name: t.Name, Permission: t.Permission, Level: level, Switch: t.Switch}
}
