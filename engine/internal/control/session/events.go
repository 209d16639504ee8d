package session

import (
	"context"
	"maps"
	"sync"
	"time"

	"belay/engine/internal/tool"
)

// MaxEvents is how many events a session keeps.
const MaxEvents = 256

// Events is a session's latest events. The zero value is empty.
type Events struct {
	mu    sync.Mutex
	kept  []tool.Fields
	last  int
	added chan struct{}
}

// Add adds an event.
func (e *Events) Add(kind string, fields tool.Fields) {
	event := make(tool.Fields, len(fields)+3)
	maps.Copy(event, fields)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.last++
	event["seq"] = e.last
	event["kind"] = kind
	event["time"] = time.Now().UTC().Format(time.RFC3339)
	e.kept = append(e.kept[max(0, len(e.kept)+1-MaxEvents):], event)
	if e.added != nil {
		close(e.added)
		e.added = nil
	}
}

// Read returns up to limit events after cursor, waiting for the first until ctx ends. missed counts
// those that are no longer kept.
func (e *Events) Read(ctx context.Context, cursor, limit int) (events []tool.Fields, next, missed int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	cursor = min(cursor, e.last)
	if cursor == e.last {
		if e.added == nil {
			e.added = make(chan struct{})
		}
		added := e.added
		e.mu.Unlock()
		select {
		case <-added:
		case <-ctx.Done():
		}
		e.mu.Lock()
	}
	oldest := e.last - len(e.kept)
	from := max(cursor-oldest, 0)
	events = append([]tool.Fields{}, e.kept[from:min(from+limit, len(e.kept))]...)
	return events, oldest + from + len(events), max(oldest-cursor, 0)
}
