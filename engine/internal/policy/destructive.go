package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// destructiveForm is a way to call a program that destroys something. Lists are separated by spaces.
type destructiveForm struct {
	programs string
	verbs    string // Git's subcommands; "" for any use of the programs
	// when lists options and words, of which one makes the form; "" for any arguments. A short option also
	// counts inside a group, and a long one when it is abbreviated.
	when string
	does string // completes "It …"
}

var destructiveForms = []destructiveForm{
	{"rm rmdir unlink shred rimraf", "", "", "deletes files"},
	{"truncate dd", "", "", "writes over files"},
	{"mv cp ln install", "", "-f --force", "writes over files"},
	{"chmod chown chgrp", "", "-R --recursive", "changes the rights of a whole folder"},
	{"kill pkill killall", "", "", "ends processes"},
	{"find", "", "-delete", "deletes the files that it finds"},
	{"find", "", "-exec -execdir -ok -okdir", "runs a command on each file that it finds"},
	{"find", "", "-fprint -fprint0 -fprintf -fls", "writes over a file"},
	{"rg", "", "--pre --hostname-bin", "runs another program"},
	{"sed perl", "", "-i --in-place", "rewrites files"},
	{"sort", "", "-o --output --compress-program", "writes over a file"},
	{"prettier eslint ruff biome gofmt", "", "-w --write --fix", "rewrites files"},
	{"pytest", "", "--basetemp", "empties a folder"},
	{"rsync", "", "--del --delete --delete-before --delete-during --delete-after --delete-excluded", "deletes files"},
	{"docker podman", "", "--volumes rmi", "deletes volumes or images"},

	{"git", "clean", "", "deletes files that Git does not track"},
	{"git", "reset", "--hard --merge --keep", "discards changes that are not committed"},
	{"git", "checkout", "-- . -f --force -p --patch --ours --theirs", "discards changes that are not committed"},
	{"git", "restore", "", "discards changes that are not committed"},
	{"git", "switch", "-f --force --discard-changes", "discards changes that are not committed"},
	{"git", "checkout switch", "-B -C --force-create", "replaces a branch"},
	{"git", "rm", "", "deletes files"},
	{"git", "mv", "-f --force", "writes over files"},
	{"git", "branch tag", "-d -D -f -M -C --delete --force", "deletes or replaces a branch or tag"},
	{"git", "stash", "drop clear", "deletes stashed changes"},
	{"git", "commit", "--amend", "replaces the last commit"},
	{"git", "merge rebase cherry-pick revert am", "--abort --skip", "discards the work of an unfinished operation"},
	{"git", "rebase", "-x --exec", "runs another command"},
	{"git", "bisect submodule", "run foreach", "runs another command"},
	{"git", "push", "-f -d --force --force-with-lease --delete --mirror --prune", "deletes or replaces remote history"},
	{"git", "fetch", "-f --force -P --prune-tags", "deletes or replaces branches or tags"},
	{"git", "worktree submodule remote", "remove rm prune deinit -f --force", "deletes a checkout or a remote"},
	{"git", "reflog", "expire delete drop", "deletes the record that finds lost commits"},
	{"git", "gc prune filter-branch filter-repo update-ref", "", "can delete history"},
}

// destructiveWords mean the same to most programs that have subcommands, scripts or targets.
const destructiveWords = "clean distclean clobber rm remove delete del uninstall unpublish prune purge drop destroy " +
	"reset flush wipe erase nuke --force --delete --clean --clear --purge --prune --reset --force-reset --hard"

func (f destructiveForm) matches(program, verb string, args []string) bool {
	if !hasWord(f.programs, program) {
		return false
	}
	if f.verbs != "" && !hasWord(f.verbs, verb) {
		return false
	}
	return f.when == "" || hasOneOfOptions(args, f.when)
}

// Destructive says what a command line destroys, completing "It …", or returns "". It knows the usual forms
// only: any program can destroy things, which is why commands run in a sandbox and between checkpoints.
func Destructive(argv []string) string {
	for len(argv) > 0 && strings.Contains(argv[0], "=") {
		argv = argv[1:] // a variable that a shell line sets
	}
	if len(argv) == 0 {
		return ""
	}
	program, args := filepath.Base(argv[0]), argv[1:]
	if inner := innerCommand(argv); len(inner) > 0 {
		return cmp.Or(Destructive(inner), destructiveWord(inner[:1])) // the first word may name a script
	}
	verb := ""
	if program == "git" {
		verb, args = gitVerb(args)
		if harmlessGit(verb, args) {
			return ""
		}
		if verb == "push" && slices.ContainsFunc(args, forcedRefspec) {
			args = []string{"--force"}
		}
	}
	for _, form := range destructiveForms {
		if form.matches(program, verb, args) {
			return form.does
		}
	}
	if program == "git" || hasWord(takeOnlyOperands, program) || program == "sed" {
		return "" // their arguments are text and paths
	}
	return destructiveWord(args)
}

func destructiveWord(args []string) string {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		// Scripts and targets are named like db:reset and clean-all.
		parts := []string{name}
		if !strings.HasPrefix(name, "-") {
			parts = strings.FieldsFunc(name, func(r rune) bool { return r == ':' || r == '-' })
		}
		if slices.ContainsFunc(parts, func(part string) bool { return hasWord(destructiveWords, part) }) {
			return "has the word " + QuoteArgv([]string{name}) + ", which usually deletes or replaces something"
		}
		if arg == "down" && hasOneOfOptions(args[i+1:], "-v") {
			return "deletes volumes"
		}
	}
	return ""
}

func forcedRefspec(arg string) bool {
	return strings.HasPrefix(arg, "+") || strings.HasPrefix(arg, ":")
}

// gitVerb returns Git's subcommand, and the arguments after it.
func gitVerb(args []string) (verb string, rest []string) {
	for i := 0; i < len(args); i++ {
		if hasWord("-C -c --git-dir --work-tree --namespace --config-env --attr-source", args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i], args[i+1:]
		}
	}
	return "", nil
}

// harmlessGit knows the harmless forms of the subcommands that are otherwise destructive. It accepts only
// the options that it lists, since another could take the harmless one as its value, or undo it.
func harmlessGit(verb string, args []string) bool {
	switch verb {
	case "clean":
		return hasOnlyOptions(args, "ndxXfq", "--dry-run --force --quiet") &&
			hasOneOfOptions(options(args), "-n --dry-run")
	case "restore":
		return hasOnlyOptions(args, "Sq", "--staged --quiet") && hasOneOfOptions(options(args), "-S --staged")
	case "rm":
		return hasOnlyOptions(args, "rq", "--cached --quiet") && hasOneOfOptions(options(args), "--cached")
	}
	return false
}

// options returns the arguments before a --.
func options(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}

// hasOnlyOptions reports whether every option is one of these letters or long names.
func hasOnlyOptions(args []string, letters, long string) bool {
	return !slices.ContainsFunc(options(args), func(arg string) bool {
		if strings.HasPrefix(arg, "--") {
			return !hasWord(long, arg)
		}
		return strings.HasPrefix(arg, "-") && strings.Trim(arg[1:], letters) != ""
	})
}

// hasOneOfOptions reports whether the arguments hold one of the options or words of a list, as in destructiveForm.
func hasOneOfOptions(args []string, list string) bool {
	for wanted := range strings.FieldsSeq(list) {
		if slices.ContainsFunc(args, func(arg string) bool { return hasOption(arg, wanted) }) {
			return true
		}
	}
	return false
}

func hasOption(arg, wanted string) bool {
	switch {
	case strings.HasPrefix(arg, "--"):
		name, _, _ := strings.Cut(arg, "=")
		return name == wanted || len(name) > 2 && strings.HasPrefix(wanted, name)
	case len(wanted) == 2 && wanted[0] == '-' && wanted != "--":
		group, _, _ := strings.Cut(arg, " ")
		return strings.HasPrefix(group, "-") && strings.Contains(group, wanted[1:])
	}
	return arg == wanted
}

func hasWord(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
