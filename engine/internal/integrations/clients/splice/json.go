package splice

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

type jsonFormat struct{ json5 bool }

func (f jsonFormat) decode(text string, s Slot) (Table, error) {
	root, _, err := readJSON(text, f.json5, s.path())
	return root, err
}

func (f jsonFormat) insertions(text string, s Slot, entry Table) iter.Seq[string] {
	_, chain, _ := readJSON(text, f.json5, s.path())
	if len(chain) == 0 {
		return slices.Values([]string{
			insertLines(text, len(text), jsonStyle{"\n", "  "}.write(nested(s.path(), entry))+"\n"),
		})
	}
	step := "  "
	if first := chain[0].members; len(first) > 0 && startsLine(text, first[0].start) {
		step = strings.TrimPrefix(indentation(text, first[0].start), indentation(text, chain[0].open))
	}
	at := chain[len(chain)-1]
	keys := s.path()[len(chain)-1:]
	return slices.Values([]string{at.add(text, keys[0], nested(keys[1:], entry), step)})
}

// add makes a member the object's last, laid out as the others are.
func (o *object) add(text, key string, value Table, step string) string {
	outer := lineEnd(text) + indentation(text, o.open)
	style := jsonStyle{outer + step, step}
	if len(o.members) == 0 {
		var comments string
		if text[o.open] == '{' {
			comments = strings.TrimRight(text[o.open+1:o.close], blanks+breaks)
		}
		return text[:o.open] + "{" + comments + style.line + style.member(key, value) + outer + "}" + text[o.close+1:]
	}
	last := o.members[len(o.members)-1]
	if !startsLine(text, o.close) {
		return text[:last.end] + ", " + jsonStyle{}.member(key, value) + text[last.end:]
	}
	if startsLine(text, last.start) {
		style.line = lineEnd(text) + indentation(text, last.start)
	}
	end := len(strings.TrimRight(text[:startOfLine(text, o.close)], breaks))
	if last.comma != 0 {
		return text[:end] + style.line + style.member(key, value) + "," + text[end:]
	}
	return text[:last.end] + "," + text[last.end:end] + style.line + style.member(key, value) + text[end:]
}

func (f jsonFormat) removals(text string, s Slot) iter.Seq[string] {
	_, chain, _ := readJSON(text, f.json5, s.path())
	members := chain[len(s.Key)].members
	at := slices.IndexFunc(members, func(m member) bool { return m.key == s.Name })
	m := members[at]
	switch {
	case m.comma != 0:
		text = cut(text[:m.comma]+text[m.comma+1:], m.start, m.end)
	case at == 0:
		text = cut(text, m.start, m.end)
	case strings.Trim(text[members[at-1].comma:m.start], blanks) == ",":
		text = text[:members[at-1].comma] + text[m.end:]
	default:
		text = cut(text, m.start, m.end)
		text = text[:members[at-1].comma] + text[members[at-1].comma+1:]
	}
	return slices.Values([]string{text})
}

// jsonStyle is a layout. The zero value keeps to one line.
type jsonStyle struct {
	line string // starts a line at the present depth
	step string // indents one level
}

func (s jsonStyle) member(key string, value any) string {
	return quoteJSON(key) + ": " + s.write(value)
}

func (s jsonStyle) write(value any) string {
	var parts []string
	switch value := value.(type) {
	case Table:
		inner := jsonStyle{s.line + s.step, s.step}
		for _, key := range ordered(value) {
			parts = append(parts, inner.member(key, value[key]))
		}
		if s.line == "" || len(parts) == 0 {
			return "{" + strings.Join(parts, ", ") + "}"
		}
		return "{" + inner.line + strings.Join(parts, ","+inner.line) + s.line + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, jsonStyle{}.write(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case number:
		return string(value)
	}
	return quoteJSON(value)
}

func quoteJSON(scalar any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(scalar) // a failure leaves a text that does not parse
	return strings.TrimSuffix(out.String(), "\n")
}
