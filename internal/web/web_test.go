package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/store"
)

func TestEverythingNeedsTheToken(t *testing.T) {
	s := newSite(t)
	status, header, _ := s.ask(http.MethodGet, "/runs?kind=fix&token="+token)
	cookie, attributes, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	if status != http.StatusSeeOther || header.Get("Location") != "/runs?kind=fix" || strings.Contains(cookie, token) || !strings.Contains(attributes, "HttpOnly") {
		t.Fatalf("the link answers %d, %v", status, header)
	}
	name, session, _ := strings.Cut(cookie, "=")
	for _, path := range []string{"/", "/static/live.js", "/nowhere", "/api", "/api/runs", "/metrics", "/?token=wrong", "/?token=", "/api/runs?token=" + token} {
		for _, headers := range [][]string{
			nil, {"Authorization", "Bearer"}, {"Authorization", "Bearer " + token + "x"}, {"Authorization", "Bearer " + session}, {"Cookie", name + "=" + token},
		} {
			if status, header, _ := s.ask(http.MethodGet, path, headers...); status != http.StatusUnauthorized || header.Get("WWW-Authenticate") != "Bearer" {
				t.Errorf("%s with %q answers %d", path, headers, status)
			}
		}
	}
	for path, want := range map[string]int{"/": http.StatusOK, "/api/runs": http.StatusUnauthorized} {
		if status, _, _ := s.ask(http.MethodGet, path, "Cookie", cookie); status != want {
			t.Errorf("with the cookie, %s answers %d", path, status)
		}
	}
	if _, header, _ := s.ask(http.MethodGet, "//elsewhere.test/?token="+token); header.Get("Location") != "/elsewhere.test/" {
		t.Errorf("the link leads to %s", header.Get("Location"))
	}
	for _, method := range []string{http.MethodPost, http.MethodDelete} {
		if status, _, _ := s.ask(method, "/api/runs", "Authorization", "bearer "+token); status != http.StatusMethodNotAllowed {
			t.Errorf("%s answers %d", method, status)
		}
	}
}

func TestAnEmptyStoreHasNoNulls(t *testing.T) {
	s := newSite(t)
	for path, list := range map[string]string{
		"projects": "projects", "hosts": "hosts", "findings": "findings", "exposure/CVE-1": "findings", "trend": "points", "runs": "runs", "tips": "tips",
	} {
		s.get("/api/"+path, http.StatusOK, `"`+list+`": []`, `"schema_version": 1`)
	}
	for _, path := range []string{"/", "/projects", "/hosts", "/findings", "/exposure?id=x", "/runs", "/memory"} {
		s.get(path, http.StatusOK, `empty"`)
	}
	s.get("/metrics", http.StatusOK, `salve_findings{standing="exploitable",severity="critical"} 0`)
}

func TestAPI(t *testing.T) {
	s := newSite(t)
	triage, patch := s.populate()
	s.get("/api/runs?limit=1", http.StatusOK, `"targets": [ "web1", "web2" ]`, `"total": 28`)
	s.get("/api/runs?target=shop", http.StatusOK, `"targets": [ "shop" ]`, `"total": 9`)
	s.get("/api/runs/"+patch, http.StatusOK, `"outcome": "HEALTH_FAILURE"`, `"item": "update"`)
	s.get("/api/runs/"+triage, http.StatusOK, `"result": null`, `"exploitable": 3`)
	s.get("/api/runs/"+patch+"/events", http.StatusOK, `"kind": "bisecting"`, `"target": "(run)"`)
	s.get("/api/runs/"+patch+"/events?target=web2&after=999", http.StatusOK, `"events": []`, `"state": "finished"`)
	s.get("/api/projects?q=SHO", http.StatusOK, `"name": "shop"`, `"total": 1`)
	s.get("/api/hosts", http.StatusOK, `"pending": 1`, `"closed": 11`, `"total": 2`)
	s.get("/api/findings", http.StatusOK, `"total": 20`)
	s.get("/api/findings?standing=all&name=billing&offset=9", http.StatusOK, `"total": 10`, `"standing": "dismissed"`)
	s.get("/api/exposure/ghsa-test-0", http.StatusOK, `"total": 5`, `"id": "RLSA-2099:100"`, `"name": "billing"`)
	s.get("/api/findings/"+triage+"/0", http.StatusOK, `"exploitable_here": true`, `return load(request.data)`, `"conversation": null`)
	s.get("/findings/"+triage+"/2", http.StatusOK, `class="verdict reachable"`, "Does a &lt;lenient&gt; proxy stand in front? (fact lenient-proxy)", "POST /orders")
	s.get("/api/trend?name=shop", http.StatusOK, `"exploitable": 11`, `"exploitable": 3`)
	s.get("/api/tips", http.StatusOK, `"mechanism": "An earlier transaction was cut short."`)
	s.get("/metrics", http.StatusOK, `salve_findings{standing="pending",severity="high"} 2`, `salve_subjects{kind="triage"} 3`,
		`salve_runs{kind="patch",state="finished"} 1`, `salve_tips{retired="false"} 1`)

	for _, path := range []string{"findings?limit=1001", "findings?offset=-1", "findings?severity=dire", "findings?standing=x", "runs/" + patch + "/events?after=3"} {
		s.get("/api/"+path, http.StatusBadRequest, `"error": "`)
	}
	for _, path := range []string{"/runs/" + patch[:4], "/runs/0000000000", "/findings/" + triage + "/999", "/findings/x/99999999999", "/nowhere"} {
		s.get("/api"+path, http.StatusNotFound, `"error": "`)
		s.get(path, http.StatusNotFound, "<h1>Not Found")
	}
	s.get("/runs/"+patch+"?target=web9", http.StatusNotFound, "no such machine")
}

func TestTrendsCarryEachSubjectForward(t *testing.T) {
	now := time.Now()
	survey := func(subject string, daysAgo, open int) store.Survey {
		return store.Survey{Subject: subject, Taken: now.AddDate(0, 0, -daysAgo), Counts: store.Counts{Pending: open}}
	}
	points := trendOf([]store.Survey{survey("a", 400, 9), survey("a", 200, 5), survey("b", 60, 2), survey("a", 30, 1), survey("b", -1, 0)}, now)
	var open []int
	for _, p := range points {
		open = append(open, p.Open())
	}
	if got := slices.Compact(open); !slices.Equal(got, []int{5, 7, 3, 1}) || now.Sub(points[0].Time).Round(time.Hour) != trendHorizon {
		t.Errorf("got %v, from %v", got, points[0].Time)
	}
}
