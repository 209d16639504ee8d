package operation

import (
	"fmt"
	"strings"
	"testing"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/tool"
)

func finish(t *testing.T, table *Table, key, body string) *Operation {
	t.Helper()
	op, fresh, err := table.Begin(key, [32]byte{})
	if err != nil || !fresh {
		t.Fatalf("%q: fresh is %v, %v", key, fresh, err)
	}
	op.Finish(tool.Result{Body: body}, nil, func(State, tool.EffectState, error) {})
	return op
}

func TestARetryIsRecognisedLongAfterItsResultIsGone(t *testing.T) {
	table := NewTable(t.Context())
	first := finish(t, table, "first", "")
	for done := 1; done <= MaxKeys; done++ {
		var want fault.Code
		if done > MaxFinished {
			want = fault.RetryWindowExpired
		}
		if op, _, err := table.Begin("first", [32]byte{}); fault.CodeOf(err) != want || err == nil && op != first {
			t.Fatalf("with %d operations done: %v", done, err)
		}
		finish(t, table, fmt.Sprint(done), "")
	}
	finish(t, table, "first", "")
	if len(table.keys) != MaxKeys || len(table.byID) != MaxFinished {
		t.Errorf("%d keys and %d operations are kept", len(table.keys), len(table.byID))
	}
}

func TestLargeResultsAreForgottenSooner(t *testing.T) {
	table := NewTable(t.Context())
	small, large := finish(t, table, "", "x"), finish(t, table, "", strings.Repeat("x", maxResults))
	if _, err := table.Get(small.ID); fault.CodeOf(err) != fault.TargetNotFound {
		t.Errorf("the older one: %v", err)
	}
	if _, err := table.Get(large.ID); err != nil {
		t.Errorf("the newest: %v", err)
	}
}

func TestAnOperationThatEndsDuringItsReportIsNotCalledCancelling(t *testing.T) {
	op, _, err := NewTable(t.Context()).Begin("", [32]byte{})
	if err != nil {
		t.Fatal(err)
	}
	op.Start()
	op.SetProgress(func() tool.Result {
		op.Finish(tool.Result{}, nil, func(State, tool.EffectState, error) {})
		return tool.Result{}
	})
	if result, _ := op.Report(); result.Fields["state"] != Running {
		t.Errorf("the state is %v", result.Fields["state"])
	}
}
