package web

import (
	"errors"
	"math"
	"net/http"

	"salve/internal/harness"
	"salve/internal/memory"
	"salve/internal/report"
	"salve/internal/store"
	"salve/internal/triage/investigate"
)

const (
	jsonType = "application/json"
	// apiVersion stays while fields are only added.
	apiVersion = 1
)

type object map[string]any

func api(answer func(*http.Request) (object, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		document, err := answer(r)
		if err != nil {
			return err
		}
		document["schema_version"] = apiVersion
		w.Header().Set("Content-Type", jsonType)
		return report.DocumentJSON(w, document)
	}
}

func (s *server) apiSubjects(name string, scope store.Scope) func(*http.Request) (object, error) {
	return func(r *http.Request) (object, error) {
		window, err := windowOf(r)
		if err != nil {
			return nil, err
		}
		surveys, total, err := s.Store.CurrentSurveys(r.Context(), scope, r.FormValue("q"), window)
		return object{name: surveys, "total": total}, err
	}
}

func (s *server) apiFindings(r *http.Request) (object, error) {
	list, err := s.findings(r)
	return object{"findings": list.Rows, "total": list.Total}, err
}

func (s *server) apiFinding(r *http.Request) (object, error) {
	f, err := s.finding(r)
	return object{"finding": f.Sighting, "conversation": f.Conversation}, err
}

func (s *server) apiTrend(r *http.Request) (object, error) {
	points, err := s.trend(r.Context(), store.Scope{Subject: r.FormValue("name")}, r.FormValue("kind"))
	return object{"points": points}, err
}

// A listedRun names all its targets, where the run's own Target abridges them.
type listedRun struct {
	store.Run
	Targets []string `json:"targets"`
}

func (s *server) withTargets(r *http.Request, run store.Run) (listedRun, error) {
	targets, err := s.Store.Targets(r.Context(), run.ID)
	if len(targets) == 0 {
		targets = []string{run.Target}
	}
	return listedRun{run, targets}, err
}

func (s *server) apiRuns(r *http.Request) (object, error) {
	list, err := s.askedRuns(r)
	runs := make([]listedRun, len(list.Rows))
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], err = s.withTargets(r, list.Rows[i])
	}
	return object{"runs": runs, "total": list.Total}, err
}

func (s *server) apiRun(r *http.Request) (object, error) {
	run, err := s.askedRun(r)
	if err != nil {
		return nil, err
	}
	listed, listErr := s.withTargets(r, run)
	surveys, surveyErr := s.Store.SurveysOf(r.Context(), run.ID)
	conversations, conversationErr := investigate.Conversations(r.Context(), s.Store, run)
	document := object{"run": listed, "surveys": surveys, "conversations": conversations, "result": nil, "labels": nil}
	record, err := harness.Load(r.Context(), s.Store, run)
	if err == nil {
		document["result"], document["labels"] = record.Result(), record.Spec.Labels
	} else if errors.Is(err, store.ErrNoRecipe) {
		err = nil
	}
	return document, errors.Join(listErr, surveyErr, conversationErr, err)
}

func (s *server) apiEvents(r *http.Request) (object, error) {
	run, err := s.askedRun(r)
	if err != nil {
		return nil, err
	}
	after, err := number(r, "after", 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	heads := []store.Head{{Target: r.FormValue("target")}}
	if heads[0].Target == "" {
		if after > 0 {
			return nil, badRequest("events are numbered by target, so after needs a target")
		}
		heads, err = s.Store.Heads(r.Context(), run.ID)
	}
	events := []harness.Event{}
	for i := 0; i < len(heads) && err == nil; i++ {
		var more []harness.Event
		more, err = harness.StoreLog{Store: s.Store}.After(r.Context(), run.ID, heads[i].Target, after)
		events = append(events, more...)
	}
	return object{"state": run.State, "events": events}, err
}

func (s *server) apiTips(r *http.Request) (object, error) {
	tips, err := (&memory.Memory{Store: s.Store}).Tips(r.Context())
	return object{"tips": memory.NewDocument(tips).Tips}, err
}
