package provider

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"belay/engine/internal/integrations/chat/exchange"
)

// dialect holds the points on which servers of Chat Completions contradict each other. The zero value suits most.
type dialect struct {
	noUsageOption    bool // it refuses stream_options
	newLimitName     bool // it wants max_completion_tokens in place of max_tokens
	needsReasoning   bool // it wants reasoning_content in every answer, also in those of other models
	refusesReasoning bool // it sends reasoning_content, but does not take it back
}

func dialectOf(r exchange.Request) dialect {
	address, err := url.Parse(r.Endpoint)
	return dialect{
		noUsageOption:  err == nil && strings.HasSuffix(address.Hostname(), ".mistral.ai"),
		needsReasoning: slices.ContainsFunc(r.Messages, func(m exchange.Message) bool { return m.Reasoning != "" }),
	}
}

// adapt changes the dialect if err refuses one of its points, and reports whether it did.
func (d *dialect) adapt(err error) bool {
	switch {
	case !d.noUsageOption && refusalNames(err, "stream_options"):
		d.noUsageOption = true
	case !d.newLimitName && refusalNames(err, "max_tokens") && refusalNames(err, "max_completion_tokens"):
		d.newLimitName = true
	case !d.needsReasoning && refusalNames(err, reasoningField):
		d.needsReasoning = true
	case !d.refusesReasoning && refusalNames(err, reasoningField):
		d.refusesReasoning = true
	default:
		return false
	}
	return true
}

type completionMessage = openai.ChatCompletionMessageParamUnion

func (d *dialect) request(r exchange.Request) (openai.ChatCompletionNewParams, error) {
	request := openai.ChatCompletionNewParams{Model: r.Model, Messages: d.messages(r)}
	if !d.noUsageOption {
		request.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	if r.MaxTokens > 0 && d.newLimitName {
		request.MaxCompletionTokens = openai.Int(int64(r.MaxTokens))
	} else if r.MaxTokens > 0 {
		request.MaxTokens = openai.Int(int64(r.MaxTokens))
	}
	for _, t := range r.Tools {
		function := shared.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description)}
		if err := json.Unmarshal(t.Schema, &function.Parameters); err != nil {
			return request, err
		}
		request.Tools = append(request.Tools, openai.ChatCompletionFunctionTool(function))
	}
	return request, nil
}

// Mistral's models refuse a user's message that does not follow an answer. These stand in for the answer.
const (
	noAnswerNote   = "(The turn ended here, without an answer.)"
	beforePictures = "(Waiting for the pictures.)"
)

func (d *dialect) messages(r exchange.Request) []completionMessage {
	messages := []completionMessage{openai.SystemMessage(r.System)}
	addFromUser := func(message completionMessage, missingAnswer string) {
		if last := messages[len(messages)-1]; last.OfTool != nil || last.OfUser != nil {
			messages = append(messages, d.answer(exchange.Message{Text: missingAnswer}))
		}
		messages = append(messages, message)
	}
	for _, m := range r.Messages {
		if !m.FromModel {
			addFromUser(openai.UserMessage(m.Text), noAnswerNote)
			continue
		}
		messages = append(messages, d.answer(m))
		var pictures []openai.ChatCompletionContentPartUnionParam
		for _, call := range m.Calls {
			messages = append(messages, openai.ToolMessage(call.Result.Text, call.ID))
			if call.Result.Image != nil {
				address := openai.ChatCompletionContentPartImageImageURLParam{URL: pictureURL(call.Result)}
				pictures = append(pictures,
					openai.TextContentPart("The picture that the tool call "+call.ID+" returned:"),
					openai.ImageContentPart(address))
			}
		}
		if pictures != nil { // only a user's message can hold them
			addFromUser(openai.UserMessage(pictures), beforePictures)
		}
	}
	return messages
}

func (d *dialect) answer(m exchange.Message) completionMessage {
	var answer openai.ChatCompletionAssistantMessageParam
	if m.Text != "" {
		answer.Content.OfString = openai.String(m.Text)
	}
	reasoning := map[string]any{}
	if d.needsReasoning && !d.refusesReasoning {
		reasoning[reasoningField] = m.Reasoning
	}
	if m.Native != nil {
		reasoning[detailsField] = m.Native
	}
	answer.SetExtraFields(reasoning)
	for _, call := range m.Calls {
		made := openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		made.Function.Name = call.Name
		made.Function.Arguments = string(argumentsObject(call.Arguments))
		if call.Native != nil {
			made.SetExtraFields(map[string]any{signatureField: call.Native})
		}
		answer.ToolCalls = append(answer.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &made})
	}
	return completionMessage{OfAssistant: &answer}
}

func pictureURL(result exchange.Result) string {
	return "data:" + result.ImageType + ";base64," + base64.StdEncoding.EncodeToString(result.Image)
}
