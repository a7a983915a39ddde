package report

import (
	"strings"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// A vexStatus is what may be said of a finding in public, in OpenVEX's words.
type vexStatus string

const (
	vexAffected      vexStatus = "affected"
	vexNotAffected   vexStatus = "not_affected"
	vexFixed         vexStatus = "fixed"
	vexInvestigating vexStatus = "under_investigation"
)

// vexStatus is the one place that decides what becomes not_affected. Scanners
// hide such a finding for good, so a dismissal short of proof stays under
// investigation. So does one with no version, whose purl would match every version.
func (d Document) vexStatus(f vuln.Finding) vexStatus {
	v := f.Verdict
	switch {
	case v.Exploitable == vuln.Exploitable:
		return vexAffected
	case v.Exploitable == vuln.Undecided || f.Package.Version == "":
		return vexInvestigating
	case f.Decision.Holds() && f.Decision.Status == vuln.StatusFixed:
		return vexFixed
	case f.Decision.Holds() && f.Decision.Status == vuln.StatusNotAffected:
		return vexNotAffected
	case isAccepted(f):
		return vexInvestigating
	case v.Confidence == vuln.High && v.DecidedBy == vuln.ByAnalysis:
		return vexNotAffected
	case d.Proof == vuln.Medium && (v.Confidence == vuln.High || v.Confidence == vuln.Medium):
		return vexNotAffected
	default:
		return vexInvestigating
	}
}

// Unproven counts the dismissals that VEX leaves under investigation, and would
// call not_affected if medium confidence were enough.
func (d Document) Unproven() int {
	looser, unproven := d, 0
	looser.Proof = vuln.Medium
	for _, f := range d.Findings {
		if d.vexStatus(f) != looser.vexStatus(f) {
			unproven++
		}
	}
	return unproven
}

// OpenVEX's justifications, as far as a verdict can lead to them.
const (
	notInExecutePath = "vulnerable_code_not_in_execute_path"
	notControllable  = "vulnerable_code_cannot_be_controlled_by_adversary"
)

// vexJustification labels a dismissal, or returns "" when no label is known to fit.
func vexJustification(f vuln.Finding) string {
	if f.Decision.Holds() {
		return f.Decision.Justification
	}
	switch f.Verdict.Reason {
	case vuln.ReasonNotImported, vuln.ReasonNotCalled, vuln.ReasonTestsOnly:
		return notInExecutePath
	case vuln.ReasonConditionNotMet:
		return notControllable
	default:
		return ""
	}
}

// vexDetail gives the verdict and its ground in prose.
func vexDetail(f vuln.Finding) string {
	sentences := append([]string{"Salve: " + standing(f) + "."}, grounds(f)...)
	if v := f.Verdict; len(v.Evidence) > 0 && (v.Exploitable == vuln.Exploitable || v.HasPath()) {
		sentences = append(sentences, "The path starts at "+pathStart(v.Evidence[0])+".")
	}
	return strings.Join(sentences, " ")
}

// distinctFindings keeps one finding of those that a consumer cannot tell apart:
// the first, which is the most urgent.
func (d Document) distinctFindings() []vuln.Finding {
	return lists.DistinctBy(d.Findings, func(f vuln.Finding) [2]string { return [2]string{f.ID, PackageURL(f.Package)} })
}
