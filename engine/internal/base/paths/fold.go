package paths

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the spelling under which names that a Mac takes for the same are equal. Its disks ignore the Unicode
// form and fold case fully, so that ß is ss and ﬁ is fi.
func Fold(path string) string {
	if IsASCII(path) {
		return strings.ToLower(path)
	}
	folded := cases.Fold().String(norm.NFD.String(path))
	// Some scripts fold to their capitals, and some disks take ı for i.
	return norm.NFC.String(strings.ToLower(strings.ToUpper(folded)))
}

// FoldLetters is like Fold, but one letter stays one letter. It is for patterns with ? or [].
func FoldLetters(path string) string {
	if IsASCII(path) {
		return strings.ToLower(path)
	}
	return strings.ToLower(strings.ToUpper(norm.NFC.String(path)))
}

// InsideFolded is Inside for any spelling of the two paths. Use it for what restricts, never for what allows: on
// Linux two spellings are two folders.
func InsideFolded(folder, path string) bool { return Inside(Fold(folder), Fold(path)) }

// IsASCII reports whether text has only ASCII characters.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
