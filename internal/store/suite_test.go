package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"salve/internal/vuln"
)

func TestSQLite(t *testing.T) {
	suite(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "new folder?", "salve.db") })
}

// suite is what every kind of store must pass. location returns that of an empty one.
func suite(t *testing.T, location func(*testing.T) string) {
	for name, test := range map[string]func(*testing.T, string){
		"runs": testRuns, "shared": testSeveralUsers, "newer": testNewerFormat, "recipes": testRecipes, "events": testEvents,
		"tips": testTips, "surveys": testSurveys, "searches": testSearches, "hostile": testHostileText,
	} {
		t.Run(name, func(t *testing.T) { test(t, location(t)) })
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func begin(t *testing.T, s *Store, kind, target string) string {
	t.Helper()
	id, err := s.Begin(t.Context(), kind, target)
	must(t, err)
	return id
}

func testRuns(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	id := record(t, s)
	if run, err := s.Find(ctx, strings.ToUpper(id[:4])); err != nil || run.ID != id || run.Finished == nil || string(run.Summary) != `{"tokens":7}` {
		t.Errorf("got %+v, %v", run, err)
	}
	must(t, s.Reopen(ctx, id))
	tallies, err := s.RunTallies(ctx)
	must(t, err, s.Delete(ctx, id))
	same(t, "tallies", tallies, []RunTally{{"triage", Running, 1}})
	_, err = s.Find(ctx, id)
	if left, _ := s.Transcripts(ctx, id); !errors.Is(err, ErrNoRun) || len(left) > 0 {
		t.Errorf("after deleting: %v, and %d transcripts", err, len(left))
	}
}

func testSeveralUsers(t *testing.T, location string) {
	var users sync.WaitGroup
	for range 6 {
		users.Go(func() {
			s, err := Open(t.Context(), location)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			record(t, s)
		})
	}
	users.Wait()
	if runs, err := mustOpen(t, location).Runs(t.Context(), 0); err != nil || len(runs) != 6 {
		t.Errorf("got %d runs, %v", len(runs), err)
	}
}

func testNewerFormat(t *testing.T, location string) {
	_, err := mustOpen(t, location).db.Exec(`INSERT INTO migrations VALUES (999)`)
	must(t, err)
	if _, err := Open(t.Context(), location); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func testRecipes(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	want := Recipe{Spec: []byte(`{"name":"x"}`), Options: []byte(`{}`), Settings: []byte(`[1]`)}
	for i := range 2*rowsPerInsert + 3 {
		want.Targets = append(want.Targets, fmt.Sprint("web", 99-i))
	}
	id, triage := begin(t, s, "patch", "web99 and more"), record(t, s)
	must(t, s.AddRecipe(ctx, id, want))
	got, err := s.Recipe(ctx, id)
	must(t, err)
	same(t, "recipe", got, want)
	if _, err := s.Recipe(ctx, triage); !errors.Is(err, ErrNoRecipe) {
		t.Errorf("a triage's recipe: %v", err)
	}
	for q, want := range map[RunSearch]string{{Target: "web90"}: id, {Kind: "patch"}: id, {Target: "/srv/app"}: triage} {
		if runs, total, err := s.SearchRuns(ctx, q, Window{Limit: 5}); err != nil || total != 1 || runs[0].ID != want {
			t.Errorf("%+v: got %+v, %v", q, runs, err)
		}
	}
	if runs, err := s.RunsOn(ctx, "web98"); err != nil || len(runs) != 1 {
		t.Errorf("got %+v, %v", runs, err)
	}
}

func testEvents(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	id := begin(t, s, "patch", "web1")
	event := func(seq int) Event {
		return Event{Target: "web1", Seq: seq, Time: time.UnixMilli(1e12).UTC(), Kind: "noted", Body: []byte(`{"text":"\u0000é"}`)}
	}
	must(t, s.AddEvent(ctx, id, event(1)))

	var rivals sync.WaitGroup
	var winners atomic.Int32
	for range 4 {
		rival := mustOpen(t, location)
		rivals.Go(func() {
			if err := rival.AddEvent(ctx, id, event(2)); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, ErrTakenOver) {
				t.Error(err)
			}
		})
	}
	rivals.Wait()
	same(t, "writers of one event", winners.Load(), 1)
	events, err := s.Events(ctx, id, "web1", 1)
	heads, headsErr := s.Heads(ctx, id)
	must(t, err, headsErr)
	same(t, "events", events, []Event{event(2)})
	same(t, "heads", heads, []Head{{"web1", 2}})
}

func testTips(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	for i, id := range []string{"a", "b", "a"} {
		added, err := s.AddTip(ctx, id, []byte(`{}`))
		must(t, err)
		same(t, "a new tip", added, i < 2)
	}
	use := TipUse{Tip: "a", Attempt: "1", Category: "rpm", Value: 0.5, Confidence: 0.5}
	must(t, s.AddTipUse(ctx, use), s.AddTipUse(ctx, use), s.AddTipUse(ctx, TipUse{"a", "2", "rpm", 1, 1}), s.MergeTip(ctx, "b", "a"))
	for _, want := range []bool{true, false} {
		retired, err := s.RetireTip(ctx, "a", "it fails")
		must(t, err)
		same(t, "retiring", retired, want)
	}
	credits, err := s.TipCredits(ctx)
	tips, tipsErr := s.Tips(ctx)
	must(t, err, tipsErr)
	same(t, "credits", credits, []TipCredit{{"a", "rpm", 2, 1.25}})
	if len(tips) != 2 || tips[0].Retired == nil || tips[0].Reason != "it fails" || tips[1].MergedInto != "a" {
		t.Errorf("got %+v", tips)
	}
}

// survey records a whole survey, taken on the given day, as a run of its own.
func survey(t *testing.T, s *Store, kind, subject string, day int, findings ...Finding) Survey {
	t.Helper()
	id := begin(t, s, kind, subject)
	v := Survey{ID: id, Run: id, Kind: kind, Subject: subject, Taken: time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC), Whole: true}
	must(t, s.AddSurvey(t.Context(), v, findings))
	return v
}

func flaw(id string, standing Standing, severity vuln.Severity, aliases ...string) Finding {
	return Finding{Flaw: id, Package: "pyyaml", Version: "5.3", Standing: standing, Severity: severity, Aliases: aliases, Detail: json.RawMessage(`{}`)}
}

func testSurveys(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	current := func(scope Scope) (all []string) {
		surveys, total, err := s.CurrentSurveys(ctx, scope, "", Window{Limit: 9})
		must(t, err)
		same(t, "total", total, len(surveys))
		for _, v := range surveys {
			all = append(all, fmt.Sprintf("%s %s %d", v.Kind, v.Subject, v.Open()))
		}
		return all
	}
	open := flaw("CVE-1", Exploitable, vuln.SeverityLow)
	later := survey(t, s, "triage", "shop", 2, open, flaw("CVE-2", Dismissed, vuln.SeverityLow))
	survey(t, s, "triage", "shop", 1, open, open)
	survey(t, s, "patch", "web1", 1, flaw("RLSA-1", Pending, vuln.SeverityHigh))
	survey(t, s, "harden", "web1", 2)
	partial := later
	partial.ID, partial.Whole, partial.Taken = "partial", false, time.Now()
	must(t, s.AddSurvey(ctx, partial, nil), s.AddSurvey(ctx, later, nil))

	same(t, "current", current(Scope{}), []string{"triage shop 1", "patch web1 1", "harden web1 0"})
	same(t, "hosts", current(Scope{Hosts: true}), []string{"patch web1 1", "harden web1 0"})
	history, err := s.Surveys(ctx, Scope{Subject: "shop"})
	ofRun, runErr := s.SurveysOf(ctx, later.Run)
	must(t, err, runErr)
	later.Counts = Counts{Exploitable: 1, Closed: 1}
	same(t, "history", history[1:], []Survey{later})
	same(t, "a run's surveys", len(ofRun), 2)

	must(t, s.Delete(ctx, later.Run))
	same(t, "after deleting", current(Scope{Projects: true}), []string{"triage shop 2"})
	if _, err := s.Finding(ctx, later.ID, 0); !errors.Is(err, ErrNoFinding) {
		t.Errorf("a deleted finding: %v", err)
	}
}

func testSearches(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	old := survey(t, s, "triage", "shop", 1, flaw("CVE-0", Exploitable, vuln.SeverityHigh))
	wild := flaw("CVE-3", Undecided, vuln.SeverityLow)
	wild.KEV, wild.Summary = vuln.KEVListed, "100% Remote"
	survey(t, s, "triage", "shop", 2, flaw("CVE-2", Dismissed, vuln.SeverityCritical), flaw("CVE-4", Undecided, vuln.SeverityCritical), wild,
		flaw("CVE-1", Exploitable, vuln.SeverityLow, "GHSA-abcd", "cve-1"))
	survey(t, s, "patch", "web1", 2, flaw("RLSA-1", Pending, vuln.SeverityHigh, "CVE-1", "CVE-9"))

	for _, c := range []struct {
		q    Search
		want string
	}{
		{Search{}, "CVE-1 RLSA-1 CVE-3 CVE-4 CVE-2"},
		{Search{Standings: OpenStandings, Severity: vuln.SeverityCritical}, "CVE-4"},
		{Search{Flaw: " cve-1 "}, "CVE-1 RLSA-1"},
		{Search{Flaw: "ghsa-ABCD"}, "CVE-1 RLSA-1"},
		{Search{Flaw: "CVE-9"}, "RLSA-1"},
		{Search{Flaw: "CVE-0"}, ""},
		{Search{Survey: old.ID}, "CVE-0"},
		{Search{Words: "REMOTE shop"}, "CVE-3"},
		{Search{Words: "%"}, "CVE-3"},
		{Search{Words: "CVE_"}, ""},
		{Search{Scope: Scope{Subject: "web1"}}, "RLSA-1"},
	} {
		found, err := s.Findings(ctx, c.q, Window{Limit: 9})
		tallies, tallyErr := s.Tallies(ctx, c.q)
		must(t, err, tallyErr)
		var ids []string
		for _, f := range found {
			ids = append(ids, f.Flaw)
		}
		same(t, fmt.Sprintf("%+v", c.q), strings.Join(ids, " "), c.want)
		counted := 0
		for _, tally := range tallies {
			if len(c.q.Standings) == 0 || slices.Contains(c.q.Standings, tally.Standing) {
				counted += tally.Findings
			}
		}
		same(t, "the tally", counted, len(found))
	}
	page, err := s.Findings(ctx, Search{}, Window{Offset: 2, Limit: 1})
	must(t, err)
	whole, err := s.Finding(ctx, page[0].Survey, int32(page[0].Position))
	must(t, err)
	same(t, "the third finding", whole.Finding, wild)
}

func testHostileText(t *testing.T, location string) {
	s, ctx := mustOpen(t, location), t.Context()
	const text, kept = "a\x00b\xff'; DROP TABLE runs; --$1", "a\uFFFDb\uFFFD'; DROP TABLE runs; --$1"
	f := flaw(text, Undecided, vuln.SeverityLow, text)
	f.Package, f.Summary = text, text
	survey(t, s, "triage", text, 1, f)
	found, err := s.Findings(ctx, Search{Scope: Scope{Subject: text}, Words: text}, Window{Limit: 1})
	if err != nil || len(found) != 1 || found[0].Summary != kept || found[0].Subject != kept {
		t.Errorf("got %+v, %v", found, err)
	}
	if _, err := s.Find(ctx, text); !errors.Is(err, ErrNoRun) {
		t.Errorf("got %v", err)
	}
}
