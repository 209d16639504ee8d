// Package operation tracks the calls that change something or wait for the owner.
package operation

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/tool"
)

// State is where an operation stands.
type State string

// The states.
const (
	Queued         State = "queued"
	AwaitingUser   State = "awaiting_user"
	Running        State = "running"
	Cancelling     State = "cancelling"
	Succeeded      State = "succeeded"
	Failed         State = "failed"
	Cancelled      State = "cancelled"
	OutcomeUnknown State = "outcome_unknown"
)

// errCancelled is the cause of a cancellation that the agent asked for, which is no error to it.
var errCancelled = errors.New("the operation was cancelled")

// Operation is one such call.
type Operation struct {
	ID string
	// Context ends when the operation is cancelled or its session ends.
	Context context.Context

	table          *Table
	key            string
	cancel         context.CancelCauseFunc
	done           chan struct{}
	repliedEarly   chan struct{}
	replyEarlyOnce sync.Once
	waiters        waiters

	mu        sync.Mutex
	state     State
	effect    tool.EffectState
	requestID string
	report    func() tool.Result
	result    tool.Result
	err       error
}

func (o *Operation) update(edit func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edit()
}

// Await marks the operation as waiting for a request.
func (o *Operation) Await(requestID string) {
	o.update(func() { o.state, o.requestID = AwaitingUser, requestID })
}

// Asking reports whether the operation waits for a request.
func (o *Operation) Asking() (asking bool) {
	o.update(func() { asking = o.state == AwaitingUser })
	return asking
}

// Start marks the operation as running.
func (o *Operation) Start() { o.update(func() { o.state, o.requestID = Running, "" }) }

// SetProgress sets how the operation reports itself before it ends.
func (o *Operation) SetProgress(report func() tool.Result) { o.update(func() { o.report = report }) }

// Effect records how much has happened.
func (o *Operation) Effect(effect tool.EffectState) { o.update(func() { o.effect = effect }) }

// ReplyEarly ends the wait of the call that started the operation.
func (o *Operation) ReplyEarly() { o.replyEarlyOnce.Do(func() { close(o.repliedEarly) }) }

// Cancel asks the operation to stop.
func (o *Operation) Cancel() { o.cancel(errCancelled) }

// Revoke stops the operation, which then fails with why.
func (o *Operation) Revoke(why error) { o.cancel(why) }

// Finish ends the operation. record is called with its outcome before any waiter can see it.
func (o *Operation) Finish(result tool.Result, err error, record func(State, tool.EffectState, error)) {
	cause := context.Cause(o.Context)
	o.mu.Lock()
	o.state = Failed
	o.requestID = ""
	o.report = nil
	o.result = result
	o.err = err
	stoppedHalfway := cause != nil && o.effect != tool.None && o.effect != tool.Complete
	switch {
	case fault.CodeOf(err) == fault.OutcomeUnknown:
		o.state, o.effect = OutcomeUnknown, tool.Unknown
	case err == nil && !stoppedHalfway:
		o.state, o.effect = Succeeded, tool.Complete
		if result.Incomplete {
			o.effect = tool.Partial
		}
	case errors.Is(cause, errCancelled):
		o.state, o.err = Cancelled, nil
	case cause != nil:
		o.state, o.err = Cancelled, cause
	}
	record(o.state, o.effect, o.err)
	o.mu.Unlock()
	o.table.moveToFinished(o, len(result.Body)+len(result.Image))
	close(o.done)
	o.cancel(nil)
}

// Wait waits until the operation ends, for at most limit. With early it also returns at a ReplyEarly.
func (o *Operation) Wait(ctx context.Context, limit time.Duration, early bool) {
	var yielded chan struct{}
	if early {
		yielded = o.repliedEarly
	}
	if limit > 0 || early {
		o.waiters.add(1)
		defer o.waiters.add(-1)
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-o.done:
	case <-yielded:
	case <-timer.C:
	case <-ctx.Done():
	}
}

// Report returns the operation's current state.
func (o *Operation) Report() (tool.Result, error) {
	o.mu.Lock()
	state := o.state
	effect := o.effect
	requestID := o.requestID
	report := o.report
	result := o.result
	err := o.err
	cancelled := o.Context.Err() != nil // read with the state, since Finish ends the context too
	o.mu.Unlock()
	if report != nil {
		result = report()
	}
	fields := tool.Fields{}
	maps.Copy(fields, result.Fields)
	if (state == Running || state == AwaitingUser) && cancelled {
		state = Cancelling
	} else if state == AwaitingUser {
		fields["requestId"] = requestID
		fields["next"] = "the owner is being asked; belay_operation_get waits for the answer"
	}
	fields["operationId"] = o.ID
	fields["state"] = state
	fields["effectState"] = effect
	result.Fields, result.Redacted = fields, true
	return result, err
}
