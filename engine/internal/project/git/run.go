package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/environ"
	"belay/engine/internal/base/fault"
)

const (
	maxOutput   = 32 << 20
	readTimeout = 2 * time.Minute
)

// inherited are the starts of the GIT_ variables that are the owner's preferences. The others select
// another repository, change what is printed, or name a program.
var inherited = []string{
	"GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=",
	"GIT_CONFIG_COUNT=",
	"GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_EXEC_PATH=", "GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_",
	"GIT_LFS_",
}

// environment returns the changes to the owner's environment that hold Git to this working tree, and add overrides
// to its config. Those go through the environment because -c cannot name a driver with "=" in its name.
// A bare name removes a variable, and later variables replace earlier ones.
func (r *Repo) environment(overrides config) (changes []string) {
	for _, variable := range r.Env {
		if strings.HasPrefix(variable, "GIT_") && !startsWithAny(variable, inherited...) {
			name, _, _ := strings.Cut(variable, "=")
			changes = append(changes, name)
		}
	}
	count := r.inheritedOverrides()
	overrides = slices.Concat(config{{key: "safe.bareRepository", value: "explicit"}}, overrides)
	for i, s := range overrides {
		changes = append(changes, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count+i, s.key),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count+i, s.value))
	}
	return append(changes, "GIT_CONFIG_COUNT="+strconv.Itoa(count+len(overrides)), "GIT_WORK_TREE="+r.Top,
		"GIT_DIR="+r.Dir, "GIT_COMMON_DIR="+r.Common, // a command may since have pointed .git or commondir elsewhere
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(r.Top), "GIT_TERMINAL_PROMPT=0", "GIT_PAGER=cat", "LANGUAGE=en")
}

func (r *Repo) inheritedOverrides() int {
	count, _ := strconv.Atoi(environ.Get(r.Env, "GIT_CONFIG_COUNT"))
	return count
}

func (r *Repo) withoutFilters() (overrides config) {
	for _, driver := range r.config.subsections("filter") {
		key := "filter." + driver
		overrides.set(key+".clean", "", key+".smudge", "", key+".process", "", key+".required", "false")
	}
	return overrides
}

// disableProgramsConfig returns the overrides that switch off every program that Git would start by itself.
func (r *Repo) disableProgramsConfig() config {
	overrides := r.withoutFilters()
	overrides.set(
		"core.fsmonitor", "",
		"core.hooksPath", "/dev/null",
		"log.showSignature", "false",
		"gpg.program", "false",
		"gpg.ssh.program", "false",
		"gpg.x509.program", "false",
		"status.submoduleSummary", "false",
		"log.diffMerges", "separate",
	)
	for _, hook := range r.config.subsections("hook") {
		overrides.set("hook."+hook+".enabled", "false")
	}
	return overrides
}

// readingEnvironment also keeps Git from writing the index or fetching, and makes its output plain.
func (r *Repo) readingEnvironment(more ...string) []string {
	overrides := r.disableProgramsConfig()
	overrides.set(
		"core.quotePath", "false",
		"diff.suppressBlankEmpty", "false",
		"log.follow", "false",
		"color.status", "false",
		"i18n.logOutputEncoding", "UTF-8",
		"diff.orderFile", "/dev/null",
		"mailmap.file", "/dev/null",
		"core.bigFileThreshold", "64m", // a larger file counts as binary, since a diff takes many times its size
	)
	overrides.set(more...)
	return append(r.environment(overrides), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
}

// plainDiff are the options without which a diff would run a program, or could not be filtered by path.
var plainDiff = []string{
	"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short", "--no-color", "--no-relative",
	"--src-prefix=a/", "--dst-prefix=b/",
}

// command is one run of git in the working tree's root.
type command struct {
	args    []string
	input   string
	out     io.Writer
	sees    visibility
	secrets []string // absolute paths that it may read nonetheless
}

// visibility is how much of the working tree the sandbox shows Git. A run that sees more than a command does must
// print no file's content to an agent.
type visibility int

const (
	asACommand visibility = iota
	allButBlocked
	everything
)

// read returns what a reading command prints.
func (r *Repo) read(ctx context.Context, args ...string) (string, error) {
	return r.output(ctx, command{args: args})
}

func (r *Repo) output(ctx context.Context, c command) (string, error) {
	out := &limitedText{limit: maxOutput}
	c.out = out
	err := r.stream(ctx, c)
	if out.full {
		return "", fault.LimitExceeded.Errorf("git %s printed more than %d MiB; name a narrower path",
			c.args[0], maxOutput>>20)
	}
	return out.text.String(), err
}

func withReadTimeout(ctx context.Context, verb string) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, readTimeout,
		fault.LimitExceeded.Errorf("git %s took more than %v; name a narrower path", verb, readTimeout))
}

// stream runs a reading command under the config that the repository had when it was opened.
func (r *Repo) stream(ctx context.Context, c command) error {
	ctx, cancel := withReadTimeout(ctx, c.args[0])
	defer cancel()
	folder, err := r.fixedFolder()
	if err != nil {
		return err
	}
	env := r.readingEnvironment("diff.autoRefreshIndex", "false")
	env = append(append(env, onlyGlobalConfig(os.DevNull)...), "GIT_COMMON_DIR="+folder)
	var printed outputTail
	if !r.confined {
		err = r.runOutside(ctx, c, env, &printed)
		return failure(ctx, c.args[0], err, printed.String())
	}
	err = r.readInside(ctx, c, env, &printed, folder)
	if err != nil && c.sees != asACommand && printed.String() != "" {
		// Git's error can quote a line of a secret to which a link leads. So it comes from a run that sees none.
		c.sees = asACommand
		c.out = io.Discard
		printed = outputTail{}
		_ = r.readInside(ctx, c, env, &printed, folder) // only its words count
	}
	return failure(ctx, c.args[0], err, printed.String())
}

// runOutside runs a Git that starts no other program and writes nothing in a workspace.
func (r *Repo) runOutside(ctx context.Context, c command, changes []string, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, r.Program, c.args...)
	cmd.Dir = r.Top
	cmd.Stdout = c.out
	cmd.Stderr = stderr
	cmd.Env = slices.Clone(r.Env)
	for _, change := range changes {
		if strings.Contains(change, "=") {
			cmd.Env = append(cmd.Env, change)
		} else {
			cmd.Env = slices.DeleteFunc(cmd.Env, func(old string) bool { return strings.HasPrefix(old, change+"=") })
		}
	}
	if c.input != "" {
		cmd.Stdin = strings.NewReader(c.input)
	}
	// Only Git itself is ever signalled, through os.Process, which sends nothing once the id may be another's.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// failure turns the end of a run into an error in Git's own words.
func failure(ctx context.Context, verb string, err error, printed string) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case fault.CodeOf(err) == fault.LimitExceeded, fault.CodeOf(err) == fault.RevisionConflict: // it did not start
		return err
	case strings.Contains(printed, ".lock': File exists"):
		return fault.TargetBusy.Errorf("another Git process is running in this repository; try again: %s",
			clip.Line(printed, 400))
	case strings.Contains(printed, "objects/info/alternates") || strings.Contains(printed, "alternate object path"):
		return fault.PathDenied.Errorf("this repository borrows objects from a folder that the sandbox does not show; "+
			"the owner can add it under Allowed paths: %s", clip.Line(printed, 400))
	}
	return fault.Failed.Errorf("git %s failed: %s", verb,
		cmp.Or(strings.TrimSpace(clip.Tail(printed, 2000)), err.Error()))
}

// limitedText keeps text up to a limit, and then fails, which ends the command that writes it.
type limitedText struct {
	text  strings.Builder
	limit int
	full  bool
}

func (b *limitedText) Write(p []byte) (int, error) {
	room := b.limit - b.text.Len()
	if len(p) <= room {
		return b.text.Write(p)
	}
	b.full = true
	b.text.Write(p[:room])
	return room, io.ErrShortWrite
}

// outputTail keeps the end of what Git and its hooks say.
type outputTail struct{ text []byte }

func (e *outputTail) Write(p []byte) (int, error) {
	e.text = append(e.text, p...)
	if len(e.text) > 4*clip.Body {
		e.text = e.text[:copy(e.text, e.text[len(e.text)-2*clip.Body:])]
	}
	return len(p), nil
}

func (e *outputTail) String() string { return clip.Tail(withoutCredentials(string(e.text)), clip.Body) }

// fields splits a listing whose every item ends in NUL.
func fields(listing string) []string {
	items := strings.Split(listing, "\x00")
	return items[:len(items)-1]
}
