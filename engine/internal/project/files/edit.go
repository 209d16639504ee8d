package files

import (
	"context"
	"math"
	"strings"
	"unicode/utf8"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/redact"
)

// Edit replaces the one place where old appears, or with all every place. In old and next, LF stands for
// the file's own line end. It returns the number of the first line changed and how many places there were.
func (t Text) Edit(old, next string, all bool) (edited Text, line, count int, err error) {
	if old == "" {
		return t, 0, 0, fault.InvalidArgument.Errorf("old is empty; give the text to replace, or use belay_files_write")
	}
	if err := t.checkNewText(next); err != nil {
		return t, 0, 0, err
	}
	plain, ends := t.Plain(), LineEnds(t.Content)
	old = strings.ReplaceAll(old, "\r\n", "\n")
	if ends != "lf" {
		next = strings.ReplaceAll(next, "\r\n", "\n")
	}
	if ends == "cr" {
		old = strings.ReplaceAll(old, "\r", "\n")
		next = strings.ReplaceAll(next, "\r", "\n")
	}
	first := strings.Index(plain, old)
	if first < 0 {
		return t, 0, 0, fault.InvalidArgument.Errorf("old was not found: %s", invisibleDifference(plain, old))
	}
	line = 1 + strings.Count(plain[:first], "\n")
	count = strings.Count(plain, old)
	if again := strings.Index(plain[first+1:], old); again >= 0 && !all {
		return t, 0, 0, fault.InvalidArgument.Errorf(
			"old matches %d times, first on lines %d and %d; add surrounding text so that it matches once",
			max(count, 2), line, 1+strings.Count(plain[:first+1+again], "\n"))
	}
	if len(plain)+count*(len(next)-len(old)) > MaxText {
		return t, 0, 0, fault.LimitExceeded.Errorf("the text would be larger than %d bytes; use a command", MaxText)
	}
	if splitsCharacter(plain, old) {
		return t, 0, 0, fault.Unsupported.Errorf("%s, and old matches just after a byte that may be the first half of "+
			"a character; start old at a space or a line's start, or convert the file with iconv", notUTF8)
	}
	if ends == "lf" {
		return Text{strings.ReplaceAll(plain, old, next), t.Encoding}, line, count, nil
	}
	return Text{replaceKeepingEnds(t.Content, plain, old, next, count), t.Encoding}, line, count, nil
}

// replaceKeepingEnds replaces the count places where old appears in plain, which is content with LF for each line end.
func replaceKeepingEnds(content, plain, old, next string, count int) string {
	usual := usualEnd(content)
	var out strings.Builder
	out.Grow(len(content) + count*(len(next)+strings.Count(next, "\n")-len(old)))
	lineEndsAt, end := 0, usual // of the line with the last match, so that a long line is searched once
	at := 0
	for range count {
		kept := strings.Index(plain, old)
		from := at + storedSize(content[at:], kept)
		to := from + storedSize(content[from:], len(old))
		if from >= lineEndsAt {
			var size int
			size, end = firstLine(content[from:], usual)
			lineEndsAt = from + size
		}
		out.WriteString(content[at:from])
		out.WriteString(withEnds(next, content[from:to], end))
		plain, at = plain[kept+len(old):], to
	}
	out.WriteString(content[at:])
	return out.String()
}

// splitsCharacter reports whether old may match the second byte of a character. In Shift-JIS, GBK and Big5 that
// byte can be a letter, a digit or a backslash.
func splitsCharacter(plain, old string) bool {
	first := old[0]
	canBeSecondByte := (first >= '0' && first <= '9') || first >= '@'
	if !canBeSecondByte || utf8.ValidString(plain) {
		return false
	}
	for {
		at := strings.Index(plain, old)
		if at < 0 {
			return false
		}
		if at > 0 && plain[at-1] >= utf8.RuneSelf {
			return true
		}
		plain = plain[at+len(old):]
	}
}

// Replacement is one of several edits.
type Replacement struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitempty"`
}

// MaxReplacements is the most edits that one call makes.
const MaxReplacements = 200

// CheckReplacements refuses too few or too many edits.
func CheckReplacements(edits []Replacement) error {
	switch {
	case len(edits) == 0:
		return fault.InvalidArgument.Errorf("edits is empty; give at least one {old, new}")
	case len(edits) > MaxReplacements:
		return fault.LimitExceeded.Errorf("edits has %d entries and the limit is %d; send them in several calls",
			len(edits), MaxReplacements)
	}
	return nil
}

// EditInOrder makes each edit on the result of the one before, all or none.
// It returns the first line that was changed, and how many places were.
func (t Text) EditInOrder(ctx context.Context, edits []Replacement) (edited Text, line, count int, err error) {
	edited, line = t, math.MaxInt
	for i, edit := range edits {
		if err := ctx.Err(); err != nil {
			return t, 0, 0, err
		}
		next, at, places, err := edited.Edit(edit.Old, edit.New, edit.All)
		if err != nil && len(edits) == 1 {
			return t, 0, 0, err
		} else if err != nil {
			return t, 0, 0, fault.CodeOf(err).Errorf("edits[%d]: %v; none was applied", i, err)
		}
		edited = next
		line = min(line, at)
		count += places
	}
	return edited, line, count, nil
}

// Growth returns the most that edits can add to a text of this size.
func Growth(size int64, edits []Replacement) int64 {
	grown := size
	for _, edit := range edits {
		places := int64(1)
		if edit.All {
			places = grown / int64(max(len(edit.Old), 1))
		}
		grown = min(grown+places*int64(max(len(edit.New)-len(edit.Old), 0)), max(size, MaxText))
	}
	return grown - size
}

// Rewrite returns the file with another text, in which LF stands for the file's own line end. A text that
// holds CRLF has chosen its line ends.
func (t Text) Rewrite(next string) (Text, error) {
	if err := t.checkNewText(next); err != nil {
		return t, err
	}
	if !strings.Contains(next, "\r\n") {
		next = withEnds(next, t.Content, usualEnd(t.Content))
	}
	return Text{next, t.Encoding}, nil
}

// checkNewText refuses new text that would damage the file.
func (t Text) checkNewText(next string) error {
	if !paths.IsASCII(next) && !utf8.ValidString(t.Content) {
		return fault.Unsupported.Errorf(
			"%s, so only ASCII can be written into it; convert it with iconv first", notUTF8)
	}
	return nil
}

// KeepsSecrets refuses a rewrite that puts the marks of a redacted read in place of what they hid.
func KeepsSecrets(old, next string) error {
	if strings.Count(next, redact.Mark) > strings.Count(old, redact.Mark) && HoldsSecret(old) {
		return fault.InvalidArgument.Errorf("text holds %s where the file holds a secret, which would be lost; "+
			"change the other lines with belay_files_edit", redact.Mark)
	}
	return nil
}
