package hostproto

import "strings"

const maxStderrTail = 4096

// StderrTail keeps the end of what an engine writes to standard error. One that cannot start says why there.
type StderrTail struct{ text []byte }

func (t *StderrTail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-maxStderrTail):]
	return len(p), nil
}

// Text returns the whole lines that are kept, without the program's name in front.
func (t *StderrTail) Text() string {
	text := strings.TrimSpace(string(t.text))
	if _, rest, found := strings.Cut(text, "\n"); found && len(t.text) == maxStderrTail {
		text = rest // the first line has lost its start
	}
	return strings.TrimPrefix(text, "belay: ")
}

// LastLine returns the last line of Text.
func (t *StderrTail) LastLine() string {
	text := t.Text()
	return strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "belay: ")
}
