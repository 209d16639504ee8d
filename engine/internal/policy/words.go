package policy

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"belay/engine/internal/base/clip"
)

// Title names a class as the security page does.
func (c Class) Title() string {
	return map[Class]string{
		Read: "Read", Sensitive: "Read sensitive data", Change: "Change", Overwrite: "Change with no way back",
		Execute: "Run programs", External: "Reach outside this machine",
	}[c]
}

// Activity names a class as an activity.
func (c Class) Activity() string {
	return map[Class]string{
		Read: "reading", Sensitive: "reading sensitive data", Change: "changes", Overwrite: "changes with no way back",
		Execute: "running programs", External: "reaching outside this machine",
	}[c]
}

// Title names a mode as the interface does.
func (m Mode) Title() string {
	return map[Mode]string{AlwaysAsk: "Always ask", Smart: "Smart", Auto: "Auto"}[m]
}

// SwitchTitle names a switch as the interface does.
func SwitchTitle(name string) string {
	switch name {
	case ShellSwitch:
		return "terminals"
	case PythonSwitch:
		return "Python"
	}
	return "the tool " + name
}

// QuoteArgv writes an argument list on one line, quoting whatever could be misread.
func QuoteArgv(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = word
		if word == "" || strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsPrint(r) || strings.ContainsRune(" \"'\\$`;&|<>()*?#", r)
		}) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

func inFolder(folder string) string {
	if folder == "" {
		return "in all folders"
	}
	return "in " + folder
}

func (r PathRule) String() string {
	what := r.Class.Activity()
	if r.Tool != "" {
		what = "belay_" + r.Tool
	}
	if strings.HasPrefix(r.Pattern, "/") {
		return fmt.Sprintf("%s at %s", what, r.Pattern) // it names its own place, whichever page it was added on
	}
	return fmt.Sprintf("%s at %s %s", what, r.Pattern, inFolder(r.Folder))
}

func (p SensitivePattern) String() string { return p.Pattern }

func (r Remembered) String() string { return fmt.Sprintf("`%s` in %s", QuoteArgv(r.Argv), r.Dir) }

func (p ProgramAllowance) String() string {
	var may []string
	if p.Unisolated {
		may = append(may, "run outside the sandbox")
	}
	if len(p.Writable) > 0 {
		may = append(may, "write to "+strings.Join(p.Writable, ", "))
	}
	return fmt.Sprintf("%s may %s, %s", p.Program, strings.Join(may, " and "), inFolder(p.Folder))
}

func (a AddedProgram) String() string { return fmt.Sprintf("%s at the %s level", a.Name, a.Level) }

// String completes "For this session, allow …".
func (g SessionGrant) String() string {
	switch {
	case g.Destination.Name != "":
		return "connections to " + g.Destination.String()
	case g.Contained:
		return "contained work: edits and commands that stay in the sandbox and can be undone"
	case g.Scope != "":
		return g.Scope
	case g.Path != "" && g.Class == Sensitive:
		return "access to the sensitive file " + g.Path
	case g.Path != "":
		return "all changes to " + g.Path + ", also moving and deleting it"
	case g.Exact && g.Dir != g.Folder:
		return "exactly `" + QuoteArgv(g.Prefix) + "` in " + g.Dir
	case g.Exact:
		return "exactly `" + QuoteArgv(g.Prefix) + "`"
	case g.Prefix != nil:
		return "`" + QuoteArgv(g.Prefix) + "` with any arguments but destructive ones, in any folder of this workspace"
	}
	return "all changes to files in this workspace, also moving and deleting them"
}

func (n need) describe(s *Subject) string {
	switch {
	case n.command != nil:
		return "running `" + clip.Line(QuoteArgv(n.command.Argv), 200) + "`"
	case n.access == nil:
		return n.class.Activity()
	case n.class == Sensitive:
		return "touching " + s.name(n.access.Real) + ", which matches a sensitive pattern"
	case n.class == Execute:
		return "writing " + s.name(n.access.Real) + ", which runs by itself later"
	case n.class == Overwrite:
		return "changing " + s.name(n.access.Real) + " with no way back"
	}
	return "changing " + s.name(n.access.Real)
}
