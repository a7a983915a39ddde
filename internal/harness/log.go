package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"salve/internal/store"
)

// A StoreLog is the Log in a store.
type StoreLog struct {
	Store *store.Store
}

// Append implements [Log].
func (l StoreLog) Append(ctx context.Context, run string, e Event) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return l.Store.AddEvent(ctx, run, store.Event{Target: e.Target, Seq: e.Seq, Time: e.Time, Kind: string(e.Kind), Body: body})
}

// Events implements [Log].
func (l StoreLog) Events(ctx context.Context, run, target string) ([]Event, error) {
	return l.After(ctx, run, target, 0)
}

// After returns the target's events that come after the given Seq.
func (l StoreLog) After(ctx context.Context, run, target string, seq int) ([]Event, error) {
	rows, err := l.Store.Events(ctx, run, target, seq)
	if err != nil {
		return nil, err
	}
	events := make([]Event, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Body, &events[i]); err != nil {
			return nil, fmt.Errorf("event %d of %s in run %s is damaged: %w", row.Seq, target, run, err)
		}
	}
	return events, nil
}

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
