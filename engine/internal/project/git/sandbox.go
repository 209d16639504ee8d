package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/run/sandbox"
)

// readInside runs Git in a sandbox that writes nothing. readable are folders of Belay's own that it needs.
func (r *Repo) readInside(ctx context.Context, c command, env []string, stderr io.Writer, readable ...string) error {
	spec := launch.Spec{
		Scope: r.Scope.ForGit(), Place: launch.ReadOnly, NoAllowance: true,
		Argv: append([]string{r.Program}, c.args...), Dir: r.Top, Env: env, Stderr: stderr,
		Readable: append(r.ownersPatternFiles(), readable...),
		Git:      sandbox.Git{Folders: []string{r.Common}, Read: c.secrets, Hiding: c.sees.hiding()},
	}
	if c.input != "" {
		spec.Stdin = strings.NewReader(c.input)
	}
	// The launcher stops waiting for a slow reader of its own pipes, and a listing must never be cut.
	output, gitsEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close() //nolint:errcheck // only read
	spec.Stdout = gitsEnd
	git, err := r.Launcher.Start(ctx, spec)
	_ = gitsEnd.Close() // Git has its own copy
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	if _, err = io.Copy(c.out, output); err != nil {
		git.End()
	}
	if exit := git.Wait(); err == nil && exit.Code != 0 {
		return fmt.Errorf("exit code %d", exit.Code)
	}
	return err
}

func (v visibility) hiding() sandbox.Hiding {
	switch v {
	case everything:
		return sandbox.HideNothing
	case allButBlocked:
		return sandbox.HideSearched // and it searches nothing
	default:
		return sandbox.HideAsForBuilds
	}
}

// ownersPatternFiles returns the files of ignore patterns and attributes that the owner's own config names.
func (r *Repo) ownersPatternFiles() (found []string) {
	workspaces := slices.Concat(r.Scope.Subject.Known, r.Scope.Subject.Roots)
	for _, key := range []string{"core.excludesfile", "core.attributesfile"} {
		path := r.expand(r.config.only(setting.isGlobal).get(key))
		// In a workspace, a command could make it a link.
		if filepath.IsAbs(path) && paths.Exists(path) &&
			!paths.InsideAny(workspaces, path) && !paths.InsideAny(workspaces, paths.RealOf(path)) {
			found = append(found, path)
		}
	}
	return found
}

// secretsAmong returns the absolute paths of the secrets among some paths as Git lists them.
func (r *Repo) secretsAmong(listed ...string) []string {
	return r.among(listed, r.Scope.Rules.IsSensitive)
}

// selfRunningAmong is secretsAmong for the files that run by themselves.
func (r *Repo) selfRunningAmong(listed ...string) []string {
	return r.among(listed, r.Scope.Rules.RunsByItself)
}

func (r *Repo) among(listed []string, is func(*policy.Subject, string) bool) (found []string) {
	for _, name := range listed {
		if path := r.Abs(name); is(r.Scope.Subject, path) {
			found = append(found, path)
		}
	}
	return found
}

// blocksReading reports whether the owner has a block on reading, for which the sandbox may hide a tracked file.
func (r *Repo) blocksReading() bool {
	return len(r.Scope.Rules.BlockGlobs(r.Scope.Subject, r.Scope.Tool, policy.Sensitive)) > 0
}

// isUnreadable reports whether the owner blocks reading an absolute path.
func (r *Repo) isUnreadable(path string) bool {
	return r.Scope.Rules.Block(r.Scope.Subject, r.Scope.Tool, policy.Read, path) != nil
}

// mayBeBlocked reports whether the sandbox may hide a listed path for a block. One on sensitive data hides all secrets.
func (r *Repo) mayBeBlocked(listed string) bool {
	path := r.Abs(listed)
	return r.isUnreadable(path) || r.Scope.Rules.IsSensitive(r.Scope.Subject, path)
}

// outermostBlocked returns the outermost folder above a listed path that may not be read, or else the path itself.
// That keeps a command line short.
func (r *Repo) outermostBlocked(listed string) string {
	for up := filepath.Dir(listed); up != "."; up = filepath.Dir(up) {
		if r.isUnreadable(r.Abs(up)) {
			listed = up
		}
	}
	return listed
}

// shows reports whether the sandbox would show Git a real folder of objects, or let it write there.
func (r *Repo) shows(folder string, write bool) bool {
	if !r.confined {
		return true
	}
	readable, writable := r.Scope.Rules.AllowedPaths(r.Workspace)
	open := slices.Concat(writable, []string{r.Common})
	if !write {
		open = slices.Concat(open, readable, r.Scope.Subject.Roots)
	}
	return paths.InsideAny(open, folder) && !r.isUnreadable(folder)
}
