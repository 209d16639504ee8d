package splice

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

type yamlFormat struct{}

// readYAML returns the root of a text's only document, or nil if it holds nothing.
func readYAML(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, fmt.Errorf("line %d: a second document starts here", second.Line)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	} else if len(first.Content) == 0 || first.Content[0].Tag == "!!null" {
		return nil, nil
	}
	return first.Content[0], nil
}

func (yamlFormat) decode(text string, _ Slot) (Table, error) {
	root, err := readYAML(text)
	table := Table{}
	if root != nil && root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: the file does not hold keys and values", root.Line)
	} else if root != nil {
		err = root.Decode(&table)
	}
	if all, ok := errors.AsType[*yaml.LoadErrors](err); ok {
		err = all.Errors[0]
	}
	cause, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return table, err
	case cause.Mark.Line == 0: // the bytes are no text, and only their offset is known
		return nil, errorAt(text, min(cause.Mark.Index, len(text)), "%s", cause.Message)
	case strings.HasPrefix(text[offsetOf(text, &yaml.Node{Line: cause.Mark.Line, Column: cause.Mark.Column}):], "\t"):
		return nil, fmt.Errorf("line %d: YAML is indented with spaces, and this is a tab", cause.Mark.Line)
	}
	return nil, fmt.Errorf("line %d: %s", cause.Mark.Line, cause.Message)
}

// descend follows a path as far as it is written out. It returns the last key, its value, the mapping that
// holds them, and the rest of the path. key and holder are nil if not even the first step exists.
func descend(root *yaml.Node, path []string) (holder, key, value *yaml.Node, rest []string) {
	for value = root; len(path) > 0 && value.Kind == yaml.MappingNode; path = path[1:] {
		at := 0
		for at < len(value.Content) && value.Content[at].Value != path[0] {
			at += 2
		}
		if at == len(value.Content) {
			break
		}
		holder = value
		key = value.Content[at]
		value = value.Content[at+1]
	}
	return holder, key, value, path
}

// offsetOf turns a node's line and column, which count characters, into an offset.
func offsetOf(text string, node *yaml.Node) (at int) {
	for line, column := 1, 1; at < len(text) && (line < node.Line || column < node.Column); {
		c, size := utf8.DecodeRuneInString(text[at:])
		at = max(at+size, afterBreak(text, at))
		column++
		if strings.ContainsRune("\r\n\u0085\u2028\u2029", c) {
			line, column = line+1, 1
		}
	}
	return at
}

func inBraces(node *yaml.Node) bool { return node != nil && node.Style&yaml.FlowStyle != 0 }

func (yamlFormat) insertions(text string, s Slot, entry Table) iter.Seq[string] {
	root, _ := readYAML(text)
	if root == nil {
		return slices.Values([]string{insertLines(text, len(text), yamlBlock(nested(s.path(), entry), 0))})
	}
	holder, key, value, rest := descend(root, s.path())
	added := nested(rest, entry)
	at := offsetOf(text, value)
	empty := len(value.Content) == 0
	var edits []string
	if empty && key != nil && !inBraces(holder) { // nothing, null, ~ or {} is replaced by a block
		without := text
		if written := emptyValue(text[at:], value); written != "" {
			without = strings.TrimRight(text[:at], blanks) + text[at+len(written):]
		}
		edits = append(edits,
			insertLines(without, nextLine(without, offsetOf(without, key)), yamlBlock(added, key.Column+1)))
	}
	switch brace := at + strings.Index(text[at:], "{") + 1; {
	case inBraces(value) && empty:
		edits = append(edits, text[:brace]+yamlFlow(added)+text[brace:])
	case inBraces(value):
		edits = append(edits, text[:brace]+yamlFlow(added)+", "+text[brace:])
	case empty:
		edits = append(edits, text[:at]+" {"+yamlFlow(added)+"}"+text[at+len(emptyValue(text[at:], value)):])
	default:
		first := value.Content[0]
		block := yamlBlock(added, len(indentation(text, offsetOf(text, first))))
		end := len(text)
		if key != nil {
			end = endOfBlock(text, offsetOf(text, key))
		}
		// The end cannot be used if the last value is text that would gain a line break, or the document is closed.
		edits = append(edits, insertLines(text, end, block),
			insertLines(text, startOfLine(text, offsetOf(text, first)), block))
	}
	return slices.Values(edits)
}

// emptyValue returns how a null or an empty mapping at the start of text is written, if that is on one line.
func emptyValue(text string, value *yaml.Node) string {
	if inside, _, closed := strings.Cut(text, "}"); closed && strings.TrimRight(inside, blanks) == "{" {
		return inside + "}"
	} else if strings.HasPrefix(text, value.Value) {
		return value.Value
	}
	return ""
}

// endOfBlock returns the offset past the last line of the value whose key is at this offset.
func endOfBlock(text string, key int) int {
	depth := len(indentation(text, key))
	end := nextLine(text, key)
	for at := end; at < len(text); at = nextLine(text, at) {
		if line := strings.TrimLeft(text[at:endOfLine(text, at)], blanks); line == "" || line[0] == '#' {
			continue
		} else if len(indentation(text, at)) <= depth {
			break
		}
		end = nextLine(text, at)
	}
	return end
}

func (yamlFormat) removals(text string, s Slot) iter.Seq[string] {
	root, _ := readYAML(text)
	holder, key, _, rest := descend(root, s.path())
	if len(rest) > 0 {
		return slices.Values([]string{})
	}
	at := offsetOf(text, key)
	if inBraces(holder) {
		return cutsToBrace(text, at)
	}
	return slices.Values([]string{text[:startOfLine(text, at)] + text[endOfBlock(text, at):]})
}

func yamlNode(value any, style yaml.Style) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	if table, ok := value.(Table); ok {
		for _, key := range ordered(table) {
			node.Content = append(node.Content, yamlNode(key, 0), yamlNode(table[key], 0))
		}
	} else {
		_ = node.Encode(value) // a failure leaves another value, which is noticed
	}
	node.Style |= style
	return node
}

func yamlText(node *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_, _ = encoder.Encode(node), encoder.Close() // as above
	return out.String()
}

func yamlBlock(table Table, indent int) string {
	var out strings.Builder
	for line := range strings.Lines(yamlText(yamlNode(table, 0))) {
		out.WriteString(strings.Repeat(" ", indent) + line)
	}
	return out.String()
}

// yamlFlow returns a table's members as they are written between braces.
func yamlFlow(table Table) string {
	return strings.TrimSuffix(strings.TrimPrefix(yamlText(yamlNode(table, yaml.FlowStyle)), "{"), "}\n")
}
