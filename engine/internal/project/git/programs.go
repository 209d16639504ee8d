package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"belay/engine/internal/base/environ"
)

// Uses says what a change would have Git do beyond its own work.
type Uses struct {
	Hooks   []string // by name
	Filters bool     // files go into or come out of the index
	Signing bool
	Route   *Route // a remote is reached
	// MayDownload reports whether Git LFS may use the owner's credentials at a remote that is on no card.
	MayDownload func(*Route) bool
}

// Program is something that Git would start for a change.
type Program struct {
	Argv []string
	Path string // of a hook
	// Outside says that there is no sandbox for it, or that it is there to use the owner's credentials.
	Outside bool
}

// Programs lists the hooks and configured programs that a change may start.
//
// What the owner's own config names for signing and credentials is part of Git here. What the repository's
// config names is not, since an agent may have made the repository, unless it is a well-known program in a
// harmless form. writable reports whether an agent could have written the file at an absolute path.
func (r *Repo) Programs(uses Uses, writable func(path string) bool) (programs []Program) {
	for _, hook := range r.hooks(uses) {
		programs = append(programs, Program{Argv: []string{hook}, Path: resolve(r.Top, hook), Outside: !r.confined})
	}
	for _, s := range r.sandboxedCommands(uses) {
		programs = append(programs, Program{Argv: []string{"sh", "-c", s.value}, Outside: !r.confined})
	}
	// Git LFS downloads outside, with Git's settings and its own.
	transport := uses.Route != nil || uses.Filters && slices.ContainsFunc(r.config, isLFS)
	for _, s := range r.config {
		kind := s.kind()
		// Git starts its helpers as git remote-NAME and git credential-NAME, which an alias can supply.
		helper := slices.Contains(transportKeys, kind) || startsWithAny(s.key, "alias.remote-", "alias.credential-")
		signer := slices.Contains(signingKeys, kind)
		applies := (transport && helper) || (uses.Signing && signer)
		if applies && s.local && s.value != "" && !harmless(s, writable) {
			programs = append(programs, Program{
				Argv: []string{"sh", "-c", strings.TrimPrefix(s.value, "!")}, Outside: true,
			})
		}
	}
	return programs
}

var (
	transportKeys = []string{
		"core.sshcommand", "core.gitproxy", "core.alternaterefscommand", "credential.helper", "credential.*.helper",
		"remote.*.uploadpack", "remote.*.receivepack", "remote.*.vcs", "lfs.*.path", "lfs.*.args", "lfs.*.clean",
		"lfs.*.smudge",
	}
	signingKeys = []string{"gpg.program", "gpg.*.program", "gpg.*.defaultkeycommand"}
)

// Signs reports whether commits are to be signed.
func (r *Repo) Signs() bool { return r.config.on("commit.gpgsign") }

// hooks returns the paths of those hooks that exist.
func (r *Repo) hooks(uses Uses) (found []string) {
	folder := cmp.Or(r.config.get("core.hookspath"), filepath.Join(r.Common, "hooks"))
	folder = r.expand(folder)
	if !filepath.IsAbs(folder) {
		folder = r.Abs(folder)
	}
	for _, name := range uses.Hooks {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			found = append(found, path)
		}
	}
	return found
}

// expand replaces a leading ~/ as Git does.
func (r *Repo) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(environ.Get(r.Env, "HOME"), rest)
	}
	return path
}

// sandboxedCommands returns the settings in force whose commands a change may run, and that can run in the sandbox.
func (r *Repo) sandboxedCommands(uses Uses) (found config) {
	for i, s := range r.config {
		if s.value == "" || isLFS(s) ||
			slices.ContainsFunc(r.config[i+1:], func(later setting) bool { return later.key == s.key }) {
			continue
		}
		switch _, name, _ := s.parts(); s.kind() {
		case "filter.*.clean", "filter.*.smudge", "filter.*.process":
			if uses.Filters {
				found = append(found, s)
			}
		case "hook.*.command": // newer Gits take hooks from the config too
			if slices.ContainsFunc(r.config, func(event setting) bool {
				return event.key == "hook."+name+".event" && slices.Contains(uses.Hooks, event.value)
			}) {
				found = append(found, s)
			}
		}
	}
	return found
}

func isLFS(s setting) bool {
	return strings.HasPrefix(s.key, "filter.") && slices.Contains([]string{
		"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs smudge --skip -- %f", "git-lfs filter-process",
		"git-lfs filter-process --skip",
	}, s.value)
}

// harmless reports whether a setting names a well-known program in a form that can start no other.
func harmless(s setting, writable func(string) bool) bool {
	known := func(program string, names ...string) bool {
		if !slices.Contains(names, filepath.Base(program)) {
			return false
		}
		if !strings.Contains(program, "/") {
			return true
		}
		return filepath.IsAbs(program) && !writable(resolve("/", program))
	}
	switch s.kind() {
	case "gpg.program", "gpg.*.program":
		return known(s.value, "gpg", "gpg2", "gpgsm", "ssh-keygen", "op-ssh-sign", "smimesign", "gitsign")
	case "credential.helper", "credential.*.helper":
		return slices.Contains([]string{
			"cache", "store", "osxkeychain", "libsecret", "manager", "manager-core", "!gh auth git-credential",
		}, s.value)
	case "core.sshcommand":
		if strings.ContainsAny(s.value, "$`;&|<>(){}[]*?#!\\\n") {
			return false
		}
		words, err := shell.Fields(s.value, func(string) string { return "" })
		return err == nil && len(words) > 0 && known(words[0], "ssh") && harmlessSSH(words[1:], writable)
	}
	return false
}

// harmlessSSH permits the options that choose a key, a port or a user.
func harmlessSSH(args []string, writable func(string) bool) bool {
	for len(args) > 0 {
		option := args[0]
		args = args[1:]
		if slices.Contains([]string{"-4", "-6", "-a", "-q", "-T", "-x", "-C"}, option) {
			continue
		}
		if len(option) < 2 || len(option) == 2 && len(args) == 0 {
			return false
		}
		value := option[2:]
		if value == "" {
			value, args = args[0], args[1:]
		}
		switch option[:2] {
		case "-i", "-p", "-l":
		case "-F":
			if value != "none" && (!filepath.IsAbs(value) || writable(resolve("/", value))) {
				return false
			}
		case "-o":
			if !harmlessSSHSetting(value) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

var harmlessSSHSettings = []string{
	"batchmode", "connecttimeout", "identitiesonly", "identityfile", "loglevel", "passwordauthentication", "port",
	"preferredauthentications", "serveraliveinterval", "stricthostkeychecking", "user",
}

// harmlessSSHSetting judges the NAME=value of ssh -o.
func harmlessSSHSetting(setting string) bool {
	name, value, _ := strings.Cut(strings.ToLower(setting), "=")
	if !strings.HasSuffix(name, "knownhostsfile") {
		return slices.Contains(harmlessSSHSettings, name)
	}
	// ssh appends to the file of known hosts, so that must be no other kind of file.
	isOneFile := !strings.ContainsAny(value, " \t")
	return isOneFile && (value == "/dev/null" || strings.Contains(filepath.Base(value), "known"))
}
