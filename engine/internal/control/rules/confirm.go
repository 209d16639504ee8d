package rules

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/engine/hostproto"
)

// minShowTime is how long a confirmation waits before a newer change can withdraw it. No person answers
// so soon, but a host that is a program does, and it may make several changes at once.
const minShowTime = 300 * time.Millisecond

var (
	errNewerChange = errors.New("a newer change took its place")
	errCancelled   = errors.New("you cancelled it")
)

// confirmation is a change that waits for the owner.
type confirmation struct {
	cancel   context.CancelCauseFunc
	replaced chan struct{} // closed by the next change
}

// CancelConfirmation withdraws the change that waits for its confirmation, if one does.
func (s *Store) CancelConfirmation() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		s.waiting.cancel(errCancelled)
	}
}

// replaceWaiting makes next, which may be nil, the one change that waits. It needs the store's lock.
func (s *Store) replaceWaiting(next *confirmation) {
	if s.waiting != nil {
		close(s.waiting.replaced)
	}
	s.waiting = next
}

// confirmAndApply has the owner confirm lines, and then makes the change. The host shows one at a time.
func (s *Store) confirmAndApply(ctx context.Context, change Change, lines []string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	own := &confirmation{cancel: cancel, replaced: make(chan struct{})}
	s.mu.Lock()
	s.replaceWaiting(own)
	s.mu.Unlock()

	select {
	case s.dialog <- struct{}{}:
		defer func() { <-s.dialog }()
	case <-ctx.Done():
		return withdrawn(ctx)
	}
	watch := time.AfterFunc(minShowTime, func() {
		select {
		case <-own.replaced:
			cancel(errNewerChange)
		case <-ctx.Done():
		}
	})
	defer watch.Stop()
	err := s.Confirm(ctx, hostproto.Confirmation{Title: "Loosen Belay's rules", Lines: lines})

	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return withdrawn(ctx)
	}
	if err != nil {
		return err
	}
	if more, err := s.applyIfConfirmed(change, lines); err != nil || more == nil {
		return err
	}
	return errors.New("nothing was changed, because the rules changed while the dialog was open; try again")
}

func withdrawn(ctx context.Context) error {
	return fmt.Errorf("nothing was changed, because %w", context.Cause(ctx))
}
