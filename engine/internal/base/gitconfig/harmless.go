package gitconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// harmlessKinds name no program, file or address, whatever their value. A setting that is not listed is not
// harmless, since every release of Git, and every tool that reads its config, adds more.
var harmlessKinds = strings.Fields(`
	user.name user.email user.useconfigonly author.name author.email committer.name committer.email
	core.abbrev core.autocrlf core.commentchar core.compression core.eol core.filemode core.ignorecase
	core.logallrefupdates core.longpaths core.precomposeunicode core.preloadindex core.quotepath core.safecrlf
	core.sparsecheckout core.sparsecheckoutcone core.untrackedcache core.whitespace
	apply.whitespace blame.date branch.autosetupmerge branch.autosetuprebase branch.sort checkout.defaultremote
	branch.*.description branch.*.merge branch.*.rebase column.ui commit.cleanup commit.gpgsign commit.verbose
	diff.algorithm diff.colormoved diff.context diff.indentheuristic diff.mnemonicprefix diff.renamelimit diff.renames
	fetch.prune fetch.prunetags gc.auto grep.linenumber grep.patterntype init.defaultbranch
	log.abbrevcommit log.date log.decorate log.follow maintenance.auto
	merge.autostash merge.conflictstyle merge.ff merge.log merge.renamelimit merge.renames
	pull.ff pull.rebase push.autosetupremote push.default push.followtags
	rebase.autosquash rebase.autostash rebase.updaterefs rerere.autoupdate rerere.enabled
	remote.*.fetch remote.*.prune remote.*.tagopt
	status.branch status.short status.showuntrackedfiles tag.gpgsign tag.sort
	submodule.active submodule.*.active submodule.*.branch submodule.*.ignore submodule.*.shallow`)

// addressKinds hold a repository's address. Those that should name a remote can hold an address too.
var addressKinds = []string{
	"remote.*.url", "remote.*.pushurl", "submodule.*.url", "branch.*.remote", "branch.*.pushremote",
	"remote.pushdefault",
}

// newRepositoryKinds are what git init and git clone write. To change them later would damage a repository.
var newRepositoryKinds = []string{
	"core.repositoryformatversion", "core.bare", "core.symlinks", "extensions.objectformat", "extensions.refstorage",
	"extensions.partialclone", "extensions.relativeworktrees", "remote.*.mirror", "remote.*.promisor",
	"remote.*.partialclonefilter", "lfs.repositoryformatversion", "receive.denynonfastforwards",
}

// Harmless reports whether an agent may add, change or remove this setting without asking.
func (s Setting) Harmless() bool {
	switch kind := s.Kind(); {
	case slices.Contains(addressKinds, kind):
		return plainAddress(s.Value)
	case kind == "submodule.*.update": // "!command" runs it
		return slices.Contains([]string{"checkout", "rebase", "merge", "none"}, s.Value)
	default:
		return slices.Contains(harmlessKinds, kind) || strings.HasPrefix(kind, "color.") ||
			strings.HasPrefix(kind, "advice.")
	}
}

// plainAddress refuses an address for which Git would start a helper that the address names, such as
// ext::command, or which ssh could take for an option or pass to a shell.
func plainAddress(address string) bool {
	if address == "" || address[0] == '-' || strings.ContainsFunc(address, unicode.IsControl) {
		return false
	}
	scheme, rest, isURL := strings.Cut(address, "://")
	if isURL && !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme) {
		return false
	}
	host, _, _ := strings.Cut(rest, "/")
	if !isURL {
		host, _, _ = strings.Cut(address, "/")
		if !strings.Contains(host, ":") {
			return true // a folder
		}
		if strings.Contains(host, "::") {
			return false
		}
	}
	special := " `$;&|<>(){}'\"\\"
	if !strings.HasPrefix(scheme, "http") || !isURL {
		special += "%" // Git decodes it before it calls ssh
	}
	return !strings.HasPrefix(host, "-") && !strings.Contains(host, "@-") && !strings.Contains(host, "[-") &&
		!strings.ContainsAny(host, special)
}

// StartsNoProgram reports whether the config of a new repository, whose Git folder is dir, starts no program.
// What git init, git clone and git submodule update write starts none.
func StartsNoProgram(dir string, text []byte) bool {
	settings, err := parse(string(text))
	return err == nil && !slices.ContainsFunc(settings, func(s Setting) bool {
		if s.Key == "core.worktree" {
			return !pointsBack(dir, s.Value)
		}
		return !s.Inert()
	})
}

// Inert reports whether a setting is harmless, or is one that git init or git clone writes.
func (s Setting) Inert() bool { return s.Harmless() || slices.Contains(newRepositoryKinds, s.Kind()) }

// pointsBack reports whether a working tree's .git file leads to dir. With any other working tree, the owner's next
// checkout would write wherever the config says.
func pointsBack(dir, worktree string) bool {
	from := func(folder, path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return folder + "/" + path // not cleaned, since ".." after a link leaves the link's target
	}
	worktree = from(dir, worktree)
	if info, err := os.Lstat(worktree + "/.git"); err != nil || !info.Mode().IsRegular() || info.Size() > 8<<10 {
		return false
	}
	text, _ := os.ReadFile(worktree + "/.git")
	target, isPointer := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), "gitdir: ")
	named, namedErr := os.Stat(from(worktree, target))
	own, ownErr := os.Stat(dir)
	return isPointer && namedErr == nil && ownErr == nil && os.SameFile(named, own)
}
