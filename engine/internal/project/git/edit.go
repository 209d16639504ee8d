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

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/gitconfig"
	"belay/engine/internal/project/files"
)

const maxConfig = 4 << 20

// ConfigEdit is a change to a repository's config that has not been written yet.
//
// Commands cannot write the config. So Git makes the change in a copy, in an empty repository in Belay's home where
// there is nothing to run. The settings that differ are judged, and then Belay writes the text.
type ConfigEdit struct {
	Added, Removed []gitconfig.Setting
	before, after  []byte
	redirects      []redirect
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
	folder, err := files.OpenFolder(r.Common)
	if err != nil {
		return edit, err
	}
	defer folder.Close() //nolint:errcheck // nothing is written through it
	file, err := r.openConfig(folder, os.O_RDONLY)
	if err != nil {
		return edit, err
	}
	edit.before, err = io.ReadAll(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return edit, err
	}
	scratch, err := r.privateRepository(edit.before)
	if err != nil {
		return edit, err
	}
	defer scratch.remove()
	before, err := scratch.listCopy(ctx)
	if err != nil {
		return edit, err
	}
	for _, args := range commands {
		var printed outputTail
		err := scratch.runOutside(ctx, command{args: args}, scratch.readingEnvironment(), &printed)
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
	edit.redirects, err = r.redirects(before, after)
	if err != nil {
		return edit, err
	}
	edit.after, err = os.ReadFile(filepath.Join(scratch.Top, "config"))
	return edit, err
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

// Risky describes the changes that the owner must agree to.
func (e ConfigEdit) Risky() []string {
	lines := e.unknownSettings()
	for _, each := range e.redirects {
		lines = append(lines, each.line)
	}
	return lines
}

// unknownSettings describes the changes that are not known to be harmless. What editors and other tools note about a
// branch or a remote may go with it, or move with it.
func (e ConfigEdit) unknownSettings() (lines []string) {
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

// newAddresses returns the addresses that the edit gives to remotes, but not those that it only moves.
func (e ConfigEdit) newAddresses() []string {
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

// EditConfig makes the change that TryConfig returns, if its Risky lines are all in approved. A branch may also
// come to push to an address that the owner has set or approved, as when it follows another of their remotes.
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
	risky := edit.unknownSettings()
	for _, each := range edit.redirects {
		if !each.known && !r.Scope.Rules.YOLO {
			risky = append(risky, each.line)
		}
	}
	for _, line := range risky {
		if !slices.Contains(approved, line) {
			return fault.PathDenied.Errorf("Git's config was not changed, because the owner has not agreed to %s; "+
				"git config through exec_run asks them", withoutCredentials(line))
		}
	}
	if err := r.noteAddresses(edit); err != nil {
		return err
	}
	if err := r.writeConfig(edit); err != nil {
		return fmt.Errorf("cannot write %s: %w", r.ConfigPath(), err)
	}
	r.config, err = r.readConfig(ctx)
	return err
}

func (r *Repo) openConfig(folder *os.File, flag int) (*os.File, error) {
	file, err := openIn(folder, "config", flag, 0)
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
	folder, err := files.OpenFolder(r.Common)
	if err != nil {
		return err
	}
	defer folder.Close() //nolint:errcheck // nothing is written through it
	lock, err := openIn(folder, "config.lock", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fault.TargetBusy.Errorf("another Git process holds config.lock; try again")
	} else if err != nil {
		return err
	}
	defer func() { _, _ = lock.Close(), unix.Unlinkat(int(folder.Fd()), "config.lock", 0) }()
	file, err := r.openConfig(folder, os.O_RDWR)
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
