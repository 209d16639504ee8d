package provider

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"belay/engine/internal/integrations/chat/exchange"
)

// This format demands a limit on an answer. Thinking counts towards it.
const (
	defaultMaxTokens         = 16000
	defaultMaxTokensThinking = 64000
)

// notesBeta lets a request ask for the notes that a model writes between its tool calls.
const notesBeta = "thinking-display-updates-2026-08-18"

var claudeGeneration = regexp.MustCompile(`claude-[a-z]+-(\d+)`)

// thinksByDefault is true from Claude 5 on.
func thinksByDefault(model string) bool {
	match := claudeGeneration.FindStringSubmatch(model)
	if match == nil {
		return false
	}
	generation, _ := strconv.Atoi(match[1]) // only digits
	return generation >= 5
}

func askAnthropic(
	ctx context.Context, client *client, r exchange.Request, emitText func(string),
) (exchange.End, error) {
	withNotes := thinksByDefault(r.Model)
	end, err := streamAnthropic(ctx, client, r, withNotes, emitText)
	refusesNotes := refusalNames(err, "display") || refusalNames(err, "adaptive") || refusalNames(err, "anthropic-beta")
	if withNotes && refusesNotes {
		return streamAnthropic(ctx, client, r, false, emitText)
	}
	return end, err
}

// streamAnthropic fetches one answer. With withNotes, its thinking blocks hold only notes for the reader.
func streamAnthropic(
	ctx context.Context, client *client, r exchange.Request, withNotes bool, emitText func(string),
) (end exchange.End, err error) {
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(), option.WithBaseURL(r.Endpoint), option.WithHTTPClient(client),
		option.WithMaxRetries(0),
	}
	if r.Key != "" {
		options = append(options, option.WithAPIKey(r.Key))
	}
	request := anthropicRequest(r)
	if withNotes {
		options = append(options, option.WithHeader("anthropic-beta", notesBeta))
		request.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{Display: "updates"}
	}
	// A whole client would link every service of the SDK.
	service := anthropic.NewMessageService(options...)
	stream := service.NewStreaming(ctx, request)
	defer func() { _ = stream.Close() }()
	var answer anthropic.Message
	whole, inNote := false, false
	for err == nil && !whole && stream.Next() {
		event := stream.Current()
		err = answer.Accumulate(event)
		whole = event.Type == "message_stop"
		emitText(event.ContentBlock.Text + event.Delta.Text)
		if withNotes && event.Delta.Thinking != "" {
			emitText(event.Delta.Thinking)
			inNote = true
		} else if inNote && event.Type == "content_block_stop" {
			emitText("\n\n")
			inNote = false
		}
	}
	used := answer.Usage
	end.Usage = exchange.Usage{
		Input: used.InputTokens + used.CacheCreationInputTokens + used.CacheReadInputTokens, Output: used.OutputTokens,
	}
	err = cmp.Or(err, stream.Err())
	sent, inStream := errors.AsType[*anthropic.Error](err)
	switch {
	case inStream:
		return end, interrupted([]byte(sent.RawJSON()))
	case err != nil:
		return end, err
	case !whole:
		return end, errBroken
	}
	if err := checkFinishReason(string(answer.StopReason)); err != nil {
		return end, err
	}
	err = addCalls(&end, answer)
	return end, err
}

// addCalls puts an answer's tool calls in end, with the thinking that led to them.
func addCalls(end *exchange.End, answer anthropic.Message) (err error) {
	thought := false
	for _, block := range answer.Content {
		switch block.Type {
		case "tool_use":
			end.Calls = append(end.Calls, exchange.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		case "thinking", "redacted_thinking":
			thought = true
		}
	}
	if thought { // signed thinking must come back with the results of its calls
		end.Native, err = json.Marshal(answer.ToParam())
	}
	return err
}

func anthropicRequest(r exchange.Request) anthropic.MessageNewParams {
	limit := defaultMaxTokens
	if thinksByDefault(r.Model) {
		limit = defaultMaxTokensThinking
	}
	request := anthropic.MessageNewParams{
		Model: r.Model, MaxTokens: int64(cmp.Or(r.MaxTokens, limit)),
		System: []anthropic.TextBlockParam{{Text: r.System}}, CacheControl: anthropic.NewCacheControlEphemeralParam(),
	}
	if r.AnthropicWorkspace != "" {
		request.WorkspaceID = anthropic.String(r.AnthropicWorkspace)
	}
	for _, t := range r.Tools {
		request.Tools = append(request.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        t.Name,
			Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](t.Schema),
		}})
	}
	for _, m := range r.Messages {
		var blocks, results []anthropic.ContentBlockParamUnion
		if m.Text != "" {
			blocks = append(blocks, anthropic.NewTextBlock(m.Text))
		}
		for _, call := range m.Calls {
			blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, argumentsObject(call.Arguments), call.Name))
			result := anthropic.NewToolResultBlock(call.ID, call.Result.Text, call.Result.Failed)
			if image := call.Result.Image; image != nil {
				result.OfToolResult.Content = append(result.OfToolResult.Content,
					anthropic.ToolResultBlockParamContentUnion{
						OfImage: anthropic.NewImageBlockBase64(call.Result.ImageType,
							base64.StdEncoding.EncodeToString(image)).OfImage,
					})
			}
			results = append(results, result)
		}
		message := anthropic.NewUserMessage(blocks...)
		if m.Native != nil {
			message = param.Override[anthropic.MessageParam](m.Native)
		} else if m.FromModel {
			message = anthropic.NewAssistantMessage(blocks...)
		}
		request.Messages = append(request.Messages, message)
		if results != nil {
			request.Messages = append(request.Messages, anthropic.NewUserMessage(results...))
		}
	}
	return request
}
