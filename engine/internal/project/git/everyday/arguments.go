package everyday

import (
	"slices"
	"strings"
)

// arguments are a verb's options and other words.
type arguments struct {
	options []option
	words   []string
}

type option struct {
	name, value string
	hasValue    bool
}

// split reads arguments as Git does. valued are the options whose value may be the next argument.
func split(args []string, valued ...string) (a arguments) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			a.words = append(a.words, args[i+1:]...)
			return a
		case len(arg) < 2 || arg[0] != '-':
			a.words = append(a.words, arg)
			continue
		case arg[1] == '-':
			name, value, hasValue := strings.Cut(arg, "=")
			a.options = append(a.options, option{name, value, hasValue})
		default:
			a.addLetters(arg[1:], valued)
		}
		last := &a.options[len(a.options)-1]
		if !last.hasValue && slices.Contains(valued, last.name) && i+1 < len(args) {
			i++
			last.value, last.hasValue = args[i], true
		}
	}
	return a
}

func (a *arguments) addLetters(letters string, valued []string) {
	for at := range len(letters) {
		name := "-" + letters[at:at+1]
		rest := letters[at+1:]
		if slices.Contains(valued, name) {
			a.options = append(a.options, option{name, rest, rest != ""})
			return
		}
		a.options = append(a.options, option{name: name})
	}
}

func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return slices.Contains(names, o.name) })
}

// only reports whether every option is among these.
func (a arguments) only(names ...string) bool {
	return !slices.ContainsFunc(a.options, func(o option) bool { return !slices.Contains(names, o.name) })
}

// value returns the last value of an option with any of these names.
func (a arguments) value(names ...string) string {
	for _, o := range slices.Backward(a.options) {
		if slices.Contains(names, o.name) {
			return o.value
		}
	}
	return ""
}

// word returns a word, or "" if there are too few.
func (a arguments) word(i int) string {
	if i < len(a.words) {
		return a.words[i]
	}
	return ""
}

// optionsWithout writes the options out again, except some.
func (a arguments) optionsWithout(names ...string) (args []string) {
	for _, o := range a.options {
		switch {
		case slices.Contains(names, o.name):
		case !o.hasValue:
			args = append(args, o.name)
		case strings.HasPrefix(o.name, "--"):
			args = append(args, o.name+"="+o.value)
		default:
			args = append(args, o.name, o.value)
		}
	}
	return args
}
