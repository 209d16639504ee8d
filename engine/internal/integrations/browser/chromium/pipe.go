package chromium

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"

	"belay/engine/internal/base/fault"
)

// maxMessage bounds what one message of the browser's may take, in bytes.
const maxMessage = 64 << 20

// message is a command, its reply, or an event. On the pipe each ends with a zero byte.
type message struct {
	ID      int64            `json:"id,omitzero"`
	Session target.SessionID `json:"sessionId,omitzero"`
	Method  string           `json:"method,omitzero"`
	Params  jsonv2.Value     `json:"params,omitzero"`
	Result  jsonv2.Value     `json:"result,omitzero"`
	Error   *protocolError   `json:"error,omitzero"`
}

type protocolError struct {
	Message string `json:"message"`
}

func (e *protocolError) Error() string { return "Chromium says: " + e.Message }

// pipe is the DevTools connection. Unlike chromedp's own, it can have many commands in flight in a known
// order, and it delivers events and replies in the order in which they came, which settling relies on.
type pipe struct {
	in, out *os.File
	ended   chan struct{}

	writing sync.Mutex

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan message
}

// read hands events to handle until the browser or close ends the connection.
func (p *pipe) read(handle func(message)) {
	defer close(p.ended)
	messages := bufio.NewScanner(p.in)
	messages.Buffer(make([]byte, 64<<10), maxMessage)
	messages.Split(splitAtNUL)
	for messages.Scan() {
		var m message
		if err := decode(messages.Bytes(), &m); err != nil {
			slog.Warn("Chromium sent a message that cannot be read", "error", err)
		} else if m.ID == 0 {
			handle(m)
		} else if reply := p.forget(m.ID); reply != nil {
			reply <- m
		}
	}
}

func (p *pipe) forget(id int64) chan message {
	p.mu.Lock()
	defer p.mu.Unlock()
	reply := p.waiting[id]
	delete(p.waiting, id)
	return reply
}

// send writes a command. Its reply goes to reply, unless that is nil.
func (p *pipe) send(session target.SessionID, method string, params any, reply chan message) (id int64) {
	p.mu.Lock()
	p.lastID++
	id = p.lastID
	if reply != nil {
		p.waiting[id] = reply
	}
	p.mu.Unlock()
	encoded, _ := jsonv2.Marshal(params, jsonv2.AllowInvalidUTF8(true)) // cdproto's types always encode
	line, _ := jsonv2.Marshal(message{ID: id, Session: session, Method: method, Params: encoded})
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.out.Write(append(line, 0)) // a browser that is gone shows as the end of input
	return id
}

func (p *pipe) close() {
	_ = p.out.Close()
	_ = p.in.Close()
}

// line is the pipe as seen by the browser itself, which has no session id, or by one view.
type line struct {
	pipe    *pipe
	session target.SessionID
}

// post sends a command whose reply is of no interest.
func post[P, R any](l line, command cdp.Command[P, R], params P) {
	l.pipe.send(l.session, command.Method, params, nil)
}

// call sends a command and waits for its reply.
func call[P, R any](ctx context.Context, l line, command cdp.Command[P, R], params P) (result R, err error) {
	reply := make(chan message, 1)
	defer l.pipe.forget(l.pipe.send(l.session, command.Method, params, reply))
	select {
	case m := <-reply:
		if m.Error != nil {
			return result, fmt.Errorf("%s: %w", command.Method, m.Error)
		}
		err = decode(m.Result, &result)
		return result, err
	case <-l.pipe.ended:
		return result, fault.Failed.Errorf("the browser has ended; belay_browser_navigate starts it again")
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// on calls handle if m is this event.
func on[E any](m message, event cdp.Event[E], handle func(E)) {
	if m.Method != event.Method {
		return
	}
	var params E
	if err := decode(m.Params, &params); err != nil {
		slog.Warn("Chromium sent an event that cannot be read", "event", m.Method, "error", err)
		return
	}
	handle(params)
}

// decode lets through the halves of surrogate pairs that a page's strings can hold.
func decode(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonv2.AllowInvalidUTF8(true))
}

func splitAtNUL(data []byte, _ bool) (advance int, token []byte, err error) {
	if end := bytes.IndexByte(data, 0); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}
