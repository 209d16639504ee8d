package terminal

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	longestMark   = 8 << 10
	keptRaw       = 256 << 10
	maxHiddenEcho = 4 << 10
	toFullScreen  = "\x1b[?1049h"
)

// After burstBytes with no pause of burstGap, a read of less than a batch is followed by a sleep.
const (
	burstBytes = 128 << 10
	burstGap   = 20 * time.Millisecond
	batch      = 1 << 10
	batchTime  = 60 * time.Microsecond
)

// modes are what a program has asked of the terminal, as far as they matter without an emulator.
type modes struct {
	fullScreen bool
	cursorKeys bool // arrow keys are sent in their application form
}

// sequences are those that the engine acts on as they arrive. Programs wait for the answers to their
// questions, and nobody may be looking at the screen.
var sequences = [...]struct {
	text string
	act  func(*Terminal)
}{
	{toFullScreen, func(t *Terminal) { t.setMode(&t.modes.fullScreen, true) }},
	{"\x1b[?1049l", func(t *Terminal) { t.setMode(&t.modes.fullScreen, false) }},
	{"\x1b[?1h", func(t *Terminal) { t.setMode(&t.modes.cursorKeys, true) }},
	{"\x1b[?1l", func(t *Terminal) { t.setMode(&t.modes.cursorKeys, false) }},
	{"\x1b[6n", func(t *Terminal) { s := t.Screen(); t.report(fmt.Sprintf("\x1b[%d;%dR", s.Row, s.Col)) }},
	{"\x1b[5n", func(t *Terminal) { t.report("\x1b[0n") }},
	{"\x1b[c", func(t *Terminal) { t.report("\x1b[?1;2c") }},
	{"\x1b[0c", func(t *Terminal) { t.report("\x1b[?1;2c") }},
	{"\x1b[>c", func(t *Terminal) { t.report("\x1b[>0;276;0c") }},
	{"\x1b]10;?", func(t *Terminal) { t.report("\x1b]10;rgb:ffff/ffff/ffff\x1b\\") }},
	{"\x1b]11;?", func(t *Terminal) { t.report("\x1b]11;rgb:0000/0000/0000\x1b\\") }},
}

func (t *Terminal) setMode(mode *bool, on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*mode = on
}

// report answers a program's question.
func (t *Terminal) report(answer string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// An answer that only the line editor would get would break the next trigger.
	t.ownerTyped = t.ownerTyped || t.prompting
	t.hasLeftoverInput = t.hasLeftoverInput || !t.ownerTyped
	t.send(answer)
}

// read takes in the terminal's output until there is no more.
func (t *Terminal) read() {
	buffer := make([]byte, 32<<10)
	for held, burst, last := 0, 0, time.Now(); ; {
		n, err := t.device.master.Read(buffer[held:])
		held = copy(buffer, t.scan(buffer[:held+n]))
		if err != nil {
			return
		}
		burst += n
		if time.Since(last) > burstGap {
			burst = 0
		}
		// A reader that keeps up with fast output is woken for every few lines, and the writer pays for each waking.
		last = time.Now()
		if burst > burstBytes && n < batch {
			sleep(batchTime)
		}
	}
}

// scan takes the marks out of p and passes on the rest. It returns an end of p that may be the start of a
// mark or of one of the sequences.
func (t *Terminal) scan(p []byte) (undecided []byte) {
	for at := 0; ; at++ {
		next := bytes.IndexByte(p[at:], 0x1b)
		if next < 0 {
			t.received(p)
			return nil
		}
		at += next
		rest := p[at:]
		if hasPrefix(rest, t.mark) {
			t.received(p[:at])
			end := bytes.IndexByte(rest, 0)
			if end < 0 && len(rest) < longestMark {
				return rest
			}
			if end < 0 { // an interrupt has cut the mark short; even so, its secret stays out of the log
				p, at = rest[len(t.mark):], -1
				continue
			}
			t.handleMark(string(rest[bytes.LastIndex(rest[:end], []byte(t.mark))+len(t.mark) : end]))
			p, at = rest[end+1:], -1
			continue
		}
		cut := isStartOf(rest, t.mark)
		for _, s := range &sequences {
			if hasPrefix(rest, s.text) {
				t.received(p[:at+len(s.text)])
				s.act(t)
				p, at = rest[len(s.text):], -1
				break
			}
			cut = cut || isStartOf(rest, s.text)
		}
		if cut && at >= 0 {
			t.received(p[:at])
			return rest
		}
	}
}

func hasPrefix(p []byte, s string) bool { return len(p) >= len(s) && string(p[:len(s)]) == s }
func isStartOf(p []byte, s string) bool { return len(p) < len(s) && string(p) == s[:len(p)] }

func (t *Terminal) received(p []byte) {
	if len(p) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hidingEcho {
		t.hiddenEcho = append(t.hiddenEcho, p[:min(len(p), maxHiddenEcho-len(t.hiddenEcho))]...)
		return
	}
	t.show(p)
}

func (t *Terminal) show(p []byte) {
	_, _ = t.text.Write(p)
	t.raw.add(p)
	t.lastActive = time.Now()
	t.notify()
}

// showOnScreen shows something of the engine's own on the screen, and not in the output.
func (t *Terminal) showOnScreen(text string) {
	t.raw.add([]byte(text))
	t.notify()
}

func (t *Terminal) stopHidingEcho() (aside []byte) {
	aside = t.hiddenEcho
	t.hiddenEcho = nil
	t.hidingEcho = false
	return aside
}

// promptDelay holds the shell back after a command, so that the command's result is sent first. On a busy machine,
// drawing the prompt would otherwise take the processor from that.
const promptDelay = time.Millisecond

// answer is what the shell waits for after a mark.
type answer struct {
	text  string
	delay time.Duration
}

// handleMark acts on a mark, and answers it.
func (t *Terminal) handleMark(mark string) {
	fields := strings.SplitN(mark, ";", 4)
	if len(fields) < 4 {
		return
	}
	count := fields[0]
	kind := fields[1]
	dir := strings.ReplaceAll(fields[3], "\r\n", "\n")
	status, _ := strconv.Atoi(fields[2])

	t.typing.Lock()
	defer t.typing.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	var line string
	var delay time.Duration
	switch kind {
	case "hello":
		t.stopHidingEcho()
	case "begin":
		line = t.begin()
	case "prompt":
		if t.running() && t.command.begun {
			delay = promptDelay
		}
		t.prompt(status, dir)
	}
	t.notify()
	select {
	case t.answers <- answer{t.mark[len(markStart):] + count + ";" + line + "\x00", delay}:
	default: // the shell waits for each answer, so these marks are not its own
	}
}

// rawLog is the latest output as it came, for screens.
type rawLog struct {
	bytes []byte
	end   int64
}

func (l *rawLog) add(p []byte) {
	if len(l.bytes) > 2*keptRaw {
		l.bytes = slices.Delete(l.bytes, 0, len(l.bytes)-keptRaw)
	}
	l.bytes = append(l.bytes, p...)
	l.end += int64(len(p))
}

// since returns a copy of what follows a position, or if that is more than limit, the whole lines of its tail.
func (l *rawLog) since(position int64, limit int) (p []byte, skipped bool) {
	behind := l.end - min(max(position, 0), l.end)
	p = l.bytes[len(l.bytes)-int(min(behind, int64(limit))):]
	skipped = behind > int64(limit)
	if skipped {
		if _, whole, _ := bytes.Cut(p, []byte{'\n'}); len(whole) > limit/2 {
			p = whole
		}
	}
	return append([]byte{}, p...), skipped
}
