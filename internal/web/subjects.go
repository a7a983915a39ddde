package web

import (
	"context"
	"net/http"

	"salve/internal/store"
)

// shownOnOverview is the length of the overview's lists.
const shownOnOverview = 6

// A subjectList is a window on projects or hosts.
type subjectList struct {
	pager
	Hosts bool
	Rows  []subject
}

type subject struct {
	store.Survey
	Trend trend
}

func (s *server) subjects(ctx context.Context, scope store.Scope, words string, window store.Window) (subjectList, error) {
	surveys, total, err := s.Store.CurrentSurveys(ctx, scope, words, window)
	list := subjectList{pager: pager{window, total}, Hosts: scope.Hosts}
	for _, survey := range surveys {
		history, err := s.trend(ctx, store.Scope{Subject: survey.Subject}, survey.Kind)
		if err != nil {
			return list, err
		}
		list.Rows = append(list.Rows, subject{survey, history})
	}
	return list, err
}

func (s *server) subjectsPage(title string, scope store.Scope) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		window, err := windowOf(r)
		if err != nil {
			return err
		}
		list, err := s.subjects(r.Context(), scope, r.FormValue("q"), window)
		if err != nil {
			return err
		}
		return s.page(w, r, "subjects", view{Title: title, Section: title, Data: list})
	}
}

func (s *server) overviewPage(w http.ResponseWriter, r *http.Request) (err error) {
	var data struct {
		Trend           trend
		Projects, Hosts subjectList
		Runs            runList
	}
	ctx, few := r.Context(), store.Window{Limit: shownOnOverview}
	if data.Trend, err = s.trend(ctx, store.Scope{}, ""); err != nil {
		return err
	}
	if data.Projects, err = s.subjects(ctx, store.Scope{Projects: true}, "", few); err != nil {
		return err
	}
	if data.Hosts, err = s.subjects(ctx, store.Scope{Hosts: true}, "", few); err != nil {
		return err
	}
	if data.Runs, err = s.runs(ctx, store.RunSearch{}, few); err != nil {
		return err
	}
	return s.page(w, r, "overview", view{Title: "Overview", Section: "Overview", Data: data})
}
