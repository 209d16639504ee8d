// Package exchange is what the engine and belay-chat say to each other: one Request on standard input,
// then Events on standard output, all as JSON. Closing the input stops the request.
package exchange

import "encoding/json"

// Program is the name of the executable, which is beside belay.
const Program = "belay-chat"

// The wire formats.
const (
	Anthropic = "anthropic" // Messages
	Responses = "responses" // OpenAI's own
	OpenAI    = "openai"    // Chat Completions, which many other servers speak
	Ollama    = "ollama"
)

// Formats are all the wire formats.
var Formats = []string{Anthropic, Responses, OpenAI, Ollama}

// Limits on one answer.
const (
	MaxText  = 1 << 20 // bytes
	MaxCalls = 64
)

// Request asks for one answer.
type Request struct {
	Format    string
	Endpoint  string
	Key       string
	Model     string
	MaxTokens int // 0 for the default
	System    string
	Tools     []Tool
	Messages  []Message

	AnthropicWorkspace string // for a key that belongs to no workspace
}

// Tool is a tool that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Message is something said, by the model or to it.
type Message struct {
	FromModel bool
	Text      string
	Calls     []Call
	// Reasoning is what the model thought, where its provider sends that as plain text and wants it back.
	Reasoning string `json:",omitempty"`
	// Native is what has to be sent back, during the same turn, in the provider's own form.
	Native json.RawMessage `json:",omitempty"`
}

// Call is a tool call. In a Request it has its Result.
type Call struct {
	ID        string
	Name      string
	Arguments string          // as the model wrote them, so not always JSON
	Native    json.RawMessage `json:",omitempty"`
	Result    Result
}

// Result is a tool's reply.
type Result struct {
	Text      string
	Failed    bool
	Image     []byte
	ImageType string
}

// Event is more of the answer's text, or its end.
type Event struct {
	Text string `json:",omitempty"`
	End  *End   `json:",omitempty"`
}

// End is how an answer ended. One with a Problem has no Calls.
type End struct {
	Calls     []Call
	Reasoning string          `json:",omitempty"`
	Native    json.RawMessage `json:",omitempty"`
	Usage     Usage
	Problem   string
	Limited   bool // the problem is a rate or spending limit
}

// Usage is tokens as the provider counted them. Input includes those read from its cache.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}
