package harness

import (
	"context"
	"sync"

	"salve/internal/store"
)

// A MemoryLog is a Log that ends with its process. Its zero value is ready.
type MemoryLog struct {
	mu     sync.Mutex
	events map[[2]string][]Event
}

// Append implements [Log].
func (l *MemoryLog) Append(_ context.Context, run string, e Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := [2]string{run, e.Target}
	if e.Seq != len(l.events[key])+1 {
		return store.ErrTakenOver
	}
	if l.events == nil {
		l.events = map[[2]string][]Event{}
	}
	l.events[key] = append(l.events[key], e)
	return nil
}

// Events implements [Log].
func (l *MemoryLog) Events(_ context.Context, run, target string) ([]Event, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]Event{}, l.events[[2]string{run, target}]...), nil
}
