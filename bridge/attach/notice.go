package attach

import (
	"fmt"
	"strings"

	"belay/bridge/console"
)

// ShowWaiting tells the person which cards wait for them. With none, it takes the last notice away.
func (s *Streams) ShowWaiting(cards []string) {
	if len(cards) == 0 {
		if s.terminal != nil {
			s.terminal.screen.showNotice("")
		}
		return
	}
	text := strings.TrimSuffix(cards[0], ".")
	if len(cards) > 1 {
		text += fmt.Sprintf(", and %d more", len(cards)-1)
	}
	s.printIfLineMode(text+". "+s.whereToAnswer(), true)
}

// ShowRefused tells the person of a destination that the program could not reach.
func (s *Streams) ShowRefused(text string) { s.printIfLineMode(text, false) }

func (s *Streams) whereToAnswer() string {
	switch t := s.terminal; {
	case t == nil || t.console == nil:
		return "Answer in Belay."
	case t.hasOutput:
		return "Press Ctrl-] to answer."
	}
	return "Press Ctrl-] and Enter to answer."
}

// printIfLineMode writes a line if the program writes lines. Where it draws a screen, a line would break that.
func (s *Streams) printIfLineMode(text string, lasts bool) {
	text = "Belay: " + console.Visible(text)
	t := s.terminal
	if t == nil {
		fmt.Fprintln(s.stderr, text)
		return
	}
	if !t.programDraws() {
		t.screen.showLine(text)
	}
	if lasts {
		t.screen.showNotice(text)
	} else {
		t.screen.notify(text)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.read()
}
