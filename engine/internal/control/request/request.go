// Package request holds the questions that wait for the owner.
package request

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
)

// Lifetime is how long a request waits before it counts as refused.
const Lifetime = 10 * time.Minute

// ErrExpired ends a request that nobody answered.
var ErrExpired = fault.UserDenied.Errorf(
	"the owner did not answer within %v, so nothing was done; ask them, then call again", Lifetime)

// MaxWaiting is how many requests can wait at once.
const MaxWaiting = 512

// Queue is the waiting requests, oldest first.
type Queue struct {
	changed func()
	mu      sync.Mutex
	waiting []*Pending
	next    chan struct{} // see Summaries
	ended   []hostproto.EndedRequest
}

// New returns an empty queue. changed is called whenever its content changes.
func New(changed func()) *Queue { return &Queue{changed: changed} }

// Pending is a raised request.
type Pending struct {
	hostproto.Request
	queue      *Queue
	takeAnswer TakeAnswer
	release    func()
	done       chan struct{}

	// Guarded by the queue's lock.
	answering *answering
	withdrawn error // why it is to end if the answer under way fails
	err       error
	hasReason bool
}

// Raise shows a request until it is answered, expires, or ctx ends. takeAnswer may be nil.
func (q *Queue) Raise(ctx context.Context, r hostproto.Request, takeAnswer TakeAnswer) (*Pending, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= MaxWaiting {
		return nil, fault.LimitExceeded.Errorf("%d requests wait for the owner already; try again later", MaxWaiting)
	}
	size := evidenceSize(&r)
	for _, other := range q.waiting {
		size += evidenceSize(&other.Request)
	}
	if size > MaxEvidence {
		return nil, fault.LimitExceeded.Errorf(
			"the requests that wait for the owner hold %d MiB already; try again when some are answered",
			MaxEvidence>>20)
	}
	r.ID = store.NewID("rq")
	r.Expires = time.Now().Add(Lifetime)
	p := &Pending{Request: r, queue: q, takeAnswer: takeAnswer, done: make(chan struct{})}
	ctx, p.release = context.WithDeadlineCause(ctx, r.Expires, ErrExpired)
	context.AfterFunc(ctx, func() { p.Withdraw(context.Cause(ctx)) })
	q.waiting = append(q.waiting, p)
	q.announce()
	return p, nil
}

// Waits reports whether the request has not ended.
func (p *Pending) Waits() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Done is closed when the request no longer waits.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Err waits for the request's end, and returns nil if the owner approved it.
func (p *Pending) Err() error {
	<-p.done
	return p.err
}

// Withdraw ends the request with err. An answer that is being carried out is cancelled, and with it its
// confirmation. If it was past that point, it still counts.
func (p *Pending) Withdraw(err error) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	if p.answering == nil {
		p.endUnanswered(err)
		return
	}
	p.withdrawn = err
	p.answering.cancel(errWithdrawn)
}

func (p *Pending) end(err error) {
	q := p.queue
	if at := slices.Index(q.waiting, p); at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
		p.err = err
		close(p.done)
		p.release()
		q.announce()
	}
}

// WithdrawAll ends every request with err.
func (q *Queue) WithdrawAll(err error) {
	q.mu.Lock()
	waiting := slices.Clone(q.waiting)
	q.mu.Unlock()
	for _, p := range waiting {
		p.Withdraw(err)
	}
}
