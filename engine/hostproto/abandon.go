package hostproto

import (
	"context"
	"encoding/json"
	"errors"
)

// abandonMethod is the notification that a caller no longer waits for the call with the id in its params.
// The call goes on, and is answered as usual. Only a confirmation ends.
const abandonMethod = "abandon"

type abandonParams struct {
	ID json.RawMessage `json:"id"`
}

// ErrAbandoned is why a context from UntilAbandoned ends when the caller has given up.
var ErrAbandoned = errors.New("whoever asked for it is no longer waiting")

type awaitedKey struct{}

// UntilAbandoned returns a context that also ends when the peer gives up the call that ctx belongs to.
func UntilAbandoned(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	awaited, ok := ctx.Value(awaitedKey{}).(context.Context)
	if !ok {
		return ctx, func() { cancel(nil) }
	}
	if awaited.Err() != nil {
		cancel(ErrAbandoned)
	}
	stop := context.AfterFunc(awaited, func() { cancel(ErrAbandoned) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// await returns the context for one of the peer's calls, and the function to call when that has been answered.
func (c *Conn) await(ctx context.Context, id json.RawMessage) (_ context.Context, answered func()) {
	awaited, abandon := context.WithCancel(context.Background())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serving[string(id)] = abandon
	return context.WithValue(ctx, awaitedKey{}, awaited), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.serving, string(id))
	}
}

// abandoned takes the peer's notification.
func (c *Conn) abandoned(raw json.RawMessage) {
	var params abandonParams
	_ = json.Unmarshal(raw, &params) // without an id it names no call
	c.mu.Lock()
	defer c.mu.Unlock()
	if abandon := c.serving[string(params.ID)]; abandon != nil {
		abandon()
	}
}

// abandon tells the peer that nobody waits for a call any more. It does not wait for a peer that is not reading.
func (c *Conn) abandon(id string) {
	// It fails only once the connection has ended, which also ends this goroutine.
	go func() { _ = c.Notify(context.Background(), abandonMethod, abandonParams{json.RawMessage(id)}) }()
}
