package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/store"
	"salve/internal/vuln"
)

// Survey returns a triage as the store keeps it. Each finding's detail is a [Story].
func (d Document) Survey(run, project string) (store.Survey, []store.Finding, error) {
	survey := store.Survey{ID: run, Run: run, Kind: store.ProjectKind, Subject: project, Taken: d.Time, Whole: !d.Filtered}
	// Findings that a fault hides must not look closed, unless the user accepts the gap.
	if d.Gate.Refuses(d.Result) && slices.ContainsFunc(d.Faults, vuln.Fault.HidesFindings) {
		survey.Whole = false
	}
	survey.Unchecked = len(d.Unchecked)
	findings := make([]store.Finding, len(d.Findings))
	for i, f := range d.Findings {
		detail, err := json.Marshal(d.story(f))
		if err != nil {
			return survey, nil, err
		}
		findings[i] = store.Finding{
			Flaw: f.ID, Aliases: f.Aliases, Package: f.Package.Name, Version: f.Package.Version, Summary: clip(f.Summary, maxCodeColumns),
			Standing: store.Standing(f.Verdict.Exploitable.String()), Severity: f.Severity, KEV: f.KEV, Detail: detail,
		}
		if isAccepted(f) && f.Verdict.Exploitable != vuln.Dismissed {
			findings[i].Standing = store.Accepted
		}
		survey.Add(findings[i].Standing, 1)
	}
	return survey, findings, nil
}

// A HostStory is how one item fared on a host. Its JSON is a stored format.
type HostStory struct {
	Item  harness.ItemResult `json:"item"`
	Notes []string           `json:"notes"`
}

// HostSurvey returns what a run has found on a host, and left there. Each finding's
// detail is a [HostStory]. The same history always gives the same survey.
func HostSurvey(run, kind string, h *harness.History, exposes func(harness.ItemResult) bool) (store.Survey, []store.Finding, error) {
	name := h.Summary().Name
	seq, taken := h.Latest()
	survey := store.Survey{ID: fmt.Sprintf("%s-%.6x-%06d", run, sha256.Sum256([]byte(name)), seq), Run: run, Kind: kind, Subject: name, Taken: taken, Whole: true}
	var findings []store.Finding
	for _, item := range h.Items() {
		if !exposes(item) {
			continue
		}
		detail, err := json.Marshal(HostStory{item, list(item.Item.Notes)})
		if err != nil {
			return survey, nil, err
		}
		f := store.Finding{
			Flaw: item.ID, Aliases: item.Aliases, Package: strings.Join(item.Packages, ", "), Summary: clip(item.Title, maxCodeColumns),
			Standing: store.Pending, Severity: cmp.Or(vuln.Severity(item.Item.Severity), vuln.SeverityUnknown), Detail: detail,
		}
		// While a revert is under way, what is left of a change is unknown.
		if item.Outcome == harness.Applied && !h.Undoing() {
			f.Standing = store.Fixed
		}
		findings = append(findings, f)
	}
	return survey, findings, nil
}
