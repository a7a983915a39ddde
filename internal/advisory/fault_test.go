package advisory

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"salve/internal/status"
	"salve/internal/vuln"
)

// A web holds files by URL, with no network, and refuses every other request.
type web map[string]string

func (w web) RoundTrip(r *http.Request) (*http.Response, error) {
	body, found := w[r.URL.String()]
	code := map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[found]
	return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

// matchOn matches the demo package some time from now, on a web.
func matchOn(t *testing.T, config Config, files web, later time.Duration) ([]vuln.Finding, []vuln.Fault) {
	t.Helper()
	db, _ := openLater(t, config, later)
	db.client.HTTP = &http.Client{Transport: files}
	ctx, faults := status.CollectFaults(t.Context())
	findings, err := db.Match(ctx, []vuln.Package{demo})
	must(t, err)
	return findings, faults.All()
}

func TestKEVIsNeverFalseWhenUnknown(t *testing.T) {
	const own = "https://own.test/kev.json"
	for name, c := range map[string]struct {
		source     string
		files      web
		want       string
		incomplete bool
	}{
		"the site":               {Default, web{publicKEV: kevFile}, "true false", false},
		"the site refuses":       {Default, web{mirrorKEV: kevFile}, "true false", false},
		"the site sends a page":  {Default, web{publicKEV: "<html>", mirrorKEV: kevFile}, "true false", false},
		"both refuse":            {Default, web{}, "unknown unknown", true},
		"the user's own refuses": {own, web{mirrorKEV: kevFile}, "unknown unknown", true},
		"it is cut short":        {own, web{own: kevFile[:20]}, "unknown unknown", true},
		"it is turned off":       {None, web{}, "unknown unknown", false},
	} {
		// EPSS fails throughout. No gate needs it, so that is no fault.
		findings, faults := matchOn(t, feedConfig(t, c.source, Default), c.files, 0)
		got := findings[0].KEV.String() + " " + findings[1].KEV.String()
		if got != c.want || (len(faults) == 1 && faults[0].Kind == vuln.FaultKEV) != c.incomplete || len(faults) > 1 {
			t.Errorf("%s: got %s, and the faults %v", name, got, faults)
		}
	}
}

func TestDataThatCannotBeRefreshedBecomesAFault(t *testing.T) {
	config := feedConfig(t, Default, None)
	matchOn(t, config, web{publicKEV: kevFile}, 0)
	if findings, faults := matchOn(t, config, web{}, 2*day); !findings[0].KEV.Listed() || len(faults) > 0 {
		t.Errorf("after two days: %v", faults)
	}
	if _, faults := matchOn(t, config, web{}, 9*day); len(faults) != 1 || !strings.Contains(faults[0].Why, "cannot be refreshed") {
		t.Errorf("after nine days: %v", faults)
	}
	config.Offline = true
	if _, faults := matchOn(t, config, web{}, 9*day); len(faults) > 0 {
		t.Errorf("offline: %v", faults)
	}
}
