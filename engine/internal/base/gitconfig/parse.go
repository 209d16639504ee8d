// Package gitconfig reads Git's config files, and tells the settings that are harmless from those that could make
// the owner's Git start a program or use a file elsewhere.
package gitconfig

import (
	"errors"
	"fmt"
	"strings"
)

// Setting is one value. As Git lists it, its key has the section and the name in lower case.
type Setting struct{ Key, Value string }

// Kind returns the key with * in place of its subsection, as in remote.*.url.
func (s Setting) Kind() string {
	first := strings.IndexByte(s.Key, '.')
	last := strings.LastIndexByte(s.Key, '.')
	if first == last {
		return s.Key
	}
	return s.Key[:first] + ".*" + s.Key[last:]
}

// parse reads the forms that Git itself writes, and comments. It refuses the rarer forms that Git also reads, such
// as a value that goes on in the next line, so it never sees other settings than Git does.
func parse(text string) ([]Setting, error) {
	var settings []Setting
	section := ""
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.Trim(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), " \t")
		var err error
		switch {
		case strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' }):
			err = errors.New("it has a control character")
		case line == "", line[0] == '#', line[0] == ';':
		case line[0] == '[':
			section, err = parseSection(line)
		default:
			var setting Setting
			setting, err = parseSetting(section, line)
			settings = append(settings, setting)
		}
		if err != nil {
			return nil, fmt.Errorf("the line %q: %w", line, err)
		}
	}
	return settings, nil
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '-' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

func parseSection(line string) (string, error) {
	inner, closed := strings.CutSuffix(line[1:], "]")
	name, subsection, hasSubsection := strings.Cut(inner, ` "`)
	subsection, quoted := strings.CutSuffix(subsection, `"`)
	switch {
	case !closed || !isName(name) || hasSubsection != quoted || strings.ContainsAny(subsection, `"\`):
		return "", errors.New("it is not a plain section heading")
	case hasSubsection:
		return strings.ToLower(name) + "." + subsection, nil
	}
	return strings.ToLower(name), nil
}

func parseSetting(section, line string) (Setting, error) {
	name, written, hasValue := strings.Cut(line, "=")
	name = strings.TrimRight(name, " \t")
	if section == "" || !isName(name) {
		return Setting{}, errors.New("it is not a setting")
	}
	setting := Setting{Key: section + "." + strings.ToLower(name), Value: "true"}
	if !hasValue {
		return setting, nil
	}
	var err error
	setting.Value, err = parseValue(written)
	return setting, err
}

var escapes = map[byte]byte{'n': '\n', 't': '\t', 'b': '\b', '\\': '\\', '"': '"'}

func parseValue(written string) (string, error) {
	var value []byte
	quoted, spaces := false, 0
	for i := 0; i < len(written); i++ {
		c := written[i]
		if !quoted && (c == '#' || c == ';') {
			break
		}
		if !quoted && (c == ' ' || c == '\t') {
			spaces++
			continue
		}
		if len(value) > 0 {
			value = append(value, strings.Repeat(" ", spaces)...)
		}
		spaces = 0
		switch {
		case c == '"':
			quoted = !quoted
		case c != '\\':
			value = append(value, c)
		case i+1 < len(written) && escapes[written[i+1]] != 0:
			i++
			value = append(value, escapes[written[i]])
		default:
			return "", errors.New("it has an unusual backslash")
		}
	}
	if quoted {
		return "", errors.New("a quotation mark is not closed")
	}
	return string(value), nil
}
