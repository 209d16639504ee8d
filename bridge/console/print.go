package console

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"belay/engine/hostproto"
)

// Visible writes control, invisible and direction characters as code points, so that text from an agent
// can neither move the cursor nor hide anything.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\t' || unicode.IsPrint(r) &&
			!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

// cardLines is how much of each piece of evidence a card shows before the owner asks for all of it.
const cardLines = 30

const containedWork = "edits and commands run without asking if they stay in the sandbox and can be undone"

func printCard(out io.Writer, number int, r hostproto.Request, state hostproto.State) {
	fmt.Fprintf(out, "\a\n[%d] %s\n", number, Visible(r.Summary))
	row := func(label string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			fmt.Fprintf(out, "    %-12s %s\n", label, Visible(text))
		}
	}
	var chain []string
	for _, p := range r.Chain {
		chain = append(chain, fmt.Sprintf("%s (%d)", p.Name, p.PID))
	}
	row("Request", r.ID)
	row("From", strings.Join(chain, " < "))
	row("Risk", r.Classes...)
	row("Because", r.Reason)
	if r.Unisolated {
		row("Warning", "not isolated: it runs outside the sandbox")
	}
	row("Destructive", r.Destructive)
	if g := r.Suggested; g != nil {
		if g.Contained {
			row("Contained", containedWork+` ("contained=off" turns this off)`)
		}
		for _, w := range state.Workspaces {
			if slices.Contains(g.WorkspaceIDs, w.ID) {
				row("Workspace", w.Path)
			}
		}
		row("Permissions", g.Permissions...)
		if g.Shell != "" && !state.Shell {
			row("Shell", g.Shell+`, once you type "shell on"`)
		} else {
			row("Shell", g.Shell)
		}
		row("Origins", g.Origins...)
		row("Devices", g.Devices...)
		row("Packages", g.Packages...)
		row("Chats", g.Conversations...)
		row("Commands", r.Commands...)
	}
	printEvidence(out, r, cardLines)
	row("session", r.Grants)
	row("remember", r.Remembers)
	var answers []string
	for _, choice := range r.Choices {
		answers = append(answers, fmt.Sprintf(`"%s %d"`, choice, number))
	}
	if r.OffersContained {
		row(containedAnswer, containedWork)
		answers = append(answers, fmt.Sprintf(`"%s %d"`, containedAnswer, number))
	}
	fmt.Fprintf(out, "Type %s. A reason can follow a denial.", strings.Join(answers, " or "))
	if more := len(state.Requests) - 1; more > 0 {
		fmt.Fprintf(out, " %d more are waiting.", more)
	}
	fmt.Fprintln(out)
}

// printEvidence puts a bar before each line, so that no line can be mistaken for the console's own.
func printEvidence(out io.Writer, r hostproto.Request, limit int) {
	for _, d := range append(slices.Clone(r.Details), hostproto.Detail{Label: "Diff", Text: r.Diff}) {
		if d.Text == "" {
			continue
		}
		label := d.Label
		lines := strings.Split(strings.TrimSuffix(d.Text, "\n"), "\n")
		for i, line := range lines {
			if i == limit {
				fmt.Fprintf(out, "    %-12s (%d more lines; type \"show\")\n", "", len(lines)-i)
				break
			}
			fmt.Fprintf(out, "    %-12s | %s\n", Visible(label), Visible(line))
			label = ""
		}
	}
}

// PrintEntry prints a registration as most agents' MCP configs hold it.
func PrintEntry(out io.Writer, r hostproto.Registration) {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	type entry struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	_ = encoder.Encode(map[string]map[string]entry{"mcpServers": {"belay": {r.Command, r.Args}}}) // as with every print
}

// PrintPage prints the security page.
func PrintPage(out io.Writer, p hostproto.RulesPage) {
	place := p.Folder
	if place == "" {
		place = "Everywhere"
	}
	fmt.Fprintf(out, "%s\n%s\n", Visible(place), p.Summary)
	for _, row := range p.Rows {
		fmt.Fprintf(out, "\n%-4s  %s (%s, %d tools). %s\n",
			strings.ToUpper(row.State), row.Title, row.Class, row.ToolCount, Visible(row.Why))
		fmt.Fprintf(out, "      May it? %s Does it ask? %s\n", row.May, row.Asks)
		for _, where := range row.Where {
			fmt.Fprintln(out, "     ", Visible(where))
		}
	}
	list := func(title string, rules []hostproto.Rule) {
		for i, rule := range rules {
			if i == 0 {
				fmt.Fprintf(out, "\n%s\n", title)
			}
			fmt.Fprintf(out, "  %s  %s\n", rule.ID, Visible(rule.Text))
		}
	}
	list("Blocks", p.Blocks)
	list("Allowances", p.Allowances)
	list("Allowed destinations", p.AllowedDestinations)
	list("Blocked destinations", p.BlockedDestinations)
	list("Your sensitive patterns", p.Sensitive)
	list("Remembered commands", p.Commands)
	list("Remembered pairings", p.Pairings)
	list("Program allowances", p.Programs)
	list("Added programs", p.Added)
	var grants []hostproto.Rule
	for _, g := range p.Grants {
		grants = append(grants, hostproto.Rule{
			ID: g.ID, Text: fmt.Sprintf("%s, since %s: %s", g.Label, g.Given.Format("15:04"), g.Covers),
		})
	}
	list("Session grants", grants)
}
