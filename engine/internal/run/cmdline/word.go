package cmdline

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// word returns a word without its quoting, and whether the shell would pass exactly that.
// An expansion stays as it was written.
func (r *reader) word(w *syntax.Word) (text string, literal bool) {
	var b strings.Builder
	literal = true
	for i, part := range w.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			value := p.Value
			isOnlyTilde := value == "~" && len(w.Parts) == 1
			if i == 0 && (isOnlyTilde || strings.HasPrefix(value, "~/")) {
				b.WriteString(r.shell.Home)
				value = value[1:]
			}
			plain := unescape(&b, value, "", r.special())
			hasTilde := strings.HasPrefix(value, "~") || strings.Contains(value, "=~") || strings.Contains(value, ":~")
			expandsToProgram := r.shell.Zsh && i == 0 && len(value) >= 2 && value[0] == '=' // as =ls does
			if !plain || hasTilde || expandsToProgram {
				literal = false
			}
		case *syntax.SglQuoted:
			b.WriteString(p.Value)
			// With Zsh's RC_QUOTES, two quotes in a row are a quote.
			mayHoldQuote := r.shell.Zsh && strings.Contains(r.source(w), "''")
			if p.Dollar || mayHoldQuote {
				literal = false
			}
		case *syntax.DblQuoted:
			literal = literal && !p.Dollar
			for _, inner := range p.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					literal = unescape(&b, lit.Value, "$`\"\\\n", "") && literal
				} else {
					b.WriteString(r.source(inner))
					literal = false
				}
			}
		default:
			b.WriteString(r.source(part))
			literal = false
		}
	}
	return b.String(), literal
}

// special returns the characters that make an unquoted word a pattern.
func (r *reader) special() string {
	if r.shell.Zsh {
		return "*?[{()<^#"
	}
	return "*?[{"
}

// unescape writes text without the backslashes before escapable characters ("" means any), and reports
// whether it is free of unescaped special ones.
func unescape(b *strings.Builder, text, escapable, special string) (plain bool) {
	plain = true
	isEscapable := func(c byte) bool { return escapable == "" || strings.IndexByte(escapable, c) >= 0 }
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && i+1 < len(text) && isEscapable(text[i+1]):
			i++
			if text[i] == '\n' {
				continue
			}
		case strings.IndexByte(special, text[i]) >= 0:
			plain = false
		}
		b.WriteByte(text[i])
	}
	return plain
}
