package tool

import (
	"context"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Path  string `json:"path"`
	Line  int    `json:"line,omitempty"`
	Mode  string `json:"mode,omitempty" enum:"a,b"`
	Edits []struct {
		Old string `json:"old"`
	} `json:"edits,omitempty"`
}

var sampler = New(Spec{Name: "sample"}, func(context.Context, *Call, sample) (*Plan, error) { return &Plan{}, nil })

func TestBadArgumentsAreNamed(t *testing.T) {
	for raw, want := range map[string]string{
		`{}`: "path is required", `{"path":null}`: "path is required", `[]`: "one JSON object",
		`{"path":"","line":"second"}`:           "line must be of type integer",
		`{"path":7}`:                            "path must be of type string",
		`{"path":"","line":1.5}`:                "line must be of type integer",
		`{"path":"","line":1e30}`:               "line must be of type integer",
		`{"path":"","mode":"c"}`:                "mode must be one of a, b",
		`{"path":"","PATH":"x"}`:                "PATH is not an argument",
		`{"path":"","edits":[{"old":""},{}]}`:   "edits[1].old is required",
		`{"path":"","edits":[null]}`:            "edits[0] must be of type object",
		`{"path":"","waitMs":-1}`:               "waitMs is negative",
		`"` + strings.Repeat("x", MaxArguments): "the limit is",
	} {
		if _, err := sampler.Validate([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: %v", raw, err)
		}
	}
}

func TestWaitingIsBoundedAndIsNoPartOfTheCall(t *testing.T) {
	first, _ := sampler.Validate([]byte(`{"path":"a","line":null,"waitMs":120000}`))
	second, _ := sampler.Validate([]byte(`{"waitMs":5,"path":"a"}`))
	if first.Wait != MaxWait || second.Wait != 5*time.Millisecond {
		t.Error(first.Wait, second.Wait)
	}
	if first.Digest("t", "w") != second.Digest("t", "w") || first.Digest("t", "w") == first.Digest("t", "other") {
		t.Error("wrong digest")
	}
}

func TestAWholeNumberMayBeWrittenAsAFloat(t *testing.T) {
	arguments, err := sampler.Validate([]byte(`{"path":"a","line":3.0}`))
	if err == nil {
		_, err = sampler.Plan(t.Context(), nil, arguments)
	}
	if err != nil {
		t.Error(err)
	}
}

func FuzzValidate(f *testing.F) {
	f.Add(`{"path":"a","line":1e2,"mode":"a","edits":[{"old":""}],"waitMs":5,"requestKey":"k"}`)
	f.Fuzz(func(t *testing.T, raw string) {
		arguments, err := sampler.Validate([]byte(raw))
		if err != nil {
			return
		}
		if _, err := sampler.Plan(t.Context(), &Call{}, arguments); err != nil || arguments.Wait < 0 ||
			arguments.Wait > MaxWait {
			t.Errorf("%s was accepted, with a wait of %v: %v", raw, arguments.Wait, err)
		}
	})
}
