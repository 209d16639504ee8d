package terminal

import (
	"strings"
	"unicode/utf8"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

const maxDraft = MaxInput

// Draft is what an agent has typed at the prompt and not yet entered.
//
// The engine edits that line itself, and the shell gets it only as a Job. If the keys were passed on, completion,
// history search and the user's key bindings could turn them into a command that nobody had judged.
type Draft struct {
	Text    string
	By      string // the session that typed it
	after   int    // how many bytes follow the cursor
	back    int    // how many commands the up key has gone back
	history []string
}

// Press returns the draft after keys, and the lines that they enter. complete tells a whole command from
// the start of one, such as a here-document that has not ended.
func (d Draft) Press(keys Keys, complete func(string) bool) (next Draft, entered string, err error) {
	if d.By != keys.By {
		d = Draft{history: d.history}
	}
	keys.Text = strings.ReplaceAll(keys.Text, "\r\n", "\n")
	var lines []string
	enter := func(last bool) {
		// Checking only at the last line end keeps a long paste from being parsed once a line.
		d.after = 0
		if !last || !complete(d.Text) {
			d.Text += "\n"
			return
		}
		lines = append(lines, d.Text)
		d = Draft{history: d.history}
	}
	for rest := keys.encode(false); rest != ""; {
		if n := strings.IndexFunc(rest+"\n", func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }); n > 0 {
			at := len(d.Text) - d.after
			d.Text = d.Text[:at] + rest[:n] + d.Text[at:]
			rest = rest[n:]
			continue
		}
		key := rest[:1]
		for _, name := range [...]string{"up", "down", "left", "right", "home", "end", "delete"} {
			if strings.HasPrefix(rest, keyCode(name)) {
				key = keyCode(name)
			}
		}
		rest = rest[len(key):]
		switch {
		case key == "\r" || key == "\n":
			enter(!strings.ContainsAny(rest, "\r\n"))
		case key == "\x04" && d.Text == "":
			lines = append(lines, "exit")
		case !d.edit(key):
			return d, "", fault.Unsupported.Errorf("the shell is at its prompt, where only text, enter, the arrows, "+
				"home, end, "+
				"backspace, delete, ctrl_u, ctrl_c and ctrl_d work, not %q; run commands with belay_terminal_run", key)
		}
	}
	if len(d.Text) > maxDraft {
		return d, "", fault.LimitExceeded.Errorf(
			"the line at the prompt would be longer than %d bytes; use belay_terminal_run", maxDraft)
	}
	d.By = keys.By
	return d, strings.Join(lines, "\n"), nil
}

// edit applies an editing key, and reports whether it is one.
func (d *Draft) edit(key string) bool {
	before := d.Text[:len(d.Text)-d.after]
	after := d.Text[len(d.Text)-d.after:]
	_, left := utf8.DecodeLastRuneInString(before)
	_, right := utf8.DecodeRuneInString(after)
	switch key {
	case "\x7f", "\b":
		d.Text = before[:len(before)-left] + after
	case "\x1b[3~", "\x04":
		d.Text = before + after[right:]
		d.after -= right
	case "\x15":
		d.Text = after
	case interrupt:
		*d = Draft{history: d.history}
	case "\x1b[D":
		d.after += left
	case "\x1b[C":
		d.after -= right
	case "\x1b[H", "\x01":
		d.after = len(d.Text)
	case "\x1b[F", "\x05":
		d.after = 0
	case "\x1b[A":
		d.recall(d.back + 1)
	case "\x1b[B":
		d.recall(d.back - 1)
	case "\f":
	default:
		return false
	}
	return true
}

func (d *Draft) recall(back int) {
	switch {
	case back == 0:
		d.Text, d.after, d.back = "", 0, 0
	case back > 0 && back <= len(d.history):
		d.Text = d.history[len(d.history)-back]
		d.after = 0
		d.back = back
	}
}

// SetDraft keeps a draft, and shows its last line at the prompt.
func (t *Terminal) SetDraft(d Draft) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.draft.Text != "" && t.draft.By != d.By {
		t.noteDropped(t.draft.By)
	}
	t.draft = d
	if t.state().Idle() {
		t.showOnScreen(clearLine + promptSign +
			visible(clip.Tail(d.Text[strings.LastIndexByte(d.Text, '\n')+1:], max(t.cols-3, 0))))
	}
}
