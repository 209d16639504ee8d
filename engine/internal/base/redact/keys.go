package redact

import (
	"regexp"
	"strings"
	"sync"
)

var (
	keyBoundary = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	})
	keyData = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/=]{16,}`) })
	keyRest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(^|\\n|[ \t:])[A-Za-z0-9+/=]+((?:\\r)?\\n|\r?$)`)
	})
)

// maxKey is more than the longest private key takes, with a prefix on each line.
const maxKey = 32 << 10

// privateKeys blanks what is between a key's BEGIN and END lines. Where text was cut and one of them is missing, it
// blanks the runs of key data next to the other, and so leaves code that only mentions such a line readable.
func privateKeys(s string, replacement func(string) string) (string, int) {
	if !strings.Contains(s, "PRIVATE KEY") {
		return s, 0
	}
	var out strings.Builder
	count, kept := 0, 0
	fences := keyBoundary().FindAllStringSubmatchIndex(s, -1)
	begins := func(i int) bool { return s[fences[i][2]] == 'B' }
	for i := 0; i < len(fences); i++ {
		from, to := fences[i][1], len(s)
		if i+1 < len(fences) {
			to = fences[i+1][0]
		}
		closed := begins(i) && i+1 < len(fences) && !begins(i+1) && to-from <= maxKey
		if begins(i) {
			to = min(to, from+maxKey)
		} else {
			from = max(kept, fences[i][0]-maxKey)
			to = fences[i][0]
		}
		if blanked := replaceKey(s[from:to], closed, replacement); blanked != s[from:to] {
			out.WriteString(s[kept:from] + blanked)
			count, kept = count+1, to
		}
		if closed {
			i++
		}
	}
	return out.String() + s[kept:], count
}

func replaceKey(text string, closed bool, replacement func(string) string) string {
	if closed {
		text = keyData().ReplaceAllStringFunc(text, replacement)
		var out strings.Builder
		kept := 0
		for _, groups := range keyRest().FindAllStringSubmatchIndex(text, -1) {
			from, to := groups[3], groups[4] // between the two groups
			out.WriteString(text[kept:from] + replacement(text[from:to]))
			kept = to
		}
		return out.String() + text[kept:]
	}
	return keyData().ReplaceAllStringFunc(text, func(run string) string {
		if len(run) < 40 {
			return run
		}
		return replacement(run)
	})
}
