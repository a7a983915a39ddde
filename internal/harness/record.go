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
	r := &Record{Run: run, Recipe: recipe}
	if r.Spec, err = storedSpec(run.ID, recipe); err != nil {
		return nil, err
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

// LoadSpec is [Load] for only the skill's data.
func LoadSpec(ctx context.Context, from *store.Store, run string) (*Spec, error) {
	recipe, err := from.Recipe(ctx, run)
	if err != nil {
		return nil, err
	}
	return storedSpec(run, recipe)
}

func storedSpec(run string, recipe store.Recipe) (*Spec, error) {
	var spec Spec
	if err := json.Unmarshal(recipe.Spec, &spec); err != nil {
		return nil, fmt.Errorf("run %s is damaged: %w", run, err)
	}
	return &spec, nil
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

// Close records how a run has ended, by its log, and returns that.
func Close(ctx context.Context, in *store.Store, run string, interrupted bool) (*Result, store.State, error) {
	record, err := Load(ctx, in, store.Run{ID: run})
	if err != nil {
		return nil, "", err
	}
	var options Options
	if err := json.Unmarshal(record.Recipe.Options, &options); err != nil {
		return nil, "", fmt.Errorf("run %s is damaged: %w", run, err)
	}
	result := record.Result()
	summary, state := result.Summary(options), store.Finished
	switch unfinished := summary.Targets[TargetUnfinished] > 0; {
	case unfinished && interrupted:
		state = store.Interrupted
	case unfinished, summary.Targets[TargetNeedsPerson] > 0:
		state = store.Failed
	}
	return result, state, in.Finish(ctx, run, state, summary)
}
