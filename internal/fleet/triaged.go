package fleet

import (
	"encoding/json"
	"fmt"
	"slices"

	"salve/internal/triage"
	"salve/internal/vuln"
)

// maxFaultRunes keeps the results of a list within a workflow's limit.
const maxFaultRunes = 300

// ReadReport fills in the counts and the gate's result from a triage's JSON. That
// one repository of a list lacks a package which was asked for is no fault.
func (t *Triaged) ReadReport(text []byte) error {
	var report struct {
		triage.Result
		Summary struct {
			*Triaged
			Gate    triage.Gate `json:"fail_on"`
			Failing int
		}
	}
	report.Summary.Triaged = t
	if err := json.Unmarshal(text, &report); err != nil {
		return err
	}
	report.Faults = slices.DeleteFunc(report.Faults, func(f vuln.Fault) bool {
		if f.Kind == vuln.FaultPackage {
			t.Lacks = append(t.Lacks, f.Name)
		}
		return f.Kind == vuln.FaultPackage
	})
	report.AddFaults()
	if t.Incomplete = report.Incomplete; t.Incomplete {
		t.Fault = fmt.Sprintf("%.*s", maxFaultRunes, report.Faults[0].Why)
	}
	t.Refused = report.Summary.Gate.Refuses(&report.Result)
	t.Passed = !t.Refused && report.Summary.Failing == 0
	return nil
}

// LackedByAll returns a package that was asked for and that no repository has, or "".
func LackedByAll(results []Triaged) string {
	if len(results) == 0 {
		return ""
	}
	for _, name := range results[0].Lacks {
		if !slices.ContainsFunc(results, func(t Triaged) bool { return !slices.Contains(t.Lacks, name) }) {
			return name
		}
	}
	return ""
}
