// Package cmdline reads a shell's command line, so that it can be judged part by part.
//
// It says what the text shows, and marks as opaque whatever the text leaves open. It cannot control a
// shell, where any approved program can do anything: that is the sandbox's job.
package cmdline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

const (
	maxParts = 200  // a longer script is judged as a whole
	maxFiles = 2000 // operands looked up
	maxDepth = 4    // of shell code inside strings
	// maxNesting keeps a line of nothing but brackets from exhausting the parser's stack.
	maxNesting = 20_000
)

// Shell is where a line would run.
type Shell struct {
	Zsh  bool
	Dir  string // the working folder as the shell spells it
	Home string
}

// Line is what a command line would do.
type Line struct {
	Commands []policy.Command // never empty
	Files    []policy.Access  // redirect targets, and operands that exist
	// Shell says that it starts a shell that may read the terminal, or replaces its own.
	Shell bool
}

// Read reads a line. It refuses one that names a program for becoming root.
func (s Shell) Read(text string) (Line, error) {
	r := &reader{shell: s, dir: s.Dir, seen: map[policy.Access]bool{}}
	r.script(text)
	if r.root != "" {
		return Line{}, fault.LevelDenied.Errorf("no level starts %s; ask the owner to run this themselves", r.root)
	}
	if len(r.Commands) == 0 && r.moved && !r.uncertain {
		r.add([]string{"cd"}, false)
	}
	if len(r.Commands) == 0 || len(r.Commands) > maxParts || len(r.seen) > maxFiles {
		r.Commands, r.dir = nil, s.Dir
		r.add([]string{text}, true)
	}
	return r.Line, nil
}

// Complete reports whether a shell would run text as it is, or would ask for another line.
func (s Shell) Complete(text string) bool {
	_, err := s.parse(text + "\n")
	backslashes := len(text) - len(strings.TrimRight(text, `\`))
	return !syntax.IsIncomplete(err) && backslashes%2 == 0
}

func (s Shell) parse(text string) (*syntax.File, error) {
	if strings.Count(text, "(")+strings.Count(text, "{") > maxNesting {
		return nil, fault.LimitExceeded.Errorf("too many brackets")
	}
	language := syntax.LangBash
	if s.Zsh {
		language = syntax.LangZsh
	}
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text), "")
}

// reader walks a line in the order in which it runs.
type reader struct {
	Line
	shell     Shell
	text      string
	depth     int
	dir       string
	moved     bool // by a cd
	uncertain bool // dir is only a guess, or names may have new meanings
	root      string
	seen      map[policy.Access]bool
}

func (r *reader) script(text string) {
	file, err := r.shell.parse(text)
	// The parser takes a carriage return for a space, where a shell takes it for a letter.
	if err != nil || r.depth > maxDepth || strings.Contains(text, "\r") {
		r.unparsed(text)
		if err != nil || r.depth > maxDepth {
			return
		}
	}
	outer := r.text
	r.text = text
	r.depth++
	r.statements(file.Stmts)
	r.depth--
	r.text = outer
}

// unparsed takes every word of text for a possible program or file, since a shell runs the lines before a mistake.
func (r *reader) unparsed(text string) {
	r.uncertain, r.Shell = true, true
	r.add([]string{text}, true)
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(";&|()<>`'\"", c)
	}) {
		r.program(word)
		r.operand(policy.Read, word)
	}
}

func (r *reader) statements(list []*syntax.Stmt) {
	for _, s := range list {
		if s.Background || s.Coprocess || s.Disown {
			r.subshell(func() { r.statement(s) })
		} else if sure := r.statement(s); !sure {
			r.uncertain = true
		}
	}
}

// subshell reads what runs in a subshell, whose cd does not last.
func (r *reader) subshell(read func()) {
	dir, lost := r.dir, r.uncertain
	read()
	r.dir, r.uncertain = dir, lost
}

// statement reports whether the folder is known afterwards even if the statement fails.
func (r *reader) statement(s *syntax.Stmt) (sure bool) {
	before := r.dir
	first := len(r.Commands)
	hidden := false // a redirection's file is not known
	for _, redirect := range s.Redirs {
		if !r.redirect(redirect) {
			hidden = true
		}
	}
	sure = true
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		sure = r.call(c)
	case *syntax.BinaryCmd:
		sure = r.binary(c)
	case *syntax.Subshell:
		r.subshell(func() { r.statements(c.Stmts) })
	case *syntax.Block:
		r.statements(c.Stmts)
	case *syntax.TimeClause:
		sure = c.Stmt == nil || r.statement(c.Stmt)
	case nil:
		r.add([]string{r.source(s)}, true)
	default: // loops, conditions, functions, declarations and arithmetic
		r.uncertain = true
		r.add([]string{clip.Line(r.source(c), 200)}, true)
		r.nested(c)
	}
	if hidden && len(r.Commands) == first {
		r.add([]string{r.source(s)}, true)
	}
	for i := first; hidden && i < len(r.Commands); i++ {
		r.Commands[i].Opaque = true
	}
	if s.Negated && r.dir != before {
		r.uncertain = true
	}
	return sure
}

func (r *reader) binary(c *syntax.BinaryCmd) (sure bool) {
	before := r.dir
	switch c.Op {
	case syntax.AndStmt:
		sure = r.statement(c.X)
		before = r.dir
		return r.statement(c.Y) && sure && r.dir == before
	case syntax.OrStmt:
		r.uncertain = !r.statement(c.X) || r.uncertain
		before = r.dir
		r.uncertain = !r.statement(c.Y) || r.uncertain || r.dir != before
	default:
		r.subshell(func() { r.statement(c.X) })
		r.statement(c.Y) // Zsh runs the end of a pipeline itself, and Bash does not
		r.uncertain = r.uncertain || r.dir != before
		r.dir = before
	}
	return true
}

// nested reads the statements inside a node, such as command substitutions.
func (r *reader) nested(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			r.subshell(func() { r.statements(n.Stmts) })
		case *syntax.ProcSubst:
			r.subshell(func() { r.statements(n.Stmts) })
		case *syntax.Stmt:
			r.statement(n)
		default:
			return true
		}
		return false
	})
}

func (r *reader) source(n syntax.Node) string {
	end := min(int(n.End().Offset()), len(r.text))
	return r.text[min(int(n.Pos().Offset()), end):end]
}

func (r *reader) add(argv []string, opaque bool) {
	c := policy.Command{Argv: argv, Dir: resolved(r.dir), Opaque: opaque || r.uncertain}
	if !opaque && strings.Contains(argv[0], "/") {
		c.Program = resolved(r.absolute(argv[0]))
	}
	r.Commands = append(r.Commands, c)
}

// cd follows a change of folder, and reports whether it cannot fail.
func (r *reader) cd(args []string) (sure bool) {
	target := r.shell.Home
	if len(args) > 0 {
		target = args[0]
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(r.dir, target)
	}
	// Whether .. goes back through a link depends on the shell's options.
	if len(args) > 0 && slices.Contains(strings.Split(args[0], "/"), "..") &&
		resolved(r.absolute(args[0])) != resolved(filepath.Clean(target)) {
		r.uncertain = true
	}
	r.dir, r.moved = filepath.Clean(target), true
	info, err := os.Stat(r.dir + "/.")
	return err == nil && info.IsDir()
}

// absolute does not clean the path, since the system follows a link before the .. that comes after it.
func (r *reader) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return r.dir + "/" + path
}

func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if p, err := paths.Resolve("/", path, true, nil); err == nil {
		return p.Real
	}
	return filepath.Clean(path)
}
