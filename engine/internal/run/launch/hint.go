package launch

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

// maxShownNames is how many paths or destinations one sentence names.
const maxShownNames = 5

// failureSign is how something that the sandbox withholds shows in a program's output, and what to do about it.
type failureSign struct {
	texts  []string // in small letters
	advice string
}

const askToWrite = `To change one, use the file tools, or run again with write: ["PATH"]; the owner is asked.`

var failureSigns = []failureSign{
	{
		texts: []string{
			"(publickey", "host key verification failed", "could not read username", "failed to sign",
			"couldn't load public key", "ssh: could not resolve hostname",
		},
		advice: "The sandbox hides the owner's credentials. Fetch, pull, push and sign commits with git_mutate, " +
			"which can use them.",
	},
	{
		texts: []string{"could not write config file", "could not lock config file", ".git/config"},
		advice: "The sandbox keeps Git's config read-only, so the setting or upstream was not saved. Run that git " +
			"command by itself with exec_run, which saves it, without --global. After git branch -m, the branch is " +
			"renamed: run git config --rename-section branch.OLD branch.NEW that way.",
	},
	{
		texts:  []string{".git/hooks"},
		advice: "The sandbox keeps Git's config and hooks read-only. " + askToWrite,
	},
	{
		texts: []string{"failed to delete '.git/worktrees/", "error: failed to delete '/"},
		advice: "The sandbox keeps a worktree's link to Git's config read-only. Run git worktree remove --force, or " +
			"git worktree prune, by itself with exec_run.",
	},
	{
		texts: []string{"code e401", "code eneedauth", "err_pnpm_fetch_401", "401 unauthorized", "yn0041"},
		advice: "The sandbox withholds the owner's registry tokens, in ~/.npmrc, ~/.netrc and the environment. " +
			`For npm or pnpm, run again with read: ["~/.npmrc"], which asks the owner; ` +
			"for another tool, name its file.",
	},
	{
		texts: []string{"err_pnpm_unexpected_store"},
		advice: "The sandbox has a pnpm store of its own, and these packages came from the owner's. Run again with " +
			`--store-dir STORE and write: ["STORE"], for the store that the message says they are linked from.`,
	},
	{
		texts: []string{".s.pgsql", "mysqld.sock", "mysql.sock"},
		advice: "The sandbox closes the sockets of the owner's servers. Connect to 127.0.0.1 (psql -h 127.0.0.1), " +
			"which asks the owner.",
	},
	{
		texts: []string{"bootstrap_check_in", "no usable sandbox", "failed to move to new namespace"},
		advice: "A browser cannot start its own sandbox inside Belay's. Use the browser tools, or start it with " +
			"--no-sandbox, and on a Mac --single-process too.",
	},
	{
		// The limit is on what Seatbelt compiles, which can be larger than the profile's text.
		texts: []string{"sandbox-exec: data object length", "sandbox-exec: pattern serialization length"},
		advice: "The command did not start, because its sandbox has more rules than macOS takes. Work in a smaller " +
			"folder, or ask the owner to replace many blocks with one on a folder.",
	},
	{
		texts: []string{"docker daemon", "docker.sock", "sandbox_apply", "no new privileges"},
		advice: "This needs something that the sandbox closes off. Start that program itself with exec_run, " +
			"which asks the owner to run it outside.",
	},
}

var (
	deniedSigns  = []string{"permission denied", "eacces", "operation not permitted", "can only add regular files"}
	lockedSigns  = []string{"read-only file system", "erofs", "device or resource busy", "ebusy"}
	networkSigns = []string{
		"could not resolve host", "failure in name resolution", "network is unreachable", "no such host", "eai_again",
		"enetunreach", "nodename nor servname", "unknownhostexception", "could not translate host name",
		" enotfound", // without the space, it is also in ModuleNotFoundError and FileNotFoundError
	}
)

func containsAny(output string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(output, text) })
}

// Hint returns what to do if the output of a program that was started behind a Prefix looks like the
// sandbox's work, or else "".
func (l *Launcher) Hint(scope *Scope, output string) string {
	if l.Unisolated(scope, "") {
		return ""
	}
	output = strings.ToLower(output)
	if way := adviceFor(output); way != "" || !containsAny(output, slices.Concat(deniedSigns, lockedSigns)) {
		return way
	}
	return "The sandbox may have stopped a hook: it hides secrets and the owner's home, and writes only to the " +
		"workspace. The owner can allow a folder under Tools & Security."
}

func adviceFor(output string) string {
	for _, s := range failureSigns {
		if containsAny(output, s.texts) {
			return s.advice
		}
	}
	return ""
}

// hint says what the sandbox did to a command, and names the call that gets past each thing.
func (p *Process) hint(r *Report, output string, failed bool) string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	d := p.view.description
	lower := strings.ToLower(output)
	if d.HoldsHome && p.request.Dir != "" && (failed || !d.Visible(p.request.Dir)) {
		add(`This workspace holds the owner's home, so the sandbox opens only the working folder, and not the home ` +
			`itself. Set cwd to a project's folder, or ask for one with read: ["FOLDER"] or write: ["FOLDER"].`)
	}
	if p.request.ReadOnly {
		if len(r.Withheld) > 0 || containsAny(lower, deniedSigns) {
			add("The sandbox hides secrets and blocked files from a search. To read a secret, name it, " +
				"and the owner is asked.")
		}
		return strings.Join(parts, " ")
	}
	if len(r.Withheld) > 0 {
		add("Secrets are hidden. If the command needs one, run it again with read: [%q].", r.Withheld[0])
	}
	if len(r.TakenOut) > 0 {
		add("Taken out, and kept for the owner's review, because it would run by itself: %s. %s",
			clip.Join(r.TakenOut, maxShownNames), askToWrite)
	}
	if len(r.Stopped) == 0 && containsAny(lower, lockedSigns) {
		r.Stopped = slices.DeleteFunc(r.incidental, func(path string) bool {
			return !strings.Contains(output, filepath.Base(path))
		})
	}
	way := ""
	if failed || len(r.Stopped) > 0 || strings.Contains(lower, "could not write config file") {
		way = adviceFor(lower)
	}
	switch {
	case len(r.Stopped) > 0 && !strings.Contains(way, "Git's config"):
		parts = append(parts, p.stoppedHint(r.Stopped))
	case way == "" && containsAny(lower, lockedSigns):
		add("The sandbox writes only to the workspace and temporary folders. Secrets, blocked files and files that "+
			"run by themselves cannot be changed, moved or deleted, nor their folders moved. %s", askToWrite)
	}
	if way != "" {
		parts = append(parts, way)
	}
	if closed := p.closedPathIn(output); closed != "" && len(r.Stopped) == 0 {
		add("The sandbox does not show %s. Run again with read: [%[1]q]; the owner is asked.", closed)
	}
	return strings.Join(append(parts, p.networkHints(r, lower, failed)...), " ")
}

func (p *Process) stoppedHint(stopped []string) string {
	request, d := p.request, p.view.description
	path := stopped[0]
	if !filepath.IsAbs(path) {
		path = filepath.Join(request.Subject.Folder, path)
	}
	start := "The sandbox stopped writing to " + clip.Join(stopped, maxShownNames) + ". "
	switch {
	case request.Subject.Protects(path):
		return start + "Belay's own files are never given."
	case request.Rules.Block(request.Subject, request.Tool, policy.Overwrite, path) != nil,
		request.Rules.Block(request.Subject, request.Tool, policy.Read, path) != nil:
		return start + "The owner blocks it, and only the owner can remove a block."
	case !d.MayWrite:
		return start + "This session lacks the permission files.write; calling files_write asks the owner for it."
	case !d.MayWriteGit && strings.Contains(path, "/.git/"):
		return start + "This session lacks the permission git.write; calling git_mutate asks the owner for it."
	}
	name := stopped[0]
	for !paths.Inside(request.Subject.Folder, path) && !paths.Exists(path) {
		path = filepath.Dir(path)
		name = path
	}
	if paths.Inside(path, d.Guard.Home) {
		return start + "The top of the owner's home, and what is above it, is never given. " +
			`Write to the workspace or to $TMPDIR, or to another folder with write: ["FOLDER"].`
	}
	return start + fmt.Sprintf("If that is needed, run again with write: [%q]; the owner is asked.", name)
}

func (p *Process) networkHints(r *Report, output string, failed bool) (hints []string) {
	if len(r.Waiting) > 0 {
		waiting := clip.Join(r.Waiting, maxShownNames)
		hints = append(hints, "It waits for the owner to allow "+waiting+"; operation_get goes on waiting.")
	}
	tried := len(r.Unproxied) > 0 || (failed && containsAny(output, networkSigns))
	foundPortClosed := failed && strings.Contains(output, "connection refused")
	switch network := p.view.description.Network; {
	case len(r.Refused) > 0:
		hints = append(hints, fmt.Sprintf("%s was refused: %s.", r.Refused[0].Destination, r.Refused[0].Reason))
	case network == policy.NetworkOff && (tried || foundPortClosed):
		hints = append(hints, "The sandbox has no network in this folder. The owner can turn it on under "+
			"Tools & Security.")
	case network == policy.NetworkFiltered && tried && !strings.Contains(output, "ssh: "):
		hints = append(hints, "Other machines are reached only through the proxy in $https_proxy, which also speaks "+
			"SOCKS5, and this program did not use it. Give it the proxy, "+
			"or ask the owner to open the folder's network.")
	}
	return hints
}

// missingPath matches a line that says that a file is not there, and absolutePath the paths in it.
var (
	missingPath  = regexp.MustCompile(`(?im)^.*(no such file|not found|cannot find|can't open|enoent|not permitted).*$`)
	absolutePath = regexp.MustCompile(`/[^\s'"‘’:,;()]+`)
)

// closedPathIn returns a path that the output misses and that the sandbox would not show, or "". It does not look
// whether the path exists, which would tell a command what is in a closed folder.
func (p *Process) closedPathIn(output string) string {
	d := p.view.description
	if !containsAny(strings.ToLower(output), []string{"no such", "not found", "find", "open", "enoent", "permitted"}) {
		return ""
	}
	for _, line := range missingPath.FindAllString(output, 20) {
		for _, path := range absolutePath.FindAllString(line, 4) {
			path = filepath.Clean(path)
			isPrivate := paths.Inside("/tmp", path) || paths.Inside("/var/tmp", path) || paths.Inside("/run", path)
			neverGiven := p.request.Subject.Protects(path) || paths.Inside(path, d.Guard.Home)
			if !d.Visible(path) && !isPrivate && !neverGiven {
				return path
			}
		}
	}
	return ""
}
