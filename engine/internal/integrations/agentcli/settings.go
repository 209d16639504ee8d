package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/integrations/clients/splice"
	"belay/profiles"
)

const maxSettings = 32 << 20

type table = map[string]any

// settings is one of the owner's settings files, without its secrets.
type settings struct {
	profiles.SettingsFile
	text   string // as the owner has it, unless only some keys are copied
	values table  // nil if the owner has no such file
}

func (l *Launch) readSettings() error {
	for _, file := range l.cli.Settings {
		path := l.ownersPath(file.Path)
		text, values, err := readTable(paths.OpenRegular, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("your settings in %s cannot be read, so %s was not started: %w", path, l.Label, err)
		}
		if file.Only != nil {
			text = ""
			maps.DeleteFunc(values, func(key string, _ any) bool { return !slices.Contains(file.Only, key) })
		}
		if removed := removeSecrets(values, ""); len(removed) > 0 {
			slices.Sort(removed)
			l.Notes = append(l.Notes, fmt.Sprintf("Left out of %s, as secrets: %s", path, strings.Join(removed, ", ")))
		}
		l.settings = append(l.settings, settings{file, text, values})
	}
	return nil
}

func isTOML(path string) bool { return strings.HasSuffix(path, ".toml") }

func readTable(open func(string) (*os.File, fs.FileInfo, error), path string) (string, table, error) {
	file, info, err := open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	if info.Size() > maxSettings {
		return "", nil, fmt.Errorf("it is larger than %d MiB", maxSettings>>20)
	}
	decoder := unicode.BOMOverride(unicode.UTF8.NewDecoder())
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxSettings), decoder))
	if err != nil {
		return "", nil, err
	}
	format := "json"
	if isTOML(path) {
		format = "toml"
	}
	values, err := splice.Decode(string(data), format)
	return string(data), values, err
}

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(key|token|secret|password|passwd|credentials?|authorization|cookie|_pat)$`)
	})
	// What only names a variable or a file holds no secret.
	onlyNamesSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(env_key|envKey|hotkey)$`)
	})
	reference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(Bearer )?(\$\w+|\$\{[^}]+\}|\{(env|file):[^}]+\})$`)
	})
)

// removeSecrets takes out what holds a key or a password, and Belay's own entry. It returns the names of the secrets.
func removeSecrets(values table, prefix string) (removed []string) {
	inHeaders := strings.HasSuffix(strings.ToLower(prefix), "headers.") && !strings.Contains(prefix, "env_http")
	for key, value := range values {
		switch value := value.(type) {
		case string:
			if value == "" || reference().MatchString(value) {
				continue
			}
			hasSecretName := secretName().MatchString(key) && !onlyNamesSecret().MatchString(key)
			if inHeaders || hasSecretName || looksSecret(value) {
				delete(values, key)
				removed = append(removed, prefix+key)
			}
		case table:
			if isBelaysEntry(value) {
				delete(values, key)
			} else {
				removed = append(removed, removeSecrets(value, prefix+key+".")...)
			}
		case []any:
			removed = append(removed, removeFromList(value, prefix+key)...)
		}
	}
	return removed
}

// removeFromList empties a secret in its place, since the items after it may depend on their positions.
func removeFromList(items []any, name string) (removed []string) {
	previous := ""
	for i, item := range items {
		place := fmt.Sprintf("%s[%d]", name, i)
		switch item := item.(type) {
		case string:
			option, _, hasValue := strings.Cut(item, "=")
			afterOption := strings.HasPrefix(previous, "--") && secretName().MatchString(previous)
			isOptionsValue := afterOption && !reference().MatchString(item)
			isOptionWithValue := hasValue && secretName().MatchString(option)
			if looksSecret(item) || isOptionsValue || isOptionWithValue {
				items[i] = ""
				removed = append(removed, place)
			}
			previous = item
		case table:
			removed = append(removed, removeSecrets(item, place+".")...)
		case []any:
			removed = append(removed, removeFromList(item, place)...)
		}
	}
	return removed
}

func looksSecret(text string) bool {
	_, found := redact.Text(text)
	return found > 0
}

// isBelaysEntry reports whether a server's entry starts Belay's relay, whose socket cannot be reached from inside.
func isBelaysEntry(entry table) bool {
	arguments, _ := entry["args"].([]any)
	command, _ := entry["command"].([]any)
	return slices.ContainsFunc(slices.Concat(arguments, command), func(item any) bool {
		text, _ := item.(string)
		return strings.HasPrefix(text, "--discovery")
	})
}

// writeSettings rewrites one file in the private home, so that nothing set inside lasts but what the data keeps.
func (l *Launch) writeSettings(home *os.Root, s settings) error {
	openInHome := func(path string) (*os.File, fs.FileInfo, error) { return paths.OpenRegularIn(home, path) }
	_, inside, _ := readTable(openInHome, s.Path) // what cannot be read is replaced
	values := table{}
	for key, value := range inside {
		if slices.Contains(s.Keep, key) || s.Only != nil && key != "mcpServers" {
			values[key] = value
		}
	}
	for key, value := range s.values {
		kept, bothTables := values[key].(table)
		owners, isTable := value.(table)
		if bothTables && isTable {
			merge(kept, owners, false)
		} else {
			values[key] = value
		}
	}
	added, _ := l.fill(s.Add).(table)
	merge(values, added, true)
	if len(values) == 0 {
		return home.RemoveAll(s.Path)
	}
	var data []byte
	var err error
	if isTOML(s.Path) {
		data, err = toml.Marshal(values)
	} else {
		data, err = json.MarshalIndent(values, "", "  ")
	}
	if err != nil {
		return err
	}
	return replaceFile(home, s.Path, 0o600, strings.NewReader(string(data)))
}

// merge overrides one table with another. With join, a list is added to instead of being replaced.
func merge(into, over table, join bool) {
	for key, value := range over {
		switch value := value.(type) {
		case table:
			inner, isTable := into[key].(table)
			if !isTable || key == "belay" {
				inner = table{}
				into[key] = inner
			}
			merge(inner, value, join)
		case []any:
			if list, isList := into[key].([]any); isList && join {
				value = slices.Concat(list, value)
			}
			into[key] = value
		default:
			into[key] = value
		}
	}
}
