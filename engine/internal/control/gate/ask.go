package gate

import (
	"context"
	"crypto/sha256"
	"reflect"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// question is all that the owner's answer depends on.
type question struct {
	effect   policy.Effect
	summary  string
	folder   paths.FolderID
	classes  []policy.Class
	evidence tool.Evidence
	diffHash [sha256.Size]byte // of the whole diff, of which evidence keeps only what the card shows
	hidden   fault.Code        // why there is no evidence, where the agent may not learn that without approval

	noCheckpointReason string
}

func (a *attempt) question(ctx context.Context) (question, error) {
	q := question{effect: a.plan.Effect, summary: a.plan.Summary, classes: a.decision.Classes, folder: a.call.Folder}
	q.noCheckpointReason = a.plan.NoCheckpointReason
	if a.plan.Evidence == nil {
		return q, nil
	}
	evidence, err := catchPanic(func() (tool.Evidence, error) { return a.plan.Evidence(ctx) })
	if err != nil && (evidence.HoldsSecret || a.sensitive()) {
		// "old does not match" would let an agent guess a secret, in call after call that never asks.
		q.hidden = fault.CodeOf(err)
		q.evidence.Revision = evidence.Revision
		q.evidence.Details = []hostproto.Detail{{Label: "Would fail", Text: err.Error()}}
		return q, nil
	}
	q.evidence, q.diffHash = evidence, sha256.Sum256([]byte(evidence.Diff))
	q.evidence.Diff = clip.LinesWithNote(evidence.Diff, maxCardText)
	return q, err
}

// ask raises the call's card and waits. It leaves the attempt decided again, and returns the evidence
// that the owner approved, or nil if a grant has made the question unnecessary.
func (a *attempt) ask(op *operation.Operation, raised func()) (*tool.Evidence, error) {
	asked, err := a.question(op.Context)
	if err != nil {
		return nil, err
	}
	answered, err := a.caller.Memory.AwaitOwner(len(asked.evidence.Diff))
	if err != nil {
		return nil, err
	}
	defer answered()
	// The owner's answer arrives on another goroutine, so each function works on a copy of the attempt.
	first := *a
	var rechecked attempt
	approved, err := a.gate.Approver.Ask(op.Context, approval.Question{
		Card:    a.card(asked),
		Decide:  first.decideAgain,
		Changed: a.caller.Changed,
		Recheck: func(ctx context.Context) error {
			rechecked = first
			return rechecked.checkUnchanged(ctx, asked)
		},
		Save: first.saveAnswer,
		Raised: func(requestID string) {
			op.Await(requestID)
			raised()
		},
	})
	switch {
	case err != nil:
		return nil, err
	case !approved:
		if err := a.planAndDecide(op.Context); err != nil || a.decision.Verdict == policy.Run {
			return nil, err
		}
		return nil, approval.ErrStale
	case asked.hidden != "":
		return nil, asked.hidden.Errorf("%s", asked.evidence.Details[0].Text)
	}
	*a = rechecked
	return &asked.evidence, nil
}

// decideAgain judges a call whose card waits.
func (a attempt) decideAgain(ctx context.Context) (policy.Decision, error) {
	before := a.decision
	err := a.planAndDecide(ctx)
	switch now := a.decision; {
	case now.Verdict == policy.Deny, fault.CodeOf(err) == fault.WorkspaceDenied:
		return now, err
	case err != nil:
		return before, nil // the answer will find it void
	case now.Verdict == policy.Ask &&
		(now.Precedence < before.Precedence || !slices.Equal(now.Classes, before.Classes)):
		return now, approval.ErrStale
	}
	return a.decision, nil
}

// checkUnchanged plans and decides again, and fails unless the owner was asked about just this.
func (a *attempt) checkUnchanged(ctx context.Context, asked question) error {
	err := a.planAndDecide(ctx)
	if a.decision.Verdict == policy.Deny || fault.CodeOf(err) == fault.WorkspaceDenied {
		return err
	}
	if err != nil {
		return approval.ErrStale
	}
	now, err := a.question(ctx)
	if err != nil || !reflect.DeepEqual(now, asked) {
		return approval.ErrStale
	}
	return nil
}

// saveAnswer stores what an answer says for later calls.
func (a attempt) saveAnswer(ctx context.Context, answer hostproto.Answer) error {
	offer := a.decision.Offer
	if answer.Choice == hostproto.Remember {
		return a.gate.Rules.Apply(ctx, rules.Remember(offer.Remember))
	}
	if answer.Contained {
		a.caller.AllowContainedWork(a.call.Subject.Folder)
		return nil
	}
	a.caller.Allow(offer.Grants)
	return nil
}
