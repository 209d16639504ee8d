// Package approval is the one way to ask the owner: for a pairing, a tool's call, more access, the belay command,
// and a program that is already running. No other package raises a request.
package approval

import (
	"context"
	"errors"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/control/activity"
	"belay/engine/internal/control/request"
	"belay/engine/internal/policy"
)

// ErrStale ends a question that is no longer about what would be done.
var ErrStale = fault.RevisionConflict.Errorf(
	"a file or rule changed while the owner was being asked, so nothing was done; look again and repeat the call")

// Question is something that the rules leave to the owner. Only Card is needed.
type Question struct {
	Card hostproto.Request
	// Key makes questions that wait at the same time share one card, and the first one's functions.
	// It must be "" if one approval should not let both go ahead.
	Key string

	// Decide judges the question by the rules as they are now. It is called before the card is raised,
	// whenever Changed fires, and after an approval. A denial ends the question. So does a session grant
	// or a rule that now allows it, as an approval. Any error withdraws the card.
	Decide func(context.Context) (policy.Decision, error)
	// Changed returns a channel that is closed when Decide may next give another result. Decide needs it.
	Changed func() <-chan struct{}
	// Recheck is called when the owner approves. Its error makes the answer void.
	Recheck func(context.Context) error
	// Save stores what an answer other than once says for later. If it fails, the card goes on waiting.
	Save func(context.Context, hostproto.Answer) error

	// Raised is told the request's id as soon as the card waits.
	Raised func(requestID string)
	// Entry is logged as waiting, and then with the outcome. It is nil if the caller logs all it does itself.
	Entry *hostproto.Entry
}

// Approver asks questions.
type Approver struct {
	requests *request.Queue
	log      *activity.Log

	mu     sync.Mutex
	shared map[string]*card // by key
}

// New returns an Approver.
func New(requests *request.Queue, log *activity.Log) *Approver {
	return &Approver{requests: requests, log: log, shared: map[string]*card{}}
}

// Ask waits for the answer, or until ctx ends. A nil error means that the caller may go ahead. approved
// is then false if a rule or a grant made the question unnecessary, so the owner may not have seen the card.
func (a *Approver) Ask(ctx context.Context, q Question) (approved bool, err error) {
	if q.Entry == nil {
		return a.ask(ctx, q)
	}
	entry := *q.Entry
	entry.Decision = string(policy.Ask)
	entry.State = "awaiting_user"
	seq, err := a.log.NoteBeforeChange(entry)
	if err != nil {
		return false, notRecorded(err)
	}
	approved, err = a.ask(ctx, q)
	switch {
	case err == nil:
		a.log.Update(seq, "succeeded", "", nil)
		if err := a.log.Flush(); err != nil {
			return false, notRecorded(err)
		}
	case ctx.Err() != nil:
		a.log.Update(seq, "cancelled", "", nil)
	default:
		a.log.Update(seq, "failed", "", err)
	}
	return approved, err
}

// Post shows a card and returns at once, for a question that no rule can answer and that its asker does not
// wait for. onApproval carries out the owner's approval; if it fails, the card goes on waiting. The card is
// withdrawn when ctx ends.
func (a *Approver) Post(
	ctx context.Context, card hostproto.Request, onApproval request.TakeAnswer,
) (*request.Pending, error) {
	return a.requests.Raise(ctx, card, onApproval)
}

func notRecorded(err error) error {
	return fault.Failed.Errorf("nothing was done, because Belay cannot record it (%v); is the disk full?", err)
}

func (a *Approver) ask(ctx context.Context, q Question) (approved bool, err error) {
	changed, err := q.watch(ctx)
	if err != nil {
		return outcome(err)
	}
	c, err := a.join(ctx, q)
	if err != nil {
		return false, err
	}
	defer a.leave(c, q.Key)
	if q.Raised != nil {
		q.Raised(c.ID)
	}
	for {
		select {
		case <-changed:
			changed, err = q.watch(ctx)
			if err != nil && ctx.Err() == nil {
				c.Withdraw(err)
			}
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-c.Done():
			return outcome(c.Err())
		}
	}
}

func outcome(err error) (approved bool, _ error) {
	if errors.Is(err, request.ErrCovered) {
		return false, nil
	}
	return err == nil, err
}

// watch decides, and returns the channel that says when to do so again. The error says why no card is needed.
func (q Question) watch(ctx context.Context) (changed <-chan struct{}, err error) {
	if q.Decide == nil {
		return nil, nil
	}
	changed = q.Changed()
	decision, err := q.Decide(ctx)
	switch {
	case err != nil:
		return changed, err
	case decision.Verdict == policy.Run && decision.Rule != "":
		// Only what the owner said about exactly this question answers it. A looser mode does not.
		return changed, request.ErrCovered
	}
	return changed, decision.Err()
}

// takeAnswer carries out an approval.
func (q Question) takeAnswer(ctx context.Context, answer hostproto.Answer) error {
	if err := q.checkStillValid(ctx); err != nil {
		return err
	}
	if answer.Choice == hostproto.Once || q.Save == nil {
		return nil
	}
	if err := q.Save(ctx, answer); err != nil {
		return err
	}
	// Save may have waited for a confirmation. It has also withdrawn this card as covered, which ends ctx.
	return q.checkStillValid(context.WithoutCancel(ctx))
}

func (q Question) checkStillValid(ctx context.Context) error {
	var err error
	if q.Recheck != nil {
		err = q.Recheck(ctx)
	} else if _, err = q.watch(ctx); errors.Is(err, request.ErrCovered) {
		err = nil
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return request.Void(err)
	}
	return nil
}

// card is a request, which waits for as long as one of its askers does.
type card struct {
	*request.Pending
	askers int // guarded by the Approver's lock
}

func (a *Approver) join(ctx context.Context, q Question) (*card, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.shared[q.Key]; c != nil && c.Waits() {
		c.askers++
		return c, nil
	}
	pending, err := a.requests.Raise(context.WithoutCancel(ctx), q.Card, q.takeAnswer)
	if err != nil {
		return nil, err
	}
	c := &card{Pending: pending, askers: 1}
	if q.Key != "" {
		a.shared[q.Key] = c
	}
	return c, nil
}

var errNobodyWaits = errors.New("whoever asked is no longer waiting")

func (a *Approver) leave(c *card, key string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c.askers--
	if c.askers > 0 {
		return
	}
	c.Withdraw(errNobodyWaits)
	if a.shared[key] == c {
		delete(a.shared, key)
	}
}
