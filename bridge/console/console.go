// Package console is the terminal host: it shows requests as text and takes the owner's answers.
package console

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"belay/engine/hostproto"
)

// Console is the owner's terminal.
type Console struct {
	// Link, if set, returns a new link to the web interface.
	Link func() string
	// Quiet leaves out the greeting.
	Quiet bool

	call    hostproto.Caller
	out     io.Writer
	changed chan struct{}
	asking  chan chan string // holds the confirmation that waits for the next line, if one does
	// confirming is full while a confirmation is on show.
	confirming chan struct{}

	// Only Run's goroutine uses these.
	card    *hostproto.Request // the one on show
	number  int                // what an answer to it must name
	notices []string

	previewed *hostproto.UndoRequest // what "undo yes" carries out
}

// New returns a console that calls the engine through call.
func New(call hostproto.Caller, out io.Writer) *Console {
	return &Console{
		call: call, out: out,
		changed: make(chan struct{}, 1), asking: make(chan chan string, 1), confirming: make(chan struct{}, 1),
	}
}

// Changed tells the console that the engine's state has changed.
func (c *Console) Changed() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Run reads the owner's lines until they quit, or in or ctx ends. With cards set it shows requests too.
func (c *Console) Run(ctx context.Context, in io.Reader, cards bool) {
	lines := make(chan string, 64)
	go c.read(in, lines)
	if cards && !c.Quiet {
		c.printWelcome(ctx)
	}
	for {
		if cards {
			c.refresh(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
		case line, open := <-lines:
			words := strings.Fields(line)
			if !open || slices.Equal(words, []string{"quit"}) {
				return
			}
			if err := c.runCommand(ctx, words); err != nil {
				fmt.Fprintln(c.out, Visible(err.Error()))
			}
		}
	}
}

// read gives each line to a waiting confirmation, or else to Run, which may itself be waiting for one.
func (c *Console) read(in io.Reader, lines chan<- string) {
	defer close(lines)
	for scanner := bufio.NewScanner(in); scanner.Scan(); {
		select {
		case answer := <-c.asking:
			answer <- scanner.Text()
		default:
			lines <- scanner.Text()
		}
	}
}

func (c *Console) state(ctx context.Context) (state hostproto.State, err error) {
	err = c.call(ctx, "state", nil, &state)
	return state, err
}

func (c *Console) printWelcome(ctx context.Context) {
	state, _ := c.state(ctx) // refresh reports a failure
	for _, w := range state.Workspaces {
		fmt.Fprintf(c.out, "Serving %s (mode: %s)\n", Visible(w.Path), w.Mode)
	}
	if !state.Running {
		fmt.Fprintln(c.out, `The server is off. Type "start" to serve agents.`)
	}
	if state.YOLO {
		fmt.Fprintln(c.out, "YOLO is on: agents pair by themselves and nothing asks.")
	}
	fmt.Fprintln(c.out, `To connect an agent, type "add claude" (or codex, gemini, ...), `+
		`or "connect" for an entry to paste. "help" lists the rest.`)
}

// refresh shows new notices, and the oldest request once the one that is shown has gone.
func (c *Console) refresh(ctx context.Context) {
	state, err := c.state(ctx)
	if err != nil {
		return // the engine is closing
	}
	for _, notice := range state.Notices {
		if !slices.Contains(c.notices, notice) {
			fmt.Fprintln(c.out, "Notice:", Visible(notice))
		}
	}
	c.notices = state.Notices
	if c.card != nil &&
		!slices.ContainsFunc(state.Requests, func(r hostproto.Request) bool { return r.ID == c.card.ID }) {
		fmt.Fprintf(c.out, "[%d] is no longer waiting.\n", c.number)
		c.card = nil
	}
	if c.card == nil && len(state.Requests) > 0 {
		card := state.Requests[0]
		if card.EvidenceLeftOut && c.call(ctx, "request.get", map[string]string{"id": card.ID}, &card) != nil {
			return // it has just ended, and the notification of that comes soon
		}
		c.card = &card
		c.number++
		printCard(c.out, c.number, *c.card, state)
	}
}
