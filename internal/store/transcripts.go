package store

import (
	"context"
	"encoding/json"
	"fmt"
)

// A Transcript is one conversation with a model.
type Transcript struct {
	// Position orders a run's transcripts, and is unique among them.
	Position int
	// Subject is the id of what the conversation was about.
	Subject string
	// Result is what came of it, in a form that the run's kind defines.
	Result json.RawMessage
	// Tools and Messages are lists in the chat completion format.
	Tools, Messages json.RawMessage
}

// AddTranscript records a conversation of a run.
func (s *Store) AddTranscript(ctx context.Context, run string, t Transcript) error {
	_, err := s.changeRows(ctx, `INSERT INTO transcripts (run, position, subject, result, tools, messages) VALUES ($1, $2, $3, $4, $5, $6)`,
		run, t.Position, t.Subject, string(t.Result), string(t.Tools), string(t.Messages))
	if err != nil {
		return fmt.Errorf("recording the transcript of %s: %w", t.Subject, err)
	}
	return nil
}

// Transcripts returns a run's conversations in order.
func (s *Store) Transcripts(ctx context.Context, run string) ([]Transcript, error) {
	return collect(ctx, s, func(t *Transcript) []any {
		return []any{&t.Position, &t.Subject, (*[]byte)(&t.Result), (*[]byte)(&t.Tools), (*[]byte)(&t.Messages)}
	},
		`SELECT position, subject, result, tools, messages FROM transcripts WHERE run = $1 ORDER BY position`, run)
}
