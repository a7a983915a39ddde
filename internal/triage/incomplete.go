package triage

import (
	"cmp"
	"fmt"
	"slices"

	"salve/internal/vuln"
)

// AddFaults marks the result incomplete, if there are any. Those that may hide
// findings come first.
func (r *Result) AddFaults(faults ...vuln.Fault) {
	r.Faults = append([]vuln.Fault{}, slices.Concat(r.Faults, faults)...)
	slices.SortFunc(r.Faults, func(a, b vuln.Fault) int {
		return cmp.Or(cmp.Compare(rank(b.HidesFindings()), rank(a.HidesFindings())), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Why, b.Why))
	})
	r.Faults = slices.Compact(r.Faults)
	r.Incomplete = len(r.Faults) > 0
}

// CheckedNothing reports whether there are dependencies, and none could be checked.
func (r *Result) CheckedNothing() bool {
	return r.Packages == 0 && len(r.Findings) == 0 && len(r.Unchecked) > 0
}

// Refuses reports whether a result is too incomplete to pass, whatever its
// findings. One that checked nothing never passes.
func (g Gate) Refuses(r *Result) bool {
	return r.CheckedNothing() || r.Incomplete && !r.AllowIncomplete && g != GateNever
}

// Passes reports whether the gate neither refuses a result nor fails on a finding.
func (g Gate) Passes(r *Result) bool {
	return !g.Refuses(r) && !slices.ContainsFunc(r.Findings, g.Fails)
}

// uncheckedFaults returns a fault for each cause that leaves production
// dependencies unchecked. Where nothing was checked, every cause is one.
func (r *Result) uncheckedFaults() []vuln.Fault {
	byCause := map[string][]vuln.Unchecked{}
	for _, u := range r.Unchecked {
		if u.Fault && !u.Dev || r.CheckedNothing() {
			byCause[u.Why] = append(byCause[u.Why], u)
		}
	}
	var faults []vuln.Fault
	for why, alike := range byCause {
		subject := alike[0].Subject()
		if len(alike) > 1 {
			subject += fmt.Sprintf(" and %d more", len(alike)-1)
		}
		faults = append(faults, vuln.Fault{Kind: vuln.FaultUnchecked, Why: subject + ": " + why})
	}
	return faults
}

// FaultsAgainstPlanning returns the faults with which the findings cannot say what
// needs an upgrade. KEV and a fix's changes only rank findings that are upgraded anyway.
func (r *Result) FaultsAgainstPlanning() []vuln.Fault {
	return slices.DeleteFunc(slices.Clone(r.Faults), func(f vuln.Fault) bool { return !f.HidesFindings() && !f.WeakensVerdicts() })
}

// FaultsAgainstVerifying returns the faults with which a finding's absence does not
// show that an upgrade removed it.
func (r *Result) FaultsAgainstVerifying() []vuln.Fault {
	return slices.DeleteFunc(slices.Clone(r.Faults), func(f vuln.Fault) bool { return !f.HidesFindings() })
}
