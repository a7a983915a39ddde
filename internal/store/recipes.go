package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNoRecipe is wrapped by the error for a run that changed nothing, such as a triage.
var ErrNoRecipe = errors.New("it is not a run of fix, patch or harden")

// A Recipe is what it takes to show, resume or revert a run that makes changes.
type Recipe struct {
	// Targets are distinct.
	Targets []string
	// Spec is the skill's data, Options are the harness's, and Settings the command's.
	Spec, Options, Settings json.RawMessage
}

// AddRecipe records the recipe of a run that has just begun.
func (s *Store) AddRecipe(ctx context.Context, run string, r Recipe) error {
	var targets [][]any
	for position, name := range r.Targets {
		targets = append(targets, []any{run, position, name})
	}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		recipe := []any{run, string(r.Spec), string(r.Options), string(r.Settings)}
		if err := insertAll(ctx, tx, "recipes (run, spec, options, settings)", [][]any{recipe}); err != nil {
			return err
		}
		return insertAll(ctx, tx, "targets (run, position, name)", targets)
	})
	if err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	return nil
}

// Recipe returns a run's recipe.
func (s *Store) Recipe(ctx context.Context, run string) (Recipe, error) {
	found, err := collect(ctx, s, func(r *Recipe) []any { return []any{(*[]byte)(&r.Spec), (*[]byte)(&r.Options), (*[]byte)(&r.Settings)} },
		`SELECT spec, options, settings FROM recipes WHERE run = $1`, run)
	if err != nil {
		return Recipe{}, err
	} else if len(found) == 0 {
		return Recipe{}, fmt.Errorf("run %s: %w", run, ErrNoRecipe)
	}
	found[0].Targets, err = s.Targets(ctx, run)
	return found[0], err
}

// Targets returns those of a run's recipe, or none if it has no recipe.
func (s *Store) Targets(ctx context.Context, run string) ([]string, error) {
	return collect(ctx, s, func(name *string) []any { return []any{name} },
		`SELECT name FROM targets WHERE run = $1 ORDER BY position`, run)
}

// RunsOn returns the runs whose recipes name the target, the newest first.
func (s *Store) RunsOn(ctx context.Context, target string) ([]Run, error) {
	return collect(ctx, s, (*Run).columns, selectRuns+`WHERE id IN (SELECT run FROM targets WHERE name = $1) ORDER BY started DESC, id`, target)
}

// Reopen marks a run as running again.
func (s *Store) Reopen(ctx context.Context, id string) error {
	if _, err := s.db.ExecContext(ctx, `UPDATE runs SET state = $1, finished = NULL WHERE id = $2`, Running, id); err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	return nil
}
