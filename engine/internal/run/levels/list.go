// Package levels judges an argument list against the three levels, whose rules are data in profiles.
// It is pure: finding the program on disk is left to the caller.
package levels

import (
	"runtime"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/profiles"
)

// List is the levels on one OS.
type List struct {
	forbidden map[string]*profiles.Never
	readOnly  map[string][]*profiles.Reading
	programs  map[string]*profiles.ProgramRule
	harmless  string
}

// ForThisSystem returns the levels on this machine.
var ForThisSystem = sync.OnceValue(func() *List { return On(runtime.GOOS) })

// On returns the levels on an OS.
func On(goos string) *List {
	l := &List{
		forbidden: map[string]*profiles.Never{}, readOnly: map[string][]*profiles.Reading{},
		programs: map[string]*profiles.ProgramRule{}, harmless: profiles.Levels().Harmless,
	}
	for _, data := range []profiles.LevelData{profiles.Levels(), profiles.LevelsOn(goos)} {
		for _, rule := range data.Never {
			for name := range strings.FieldsSeq(rule.Names) {
				l.forbidden[name] = &rule
			}
		}
		for _, rule := range data.Readings {
			for name := range strings.FieldsSeq(rule.Names) {
				l.readOnly[name] = append(l.readOnly[name], &rule)
			}
		}
		for _, rule := range data.Programs {
			for name := range strings.FieldsSeq(rule.Names) {
				l.programs[name] = &rule
			}
		}
	}
	return l
}

// Commands returns what a level may start, sorted. Where only some verbs of a program are open, it names those.
func (l *List) Commands(level policy.Level, rules *policy.Rules) (commands []string) {
	for name, readings := range l.readOnly {
		for _, reading := range readings {
			if reading.Verbs == "" || level != policy.Observe {
				commands = append(commands, name)
				continue
			}
			for verb := range strings.FieldsSeq(reading.Verbs) {
				commands = append(commands, name+" "+verb)
			}
		}
	}
	for name := range l.programs {
		commands = append(commands, name)
	}
	for _, added := range rules.Added {
		commands = append(commands, added.Name)
	}
	commands = slices.DeleteFunc(commands, func(command string) bool {
		name, _, _ := strings.Cut(command, " ")
		if level == policy.Observe {
			return l.readOnly[name] == nil || command == name && l.readOnly[name][0].Verbs != ""
		}
		needed, listed := l.needs(name, rules)
		return !listed || !level.AtLeast(needed) || l.Forbids(name) != nil
	})
	slices.Sort(commands)
	return slices.Compact(commands)
}

// needs returns the lowest level that starts a program with any arguments.
func (l *List) needs(name string, rules *policy.Rules) (level policy.Level, listed bool) {
	if rule := l.rule(name); rule != nil {
		level = policy.Level(rule.Level)
	} else if l.readOnly[name] != nil {
		level = policy.Develop
	}
	for _, added := range rules.Added {
		if added.Name == name && level != policy.Develop && added.Level.AtLeast(policy.Develop) {
			level = added.Level
		}
	}
	return level, level != ""
}

func (l *List) rule(name string) *profiles.ProgramRule {
	if rule := l.programs[name]; rule != nil {
		return rule
	}
	return l.programs[unversioned(name)]
}

// unversioned turns python3.12 into python, and gcc-13 into gcc.
func unversioned(name string) string { return strings.TrimRight(name, "0123456789.-") }

// Forbids returns the refusal for a program that no level starts, and nil for any other.
func (l *List) Forbids(name string) error {
	folded := strings.ToLower(name) // a Mac finds bash under BASH
	rule := l.forbidden[folded]
	if rule == nil {
		rule = l.forbidden[unversioned(folded)]
	}
	if rule == nil {
		return nil
	}
	return fault.LevelDenied.Errorf("no level starts %s, because %s; %s", name, rule.Reason, rule.Instead)
}

// Watched returns the programs whose copies must be known for what they are: those that no level starts,
// and Python.
func (l *List) Watched() []string {
	names := []string{"python3", "python"}
	for name := range l.forbidden {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Reads reports whether a program has a form that only reads.
func (l *List) Reads(name string) bool { return l.readOnly[name] != nil }

// IsPython reports whether a name is that of a Python interpreter.
func (l *List) IsPython(name string) bool {
	return has("python pypy", unversioned(strings.ToLower(name)))
}

// Harmless reports whether setting a variable leaves a command the same command.
func (l *List) Harmless(variable string) bool { return has(l.harmless, variable) }

func has(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
