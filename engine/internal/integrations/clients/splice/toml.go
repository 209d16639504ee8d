package splice

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlFormat struct{}

func (tomlFormat) decode(text string, _ Slot) (Table, error) {
	root := Table{}
	err := toml.Unmarshal([]byte(text), &root)
	if cause, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := cause.Position()
		err = fmt.Errorf("line %d: %s", line, strings.TrimPrefix(cause.Error(), "toml: "))
		// The parser would name only the first byte of a curly quote or a no-break space.
		if lines := strings.Split(text, "\n"); line <= len(lines) && column <= len(lines[line-1]) {
			if c, size := utf8.DecodeRuneInString(lines[line-1][column-1:]); size > 1 {
				err = fmt.Errorf("line %d: the character %#U is not allowed here", line, c)
			}
		}
	}
	return root, err
}

// statement is a table's header, or a key with its value.
type statement struct {
	key      []string // in full
	header   bool
	from, to int
	name     string // the value, if that is a string
	value    int    // where the value starts
	items    []int  // where each member or table in an inline value starts
}

func statements(text string) (all []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{
			header: node.Kind != unstable.KeyValue,
			from:   int(node.Raw.Offset),
			to:     int(node.Raw.Offset + node.Raw.Length),
		}
		if !s.header {
			s.key = slices.Clone(table)
		}
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			s.key = append(s.key, string(part.Data))
			s.value = int(part.Raw.Offset + part.Raw.Length)
		}
		if s.header {
			table = s.key
			s.from = startOfLine(text, s.value)
			s.to = endOfLine(text, s.value)
		} else {
			s.value = skip(text, s.value, blanks+"=")
			s.name = string(node.Value().Data)
			for items := node.Value().Children(); items.Next(); {
				s.items = append(s.items, int(items.Node().Raw.Offset))
			}
		}
		all = append(all, s)
	}
	return all
}

// inline returns the statement that gives all the entries as one value, which no header can add to.
func inline(all []statement, s Slot) (statement, bool) {
	at := slices.IndexFunc(all, func(st statement) bool { return !st.header && slices.Equal(st.key, s.Key) })
	if at < 0 {
		return statement{}, false
	}
	return all[at], true
}

func (tomlFormat) insertions(text string, s Slot, entry Table) iter.Seq[string] {
	var pairs []string
	for _, key := range ordered(entry) {
		var pair strings.Builder
		// A failure leaves the key out, which is noticed.
		_ = toml.NewEncoder(&pair).SetTablesInline(true).Encode(Table{key: entry[key]})
		pairs = append(pairs, strings.TrimSpace(pair.String()))
	}
	if st, ok := inline(statements(text), s); ok {
		item := "{ " + strings.Join(pairs, ", ") + " }"
		if !s.List {
			item = s.Name + " = " + item
		}
		if len(st.items) > 0 {
			item += ", "
		}
		return slices.Values([]string{text[:st.value+1] + item + text[st.value+1:]})
	}
	header := "[" + strings.Join(s.path(), ".") + "]\n"
	if s.List {
		header = "[[" + strings.Join(s.Key, ".") + "]]\n"
	}
	if text != "" {
		header = "\n" + header
	}
	return slices.Values([]string{insertLines(text, len(text), header+strings.Join(pairs, "\n")+"\n")})
}

func (tomlFormat) removals(text string, s Slot) iter.Seq[string] {
	all := statements(text)
	return func(yield func(string) bool) {
		st, ok := inline(all, s)
		if !ok {
			yield(cutStatements(text, entryStatements(all, s)))
		}
		for _, from := range st.items {
			if !strings.Contains(text[from:st.to], s.Name) {
				return
			}
			for edited := range cutsToBrace(text, from) {
				if !yield(edited) {
					return
				}
			}
		}
	}
}

// entryStatements returns the statements that make up the entry, with those of its subtables.
func entryStatements(all []statement, s Slot) []statement {
	outside := func(key []string) func(statement) bool {
		return func(st statement) bool { return len(st.key) < len(key) || !slices.Equal(st.key[:len(key)], key) }
	}
	if !s.List {
		return slices.DeleteFunc(all, outside(s.path()))
	}
	var item []statement
	named := false
	for _, st := range slices.DeleteFunc(all, outside(s.Key)) {
		if len(st.key) == len(s.Key) {
			if named {
				break
			}
			item = nil
		}
		item = append(item, st)
		named = named || st.name == s.Name && slices.Equal(st.key[len(s.Key):], []string{"name"})
	}
	return item
}

// cutStatements removes their lines, and a blank line above each header.
func cutStatements(text string, removed []statement) string {
	for _, st := range slices.Backward(removed) {
		before := text[:startOfLine(text, st.from)]
		end := lineEnd(text)
		if st.header && strings.HasSuffix(before, end+end) {
			before = strings.TrimSuffix(before, end)
		}
		text = before + text[nextLine(text, st.to):]
	}
	return text
}
