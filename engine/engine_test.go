package engine

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/control/gate"
	"belay/engine/internal/control/rules"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
	"belay/profiles"
)

func TestMain(m *testing.M) {
	Main()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	files, err := Generated()
	must(t, err)
	committed, err := filepath.Glob("relay/schemas/*")
	must(t, err)
	for _, path := range committed {
		if files["engine/"+path] == nil {
			t.Errorf("%s belongs to no area; delete it", path)
		}
	}
	for path, want := range files {
		if got, _ := os.ReadFile(filepath.Join("..", path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run make generate", path)
		}
	}
}

// bench is an engine in this process, whose gate can be given other tools.
type bench struct {
	*Engine
	t    *testing.T
	gate *gate.Gate
}

func newBench(t *testing.T) bench {
	e, err := Open(Options{Home: t.TempDir(), Projects: []string{t.TempDir()}})
	must(t, err)
	t.Cleanup(e.Close)
	e.parts.Rules.Confirm = func(context.Context, hostproto.Confirmation) error { return nil }
	g := e.parts.Gate
	return bench{
		e, t,
		&gate.Gate{
			Rules: g.Rules, Approver: g.Approver, Activity: g.Activity, Known: g.Known, Protected: g.Protected,
			Checkpoints: g.Checkpoints,
		},
	}
}

func (b bench) setRules(r policy.Rules) {
	must(b.t, b.parts.Rules.Apply(b.t.Context(), rules.Change{
		Edit: func(current *policy.Rules) error { *current = r; return nil },
	}))
}

func TestTheCatalogue(t *testing.T) {
	var names []string
	for _, declared := range newBench(t).parts.Gate.Tools() {
		if slices.Contains(names, declared.Name) || len(tool.Prefix+declared.Name) > 40 || declared.Description == "" {
			t.Errorf("%s is declared twice, too long or undescribed", declared.Name)
		}
		// An artifact is the session's own, got with the permission of whichever tool made it.
		if declared.Permission == "" && declared.Area != "Connection" && declared.Name != "artifact_read" {
			t.Errorf("%s needs no permission", declared.Name)
		}
		names = append(names, declared.Name)
	}
	if len(names) != 80 {
		t.Errorf("there are %d tools", len(names))
	}
	for _, name := range profiles.Agents()["coding"] {
		if !slices.Contains(names, name) {
			t.Errorf("the coding profile names %s, which is no tool", name)
		}
	}
}

// Each tool's twin has its declaration, and an Act that only counts.
func TestADeniedToolNeverActs(t *testing.T) {
	b := newBench(t)
	var acts atomic.Int32
	for _, declared := range b.parts.Gate.Tools() {
		b.gate.Add(declared.Area,
			tool.New(declared.Spec, func(context.Context, *tool.Call, struct{}) (*tool.Plan, error) {
				return &tool.Plan{
					Effect: policy.Effect{Classes: declared.Classes},
					Act: func(context.Context, *tool.Run) (tool.Result, error) {
						acts.Add(1)
						return tool.Result{}, nil
					},
				}, nil
			}))
	}
	on := map[string]bool{"shell": true, "python": true}
	off, blocks := map[string]bool{}, []policy.PathRule{}
	for _, twin := range b.gate.Tools() {
		off[twin.Name], blocks = false, append(blocks, policy.PathRule{ID: "b", Tool: twin.Name, Pattern: "**"})
	}
	for _, c := range []struct {
		want    string
		rules   policy.Rules
		level   policy.Level
		prepare func(gate.Caller)
		exempt  func(*tool.Tool) bool
	}{
		{want: `"status":"ok"`, rules: policy.Rules{YOLO: true, Switches: on}},
		{want: "TOOL_OFF", rules: policy.Rules{YOLO: true, Switches: off}},
		{want: "BLOCKED", rules: policy.Rules{YOLO: true, Switches: on, Blocks: blocks}},
		{
			want:    "PROFILE_DENIED",
			rules:   policy.Rules{YOLO: true},
			prepare: func(c gate.Caller) { c.Registration.Profile = "gone" },
		},
		{
			want:   "LEVEL_DENIED",
			rules:  policy.Rules{YOLO: true},
			level:  policy.Observe,
			exempt: func(t *tool.Tool) bool { return t.ReadOnly || t.AtObserve },
		},
		{
			want:   "SCOPE_DENIED",
			rules:  policy.Rules{YOLO: true, Switches: on},
			exempt: func(t *tool.Tool) bool { return t.Permission == "" },
			prepare: func(c gate.Caller) {
				_, _ = c.Pair()
				b.parts.Sessions.EditGrant(c.ID, func(g *hostproto.Grant) { g.Permissions = nil })
			},
		},
		{
			want:   "PAIRING_REQUIRED",
			rules:  policy.Rules{Switches: on},
			exempt: func(t *tool.Tool) bool { return t.Needs == tool.NeedsNothing },
		},
	} {
		b.setRules(c.rules)
		s, err := b.parts.Sessions.Open(t.Context(), hostproto.Registration{
			Level: string(cmp.Or(c.level, policy.Full)), Profile: "all",
		}, 0)
		must(t, err)
		caller := gate.Caller{Session: s}
		if c.prepare != nil {
			c.prepare(caller)
		}
		for _, twin := range b.gate.Tools() {
			if c.exempt != nil && c.exempt(twin) {
				continue
			}
			reply := b.gate.Call(t.Context(), caller, twin.Name, nil)
			if acted := acts.Swap(0) > 0; acted == reply.Failed || !strings.Contains(string(reply.Head), c.want) {
				t.Errorf("%s: want %s; acted is %v, with %s", twin.Name, c.want, acted, reply.Head)
			}
		}
	}
}

func TestAPanicEndsOnlyItsCall(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(io.Discard, nil)))
	b := newBench(t)
	b.setRules(policy.Rules{YOLO: true})
	type in struct {
		At string `json:"at"`
	}
	plan := func(_ context.Context, _ *tool.Call, in in) (*tool.Plan, error) {
		fail := func(at string) {
			if in.At == at {
				panic("boom")
			}
		}
		fail("plan")
		return tool.WithoutAsking("", func(context.Context, *tool.Run) (tool.Result, error) {
			fail("act")
			return tool.Result{}, nil
		}), nil
	}
	b.gate.Add("Test",
		tool.New(tool.Spec{Name: "look", ReadOnly: true}, plan), tool.New(tool.Spec{Name: "change"}, plan))
	s, err := b.parts.Sessions.Open(t.Context(), hostproto.Registration{Level: "full", Profile: "all"}, 0)
	must(t, err)
	for _, name := range []string{"look", "change"} {
		for _, at := range []string{"plan", "act", "never"} {
			reply := b.gate.Call(t.Context(), gate.Caller{Session: s}, name, []byte(`{"at":"`+at+`"}`))
			if strings.Contains(string(reply.Head), "OUTCOME_UNKNOWN") != (at != "never") {
				t.Errorf("%s at %s: %s", name, at, reply.Head)
			}
		}
	}
}
