package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"salve/internal/store"
	"salve/internal/vuln"
)

const (
	defaultLimit = 50
	maxLimit     = 1000
	maxWords     = 200
)

var severities = []vuln.Severity{vuln.SeverityCritical, vuln.SeverityHigh, vuln.SeverityMedium, vuln.SeverityLow, vuln.SeverityUnknown}

func badRequest(format string, args ...any) error {
	return &refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// number reads a parameter that is a whole number up to most.
func number(r *http.Request, name string, otherwise, most int) (int, error) {
	text := r.FormValue(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, badRequest("%s must be a whole number from 0 to %d", name, most)
	}
	return n, nil
}

func windowOf(r *http.Request) (store.Window, error) {
	offset, offsetErr := number(r, "offset", 0, math.MaxInt32)
	limit, limitErr := number(r, "limit", defaultLimit, maxLimit)
	if len(r.FormValue("q")) > maxWords {
		return store.Window{}, badRequest("q may have at most %d bytes", maxWords)
	}
	return store.Window{Offset: offset, Limit: limit}, cmp.Or(offsetErr, limitErr)
}

// searchOf takes the open findings, unless the request asks for others.
func searchOf(r *http.Request) (store.Search, error) {
	q := store.Search{
		Scope: store.Scope{Subject: r.FormValue("name")}, Survey: r.FormValue("survey"), Flaw: cmp.Or(r.PathValue("id"), r.FormValue("id")),
		Words: r.FormValue("q"), Severity: vuln.Severity(strings.ToLower(r.FormValue("severity"))),
	}
	if q.Severity != "" && !slices.Contains(severities, q.Severity) {
		return q, badRequest("severity must be one of %v", severities)
	}
	switch standing := store.Standing(strings.ToLower(r.FormValue("standing"))); {
	case standing == "" || standing == "open":
		q.Standings = store.OpenStandings
	case standing == "all":
		q.Standings = store.Standings
	case slices.Contains(store.Standings, standing):
		q.Standings = []store.Standing{standing}
	default:
		return q, badRequest("standing must be open, all, or one of %v", store.Standings)
	}
	return q, nil
}

// A pager is a window's place in its list.
type pager struct {
	store.Window
	Total int
}

func (p pager) First() int    { return min(p.Offset+1, p.Total) }
func (p pager) Last() int     { return min(p.Offset+p.Limit, p.Total) }
func (p pager) Previous() int { return max(min(p.Offset, p.Total)-p.Limit, 0) }
