package sandbox

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/glob"
	"belay/engine/internal/run/guard"
	"belay/profiles"
)

// maxProfile is the most that Seatbelt compiles.
const maxProfile = 65_535

// seatbeltBase is what any program needs. Apple Events, Launch Services and the Keychain's server are left
// out: each would act for the program outside the sandbox.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(deny process-info-pidinfo)
(allow process-info* process-info-pidinfo (target same-sandbox))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow ipc-posix-sem ipc-posix-shm user-preference-read pseudo-tty)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-read*)
(allow file-ioctl (subpath "/dev"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(deny file-read-data (regex "^/dev/ttys"))
(allow file-read-data file-write* (require-all (regex "^/dev/ttys") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltEnd closes what "deny default" does not. F_MAKECOMPRESSED (80) and F_TRANSFEREXTENTS (110) change a file
// through a descriptor that was opened for reading.
const seatbeltEnd = `(deny system-fcntl (fcntl-command 80 110))
(deny mach-lookup (xpc-service-name-prefix ""))
`

// Loopback is the ports of the machine's loopback, which on a Mac all programs share.
type Loopback struct {
	Proxy  int   // the command's own way out; 0 for none
	Closed []int // the owner's services, and other commands' proxies
}

// Seatbelt writes a description as a Seatbelt profile, in which the last rule that matches decides.
func (d *Description) Seatbelt(masks *guard.Masks, loopback Loopback) (string, error) {
	data := profiles.Sandbox()
	p := &profile{}
	p.WriteString(seatbeltBase)
	p.rule("allow sysctl-read", filters("sysctl-name-prefix", data.Sysctls)...)
	p.rule("allow mach-lookup", filters("global-name", data.Services)...)
	if !d.request.ReadOnly {
		p.network(d.Network, loopback)
	}
	if d.request.SeeProcesses {
		p.rule("allow process-exec", `(literal "/bin/ps") (with no-sandbox)`) // it is setuid, so it cannot start inside
	}

	pinned := map[string]bool{}
	for _, l := range d.layers {
		p.layer(l, slices.Contains(d.sharedTemporary, l.path))
		if l.within != "" {
			pin(pinned, l.path)
		}
	}
	for _, folder := range slices.Concat(d.Guard.Writable, d.Guard.GitFolders) {
		pin(pinned, filepath.Join(folder, "*"))
	}
	p.rule("allow network-outbound", filters("subpath", d.sockets)...)

	hidden := slices.Sorted(maps.Keys(masks.Hidden))
	locked := slices.Sorted(maps.Keys(masks.Locked))
	p.rule("deny file-read-data file-write*", slices.Concat(filters("subpath", hidden), patterns(d.Unreadable))...)
	p.rule("deny file-write*", filters("subpath", locked)...)
	if unwritable := patterns(d.Unwritable); len(unwritable) > 0 {
		p.rule("deny file-write*", allOf(anyOf(unwritable), noneOf(filters("regex", []string{glob.GitLocks}))))
	}
	p.rule("deny file-read-data", d.laterSecrets(masks)...)
	p.rule("deny file-write*", d.laterSelfRunning()...)
	for _, path := range slices.Concat(hidden, locked) {
		pin(pinned, path)
	}
	parents := parentPatterns(pinned, slices.Concat(d.Unreadable, d.Unwritable))
	p.rule("deny file-write-unlink", append(filters("literal", slices.Sorted(maps.Keys(pinned))), parents...)...)
	p.WriteString(seatbeltEnd)
	if p.Len() > maxProfile {
		return "", fault.LimitExceeded.Errorf("the sandbox's profile would have %d bytes, and macOS takes %d; "+
			"work in a smaller folder, or ask the owner to replace many blocks with one on a folder",
			p.Len(), maxProfile)
	}
	return p.String(), nil
}

// network lets a command use the loopback, as it can on Linux whatever the folder's setting is.
func (p *profile) network(network policy.Network, loopback Loopback) {
	data := profiles.Sandbox()
	p.WriteString("(allow system-socket)\n")
	p.rule("allow mach-lookup", filters("global-name", data.CertificateServices)...)
	if network == policy.NetworkOpen {
		p.rule("allow mach-lookup", filters("global-name", data.NetworkServices)...)
		p.rule("allow network-outbound", `(remote ip "*:*")`, `(literal "/private/var/run/mDNSResponder")`)
		p.rule("allow network-bind network-inbound", `(local ip "*:*")`)
		return
	}
	p.rule("allow network-bind network-inbound", `(local ip "localhost:*")`)
	p.rule("allow network-outbound", `(remote tcp "localhost:*")`)
	var closed []string
	for _, port := range loopback.Closed {
		if port != loopback.Proxy {
			closed = append(closed, fmt.Sprintf(`(remote tcp "localhost:%d")`, port))
		}
	}
	p.rule("deny network-outbound", closed...)
}

// laterSecrets returns filters for the secrets that are saved after the sandbox has started. A profile cannot change
// then, so they are matched by name alone.
func (d *Description) laterSecrets(masks *guard.Masks) []string {
	roots := slices.Concat(d.Guard.Writable, d.Guard.Readable)
	if d.request.ReadOnly || len(roots) == 0 {
		return nil
	}
	var names []policy.Glob
	for _, g := range guard.Secrets(d.request.Rules, "/") {
		names = append(names, policy.Glob{Base: g.Base, Pattern: strings.TrimSuffix(g.Pattern, "/**")})
	}
	data := profiles.Paths()
	spared := []string{
		regex(`\.(` + strings.Join(data.SourceExtensions, "|") + `)$`),
		regex(`[._-](example|sample|template|tmpl|tpl|dist)(\.[a-z]+)?$`), regex(`/\.git/`), dependencyFolders(),
		"(vnode-type DIRECTORY)",
	}
	spared = append(spared, filters("literal", masks.Spared)...)
	return []string{allOf(anyOf(filters("subpath", roots)), anyOf(patterns(names)), noneOf(spared))}
}

// laterSelfRunning returns filters for the files that would run by themselves and do not exist yet.
func (d *Description) laterSelfRunning() (all []string) {
	var approved []string
	for _, path := range d.Guard.Write {
		if d.request.Rules.RunsByItself(d.request.Subject, path) {
			approved = append(approved, "(subpath "+quote(path)+")")
		}
	}
	for _, root := range slices.Concat(d.Guard.Writable, d.Guard.GitFolders) {
		var names, parents []string
		for _, g := range guard.SelfRunning("") {
			parts := strings.Split(strings.TrimSuffix(strings.TrimPrefix(g.Pattern, "**/"), "/**"), "/")
			if parts[0] == ".gitmodules" {
				continue // Git writes it for a clone, and starts nothing that it names
			}
			names = append(names, withoutAnchors(expression("", parts)))
			if len(parts) > 1 {
				parents = append(parents, withoutAnchors(expression("", parts[:1])))
			}
		}
		below := "^" + regexp.QuoteMeta(root) + "(/.*)?"
		planted := []string{
			allOf("(vnode-type SYMLINK)", regex(below+"("+strings.Join(slices.Compact(parents), "|")+")$")),
		}
		for some := range slices.Chunk(names, 6) { // Seatbelt reads no string longer than about 1,000 bytes
			planted = append(planted, regex(below+"("+strings.Join(some, "|")+")(/.*)?$"))
		}
		all = append(all, allOf(anyOf(planted), noneOf(append(slices.Clone(approved), dependencyFolders()))))
		git := []string{
			regex(anySpelling(".git") + "(" + anySpelling("modules") + "/.+)?" + anySpelling("hooks") + "/[^/]+$"),
			regex(anySpelling(".git") + anySpelling("commondir") + "$"),
		}
		all = append(all, allOf("(subpath "+quote(root)+")", anyOf(git),
			noneOf(append(slices.Clone(approved), regex(`\.sample$`)))))
	}
	return all
}

func dependencyFolders() string {
	var names []string
	for _, name := range profiles.Paths().DependencyFolders {
		names = append(names, regexp.QuoteMeta(name))
	}
	return regex("/(" + strings.Join(names, "|") + ")/")
}

// withoutAnchors returns an expression without its anchors.
func withoutAnchors(expression string) string { return expression[1 : len(expression)-1] }

// anySpelling returns an expression for a slash and a name.
func anySpelling(name string) string { return withoutAnchors(expression("", []string{name})) }

func regex(expression string) string { return "(regex " + quote(expression) + ")" }

func allOf(filters ...string) string { return "(require-all " + strings.Join(filters, "\n    ") + ")" }

func anyOf(filters []string) string { return "(require-any " + strings.Join(filters, "\n    ") + ")" }

func noneOf(filters []string) string { return "(require-not " + anyOf(filters) + ")" }

type profile struct{ strings.Builder }

// rule writes a rule that holds where any filter does. With none there is no rule, since it would hold everywhere.
func (p *profile) rule(action string, filters ...string) {
	switch len(filters) {
	case 0:
	case 1:
		fmt.Fprintf(p, "(%s %s)\n", action, filters[0])
	default:
		fmt.Fprintf(p, "(%s\n  %s)\n", action, strings.Join(filters, "\n  "))
	}
}

func (p *profile) layer(l layer, shared bool) {
	const sockets = " network-bind network-inbound network-outbound"
	below := "(subpath " + quote(l.path) + ")"
	switch {
	case l.view == hidden:
		p.rule("deny file-read-data file-write*"+sockets, below)
	case l.view == readable:
		p.rule("allow file-read-data", below)
		p.rule("deny file-write*", below)
	case shared:
		p.rule("allow file-read-data file-write*", below) // other programs keep sockets there, which stay closed
	default:
		p.rule("allow file-read-data file-write*"+sockets, below)
	}
}

// pin notes the folders above a path, which must not be renamed.
func pin(pinned map[string]bool, path string) {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		pinned[dir] = true
	}
}

func filters(name string, values []string) (all []string) {
	for _, value := range values {
		all = append(all, "("+name+" "+quote(value)+")")
	}
	return all
}

func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
