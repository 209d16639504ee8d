package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// maxReason is how many bytes of the owner's reason for a denial are accepted.
const maxReason = 2000

// TakeAnswer carries out an approval before the owner's call returns. Its context ends if the request is
// withdrawn or answered again meanwhile. If it fails the request goes on waiting, unless the error is a Void.
type TakeAnswer func(context.Context, hostproto.Answer) error

// Void is the error of a TakeAnswer that found the request out of date. The request ends with cause.
func Void(cause error) error { return voidError{cause} }

type voidError struct{ cause error }

func (v voidError) Error() string { return v.cause.Error() }

var (
	errAnsweredAgain = errors.New("the request was answered in another way")
	errWithdrawn     = errors.New("the request is no longer waiting")
)

// answering is an answer that is being carried out, which can take as long as a confirmation does.
type answering struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
}

// Answer takes the owner's answer, and returns the request that it was for. void says that an approval
// was not used, because what it was for had changed.
func (q *Queue) Answer(ctx context.Context, answer hostproto.Answer) (_ hostproto.Request, void bool, err error) {
	if err := checkReason(answer); err != nil {
		return hostproto.Request{}, false, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	current := &answering{cancel: cancel, done: make(chan struct{})}
	defer close(current.done)
	p, err := q.startAnswer(answer, current)
	if err != nil {
		return hostproto.Request{}, false, err
	}
	if answer.Choice != hostproto.Deny && p.takeAnswer != nil {
		err = p.takeAnswer(ctx, answer)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	p.answering = nil
	outdated, void := errors.AsType[voidError](err)
	switch {
	case void:
		q.addEnded(p.ID, hostproto.EndedVoid)
		p.end(outdated.cause)
		return p.Request, true, nil
	case answer.Choice == hostproto.Deny:
		p.hasReason = strings.TrimSpace(answer.Reason) != ""
		p.end(denial(answer.Reason))
	case err == nil:
		p.end(nil)
	case p.withdrawn != nil:
		p.endUnanswered(p.withdrawn)
	}
	return p.Request, false, err
}

// DeniedWithReason waits for the request's end, and reports whether Err holds the owner's own words.
func (p *Pending) DeniedWithReason() bool {
	<-p.done
	return p.hasReason
}

func checkReason(answer hostproto.Answer) error {
	if answer.Reason != "" && answer.Choice != hostproto.Deny {
		return errors.New("only a denial can have a reason")
	}
	if len(answer.Reason) > maxReason {
		return fmt.Errorf("the reason has %d bytes, and the limit is %d", len(answer.Reason), maxReason)
	}
	return nil
}

func denial(reason string) error {
	reason = strings.TrimSpace(reason)
	if reason != "" {
		return fault.UserDenied.Errorf("the owner said no, and wrote: %s", reason)
	}
	return fault.UserDenied.Errorf("the owner said no; do not try to work around that, ask them what they want instead")
}

// startAnswer makes current the request's answer. It first cancels an earlier one that still waits for its
// confirmation, so that Deny after Remember is never lost.
func (q *Queue) startAnswer(answer hostproto.Answer, current *answering) (*Pending, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for {
		p, err := q.find(answer.ID)
		if err != nil {
			return nil, err
		}
		if err := p.checkChoice(answer); err != nil {
			return nil, err
		}
		earlier := p.answering
		if earlier == nil {
			p.answering = current
			return p, nil
		}
		earlier.cancel(errAnsweredAgain)
		q.mu.Unlock()
		<-earlier.done
		q.mu.Lock()
	}
}

func (p *Pending) checkChoice(answer hostproto.Answer) error {
	if answer.Contained && p.Kind != hostproto.KindPairing {
		if !p.OffersContained || answer.Choice != hostproto.ForSession {
			return errors.New("contained work is granted with the choice session, on a request that offers it")
		}
		return nil
	}
	if !slices.Contains(p.Choices, answer.Choice) {
		return fmt.Errorf("this request takes %s, not %q", strings.Join(p.Choices, ", "), answer.Choice)
	}
	return nil
}

// find needs the queue's lock.
func (q *Queue) find(id string) (*Pending, error) {
	at := slices.IndexFunc(q.waiting, func(p *Pending) bool { return p.ID == id })
	if at < 0 {
		return nil, fmt.Errorf("no request %q is waiting; it has been answered, withdrawn or has expired",
			clip.Line(id, 80))
	}
	return q.waiting[at], nil
}
