package harness

import (
	"context"
	"encoding/json"
	"fmt"

	"salve/internal/store"
)

// A Record is a stored run, replayed. It needs no skill.
type Record struct {
	Run    store.Run
	Recipe store.Recipe
	Spec   *Spec
	// Histories are in the order of the recipe's targets.
	Histories []*History
}

// Load replays a run. For one that the harness did not make, the error wraps
// [store.ErrNoRecipe].
func Load(ctx context.Context, from *store.Store, run store.Run) (*Record, error) {
	recipe, err := from.Recipe(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	r := &Record{Run: run, Recipe: recipe, Spec: &Spec{}}
	if err := json.Unmarshal(recipe.Spec, r.Spec); err != nil {
		return nil, fmt.Errorf("run %s is damaged: %w", run.ID, err)
	}
	for _, target := range recipe.Targets {
		events, err := StoreLog{from}.Events(ctx, run.ID, target)
		if err != nil {
			return nil, err
		}
		r.Histories = append(r.Histories, Replay(target, events))
	}
	return r, nil
}

// Result returns the run as it stands.
func (r *Record) Result() *Result { return NewResult(r.Run.ID, r.Histories...) }

// A RunSummary is what a store keeps beside a run, for lists. It is a stored format.
type RunSummary struct {
	DryRun   bool                `json:"dry_run"`
	Outcomes map[Outcome]int     `json:"outcomes"`
	Targets  map[TargetState]int `json:"targets"`
}

// Summary counts the run's items and targets.
func (r *Result) Summary(options Options) RunSummary {
	s := RunSummary{DryRun: options.DryRun, Outcomes: r.Counts(), Targets: map[TargetState]int{}}
	for _, t := range r.Targets {
		s.Targets[t.State]++
	}
	return s
}
