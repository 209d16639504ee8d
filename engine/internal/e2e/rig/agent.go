package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/engine/hostproto"
)

// Agent is an MCP client of one relay.
type Agent struct {
	MCP   *mcp.ClientSession
	Relay *exec.Cmd
	t     testing.TB
}

// Launch starts a relay as an agent's config would, with an empty environment.
func (r *Rig) Launch(reg hostproto.Registration) *Agent {
	r.T.Helper()
	relay := exec.Command(reg.Command, reg.Args...)
	relay.Env = []string{"GORACE=atexit_sleep_ms=0"}
	relay.Stderr = &r.log
	client := mcp.NewClient(&mcp.Implementation{Name: "rig", Version: "1"}, nil)
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: relay}, nil)
	Must(r.T, err)
	a := &Agent{MCP: session, Relay: relay, t: r.T}
	r.T.Cleanup(a.Close)
	return a
}

// Close ends the connection, without waiting for calls that are under way.
func (a *Agent) Close() {
	_ = a.Relay.Process.Kill()
	_ = a.MCP.Close()
}

// Reply is a tool's result.
type Reply struct {
	Fields  Args
	Body    string
	Images  [][]byte
	IsError bool
	t       testing.TB
}

// Do calls a tool, named without its prefix. It can be used from any goroutine.
func (a *Agent) Do(ctx context.Context, tool string, args Args) (Reply, error) {
	result, err := a.MCP.CallTool(ctx, &mcp.CallToolParams{Name: "belay_" + tool, Arguments: args})
	if err != nil {
		return Reply{}, fmt.Errorf("%s: %w", tool, err)
	}
	reply := Reply{IsError: result.IsError, t: a.t}
	for i, block := range result.Content {
		switch block := block.(type) {
		case *mcp.TextContent:
			if i == 0 {
				err = json.Unmarshal([]byte(block.Text), &reply.Fields)
			} else {
				reply.Body += block.Text
			}
		case *mcp.ImageContent:
			reply.Images = append(reply.Images, block.Data)
		}
	}
	return reply, err
}

// Start sends a call, and returns a function that waits for its reply.
func (a *Agent) Start(tool string, args Args) func() Reply {
	var reply Reply
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		reply, err = a.Do(ctx, tool, args)
	}()
	return func() Reply {
		a.t.Helper()
		<-done
		Must(a.t, err)
		return reply
	}
}

// Call calls a tool.
func (a *Agent) Call(tool string, args Args) Reply {
	a.t.Helper()
	return a.Start(tool, args)()
}

func (r Reply) String() string { return fmt.Sprintf("%v %.2000q", r.Fields, r.Body) }

// Text returns a field that is a string, or "".
func (r Reply) Text(name string) string {
	text, _ := r.Fields[name].(string)
	return text
}

// Int returns a field that must be a number.
func (r Reply) Int(name string) int {
	r.t.Helper()
	number, ok := r.Fields[name].(float64)
	if !ok {
		r.t.Fatalf("no number %s in %v", name, r)
	}
	return int(number)
}

// Has asserts fields, given as name, value, name, value. A nil value means that the field is absent.
func (r Reply) Has(fields ...any) Reply {
	r.t.Helper()
	for pair := range slices.Chunk(fields, 2) {
		var want any
		encoded, err := json.Marshal(pair[1])
		Must(r.t, err)
		Must(r.t, json.Unmarshal(encoded, &want))
		if !reflect.DeepEqual(r.Fields[pair[0].(string)], want) {
			r.t.Fatalf("want %s = %v in %v", pair[0], want, r)
		}
	}
	return r
}

// OK asserts a finished, successful call with these fields.
func (r Reply) OK(fields ...any) Reply {
	r.t.Helper()
	if r.IsError || r.Text("status") != "ok" ||
		slices.Contains([]string{"queued", "awaiting_user", "running"}, r.Text("state")) {
		r.t.Fatalf("want success, got %v", r)
	}
	return r.Has(fields...)
}

// Refused asserts an error with one of these codes and a message.
func (r Reply) Refused(codes ...string) Reply {
	r.t.Helper()
	if !r.IsError || r.Text("status") != "error" || !slices.Contains(codes, r.Text("code")) || r.Text("message") == "" {
		r.t.Fatalf("want %v, got %v", codes, r)
	}
	return r
}
