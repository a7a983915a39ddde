package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// maxFaultRunes keeps the results of a list within a workflow's limit.
const maxFaultRunes = 300

// ReadReport fills in the counts and the gate's result from a triage's JSON. That
// one repository of a list lacks a package which was asked for is no fault.
func (t *Triaged) ReadReport(text []byte) error {
	var read struct {
		triage.Result
		Summary struct {
			*Triaged
			Gate    triage.Gate `json:"fail_on"`
			Failing int
		}
	}
	read.Summary.Triaged = t
	if err := json.Unmarshal(text, &read); err != nil {
		return err
	}
	read.Faults = slices.DeleteFunc(read.Faults, func(f vuln.Fault) bool {
		if f.Kind == vuln.FaultPackage {
			t.Lacks = append(t.Lacks, f.Name)
		}
		return f.Kind == vuln.FaultPackage
	})
	read.AddFaults()
	if t.Incomplete = read.Incomplete; t.Incomplete {
		t.Fault = fmt.Sprintf("%.*s", maxFaultRunes, read.Faults[0].Why)
	}
	t.Refused = read.Summary.Gate.Refuses(&read.Result)
	t.Passed = !t.Refused && read.Summary.Failing == 0
	return nil
}

// Row returns the repository's line in a report.
func (t Triaged) Row() report.RepositoryRow {
	return report.RepositoryRow{
		Name: t.Name(), Error: t.Error, Fault: t.Fault, Passed: t.Passed, Refused: t.Refused,
		Exploitable: t.Exploitable, Undecided: t.Undecided, Reachable: t.Reachable, Dismissed: t.Dismissed, Unchecked: t.Unchecked,
	}
}

// Conclusion is [triage.Analysis.Conclusion] for a list: trouble outranks a failed gate.
func Conclusion(results []Triaged, gate triage.Gate, allowIncomplete bool) (err error) {
	if name := LackedByAll(results); name != "" && gate.Refuses(&triage.Result{Incomplete: true, AllowIncomplete: allowIncomplete}) {
		return fmt.Errorf("%q is among the checked packages of no repository; check its spelling", name)
	}
	for _, t := range results {
		switch {
		case t.Error != "":
			err = fmt.Errorf("%s: %s", t.Name(), t.Error)
		case t.Refused:
			err = fmt.Errorf("%s: the triage is incomplete: %s", t.Name(), t.Fault)
		case !t.Passed:
			err = cmp.Or(err, status.ErrGateFailed)
		}
	}
	return err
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
