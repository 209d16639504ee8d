package levels

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/profiles"
)

// ReadOnlyCommand is a command line that only reads.
type ReadOnlyCommand struct {
	*profiles.Reading
	// Args are the arguments to run it with. Options are split, written in full and put first, so the
	// program cannot understand anything but what was judged.
	Args []string
	// Operands and Inputs are the files that it names, as operands and in options.
	Operands, Inputs []string
	// Dirs are the folders that git -C moves through.
	Dirs []string
}

// ErrNotReadOnly is Read's error for a command that has no read-only form at all.
var ErrNotReadOnly = errors.New("it has no read-only form")

// Read takes a command line as one of the observe level, or says why it is not.
func (l *List) Read(name string, args []string) (*ReadOnlyCommand, error) {
	rules := l.readOnly[name]
	if len(rules) == 0 {
		return nil, ErrNotReadOnly
	}
	r := &ReadOnlyCommand{Reading: rules[0]}
	if r.Verbs != "" {
		args = r.skipGitOptions(args)
		if len(args) == 0 {
			return nil, errors.New("it names no subcommand")
		}
		at := slices.IndexFunc(rules, func(rule *profiles.Reading) bool { return has(rule.Verbs, args[0]) })
		if at < 0 {
			return nil, fmt.Errorf("%s is not one of its read-only forms", args[0])
		}
		r.Reading = rules[at]
		r.Args = []string{args[0]}
		args = args[1:]
	}
	var p *parsed
	var err error
	switch r.Syntax {
	case "text":
		p = &parsed{operands: args, dashes: -1}
	case "find":
		p, err = parseFind(r.Reading, args)
	default:
		p, err = parse(r.Reading, args)
	}
	if err != nil {
		return nil, err
	}
	if err := r.sortOperands(p); err != nil {
		return nil, err
	}
	r.buildArgs(p, args)
	return r, graphConflict(r.Args, p)
}

func (r *ReadOnlyCommand) skipGitOptions(args []string) []string {
	for {
		switch {
		case len(args) > 0 && has("--no-pager -P --no-optional-locks", args[0]):
			args = args[1:]
		case len(args) > 1 && args[0] == "-C":
			r.Dirs, args = append(r.Dirs, args[1]), args[2:]
		default:
			return args
		}
	}
}

// sortOperands tells the files from the other operands, and checks those.
func (r *ReadOnlyCommand) sortOperands(p *parsed) error {
	words, form := p.operands, r.Words
	if r.Words == "" {
		scripted := r.Script != "" && !slices.ContainsFunc(p.options, func(o option) bool {
			return has(r.ScriptFrom, o.name)
		})
		words, form = nil, r.Script
		if scripted && len(p.operands) > 0 {
			words = p.operands[:1]
		}
		r.Operands = p.operands[len(words):]
	}
	for _, word := range words {
		matched, err := regexp.MatchString(`\A(?:`+form+`)\z`, word)
		wronglyEmpty := word == "" && r.Words != "" && r.Syntax != "text"
		if err != nil || !matched || wronglyEmpty {
			return fmt.Errorf("the operand %q is not of a permitted form", word)
		}
	}
	if r.MaxFiles > 0 && len(r.Operands) > r.MaxFiles {
		return fmt.Errorf("it has more than %d operands", r.MaxFiles)
	}
	for _, o := range p.options {
		if has(r.Files, o.name) {
			r.Inputs = append(r.Inputs, o.value)
		}
	}
	return nil
}

func (r *ReadOnlyCommand) buildArgs(p *parsed, written []string) {
	if r.Syntax == "text" || r.Syntax == "find" {
		r.Args = written
		return
	}
	r.Args = append(r.Args, strings.Fields(r.Always)...)
	for _, o := range p.options {
		r.Args = append(r.Args, o.words(r.Reading)...)
	}
	switch dashed := func(word string) bool { return len(word) > 1 && word[0] == '-' }; {
	case r.Verbs != "" && p.dashes >= 0: // to Git, -- parts revisions from paths
		r.Args = slices.Concat(r.Args, p.operands[:p.dashes], []string{"--"}, p.operands[p.dashes:])
	case slices.ContainsFunc(p.operands, dashed):
		r.Args = append(append(r.Args, "--"), p.operands...)
	default:
		r.Args = append(r.Args, p.operands...)
	}
}

// graphConflict refuses git's --graph beside file names or patches, whose lines it would shift out of the
// filter's view.
func graphConflict(args []string, p *parsed) error {
	const files = "-p -u -U --patch --unified --stat --numstat --raw --summary --compact-summary --name-only " +
		"--name-status"
	given := func(list string) bool {
		return slices.ContainsFunc(p.options, func(o option) bool { return has(list, o.name) })
	}
	if given("--graph") && (args[0] == "show" || given(files)) {
		return errors.New("--graph cannot be filtered by path beside patches or file names")
	}
	return nil
}
