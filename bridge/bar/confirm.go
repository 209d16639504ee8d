package bar

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"belay/bridge/console"
	"belay/engine/hostproto"
)

const (
	confirmTimeout = 2 * time.Minute
	// The Touch ID dialog is narrow and cuts a long reason short. Apple documents no limit.
	maxReason = 200
)

// confirm shows one confirmation at a time. An error, a timeout or the engine's end is a refusal.
// The dialog closes when the engine withdraws its change.
func (b *Bar) confirm(ctx context.Context, asked hostproto.Confirmation) (any, error) {
	ctx, stop := hostproto.UntilAbandoned(ctx)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, confirmTimeout, errors.New("nobody answered in time"))
	defer cancel()
	select {
	case b.confirming <- struct{}{}:
		defer func() { <-b.confirming }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	err := b.screen.Confirm(ctx, asked)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	return hostproto.Confirmed{Confirmed: true}, nil
}

// Wording is a confirmation as the owner reads it.
type Wording struct {
	// Reason completes the Touch ID dialog's sentence "Belay is trying to …".
	Reason string
	// Title and Preview are for an alert that comes first, if the reason cannot hold all that is loosened.
	Title, Preview string
}

// WordingOf writes a confirmation so that the owner sees every line of it whole.
func WordingOf(asked hostproto.Confirmation) Wording {
	lines := make([]string, len(asked.Lines))
	for i, line := range asked.Lines {
		lines[i] = "• " + console.Visible(line)
	}
	title := console.Visible(asked.Title)
	list := strings.Join(lines, "\n")
	reason := strings.TrimSpace("make this change: " + title + "\n" + list)
	if utf8.RuneCountInString(reason) <= maxReason {
		return Wording{Reason: reason}
	}
	return Wording{
		Reason:  "make the change that you have just read",
		Title:   shorten(title, maxReason),
		Preview: title + "\n\n" + list,
	}
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
