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
	"belay/engine/internal/run/launch"
	"belay/engine/internal/tool"
)

const writeTimeout = 30 * time.Minute

// Writer changes a repository. Git runs outside the sandbox, with hooks and filters that are replaced by
// small scripts which start the real ones inside.
type Writer struct {
	repo     *Repo
	launcher *launch.Launcher
	call     *tool.Call
	scripts  string // a folder that the sandbox cannot see
	env      []string
	releases []func()
	printed  outputTail

	changedIndex bool
}

// Writer prepares a change that uses no more than uses says.
func (r *Repo) Writer(launcher *launch.Launcher, call *tool.Call, uses Uses) (*Writer, error) {
	if err := os.MkdirAll(r.Scratch, 0o700); err != nil {
		return nil, err
	}
	scripts, err := os.MkdirTemp(r.Scratch, "")
	if err != nil {
		return nil, err
	}
	w := &Writer{repo: r, launcher: launcher, call: call, scripts: scripts}
	overrides, err := w.confine(uses)
	if err != nil {
		w.Close()
		return nil, err
	}
	// An empty GIT_ASKPASS stands for none, and shadows core.askPass and SSH_ASKPASS.
	w.env = append(r.environment(overrides), "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GPG_TTY=", "GIT_EDITOR=:")
	if uses.Route == nil {
		w.env = append(w.env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	}
	return w, nil
}

// Close removes the scripts.
func (w *Writer) Close() {
	for _, release := range w.releases {
		release()
	}
	_ = os.RemoveAll(w.scripts) // the next engine clears what is left
}

// Output returns the end of what Git and its hooks have printed.
func (w *Writer) Output() string { return w.printed.String() }

// confine writes the scripts, and returns the overrides that make Git use them and start nothing else.
func (w *Writer) confine(uses Uses) (overrides config, err error) {
	r := w.repo
	overrides.set(
		"core.hooksPath", w.scripts,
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
	if !uses.Filters {
		overrides = append(overrides, r.withoutFilters()...)
	}
	for _, s := range r.config {
		switch s.kind() {
		case "branch.*.mergeoptions": // they can name a strategy, or have signatures checked
			overrides.set(s.key, "")
		case "remote.*.mirror", "http.savecookies", "http.*.savecookies": // these force a push, or write any file
			overrides.set(s.key, "false")
		}
	}
	hooks := r.hooks(uses)
	commands := r.sandboxedCommands(uses)
	for _, name := range r.config.subsections("hook") {
		if commands.get("hook."+name+".command") == "" {
			overrides.set("hook."+name+".enabled", "false")
		}
	}
	if len(hooks)+len(commands) == 0 {
		return overrides, nil
	}
	inside, err := w.sandbox(r.Common)
	if err != nil {
		return nil, err
	}
	for _, hook := range hooks {
		if _, err := w.script(filepath.Base(hook), inside, hook); err != nil {
			return nil, err
		}
	}
	for i, s := range commands {
		line, tail := s.value, ""
		switch s.kind() {
		case "hook.*.command":
			line += ` "$@"`
		case "filter.*.clean", "filter.*.smudge":
			line = strings.NewReplacer("%%", "%", "%f", `"$1"`).Replace(line)
			tail = " %f"
		}
		script, err := w.script("command-"+strconv.Itoa(i), inside, "/bin/sh", "-c", line, "sh")
		if err != nil {
			return nil, err
		}
		if tail != "" {
			script = strings.ReplaceAll(script, "%", "%%")
		}
		overrides.set(s.key, quote(script)+tail)
	}
	return overrides, nil
}

// sandbox returns the words that start a program in the sandbox, where it can also write one Git folder.
func (w *Writer) sandbox(folder string) ([]string, error) {
	prefix, release, err := w.launcher.Prefix(launch.ScopeOf(w.call), folder)
	if err == nil {
		w.releases = append(w.releases, release)
	}
	return prefix, err
}

// scriptText runs a program without what Belay added to Git's environment. Git goes on afterwards, so the links that
// the program has put in the place of Git's own files are removed first.
const scriptText = `#!/bin/sh
unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_CEILING_DIRECTORIES GIT_ALLOW_PROTOCOL GIT_NO_LAZY_FETCH
export GIT_CONFIG_COUNT=%d
%s "$@"
status=$?
for path in %s; do
	[ -e "$path" ] || [ -L "$path" ] || continue
	command -p find "$path" -type l -delete || kill "$PPID"
done
exit $status
`

// script writes a script that runs argv after prefix.
func (w *Writer) script(name string, prefix []string, argv ...string) (path string, err error) {
	text := fmt.Sprintf(scriptText, w.repo.inheritedOverrides(), quoteAll(slices.Concat(prefix, argv)),
		quoteAll(w.repo.writtenByGit()))
	path = filepath.Join(w.scripts, name)
	// A process forked while the file is open for writing would keep it from being executed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, []byte(text), 0o700)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// checkNoLinks refuses a Git folder in which a file that Git writes in place is a link. The sandbox lets
// commands make one, and Git would follow it from outside.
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

// run runs one command. Its whole process tree ends with it.
func (w *Writer) run(ctx context.Context, input string, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, writeTimeout,
		fault.LimitExceeded.Errorf("git %s took more than %v", args[0], writeTimeout))
	defer cancel()
	if err := cmp.Or(w.repo.checkNoLinks(), w.repo.checkConfig(ctx)); err != nil {
		return err
	}
	exit, err := w.launcher.Run(ctx, launch.Spec{
		Scope: launch.ScopeOf(w.call), Place: launch.Outside,
		Argv: append([]string{w.repo.Program}, args...), Dir: w.repo.Top,
		Env: w.env, OnlyEnv: true, Stdin: strings.NewReader(input), Stdout: &w.printed, Stderr: &w.printed,
	})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("exit code %d", exit.Code)
	}
	err = failure(ctx, args[0], err, w.Output())
	if fault.CodeOf(err) == fault.Failed && w.repo.outOfSpace(w.Output()) {
		return fault.Failed.Errorf("there is no space left on the disk of %s; free some first. %v", w.repo.Top, err)
	}
	return err
}
