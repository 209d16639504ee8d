package levels

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/profiles"
)

// Run is a command line that may do anything its sandbox permits.
type Run struct {
	Verb     string
	External bool   // it talks to another machine
	Outside  string // why it cannot work in the sandbox, or ""
	Changes  bool   // it changes the files that it is given
}

// Permit judges a program on the PATH with any arguments.
func (l *List) Permit(level policy.Level, rules *policy.Rules, name string, args []string) (Run, error) {
	if err := l.Forbids(name); err != nil {
		return Run{}, err
	}
	needed, listed := l.needs(name, rules)
	if !listed {
		return Run{}, fault.LevelDenied.Errorf(
			"%s is on no level's list; the owner can add it to develop or full, and terminal_run has no list", name)
	}
	if !level.AtLeast(needed) {
		return Run{}, fault.LevelDenied.Errorf("%s needs the %s level; this connection is %s", name, needed, level)
	}
	return l.Describe(rules, name, args)
}

// Describe judges the arguments of a program that the level permits, such as one in the workspace.
func (l *List) Describe(rules *policy.Rules, name string, args []string) (Run, error) {
	if err := l.guard(rules, name, args); err != nil {
		return Run{}, err
	}
	rule := l.rule(name)
	if rule == nil {
		return Run{}, nil
	}
	if rule.Shell != "" {
		if at := slices.IndexFunc(args, regexp.MustCompile(rule.Shell).MatchString); at >= 0 {
			return Run{}, startsShell(name, args[at])
		}
	}
	verb, rest := verbOf(rule, args)
	covers := func(verbs string) bool { return verbs == "*" || has(verbs, verb) }
	if rule.Runs == "*" {
		rest = args
	}
	if covers(rule.Runs) {
		if err := l.guardInner(rules, name, rest); err != nil {
			return Run{}, err
		}
	}
	run := Run{Verb: verb, External: covers(rule.External), Changes: rule.Changes}
	if covers(rule.Outside) {
		run.Outside = rule.Reason
	}
	return run, nil
}

func startsShell(name, arg string) error {
	return fault.LevelDenied.Errorf(
		"no level gives a shell or root, and %s would with %q; start the command itself, or use terminal_run",
		name, arg)
}

func verbOf(rule *profiles.ProgramRule, args []string) (verb string, rest []string) {
	for i := 0; i < len(args); i++ {
		if has(rule.Values, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") && !strings.HasPrefix(args[i], "+") {
			return args[i], args[i+1:]
		}
	}
	return "", nil
}

// guardInner judges the command that a runner such as `uv run` is given. Its options are not known here, so
// a word that follows one may be its value or the command: it must pass as both.
func (l *List) guardInner(rules *policy.Rules, runner string, args []string) error {
	for i, arg := range args {
		if arg == "-c" {
			return startsShell(runner, arg)
		}
		if strings.HasPrefix(arg, "-") {
			continue
		}
		maybeValue := i > 0 && strings.HasPrefix(args[i-1], "-") && args[i-1] != "--" &&
			!strings.Contains(args[i-1], "=")
		if err := l.guard(rules, filepath.Base(arg), args[i+1:]); err != nil {
			return err
		}
		optionFollows := i+1 < len(args) && strings.HasPrefix(args[i+1], "-")
		looksLikeProgram := optionFollows && l.rule(filepath.Base(arg)) != nil
		if !maybeValue || looksLikeProgram {
			break
		}
	}
	return nil
}

func (l *List) guard(rules *policy.Rules, name string, args []string) error {
	if l.IsPython(name) && !rules.On(policy.PythonSwitch) && inlinePython(args) {
		return fault.ToolOff.Errorf("%s would run code that is in no file, which needs the python switch; "+
			"put it in a file, or ask the owner to turn the switch on", name)
	}
	return l.Forbids(name)
}

// inlinePython reports whether Python would take its code from an argument or from stdin.
func inlinePython(args []string) bool {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--version", strings.HasPrefix(arg, "--help"):
			return false
		case arg == "--check-hash-based-pycs":
			i++
			continue
		case strings.HasPrefix(arg, "--"):
			continue
		case !strings.HasPrefix(arg, "-"), arg == "-":
			script := filepath.Clean(arg)
			return script == "-" || strings.HasPrefix(script, "/dev/") || strings.HasPrefix(script, "/proc/")
		}
		at := strings.IndexAny(arg, "cimVhWX")
		if at < 0 {
			continue
		}
		value := arg[at+1:]
		if value == "" && strings.ContainsAny(arg[at:], "mWX") && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch arg[at] {
		case 'c', 'i':
			return true
		case 'm':
			return has("code timeit pdb asyncio _pyrepl", value)
		case 'V', 'h':
			return false
		}
	}
	return true
}
