package console

import (
	"context"
	"errors"
	"fmt"

	"belay/engine/hostproto"
)

func (c *Console) rules(ctx context.Context, verb, first, rest string) error {
	var layout hostproto.Layout
	if err := c.call(ctx, "layout.get", nil, &layout); err != nil {
		return err
	}
	if verb == "rules" {
		var page hostproto.RulesPage
		if err := c.call(ctx, "rules.page", map[string]string{"workspaceId": layout.Selected}, &page); err != nil {
			return err
		}
		PrintPage(c.out, page)
		return nil
	}
	change, err := parseRuleChange(verb, first, rest, layout.Selected)
	if err != nil {
		return err
	}
	return c.do(ctx, "rules.change", change, "Done.")
}

// parseRuleChange reads a typed command. workspaceID is the selected workspace, for a rule that holds in one folder.
func parseRuleChange(verb, first, rest, workspaceID string) (hostproto.RuleChange, error) {
	switch verb {
	case "mode":
		return hostproto.RuleChange{Op: "mode.set", Mode: first, WorkspaceID: workspaceID}, nil
	case "block":
		return hostproto.RuleChange{Op: "block.add", Class: first, Pattern: rest, WorkspaceID: workspaceID}, nil
	case "forget":
		return hostproto.RuleChange{Op: "pairing.forget", ID: first}, nil
	case "unblock":
		return hostproto.RuleChange{Op: "block.remove", ID: first}, nil
	case "destination":
		return parseDestinationChange(first, rest, workspaceID)
	}
	if verb == "network" && (first == "open" || first == "filtered") {
		return hostproto.RuleChange{Op: "network.open", On: new(first == "open"), WorkspaceID: workspaceID}, nil
	}
	if first != "on" && first != "off" {
		return hostproto.RuleChange{}, fmt.Errorf("type %s on, or %s off", verb, verb)
	}
	on := new(first == "on")
	switch verb {
	case "shell", "python":
		return hostproto.RuleChange{Op: "switch.set", Name: verb, On: on}, nil
	case "sandbox", "network":
		return hostproto.RuleChange{Op: verb + ".set", On: on, WorkspaceID: workspaceID}, nil
	}
	return hostproto.RuleChange{Op: verb + ".set", On: on}, nil
}

func parseDestinationChange(action, rest, workspaceID string) (hostproto.RuleChange, error) {
	switch action {
	case "allow", "block":
		return hostproto.RuleChange{Op: "network." + action, Pattern: rest, WorkspaceID: workspaceID}, nil
	case "remove":
		return hostproto.RuleChange{Op: "network.remove", ID: rest}, nil
	}
	return hostproto.RuleChange{},
		errors.New("type destination allow PATTERN, destination block PATTERN or destination remove ID")
}
