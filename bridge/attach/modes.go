package attach

import (
	"maps"
	"slices"
	"strings"
)

// defaultModes are the private modes that a shell expects, by their numbers.
var defaultModes = map[string]bool{
	"1": false, "5": false, "6": false, "7": true, "25": true, "47": false, "1047": false, "1049": false, // the screen
	"9": false, "1000": false, "1002": false, "1003": false, "1006": false, "1015": false, "1016": false, // the mouse
	"1004": false, "2004": false, "2026": false, "2031": false, "2048": false, // reports, pastes and held drawing
}

// noteModes reads a control sequence without its first two bytes.
func (s *screen) noteModes(sequence string) {
	first := sequence[0]
	final := sequence[len(sequence)-1]
	switch {
	case first == '?' && (final == 'h' || final == 'l'):
		for number := range strings.SplitSeq(sequence[1:len(sequence)-1], ";") {
			if _, known := defaultModes[number]; known {
				s.modes[number] = final == 'h'
			}
		}
	case len(sequence) > maxModeLength:
	case first == '>' && final == 'u' && len(s.keyboard) < maxKeyboardModes:
		s.keyboard = append(s.keyboard, "\x1b["+sequence)
	case first == '<' && final == 'u' && len(s.keyboard) > 0:
		s.keyboard = s.keyboard[:len(s.keyboard)-1]
	case strings.HasPrefix(sequence, ">4") && final == 'm':
		s.otherKeys = "\x1b[" + sequence
	}
}

// changedModes returns the sequences that set the modes which the program has changed: to its values, or back.
func (s *screen) changedModes(back bool) string {
	var text strings.Builder
	for _, number := range slices.Sorted(maps.Keys(s.modes)) {
		if s.modes[number] == defaultModes[number] {
			continue
		}
		final := "l"
		if s.modes[number] != back {
			final = "h"
		}
		text.WriteString("\x1b[?" + number + final)
	}
	return text.String()
}

// suspend takes back the modes that the program has turned on, for as long as someone else has the terminal.
func (s *screen) suspend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspended || !s.wroteSequence {
		return
	}
	s.suspended = true
	text := strings.Repeat("\x1b[<u", len(s.keyboard)) + s.changedModes(true)
	if s.otherKeys != "" {
		text += "\x1b[>4m"
	}
	// Plain colours and letters, and a whole screen to scroll. The last would move the cursor.
	s.send(text + "\x1b[m\x1b(B\x1b7\x1b[r\x1b8")
}

// resume turns the program's modes on again.
func (s *screen) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspended {
		s.suspended = false
		s.send(s.changedModes(false) + strings.Join(s.keyboard, "") + s.otherKeys)
	}
}
