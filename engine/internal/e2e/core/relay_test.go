package core

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/tool"
)

func TestEveryProtocolVersion(t *testing.T) {
	r := rig.New(t)
	reg := r.Register("develop")
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		relay := exec.Command(reg.Command, reg.Args...)
		in, _ := relay.StdinPipe()
		out, _ := relay.StdoutPipe()
		rig.Must(t, relay.Start())
		lines := bufio.NewReader(out)
		exchange := func(method, params, want string) string {
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%q,"method":%q,"params":{%s}}`+"\n", method, method, params)
			line, _ := lines.ReadString('\n')
			if !strings.Contains(line, want) || strings.Contains(line, "structuredContent") {
				t.Errorf("%s %s: %.300s", version, method, line)
			}
			return line
		}
		const client = `{"name":"test","version":"1"}`
		meta := `"_meta":{}`
		if version < "2026" {
			exchange("initialize",
				`"protocolVersion":"`+version+`","capabilities":{},"clientInfo":`+client, `"protocolVersion":"`+version)
			fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		} else {
			const key = `"io.modelcontextprotocol/`
			meta = `"_meta":{` + key + `protocolVersion":"` + version + `",` + key + `clientInfo":` + client + `,` +
				key + `clientCapabilities":{}}`
		}
		exchange("tools/list", meta, `"name":"belay_status"`)
		called := exchange("tools/call", meta+`,"name":"belay_status"`, "pairing_required")
		for _, recent := range []string{`"resultType":"complete"`, "io.modelcontextprotocol/serverInfo"} {
			if strings.Contains(called, recent) != (version >= "2026") {
				t.Errorf("%s is wrong about %s: %s", version, recent, called)
			}
		}
		rig.Must(t, in.Close())
		rig.Must(t, relay.Wait())
	}
}

func TestTheListFitsEveryClient(t *testing.T) {
	r := rig.New(t)
	reg := r.Register("develop")
	r.Stop()
	listed, err := r.Launch(reg).MCP.ListTools(t.Context(), nil)
	rig.Must(t, err)
	text, _ := json.Marshal(listed.Tools)
	if len(listed.Tools) != 80 || len(text) > 36_000 {
		t.Errorf("%d tools in %d bytes", len(listed.Tools), len(text))
	}
	for _, construct := range []string{`"$ref"`, `"oneOf"`, `"anyOf"`, `"allOf"`, `"type":[`} {
		if strings.Contains(string(text), construct) {
			t.Errorf("a schema has %s", construct)
		}
	}
}

func TestAWaitingCallReportsProgress(t *testing.T) {
	r := rig.New(t)
	reg := r.Register("develop")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { cancel() },
	})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: exec.Command(reg.Command, reg.Args...)},
		nil)
	rig.Must(t, err)
	defer func() { _ = session.Close() }()
	call := &mcp.CallToolParams{Name: "belay_status", Arguments: args{"waitMs": 45000}}
	call.SetProgressToken("p")
	if _, _ = session.CallTool(ctx, call); ctx.Err() == nil {
		t.Error("the call ended with no progress")
	}
}

func TestHugeArgumentsAreRefusedAndTheConnectionLives(t *testing.T) {
	rig.NotQuick(t, "it fills a limit")
	a := rig.New(t).Agent("develop", "auto")
	a.Call("files_write", args{"path": "a", "text": strings.Repeat("x", tool.MaxArguments)}).Refused("LIMIT_EXCEEDED")
	a.Call("files_write", args{"path": "a", "text": strings.Repeat("x", 3*tool.MaxArguments)}).Refused("LIMIT_EXCEEDED")
	a.Call("no_such_tool", nil).Refused("INVALID_ARGUMENT")
	a.Call("status", nil).OK("phase", "connected")
}
