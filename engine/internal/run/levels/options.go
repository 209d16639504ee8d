package levels

import (
	"fmt"
	"strings"

	"belay/profiles"
)

// option is one option as it was understood.
type option struct {
	name     string // in full
	value    string
	hasValue bool
}

// parsed is a command line taken apart by a rule's permitted options.
type parsed struct {
	options  []option
	operands []string
	dashes   int // how many operands came before --, or -1 without it
}

func notPermitted(word string) error {
	return fmt.Errorf("%s is not among its permitted options", word)
}

// parse reads arguments as getopt_long does, and fails at the first option that is not permitted.
func parse(rule *profiles.Reading, args []string) (*parsed, error) {
	p := &parsed{dashes: -1}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		var err error
		switch {
		case arg == "--":
			p.dashes = len(p.operands)
			p.operands = append(p.operands, args...)
			return p, nil
		case len(arg) < 2 || arg[0] != '-':
			p.operands = append(p.operands, arg)
			continue
		case arg[1] == '-':
			err = p.long(rule, arg)
		case has(rule.Flags, "-#") && strings.Trim(arg[1:], "0123456789") == "":
			p.options = append(p.options, option{name: arg})
		default:
			err = p.parseShortOptions(rule, arg)
		}
		if err != nil {
			return nil, err
		}
		if last := &p.options[len(p.options)-1]; !last.hasValue && needsValue(rule, last.name) {
			if len(args) == 0 {
				return nil, fmt.Errorf("%s lacks its value", last.name)
			}
			last.value = args[0]
			last.hasValue = true
			args = args[1:]
		}
	}
	return p, nil
}

func needsValue(rule *profiles.Reading, name string) bool {
	return has(rule.Values, name) || has(rule.Files, name)
}

func (p *parsed) long(rule *profiles.Reading, arg string) error {
	written, value, hasValue := strings.Cut(arg, "=")
	var names []string
	for name := range strings.FieldsSeq(
		strings.Join([]string{rule.Flags, rule.Values, rule.Optional, rule.Files}, " ")) {
		if name == written {
			names = []string{name}
			break
		}
		if rule.Syntax == "" && len(written) > 2 && strings.HasPrefix(name, written) {
			names = append(names, name)
		}
	}
	if len(names) != 1 || hasValue && has(rule.Flags, names[0]) {
		return notPermitted(written)
	}
	p.options = append(p.options, option{names[0], value, hasValue})
	return nil
}

func (p *parsed) parseShortOptions(rule *profiles.Reading, arg string) error {
	for i := 1; i < len(arg); i++ {
		switch name, rest := "-"+arg[i:i+1], arg[i+1:]; {
		case has(rule.Flags, name) && name != "-#":
			p.options = append(p.options, option{name: name})
		case needsValue(rule, name), has(rule.Optional, name):
			p.options = append(p.options, option{name, rest, rest != ""})
			return nil
		default:
			return notPermitted(strings.ToValidUTF8(name, "?"))
		}
	}
	return nil
}

// words spells an option so that no program can read it in another way. Git's filter wants a value attached.
func (o option) words(rule *profiles.Reading) []string {
	switch {
	case !o.hasValue:
		return []string{o.name}
	case strings.HasPrefix(o.name, "--"):
		return []string{o.name + "=" + o.value}
	case o.value != "" && (rule.Verbs != "" || has(rule.Optional, o.name)):
		return []string{o.name + o.value}
	}
	return []string{o.name, o.value}
}

// parseFind reads find's own grammar: paths, and then an expression of whole words.
func parseFind(rule *profiles.Reading, args []string) (*parsed, error) {
	p := &parsed{}
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && !has(rule.Flags, args[0]) {
		p.operands = append(p.operands, args[0])
		args = args[1:]
	}
	for ; len(args) > 0; args = args[1:] {
		o := option{name: args[0]}
		if needsValue(rule, o.name) && len(args) > 1 {
			o.value = args[1]
			o.hasValue = true
			args = args[1:]
		} else if !has(rule.Flags, o.name) {
			return nil, notPermitted(o.name)
		}
		p.options = append(p.options, o)
	}
	return p, nil
}
