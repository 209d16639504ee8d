package splice

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

const maxDepth = 1000

// number is a JSON number as it was written.
type number string

// MarshalJSON writes it as it was written.
func (n number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// object is where an object on the slot's path is in the text.
type object struct {
	open, close int // its braces; for a null, its first and last letters
	members     []member
}

type member struct {
	key        string
	start, end int // from its key to the end of its value
	comma      int // 0 if none follows
}

// jsonReader reads JSON and JSON5 from the tokens of JavaScript, of which both are a part.
type jsonReader struct {
	text  string
	json5 bool
	path  []string
	chain []*object // the objects along path, as far as they exist

	lexer      *js.Lexer
	kind       js.TokenType
	start, end int // of the current token
	previous   int // the end of the token before
}

func readJSON(text string, json5 bool, path []string) (Table, []*object, error) {
	r := &jsonReader{text: text, json5: json5, path: path, lexer: js.NewLexer(parse.NewInputString(text))}
	r.next()
	if r.ended() {
		return Table{}, nil, nil
	} else if r.kind != js.OpenBraceToken {
		return nil, nil, r.expected("{")
	}
	root, err := r.object(0, true)
	if err == nil && !r.ended() {
		err = r.expected("the end of the file")
	}
	return root, r.chain, err
}

func (r *jsonReader) token() string { return r.text[r.start:r.end] }

func (r *jsonReader) ended() bool {
	return r.kind == js.ErrorToken && r.start == len(r.text) && errors.Is(r.lexer.Err(), io.EOF)
}

// next moves to the next token that is no space or comment.
func (r *jsonReader) next() {
	for r.previous = r.end; ; {
		var data []byte
		r.kind, data = r.lexer.Next()
		r.start = r.end
		r.end = min(r.end+len(data), len(r.text))
		switch r.kind {
		case js.WhitespaceToken, js.LineTerminatorToken:
			if odd := skip(r.text[:r.end], r.start, blanks+breaks); odd < r.end && (!r.json5 || !utf8.Valid(data)) {
				r.start = odd
				return
			}
		case js.CommentToken, js.CommentLineTerminatorToken:
			if data[0] != '/' { // JavaScript also has HTML's
				return
			}
		default:
			return
		}
	}
}

func (r *jsonReader) expected(what string) error {
	if r.ended() {
		return errorAt(r.text, r.previous, "the file ends where %s should be", what)
	} else if cause, ok := errors.AsType[*parse.Error](r.lexer.Err()); ok && r.kind == js.ErrorToken {
		return errorAt(r.text, r.start, "%s", cause.Message)
	}
	// Only one character is shown, since the token may be a secret.
	found, _ := utf8.DecodeRuneInString(r.text[r.start:])
	return errorAt(r.text, r.start, "%+q is where %s should be", found, what)
}

func (r *jsonReader) accept(kind js.TokenType) bool {
	found := r.kind == kind
	if found {
		r.next()
	}
	return found
}

func (r *jsonReader) value(depth int, onPath bool) (any, error) {
	if depth > maxDepth {
		return nil, errorAt(r.text, r.start, "values are nested more than %d deep", maxDepth)
	}
	switch start := r.start; {
	case r.kind == js.OpenBraceToken:
		return r.object(depth, onPath)
	case r.kind == js.StringToken:
		return r.quoted()
	case r.accept(js.OpenBracketToken):
		return r.array(depth)
	case r.accept(js.TrueToken):
		return true, nil
	case r.accept(js.FalseToken):
		return false, nil
	case r.accept(js.NullToken):
		if onPath {
			r.chain = append(r.chain, &object{open: start, close: r.previous - 1})
		}
		return nil, nil
	}
	return r.number()
}

func (r *jsonReader) number() (any, error) {
	start := r.start
	if !r.accept(js.SubToken) && r.json5 {
		r.accept(js.AddToken)
	}
	written := r.text[start:r.end]
	valid := js.IsNumeric(r.kind)
	if r.json5 {
		valid = valid || r.token() == "Infinity" || r.token() == "NaN"
	} else {
		valid = valid && json.Valid([]byte(written))
	}
	if valid {
		r.next()
		return number(written), nil
	}
	return nil, r.expected("a value")
}

func (r *jsonReader) quoted() (value string, err error) {
	literal := r.token()
	if r.json5 {
		literal = asJSONString(literal)
	}
	if literal[0] == '\'' {
		return "", r.expected("a string in double quotes")
	} else if err := json.Unmarshal([]byte(literal), &value); err != nil {
		return "", errorAt(r.text, r.start, "%v", err)
	}
	r.next()
	return value, nil
}

// asJSONString rewrites a JSON5 string as a JSON string.
func asJSONString(literal string) string {
	out := []byte{'"'}
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		escaped := rest[0] == '\\' && len(rest) > 1
		if escaped {
			rest = rest[1:]
		}
		c, size := utf8.DecodeRuneInString(rest)
		switch {
		case escaped && strings.ContainsRune("\r\n\u2028\u2029", c):
			size = max(size, afterBreak(rest, 0))
		case escaped && strings.ContainsRune("bfnrtu", c):
			out = append(out, '\\', byte(c))
		case escaped && strings.ContainsRune("xv0", c):
			out = append(out, map[rune]string{'x': `\u00`, 'v': `\u000b`, '0': `\u0000`}[c]...)
		default:
			escaped := quoteJSON(string(c))
			out = append(out, escaped[1:len(escaped)-1]...)
		}
		rest = rest[size:]
	}
	return string(append(out, '"'))
}

func (r *jsonReader) array(depth int) ([]any, error) {
	items := []any{}
	for !r.accept(js.CloseBracketToken) {
		item, err := r.value(depth+1, false)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if !r.accept(js.CommaToken) && r.kind != js.CloseBracketToken {
			return nil, r.expected("a comma or ]")
		}
	}
	return items, nil
}

func (r *jsonReader) key() (string, error) {
	if r.kind == js.StringToken {
		return r.quoted()
	} else if !r.json5 || !js.IsIdentifierName(r.kind) {
		return "", r.expected("a key in quotes")
	}
	defer r.next()
	return r.token(), nil
}

func (r *jsonReader) object(depth int, onPath bool) (Table, error) {
	table, at := Table{}, &object{open: r.start}
	onPath = onPath && depth < len(r.path)
	if onPath {
		r.chain = append(r.chain, at)
	}
	for r.next(); r.kind != js.CloseBraceToken; {
		m := member{start: r.start}
		var err error
		m.key, err = r.key()
		if err != nil {
			return nil, err
		} else if !r.accept(js.ColonToken) {
			return nil, r.expected("a colon")
		}
		leads := onPath && m.key == r.path[depth]
		if _, twice := table[m.key]; twice && leads {
			return nil, errorAt(r.text, m.start, "the key %q appears twice", m.key)
		}
		table[m.key], err = r.value(depth+1, leads)
		if err != nil {
			return nil, err
		}
		m.end, m.comma = r.previous, r.start
		if !r.accept(js.CommaToken) {
			m.comma = 0
			if r.kind != js.CloseBraceToken {
				return nil, r.expected("a comma or }")
			}
		}
		if onPath {
			at.members = append(at.members, m)
		}
	}
	at.close = r.start
	r.next()
	return table, nil
}
