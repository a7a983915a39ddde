package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/store"
	"salve/internal/triage/investigate"
	"salve/internal/vuln"
)

// A findingList is a window on a search, with the counts of every standing.
type findingList struct {
	pager
	Rows []store.Sighting
	// Tabs lead to the open findings, to each standing that has any, and to all.
	Tabs   []tab
	Counts store.Counts
	// Trend is set when the search is within one subject.
	Trend trend
}

type tab struct {
	Name  string
	Count int
}

func (findingList) Severities() []vuln.Severity { return severities }

func (s *server) findings(r *http.Request) (list findingList, err error) {
	q, searchErr := searchOf(r)
	list.Window, err = windowOf(r)
	if err := cmp.Or(searchErr, err); err != nil {
		return list, err
	}
	tallies, err := s.Store.Tallies(r.Context(), q)
	if err != nil {
		return list, err
	}
	counts := map[store.Standing]int{}
	for _, t := range tallies {
		counts[t.Standing] += t.Findings
		list.Counts.Add(t.Standing, t.Findings)
		if slices.Contains(q.Standings, t.Standing) {
			list.Total += t.Findings
		}
	}
	list.Tabs = []tab{{"open", list.Counts.Open()}}
	for _, standing := range store.Standings {
		if counts[standing] > 0 {
			list.Tabs = append(list.Tabs, tab{string(standing), counts[standing]})
		}
	}
	list.Tabs = append(list.Tabs, tab{"all", list.Counts.Open() + list.Counts.Closed})
	list.Rows = []store.Sighting{}
	if list.Total > 0 {
		list.Rows, err = s.Store.Findings(r.Context(), q, list.Window)
	}
	return list, err
}

func (s *server) findingsPage(w http.ResponseWriter, r *http.Request) error {
	list, err := s.findings(r)
	name := r.FormValue("name")
	if err == nil && name != "" && r.FormValue("survey") == "" {
		list.Trend, err = s.trend(r.Context(), store.Scope{Subject: name}, "")
	}
	if err != nil {
		return err
	}
	return s.page(w, r, "findings", view{Title: cmp.Or(name, "Findings"), Section: "Findings", Data: list})
}

func (s *server) exposurePage(w http.ResponseWriter, r *http.Request) error {
	id := strings.TrimSpace(r.FormValue("id"))
	if id == "" {
		http.Redirect(w, r, "/findings", http.StatusSeeOther)
		return nil
	}
	// What is ruled out is half of the answer.
	r.Form.Set("standing", cmp.Or(r.FormValue("standing"), "all"))
	list, err := s.findings(r)
	if err != nil {
		return err
	}
	return s.page(w, r, "exposure", view{Title: id, Section: "Findings", Data: list})
}

// A findingStory is one finding with all that is known of it.
type findingStory struct {
	store.Sighting
	// Badge is the standing, or "reachable" for an undecided finding that has a path.
	Badge string
	// Story is set for a project's finding, and Conversation if a model was asked.
	Story        template.HTML
	Conversation *investigate.Conversation
	// Host is set for a host's finding, and Outcome is in the skill's words.
	Host    *report.HostStory
	Outcome string
}

func (s *server) finding(r *http.Request) (f findingStory, err error) {
	position, err := strconv.ParseInt(r.PathValue("position"), 10, 32)
	if err != nil {
		return f, errNotFound
	}
	ctx := r.Context()
	if f.Sighting, err = s.Store.Finding(ctx, r.PathValue("survey"), int32(position)); err != nil {
		return f, err
	}
	f.Badge = string(f.Standing)
	if f.Kind != store.ProjectKind {
		if err := json.Unmarshal(f.Detail, &f.Host); err != nil || f.Host == nil {
			return f, fmt.Errorf("the record of %s is damaged", f.Flaw)
		}
		spec, err := harness.LoadSpec(ctx, s.Store, f.Run)
		if err == nil {
			f.Outcome = spec.Label(f.Host.Item.Outcome)
		}
		return f, err
	}
	var story report.Story
	if err := json.Unmarshal(f.Detail, &story); err != nil {
		return f, fmt.Errorf("the record of %s is damaged: %w", f.Flaw, err)
	}
	if f.Standing == store.Undecided {
		f.Badge = string(story.Finding.Verdict.Class())
	}
	if f.Story, err = story.HTML(); err != nil {
		return f, err
	}
	f.Conversation, err = s.conversation(ctx, story.Finding)
	return f, err
}

// conversation returns nil if no model was asked, or its run has been pruned.
func (s *server) conversation(ctx context.Context, f vuln.Finding) (*investigate.Conversation, error) {
	if f.Opinion == nil {
		return nil, nil
	}
	all, err := investigate.Conversations(ctx, s.Store, store.Run{ID: f.Opinion.Run, Kind: investigate.RunKind})
	for _, c := range all {
		if p := c.Finding.Package; c.Finding.ID == f.ID && p.Ecosystem == f.Package.Ecosystem && p.Name == f.Package.Name && p.Version == f.Package.Version {
			return &c, nil
		}
	}
	return nil, err
}

func (s *server) findingPage(w http.ResponseWriter, r *http.Request) error {
	f, err := s.finding(r)
	if err != nil {
		return err
	}
	return s.page(w, r, "finding", view{Title: f.Flaw, Section: "Findings", Data: f})
}
