package tool

import (
	"context"
	"maps"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
)

// Plan is what one call would do, and the function that does it.
type Plan struct {
	policy.Effect
	// Summary completes "Claude Code wants to …", as in "edit src/a.go". It goes into the activity log,
	// so it holds no file content and no typed text.
	Summary string
	// NoCheckpointReason is set by the gate: it says why a command will have no checkpoint.
	NoCheckpointReason string
	// Evidence, which may be nil, is called only for a card: once to fill it and once after the answer,
	// which is void if the two differ. An error ends the call without asking the owner.
	Evidence func(context.Context) (Evidence, error)
	// Act does what the plan says. Its context ends when the operation is cancelled or the session ends.
	// A Result that comes with an error is sent too.
	Act func(ctx context.Context, run *Run) (Result, error)
}

// Evidence is what a card shows beyond its summary. Paths and commands are added from the Effect.
type Evidence struct {
	Details  []hostproto.Detail
	Diff     string
	Revision string // not shown; stands for whatever must not change while the card waits
	// HoldsSecret, returned with an error, says that the error could tell the caller something about a
	// secret, as "old does not match" does. The gate then asks the owner before it passes the error on.
	HoldsSecret bool
}

// FixedEvidence returns an Evidence function for details that the plan already holds.
func FixedEvidence(details ...hostproto.Detail) func(context.Context) (Evidence, error) {
	return func(context.Context) (Evidence, error) { return Evidence{Details: details}, nil }
}

// AddDetails puts more details on the plan's card.
func (p *Plan) AddDetails(details ...hostproto.Detail) {
	before := p.Evidence
	if before == nil {
		before = FixedEvidence()
	}
	p.Evidence = func(ctx context.Context) (Evidence, error) {
		evidence, err := before(ctx)
		evidence.Details = slices.Concat(evidence.Details, details)
		return evidence, err
	}
}

// WithoutAsking returns the plan of a call that only reports on or arranges the session's own things.
func WithoutAsking(summary string, act func(context.Context, *Run) (Result, error)) *Plan {
	return &Plan{Effect: policy.Effect{NeverAsks: true}, Summary: summary, Act: act}
}

// Run is a call that the gate let through.
type Run struct {
	// Operation is the operation's id; it is empty for a ReadOnly call that did not ask.
	Operation string
	// Summary is the plan's, for the record of what the operation changes.
	Summary string
	// Approved is the evidence that the owner saw, or nil if the call did not ask.
	Approved *Evidence
	// Sensitive says that the call was let through as class sensitive, so its result is not redacted.
	Sensitive bool
	// SetProgress sets how the operation reports itself to a caller whose wait ends before it does.
	// report is called from other goroutines.
	SetProgress func(report func() Result)
	// ReplyEarly ends the wait of the call that started the operation, which goes on running.
	ReplyEarly func()
	// Effect says how much has happened, should Act now fail or be cancelled. It starts as None.
	Effect func(EffectState)
}

// EffectState is how much of an operation's effect has taken place.
type EffectState string

// The effect states.
const (
	None     EffectState = "none"
	Partial  EffectState = "partial"
	Complete EffectState = "complete"
	Unknown  EffectState = "unknown"
)

// Fields are the members of a result's JSON object.
type Fields = map[string]any

// Result is a tool's reply. The gate adds status and the operation's fields, and redacts it.
type Result struct {
	Fields    Fields
	Body      string // bulk text, of about clip.Body bytes at most unless the caller asked for more
	Image     []byte
	ImageType string // a media type; "" means image/png
	// Unseen is set if earlier replies about the same operation have held the start of Body.
	// operation_get gives it in place of Body.
	Unseen *Result
	// Incomplete says that the call succeeded, but left some of what was asked. Its effectState is partial.
	Incomplete bool
	// Redacted marks a result that has been through the gate already.
	Redacted bool
}

// AsUnseen returns r as the Unseen of another result, of whose body earlier bytes have been given.
func (r Result) AsUnseen(earlier int64) *Result {
	r.Fields["earlierBytes"] = earlier
	return &r
}

// OnlyUnseen returns r without the part of its body that earlier replies have held.
func (r Result) OnlyUnseen() Result {
	if r.Unseen == nil {
		return r
	}
	fields := maps.Clone(r.Fields)
	for _, aboutBody := range []string{"truncated", "more", "redacted"} {
		delete(fields, aboutBody)
	}
	maps.Copy(fields, r.Unseen.Fields)
	r.Fields = fields
	r.Body = r.Unseen.Body
	r.Unseen = nil
	return r
}
