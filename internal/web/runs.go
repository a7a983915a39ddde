package web

import (
	"context"
	"errors"
	"math"
	"net/http"

	"salve/internal/harness"
	"salve/internal/store"
)

type runList struct {
	pager
	Rows []store.Run
}

func (s *server) runs(ctx context.Context, q store.RunSearch, window store.Window) (runList, error) {
	runs, total, err := s.Store.SearchRuns(ctx, q, window)
	for i := range runs {
		runs[i].State = s.State(runs[i])
	}
	return runList{pager{window, total}, runs}, err
}

func (s *server) askedRuns(r *http.Request) (runList, error) {
	window, err := windowOf(r)
	if err != nil {
		return runList{}, err
	}
	return s.runs(r.Context(), store.RunSearch{Kind: r.FormValue("kind"), Target: r.FormValue("target")}, window)
}

func (s *server) runsPage(w http.ResponseWriter, r *http.Request) error {
	list, err := s.askedRuns(r)
	if err != nil {
		return err
	}
	return s.page(w, r, "runs", view{Title: "Runs", Section: "Runs", Live: list.Offset == 0, Data: list})
}

// askedRun takes only a whole id, so that an address means one run for good.
func (s *server) askedRun(r *http.Request) (store.Run, error) {
	const idLength = 10
	if len(r.PathValue("run")) != idLength {
		return store.Run{}, store.ErrNoRun
	}
	run, err := s.Store.Find(r.Context(), r.PathValue("run"))
	if err == nil {
		run.State = s.State(run)
	}
	return run, err
}

// A runStory is a run that makes changes, with one of its targets in full.
type runStory struct {
	store.Run
	Spec *harness.Spec
	// Notes are about the whole run.
	Notes []harness.Event
	rollout
	Replay replay
}

func (s *server) runPage(w http.ResponseWriter, r *http.Request) error {
	run, err := s.askedRun(r)
	if err != nil {
		return err
	}
	ctx, v := r.Context(), view{Title: "Run " + run.ID, Section: "Runs", Live: run.State == store.Running}
	story := runStory{Run: run}
	if story.Spec, err = harness.LoadSpec(ctx, s.Store, run.ID); errors.Is(err, store.ErrNoRecipe) {
		return s.triagePage(w, r, run, v)
	} else if err != nil {
		return err
	}
	log := harness.StoreLog{Store: s.Store}
	if story.Notes, err = log.Events(ctx, run.ID, harness.WholeRun); err != nil {
		return err
	}
	if story.rollout, err = s.rollout(ctx, run, story.Spec, r.FormValue("target")); err != nil {
		return err
	}
	events, err := log.Events(ctx, run.ID, story.Chosen)
	if err != nil {
		return err
	}
	at, err := number(r, "at", len(events), math.MaxInt32)
	if err != nil {
		return err
	}
	story.Replay = replayOf(story.Chosen, story.Spec, events, min(at, len(events)))
	v.Data = story
	return s.page(w, r, "run", v)
}

// triagePage leads to a triage's findings, once it has them.
func (s *server) triagePage(w http.ResponseWriter, r *http.Request, run store.Run, v view) error {
	surveys, err := s.Store.SurveysOf(r.Context(), run.ID)
	if err != nil {
		return err
	}
	data := struct {
		store.Run
		findingList
	}{Run: run}
	if len(surveys) > 0 {
		_ = r.ParseForm() // The search reports what it cannot use.
		r.Form.Set("survey", surveys[0].ID)
		if data.findingList, err = s.findings(r); err != nil {
			return err
		}
	}
	v.Data = data
	return s.page(w, r, "triage", v)
}
