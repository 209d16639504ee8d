package git

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/sandbox"
)

const writeTimeout = 30 * time.Minute

// Writer changes a repository. Git runs in the sandbox, where it can write what a command can, and the files that the
// gate has let through. Hooks are replaced by small scripts, so that only those on the card run.
type Writer struct {
	repo     *Repo
	uses     Uses
	folder   string // holds the scripts and the owner's settings; the sandbox can only read it
	env      []string
	releases []func()
	printed  outputTail

	changedIndex bool
}

// Writer prepares a change that uses no more than uses says.
func (r *Repo) Writer(uses Uses) (*Writer, error) {
	folder, err := r.scratchFolder()
	if err != nil {
		return nil, err
	}
	w := &Writer{repo: r, uses: uses, folder: folder}
	if err := w.prepare(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close removes the scripts.
func (w *Writer) Close() {
	for _, release := range w.releases {
		release()
	}
	_ = os.RemoveAll(w.folder) // the next engine clears what is left
}

// Output returns the end of what Git and its hooks have printed.
func (w *Writer) Output() string { return w.printed.String() }

// neverAsk keeps programs from waiting for a person. An empty GIT_ASKPASS stands for none, and shadows core.askPass
// and SSH_ASKPASS.
var neverAsk = []string{
	"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never", "GPG_TTY=", "GIT_EDITOR=:",
}

func (w *Writer) prepare() error {
	r := w.repo
	overrides, err := w.hookOverrides(w.folder, w.uses.Hooks, nil)
	if err != nil {
		return err
	}
	overrides = append(overrides, r.writingOverrides()...)
	if !w.uses.Filters {
		overrides = append(overrides, r.withoutFilters()...)
	}
	// The repository's config may include these from a file that the sandbox hides.
	overrides = append(overrides, r.config.only(func(s setting) bool {
		return startsWithAny(s.key, "user.name", "user.email", "author.", "committer.")
	})...)
	overrides.set("commit.gpgSign", strconv.FormatBool(w.uses.Signing))
	if w.uses.Signing {
		signer := filepath.Join(w.folder, "sign")
		if err := writeScript(signer, signerScript); err != nil {
			return err
		}
		overrides.set("gpg.format", "openpgp", "gpg.program", signer)
	}
	w.env = slices.Concat(r.environment(overrides), neverAsk, []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="})
	if !r.confined {
		return nil
	}
	global := filepath.Join(w.folder, "global-config")
	w.env = append(w.env, onlyGlobalConfig(global)...)
	return os.WriteFile(global, r.config.only(setting.isGlobal).only(appliesInSandbox).text(), 0o600)
}

// writingOverrides returns the overrides that keep Git from doing more than it was asked to.
func (r *Repo) writingOverrides() (overrides config) {
	overrides.set(
		"core.fsmonitor", "",
		"credential.interactive", "false",
		"help.autocorrect", "0",
		"push.autoSetupRemote", "false",
		"branch.autoSetupMerge", "false",
		"gc.auto", "0",
		"maintenance.auto", "false",
		"protocol.ext.allow", "never",
		"merge.verifySignatures", "false",
		"submodule.recurse", "false",
		"diff.ignoreSubmodules", "dirty",
		"status.submoduleSummary", "false",
		"commit.verbose", "false",
	)
	for _, s := range r.config {
		switch s.kind() {
		case "branch.*.mergeoptions": // they can name a strategy, or have signatures checked
			overrides.set(s.key, "")
		case "remote.*.mirror", "http.savecookies", "http.*.savecookies": // these force a push, or write any file
			overrides.set(s.key, "false")
		}
	}
	return overrides
}

// hookOverrides writes a script in folder for each of the named hooks, which runs it after prefix. It returns the
// overrides that make Git start those, and no other hook.
func (w *Writer) hookOverrides(folder string, names, prefix []string) (overrides config, err error) {
	r, uses := w.repo, Uses{Hooks: names}
	overrides.set("core.hooksPath", folder)
	for _, hook := range r.hooks(uses) {
		if err := w.script(filepath.Join(folder, filepath.Base(hook)), prefix, hook); err != nil {
			return nil, err
		}
	}
	commands := r.sandboxedCommands(uses)
	for i, name := range r.config.subsections("hook") {
		key := "hook." + name
		line := commands.get(key + ".command")
		if line == "" {
			overrides.set(key+".enabled", "false")
			continue
		}
		script := filepath.Join(folder, "command-"+strconv.Itoa(i))
		if err := w.script(script, prefix, "/bin/sh", "-c", line+` "$@"`, "sh"); err != nil {
			return nil, err
		}
		overrides.set(key+".command", quote(script))
	}
	return overrides, nil
}

// scriptText runs a program without what Belay added to Git's environment, and without the line to the signer.
const scriptText = `#!/bin/sh
unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_CEILING_DIRECTORIES GIT_ALLOW_PROTOCOL GIT_NO_LAZY_FETCH
unset GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM
export GIT_CONFIG_COUNT=%d %s
exec %s "$@" 3>&- 4>&-
`

// script writes a script that runs argv after prefix.
func (w *Writer) script(path string, prefix []string, argv ...string) error {
	owners := slices.DeleteFunc(slices.Clone(w.repo.Env), func(variable string) bool {
		return !startsWithAny(variable, "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_NOSYSTEM=")
	})
	return writeScript(path,
		fmt.Sprintf(scriptText, w.repo.inheritedOverrides(), quoteAll(owners), quoteAll(slices.Concat(prefix, argv))))
}

func writeScript(path, text string) error {
	// A process forked while the file is open for writing would keep it from being executed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// checkNoLinks refuses a Git folder in which a file that Git writes in place is a link. The sandbox would
// stop that write halfway, and Git would not say why.
func (r *Repo) checkNoLinks() error {
	refuse := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			return fault.PathDenied.Errorf("%s is a link, through which Git would write; remove it", path)
		}
		return nil
	}
	for _, path := range r.writtenByGit() {
		if err := filepath.WalkDir(path, refuse); err != nil {
			return err
		}
	}
	return nil
}

// writtenByGit returns the files and folders in which Git follows a link when it writes.
func (r *Repo) writtenByGit() (all []string) {
	for _, dir := range slices.Compact([]string{r.Dir, r.Common}) {
		for _, name := range []string{
			"COMMIT_EDITMSG", "FETCH_HEAD", "MERGE_MSG", "MERGE_RR", "index", "logs", "packed-refs", "refs", "shallow",
		} {
			all = append(all, filepath.Join(dir, name))
		}
	}
	return all
}

// step is one run of Git that changes the repository.
type step struct {
	args  []string
	input string
	// reads and writes are paths of the working tree, as Git lists them, that the gate has let through.
	reads, writes []string
	files         []*os.File // Git's descriptors from 3 up
}

// run runs a step in the sandbox.
func (w *Writer) run(ctx context.Context, s step) error {
	r := w.repo
	if err := cmp.Or(r.checkNoLinks(), r.checkConfig(ctx)); err != nil {
		return err
	}
	var more []policy.Permission
	if len(s.writes) > 0 {
		more = append(more, policy.FilesWrite)
	}
	spec := launch.Spec{
		Scope: r.Scope.ForGit(more...), NoAllowance: true,
		Argv: append([]string{r.Program}, s.args...), Dir: r.Top, Env: w.env, Stdin: strings.NewReader(s.input),
		Files: s.files, Readable: append(r.ownersPatternFiles(), w.folder),
		Git: sandbox.Git{
			Folders: []string{r.Common}, Read: r.secretsAmong(slices.Concat(s.reads, s.writes)...),
			Write:    r.selfRunningAmong(s.writes...),
			Undoable: !r.madeByCommand && len(r.hooks(w.uses))+len(r.sandboxedCommands(w.uses)) == 0,
		},
	}
	if !r.confined {
		spec.Place = launch.Outside
	}
	return w.launch(ctx, spec)
}

// launch runs Git, and keeps what it prints. Its whole process tree ends with it.
func (w *Writer) launch(ctx context.Context, spec launch.Spec) error {
	verb := spec.Argv[1]
	ctx, cancel := context.WithTimeoutCause(ctx, writeTimeout,
		fault.LimitExceeded.Errorf("git %s took more than %v", verb, writeTimeout))
	defer cancel()
	spec.Stdout, spec.Stderr = &w.printed, &w.printed
	exit, err := w.repo.Launcher.Run(ctx, spec)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("exit code %d", exit.Code)
	}
	err = failure(ctx, verb, err, w.Output())
	if fault.CodeOf(err) == fault.Failed && w.repo.outOfSpace(w.Output()) {
		return fault.Failed.Errorf("there is no space left on the disk of %s; free some first. %v", w.repo.Top, err)
	}
	return err
}
