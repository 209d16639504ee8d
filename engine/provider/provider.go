// Package provider speaks to the providers of models through their own SDKs or APIs. Only belay-chat links it.
package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"belay/engine/internal/integrations/chat/exchange"
)

// format streams one answer's text to emitText. What it returns beside an error holds only the usage.
type format func(ctx context.Context, client *client, r exchange.Request, emitText func(string)) (exchange.End, error)

var formats = map[string]format{
	exchange.Anthropic: askAnthropic,
	exchange.Responses: askResponses,
	exchange.OpenAI:    askCompletions,
	exchange.Ollama:    askOllama,
}

type jsonObject = map[string]any

// Serve answers the one request on in. It stops early if in ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	var r exchange.Request
	if json.NewDecoder(in).Decode(&r) != nil || formats[r.Format] == nil || r.Endpoint == "" {
		return errors.New("the input is not a request of this version; install belay and belay-chat together")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		_, _ = io.Copy(io.Discard, in)
		cancel(nil)
	}()
	events, textBytes := json.NewEncoder(out), 0
	client := &client{stop: cancel, maxSilence: maxSilence}
	end, err := formats[r.Format](ctx, client, r, func(text string) {
		textBytes += len(text)
		if textBytes > exchange.MaxText {
			cancel(fmt.Errorf("the answer grew past %d bytes", exchange.MaxText))
		} else if text != "" && events.Encode(exchange.Event{Text: text}) != nil {
			cancel(nil)
		}
	})
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil && len(end.Reasoning) > exchange.MaxText:
		err = fmt.Errorf("the model's reasoning grew past %d bytes", exchange.MaxText)
	case err == nil && len(end.Calls) > exchange.MaxCalls:
		err = fmt.Errorf("the model made %d tool calls at once; the limit is %d", len(end.Calls), exchange.MaxCalls)
	}
	if err != nil {
		end = exchange.End{Usage: end.Usage}
		end.Problem, end.Limited = describeError(err, r.Key)
	}
	return events.Encode(exchange.Event{End: &end})
}

// argumentsObject returns a call's arguments if they are a JSON object. Providers refuse a history with others.
func argumentsObject(arguments string) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &members) != nil || members == nil {
		return json.RawMessage("{}")
	}
	return json.RawMessage(arguments)
}
