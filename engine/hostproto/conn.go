// Package hostproto is the protocol between the engine and its host, the owner's side: JSON-RPC 2.0,
// one message a line, with concurrent calls in both directions. docs/host-protocol.md describes it.
package hostproto

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"belay/engine/internal/base/jsonline"
)

// MaxMessage is the longest line that a Conn accepts, in bytes.
const MaxMessage = 32 << 20

// maxCalls is how many of the peer's calls run at once; the rest are refused.
const maxCalls = 512

// ErrClosed is the result of a call whose connection ended first.
var ErrClosed = errors.New("the connection has ended")

var errTooLong = fmt.Errorf("the message is too long to send; the limit is %d MiB", MaxMessage>>20)

// JSON-RPC's error codes.
const (
	CodeParse         = -32700
	CodeUnknownMethod = -32601
	CodeBadParams     = -32602
	CodeRefused       = -32000
)

// Error is a refusal, in a sentence.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Handler serves the peer's calls, each on a goroutine of its own, and its notifications, in order and
// on the goroutine that reads. The context ends with the connection.
type Handler func(ctx context.Context, method string, params json.RawMessage) (any, error)

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Conn is one end of a connection.
type Conn struct {
	in     io.Reader
	out    io.Writer
	queue  chan []byte
	closed chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan message
	serving map[string]context.CancelFunc // marks one of the peer's calls as abandoned
}

// NewConn returns a connection that does nothing until Serve is called.
func NewConn(in io.Reader, out io.Writer) *Conn {
	return &Conn{
		in: in, out: out, queue: make(chan []byte, 64), closed: make(chan struct{}),
		waiting: map[string]chan message{}, serving: map[string]context.CancelFunc{},
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.closed }

// Call calls the peer and decodes its result into result, unless that is nil. A refusal is an *Error.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	answered := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id] = answered
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	if err := c.send(ctx, message{ID: json.RawMessage(id), Method: method, Params: encoded}); err != nil {
		return err
	}
	var answer message
	select {
	case answer = <-answered:
	case <-ctx.Done():
		c.abandon(id)
		return ctx.Err()
	case <-c.closed:
		if len(answered) == 0 {
			return ErrClosed
		}
		answer = <-answered
	}
	if answer.Error != nil {
		return answer.Error
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

// Notify sends a notification. It waits while the peer is not reading.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	return c.send(ctx, message{Method: method, Params: encoded})
}

func (c *Conn) send(ctx context.Context, m message) error {
	m.Version = "2.0"
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if len(line) >= MaxMessage { // the peer would refuse it
		return errTooLong
	}
	select {
	case c.queue <- append(line, '\n'):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.closed:
		return ErrClosed
	}
}

// Serve runs the connection until its input or ctx ends. The caller closes the streams afterwards.
func (c *Conn) Serve(ctx context.Context, handle Handler) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	flushed := make(chan struct{})
	go c.write(flushed)
	var calls sync.WaitGroup
	ended := make(chan error, 1)
	go func() { ended <- c.read(ctx, handle, &calls) }()
	select {
	case err := <-ended:
		// A script may write its calls and close its end at once; it still gets their answers.
		answered := make(chan struct{})
		go func() { calls.Wait(); close(answered) }()
		waitBriefly(answered)
		close(c.closed)
		waitBriefly(flushed)
		return err
	case <-ctx.Done():
		close(c.closed)
		return nil
	}
}

func (c *Conn) write(flushed chan<- struct{}) {
	defer close(flushed)
	for {
		select {
		case line := <-c.queue:
			_, _ = c.out.Write(line) // a peer that is gone shows as the end of input
		case <-c.closed:
			if len(c.queue) == 0 {
				return
			}
		}
	}
}

func (c *Conn) read(ctx context.Context, handle Handler, calls *sync.WaitGroup) error {
	slots := make(chan struct{}, maxCalls)
	lines := jsonline.NewReader(c.in, MaxMessage)
	for {
		line, err := lines.Next()
		if tooLong, ok := errors.AsType[*jsonline.TooLong](err); ok {
			c.refuse(ctx, tooLong)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var m message
		switch err := json.Unmarshal(line, &m); {
		case err != nil:
			c.reply(ctx, json.RawMessage("null"), nil, &Error{
				CodeParse, "the line is not a JSON-RPC message: " + err.Error(),
			})
		case m.Method == "":
			c.deliver(m)
		case m.Method == abandonMethod && m.ID == nil:
			c.abandoned(m.Params)
		case m.ID == nil:
			_, _ = handleRecovering(ctx, handle, m)
		case len(slots) == maxCalls:
			c.reply(ctx, m.ID, nil, fmt.Errorf("%d calls are running already; wait for one to end", maxCalls))
		default:
			slots <- struct{}{}
			callCtx, answered := c.await(ctx, m.ID)
			calls.Go(func() {
				result, err := handleRecovering(callCtx, handle, m)
				answered()
				c.reply(ctx, m.ID, result, err)
				<-slots
			})
		}
	}
}

// refuse answers a call that is too long, or fails the call whose answer is.
func (c *Conn) refuse(ctx context.Context, tooLong *jsonline.TooLong) {
	switch {
	case tooLong.ID == nil:
		c.reply(ctx, json.RawMessage("null"), nil, tooLong)
	case tooLong.Method == "":
		c.deliver(message{ID: tooLong.ID, Error: &Error{
			CodeRefused, fmt.Sprintf("the answer is too long; the limit is %d MiB", MaxMessage>>20),
		}})
	default:
		c.reply(ctx, tooLong.ID, nil, tooLong)
	}
}

func (c *Conn) deliver(answer message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered, ok := c.waiting[string(answer.ID)]; ok {
		delete(c.waiting, string(answer.ID))
		answered <- answer
	}
}

func handleRecovering(ctx context.Context, handle Handler, m message) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a host method panicked", "method", m.Method, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s failed inside Belay; its log has the details", m.Method)
		}
	}()
	return handle(ctx, m.Method, m.Params)
}

func (c *Conn) reply(ctx context.Context, id json.RawMessage, result any, err error) {
	answer := message{ID: id, Result: json.RawMessage("{}")}
	if err == nil && result != nil {
		answer.Result, err = json.Marshal(result)
	}
	if err != nil {
		answer.Result = nil
		answer.Error = &Error{CodeRefused, err.Error()}
		if refusal, ok := errors.AsType[*Error](err); ok {
			answer.Error.Code = refusal.Code
		}
	}
	if errors.Is(c.send(ctx, answer), errTooLong) { // otherwise it fails only once nobody is left to tell
		_ = c.send(ctx, message{ID: id, Error: &Error{CodeRefused, errTooLong.Error()}})
	}
}

// waitBriefly waits briefly for what is still running when the input has ended.
func waitBriefly(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(500 * time.Millisecond):
	}
}
