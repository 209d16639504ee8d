package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"belay/engine/internal/integrations/chat/exchange"
)

// Fields that compatible servers add to Chat Completions, and must get back.
const (
	signatureField = "extra_content"     // of a tool call, from Gemini
	reasoningField = "reasoning_content" // of an answer, from DeepSeek and others
	detailsField   = "reasoning_details" // of an answer, from OpenRouter
)

// openAIOptions are for a service. Unlike a whole client, a service reads nothing from the environment.
func openAIOptions(client *client, r exchange.Request) []option.RequestOption {
	options := []option.RequestOption{
		option.WithBaseURL(r.Endpoint), option.WithHTTPClient(client), option.WithMaxRetries(0),
	}
	if r.Key != "" {
		options = append(options, option.WithAPIKey(r.Key))
	}
	return options
}

func openAIStreamError(err error) error {
	if sent, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return interrupted(sent.Event.Data)
	}
	return err
}

func askCompletions(
	ctx context.Context, client *client, r exchange.Request, emitText func(string),
) (exchange.End, error) {
	service := openai.NewChatCompletionService(openAIOptions(client, r)...)
	dialect := dialectOf(r)
	for {
		request, err := dialect.request(r)
		if err != nil {
			return exchange.End{}, err
		}
		end, err := streamCompletion(ctx, &service, r, request, emitText)
		if !dialect.adapt(err) {
			return end, err
		}
	}
}

func streamCompletion(
	ctx context.Context, service *openai.ChatCompletionService, r exchange.Request,
	request openai.ChatCompletionNewParams, emitText func(string),
) (end exchange.End, err error) {
	stream := service.NewStreaming(ctx, request)
	defer func() { _ = stream.Close() }()
	var calls callPieces
	var reasoning reasoningPieces
	var finish string
	var countTrustedFrom int64 = smallestContext
	for stream.Next() {
		chunk := stream.Current()
		if strings.Contains(chunk.RawJSON(), `"system_fingerprint":"fp_ollama"`) {
			countTrustedFrom = 1 // it drops whole messages, so that little may be left
		}
		if chunk.JSON.Usage.Valid() {
			end.Usage = exchange.Usage{Input: chunk.Usage.PromptTokens, Output: chunk.Usage.CompletionTokens}
			if cached := chunk.Usage.PromptTokensDetails.CachedTokens; cached > end.Usage.Input {
				end.Usage.Input += cached // this server counts them apart
			}
		}
		for _, choice := range chunk.Choices {
			emitText(textOf(choice.Delta))
			reasoning.add(choice.Delta)
			for _, piece := range choice.Delta.ToolCalls {
				calls.add(piece)
			}
			finish = cmp.Or(choice.FinishReason, finish)
		}
	}
	if err := cmp.Or(openAIStreamError(stream.Err()), checkFinishReason(finish)); err != nil {
		return end, err
	}
	if err := checkAllWasRead(r, end.Usage.Input, countTrustedFrom); err != nil {
		return end, err
	}
	end.Calls = calls.whole()
	end.Reasoning = reasoning.text.String()
	end.Native, err = reasoning.encodeDetails()
	return end, err
}

// checkFinishReason returns nil only for the reasons that are known to mean a whole answer.
func checkFinishReason(reason string) error {
	switch strings.ToLower(reason) {
	case "stop", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence", "eos", "eos_token":
		return nil
	case "", "error":
		return errBroken
	case "length", "max_tokens":
		return errTokenLimit
	case "model_length", "model_context_window_exceeded":
		return errContextFull
	case "content_filter", "refusal":
		return errRefused
	}
	return endedEarly(reason)
}

// textOf returns the text in a piece of an answer. Mistral's reasoning models send a list of parts.
func textOf(delta openai.ChatCompletionChunkChoiceDelta) string {
	var parts []struct{ Type, Text string }
	if json.Unmarshal([]byte(delta.JSON.Content.Raw()), &parts) != nil || parts == nil {
		return delta.Content + delta.Refusal
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// callPieces puts tool calls together. The SDK's accumulator goes by index alone, and so merges the calls of
// compatible servers that give every call index 0.
type callPieces struct {
	calls  []*partialCall
	latest map[int64]*partialCall // by index
}

type partialCall struct {
	exchange.Call
	arguments []byte
}

func (c *callPieces) add(piece openai.ChatCompletionChunkChoiceDeltaToolCall) {
	call := c.latest[piece.Index]
	if call == nil || call.endsBefore(piece) {
		if c.latest == nil {
			c.latest = map[int64]*partialCall{}
		}
		call = &partialCall{Call: exchange.Call{ID: piece.ID}}
		c.calls = append(c.calls, call)
		c.latest[piece.Index] = call
	}
	if piece.Function.Name != "" {
		call.Name = piece.Function.Name
	}
	if extra := piece.JSON.ExtraFields[signatureField].Raw(); extra != "" {
		call.Native = json.RawMessage(extra)
	}
	call.arguments = append(call.arguments, piece.Function.Arguments...)
}

func (c *callPieces) whole() (calls []exchange.Call) {
	for _, call := range c.calls {
		call.Arguments = string(call.arguments)
		calls = append(calls, call.Call)
	}
	return calls
}

// endsBefore reports whether a piece starts the next call. Without ids, a name after whole arguments does.
func (c *partialCall) endsBefore(piece openai.ChatCompletionChunkChoiceDeltaToolCall) bool {
	if piece.ID != "" && piece.ID != c.ID {
		return true
	}
	return piece.Function.Name != "" && c.ID == "" && json.Valid(c.arguments)
}
