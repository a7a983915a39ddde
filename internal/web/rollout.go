package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"

	"salve/internal/harness"
	"salve/internal/store"
)

const (
	// shownTargets is the most that a run's page draws. Those in trouble go first then.
	shownTargets = 2000
	// namedTargets is the most that are drawn with their names.
	namedTargets = 40
	cachedRuns   = 8
)

// A rollout is how far each target of a run has come.
type rollout struct {
	Targets []progress
	// Moods counts all the targets, drawn or not.
	Moods  []tab
	Named  bool
	Chosen string
}

// A progress is one target's, at an event of its log.
type progress struct {
	Name, Mood, Tally string
	seq               int
}

// moods are in the order in which a rollout's page chooses its target.
var moods = []string{"stranded", "failed", "working", "partial", "done", "reverted", "untouched"}

func progressOf(h *harness.History, spec *harness.Spec) progress {
	result := harness.NewResult("", h)
	target := result.Targets[0]
	p := progress{Name: target.Name, Mood: "partial", Tally: cmp.Or(target.Error, spec.Tally(result.Counts()))}
	p.seq, _ = h.Latest()
	switch {
	case target.State == harness.TargetNeedsPerson:
		p.Mood = "stranded"
	case target.State == harness.TargetReverted:
		p.Mood = "reverted"
	case target.Error != "":
		p.Mood = "failed"
	case !h.Begun():
		p.Mood, p.Tally = "untouched", "not started"
	case target.State == harness.TargetUnfinished:
		p.Mood, p.Tally = "working", "under way"
	case result.Complete():
		p.Mood = "done"
	}
	return p
}

// A progressCache saves replaying every target at each look at a large run.
type progressCache struct {
	sync.Mutex
	runs map[string]map[string]progress
}

func (s *server) rollout(ctx context.Context, run store.Run, spec *harness.Spec, chosen string) (rollout, error) {
	targets, err := s.progressOfAll(ctx, run.ID, spec)
	if err != nil || len(targets) == 0 {
		return rollout{}, cmp.Or(err, error(errNotFound))
	}
	if chosen != "" && !slices.ContainsFunc(targets, func(p progress) bool { return p.Name == chosen }) {
		return rollout{}, &refusal{http.StatusNotFound, "the run has no such " + spec.Labels.Target}
	}
	byMood := func(a, b progress) int { return slices.Index(moods, a.Mood) - slices.Index(moods, b.Mood) }
	r := rollout{Named: len(targets) <= namedTargets, Chosen: cmp.Or(chosen, slices.MinFunc(targets, byMood).Name)}
	counts := map[string]int{}
	for _, p := range targets {
		counts[p.Mood]++
	}
	for _, mood := range moods {
		if counts[mood] > 0 {
			r.Moods = append(r.Moods, tab{mood, counts[mood]})
		}
	}
	if len(targets) > shownTargets {
		slices.SortStableFunc(targets, byMood)
	}
	r.Targets = targets[:min(len(targets), shownTargets)]
	return r, nil
}

func (s *server) progressOfAll(ctx context.Context, run string, spec *harness.Spec) ([]progress, error) {
	names, err := s.Store.Targets(ctx, run)
	if err != nil {
		return nil, err
	}
	heads, err := s.Store.Heads(ctx, run)
	if err != nil {
		return nil, err
	}
	cache := &s.progress
	cache.Lock()
	defer cache.Unlock()
	if cache.runs[run] == nil {
		if cache.runs == nil || len(cache.runs) == cachedRuns {
			cache.runs = map[string]map[string]progress{}
		}
		cache.runs[run] = map[string]progress{}
	}
	known := cache.runs[run]
	for _, head := range heads {
		if known[head.Target].seq != head.Seq {
			events, err := harness.StoreLog{Store: s.Store}.Events(ctx, run, head.Target)
			if err != nil {
				return nil, err
			}
			known[head.Target] = progressOf(harness.Replay(head.Target, events), spec)
		}
	}
	all := make([]progress, len(names))
	for i, name := range names {
		all[i] = cmp.Or(known[name], progressOf(harness.Replay(name, nil), spec))
	}
	return all, nil
}
