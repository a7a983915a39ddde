package triage

import (
	"slices"
	"strings"

	"salve/internal/version"
	"salve/internal/vuln"
)

// A Ruling is a person's decision, with the findings that it is about.
type Ruling struct {
	vuln.Decision
	// IDs name the flaw. Any one of them will do.
	IDs []string
	// Package narrows it by the ecosystem, name and version that are set.
	Package vuln.Package
	// Calls are those that the person saw, as [CallNames] gives them. It is nil
	// when they did not say.
	Calls []string
	// Stated is the time of a VEX statement, as it was written.
	Stated string
}

func (r Ruling) covers(f vuln.Finding) bool {
	return slices.ContainsFunc(r.IDs, f.HasID) && names(r.Package, f.Package)
}

// names reports whether the parts that are set in pattern fit a package.
func names(pattern, pkg vuln.Package) bool {
	if pattern.Name != "" && !pkg.HasName(pattern.Name) || pattern.Ecosystem != "" && family(pattern.Ecosystem) != family(pkg.Ecosystem) {
		return false
	}
	if pattern.Version == "" || pattern.Version == pkg.Version {
		return true
	}
	order, err := version.Compare(pkg.Ecosystem, pattern.Version, pkg.Version)
	return err == nil && order == 0
}

// family drops a distribution's release, which a purl need not have.
func family(ecosystem vuln.Ecosystem) string {
	name, _, _ := strings.Cut(string(ecosystem), ":")
	return name
}

// excuses reports whether a decision keeps its finding from failing the gate.
func excuses(d *vuln.Decision) bool { return d.Holds() && d.Status != vuln.StatusAffected }

// impose makes a decision that holds the finding's verdict.
func impose(f *vuln.Finding) {
	if f.Analysis == nil {
		f.Analysis = new(f.Verdict)
	}
	v, d := &f.Verdict, f.Decision
	v.DecidedBy = vuln.ByPerson
	switch d.Status {
	case vuln.StatusAccepted:
		return
	case vuln.StatusAffected:
		if v.Exploitable != vuln.Exploitable && !v.HasPath() {
			v.Evidence = []vuln.Evidence{}
		}
		v.Exploitable = vuln.Exploitable
	default:
		v.Exploitable, v.Evidence, v.OtherCalls = vuln.Dismissed, []vuln.Evidence{}, nil
	}
	v.Confidence, v.Reason, v.Justification, v.Question = vuln.High, vuln.ReasonPersonJudged, d.Reason, nil
}
