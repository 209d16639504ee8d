package console

import (
	"context"
	"fmt"
	"strings"
	"time"

	"belay/engine/hostproto"
)

// confirmTimeout is how long a typed confirmation waits.
const confirmTimeout = 2 * time.Minute

// Confirm shows a change, and then calls ask, which reports whether the owner agreed. A change is shown
// only once the one before it has ended, so an answer always belongs to the last text on the screen.
func (c *Console) Confirm(
	ctx context.Context, change hostproto.Confirmation, ask func(context.Context) (bool, error),
) (bool, error) {
	select {
	case c.confirming <- struct{}{}:
		defer func() { <-c.confirming }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	fmt.Fprintf(c.out, "\a\n%s:\n", Visible(change.Title))
	for _, line := range change.Lines {
		fmt.Fprintln(c.out, "  -", Visible(line))
	}
	confirmed, err := ask(ctx)
	if ctx.Err() != nil {
		fmt.Fprintln(c.out, "\nWithdrawn: the change above was not made.")
		return false, context.Cause(ctx)
	}
	return confirmed, err
}

// AskToType is an ask for Confirm, which has the owner type their agreement.
func (c *Console) AskToType(ctx context.Context) (bool, error) {
	answer := make(chan string, 1)
	c.asking <- answer
	defer func() {
		select {
		case <-c.asking:
		default: // a line has taken it
		}
	}()
	fmt.Fprint(c.out, `Type "confirm" to allow this, or anything else to refuse: `)
	select {
	case line := <-answer:
		return strings.TrimSpace(line) == "confirm", nil
	case <-ctx.Done():
	case <-time.After(confirmTimeout):
		fmt.Fprintln(c.out, "\nRefused: nobody answered in time.")
	}
	return false, nil
}
