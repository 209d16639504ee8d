// Package relay is the MCP server that an agent starts. It lists tools by itself, and passes calls on to
// the engine, so it works with the app closed and outlives the engine's restarts.
package relay

import (
	"context"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/engine/hostproto"
	"belay/engine/internal/base/wire"
)

const instructions = `Belay gives you terminals, commands, files, an editor, Git, a browser, Android ` +
	`devices and chat on the owner's machine, as far as the owner allows. Just call the tool you need. ` +
	`Paths are relative to the workspace; workspaceId is needed only if you hold several.
Commands run in a sandbox, and belay_session_undo takes back what they and your edits changed. ` +
	`Use belay_terminal_run for pipes, globs and variables, and belay_exec_run for one program. ` +
	`The browser can open a server that you started.
A new network destination or a secret asks the owner; a result names what was withheld. ` +
	`An error with pairingRequestId or accessRequestId means that the owner is being asked: ` +
	`tell them, wait with belay_status and waitMs, then call again.
A result is a JSON object, then any bulk text. If its state is awaiting_user or running, belay_operation_get waits ` +
	`for the rest; waitMs is at most 45000. Repeating a call with the same requestKey acts once. ` +
	`Never work around a denial; if it gives the owner's reason, follow that.`

// Clients that time a call out start their clock again at each progress notification.
const (
	firstProgress = time.Second
	nextProgress  = 4 * time.Second
)

// Serve speaks MCP on in and out until in or ctx ends.
func Serve(ctx context.Context, token string, in io.ReadCloser, out io.WriteCloser) error {
	return serve(ctx, token, in, out, func() {})
}

func serve(ctx context.Context, token string, in io.ReadCloser, out io.WriteCloser, beforeCall func()) error {
	link := newLink(token)
	client := &clientWriter{WriteCloser: out}
	defer link.close()
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	server := mcp.NewServer(&mcp.Implementation{
		Name: "belay", Title: "Belay", Version: hostproto.Version,
	}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: capabilities,
	})
	// The SDK checks every schema that it is given, which would take most of the relay's start. So it gets
	// no tools: calls are answered here, and the list is put into its reply.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if request, ok := req.(*mcp.CallToolRequest); ok && request.Params != nil {
				beforeCall()
				return resultOf(call(ctx, link, client, request), request.Session), nil
			}
			if _, ok := req.GetParams().(*mcp.DiscoverParams); ok {
				return answerDiscover(capabilities), nil
			}
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				list.CacheScope = "private" // the list depends on the token
				tools, err := toolsFor(link.claims)
				return &toolList{ListToolsResult: list, Tools: tools}, err
			}
			return result, err
		}
	})
	return server.Run(ctx, newConnection(in, client))
}

// answerDiscover answers server/discover. After its own answer the SDK refuses initialize, which a client falls back
// to when the answer comes too late, as it can over SSH.
func answerDiscover(capabilities *mcp.ServerCapabilities) *mcp.DiscoverResult {
	result := &mcp.DiscoverResult{
		SupportedVersions: mcp.SupportedProtocolVersions(), Capabilities: capabilities, Instructions: instructions,
	}
	result.CacheScope = "public"
	return result
}

func call(ctx context.Context, link *link, client *clientWriter, req *mcp.CallToolRequest) wire.Reply {
	var waiting func(time.Duration)
	if token := req.Params.GetProgressToken(); token != nil {
		waiting = func(waited time.Duration) {
			// A client that has gone needs no progress.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token,
				Progress:      waited.Seconds(),
				Message:       "Waiting for the owner, or for the work to end",
			})
		}
	}
	return client.fetch(func() wire.Reply { return link.call(ctx, req.Params.Name, req.Params.Arguments, waiting) })
}
