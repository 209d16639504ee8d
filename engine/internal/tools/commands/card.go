package commands

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/tool"
)

const (
	maxSummary = 200
	maxWord    = 80 // a longer argument is text, which the activity log must not hold
)

const arbitraryCodeNote = "it can run arbitrary code, but change only the workspace and temporary folders"

func (r *request) summary() string {
	var words []string
	for _, arg := range r.argv {
		switch {
		case len(arg) > maxWord || strings.Contains(arg, "\n"):
			arg = "…"
		case arg == "" || strings.ContainsAny(arg, " \t\"'"):
			arg = strconv.Quote(arg)
		}
		words = append(words, arg)
	}
	line, _ := redact.Text(strings.Join(words, " "))
	if r.dir.Real != r.call.Workspace.Path {
		return "run " + clip.Line(line, maxSummary) + " in " + r.call.Name(r.dir.Written)
	}
	return "run " + clip.Line(line, maxSummary)
}

// details says how a command is confined, and shows what its argv does not. outside is why this program
// cannot be sandboxed, and inside what it can do if it is.
func (c *commands) details(r *request, plan *tool.Plan, outside, inside string) []hostproto.Detail {
	isolation := "In the sandbox: " + inside + "."
	if plan.Unisolated {
		isolation = "Not isolated: it can run arbitrary code with all your rights (" +
			c.whyUnisolated(r.call, outside) + ")."
	}
	details := []hostproto.Detail{{Label: "Isolation", Text: isolation}}
	if len(r.env) > 0 {
		details = append(details, hostproto.Detail{Label: "Variables", Text: strings.Join(r.env, "\n")})
	}
	if r.stdin != "" {
		details = append(details, hostproto.Detail{Label: "Input", Text: r.stdin})
	}
	return details
}

func (c *commands) whyUnisolated(call *tool.Call, outside string) string {
	switch {
	case !call.Rules.Sandboxed(call.Workspace.Path):
		return "the sandbox is off for this folder"
	case !c.launcher.Isolated():
		return "this machine has no sandbox"
	}
	return cmp.Or(outside, "you allowed this program to run outside")
}

// withScript adds the AppleScript that osascript would run. The gate reads a card's evidence again after
// the answer, so a script file that changed meanwhile voids the approval.
func withScript(details []hostproto.Detail, r *request, p program) tool.Evidence {
	if p.name != "osascript" {
		return tool.Evidence{Details: details}
	}
	lines, args := scriptLines(r.argv[1:])
	script := cmp.Or(strings.Join(lines, "\n"), r.stdin)
	if len(lines) == 0 && len(args) > 0 && args[0] != "-" {
		script = "(" + args[0] + " is outside the workspace, and is not shown)"
		if file, err := resolveOperand(r.call, r.dir.Real, args[0]); err == nil && file.Root != "" {
			script = paths.ReadStart(file.Real, maxInput)
		}
	}
	revision := fmt.Sprintf("%x", sha256.Sum256([]byte(script)))
	if !utf8.ValidString(script) || strings.ContainsRune(script, 0) {
		script = "(a compiled script, which cannot be shown; open it in Script Editor)"
	}
	return tool.Evidence{
		Details: append(slices.Clip(details), hostproto.Detail{Label: "Script", Text: script}), Revision: revision,
	}
}

// automationHint explains macOS's refusal to let Belay send Apple Events.
func automationHint(program, output string) string {
	if !slices.Contains([]string{"osascript", "shortcuts", "open"}, program) || !strings.Contains(output, "-1743") {
		return ""
	}
	return "macOS does not let Belay control that app. The owner can allow it in System Settings > Privacy & " +
		"Security > " +
		"Automation > Belay; then run the command again."
}

// scriptLines returns the lines that osascript is given with -e, and the arguments after its options.
func scriptLines(args []string) (lines, rest []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option, value := args[0][:2], args[0][2:]
		args = args[1:]
		takesValue := strings.ContainsAny(option, "els")
		if takesValue && value == "" && len(args) > 0 {
			value = args[0]
			args = args[1:]
		}
		if option == "-e" {
			lines = append(lines, value)
		}
	}
	return lines, args
}
