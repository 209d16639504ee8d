package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
)

// Op is a rules.change with what the engine knows of the names in it.
type Op struct {
	hostproto.RuleChange
	Folder        string // the root of WorkspaceID, or "" if none was named
	UserHome      string
	Protected     []string
	Registrations []hostproto.Registration
	// ToolClasses returns a tool's classes, and whether there is such a tool.
	ToolClasses func(name string) ([]policy.Class, bool)
	// LookPath finds a program on the owner's PATH.
	LookPath func(name string) (string, error)

	// Added is the id of the rule that the change added, or of the same rule if it was there already.
	Added string
	// Done says what the change did, for the activity log.
	Done string
}

// op is one value of rules.change's op.
type op struct {
	name    string
	params  string // separated by spaces
	edit    func(*Op, *policy.Rules) error
	warning string // as in Change
}

var errNoSuchRule = errors.New("there is no such rule")

func allOps() []op {
	ops := []op{
		{name: "reset.workspace", params: "workspaceId", edit: resetWorkspace},
		{
			name: "reset.all", edit: resetAll,
			warning: "Delete every rule, session grant and unused profile, and go back to the default settings",
		},
	}
	for _, k := range kinds {
		ops = append(ops, k.ops()...)
	}
	return ops
}

// Change returns the change that the op asks for.
func (o *Op) Change() Change {
	named := slices.DeleteFunc(allOps(), func(candidate op) bool { return candidate.name != o.Op })
	if len(named) == 0 {
		return Change{Edit: func(*policy.Rules) error { return fmt.Errorf("there is no op %q", o.Op) }}
	}
	return Change{Warning: named[0].warning, Edit: func(r *policy.Rules) error {
		err := o.checkParams(named[0])
		if err != nil {
			return err
		}
		// An op that removes may belong to several lists.
		for _, candidate := range named {
			err = candidate.edit(o, r)
			if !errors.Is(err, errNoSuchRule) {
				break
			}
		}
		return err
	}}
}

// checkParams refuses a parameter that belongs to another op, since ignoring it would change more than was meant.
func (o *Op) checkParams(declared op) error {
	encoded, err := json.Marshal(o.RuleChange)
	if err != nil {
		return err
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &given); err != nil {
		return err
	}
	params := strings.Fields(declared.params)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name == "op" || slices.Contains(params, name) {
			continue
		}
		if len(params) == 0 {
			return fmt.Errorf("%s has no parameter %s; it takes none", o.Op, name)
		}
		return fmt.Errorf("%s has no parameter %s; it takes %s", o.Op, name, strings.Join(params, ", "))
	}
	return nil
}

func (o *Op) needFolder() error {
	if o.Folder == "" {
		return fmt.Errorf("%s needs a workspaceId", o.Op)
	}
	return nil
}

func resetWorkspace(o *Op, r *policy.Rules) error {
	if err := o.needFolder(); err != nil {
		return err
	}
	for _, k := range kinds {
		k.resetFolder(r, o.Folder)
	}
	o.Done = "reset the rules in " + o.Folder
	return nil
}

// resetAll keeps the profiles that are in use, because their agents could call nothing without them.
func resetAll(o *Op, r *policy.Rules) error {
	inUse := slices.DeleteFunc(r.Profiles, func(p policy.Profile) bool { return len(o.usersOf(p.Name)) == 0 })
	*r = policy.Rules{Profiles: inUse}
	o.Done = "reset all rules"
	return nil
}
