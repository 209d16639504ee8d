// Package agentcli makes a program ready for belay run: its private home, its sign-in, its environment and its hooks.
// What differs between agent CLIs is data in profiles/run.json.
package agentcli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/environ"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/sandbox"
	"belay/profiles"
)

// Options says what is to run.
type Options struct {
	Argv     []string
	Env      []string // the caller's
	PassEnv  []string // variables that the caller passes on by name
	Folder   string   // the workspace
	UserHome string
	Store    string // the folder in Belay's home that holds private homes and sign-ins
	Belay    string // the belay program
	// IsSecret reports whether one of the owner's files must not be copied.
	IsSecret func(path string) bool
}

// Launch is a program's start, worked out without changing anything.
type Launch struct {
	Label        string
	Known        bool     // it is one of the CLIs in the data
	Argv         []string // with Belay's own arguments
	Env          []string // overrides the caller's; a bare name removes a variable
	Keys         []string // the caller's variables that it gets though they hold secrets
	Destinations []policy.Destination
	Home         string // private to this program and workspace
	SignIn       string // shared by this program's workspaces; "" if it has none
	// Notes say what of the owner's set-up it does not get.
	Notes []string

	options  Options
	cli      profiles.AgentCLI
	settings []settings
}

// Plan reads the owner's set-up for a program.
func Plan(o Options) (*Launch, error) {
	program := filepath.Base(o.Argv[0])
	l := &Launch{options: o, Label: program}
	clis := profiles.Run().CLIs
	folder := filepath.Join(o.Store, "other-"+shortHash(program))
	if at := slices.IndexFunc(clis, func(c profiles.AgentCLI) bool { return c.Program == program }); at >= 0 {
		l.cli = clis[at]
		l.Known = true
		l.Label = clis[at].Name
		folder = filepath.Join(o.Store, program)
		l.SignIn = filepath.Join(folder, "sign-in")
	}
	l.Home = filepath.Join(folder, "home-"+shortHash(o.Folder))
	if err := l.readSettings(); err != nil {
		return nil, err
	}
	l.planArguments()
	l.planEnvironment()
	l.planDestinations()
	return l, nil
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// ownersPath returns where the owner has a file that the CLI would look for at rel in a home folder.
func (l *Launch) ownersPath(rel string) string {
	for _, moved := range slices.Backward(l.cli.Moved) {
		folder := environ.Get(l.options.Env, moved.Variable)
		if rest, ok := strings.CutPrefix(folder, "~/"); ok {
			folder = filepath.Join(l.options.UserHome, rest)
		}
		for _, prefix := range moved.Prefixes {
			if rest, ok := strings.CutPrefix(rel, prefix); ok && filepath.IsAbs(folder) {
				return filepath.Join(folder, rest)
			}
		}
	}
	return filepath.Join(l.options.UserHome, rel)
}

// fill puts the values in for the placeholders in a piece of the data.
func (l *Launch) fill(template any) any {
	switch template := template.(type) {
	case string:
		if template == "{hooks}" {
			return l.hooks()
		}
		return l.fillText(template)
	case []any:
		filled := make([]any, len(template))
		for i, item := range template {
			filled[i] = l.fill(item)
		}
		return filled
	case table:
		filled := table{}
		for key, item := range template {
			filled[l.fillText(key)] = l.fill(item)
		}
		return filled
	}
	return template
}

func (l *Launch) fillText(text string) string {
	o := l.options
	return strings.NewReplacer("{belay}", o.Belay, "{folder}", o.Folder, "{signIn}", l.SignIn).Replace(text)
}

func (l *Launch) hooks() table {
	quoted := "'" + strings.ReplaceAll(l.options.Belay, "'", `'\''`) + "'"
	hook := table{"type": "command", "command": quoted + " inside hook " + l.cli.Program}
	maps.Copy(hook, l.cli.HookOptions)
	hooks := table{}
	for _, event := range l.cli.Events {
		hooks[event] = []any{table{"hooks": []any{hook}}}
	}
	return hooks
}

func (l *Launch) planArguments() {
	l.Argv = []string{l.options.Argv[0]}
	for _, template := range l.cli.Args {
		switch argument := l.fill(template).(type) {
		case string:
			l.Argv = append(l.Argv, argument)
		default:
			encoded, _ := json.Marshal(argument) // it came from JSON
			l.Argv[len(l.Argv)-1] += string(encoded)
		}
	}
	l.Argv = append(l.Argv, l.options.Argv[1:]...)
}

// keyName finds the variables that a CLI's own settings name as holding a provider's key.
var keyName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:env_key|envKey)"?\s*[=:]\s*["']?(\w+)|apiKey"\s*:\s*"\{env:(\w+)\}`)
})

func (l *Launch) planEnvironment() {
	patterns := slices.Concat(l.cli.Keys, l.options.PassEnv)
	if l.cli.Keys == nil {
		for _, provider := range profiles.Run().Providers {
			patterns = append(patterns, provider.Key)
		}
	}
	if l.Known {
		texts := slices.Clone(l.options.Argv)
		for _, s := range l.settings {
			texts = append(texts, s.text)
		}
		for _, match := range keyName().FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
			patterns = append(patterns, match[1]+match[2])
		}
	}
	for _, entry := range l.options.Env {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && matchesAny(patterns, name) && isWithheld(entry) && !slices.Contains(l.Keys, name) {
			l.Keys = append(l.Keys, name)
			l.Env = append(l.Env, entry)
		}
	}
	slices.Sort(l.Keys)
	for _, moved := range l.cli.Moved {
		l.Env = append(l.Env, moved.Variable)
	}
	for _, name := range slices.Sorted(maps.Keys(l.cli.Env)) {
		l.Env = append(l.Env, name+"="+l.fillText(l.cli.Env[name]))
	}
}

// isWithheld reports whether the sandbox would not pass a variable on as it is.
func isWithheld(entry string) bool {
	return !slices.Contains(sandbox.EnvironmentInside([]string{entry}), entry)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// planDestinations lists the CLI's own, and the server of each provider that it is set up for.
func (l *Launch) planDestinations() {
	wanted := slices.Clone(l.cli.Destinations)
	for _, provider := range profiles.Run().Providers {
		hasKey := slices.Contains(l.Keys, provider.Key)
		server := serverOf(environ.Get(l.options.Env, provider.BaseURL))
		switch {
		case server != "" && (hasKey || matchesAny(l.cli.Keys, provider.Key)):
			wanted = append(wanted, server)
		case hasKey && l.Known:
			wanted = append(wanted, provider.Destination)
		}
	}
	for _, text := range wanted {
		if d, err := policy.ParseDestination(text); err == nil && !slices.Contains(l.Destinations, d) {
			l.Destinations = append(l.Destinations, d)
		}
	}
}

// IsUnwanted reports whether a destination only takes the CLI's telemetry, or serves its news and updates.
func (l *Launch) IsUnwanted(d policy.Destination, hasCalledATool bool) bool {
	unwanted := l.cli.Unwanted
	if !hasCalledATool {
		unwanted = slices.Concat(unwanted, l.cli.UnwantedAtStart)
	}
	return slices.ContainsFunc(unwanted, func(text string) bool {
		pattern, err := policy.ParseDestinationPattern(text)
		return err == nil && pattern.Blocks(d)
	})
}

// serverOf returns the name and port in an address, or "".
func serverOf(address string) string {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "":
		return ""
	case parsed.Port() != "":
		return parsed.Host
	case parsed.Scheme == "http":
		return net.JoinHostPort(parsed.Hostname(), "80")
	}
	return net.JoinHostPort(parsed.Hostname(), "443")
}
