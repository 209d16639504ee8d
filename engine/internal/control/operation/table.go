package operation

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/store"
	"belay/engine/internal/tool"
)

// Limits of one session's table.
const (
	MaxActive   = 256
	MaxFinished = 256
	MaxKeys     = 4096
	maxResults  = 4 << 20 // bytes kept for finished operations
)

// Table is one session's operations.
type Table struct {
	// Epoch names the span within which a retry key is recognised.
	Epoch string
	life  context.Context

	mu       sync.Mutex
	byID     map[string]*Operation
	finished []finishedEntry
	bytes    int
	keys     map[string]keyed
	keyOrder []string
}

type finishedEntry struct {
	id   string
	size int
}

// keyed outlives its operation, so that a late retry is refused and never acts again.
type keyed struct {
	digest [sha256.Size]byte
	id     string
}

// NewTable returns the table of a session that ends with life.
func NewTable(life context.Context) *Table {
	return &Table{Epoch: rand.Text()[:12], life: life, byID: map[string]*Operation{}, keys: map[string]keyed{}}
}

// Begin starts an operation. If key was used for the same call before, it returns that one instead.
func (t *Table) Begin(key string, digest [sha256.Size]byte) (op *Operation, fresh bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if first, used := t.keys[key]; used {
		if first.digest != digest {
			return nil, false, fault.IdempotencyConflict.Errorf(
				"this requestKey was used for another call; give each call its own")
		}
		op = t.byID[first.id]
		if op == nil {
			return nil, false, fault.RetryWindowExpired.Errorf(
				"this call was made as %s, whose result is no longer kept; look at what it did before you repeat it",
				first.id)
		}
		return op, false, nil
	}
	if len(t.byID)-len(t.finished) >= MaxActive {
		return nil, false, fault.LimitExceeded.Errorf(
			"this session has %d unfinished operations; wait for some, or cancel them", MaxActive)
	}
	op = &Operation{
		ID: store.NewID("op"), table: t, key: key, state: Queued, effect: tool.None,
		done: make(chan struct{}), repliedEarly: make(chan struct{}),
	}
	op.Context, op.cancel = context.WithCancelCause(t.life)
	t.byID[op.ID] = op
	if key != "" {
		if len(t.keyOrder) == MaxKeys {
			delete(t.keys, t.keyOrder[0])
			t.keyOrder = t.keyOrder[1:]
		}
		t.keys[key] = keyed{digest, op.ID}
		t.keyOrder = append(t.keyOrder, key)
	}
	return op, true, nil
}

// ReleaseKey lets the key of an operation that the gate refused be used again.
func (o *Operation) ReleaseKey() {
	t := o.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keys[o.key].id == o.ID {
		delete(t.keys, o.key)
		t.keyOrder = slices.DeleteFunc(t.keyOrder, func(key string) bool { return key == o.key })
	}
}

func (t *Table) moveToFinished(op *Operation, size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished = append(t.finished, finishedEntry{op.ID, size})
	t.bytes += size
	for len(t.finished) > MaxFinished || (t.bytes > maxResults && len(t.finished) > 1) {
		delete(t.byID, t.finished[0].id)
		t.finished, t.bytes = t.finished[1:], t.bytes-t.finished[0].size
	}
}

// Get returns one of the session's operations.
func (t *Table) Get(id string) (*Operation, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if op := t.byID[id]; op != nil {
		return op, nil
	}
	return nil, fault.TargetNotFound.Errorf("this session has no operation %q; the last %d finished ones are kept",
		id, MaxFinished)
}
