package sandbox

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/redact"
	"belay/profiles"
)

// Patterns are used and not a parser, since the files have many formats, and old keys stay in comments.
const (
	quotedValue = `'[^'\n]*'|"(?:[^"\\\n]|\\.)*"`
	plainValue  = "(?:[^\\s\"'`;&|()<>\\\\]|\\\\[^\"'\\s])+"
)

// In each pattern the first group is a name, and the second is its value.
var (
	// exported matches a shell's line that begins with export.
	exported = lazyPattern(`(?m)^[ \t]*export[ \t]+(\w+)=((?:'[^']*'|"(?:[^"\\]|\\(?s:.))*"|` + plainValue + `)+)`)
	// assigned matches NAME=value anywhere.
	assigned = lazyPattern(`([\w.-]+)=(` + quotedValue + `|` + plainValue + `)`)
	// configured matches a line of a config file.
	configured = lazyPattern(`(?m)^[ \t#;]*([\w.-]+)(?:[ \t]+=[ \t]*|:[ \t]+)(` + quotedValue + `|[^\r\n]+)`)
	// inTable matches a member of a TOML table that is written on one line.
	inTable = lazyPattern(`[{,][ \t]*([\w-]+)[ \t]+=[ \t]*(` + quotedValue + `)`)
	// inElement and inAttribute match the ways in which Maven and NuGet write a setting.
	inElement   = lazyPattern(`<(?:name>\s*)?([\w.-]+)(?:\s*</name>\s*<value)?>(<!\[CDATA\[(?s:.*?)]]>|[^<]*[^<\s])`)
	inAttribute = lazyPattern(`key="(\w+)"\s+value=("[^"]*")`)
	// unusedSection matches the keys for publishing to NuGet, and the owner's proxies, which no command can reach.
	unusedSection = lazyPattern(`(?is)<apikeys>.*?</apikeys>|<proxies>.*?</proxies>`)
	// header matches an HTTP header.
	header = lazyPattern(`([\w-]+): *(?i:bearer +|basic +|token +)?([\w.+/=~-]{12,})`)
	// signIn matches the part of an address before the @, and the host.
	signIn = lazyPattern(`://([^\s/@"']+(?:@[^\s/@"':]+)*)@([\w.-]+)`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// EnvironmentInside returns env without its credentials, and without the ways to the owner's desktop.
func EnvironmentInside(env []string) (kept []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		_, tokens := redact.Text(value)
		switch {
		case tokens > 0, matchesName(profiles.Environment().Credentials, name):
		case matchesName(profiles.Environment().Desktop, name):
		case isProxy(name): // it is replaced, unless the network is open
			kept = append(kept, entry)
		default:
			kept = append(kept, withoutSignIns(entry))
		}
	}
	return kept
}

// withoutCredentials returns the text of a shell's start-up file or of a config file, with its keys left out.
func withoutCredentials(text string) string {
	text = replaceValues(exported(), text, func(start, name, value string) string {
		if isCredential(name, value) {
			return strings.TrimSuffix(start, "=") // a key that Belay has given the program stays
		}
		return start + value
	})
	patterns := []*regexp.Regexp{configured(), assigned(), inTable(), header()}
	if strings.HasPrefix(strings.TrimLeft(text, "\ufeff \t\r\n"), "<") {
		text = unusedSection().ReplaceAllString(text, "")
		patterns = []*regexp.Regexp{inElement(), inAttribute()}
	}
	for _, pattern := range patterns {
		text = replaceValues(pattern, text, emptyIfCredential)
	}
	text, _ = redact.Replace(withoutSignIns(text), func(string) string { return "" })
	return text
}

func emptyIfCredential(start, name, value string) string {
	quote := value[:1]
	switch {
	case !isCredential(name, value):
		return start + replaceValues(assigned(), value, emptyIfCredential) // as in an alias
	case quote == `"`, quote == `'`:
		return start + quote + quote
	}
	return start
}

// withoutOverrides returns a shell's start-up file that leaves the sandbox's proxy and caches as they are.
func withoutOverrides(text string) string {
	return replaceValues(exported(), text, func(start, name, value string) string {
		isCache := slices.ContainsFunc(profiles.Sandbox().Caches, func(c profiles.Cache) bool {
			return c.Variable == name
		})
		if isCache || isProxy(name) || name == "GRADLE_OPTS" || name == "GEM_PATH" {
			// The value may be a command that goes on past the match, so it is kept, under another name.
			start = strings.TrimSuffix(start, "=") + " BELAY_UNUSED="
		}
		return start + value
	})
}

// replaceValues replaces each match of a pattern. start is the match up to its value.
func replaceValues(pattern *regexp.Regexp, text string, replace func(start, name, value string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:at[0]])
		out.WriteString(replace(text[at[0]:at[4]], text[at[2]:at[3]], text[at[4]:at[5]]))
		done = at[5]
	}
	return out.String() + text[done:]
}

// isCredential reports whether a value is a credential itself. A switch is none, and neither is a file, a variable
// or a command that gives one.
func isCredential(name, value string) bool {
	name = strings.NewReplacer("-", "_", ".", "_").Replace(name)
	data := profiles.Environment()
	if !matchesName(data.Credentials, name) && !matchesName(data.CredentialSettings, name) {
		return false
	}
	bare := strings.Trim(value, "\"' \t")
	if slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(bare)) {
		return false
	}
	refers := value[0] != '\'' && strings.ContainsRune("$`", rune(bare[0]))
	isFile := slices.ContainsFunc([]string{"~/", "/home/", "/Users/", "/etc/", "/usr/"}, func(start string) bool {
		return strings.HasPrefix(bare, start)
	})
	return !refers && !isFile
}

// withoutSignIns takes passwords and tokens out of addresses. Those of the owner's local servers stay: a project
// needs them, and the owner is asked before a command reaches such a server.
func withoutSignIns(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return signIn().ReplaceAllStringFunc(text, func(match string) string {
		parts := signIn().FindStringSubmatch(match)
		user, password, _ := strings.Cut(parts[1], ":")
		const shortestToken = 20
		hasPassword := password != "" && password[0] != '$'
		userIsToken := len(user) >= shortestToken && user[0] != '$'
		isSecret := hasPassword || userIsToken
		if !isSecret || parts[2] == "localhost" || parts[2] == "127.0.0.1" {
			return match
		}
		return "://" + parts[2]
	})
}

func isProxy(name string) bool {
	return slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy", "no_proxy"}, strings.ToLower(name))
}

func matchesName(patterns []string, name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
