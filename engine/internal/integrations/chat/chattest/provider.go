// Package chattest is a scripted provider of models on loopback, in any wire format.
package chattest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/engine/internal/integrations/chat/exchange"
)

// Key is a key that has none of the shapes which Belay redacts by itself.
const Key = "test/key-0f3a9c7e51b2d846"

// Model is the one model of a Provider.
const Model = "scripted-1"

// Answer is what a Provider does with one request. Each whole one counts 100 tokens in and 20 out.
type Answer struct {
	Text []string // an event each
	// Reasoning comes before the text, in Chat Completions.
	Reasoning string
	Hold      chan struct{} // after the text, wait until it is closed or the client has gone
	Calls     []Call
	// Fault ends the stream after the text: "drop" the connection, "end" it cleanly, send an "error", or "length".
	Fault string
	// Raw takes the place of all the above.
	Raw http.HandlerFunc
}

// Call is a tool call, named without its prefix.
type Call struct{ Tool, Arguments string }

// Says returns an answer of text.
func Says(text ...string) Answer { return Answer{Text: text} }

// Calls returns an answer of one call.
func Calls(tool, arguments string) Answer { return Answer{Calls: []Call{{tool, arguments}}} }

// Refuses returns an HTTP error in the form that the formats share. header is names and values.
func Refuses(status int, message string, header ...string) Answer {
	return Answer{Raw: func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": message}})
	}}
}

// Provider answers requests from a script, in order.
type Provider struct {
	Format   string
	Endpoint string
	// Rule, if set before the first request, refuses what a real provider refuses. That uses up no answer.
	Rule Rule

	t        testing.TB
	mu       sync.Mutex
	script   []Answer
	requests []Request
	open     int
}

// Start starts a provider that lasts as long as the test.
func Start(t testing.TB, format string) *Provider {
	p := &Provider{Format: format, t: t}
	server := httptest.NewServer(p)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.Endpoint = server.URL
	if format == exchange.OpenAI || format == exchange.Responses {
		p.Endpoint += "/v1"
	}
	return p
}

// Settings returns the params of chat.provider.save for the provider.
func (p *Provider) Settings() map[string]any {
	return object{
		"name": "Scripted", "format": p.Format, "endpoint": p.Endpoint, "models": []string{Model}, "level": "develop",
		"key": Key,
	}
}

// Script adds answers.
func (p *Provider) Script(answers ...Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script = append(p.script, answers...)
}

// Requests returns the requests so far.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Last returns the latest request.
func (p *Provider) Last() Request {
	p.t.Helper()
	all := p.Requests()
	if len(all) == 0 {
		p.t.Fatal("the provider has had no request")
	}
	return all[len(all)-1]
}

// Idle reports whether no request is being answered.
func (p *Provider) Idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open == 0
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one fails to parse
	request, err := parse(p.Format, r, body)
	if p.Rule != nil {
		if why := p.Rule(request); why != "" {
			Refuses(http.StatusBadRequest, why).Raw(w, r)
			return
		}
	}
	answer := Refuses(http.StatusBadRequest, "the script has ended")
	p.mu.Lock()
	p.requests = append(p.requests, request)
	p.open++
	number := len(p.requests)
	if err != nil || len(p.script) == 0 {
		p.t.Errorf("request %d is unexpected (%v): %q", number, err, request.Said)
	} else {
		answer, p.script = p.script[0], p.script[1:]
	}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open--
	}()
	if answer.Raw != nil {
		answer.Raw(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	s := newStream(p.Format, w)
	s.begin()
	if answer.Reasoning != "" {
		for _, half := range halves(answer.Reasoning) {
			openAIStream{w}.chunk(object{"reasoning_content": half, "content": nil}, nil)
		}
	}
	for _, text := range answer.Text {
		s.text(text)
	}
	if answer.Hold != nil {
		select {
		case <-answer.Hold:
		case <-r.Context().Done():
			return
		}
	}
	for i, call := range answer.Calls {
		s.call(i, fmt.Sprintf("call_%d_%d", number, i), "belay_"+call.Tool, call.Arguments)
	}
	switch answer.Fault {
	case "drop":
		panic(http.ErrAbortHandler)
	case "end":
	case "error":
		s.fail("Overloaded for " + request.Key)
	default:
		s.end(answer.Fault == "length", len(answer.Calls) > 0)
	}
}

// Events returns an answer that streams these lines of JSON as they stand.
func Events(lines ...string) Answer {
	return Answer{Raw: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, line := range lines {
			var typed struct{ Type string }
			if json.Unmarshal([]byte(line), &typed) == nil && typed.Type != "" {
				fmt.Fprintf(w, "event: %s\n", typed.Type)
			}
			fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(line, "\n", " "))
		}
	}}
}
