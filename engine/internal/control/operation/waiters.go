package operation

import "sync"

// waiters counts the calls that wait for an operation.
type waiters struct {
	mu       sync.Mutex
	count    int
	onChange func(awaited bool)
}

// WatchWaiters has tell called when the first call starts to wait for the operation, and before the last one
// returns. It is also called at once, with true, if a call is waiting. nil ends the watching.
func (o *Operation) WatchWaiters(tell func(awaited bool)) {
	w := &o.waiters
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onChange = tell
	if tell != nil && w.count > 0 {
		tell(true)
	}
}

func (w *waiters) add(delta int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	was := w.count > 0
	w.count += delta
	if is := w.count > 0; is != was && w.onChange != nil {
		w.onChange(is)
	}
}

// RepliedEarly reports whether the operation has ended its first call's wait, as a server does once it is up.
func (o *Operation) RepliedEarly() bool {
	select {
	case <-o.repliedEarly:
		return true
	default:
		return false
	}
}
