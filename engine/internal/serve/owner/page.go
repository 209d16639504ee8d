package owner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
	"belay/profiles"
)

// anyFolder stands for a folder that has no rules of its own, on the page for everywhere.
const anyFolder = "/\x01"

// pageMaker computes the security page.
type pageMaker struct {
	rules      *policy.CompiledRules
	subject    *policy.Subject
	tools      []*tool.Tool
	unisolated bool
}

func (o owner) page(_ context.Context, in inWorkspace) (hostproto.RulesPage, error) {
	folder, err := o.folder(in.WorkspaceID)
	if err != nil {
		return hostproto.RulesPage{}, err
	}
	current := o.Rules.Current()
	place := cmp.Or(folder, anyFolder)
	m := pageMaker{
		rules: current, tools: o.Gate.Tools(), unisolated: !o.Launcher.Isolated() || !current.Sandboxed(place),
		subject: &policy.Subject{
			Paired: true, Level: policy.Full, Profile: profiles.All, Permissions: policy.Full.Permissions(),
			Folder: place, Roots: []string{place}, Known: o.Layout.Known(),
		},
	}
	page := m.lists()
	page.Folder, page.Grants = folder, o.Sessions.Grants(folder)
	for _, class := range policy.Classes {
		page.Rows = append(page.Rows, m.row(class, &page))
	}
	page.Summary = summary(&page)
	return page, nil
}

// row asks policy.Decide about every tool of a class. The row is off if all are denied, and otherwise
// asks if any would.
func (m pageMaker) row(class policy.Class, page *hostproto.RulesPage) hostproto.Row {
	row := hostproto.Row{Class: string(class), Title: class.Title(), Tools: []hostproto.ToolSwitch{}}
	decision := policy.Decision{Verdict: policy.Deny, Precedence: policy.BySwitch}
	usable := 0
	for _, t := range m.tools {
		if !slices.Contains(t.Classes, class) {
			continue
		}
		row.Tools = append(row.Tools, m.toolSwitch(t))
		d := m.decideForAnyPath(t, class)
		decision = decisionToShow(decision, d)
		if d.Verdict != policy.Deny {
			usable++
		}
	}
	row.ToolCount, row.Where = len(row.Tools), m.where(class, page)
	row.May = fmt.Sprintf("Yes, with %d of its %d tools.", usable, row.ToolCount)
	firstLetter := min(1, len(decision.Reason))
	row.Why = strings.ToUpper(decision.Reason[:firstLetter]) + decision.Reason[firstLetter:] + "."
	switch {
	case decision.Verdict == policy.Deny:
		row.State = "off"
		row.May = "No."
		row.Asks = "It is refused without asking."
		row.Why = "None of its tools is switched on."
		if decision.Precedence == policy.ByBlock {
			row.Why = "A block covers every path."
		}
	case decision.Verdict == policy.Run:
		row.State, row.Asks = "runs", "No."
	case decision.Precedence == policy.BySmart:
		row.State, row.Why = "asks", "Smart mode asks before "+class.Activity()+"."
		row.Asks = "Yes, unless an allowance, a remembered command or a session grant covers the call."
	default:
		row.State, row.Asks = "asks", "Yes, every time."
	}
	return row
}

// decideForAnyPath judges a tool at two paths that only a pattern for every path would both match.
func (m pageMaker) decideForAnyPath(t *tool.Tool, class policy.Class) (d policy.Decision) {
	for i, rel := range []string{"/\x02", "/\x03/\x04/\x05/\x06"} {
		path := strings.TrimSuffix(m.subject.Folder, "/") + rel
		effect := policy.Effect{Paths: []policy.Access{{Class: class, Written: path, Real: path}}}
		if class == policy.Execute {
			effect = policy.Effect{
				Commands: []policy.Command{{Argv: []string{"\x07"}, Dir: path}}, Unisolated: m.unisolated,
			}
		}
		if there := policy.Decide(m.rules, m.subject, t.Policy(), &effect); i == 0 {
			d = there
		} else {
			d = decisionToShow(d, there)
		}
	}
	return d
}

// decisionToShow returns the decision that a row has to show: asking before running before any denial.
func decisionToShow(a, b policy.Decision) policy.Decision {
	rank := map[policy.Verdict]int{policy.Deny: 0, policy.Run: 1, policy.Ask: 2}
	if rank[b.Verdict] > rank[a.Verdict] || a.Verdict == policy.Deny && b.Precedence > a.Precedence {
		return b
	}
	return a
}

func (m pageMaker) where(class policy.Class, page *hostproto.RulesPage) []string {
	where := m.reach(class, page)
	concerns := func(rule hostproto.Rule) bool {
		return policy.Class(rule.Class).AlsoBlocks(class) || slices.ContainsFunc(m.tools, func(t *tool.Tool) bool {
			return t.Name == rule.Tool && slices.Contains(t.Classes, class)
		})
	}
	for _, block := range page.Blocks {
		if concerns(block) {
			where = append(where, "Blocked: "+block.Text)
		}
	}
	for _, allowance := range page.Allowances {
		if (class == policy.Read || class == policy.Change) && concerns(allowance) {
			where = append(where, "Allowed: "+allowance.Text)
		}
	}
	return where
}

func summary(page *hostproto.RulesPage) string {
	groups := map[string][]string{}
	for _, row := range page.Rows {
		groups[row.State] = append(groups[row.State], policy.Class(row.Class).Activity())
	}
	var clauses []string
	for _, group := range []struct{ state, verb string }{
		{"runs", "go ahead with"}, {"asks", "ask before"}, {"off", "are refused"},
	} {
		actions := groups[group.state]
		if len(actions) == len(page.Rows) {
			clauses = append(clauses, group.verb+" everything")
		} else if len(actions) > 0 {
			clauses = append(clauses, group.verb+" "+joinWithAnd(actions))
		}
	}
	mode := policy.Mode(page.Mode).Title()
	if page.YOLO {
		mode = "YOLO"
	}
	return fmt.Sprintf("With %s, agents %s.", mode, strings.Join(clauses, "; they "))
}

func joinWithAnd(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func (m pageMaker) toolSwitch(t *tool.Tool) hostproto.ToolSwitch {
	return hostproto.ToolSwitch{
		Name: t.Name, Area: t.Area, Description: t.Description, On: m.rules.On(t.Name), Behind: t.Switch,
	}
}

// lists returns a page with the stored rules that apply to the folder.
func (m pageMaker) lists() hostproto.RulesPage {
	b, folder := m.rules, m.subject.Folder
	page := hostproto.RulesPage{
		Mode: string(b.Mode(folder)), YOLO: b.YOLO, Sandbox: b.Sandboxed(folder), Network: b.Networked(folder),
		NetworkOpen: b.NetworkOpened(folder),
		Switches: map[string]bool{
			policy.ShellSwitch: b.On(policy.ShellSwitch), policy.PythonSwitch: b.On(policy.PythonSwitch),
		},
		BuiltinSensitive: profiles.Paths().Sensitive,
	}
	all := hostproto.Profile{Name: profiles.All, Builtin: true}
	for _, t := range m.tools {
		page.Tools, all.Tools = append(page.Tools, m.toolSwitch(t)), append(all.Tools, t.Name)
	}
	page.Profiles = []hostproto.Profile{all}
	for _, name := range slices.Sorted(maps.Keys(profiles.Agents())) {
		page.Profiles = append(page.Profiles, hostproto.Profile{
			Name: name, Tools: profiles.Agents()[name], Builtin: true,
		})
	}
	rules.FillLists(&page, &b.Rules, folder)
	return page
}

// reach says how far a class goes when no block or allowance applies.
func (m pageMaker) reach(class policy.Class, page *hostproto.RulesPage) []string {
	const granted = "In the workspaces granted to the session; never in Belay's own files."
	switch class {
	case policy.Sensitive:
		return []string{granted, "Paths that match " + strings.Join(m.rules.SensitivePatterns(), "  ")}
	case policy.External:
		lines := []string{"The remotes, sites and providers that each call names."}
		for _, rule := range page.BlockedDestinations {
			lines = append(lines, "Blocked: "+rule.Text)
		}
		return lines
	case policy.Execute:
		return []string{m.commandsReach(page)}
	default:
		return []string{granted}
	}
}

func (m pageMaker) commandsReach(page *hostproto.RulesPage) string {
	switch {
	case m.unisolated:
		return "Not isolated: a program can do whatever you can."
	case !page.Network:
		return "In the sandbox: it writes only to the workspace, and has no network."
	case page.NetworkOpen:
		return "In the sandbox: it writes only to the workspace, and can reach any destination."
	}
	return "In the sandbox: it writes only to the workspace, and reaches only allowed destinations."
}
