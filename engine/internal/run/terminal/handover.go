package terminal

// The owner and agents take turns at one terminal. This file keeps what one of them has typed from joining
// what the next one types.

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

const (
	// owner is who types when it is not a session.
	owner = ""
	// lineEnds are the keys after which a program holds no unfinished line.
	lineEnds = "\r\n" + interrupt + quit
	// eraseLine is Ctrl-U. A line editor erases only up to its cursor, so toLineEnd, Ctrl-E, comes first there.
	eraseLine = "\x15"
	toLineEnd = "\x05"
	// keptLine is how much of an unfinished line is remembered.
	keptLine = 200
)

// openLine is what the owner or one session has sent to a program since the last Enter.
type openLine struct {
	typedBy string
	keys    string // its first keptLine bytes
	from    int64  // the end of the output when it was begun
}

// noteTyped records keys that are about to be sent. mu is held.
func (t *Terminal) noteTyped(typedBy, keys string) {
	if end := strings.LastIndexAny(keys, lineEnds); end >= 0 {
		t.line.keys, keys = "", keys[end+1:]
	}
	if t.line.keys == "" {
		t.line.from = t.text.End()
	}
	t.line.typedBy = typedBy
	t.line.keys = clip.Head(t.line.keys+keys, keptLine)
}

// changeWhoTypes erases the line that somebody else has left unfinished in a program. mu is held.
func (t *Terminal) changeWhoTypes(typedBy string) {
	if t.line.typedBy == typedBy {
		return
	}
	left := t.line
	t.line = openLine{typedBy: typedBy}
	// A full-screen program has no line to erase, and would take the erasing keys for commands.
	if left.keys == "" || t.modes.fullScreen {
		return
	}
	switch {
	case !t.device.readsSingleKeys():
		t.send(eraseLine)
	case t.tookAsSingleKeys(left):
		return
	default:
		t.send(toLineEnd + eraseLine)
	}
	t.lastInput = min(t.lastInput, left.from) // what follows is written where the erased keys were
	t.noteDropped(left.typedBy)
}

// tookAsSingleKeys reports whether a program has acted on keys without waiting for Enter, as one that asks
// "y or n?" does. A line editor shows the keys, or stars in their place. Such a program shows something else.
func (t *Terminal) tookAsSingleKeys(line openLine) bool {
	if strings.ContainsFunc(line.keys, unicode.IsControl) {
		return false // after an editing key, the line can hold anything
	}
	keys := withoutSpaces(line.keys)
	shown := withoutSpaces(string(t.text.Between(line.from, min(t.text.Cursor(), line.from+overlap))))
	switch {
	case strings.HasPrefix(keys, shown), strings.Trim(shown, "*•") == "":
		return false
	case utf8.RuneCountInString(keys) > 1:
		return !strings.Contains(shown, keys)
	}
	return true
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// noteDropped remembers that a session has yet to learn that its unfinished line is gone. mu is held.
func (t *Terminal) noteDropped(typedBy string) {
	if typedBy != owner {
		t.droppedFrom = typedBy
	}
}

// ReportDropped returns the error that tells a session that its unfinished line is gone, and counts it as told.
func (t *Terminal) ReportDropped() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.droppedFrom = ""
	return fault.RevisionConflict.Errorf("your unfinished line was dropped when somebody else typed in this " +
		"terminal, so this input was not sent; type the whole line again")
}

// takeOver prepares the terminal for the owner's keys. typing and mu are held.
func (t *Terminal) takeOver() {
	// What an agent has typed ahead must go now. At the command's end, the owner's typing would go with it.
	if t.hasLeftoverInput && t.line.typedBy != owner && t.device.unread() {
		t.device.discardInput()
		t.noteDropped(t.line.typedBy)
	}
	t.hasLeftoverInput = false
	t.changeWhoTypes(owner)
	if t.draft.Text != "" {
		t.noteDropped(t.draft.By)
		t.draft = Draft{}
		t.showOnScreen(clearLine + promptSign)
	}
}
