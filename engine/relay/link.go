package relay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"time"

	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/tool"
)

const dialTimeout = 10 * time.Second

// link connects to the engine. It dials on the first call, and again after the engine has gone.
type link struct {
	token   string
	claims  discovery.Claims
	invalid error

	mu      sync.Mutex // held while dialling
	current *engineConn
}

// engineConn is one connection, and the calls that wait on it.
type engineConn struct {
	conn    *wire.Conn
	mu      sync.Mutex
	lastID  uint32
	waiting map[uint32]chan wire.Reply // nil once the connection has ended
}

func newLink(token string) *link {
	l := &link{token: token}
	l.claims, l.invalid = discovery.Parse(token)
	return l
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current != nil {
		l.current.conn.Close()
	}
}

// call makes a call once. waiting, which may be nil, is told now and then how long it has taken.
func (l *link) call(
	ctx context.Context, name string, arguments json.RawMessage, waiting func(time.Duration),
) wire.Reply {
	current, id, answered, err := l.send(ctx, name, arguments)
	if err != nil {
		return wire.NoSessionReply(name, err)
	}
	var tick <-chan time.Time
	if waiting != nil {
		tick = time.After(firstProgress)
	}
	for began := time.Now(); ; tick = time.After(nextProgress) {
		select {
		case reply := <-answered:
			return reply
		case <-tick:
			waiting(time.Since(began))
		case <-ctx.Done():
			_ = current.conn.Send(wire.Frame{Kind: wire.Cancel, ID: id}) // an engine that has gone has stopped the call
			return wire.NewReply(nil,
				fault.OutcomeUnknown.Errorf("the call was cancelled; belay_events_read shows how far it got"))
		}
	}
}

// send dials again if the engine turns out to have gone. The call is not repeated: it never arrived.
func (l *link) send(
	ctx context.Context, name string, arguments json.RawMessage,
) (*engineConn, uint32, chan wire.Reply, error) {
	if len(arguments) > tool.MaxArguments {
		return nil, 0, nil, fault.LimitExceeded.Errorf("the arguments take %d bytes; the limit is %d",
			len(arguments), tool.MaxArguments)
	}
	var stale *engineConn
	for range 2 {
		current, err := l.connected(ctx, stale)
		if err != nil {
			return nil, 0, nil, err
		}
		id, answered := current.expect()
		if answered != nil &&
			current.conn.Send(wire.Frame{Kind: wire.Call, ID: id, Parts: [][]byte{[]byte(name), arguments}}) == nil {
			return current, id, answered, nil
		}
		stale = current
	}
	return nil, 0, nil, errEngineNotRunning
}

var errEngineNotRunning = fault.AppUnavailable.Errorf(
	"Belay is not running; ask the owner to open the app or run `belay serve`, then call again")

func (l *link) connected(ctx context.Context, stale *engineConn) (*engineConn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.invalid != nil || l.current != nil && l.current != stale {
		return l.current, l.invalid
	}
	l.current = nil
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := wire.Dial(ctx, l.claims.Socket)
	if err != nil {
		return nil, errEngineNotRunning
	}
	challenge := []byte(rand.Text())
	proof, err := conn.Exchange(ctx, wire.Frame{Kind: wire.Challenge, Parts: [][]byte{challenge}})
	if err == nil && !l.claims.Proven(challenge, proof.Part(0)) {
		conn.Close()
		return nil, fault.RegistrationInvalid.Errorf(
			"what listens on Belay's socket does not hold the key that signed this token; " +
				"ask the owner to connect the agent again")
	}
	if err != nil || conn.Send(wire.Frame{Kind: wire.Token, Parts: [][]byte{[]byte(l.token)}}) != nil {
		conn.Close()
		return nil, errEngineNotRunning
	}
	l.current = &engineConn{conn: conn, waiting: map[uint32]chan wire.Reply{}}
	go l.current.receive()
	return l.current, nil
}

// expect makes room for an answer. answered is nil if the connection has ended.
func (l *engineConn) expect() (id uint32, answered chan wire.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == nil {
		return 0, nil
	}
	l.lastID++
	l.waiting[l.lastID] = make(chan wire.Reply, 1)
	return l.lastID, l.waiting[l.lastID]
}

func (l *engineConn) receive() {
	for {
		f, err := l.conn.Receive()
		if err != nil {
			break
		}
		l.mu.Lock()
		if answered := l.waiting[f.ID]; answered != nil {
			answered <- f.Reply()
			delete(l.waiting, f.ID)
		}
		l.mu.Unlock()
	}
	l.conn.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, answered := range l.waiting {
		answered <- wire.NewReply(tool.Fields{
			"state": "outcome_unknown", "effectState": tool.Unknown,
		}, fault.OutcomeUnknown.Errorf(
			"Belay stopped during the call, which may or may not have acted; check before you repeat it"))
	}
	l.waiting = nil
}
