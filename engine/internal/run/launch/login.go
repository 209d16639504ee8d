package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"belay/engine/internal/base/environ"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/keeper"
	"belay/profiles"
)

const (
	// loginLimit is long, because the answer is kept until Belay ends, and a machine is busy while its user logs in.
	loginLimit = 20 * time.Second
	systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
)

// Environ returns the owner's login environment, without Belay's own variables. The first call runs the
// login shell, because an app started from the desktop inherits almost nothing.
func (l *Launcher) Environ() []string { return slices.Clone(l.environ()) }

// Getenv returns a variable of Environ.
func (l *Launcher) Getenv(name string) string { return environ.Get(l.environ(), name) }

// LookPath finds a program by its bare name on the login PATH, which holds only absolute folders.
func (l *Launcher) LookPath(name string) (string, error) {
	if found := l.LookAll(name); len(found) > 0 {
		return found[0], nil
	}
	return "", fault.TargetNotFound.Errorf(
		"%s is not on the login PATH; install it, or restart Belay if the PATH has changed", name)
}

// LookAll returns every program of this name on the login PATH, in order.
func (l *Launcher) LookAll(name string) (found []string) {
	if strings.Contains(name, "/") {
		return nil
	}
	for _, dir := range filepath.SplitList(l.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			found = append(found, path)
		}
	}
	return found
}

func loginEnviron() []string {
	own := without(os.Environ(), profiles.Environment().Own)
	shell := loginShell()
	login := askShell(shell, own, loginLimit)
	if login == nil {
		slog.Warn("the login shell did not give its environment, so programs on its PATH may not be found",
			"shell", shell, "limit", loginLimit)
	}
	path := mergePaths(environ.Get(own, "PATH"), environ.Get(login, "PATH"))
	env := without(overlay(own, append(login, "PATH="+path, "SHELL="+shell)), profiles.Environment().Own)
	return withLocale(env, runtime.GOOS)
}

// withLocale sets a UTF-8 locale where there is none, as for an app that was started from the Finder. Without one,
// shells damage text that is not ASCII.
func withLocale(env []string, system string) []string {
	switch {
	case cmp.Or(environ.Get(env, "LC_ALL"), environ.Get(env, "LC_CTYPE"), environ.Get(env, "LANG")) != "":
		return env
	case system == "darwin":
		return overlay(env, []string{"LANG=en_US.UTF-8"})
	}
	return overlay(env, []string{"LANG=C.UTF-8"})
}

func loginShell() string {
	if shell := os.Getenv("SHELL"); shell != "" {
		return shell
	}
	if runtime.GOOS == "darwin" {
		return "/bin/zsh"
	}
	accounts, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(accounts)) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 7 && f[2] == strconv.Itoa(os.Getuid()) &&
			f[6] != "" {
			return f[6]
		}
	}
	return "/bin/sh"
}

// askShell returns what an interactive login shell exports, or nothing if it does not say in time.
func askShell(shell string, env []string, limit time.Duration) []string {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	mark := rand.Text() // start-up files print things too
	cmd := exec.CommandContext(ctx, shell, "-l", "-i", "-c", "echo "+mark+"; /usr/bin/env -0; echo "+mark)
	cmd.Env, cmd.Dir = env, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		if err := cmd.Process.Signal(syscall.SIGKILL); err != nil {
			return err // it has been waited for, so its number may be another's
		}
		keeper.SignalGroup(cmd.Process.Pid, syscall.SIGKILL)
		return nil
	}
	cmd.WaitDelay = 250 * time.Millisecond // an agent started by the profile may keep the pipe
	out, _ := cmd.Output()
	parts := strings.Split(string(out), mark+"\n")
	if len(parts) < 3 {
		return nil
	}
	return strings.FieldsFunc(parts[1], func(r rune) bool { return r == 0 })
}

// mergePaths keeps the login order, after the folders that only the engine has: someone who starts it
// from a shell with a virtual environment means those to win.
func mergePaths(own, login string) string {
	logins := filepath.SplitList(login)
	first := slices.DeleteFunc(filepath.SplitList(own), func(dir string) bool { return slices.Contains(logins, dir) })
	var merged []string
	for _, dir := range slices.Concat(first, logins) {
		if filepath.IsAbs(dir) && !slices.Contains(merged, dir) {
			merged = append(merged, dir)
		}
	}
	return cmp.Or(strings.Join(merged, ":"), systemPath)
}
