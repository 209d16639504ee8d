package cmdline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/engine/internal/policy"
)

var (
	becomeRoot = []string{"sudo", "sudoedit", "su", "doas", "pkexec"}
	shells     = []string{"sh", "bash", "zsh", "dash", "ksh", "mksh", "fish", "csh", "tcsh"}
	// shellStarters lead to a shell's prompt, or in the case of fg may bring one back.
	shellStarters = []string{"fg", "ssh", "tmux", "screen", "script"}
	// wrappers start a program that is named among their arguments.
	wrappers = []string{
		"env", "command", "builtin", "exec", "xargs", "nohup", "nice", "time", "timeout", "setsid", "stdbuf", "watch",
		"caffeinate", "noglob", "nocorrect",
	}
	// unpredictableBuiltins run text, or change what later words mean.
	unpredictableBuiltins = []string{
		"eval", "source", ".", "alias", "unalias", "trap", "set", "setopt", "unsetopt", "shopt", "unset", "hash",
		"enable",
		"autoload", "emulate", "bind", "bindkey", "fc", "r", "read", "mapfile", "readarray", "getopts", "pushd",
		"popd", "cd", "chdir",
		"exec", "command", "builtin", "noglob", "nocorrect",
	}
	destructivePrograms = []string{"rm", "rmdir", "mv", "shred", "truncate", "tee", "unlink"}
	changingPrograms    = []string{"touch", "mkdir", "chmod", "chown"}
)

// call reads a simple command, and reports whether the folder is known afterwards even if it fails.
func (r *reader) call(c *syntax.CallExpr) (sure bool) {
	r.nested(c)
	var argv []string
	opaque := len(c.Assigns) > 0
	for _, arg := range c.Args {
		word, literal := r.word(arg)
		argv = append(argv, word)
		opaque = opaque || !literal
	}
	if len(argv) == 0 {
		r.add([]string{r.source(c)}, true)
		r.uncertain = true
		return true
	}
	if !opaque && isPlainCD(argv) {
		return r.cd(argv[1:])
	}
	printsToVariable := argv[0] == "printf" && len(argv) > 1 && strings.HasPrefix(argv[1], "-v")
	unpredictable := printsToVariable || slices.Contains(unpredictableBuiltins, argv[0])
	var assigns []string
	for _, assign := range c.Assigns {
		assigns = append(assigns, r.source(assign))
	}
	name := filepath.Base(argv[0])
	startsOthers := slices.Contains(wrappers, name) || slices.Contains(shells, name) && !runsScript(argv)
	r.add(append(assigns, argv...), opaque || unpredictable || startsOthers)
	r.operands(name, argv[1:])
	r.starts(argv)
	r.uncertain = r.uncertain || unpredictable
	return true
}

// runsScript reports whether a shell is called with just a script and its arguments.
func runsScript(argv []string) bool { return len(argv) > 1 && !strings.HasPrefix(argv[1], "-") }

// starts looks through wrappers and strings of shell code for what a command would start.
func (r *reader) starts(argv []string) {
	name := r.program(argv[0])
	switch {
	case name == "eval":
		r.script(strings.Join(argv[1:], " "))
	case slices.Contains(shells, name):
		r.startsShell(argv)
	case slices.Contains(shellStarters, name) || strings.HasPrefix(name, "%"):
		r.Shell = true
	case name == "find":
		at := slices.IndexFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "-exec") })
		if at > 0 && at+1 < len(argv) {
			r.starts(argv[at+1:])
		}
	case name == "command" && len(argv) > 1 && strings.EqualFold(argv[1], "-v"):
		// It only looks a name up.
	case slices.Contains(wrappers, name) && len(argv) > 1:
		if name == "exec" {
			r.Shell = true
		}
		r.startsWrapped(argv)
	}
}

// startsShell reads the script that a shell is given with -c.
func (r *reader) startsShell(argv []string) {
	at := slices.IndexFunc(argv, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
	})
	if at > 0 && at+1 < len(argv) {
		r.subshell(func() { r.script(argv[at+1]) })
	} else if !runsScript(argv) {
		r.Shell = true
	}
}

// startsWrapped finds the program that a wrapper such as env starts. Which options take a value differs by
// wrapper, so a word after an option is tried as a program, and the search goes on.
func (r *reader) startsWrapped(argv []string) {
	for i := 1; i < len(argv); i++ {
		arg := argv[i]
		if arg == "" || strings.ContainsAny(arg[:1], "-0123456789") || strings.Contains(arg, "=") {
			continue // an option, a number or a variable
		}
		followsOption := strings.HasPrefix(argv[i-1], "-")
		if followsOption && !slices.Contains(shells, filepath.Base(arg)) {
			r.program(arg)
			continue
		}
		r.starts(argv[i:])
		return
	}
}

// program notes a word in a command's place, and returns its name.
func (r *reader) program(word string) (name string) {
	name = filepath.Base(word)
	if slices.Contains(becomeRoot, strings.ToLower(name)) { // a Mac finds SUDO too
		r.root = name
	}
	return name
}

func (r *reader) operands(program string, args []string) {
	if program == "echo" || program == "printf" {
		return
	}
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		last := i == len(args)-1 && i > 0
		switch {
		case arg == "":
		case last && (program == "cp" || program == "mv"), program == "tee":
			r.target(arg, true)
		case program == "touch" || program == "mkdir":
			r.target(arg, false)
		case slices.Contains(destructivePrograms, program):
			if program == "mv" {
				r.operand(policy.Read, arg)
			}
			r.operand(policy.Overwrite, arg)
		case slices.Contains(changingPrograms, program):
			r.operand(policy.Change, arg)
		default:
			r.operand(policy.Read, arg)
		}
	}
}

// operand notes the files that a word names or matches.
func (r *reader) operand(class policy.Class, word string) {
	if len(r.seen) > maxFiles || len(word) > 4096 {
		return
	}
	if _, err := os.Lstat(r.absolute(word)); err == nil {
		r.file(class, r.absolute(word))
		return
	}
	// Only a last name is matched, which takes one listing, where */*/* could walk the disk.
	folder, pattern := filepath.Split(r.absolute(word))
	if !strings.ContainsAny(pattern, "*?[") {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if matched, _ := filepath.Match(pattern, entry.Name()); matched &&
			(entry.Name()[0] != '.' || pattern[0] == '.') {
			r.file(class, folder+entry.Name())
		}
	}
}

// target notes a file that would be written. The gate makes that class change if a checkpoint keeps it.
func (r *reader) target(word string, replaces bool) {
	class := policy.Change
	if info, err := os.Stat(r.absolute(word)); err == nil && replaces && info.Mode().IsRegular() {
		class = policy.Overwrite
	}
	r.file(class, r.absolute(word))
}

func (r *reader) file(class policy.Class, path string) {
	access := policy.Access{Class: class, Written: filepath.Clean(path)}
	if len(r.seen) > maxFiles || strings.HasPrefix(access.Written, "/dev/") {
		return
	}
	access.Real = resolved(path)
	if !r.seen[access] {
		r.seen[access] = true
		r.Files = append(r.Files, access)
	}
}

// redirect notes a redirection's file, and reports whether the text says which file that is.
func (r *reader) redirect(d *syntax.Redirect) (plain bool) {
	r.nested(d)
	word, literal := r.word(d.Word)
	switch d.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return d.Hdoc == nil || d.Hdoc.Lit() != ""
	case syntax.WordHdoc:
	case syntax.RdrIn:
		r.operand(policy.Read, word)
	case syntax.DplIn, syntax.DplOut:
		if literal && strings.Trim(word, "0123456789-") != "" {
			r.target(word, true)
		}
	default:
		if d.Op == syntax.RdrInOut {
			r.operand(policy.Read, word)
		}
		if literal {
			r.target(word, !strings.Contains(d.Op.String(), ">>"))
		}
	}
	// Bash makes a connection of these two, and a name in braces is assigned to.
	network := strings.HasPrefix(word, "/dev/tcp/") || strings.HasPrefix(word, "/dev/udp/")
	assigns := d.N != nil && strings.HasPrefix(d.N.Value, "{")
	return literal && !network && !assigns
}

// isPlainCD reports whether a command is cd alone, or cd with one folder and no option.
func isPlainCD(argv []string) bool {
	if argv[0] != "cd" || len(argv) > 2 {
		return false
	}
	return len(argv) == 1 || argv[1] != "" && !strings.ContainsAny(argv[1][:1], "-+")
}
