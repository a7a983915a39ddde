package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/memory"
	"salve/internal/report"
	"salve/internal/store"
	"salve/internal/web/webtest"
)

const (
	token = "the-token-of-the-test"
	// hostile would run, restyle or reorder a page that did not keep it as text.
	hostile = `"><img src=x onerror=window.hacked=1><script>window.hacked=1</script>{{.}}` + "\u202e\x1b[2J"
)

// A site is a dashboard over a store of its own.
type site struct {
	*testing.T
	store *store.Store
	url   string
}

func newSite(t *testing.T) *site {
	history, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "salve.db"))
	if err != nil {
		t.Fatal(err)
	}
	handler, err := New(Config{Store: history, Token: token, Version: "1.0", State: func(run store.Run) store.State { return run.State }, Warn: func(text string) { t.Error(text) }})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.Close(); history.Close() })
	return &site{t, history, server.URL}
}

func (s *site) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

// ask follows no redirect. Headers are pairs of name and value.
func (s *site) ask(method, path string, headers ...string) (status int, header http.Header, body string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, nil)
	s.must(err)
	for i := 1; i < len(headers); i += 2 {
		request.Header.Set(headers[i-1], headers[i])
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	s.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	s.must(err)
	return reply.StatusCode, reply.Header, string(text)
}

// get checks the status, and that the body holds each text, whatever its spacing.
func (s *site) get(path string, want int, texts ...string) string {
	s.Helper()
	status, _, body := s.ask(http.MethodGet, path, "Authorization", "Bearer "+token)
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(body), " "), text) {
			s.Errorf("%s lacks %q:\n%.3000s", path, text, body)
		}
	}
	if status != want {
		s.Errorf("%s answers %d, want %d: %.300s", path, status, want, body)
	}
	return body
}

// machine has twelve updates. One breaks it, one needs a second strategy, and two a reboot.
func machine() *harnesstest.Machine {
	m := &harnesstest.Machine{Updates: harnesstest.Updates(12)}
	for i := range m.Updates {
		u := &m.Updates[i]
		u.ID, u.Packages, u.Aliases, u.Severity = fmt.Sprint("RLSA-2099:", 100+i), []string{fmt.Sprint("lib", i)}, []string{fmt.Sprint("CVE-2099-", 1000+i)}, "high"
		u.Title = "A security update"
	}
	m.Updates[0].Breaks = true
	m.Updates[7].Fails = &harness.Failure{Outcome: harness.CleanFailure, Cause: "interrupted", Detail: "a transaction was cut short", Output: "error: it was interrupted"}
	m.Updates[7].Cure = []harness.Action{{Name: "repair"}}
	m.Updates[10].Reboot, m.Updates[11].Reboot = "kernel", "kernel"
	return m
}

// begin records a run on the machines. work does one of them, and the last ends the run.
func (s *site) begin(machines harnesstest.Skill, names ...string) (run string, work func(name string)) {
	ctx := s.Context()
	run, err := s.store.Begin(ctx, "patch", strings.Join(names, ", "))
	spec, specErr := json.Marshal(machines.Spec())
	s.must(err, specErr, s.store.AddRecipe(ctx, run, store.Recipe{Targets: names, Spec: spec, Options: []byte("{}")}))
	job := &harness.Job{Skill: machines, Log: harness.StoreLog{Store: s.store}, Run: run, Options: harness.Options{Reboot: true}, Memory: &memory.Memory{Store: s.store}}
	s.must(job.Note(ctx, "canary: 1 host"))
	return run, func(name string) {
		h, err := job.Work(ctx, name)
		survey, findings, surveyErr := report.HostSurvey(run, "patch", h, func(harness.ItemResult) bool { return true })
		err = errors.Join(err, surveyErr, s.store.AddSurvey(ctx, survey, findings))
		if name == names[len(names)-1] {
			_, _, closeErr := harness.Close(ctx, s.store, run, false)
			err = errors.Join(err, closeErr)
		}
		if err != nil {
			s.Error(err)
		}
	}
}

// populate records two months of three projects, and a patch of two hosts.
func (s *site) populate() (triage, patch string) {
	for week := 8; week >= 0; week-- {
		for i, project := range []string{"billing", "search", "shop"} {
			taken := time.Now().Add(-time.Duration(week*7*24+i*30) * time.Hour)
			triage = webtest.Triage(s, s.store, project, taken, webtest.Findings(10*(i+1)+week*(7+i)))
		}
	}
	patch, work := s.begin(harnesstest.Skill{"web1": machine(), "web2": machine()}, "web1", "web2")
	work("web1")
	work("web2")
	return triage, patch
}
