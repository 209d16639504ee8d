package door

import (
	"context"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/memory"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/gate"
	"belay/engine/internal/control/session"
)

// MaxCalls is how many calls one connection can have under way.
const MaxCalls = 512

const (
	uncountedFrame    = 8 << 10 // an everyday call never waits for large ones
	copiesOfArguments = 3       // the frame, its checked values, and the tool's input
)

// agent is a relay's connection. It has one session at a time.
type agent struct {
	parts        *area.Parts
	conn         *wire.Conn
	token        string
	session      *session.Session
	fixedSession *session.Session // if set, the connection is this session's, whatever its token says

	sending sync.Mutex // so that only one of the replies that wait is copied into a frame

	mu    sync.Mutex
	calls map[uint32]context.CancelFunc
}

func (a *agent) serve(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.calls = map[uint32]context.CancelFunc{}
	for {
		f, held, done, err := a.receive(ctx)
		if err != nil {
			return
		}
		if f.Kind != wire.Call {
			done()
			a.finish(f.ID)
			continue
		}
		s, call, err := a.begin(ctx, f.ID)
		if err != nil {
			done()
			a.parts.Activity.Note(hostproto.Entry{
				Tool: clip.Line(string(f.Part(0)), 60), Decision: "deny", Code: string(fault.CodeOf(err)),
			})
			a.send(f.ID, wire.NoSessionReply(string(f.Part(0)), err))
			continue
		}
		running.Go(func() {
			defer done()
			reply := a.parts.Gate.Call(call, gate.Caller{Session: s, Memory: held}, string(f.Part(0)), f.Part(1))
			a.finish(f.ID)
			a.send(f.ID, reply)
		})
	}
}

// receive reads the next frame once the engine has memory for it, and counts that memory until done is called.
// A frame for which no room comes is refused unread.
func (a *agent) receive(ctx context.Context) (f wire.Frame, held *memory.Call, done func(), err error) {
	for {
		size, err := a.conn.NextSize()
		if err != nil {
			return f, nil, nil, err
		}
		held = &memory.Call{}
		done = held.Use()
		var refusal error
		if size > wire.MaxFrame {
			refusal = fault.LimitExceeded.Errorf("the message takes %d bytes; the limit is %d", size, wire.MaxFrame)
		} else if size > uncountedFrame {
			refusal = held.Need(ctx, copiesOfArguments*int64(size))
		}
		if refusal == nil {
			f, err = a.conn.Receive()
			if err != nil {
				done()
			}
			return f, held, done, err
		}
		id, err := a.conn.Skip()
		if err != nil {
			return f, nil, nil, err
		}
		a.send(id, wire.NewReply(nil, refusal))
	}
}

// begin finds the connection's session, or starts the next one, and counts a call.
func (a *agent) begin(ctx context.Context, id uint32) (*session.Session, context.Context, error) {
	if a.fixedSession != nil {
		a.session = a.fixedSession
	} else if a.session == nil || a.session.Life.Err() != nil {
		reg, err := a.parts.Registrations.Verify(a.token)
		if err != nil {
			return nil, nil, err
		}
		next, err := a.parts.Sessions.Open(ctx, reg, a.conn.PID)
		if err != nil {
			return nil, nil, err
		}
		next.AfterStop = a.session != nil
		a.session = next
		// A revocation between the two steps above would have missed the session.
		if _, err := a.parts.Registrations.Verify(a.token); err != nil {
			a.session.End()
			return nil, nil, err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.calls) >= MaxCalls || a.calls[id] != nil {
		return nil, nil, fault.LimitExceeded.Errorf("%d calls are running on this connection; wait for some",
			len(a.calls))
	}
	ctx, a.calls[id] = context.WithCancel(ctx)
	return a.session, ctx, nil
}

func (a *agent) finish(id uint32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if cancel := a.calls[id]; cancel != nil {
		cancel()
		delete(a.calls, id)
	}
}

func (a *agent) send(id uint32, reply wire.Reply) {
	a.sending.Lock()
	defer a.sending.Unlock()
	if err := a.conn.Send(reply.Frame(id)); err != nil {
		// Either the reply was too big, or the connection has ended and this fails too.
		_ = a.conn.Send(wire.NewReply(nil, fault.LimitExceeded.Errorf("the result cannot be sent: %v", err)).Frame(id))
	}
}
