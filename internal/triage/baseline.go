package triage

import (
	"errors"
	"fmt"
	"slices"

	"salve/internal/inventory/scanreport"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A Baseline is the findings of an earlier report.
type Baseline struct {
	byName map[release][]*vuln.Finding
	count  int
	// unread is set when a fault kept code from being read for it.
	unread bool
	// beforeEntryPoints is set when it was made by a salve that started no path at an entry point.
	beforeEntryPoints bool
}

// ParseBaseline reads the JSON of an earlier triage.
func ParseBaseline(text []byte) (*Baseline, error) {
	var doc struct {
		SchemaVersion int `json:"schema_version"`
		Findings      *[]vuln.Finding
		Faults        []vuln.Fault
		Summary       struct {
			Omitted   int
			Reachable *int
		}
	}
	switch err := scanreport.Decode(text, &doc); {
	case err != nil:
		return nil, err
	case doc.SchemaVersion == 0 || doc.Findings == nil:
		return nil, errors.New("it is not the JSON of `salve triage`")
	case doc.SchemaVersion > SchemaVersion:
		return nil, fmt.Errorf("its schema_version is %d, and this salve reads %d", doc.SchemaVersion, SchemaVersion)
	case doc.Summary.Omitted > 0:
		return nil, fmt.Errorf("--limit left %d findings out of it", doc.Summary.Omitted)
	}
	b := &Baseline{byName: map[release][]*vuln.Finding{}, count: len(*doc.Findings), unread: slices.ContainsFunc(doc.Faults, vuln.Fault.WeakensVerdicts)}
	b.beforeEntryPoints = doc.Summary.Reachable == nil // the two came in one release
	for _, f := range *doc.Findings {
		b.byName[nameOf(f.Package)] = append(b.byName[nameOf(f.Package)], &f)
	}
	return b, nil
}

// pair returns each finding's earlier self, or nil. A package that moved to
// another affected version keeps its findings. A second version beside it does not.
func (b *Baseline) pair(findings []vuln.Finding) []*vuln.Finding {
	earlier := make([]*vuln.Finding, len(findings))
	if b == nil {
		return earlier
	}
	taken := map[*vuln.Finding]bool{}
	for _, sameVersion := range []bool{true, false} {
		for i, f := range findings {
			candidates := b.byName[nameOf(f.Package)]
			at := slices.IndexFunc(candidates, func(old *vuln.Finding) bool {
				return earlier[i] == nil && !taken[old] && (!sameVersion || old.Package.Version == f.Package.Version) && old.Overlaps(f.Advisory)
			})
			if at >= 0 {
				earlier[i], taken[candidates[at]] = candidates[at], true
			}
		}
	}
	return earlier
}

// excuses reports whether an earlier finding can stand for one of the result's. One
// that a fault left undecided cannot, once that fault is gone: it might have been
// dismissed then, and so be worse now.
func (b *Baseline) excuses(old vuln.Finding, result *Result) bool {
	return !b.unread || old.Verdict.Exploitable != vuln.Undecided || slices.ContainsFunc(result.Faults, vuln.Fault.WeakensVerdicts) ||
		old.Verdict.Reason == vuln.ReasonImported || old.Verdict.HasPath()
}

// newCalls returns the calls of a finding that its earlier self lacks. An entry point that
// the baseline's salve could not have named is not new, if that had some path to the flaw.
func (b *Baseline) newCalls(f, old vuln.Finding) []string {
	known := CallNames(old)
	if b.beforeEntryPoints && analysed(old).HasPath() {
		for _, call := range callsOf(f) {
			if call.EntryPoint {
				known = append(known, callName(call))
			}
		}
	}
	return newCalls(f, known)
}

// change says how a finding differs from its earlier self, which may be nil.
func (b *Baseline) change(f vuln.Finding, old *vuln.Finding) vuln.Change {
	switch {
	case old == nil:
		return vuln.ChangeAdded
	case len(b.newCalls(f, *old)) > 0:
		return vuln.ChangeNewCall
	case excuses(f.Decision), f.Verdict.Exploitable == vuln.Dismissed:
		return vuln.ChangeNone
	case excuses(old.Decision), reach.Concern(f.Verdict) > reach.Concern(old.Verdict):
		return vuln.ChangeWorse
	}
	return vuln.ChangeNone
}
