package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
)

// This file makes the folders in Belay's home that give Git a config which no command can change.

// text returns the settings as a config file.
func (c config) text() []byte {
	inName := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	inValue := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var text []byte
	for _, s := range c {
		section, subsection, name := s.parts()
		if s.kind() != s.key || subsection != "" {
			section += ` "` + inName.Replace(subsection) + `"`
		}
		if name != "" {
			text = fmt.Appendf(text, "[%s]\n\t%s = \"%s\"\n", section, name, inValue.Replace(s.value))
		}
	}
	return text
}

// onlyGlobalConfig returns the variables that put one file in place of the owner's and the system's config.
func onlyGlobalConfig(file string) []string {
	return []string{"GIT_CONFIG_GLOBAL=" + file, "GIT_CONFIG_NOSYSTEM=1"}
}

// isCopied reports whether a setting belongs in a copy of the config, which holds the included files' settings itself.
func (s setting) isCopied() bool {
	namesAnotherFile := startsWithAny(s.key, "include.", "includeif.") || s.key == "extensions.worktreeconfig"
	if s.inherited || namesAnotherFile {
		return false
	}
	return s.local || !startsWithAny(s.key, "extensions.", "core.repositoryformatversion")
}

// localSections are those that Git needs for its work on this machine. Others can hold credentials.
var localSections = strings.Fields(`advice author branch checkout commit committer core diff extensions feature filter
	grep hook i18n index log mailmap merge notes pack push rerere sparse splitindex status submodule trailer user`)

// appliesInSandbox reports whether Git gets a setting there.
func appliesInSandbox(s setting) bool {
	section, _, _ := s.parts()
	needed := slices.Contains(localSections, section) || slices.Contains([]string{
		"remote.*.fetch", "remote.*.push", "remote.*.promisor", "remote.pushdefault",
		"lfs.storage", "lfs.fetchinclude", "lfs.fetchexclude", "lfs.skipdownloaderrors",
	}, s.kind())
	return needed && s.isCopied() && !slices.Contains(transportKeys, s.kind())
}

// appliesToTransfer reports whether the private repository of a fetch or a push gets a setting. Those left out say
// where a repository keeps its files, or name other remotes.
func appliesToTransfer(s setting) bool {
	return s.isCopied() && !strings.HasPrefix(s.key, "remotes.") &&
		!slices.Contains([]string{"core.bare", "core.worktree", "extensions.refstorage", "lfs.storage"}, s.key)
}

// sharedParts are what reading needs of the Git folder that worktrees share, besides its config.
var sharedParts = []string{"HEAD", "info", "logs", "objects", "packed-refs", "refs", "reftable", "shallow", "worktrees"}

// fixedFolder returns what a reading Git takes for the shared Git folder. It holds the config as it was when the
// repository was opened, and links to the rest. The same config gives the same name, so calls share a sandbox.
func (r *Repo) fixedFolder() (string, error) {
	if r.private {
		return r.Common, nil
	}
	text := r.config.only(appliesInSandbox).text()
	name := fmt.Sprintf("config-%.16x", sha256.Sum256(append([]byte(r.Common), text...)))
	folder := filepath.Join(paths.RealOf(r.Scratch), name)
	if paths.Exists(folder) {
		return folder, nil
	}
	made, err := r.scratchFolder()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(made) //nolint:errcheck // the next engine clears what is left
	err = os.WriteFile(filepath.Join(made, "config"), text, 0o600)
	for _, part := range sharedParts {
		err = errors.Join(err, os.Symlink(filepath.Join(r.Common, part), filepath.Join(made, part)))
	}
	if err == nil {
		err = os.Rename(made, folder)
	}
	if paths.Exists(folder) { // another call may have made it meanwhile
		return folder, nil
	}
	return "", err
}

// scratchFolder makes an empty folder that no sandbox can see.
func (r *Repo) scratchFolder() (string, error) {
	if err := os.MkdirAll(r.Scratch, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(paths.RealOf(r.Scratch), "")
}

// privateRepository makes an empty repository with this config, in which Git can safely run outside the sandbox.
// The caller removes it.
func (r *Repo) privateRepository(config []byte) (*Repo, error) {
	folder, err := r.scratchFolder()
	if err != nil {
		return nil, err
	}
	empty := &Repo{
		Options: Options{Program: r.Program, Env: r.Env},
		Top:     folder, Dir: folder, Common: folder, config: r.config, private: true,
	}
	for _, name := range []string{"objects", "refs", "reftable"} {
		err = errors.Join(err, os.Mkdir(empty.Abs(name), 0o700))
	}
	err = errors.Join(err, empty.writeFile("HEAD", []byte("ref: refs/heads/none\n")), empty.writeFile("config", config))
	if err != nil {
		empty.remove()
		return nil, err
	}
	return empty, nil
}

// writeFile writes a file of a private repository.
func (r *Repo) writeFile(name string, content []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is no file of a repository", name)
	}
	if err := os.MkdirAll(filepath.Dir(r.Abs(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(r.Abs(name), content, 0o600)
}

// remove removes a private repository.
func (r *Repo) remove() { _ = os.RemoveAll(r.Top) } // the next engine clears what is left
