package attach

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	escape = 0x1b
	bell   = 0x07
	// A longer sequence is dropped. Pictures come in pieces or stay below it.
	maxSequence      = 8 << 20
	maxModeLength    = 16
	maxKeyboardModes = 16
	notifyTime       = 10 * time.Second

	pushTitle = "\x1b[22;0t"
	popTitle  = "\x1b[23;0t"
)

// screen passes a program's output on to the person's terminal in whole characters and sequences, so that Belay can
// write between them. It leaves out the sequences that would reach beyond the screen, and knows which modes the
// program has left on.
type screen struct {
	out  io.Writer
	held sync.Mutex // locked while the program's output has to wait

	mu            sync.Mutex
	pending       []byte // the start of a character or sequence
	skipping      bool   // the sequence under way is too long
	modes         map[string]bool
	keyboard      []string // the keyboard modes that the program has pushed, in kitty's protocol
	otherKeys     string   // its keyboard mode in xterm's
	wroteSequence bool     // it has written a sequence
	suspended     bool
	midLine       bool

	notice string
	title  []byte // the program's latest title, kept back while a notice is shown
}

func (s *screen) Write(p []byte) (int, error) {
	s.held.Lock()
	defer s.held.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only new bytes are searched for the end of a long sequence.
	searched := len(s.pending)
	s.pending = append(s.pending, p...)
	data := s.pending
	var shown []byte
	for len(data) > 0 {
		size, whole := nextPiece(data, searched)
		if !whole {
			break
		}
		if piece := data[:size]; !s.skipping && s.take(piece) {
			shown = append(shown, piece...)
		}
		data = data[size:]
		searched = 0
		s.skipping = false
	}
	if len(data) > maxSequence {
		data = []byte{escape, data[1], data[len(data)-1]}
		s.skipping = true
	}
	if len(data) != len(s.pending) {
		s.pending = append(s.pending[:0], data...)
	}
	if len(shown) == 0 {
		return len(p), nil
	}
	_, err := s.out.Write(shown)
	return len(p), err
}

// take notes what a piece does, and reports whether the terminal gets it.
func (s *screen) take(piece []byte) bool {
	if piece[0] != escape {
		if beginsC1(piece) {
			return false
		}
		s.midLine = piece[len(piece)-1] != '\n'
		return true
	}
	if !isComplete(piece) {
		return false // the terminal would join it to what follows
	}
	s.wroteSequence = true
	switch body := piece[2:]; piece[1] {
	case '[':
		s.noteModes(string(body))
	case ']':
		if s.notice != "" && (bytes.HasPrefix(body, []byte("0;")) || bytes.HasPrefix(body, []byte("2;"))) {
			s.title = slices.Clone(piece)
			return false
		}
	}
	return staysOnScreen(piece)
}

// hold makes the program's output wait, while the console covers it.
func (s *screen) hold() {
	s.held.Lock()
	s.suspend()
}

// release ends hold, and reports whether the console has drawn over the program's screen.
func (s *screen) release() (drawnOver bool) {
	defer s.held.Unlock()
	s.resume()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modes["1049"] || s.modes["1047"] || s.modes["47"]
}

// finish takes Belay's notice away when the program has ended, and ends its last line.
func (s *screen) finish() {
	s.showNotice("")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine && !s.wroteSequence {
		s.send("\r\n")
	}
}

func (s *screen) send(text string) {
	if text != "" {
		_, _ = io.WriteString(s.out, text) // the terminal may be gone
	}
}

func (s *screen) hasNotice() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.notice != ""
}

// notify shows text for a while, unless a lasting notice is shown.
func (s *screen) notify(text string) {
	if s.hasNotice() {
		return
	}
	s.showNotice(text)
	time.AfterFunc(notifyTime, func() {
		s.mu.Lock()
		current := s.notice == text
		s.mu.Unlock()
		if current {
			s.showNotice("")
		}
	})
}

// showNotice puts text into the window's title and into a desktop notification, neither of which touches what the
// program has drawn. With "" the program's own title comes back. The text must hold no control character.
func (s *screen) showNotice(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var sequences string
	switch {
	case text == s.notice:
		return
	case text == "":
		sequences = "\x1b]2;\a" + popTitle + string(s.title)
		s.title = nil
	case s.notice == "":
		sequences = pushTitle
		fallthrough
	default:
		sequences += "\x1b]2;" + text + "\a\x1b]9;" + text + "\a\a"
	}
	s.notice = text
	s.send(sequences)
}

// showLine writes a line of Belay's among the lines of a program that does not draw.
func (s *screen) showLine(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		text = "\r\n" + text
	}
	s.midLine = false
	s.send(text + "\r\n")
}
