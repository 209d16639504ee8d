// Package redact removes private keys and well-known token shapes from text.
package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Mark replaces what was removed.
const Mark = "[redacted]"

// tokenFormat is a token that starts with a fixed text, which is far quicker to look for than a pattern.
type tokenFormat struct {
	start string
	whole *regexp.Regexp
}

func token(start, rest string) tokenFormat {
	return tokenFormat{start, regexp.MustCompile(`^` + regexp.QuoteMeta(start) + rest)}
}

const word = `[A-Za-z0-9_-]`

var discoveryToken = sync.OnceValue(func() tokenFormat { return token("belay1.", `[A-Za-z0-9_.-]{40,}`) })

var tokenFormats = sync.OnceValue(func() []tokenFormat {
	return []tokenFormat{
		discoveryToken(),
		token("AKIA", `[A-Z0-9]{16}\b`),
		token("ASIA", `[A-Z0-9]{16}\b`),
		token("AIza", word+`{35,}`),
		token("gh", `[pousr]_[A-Za-z0-9]{30,}`),
		token("github_pat_", `\w{30,}`),
		token("glpat-", word+`{20,}`),
		token("xox", `[abeprs]-[A-Za-z0-9-]{10,}`),
		token("sk-", `(?:(?:ant|proj|or|svcacct|admin)-`+word+`{20,}|[A-Za-z0-9]{32,})`),
		token("sk_live_", `[A-Za-z0-9]{20,}`),
		token("rk_live_", `[A-Za-z0-9]{20,}`),
		token("npm_", `[A-Za-z0-9]{36,}`),
		token("pypi-AgE", word+`{40,}`),
		token("hf_", `[A-Za-z0-9]{30,}`),
		token("AGE-SECRET-KEY-1", `[A-Z0-9]{50,}`),
		token("eyJ", word+`{10,}\.eyJ`+word+`{10,}\.`+word+`{10,}`),
	}
})

// Text returns s without its secrets, and how many there were. Every line stays a line.
func Text(s string) (clean string, count int) { return Replace(s, mark) }

func mark(string) string { return Mark }

// Filler stands for each byte of a secret in a masked text.
const Filler = '\x00'

// MaskInPlace is Text for a caller that counts bytes: each secret becomes a run of Filler of the same length.
// If there is a secret, a Filler that was in s becomes a space.
func MaskInPlace(s string) (covered string, count int) {
	fill := func(secret string) string { return strings.Repeat(string(Filler), len(secret)) }
	covered, count = Replace(strings.ReplaceAll(s, string(Filler), " "), fill)
	if count == 0 {
		return s, 0
	}
	return covered, count
}

var fillerRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x00+`) })

// MarkMasked puts Mark in place of each run of Filler in a part of a masked text.
func MarkMasked(s string) (clean string, count int) {
	clean = fillerRun().ReplaceAllStringFunc(s, func(string) string {
		count++
		return Mark
	})
	return clean, count
}

// Replace is Text with another replacement for each secret.
func Replace(s string, replacement func(secret string) string) (clean string, count int) {
	s, count = privateKeys(s, replacement)
	for _, tokenFormat := range tokenFormats() {
		var n int
		s, n = tokenFormat.remove(s, replacement)
		count += n
	}
	return s, count
}

// OwnTokens removes only Belay's discovery tokens, which no approval reveals.
func OwnTokens(s string) (clean string, count int) { return discoveryToken().remove(s, mark) }

// maxToken bounds the text that one candidate is matched against, so that the work stays linear.
const maxToken = 8192

func (t tokenFormat) remove(s string, replacement func(string) string) (string, int) {
	var out strings.Builder
	count, kept := 0, 0
	for at := 0; ; {
		found := strings.Index(s[at:], t.start)
		if found < 0 {
			break
		}
		start := at + found
		at = start + len(t.start)
		if startsWord(s, start) {
			if match := t.whole.FindString(s[start:min(len(s), start+maxToken)]); match != "" {
				if count == 0 {
					out.Grow(len(s))
				}
				out.WriteString(s[kept:start])
				out.WriteString(replacement(match))
				at = start + len(match)
				count, kept = count+1, at
			}
		}
	}
	if count == 0 {
		return s, 0
	}
	out.WriteString(s[kept:])
	return out.String(), count
}

// startsWord takes the letter of an escape such as \n for a gap, since tokens are often inside JSON.
func startsWord(s string, at int) bool {
	if at == 0 || at > 1 && s[at-2] == '\\' {
		return true
	}
	c := s[at-1]
	lower := c | 0x20
	isDigit := c >= '0' && c <= '9'
	isLetter := lower >= 'a' && lower <= 'z'
	return !isDigit && !isLetter
}
