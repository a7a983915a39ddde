package harness

import (
	"context"
	"encoding/json"
	"fmt"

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
