package commands

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/output"
	"belay/engine/internal/tool"
)

const (
	keptBytes      = 1 << 20 // of one command's output, from its end
	keptPerSession = 8       // outputs that a session can page through
	keptInAll      = 32
	untilLookBack  = 4 << 10 // how far back a match may begin
)

// transcript is a command's stdout and stderr as a person would have seen them.
type transcript struct {
	matched chan struct{} // closed once until has matched

	mu     sync.Mutex
	text   *output.Text
	unseen output.Unseen
	until  *regexp.Regexp // nil once it has
}

func newTranscript(until *regexp.Regexp) *transcript {
	return &transcript{matched: make(chan struct{}), text: output.New(keptBytes), until: until}
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	from := t.text.End() - untilLookBack
	n, err := t.text.Write(p)
	if t.until != nil && t.until.Match(t.text.Between(from, t.text.End())) {
		t.until = nil
		close(t.matched)
	}
	return n, err
}

// keptOutputs are the latest outputs that a result had to cut, oldest first.
type keptOutputs struct {
	mu   sync.Mutex
	kept []keptOutput
}

type keptOutput struct {
	session, operation string
	*transcript
	stop func() bool // cancels its removal at the session's end
}

// report returns the head and the tail of an output, and keeps the rest for later reading.
func (k *keptOutputs) report(call *tool.Call, operation string, t *transcript) tool.Result {
	t.mu.Lock()
	excerpt := t.text.Summary(clip.Body)
	unseen, earlier := t.unseen.Next(t.text, clip.Body)
	t.mu.Unlock()
	result := k.excerptResult(call, operation, t, excerpt)
	if earlier > 0 {
		result.Unseen = k.excerptResult(call, operation, t, unseen).AsUnseen(earlier)
	}
	select {
	case <-t.matched:
		result.Fields["matched"] = true
	default:
	}
	return result
}

func (k *keptOutputs) excerptResult(
	call *tool.Call, operation string, t *transcript, excerpt output.Excerpt,
) tool.Result {
	result := tool.Result{Fields: tool.Fields{}, Body: excerpt.Text}
	if excerpt.Cut > 0 {
		k.keep(call.Session, operation, t)
		result.Fields["truncated"] = true
		result.Fields["more"] = fmt.Sprintf("%s:%d", operation, excerpt.Next)
	}
	return result
}

func (k *keptOutputs) keep(session tool.Session, operation string, t *transcript) {
	k.mu.Lock()
	defer k.mu.Unlock()
	own := func(o keptOutput) bool { return o.session == session.ID }
	same := func(o keptOutput) bool { return o.transcript == t }
	if slices.ContainsFunc(k.kept, same) {
		return
	}
	if count := len(k.kept) - len(slices.DeleteFunc(slices.Clone(k.kept), own)); count >= keptPerSession {
		k.drop(slices.IndexFunc(k.kept, own))
	} else if len(k.kept) >= keptInAll {
		k.drop(0)
	}
	k.kept = append(k.kept, keptOutput{session.ID, operation, t, context.AfterFunc(session.Life, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.kept = slices.DeleteFunc(k.kept, same)
	})})
}

func (k *keptOutputs) drop(at int) {
	k.kept[at].stop()
	k.kept = slices.Delete(k.kept, at, at+1)
}

// plan plans the reading of one more page. The command's own approval covers it.
func (k *keptOutputs) plan(call *tool.Call, more string) (*tool.Plan, error) {
	operation, position, _ := strings.Cut(more, ":")
	from, err := strconv.ParseInt(position, 10, 64)
	if err != nil || from < 0 {
		return nil, fault.InvalidArgument.Errorf(
			"more must be as a result gave it: an operation's id, a colon and a byte position")
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	at := slices.IndexFunc(k.kept, func(o keptOutput) bool {
		return o.session == call.Session.ID && o.operation == operation
	})
	if at < 0 {
		return nil, fault.TargetNotFound.Errorf(
			"the output of %s is not kept; a session keeps its last %d that were cut",
			clip.Line(operation, 40), keptPerSession)
	}
	t := k.kept[at].transcript
	return tool.WithoutAsking("read more of a command's output", func(context.Context, *tool.Run) (tool.Result, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		page := t.text.Page(from, clip.Body)
		result := tool.Result{Fields: tool.Fields{"totalBytes": t.text.End()}, Body: page.Text}
		if page.Cut > 0 {
			result.Fields["skippedBytes"] = page.Cut
		}
		if page.Next < t.text.End() {
			result.Fields["truncated"] = true
			result.Fields["more"] = fmt.Sprintf("%s:%d", operation, page.Next)
		}
		return result, nil
	}), nil
}
