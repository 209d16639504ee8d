package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"belay/engine/internal/integrations/chat/chattest"
	"belay/engine/internal/integrations/chat/exchange"
)

func requestTo(p *chattest.Provider, messages ...exchange.Message) exchange.Request {
	return exchange.Request{
		Format: p.Format, Endpoint: p.Endpoint, Key: chattest.Key, Model: chattest.Model, System: "Be brief.",
		Tools: []exchange.Tool{
			{
				Name:        "belay_status",
				Description: "The status.",
				Schema:      json.RawMessage(`{"type":"object","properties":{}}`),
			},
		},
		Messages: append([]exchange.Message{{Text: "Hello"}}, messages...),
	}
}

func serve(t *testing.T, r exchange.Request) (text string, end exchange.End) {
	t.Helper()
	encoded, _ := json.Marshal(r)
	open, closer := io.Pipe()
	defer closer.Close() //nolint:errcheck // a pipe's close cannot fail
	var out bytes.Buffer
	if err := Serve(t.Context(), io.MultiReader(bytes.NewReader(encoded), open), &out); err != nil {
		t.Fatal(err)
	}
	for events := json.NewDecoder(&out); ; {
		var event exchange.Event
		if err := events.Decode(&event); err != nil {
			t.Fatal(err)
		}
		text += event.Text
		if event.End != nil {
			return text, *event.End
		}
	}
}

func answerOf(text string, end exchange.End) exchange.Message {
	return exchange.Message{FromModel: true, Text: text, Calls: end.Calls, Native: end.Native, Reasoning: end.Reasoning}
}

func inEachFormat(t *testing.T, test func(*testing.T, *chattest.Provider)) {
	for _, format := range exchange.Formats {
		t.Run(format, func(t *testing.T) { test(t, chattest.Start(t, format)) })
	}
}

func TestAnswerWithCallsAndTheirResults(t *testing.T) {
	inEachFormat(t, func(t *testing.T, p *chattest.Provider) {
		p.Script(chattest.Answer{Text: []string{"Grü", "ße 😀"}, Calls: []chattest.Call{
			{Tool: "files_read", Arguments: `{"path":"é.txt"}`}, {Tool: "status", Arguments: "{}"},
			{Tool: "status", Arguments: "[1]"},
		}}, chattest.Says("Done"))
		text, end := serve(t, requestTo(p))
		if text != "Grüße 😀" || end.Problem != "" || len(end.Calls) != 3 ||
			end.Usage != (exchange.Usage{Input: 100, Output: 20}) {
			t.Fatalf("got %q, %+v", text, end)
		}
		end.Calls[0].Result = exchange.Result{Text: "one", Image: []byte("png"), ImageType: "image/png"}
		end.Calls[1].Result, end.Calls[2].Result = exchange.Result{Text: "two"}, exchange.Result{
			Text: "three", Failed: true,
		}
		serve(t, requestTo(p, answerOf(text, end)))
		got := p.Last()
		textBytes := slices.DeleteFunc(slices.Clone(got.Said), func(line string) bool {
			return strings.Contains(line, "picture")
		})
		if !slices.Equal(textBytes, []string{
			"user: Hello", "assistant: Grüße 😀", `call: belay_files_read {"path":"é.txt"}`, "call: belay_status {}",
			"call: belay_status {}",
			"result: one", "result: two", "result: three",
		}) || !slices.Contains(got.Said, "picture") || got.Key != chattest.Key || len(got.Tools) != 1 ||
			!strings.Contains(got.Body, "Be brief.") {
			t.Errorf("the provider got %+v", got)
		}
	})
}

func TestFailuresAreExplainedOnceAndWithoutTheKey(t *testing.T) {
	page := func(status int, body string) chattest.Answer {
		return chattest.Answer{Raw: func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}}
	}
	part, call := []string{"Half"}, []chattest.Call{{Tool: "files_write", Arguments: `{"path":"a"}`}}
	inEachFormat(t, func(t *testing.T, p *chattest.Provider) {
		elsewhere := chattest.Start(t, p.Format)
		for i, c := range []struct {
			answer        chattest.Answer
			text, problem string
		}{
			{
				chattest.Refuses(401, "Bad key "+chattest.Key), "",
				"did not accept the key; check it under Settings, Chat (HTTP 401): Bad key [redacted]",
			},
			{chattest.Refuses(404, "no model"), "", "no such model"},
			{chattest.Refuses(429, "Slow down", "Retry-After", "7"), "", "send again in 7 s (HTTP 429): Slow down"},
			{chattest.Refuses(529, "Overloaded"), "", "send again later (HTTP 529)"},
			{chattest.Refuses(307, "", "Location", elsewhere.Endpoint), "", "follows no redirect"},
			{
				page(502, "<html>\n"+strings.Repeat(strings.ReplaceAll(chattest.Key, "/", `\/`)+" ", 500)), "",
				"(HTTP 502): <html> [redacted]",
			},
			{page(200, "<html>Sign in</html>"), "", "before its end"},
			{chattest.Answer{Text: part, Calls: call, Fault: "drop"}, "Half", "before its end"},
			{chattest.Answer{Text: part, Calls: call, Fault: "end"}, "Half", "before its end"},
			{
				chattest.Answer{Text: part, Fault: "error"}, "Half",
				"stopped before its end: Overloaded for [redacted]",
			},
			{chattest.Answer{Text: part, Calls: call, Fault: "length"}, "Half", "limit of tokens"},
			{
				chattest.Answer{
					Text: part, Calls: []chattest.Call{{Tool: "files_write", Arguments: `{"path":"a`}}, Fault: "length",
				}, "Half", "limit of tokens",
			},
			{chattest.Says("Half", strings.Repeat("a", exchange.MaxText)), "Half", "grew past"},
			{chattest.Answer{Calls: slices.Repeat(call, exchange.MaxCalls+1)}, "", "65 tool calls"},
		} {
			p.Script(c.answer)
			request := requestTo(p)
			if c.answer.Fault == "length" {
				request.MaxTokens = 20
			}
			text, end := serve(t, request)
			if text != c.text || !strings.Contains(end.Problem, c.problem) || end.Calls != nil ||
				end.Limited != strings.Contains(c.problem, "429") ||
				strings.Contains(end.Problem, "key-0f") || len(end.Problem) > maxProblem+3 || len(p.Requests()) != i+1 {
				t.Errorf("want %q, got %.20q and %+v after %d requests", c.problem, text, end, len(p.Requests()))
			}
		}
	})
}

func TestNoKeySurvivesAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[!-~]{16,60}`).Draw(t, "key")
		before := strings.Repeat("x ", rapid.IntRange(0, maxProblem/2).Draw(t, "before"))
		body, _ := json.Marshal(map[string]any{
			rapid.SampledFrom([]string{"error", "other"}).Draw(t, "member"): map[string]string{"message": before + key},
		})
		if problem, _ := describeError(interrupted(body), key); strings.Contains(problem, key[:12]) {
			t.Fatal(problem)
		}
	})
}

func TestTheEnvironmentAddsNothing(t *testing.T) {
	inEachFormat(t, func(t *testing.T, p *chattest.Provider) {
		for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID"} {
			t.Setenv(name, "ambient")
		}
		p.Script(chattest.Says("Hi"))
		r := requestTo(p)
		r.Key = ""
		text, end := serve(t, r)
		header, _ := json.Marshal(p.Last().Header)
		if text != "Hi" || p.Last().Key != "" || strings.Contains(string(header), "ambient") {
			t.Errorf("got %q, %+v for %s", text, end, header)
		}
	})
}

func TestSilenceEndsARequest(t *testing.T) {
	inEachFormat(t, func(t *testing.T, p *chattest.Provider) {
		p.Script(chattest.Answer{Hold: make(chan struct{})})
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		_, err := formats[p.Format](ctx, &client{stop: cancel, maxSilence: time.Second}, requestTo(p), func(string) {})
		if cause := cmp.Or(context.Cause(ctx), errors.New("none")); err == nil ||
			!strings.Contains(cause.Error(), "sent nothing") {
			t.Errorf("got %v, caused by %v", err, cause)
		}
	})
}

func TestSignedThinkingGoesBack(t *testing.T) {
	p := chattest.Start(t, exchange.Anthropic)
	p.Script(chattest.Events(
		`{"type":"message_start","message":{"role":"assistant","content":[]}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"signed"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t1","name":"belay_status",`+
			`"input":{}}}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":2}}`,
		`{"type":"message_stop"}`,
	), chattest.Says("Done"))
	text, end := serve(t, requestTo(p))
	if text != "" || len(end.Calls) != 1 {
		t.Fatalf("got %q, %+v", text, end)
	}
	end.Calls[0].Result.Text = "fine"
	serve(t, requestTo(p, exchange.Message{FromModel: true, Calls: end.Calls, Native: end.Native}))
	if body := p.Last().Body; !strings.Contains(body, `"signature":"signed"`) ||
		!strings.Contains(body, `"thinking":"Hmm"`) {
		t.Error(body)
	}
}

func TestCallsOfCompatibleServers(t *testing.T) {
	p := chattest.Start(t, exchange.OpenAI)
	p.Script(chattest.Events(
		`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"one",`+
			`"arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"two","arguments":"{\"n\""}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"two","arguments":":2}"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":1,"function":{"name":"three",`+
			`"arguments":"{}"}},{"index":1,"function":{"name":"four"}}]}}]}`,
		`{"choices":[{"delta":{},"finish_reason":"stop"}]}`,
	), chattest.Says("Done"))
	_, end := serve(t, requestTo(p))
	var got []string
	for _, call := range end.Calls {
		got = append(got, call.Name+call.Arguments)
	}
	if !slices.Equal(got, []string{"one{}", `two{"n":2}`, "three{}", "four"}) {
		t.Fatalf("got %+v", end)
	}
	end.Calls[0].Result.Text = "fine"
	serve(t, requestTo(p, exchange.Message{FromModel: true, Calls: end.Calls[:1]}))
	if body := p.Last().Body; !strings.Contains(body, `"extra_content":{"google":{"thought_signature":"s"}}`) {
		t.Error(body)
	}
}

func TestInputThatIsNoRequest(t *testing.T) {
	for _, input := range []string{"", "hello", `{"Format":"openai"}`, `{"Format":"other","Endpoint":"x"}`} {
		if err := Serve(t.Context(), strings.NewReader(input), io.Discard); err == nil {
			t.Errorf("%q was accepted", input)
		}
	}
}
