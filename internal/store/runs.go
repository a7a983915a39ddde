package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// ErrNoRun is wrapped by the error for an id that names no run.
var ErrNoRun = errors.New("no such run")

// A State is how far a run came.
type State string

// The states. A run whose process was killed stays Running.
const (
	Running     State = "running"
	Finished    State = "finished"
	Interrupted State = "interrupted"
	Failed      State = "failed"
	// Incomplete is a triage that ended with a check not done.
	Incomplete State = "incomplete"
)

// A Run is one use of a command.
type Run struct {
	ID string `json:"id"`
	// Kind is the command, and Target what it worked on.
	Kind     string     `json:"kind"`
	Target   string     `json:"target"`
	State    State      `json:"state"`
	Started  time.Time  `json:"started"`
	Finished *time.Time `json:"finished"`
	// Summary is an object whose fields the kind defines.
	Summary json.RawMessage `json:"summary"`
}

// Begin records that a run has started, and returns its id.
func (s *Store) Begin(ctx context.Context, kind, target string) (string, error) {
	id := strings.ToLower(rand.Text()[:10])
	_, err := s.changeRows(ctx, `INSERT INTO runs (id, kind, target, state, started, summary) VALUES ($1, $2, $3, $4, $5, '{}')`,
		id, kind, target, Running, time.Now().UnixMilli())
	if err != nil {
		return "", fmt.Errorf("recording the run: %w", err)
	}
	return id, nil
}

// Finish records how a run ended. The summary is kept as JSON.
func (s *Store) Finish(ctx context.Context, id string, state State, summary any) error {
	text, err := json.Marshal(summary)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `UPDATE runs SET state = $1, finished = $2, summary = $3 WHERE id = $4`,
			state, time.Now().UnixMilli(), string(text), id)
	}
	if err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	return nil
}

const selectRuns = `SELECT id, kind, target, state, started, finished, summary FROM runs `

// Runs returns the latest runs, the newest first. A limit of 0 returns all.
func (s *Store) Runs(ctx context.Context, limit int) ([]Run, error) {
	if limit == 0 {
		limit = math.MaxInt32
	}
	return collect(ctx, s, (*Run).columns, selectRuns+`ORDER BY started DESC, id LIMIT $1`, limit)
}

// A RunSearch selects runs. Its zero value is all of them.
type RunSearch struct {
	Kind, Target string
}

// SearchRuns returns a window on the selected runs, the newest first, and how many there are in all.
func (s *Store) SearchRuns(ctx context.Context, q RunSearch, window Window) ([]Run, int, error) {
	var w where
	w.equal("kind", q.Kind)
	if q.Target != "" {
		name := w.arg(q.Target)
		w.and("(target = " + name + " OR id IN (SELECT run FROM targets WHERE name = " + name + "))")
	}
	total, err := s.count(ctx, `SELECT COUNT(*) FROM runs`+w.String(), w.args...)
	if err != nil {
		return nil, 0, err
	}
	runs, err := collect(ctx, s, (*Run).columns, selectRuns+w.String()+`ORDER BY started DESC, id`+window.clause(), w.args...)
	return runs, total, err
}

// A RunTally counts like runs.
type RunTally struct {
	Kind  string
	State State
	Runs  int
}

// RunTallies counts the runs by kind and state.
func (s *Store) RunTallies(ctx context.Context) ([]RunTally, error) {
	return collect(ctx, s, func(t *RunTally) []any { return []any{&t.Kind, &t.State, &t.Runs} },
		`SELECT kind, state, COUNT(*) FROM runs GROUP BY kind, state ORDER BY kind, state`)
}

// Find returns the one run whose id starts with prefix, in any letter case.
func (s *Store) Find(ctx context.Context, prefix string) (Run, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	runs, err := collect(ctx, s, (*Run).columns, selectRuns+`WHERE substr(id, 1, $1) = $2 LIMIT 2`, len(prefix), prefix)
	switch {
	case err != nil:
		return Run{}, err
	case len(runs) == 0 || prefix == "":
		return Run{}, fmt.Errorf("%w: %q", ErrNoRun, prefix)
	case len(runs) > 1:
		return Run{}, fmt.Errorf("several runs start with %q; give more of the id", prefix)
	}
	return runs[0], nil
}

// Delete removes a run and all that it recorded.
func (s *Store) Delete(ctx context.Context, id string) error {
	if _, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE id = $1`, id); err != nil {
		return fmt.Errorf("deleting run %s: %w", id, err)
	}
	return nil
}

func (r *Run) columns() []any {
	return []any{&r.ID, &r.Kind, &r.Target, &r.State, (*timeColumn)(&r.Started), optionalTimeColumn{&r.Finished}, (*[]byte)(&r.Summary)}
}
