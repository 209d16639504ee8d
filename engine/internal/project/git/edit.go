package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/gitconfig"
)

const maxConfig = 4 << 20

// ConfigEdit is a change to a repository's config that has not been written yet.
//
// Commands cannot write the config. So Git makes the change in a copy, in an empty repository in Belay's home where
// there is nothing to run. The settings that differ are judged, and then Belay writes the text.
type ConfigEdit struct {
	Added, Removed []gitconfig.Setting
	before, after  []byte
}

// Refusal is Git's own answer to a command that it did not carry out.
type Refusal struct {
	Output   string
	ExitCode int
}

func (r *Refusal) Error() string { return strings.TrimSpace(r.Output) }

// ConfigPath returns the path of the repository's own config.
func (r *Repo) ConfigPath() string { return filepath.Join(r.Common, "config") }

// Setting returns a value of the config as it was when the repository was opened, or "".
func (r *Repo) Setting(key string) string { return r.config.get(key) }

// IsOn reports whether a setting is true.
func (r *Repo) IsOn(key string) bool { return r.config.on(key) }

// Section returns the repository's own settings in a section, such as branch.main.
func (r *Repo) Section(name string) (found []gitconfig.Setting) {
	for _, s := range r.config {
		if s.local && s.key[:max(0, strings.LastIndexByte(s.key, '.'))] == name {
			found = append(found, gitconfig.Setting{Key: s.key, Value: s.value})
		}
	}
	return found
}

// TryConfig returns what some git config or git remote commands would change. The caller has checked that they have
// no option that names another file, fetches or starts an editor. The error may be a *Refusal.
func (r *Repo) TryConfig(ctx context.Context, commands ...[]string) (edit ConfigEdit, err error) {
	file, err := r.openConfig(os.O_RDONLY)
	if err != nil {
		return edit, err
	}
	edit.before, err = io.ReadAll(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return edit, err
	}
	scratch, err := r.emptyRepository(edit.before)
	defer func() { _ = os.RemoveAll(scratch.Top) }() // the next engine clears what is left
	if err != nil {
		return edit, err
	}
	before, err := scratch.listCopy(ctx)
	if err != nil {
		return edit, err
	}
	for _, args := range commands {
		var printed outputTail
		err := scratch.start(ctx, command{args: args, env: scratch.readingEnvironment()}, &printed)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
			return edit, &Refusal{printed.String(), exit.ExitCode()}
		} else if err != nil {
			return edit, err
		}
	}
	after, err := scratch.listCopy(ctx)
	if err != nil {
		return edit, err
	}
	edit.Added = without(after, before)
	edit.Removed = without(before, after)
	edit.after, err = os.ReadFile(filepath.Join(scratch.Top, "config"))
	return edit, err
}

func (r *Repo) emptyRepository(config []byte) (*Repo, error) {
	empty := &Repo{Options: Options{Program: r.Program, Env: r.Env}, config: r.config}
	err := os.MkdirAll(r.Scratch, 0o700)
	if err == nil {
		empty.Top, err = os.MkdirTemp(r.Scratch, "")
	}
	if err != nil {
		return empty, err
	}
	empty.Dir, empty.Common = empty.Top, empty.Top
	for _, name := range []string{"objects", "refs", "reftable"} {
		err = errors.Join(err, os.Mkdir(empty.Abs(name), 0o700))
	}
	return empty, errors.Join(err, os.WriteFile(empty.Abs("HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(empty.Abs("config"), config, 0o600))
}

func (r *Repo) listCopy(ctx context.Context) (settings []gitconfig.Setting, _ error) {
	listing, err := r.read(ctx, "config", "--file", "config", "--no-includes", "--list", "--show-scope", "-z")
	for _, s := range parseConfig(listing) {
		settings = append(settings, gitconfig.Setting{Key: s.key, Value: s.value})
	}
	return settings, err
}

// without returns the settings that have no counterpart in others.
func without(settings, others []gitconfig.Setting) []gitconfig.Setting {
	count := map[gitconfig.Setting]int{}
	for _, s := range others {
		count[s]++
	}
	return slices.DeleteFunc(slices.Clone(settings), func(s gitconfig.Setting) bool {
		count[s]--
		return count[s] >= 0
	})
}

// Risky describes the changes that are not known to be harmless. What editors and other tools note about a branch or
// a remote may go with it, or move with it.
func (e ConfigEdit) Risky() (lines []string) {
	follows := func(s gitconfig.Setting) bool { return startsWithAny(s.Kind(), "branch.*.", "remote.*.") }
	for _, s := range e.Added {
		moved := follows(s) && slices.ContainsFunc(e.Removed, func(old gitconfig.Setting) bool {
			return old.Kind() == s.Kind() && old.Value == s.Value
		})
		if !s.Harmless() && !moved {
			lines = append(lines, "set "+s.Key+" = "+s.Value)
		}
	}
	for _, s := range e.Removed {
		if !s.Harmless() && !follows(s) {
			lines = append(lines, "remove "+s.Key+" = "+s.Value)
		}
	}
	return lines
}

// NewAddresses returns the addresses that the edit gives to remotes, but not those that it only moves.
func (e ConfigEdit) NewAddresses() []string {
	old := addressesIn(e.Removed)
	return slices.DeleteFunc(addressesIn(e.Added), func(address string) bool { return slices.Contains(old, address) })
}

func addressesIn(settings []gitconfig.Setting) (addresses []string) {
	for _, s := range settings {
		if s.Kind() == "remote.*.url" || s.Kind() == "remote.*.pushurl" {
			addresses = append(addresses, s.Value)
		}
	}
	return addresses
}

// editing makes Belay's own edits take turns.
var editing sync.Mutex

// EditConfig makes the change that TryConfig returns, if its Risky lines are all in approved.
func (r *Repo) EditConfig(ctx context.Context, approved []string, commands ...[]string) error {
	if len(commands) == 0 {
		return nil
	}
	if r.Blocked(r.ConfigPath()) {
		return fault.Blocked.Errorf("the owner blocks changes to %s; only the owner can remove a block", r.ConfigPath())
	}
	editing.Lock()
	defer editing.Unlock()
	edit, err := r.TryConfig(ctx, commands...)
	if err != nil || bytes.Equal(edit.before, edit.after) {
		return err
	}
	for _, line := range edit.Risky() {
		if !slices.Contains(approved, line) {
			return fault.PathDenied.Errorf("Git's config was not changed, because the owner has not agreed to %s; "+
				"git config through exec_run asks them", withoutCredentials(line))
		}
	}
	if addresses := edit.NewAddresses(); len(addresses) > 0 {
		if err := r.Addresses.Add(addresses...); err != nil {
			return err
		}
	}
	if err := r.writeConfig(edit); err != nil {
		return fmt.Errorf("cannot write %s: %w", r.ConfigPath(), err)
	}
	r.config, err = r.readConfig(ctx)
	return err
}

func (r *Repo) openConfig(flag int) (*os.File, error) {
	file, err := os.OpenFile(r.ConfigPath(), flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxConfig {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", r.ConfigPath(), maxConfig>>20)
	}
	return file, nil
}

// writeConfig writes in place, under Git's own lock. Git would rename a new file over the config. A running command
// could swap that file, and on Linux the rename would also take the read-only mount away from every sandbox.
func (r *Repo) writeConfig(edit ConfigEdit) (err error) {
	lockPath := r.ConfigPath() + ".lock"
	lock, err := os.OpenFile(lockPath, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fault.TargetBusy.Errorf("another Git process holds config.lock; try again")
	} else if err != nil {
		return err
	}
	defer func() { _, _ = lock.Close(), os.Remove(lockPath) }()
	file, err := r.openConfig(os.O_RDWR)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if now, err := io.ReadAll(file); err != nil || !bytes.Equal(now, edit.before) {
		return errors.Join(err, fault.RevisionConflict.Errorf("it has just changed; call again"))
	}
	// Empty lines claim the space first, and cover the old end, so that the file is a whole config at every step.
	size := max(len(edit.before), len(edit.after))
	padded := func(text []byte) []byte { return append(slices.Clip(text), strings.Repeat("\n", size-len(text))...) }
	if _, err := file.WriteAt(padded(edit.before), 0); err != nil {
		return errors.Join(err, file.Truncate(int64(len(edit.before))))
	}
	if _, err := file.WriteAt(padded(edit.after), 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(edit.after)))
}
