package core

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/control/request"
	"belay/engine/internal/control/session"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/serve/door"
)

func over(bytes int) string { return strings.Repeat("x", bytes+1) }

// namesLimit asserts a refusal whose message holds the limit.
func namesLimit(t *testing.T, reply rig.Reply, limit any) {
	t.Helper()
	if message := reply.Refused("LIMIT_EXCEEDED", "INVALID_ARGUMENT").
		Text("message"); !strings.Contains(message, fmt.Sprint(limit)) || len(message) > 400 {
		t.Errorf("want the limit %v, briefly, in %.500q", limit, message)
	}
}

func TestAnArgumentPastItsLimitIsRefusedBeforeTheOwnerIsAsked(t *testing.T) {
	r := rig.New(t)
	r.Repository()
	r.Rule("switch.set", args{"name": "python", "on": true})
	a := r.Agent("develop", "ask")
	for _, c := range []struct {
		tool  string
		args  args
		limit any
	}{
		{"files_read", args{"path": over(4096)}, 4096},
		{"files_write", args{"path": "a", "text": "", "requestKey": over(200)}, 200},
		{"files_search", args{"pattern": over(4096)}, 4096},
		{"files_list", args{"glob": over(512)}, 512},
		{
			"editor_apply_edits", args{"path": "a.txt", "edits": slices.Repeat([]args{{"old": "a", "new": "b"}}, 201)},
			200,
		},
		{"exec_run", args{"argv": slices.Repeat([]string{"ls"}, 4097)}, 4096},
		{"exec_run", args{"argv": []string{"ls"}, "env": args{"A": over(128 << 10)}}, "128 KiB"},
		{"exec_run", args{"argv": []string{"cat"}, "stdin": over(1 << 20)}, "1 MiB"},
		{"exec_run", args{"argv": []string{"ls"}, "until": over(1024)}, 1024},
		{"python_run", args{"code": over(1 << 20)}, "1 MiB"},
		{"terminal_run", args{"command": "true", "until": over(1000)}, 1000},
		{"git_mutate", args{"action": "commit", "message": over(64 << 10)}, 64 << 10},
		{"git_mutate", args{"action": "stage", "paths": slices.Repeat([]string{"a.txt"}, 1001)}, 1000},
		{"browser_open", args{"url": "http://localhost/" + over(8000)}, 8000},
		{"workspace_create", args{"name": over(120)}, 120},
	} {
		namesLimit(t, a.Call(c.tool, c.args), c.limit)
	}
	for method, c := range map[string]struct {
		params args
		limit  string
	}{
		"registration.create": {args{"label": "a", "roots": slices.Repeat([]string{r.User}, 33)}, "32"},
		"rules.change":        {args{"op": "sensitive.add", "pattern": over(1024)}, "1024"},
		"sessions.update": {
			args{"id": r.State().Sessions[0].ID, "origins": slices.Repeat([]string{"localhost"}, 257)}, "256",
		},
	} {
		if err := r.Try(method, c.params, nil); err == nil || !strings.Contains(err.Error(), c.limit) {
			t.Errorf("%s: %v", method, err)
		}
	}
}

// dial connects as a relay does, without the cost of a process.
func dial(t *testing.T, reg hostproto.Registration) *wire.Conn {
	token := reg.Args[len(reg.Args)-1]
	claims, err := discovery.Parse(token)
	rig.Must(t, err)
	conn, err := wire.Dial(t.Context(), claims.Socket)
	rig.Must(t, err)
	context.AfterFunc(t.Context(), conn.Close)
	_, err = conn.Exchange(t.Context(), wire.Frame{Kind: wire.Challenge})
	rig.Must(t, err)
	rig.Must(t, conn.Send(wire.Frame{Kind: wire.Token, Parts: [][]byte{[]byte(token)}}))
	return conn
}

func statusCall(id int, arguments string) wire.Frame {
	return wire.Frame{Kind: wire.Call, ID: uint32(id), Parts: [][]byte{[]byte("belay_status"), []byte(arguments)}}
}

func TestSessionsAreLimited(t *testing.T) {
	rig.NotQuick(t, "it fills a limit")
	r := rig.New(t)
	reg := r.Register("observe")
	var last *wire.Conn
	for range session.MaxSessions {
		last = dial(t, reg)
		if answer, err := last.Exchange(t.Context(), statusCall(1, "{}")); err != nil || answer.Kind != wire.Success {
			t.Fatalf("%s, %v", answer.Part(0), err)
		}
	}
	late := r.Launch(reg)
	namesLimit(t, late.Call("status", nil), session.MaxSessions)
	last.Close()
	rig.Until(t, "room for another session", func() bool { return !late.Call("status", nil).IsError })
}

func TestCallsUnderWayAreLimited(t *testing.T) {
	conn := dial(t, rig.New(t).Register("observe"))
	for id := range door.MaxCalls {
		rig.Must(t, conn.Send(statusCall(id, `{"waitMs":45000}`)))
	}
	answer, err := conn.Exchange(t.Context(), statusCall(door.MaxCalls, "{}"))
	if head := string(answer.Part(0)); err != nil || answer.ID != door.MaxCalls ||
		!strings.Contains(head, `"LIMIT_EXCEEDED","message":"512 `) {
		t.Errorf("call %d got %s, %v", answer.ID, head, err)
	}
}

func TestWaitingOperationsAndRequestsAreLimited(t *testing.T) {
	rig.NotQuick(t, "it fills a limit")
	r := rig.New(t)
	late, write := r.Agent("develop", "ask"), args{"path": "a", "text": "new", "waitMs": 0}
	for range request.MaxWaiting / operation.MaxActive {
		a := r.Agent("develop", "ask")
		for range operation.MaxActive {
			a.Call("files_write", write).Has("state", "awaiting_user")
		}
		namesLimit(t, a.Call("files_write", write), operation.MaxActive)
	}
	namesLimit(t, late.Call("files_write", args{"path": "a", "text": "new"}), request.MaxWaiting)
	r.Answer("deny")
	late.Call("files_write", write).Has("state", "awaiting_user")
}
