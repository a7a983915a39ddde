package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// ErrTakenOver is wrapped by the error for an event whose place is taken.
var ErrTakenOver = errors.New("another process has taken the work over")

// An Event is one entry in a target's log. Its body is the harness's to define.
type Event struct {
	Target string
	Seq    int
	Time   time.Time
	Kind   string
	Body   json.RawMessage
}

// AddEvent returns once the event is durable.
func (s *Store) AddEvent(ctx context.Context, run string, e Event) error {
	added, err := s.changeRows(ctx, `INSERT INTO events (run, target, seq, time, kind, body) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		run, e.Target, e.Seq, e.Time.UnixMilli(), e.Kind, string(e.Body))
	if err == nil && !added {
		err = ErrTakenOver
	}
	if err != nil {
		return fmt.Errorf("writing the event log: %w", err)
	}
	return nil
}

// Events returns, in order, the target's events that come after the given Seq.
func (s *Store) Events(ctx context.Context, run, target string, after int) ([]Event, error) {
	return collect(ctx, s, func(e *Event) []any {
		return []any{&e.Target, &e.Seq, (*timeColumn)(&e.Time), &e.Kind, (*[]byte)(&e.Body)}
	},
		`SELECT target, seq, time, kind, body FROM events WHERE run = $1 AND target = $2 AND seq > $3 ORDER BY seq`, run, target, after)
}

// A Head is the Seq of a target's latest event.
type Head struct {
	Target string
	Seq    int
}

// Heads tells a reader who follows a run which of its targets have news.
func (s *Store) Heads(ctx context.Context, run string) ([]Head, error) {
	return collect(ctx, s, func(h *Head) []any { return []any{&h.Target, &h.Seq} },
		`SELECT target, MAX(seq) FROM events WHERE run = $1 GROUP BY target ORDER BY target`, run)
}

// changeRows runs a statement, and reports whether it changed any row.
func (s *Store) changeRows(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := s.db.ExecContext(ctx, statement, plainArgs(args)...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
