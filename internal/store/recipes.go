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
	if err := s.addRecipe(ctx, run, r); err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	return nil
}

func (s *Store) addRecipe(ctx context.Context, run string, r Recipe) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, `INSERT INTO recipes (run, spec, options, settings) VALUES ($1, $2, $3, $4)`,
		run, string(r.Spec), string(r.Options), string(r.Settings)); err != nil {
		return err
	}
	for position, name := range r.Targets {
		if _, err := tx.ExecContext(ctx, `INSERT INTO targets (run, position, name) VALUES ($1, $2, $3)`, run, position, name); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Recipe returns a run's recipe.
func (s *Store) Recipe(ctx context.Context, run string) (Recipe, error) {
	found, err := collect(ctx, s, func(rows *sql.Rows) (r Recipe, err error) {
		err = rows.Scan((*[]byte)(&r.Spec), (*[]byte)(&r.Options), (*[]byte)(&r.Settings))
		return r, err
	}, `SELECT spec, options, settings FROM recipes WHERE run = $1`, run)
	if err != nil {
		return Recipe{}, err
	} else if len(found) == 0 {
		return Recipe{}, fmt.Errorf("run %s: %w", run, ErrNoRecipe)
	}
	found[0].Targets, err = collect(ctx, s, func(rows *sql.Rows) (name string, err error) {
		err = rows.Scan(&name)
		return name, err
	}, `SELECT name FROM targets WHERE run = $1 ORDER BY position`, run)
	return found[0], err
}

// RunsOn returns the runs whose recipes name the target, the newest first.
func (s *Store) RunsOn(ctx context.Context, target string) ([]Run, error) {
	return collect(ctx, s, scanRun, selectRuns+`WHERE id IN (SELECT run FROM targets WHERE name = $1) ORDER BY started DESC, id`, target)
}

// Reopen marks a run as running again.
func (s *Store) Reopen(ctx context.Context, id string) error {
	if _, err := s.db.ExecContext(ctx, `UPDATE runs SET state = $1, finished = NULL WHERE id = $2`, Running, id); err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	return nil
}
