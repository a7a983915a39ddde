// Package web is the dashboard: pages, a JSON API and metrics over a store. It only
// reads, needs a token for everything, and loads nothing from elsewhere.
package web

import (
	"errors"
	"net/http"
	"strings"

	"salve/internal/report"
	"salve/internal/store"
)

// Config is what the dashboard shows, and to whom.
type Config struct {
	Store   *store.Store
	Token   string
	Version string
	// State tells a run whose process is gone from one that is running.
	State func(store.Run) store.State
	// Warn gets the errors that are the server's own.
	Warn func(string)
}

type server struct {
	Config
	pages    pages
	progress progressCache
}

// A handler's error is shown as a page, or as JSON under /api.
type handler func(http.ResponseWriter, *http.Request) error

// New returns the dashboard.
func New(config Config) (http.Handler, error) {
	if config.Token == "" {
		return nil, errors.New("the dashboard needs a token")
	}
	s := &server{Config: config}
	var err error
	if s.pages, err = parsePages(); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for pattern, serve := range map[string]handler{
		"/{$}":                              s.overviewPage,
		"/projects":                         s.subjectsPage("Projects", store.Scope{Projects: true}),
		"/hosts":                            s.subjectsPage("Hosts", store.Scope{Hosts: true}),
		"/findings":                         s.findingsPage,
		"/findings/{survey}/{position}":     s.findingPage,
		"/exposure":                         s.exposurePage,
		"/runs":                             s.runsPage,
		"/runs/{run}":                       s.runPage,
		"/memory":                           s.memoryPage,
		"/static/{file}":                    serveStatic,
		"/metrics":                          s.metrics,
		"/api/projects":                     api(s.apiSubjects("projects", store.Scope{Projects: true})),
		"/api/hosts":                        api(s.apiSubjects("hosts", store.Scope{Hosts: true})),
		"/api/findings":                     api(s.apiFindings),
		"/api/findings/{survey}/{position}": api(s.apiFinding),
		"/api/exposure/{id}":                api(s.apiFindings),
		"/api/trend":                        api(s.apiTrend),
		"/api/runs":                         api(s.apiRuns),
		"/api/runs/{run}":                   api(s.apiRun),
		"/api/runs/{run}/events":            api(s.apiEvents),
		"/api/tips":                         api(s.apiTips),
		"/":                                 func(http.ResponseWriter, *http.Request) error { return errNotFound },
	} {
		mux.Handle(pattern, s.explained(serve))
	}
	return s.explained(s.guarded(mux)), nil
}

// A refusal is an error that is the request's fault.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

var errNotFound = &refusal{http.StatusNotFound, "there is nothing at this address"}

func (s *server) explained(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		problem, stated := errors.AsType[*refusal](err)
		switch {
		case stated:
		case errors.Is(err, store.ErrNoRun), errors.Is(err, store.ErrNoFinding):
			problem = &refusal{http.StatusNotFound, err.Error() + "; it may have been pruned"}
		default:
			s.Warn(r.URL.Path + ": " + err.Error())
			problem = &refusal{http.StatusInternalServerError, err.Error()}
		}
		switch {
		case isForPrograms(r):
			w.Header().Set("Content-Type", jsonType)
			w.WriteHeader(problem.status)
			_ = report.DocumentJSON(w, object{"error": problem.text}) // The client may be gone.
		case problem.status == http.StatusUnauthorized:
			http.Error(w, "Salve: "+problem.text+".", problem.status)
		default:
			_ = s.render(w, r, problem.status, "error", view{Title: http.StatusText(problem.status), Data: problem.text})
		}
	}
}

func isForPrograms(r *http.Request) bool {
	return r.URL.Path == "/metrics" || strings.HasPrefix(r.URL.Path+"/", "/api/")
}
