package terminal

import (
	"bytes"
	"context"
	"regexp"
	"strings"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/run/output"
)

// Reason is why a wait ended.
type Reason string

// The reasons.
const (
	Ended    Reason = "exit"
	Matched  Reason = "match"
	Asking   Reason = "input" // the program waits for input
	Quiet    Reason = "quiet"
	Deadline Reason = "deadline"
)

// overlap is how much text that was searched is searched again with what follows it.
const overlap = 8 << 10

// await waits until holds, which is called with mu held.
func (t *Terminal) await(ctx context.Context, holds func() bool) error {
	for {
		t.mu.Lock()
		if holds() {
			t.mu.Unlock()
			return nil
		}
		change := t.nextChange()
		t.mu.Unlock()
		select {
		case <-change:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Ready waits for the shell's first prompt.
func (t *Terminal) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	_ = t.await(ctx, func() bool { return t.shellGroup != 0 || t.gone })
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shellGroup == 0 {
		t.show(t.stopHidingEcho())
		return t.notStarted("the shell did not reach its prompt")
	}
	return nil
}

// Match is what a wait looks for.
type Match struct {
	Pattern *regexp.Regexp // nil is any new output
	From    int64
	Screen  bool     // look at the screen and not the output
	Command *Command // if not nil, its end ends the wait, and nothing before its start is looked at
}

// Until waits for a match.
func (t *Terminal) Until(ctx context.Context, m Match) Reason {
	for searched := m.From; ; {
		t.mu.Lock()
		change := t.nextChange()
		over := t.gone
		from := m.From
		if c := m.Command; c != nil {
			over, from = c.ended, max(from, c.from)
			if !c.begun {
				from = t.text.End()
			}
		}
		fresh := bytes.Clone(t.text.Between(max(from, searched-overlap), t.text.End()))
		if searched-overlap > from { // so that ^ matches only where a line starts
			if _, whole, _ := bytes.Cut(fresh, []byte{'\n'}); len(whole) > overlap/2 {
				fresh = whole
			}
		}
		searched = t.text.End()
		t.mu.Unlock()
		if m.Screen {
			fresh = []byte(t.Screen().Text)
		}
		switch {
		case len(fresh) > 0 && (m.Pattern == nil || m.Pattern.Match(fresh)):
			return Matched
		case over:
			return Ended
		}
		select {
		case <-change:
		case <-ctx.Done():
			return Deadline
		}
	}
}

// AwaitEndOrQuestion waits until a command ends or seems to want something. pause is the least silence that counts;
// the less certain the sign, the longer the silence must be.
func (t *Terminal) AwaitEndOrQuestion(ctx context.Context, c *Command, pause time.Duration) Reason {
	var done <-chan struct{} = t.exited
	if c != nil {
		done = c.done
	}
	ticks := time.NewTicker(pause)
	defer ticks.Stop()
	for {
		select {
		case <-done:
			return Ended
		case <-ctx.Done():
			return Deadline
		case <-ticks.C:
		}
		t.mu.Lock()
		if c != nil && time.Since(t.lastActive) >= 4*pause {
			t.findPrompt(c)
		}
		silence := time.Since(t.lastActive)
		line := strings.TrimRight(t.text.LastLine(), " ")
		begun := c == nil || (c.begun && !c.missedMark)
		t.mu.Unlock()
		if !begun || silence < pause || t.device.unread() {
			continue
		}
		readsInput := t.device.readerBlocked() || (silence >= 4*pause && t.device.readsSingleKeys())
		looksLikeQuestion := line != "" && strings.ContainsAny(line[len(line)-1:], ":?]")
		select {
		case <-done: // what reads now is the shell, at its prompt
			return Ended
		default:
		}
		if readsInput {
			return Asking
		}
		if silence >= 8*pause && looksLikeQuestion {
			return Quiet
		}
	}
}

// Output returns a command's output so far, as its head and tail.
func (t *Terminal) Output(c *Command) output.Excerpt {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case c.ended:
		return c.outcome.Output
	case c.begun:
		return t.text.Summary(clip.Body)
	}
	return output.Excerpt{Next: t.text.End()}
}

// Unseen is the output of a command that no earlier report of it has held.
type Unseen struct {
	output.Excerpt
	Earlier int64 // how many bytes come before it
}

// Unseen returns the output of a command that has come since the last call.
func (t *Terminal) Unseen(c *Command) Unseen {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case c.ended:
		return c.outcome.Unseen
	case c.begun:
		return t.unseen(c)
	}
	return Unseen{}
}

func (t *Terminal) unseen(c *Command) (u Unseen) {
	u.Excerpt, u.Earlier = c.unseen.Next(t.text, clip.Body)
	return u
}

// Latest returns the latest command's output and whatever has followed it, as their head and tail.
func (t *Terminal) Latest() output.Excerpt {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.command
	if c == nil || !c.ended {
		return t.text.Summary(clip.Body)
	}
	first := c.outcome.Output
	later := t.text.HeadAndTail(c.to, max(t.visibleEnd(), c.to), max(clip.Body-len(first.Text), clip.Body/5))
	if later.Text != "" && first.Text != "" && !strings.HasSuffix(first.Text, "\n") {
		first.Text += "\n"
	}
	if first.Cut > 0 {
		later.Next = first.Next
	}
	return output.Excerpt{Text: first.Text + later.Text, Cut: first.Cut + later.Cut, Next: later.Next}
}

// Since returns the output after a position, as its head and tail.
func (t *Terminal) Since(from int64) output.Excerpt {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.HeadAndTail(from, max(t.visibleEnd(), from), clip.Body)
}

// Page returns the next page of output after a position, and whether more follows.
func (t *Terminal) Page(from int64) (page output.Excerpt, more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	end := t.visibleEnd()
	page = t.text.Page(from, int(min(max(end-max(from, t.text.Start()), 0), clip.Body)))
	return page, page.Next < end
}

// visibleEnd is the end of the text without the prompt's line.
func (t *Terminal) visibleEnd() int64 {
	if t.prompting && !t.ownerTyped {
		return t.text.End() - int64(len(t.text.LastLine()))
	}
	return t.text.End()
}
