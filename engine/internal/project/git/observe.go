package git

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/run/sandbox"
)

// ReadCommand is a reading command line of the caller's own, made safe. The caller runs it.
type ReadCommand struct {
	Argv []string // starts with git's path
	Env  []string // changes to the owner's environment, as launch.Spec takes them
	// Git is what the sandbox must give it.
	Git sandbox.Git

	filter Filter
}

// Filter returns the writer that the command's output must pass through. Close it, then read its Hidden.
func (o *ReadCommand) Filter(out io.Writer) *Filter {
	filter := o.filter
	filter.out = out
	return &filter
}

// unfilterable are the starts of options that run a program, or print what a Filter cannot judge.
var unfilterable = []string{
	"--ext-diff", "--textconv", "--show-signature", "--submodule", "--ignore-submodules", "--remerge-diff",
	"--diff-merges",
	"--word-diff", "--color-words", "--color-moved", "--color=always", "--line-prefix", "--output", "--binary",
	"--check",
	"--no-prefix", "--src-prefix", "--dst-prefix", "--relative", "--no-index", "--verbose", "--stdin", "-L", "-O",
	"-v", "-z",
}

var (
	listingOptions = []string{"--name-", "--stat", "--numstat", "--raw", "--summary", "--compact-summary"}
	patchOptions   = []string{"-p", "-u", "-U", "-c", "--cc", "--patch", "--unified"}
)

// PrepareRead prepares `git args…`, where args starts with status, diff, log or show, to run in the real folder
// dir. The caller has checked the options against a list of permitted ones, and has split short ones, as -ab into -a
// -b.
func (r *Repo) PrepareRead(ctx context.Context, dir string, args []string) (*ReadCommand, error) {
	verb := args[0]
	own := args[1:]
	operands := []string(nil)
	if at := slices.Index(own, "--"); at >= 0 {
		own, operands = own[:at], own[at+1:]
	}
	if err := checkFilterable(verb, own); err != nil {
		return nil, err
	}
	o := &ReadCommand{Argv: []string{r.Program, "--no-pager", verb}, Env: r.readingEnvironment()}
	o.Git = sandbox.Git{Folders: []string{r.Common}, Hiding: sandbox.HideAsForBuilds}
	if !r.confined {
		o.Git.Folders = append(o.Git.Folders, r.Top)
	}
	if verb == "status" {
		return o, r.prepareStatus(ctx, o, own, operands)
	}
	blob, err := r.checkOperands(ctx, dir, verb, own, operands)
	if err != nil {
		return nil, err
	}
	if !blob {
		o.filter = Filter{hides: r.Hidden, listing: hasOption(own, listingOptions)}
	}
	if against, ok := comparesWorkingTree(verb, own); ok {
		touched, err := r.touchedOnly(ctx, against)
		if err != nil {
			return nil, err
		}
		o.filter.same = func(name string) bool { return touched[name] }
	}
	o.Argv = append(o.Argv, plainDiff...)
	for _, arg := range own {
		if strings.HasPrefix(arg, "--stat") { // a narrow one shortens names, which could then not be judged
			o.Argv = append(o.Argv, "--stat=9000,8192", "--stat-graph-width=40")
		} else {
			o.Argv = append(o.Argv, arg)
		}
	}
	o.Argv = append(o.Argv, args[1+len(own):]...)
	return o, nil
}

// comparesWorkingTree recognises a diff of the working tree with the index or with HEAD.
func comparesWorkingTree(verb string, args []string) (against string, ok bool) {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && arg != "--cached" && arg != "--staged"
	})
	against = strings.Join(words, " ")
	return against, verb == "diff" && (against == "" || against == "HEAD")
}

// maxExcluded is as many touched Git LFS files as safely fit on a command line.
const maxExcluded = 2000

// prepareStatus has Git itself leave out the hidden paths, which works for every format.
func (r *Repo) prepareStatus(ctx context.Context, o *ReadCommand, own, operands []string) error {
	status, err := r.status(ctx, "--untracked-files=all")
	if err != nil {
		return err
	}
	var excluded []string
	for _, entry := range status.touched[:min(len(status.touched), maxExcluded)] {
		if entry.Staged == '.' {
			excluded = append(excluded, ":(top,literal,exclude)"+entry.Path)
		}
	}
	for _, entry := range status.Entries {
		if !r.Hidden(entry.Path, entry.From) {
			continue
		}
		o.filter.Hidden++
		for _, name := range entry.Names() {
			for up := filepath.Dir(name); up != "." && r.Hidden(up) &&
				!paths.Inside(r.Abs(up), r.Workspace); up = filepath.Dir(up) {
				name = up
			}
			excluded = append(excluded, ":(top,literal,exclude)"+name)
		}
	}
	slices.Sort(excluded)
	o.Argv = slices.Concat(o.Argv, []string{"--ignore-submodules=dirty"}, own, []string{"--"}, operands,
		slices.Compact(excluded))
	return nil
}

// checkOperands refuses revisions that would print a file without its path: a blob or tree by its id, and
// REV:path for a hidden path. It reports whether the command shows files by REV:path and nothing else.
func (r *Repo) checkOperands(ctx context.Context, dir, verb string, own, operands []string) (blob bool, err error) {
	words := slices.DeleteFunc(slices.Clone(own), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	for _, word := range slices.Concat(words, operands) {
		// With a path outside the working tree, git diff compares any two files.
		if path := resolve(dir, word); verb == "diff" && !paths.Inside(r.Top, path) {
			return false, fault.PathDenied.Errorf("%s is outside the repository", word)
		}
	}
	var commits bool
	for _, word := range words {
		rev, name, hasColon := strings.Cut(word, ":")
		namesFile := hasColon && rev != "" && !strings.Contains(rev, "{") && !strings.Contains(word, "..")
		if verb == "show" && namesFile {
			if strings.HasPrefix(name, "./") {
				name, _ = filepath.Rel(r.Top, filepath.Join(dir, name)) // both are absolute
			}
			if _, err := r.Commit(ctx, rev); err != nil {
				return false, err
			}
			if r.Hidden(filepath.Clean(name)) {
				return false, fault.Blocked.Errorf("%s is blocked, sensitive or outside the workspace, in history too",
					name)
			}
			blob = true
			continue
		}
		if err := r.checkRevisions(ctx, word); err != nil {
			return false, err
		}
		commits = true
	}
	if blob && commits {
		return false, fault.InvalidArgument.Errorf("show either commits or REV:path files in one command")
	}
	return blob, nil
}

// checkRevisions refuses a word that Git would take for anything but commits or a path.
func (r *Repo) checkRevisions(ctx context.Context, word string) error {
	refusal := fault.LevelDenied.Errorf("%s is no commit; at the observe level, show a file with git show COMMIT:path",
		word)
	namesFileInTree := strings.Contains(word, ":") && (!strings.HasPrefix(word, ":") || strings.Contains(word, "./"))
	if namesFileInTree || strings.Contains(word, "\n") {
		return refusal
	}
	var names []string
	for _, name := range append(strings.Split(strings.Replace(word, "...", "..", 1), ".."), word) {
		name = strings.TrimPrefix(name, "^")
		names = append(names, name+"^{}", name)
	}
	objects, err := r.objects(ctx, names...)
	for pair := range slices.Chunk(objects, 2) {
		peeled, plain := pair[0].kind, pair[1].kind
		isObject := peeled != "" || plain != ""
		if isObject && peeled != "commit" {
			return refusal
		}
	}
	return err
}

// checkFilterable refuses the options with which Git prints something that Filter cannot read.
func checkFilterable(verb string, options []string) error {
	showsFiles := verb == "show" || hasOption(options, patchOptions) || hasOption(options, listingOptions)
	for _, option := range options {
		if verb == "status" && option == "-z" {
			continue
		}
		drawsBesideFiles := option == "--graph" && showsFiles
		if startsWithAny(option, unfilterable...) || option == "--color" || drawsBesideFiles {
			return fault.LevelDenied.Errorf(
				"git %s %s is not available at the observe level; leave the option out", verb, option)
		}
	}
	return nil
}

func hasOption(options, starts []string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return startsWithAny(option, starts...) })
}
