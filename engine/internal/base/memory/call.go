package memory

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"belay/engine/internal/base/fault"
)

// maxWait is how long a call waits for room. It is less than a relay waits for its message to be read.
const maxWait = 20 * time.Second

var (
	requests = semaphore.NewWeighted(requestShare)
	cards    = semaphore.NewWeighted(cardShare)
)

// Call is the memory that one call holds from its arrival until its reply is sent and its operation has ended:
// its arguments, its plan and its result. A nil Call counts nothing.
type Call struct {
	mu    sync.Mutex
	bytes int64
	users int
}

// Use keeps the call's memory counted until done is called.
func (c *Call) Use() (done func()) {
	if c == nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.users--
		if c.users == 0 {
			requests.Release(c.bytes)
			c.bytes = 0
		}
	})
}

// Need raises the call's memory to this many bytes. It waits for room, but not for long.
func (c *Call) Need(ctx context.Context, bytes int64) error {
	if c == nil {
		return nil
	}
	defer c.Use()()
	more := min(bytes, requestShare-cardShare) - c.size()
	if more <= 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if requests.Acquire(limited, more) != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fault.LimitExceeded.Errorf(
			"too many large calls are running, so nothing was done; wait for some to end and call again")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += more
	return nil
}

func (c *Call) size() int64 {
	if c == nil {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

// AwaitOwner counts the call, and a card of this size, as waiting until done is called. It fails at once if there
// is no room, so that cards never keep other calls from running.
func (c *Call) AwaitOwner(cardBytes int) (done func(), err error) {
	bytes := c.size() + int64(cardBytes)
	if !cards.TryAcquire(bytes) {
		return nil, fault.LimitExceeded.Errorf(
			"too many large requests wait for the owner, so nothing was done; call again when some are answered")
	}
	return sync.OnceFunc(func() { cards.Release(bytes) }), nil
}
